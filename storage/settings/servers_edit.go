package settings

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/fx/fx/messages/config"
)

// AddServer saves a server in the profile, in place of any of that name. For a remote one, words is its address.
func AddServer(profile, name, transport string, words []string) error {
	entry := struct {
		Type    string   `json:"type"`
		Command []string `json:"command,omitzero"`
		URL     string   `json:"url,omitzero"`
	}{"local", words, ""}
	if transport != config.Stdio {
		entry.Type, entry.Command, entry.URL = transport, nil, words[0]
	}
	return editServers(profile, func(doc *document) ([]byte, error) {
		text, err := with(doc, entry, serversKey, name)
		if err == nil {
			err = doc.parse(text)
		}
		if err == nil {
			err = (&serverEntry{Server: config.NewServer(name, config.FromProfile)}).read(doc.root.member(serversKey).member(name))
		}
		return text, err
	})
}

// RemoveServer takes one out of the profile.
func RemoveServer(profile, name string) error {
	return editServers(profile, func(doc *document) ([]byte, error) {
		if doc.root.member(serversKey).member(name).raw == nil {
			return nil, fmt.Errorf("your profile has no MCP server %q; a project's is turned off with `fx mcp trust reject NAME`", name)
		}
		return without(doc, serversKey, name), nil
	})
}

func editServers(profile string, edit func(doc *document) ([]byte, error)) error {
	if _, err := os.Readlink(ServerFile(profile)); err == nil {
		return fmt.Errorf("%s is a symlink; edit the file that it leads to", ServerFile(profile))
	}
	return updateFile(profile, ServerFile(profile), largestServerFile, func(doc *document) ([]byte, error) {
		if key := ambiguousKey(doc); key != nil {
			return nil, errors.New(doc.diagnose(key.fail(`seems to hold servers; rename it to "mcp" first`)))
		}
		if entries := serverEntries(doc); entries.name == "mcpServers" {
			if at := bytes.LastIndex(doc.text[:entries.offset], []byte(`"mcpServers"`)); at >= 0 {
				_ = doc.parse(slices.Concat(doc.text[:at+len(`"mcp`)], doc.text[at+len(`"mcpServers`):])) // it is as valid as before
			}
		}
		return edit(doc)
	})
}

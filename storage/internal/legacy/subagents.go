package legacy

// This file imports the named subagents of a conversation of the original fx, so that a later message to
// one of them finds its history. The original keeps each in a folder beside its parent's. A subagent
// without a name cannot be reached again, and its answer is among its parent's results.

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fx/fx/messages/record"
)

// importedOperation marks the prompts of a subagent as tasks from its parent. A prompt without an
// operation would count as the user's own words.
const importedOperation = "imported"

// subagent is what a parent knows of a named subagent.
type subagent struct {
	// id is the name of its folder.
	id           string
	name         string
	instructions string
}

// noteSubagent ignores a subagent without a name. A later one of the same name replaces the earlier.
func (c *Conversation) noteSubagent(s subagent) {
	if s.name == "" {
		return
	}

	c.subagents = slices.DeleteFunc(c.subagents, func(other subagent) bool { return other.name == s.name })
	c.subagents = append(c.subagents, s)
}

// readSubagentList reads the file in which the formats before "v2" list a conversation's subagents.
func (c *Conversation) readSubagentList() {
	const listFile = "subagent/children.json"
	if !c.folder.has(listFile) {
		return
	}

	var list struct {
		Children []struct {
			ID    string `json:"id"`
			Named struct {
				Name         string `json:"agent"`
				Instructions string `json:"instructions"`
			} `json:"persistent"`
		} `json:"children"`
	}
	if err := readJSON(c.folder, listFile, &list); err != nil {
		c.warn("the list of its subagents is unreadable, so each of them starts afresh")
		return
	}

	for _, child := range list.Children {
		c.noteSubagent(subagent{id: child.ID, name: child.Named.Name, instructions: child.Named.Instructions})
	}
}

// findUnlistedSubagents is for the format "event-log", in which only a subagent knows of its parent. It
// reads a file in each folder beside the conversation's, so it is too slow for a listing.
func (c *Conversation) findUnlistedSubagents() {
	if !c.folder.has(authorityFile) || len(c.subagents) > 0 {
		return
	}

	root, id := filepath.Split(string(c.folder))
	entries, _ := os.ReadDir(root) // The conversation has just been read from there.
	for _, entry := range entries {
		control := Folder(filepath.Join(root, entry.Name())).readControl()
		if control.Parent != nil && *control.Parent == id && control.Mode == "persistent" {
			c.noteSubagent(subagent{id: entry.Name(), name: addressableName(control.Configuration.Name)})
		}
	}
}

// subagentControl is what a subagent in the format "event-log" has saved about itself.
type subagentControl struct {
	Parent        *string `json:"parent_id"`
	Mode          string  `json:"mode"`
	Configuration struct {
		Name string `json:"name"`
	} `json:"configuration"`
}

// readControl returns the zero value for a folder without that file.
func (f Folder) readControl() subagentControl {
	var control subagentControl
	_ = readJSON(f, "subagent/control.json", &control)
	return control
}

// addressableName turns a free name, such as "Test Runner", into one that the subagent tool accepts.
func addressableName(name string) string {
	const maxNameBytes = 64

	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool {
		return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789_", r)
	})
	joined := strings.TrimLeft(strings.Join(words, "-"), "_-")
	return joined[:min(len(joined), maxNameBytes)]
}

// readSubagent reads a subagent's own conversation. Its id comes from a file, and must not lead elsewhere.
func (c *Conversation) readSubagent(id string) (*Conversation, error) {
	folder := filepath.Join(filepath.Dir(string(c.folder)), id)
	if !filepath.IsLocal(id) || id != filepath.Base(id) || !isDir(folder) {
		return nil, fs.ErrNotExist
	}

	child := &Conversation{folder: Folder(folder), isSubagent: true}
	return child, child.read()
}

// addSubagent adds the records of one subagent of the source.
func (c *converter) addSubagent(s subagent) {
	parent := c.source
	child, err := parent.readSubagent(s.id)
	if err != nil {
		parent.warn("the history of its subagent %.80q is missing or unreadable, so that starts afresh", s.name)
		child = new(Conversation)
	}

	// Without a model of its own, a subagent follows its parent's.
	config := &record.SubagentConfig{Workspace: parent.workspace, Instructions: s.instructions}
	if config.Instructions == "" {
		config.Instructions = child.instructions
	}
	if child.model.Model != parent.model.Model && child.model.providerName() == parent.model.providerName() {
		config.Model = child.model.Model
		config.Effort = child.model.Effort
	}

	c.source = child
	c.agent = record.NamedAgent(s.name)
	c.add(config)
	c.addHistory()

	c.source = parent
	c.agent = record.MainAgent
	for _, warning := range child.warnings {
		parent.warn("in its subagent %.80q, %s", s.name, warning)
	}
}

package tui

import (
	"cmp"
	"context"
	"maps"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/cli/internal/present"
	"github.com/fx/fx/cli/internal/tui/dialog"
	"github.com/fx/fx/cli/internal/tui/signin"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/mcpdata"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/messages/wire"
)

// This file is /mcp without arguments: a chain of pickers from the servers to the text of a
// resource or a prompt. A picker is a list to choose from. Each step is a message, whose handle method
// runs on the interface's goroutine, and Esc handles the message of the step before. None of them adds
// to the transcript.

// browseServers lists the MCP servers.
type browseServers struct{}

func (browseServers) handle(a *App) {
	controls := a.conv.controls
	config := pickerConfig{
		Title:     "MCP servers",
		Empty:     "there is none; /mcp add NAME COMMAND saves one",
		EnterHint: "open",
	}

	a.loadPicker(config, func(ctx context.Context) (message, error) {
		statuses, err := controls.Servers(ctx)

		var items []item
		for _, s := range statuses {
			items = append(items, item{
				Label:  s.Server.Name,
				Detail: present.ServerState(s),
				Tag:    s.Server.Source + " · " + s.Server.Transport,
				Enter:  browseServer{s},
			})
		}
		return fillPicker{items}, err
	})
}

// browseServer lists what can be done with one server, and then its tools.
type browseServer struct{ status mcpdata.Status }

func (m browseServer) handle(a *App) {
	server := m.status.Server

	var items []item
	// Only a server that a project defines can be unapproved.
	if server.Approval != config.Approved {
		items = append(items, item{Label: "Approve…", Detail: server.Display, Enter: askTrust{server}})
	}
	if m.status.State == mcpdata.Ready {
		items = append(items,
			item{Label: "Resources", Enter: browseOffers{status: m.status}},
			item{Label: "Prompts", Enter: browseOffers{status: m.status, prompts: true}},
		)
	}
	// Login is set for a server that fx can sign in to.
	if server.Usable() && server.Login != "" {
		items = append(items, item{Label: "Sign in", Enter: manageServers{"auth", server.Name, "--open"}})
	}
	if server.Usable() {
		restart := manageServers{"reload", server.Name}
		items = append(items, item{Label: "Restart", Detail: m.status.Problem, Enter: restart})
	}

	// Enter picks the first row, so that must take nothing away.
	if len(items) == 0 {
		items = append(items, item{Label: "Back", Enter: browseServers{}})
	}
	if server.Source == config.FromProject && server.Approval != config.Rejected {
		items = append(items, item{Label: "Reject", Enter: manageServers{"trust", "reject", server.Name}})
	}
	for _, tool := range m.status.Tools {
		// A tool's row is only for reading, so Enter shows this list again.
		items = append(items, item{Label: tool.Name, Detail: tool.Description, Tag: "tool", Enter: m})
	}

	title := server.Name + " · " + present.ServerState(m.status)
	a.openPicker(pickerConfig{Title: title, Items: items, Cancel: browseServers{}})
}

// offer is a resource or a prompt, as a server lists it.
type offer struct {
	URI         string          `json:"uri"`
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Arguments   []offerArgument `json:"arguments"`
}

type offerArgument struct {
	Name     string `json:"name"`
	Required bool   `json:"required"`
}

// browseOffers lists a server's resources, or its prompts.
type browseOffers struct {
	status  mcpdata.Status
	prompts bool
}

func (m browseOffers) handle(a *App) {
	controls := a.conv.controls

	config := pickerConfig{Title: "Resources", Empty: "it has none", EnterHint: "preview", Cancel: browseServer{m.status}}
	list := mcpdata.Feature{Action: "resource_list", Server: m.status.Server.Name}
	if m.prompts {
		config.Title = "Prompts"
		list.Action = "prompt_list"
	}

	a.loadPicker(config, func(ctx context.Context) (message, error) {
		listed, err := fetchFeature(ctx, controls, list)
		if err != nil {
			return nil, err
		}

		var offers []offer
		_ = wire.Unmarshal(listed, &offers) // The MCP library has decoded it before.

		var items []item
		for _, o := range offers {
			preview := previewOffer{name: o.Name, feature: m.featureFor(o), missing: o.Arguments, back: m}
			items = append(items, item{Label: o.Name, Detail: o.Description, Keywords: o.URI, Enter: preview})
		}
		return fillPicker{items}, nil
	})
}

func (m browseOffers) featureFor(o offer) mcpdata.Feature {
	server := m.status.Server.Name
	if m.prompts {
		return mcpdata.Feature{Action: "prompt_get", Server: server, Prompt: o.Name, Arguments: map[string]string{}}
	}
	return mcpdata.Feature{Action: "resource_read", Server: server, URI: o.URI}
}

// previewOffer asks for the arguments that are missing, one at a time, and then shows the text.
type previewOffer struct {
	name string
	// feature is the request for the text, with the arguments that have been given so far.
	feature mcpdata.Feature
	missing []offerArgument
	// back returns to the list of resources or prompts.
	back message
}

func (m previewOffer) handle(a *App) {
	if len(m.missing) > 0 {
		a.openPicker(m.argumentPicker())
		return
	}

	controls := a.conv.controls
	a.prepare(m.feature.Server, func(ctx context.Context, _ signin.Invite) (message, error) {
		result, err := fetchFeature(ctx, controls, m.feature)
		return offerFetched{name: m.name, text: textOfParts(result), back: m.back}, err
	})
}

// argumentPicker asks for the first missing argument. Either answer leads to a copy of m that no longer
// misses it.
func (m previewOffer) argumentPicker() pickerConfig {
	argument := m.missing[0]
	without := m
	without.missing = m.missing[1:]

	typed := func(value string) item {
		with := without
		with.feature.Arguments = map[string]string{argument.Name: value}
		maps.Copy(with.feature.Arguments, m.feature.Arguments)
		return item{Label: value, Enter: with}
	}

	config := pickerConfig{
		Title:     m.name + ": " + argument.Name,
		Empty:     "type its value",
		Typed:     typed,
		EnterHint: "go on",
		Cancel:    m.back,
	}
	if !argument.Required {
		config.Items = []item{{Label: "Leave it out", Enter: without}}
	}
	return config
}

// textOfParts joins the texts of a resource's contents, or of a prompt's messages.
func textOfParts(result jsontext.Value) string {
	var parts []struct {
		Text    string `json:"text"`
		Content struct {
			Text     string `json:"text"`
			Resource struct {
				Text string `json:"text"`
			} `json:"resource"`
		} `json:"content"`
	}
	_ = wire.Unmarshal(result, &parts) // Anything else has no text.

	var texts []string
	for _, part := range parts {
		texts = append(texts, part.Text+part.Content.Text+part.Content.Resource.Text)
	}
	return strings.TrimSpace(strings.Join(texts, "\n\n"))
}

// offerFetched shows the text, and offers to insert it into the draft, which is the prompt that the
// user is writing.
type offerFetched struct {
	name string
	text string
	back message
}

func (m offerFetched) handle(a *App) {
	a.ask(dialog.NewChoice(dialog.Choice[message]{
		ID:    "preview",
		Title: m.name,
		Body:  cmp.Or(text.Shorten(m.text, maxAnswerBytes), "It has no text."),
		Options: []dialog.Option[message]{
			{Label: "Insert", Action: insertServerText{m.text}},
			{Label: "Back", Action: m.back},
		},
		Cancel: m.back,
	}))
}

type insertServerText struct{ text string }

func (m insertServerText) handle(a *App) {
	content := m.text

	// A server's text must never run as a command.
	if strings.HasPrefix(content, "!") || strings.HasPrefix(content, "/") {
		content = " " + content
	}

	// The user did not write this text, so it must not attach files from outside the workspace.
	a.markUnread(content)
	a.draft.Paste(text.Printable(content))
}

package tui

import (
	"cmp"
	"context"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/cli/internal/present"
	"github.com/fx/fx/cli/internal/tui/dialog"
	"github.com/fx/fx/cli/internal/tui/signin"
	"github.com/fx/fx/cli/internal/tui/slash"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/mcpdata"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/messages/wire"
	"github.com/fx/fx/supervisor/control"
)

// This file has /mcp with arguments, and the question whether to trust an MCP server that a
// project's own files define. Such a server does not start until the user has approved it.
//
// Each type with a handle method is a message, which runs on the interface's goroutine. App.inOrder and
// App.prepare run a function on another goroutine, and then handle the message that it returns. The
// first is for short work that must keep its order, and the second for long work that Esc cancels.

const (
	// maxAnswerBytes is how much is shown of what a server returns.
	maxAnswerBytes = 32 << 10

	featureUsage = "/mcp resource list|templates SERVER, read SERVER URI, complete SERVER TEMPLATE VARIABLE [VALUE]\n" +
		`/mcp prompt list SERVER, get SERVER NAME [{"argument": "text"}], complete SERVER NAME ARGUMENT [VALUE]`
)

// connectServers has the servers connect while the user is still typing the first prompt.
func connectServers(a *App) {
	c := a.conv

	a.runner.start(func() message {
		statuses, err := c.controls.Servers(a.runner.ctx)
		if err != nil {
			return nil
		}

		c.controls.ConnectServers()
		return serversFound{conv: c, statuses: statuses}
	})
}

// serversFound asks about each server that is still waiting for the user's approval.
type serversFound struct {
	conv     *conversation
	statuses []mcpdata.Status
}

func (m serversFound) handle(a *App) {
	// The user has moved to another conversation meanwhile.
	if a.conv != m.conv {
		return
	}

	for _, s := range m.statuses {
		if s.Server.Approval == config.Pending && !s.Server.Disabled {
			a.handle(askTrust{s.Server})
		}
	}
}

// askTrust asks whether a project's server may start. The approval carries a fingerprint of the
// server's definition as it was shown, so it does not cover a definition that has changed since.
type askTrust struct{ server config.Server }

func (m askTrust) handle(a *App) {
	name := m.server.Name

	a.ask(dialog.NewChoice(dialog.Choice[message]{
		ID:    "trust " + name,
		Title: "Start this project's MCP server " + name + ", with your rights?",
		Body:  m.server.Display,
		Options: []dialog.Option[message]{
			{Label: "Not now"},
			{Label: "Approve", Action: manageServers{"trust", "approve", name, m.server.Fingerprint}},
			{Label: "Reject", Action: manageServers{"trust", "reject", name}},
		},
	}))
}

// manageMCP is /mcp.
func manageMCP(a *App, arguments string) {
	verb, rest := slash.CutWord(arguments)

	switch verb {
	case "":
		a.handle(browseServers{})

	case "list":
		controls := a.conv.controls
		a.inOrder("MCP", func() (message, error) {
			statuses, err := controls.Servers(a.runner.ctx)
			return notice{topic: "MCP", lines: present.Servers(statuses, present.ServerState)}, err
		})

	case "resource", "prompt":
		useFeature(a, verb, rest)

	default:
		a.handle(append(manageServers{verb}, slash.SplitWords(rest)...))
	}
}

// manageServers runs an `fx mcp` command, given as its words. The command changes the user's files,
// and then the conversation reloads its servers.
type manageServers []string

func (m manageServers) handle(a *App) {
	controls := a.conv.controls
	verb := m[0]

	// The flag --open opens a sign-in's page in the browser. After "add" it is left alone, since it
	// could belong to the server's own command line.
	words := slices.Clone(m)
	openBrowser := verb != "add" && slices.Index(words, "--open") > 0
	if openBrowser {
		words = slices.DeleteFunc(words, func(word string) bool { return word == "--open" })
	}

	// The command calls invite if a server needs a sign-in, to show the address of its page.
	a.prepare("the MCP servers", func(ctx context.Context, invite signin.Invite) (message, error) {
		inviteAndOpen := func(address, hint string, pasted chan<- string) {
			invite(address, hint, pasted)
			if openBrowser {
				a.services.browse(address)
			}
		}

		lines, err := changeServers(ctx, a.services.Extensions, words, inviteAndOpen)
		if err != nil {
			return nil, err
		}

		if renewal, ok := renewalAfter(verb, words); ok {
			issues, err := controls.ReloadServers(ctx, renewal)
			if err != nil {
				return nil, err
			}
			lines = append(lines, issues...)
		}
		return sequence{notice{topic: "MCP", text: lines[0], lines: lines[1:]}, showServerProblems{}}, nil
	})
}

// changeServers runs the command, and returns at least one line about it. A reload changes no file.
func changeServers(ctx context.Context, e Extensions, words []string, invite signin.Invite) ([]string, error) {
	switch {
	case words[0] == "reload":
		return []string{"reloaded"}, nil
	case e == nil:
		return nil, errUnavailable
	}
	return e.ManageServers(ctx, words, invite)
}

// renewalAfter says which servers must restart after a command, even if their entries are the same.
// It returns false for a command that changes nothing.
func renewalAfter(verb string, words []string) (mcpdata.Renewal, bool) {
	switch verb {
	case "path":
		return mcpdata.Renewal{}, false
	case "trust":
		// Without arguments, "trust" changes nothing.
		return mcpdata.Renewal{}, len(words) > 1
	case "reload":
		return mcpdata.Renewal{All: len(words) == 1, Names: words[1:]}, true
	case "auth", "login", "logout":
		return mcpdata.Renewal{Names: words[1:]}, true
	}
	return mcpdata.Renewal{}, true
}

// showServerProblems warns of each server that may run, but has a problem.
type showServerProblems struct{}

func (showServerProblems) handle(a *App) {
	controls := a.conv.controls

	a.inOrder("MCP", func() (message, error) {
		statuses, err := controls.Servers(a.runner.ctx)

		var problems sequence
		for _, s := range statuses {
			if s.Server.Usable() && s.Problem != "" {
				problems = append(problems, warning{text: s.Problem})
			}
		}
		return problems, err
	})
}

// useFeature is /mcp resource and /mcp prompt. The answer is shown to the user, and not to the model.
func useFeature(a *App, kind, arguments string) {
	action, rest := slash.CutWord(arguments)

	feature, err := parseFeature(kind, action, rest)
	if err != nil {
		a.warn("Usage", featureUsage)
		return
	}

	controls := a.conv.controls
	a.prepare(feature.Server, func(ctx context.Context, _ signin.Invite) (message, error) {
		result, err := fetchFeature(ctx, controls, feature)
		if err != nil {
			return nil, err
		}

		_ = result.Indent(jsontext.WithIndent("  ")) // It has just been decoded.
		answer := text.Shorten(string(result), maxAnswerBytes)
		return notice{topic: feature.Server, text: kind + " " + action, lines: []string{answer}}, nil
	})
}

// parseFeature reads the arguments of /mcp resource or /mcp prompt. A feature is a request for one
// of a server's resources or prompts, or for a list or a completion of them.
func parseFeature(kind, action, arguments string) (mcpdata.Feature, error) {
	server, rest := slash.CutWord(arguments)
	subject, rest := slash.CutWord(rest)
	argument, value := slash.CutWord(rest)

	// The action decides which of the three fields for the subject is read.
	feature := mcpdata.Feature{
		Action:   kind + "_" + action,
		Server:   server,
		URI:      subject,
		Template: subject,
		Prompt:   subject,
		Argument: argument,
		Value:    value,
	}
	if err := feature.Check(); err != nil {
		return mcpdata.Feature{}, err
	}

	if action == "get" {
		if err := wire.Unmarshal([]byte(cmp.Or(rest, "{}")), &feature.Arguments); err != nil {
			return mcpdata.Feature{}, err
		}
	}
	return feature, nil
}

// fetchFeature returns a server's answer without the wrapper that the model gets. It may block.
func fetchFeature(ctx context.Context, controls control.Controls, feature mcpdata.Feature) (jsontext.Value, error) {
	content, err := controls.ServerFeature(ctx, feature)
	if err != nil {
		return nil, err
	}

	var answer struct {
		Result jsontext.Value `json:"result"`
	}
	err = wire.Unmarshal([]byte(content.Texts[0]), &answer)
	return answer.Result, err
}

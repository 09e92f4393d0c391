package repl

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	sh "mvdan.cc/sh/v3/syntax"

	"github.com/fx/fx/actors"
	"github.com/fx/fx/actors/mcp"
	"github.com/fx/fx/actors/model"
	"github.com/fx/fx/actors/text"
	"github.com/fx/fx/cli/internal/wording"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
)

const shownAnswer = 32 << 10

// warmServers has them connect while the user is still typing.
func (s *shell) warmServers() {
	controls := s.controls
	s.background(func() func() {
		if hub, err := controls.Servers(); err == nil {
			hub.Warm()
		}
		return nil
	})
}

// splitWords honours quotes, and expands nothing.
func splitWords(line string) (words []string) {
	for word, err := range sh.NewParser().WordsSeq(strings.NewReader(line)) {
		if err != nil {
			return strings.Fields(line)
		}
		var plain string
		for _, part := range word.Parts {
			written := line[part.Pos().Offset():part.End().Offset()]
			if strings.ContainsAny(written[:1], `"'`) {
				written = written[1 : len(written)-1]
			}
			plain += written
		}
		words = append(words, plain)
	}
	return words
}

func (s *shell) mcp(line string) {
	switch verb, rest := cutWord(line); verb {
	case "":
		s.browseServers()
	case "list":
		s.withStatuses(func(statuses []mcp.Status) { s.story.Notice("MCP", "", wording.Servers(statuses)...) })
	case "resource", "prompt":
		s.feature(verb, rest)
	default:
		s.manageServers(append([]string{verb}, splitWords(rest)...))
	}
}

func (s *shell) withStatuses(then func([]mcp.Status)) {
	var statuses []mcp.Status
	controls := s.controls
	s.chore("MCP", func() error {
		hub, err := controls.Servers()
		if err == nil {
			statuses, err = hub.Statuses(s.life)
		}
		return err
	}, func() { then(statuses) })
}

// manageServers changes a file, and then has the conversation follow.
func (s *shell) manageServers(words []string) {
	controls, verb, open := s.controls, words[0], words[0] != "add" && slices.Contains(words, "--open")
	words = slices.DeleteFunc(words, func(word string) bool { return open && word == "--open" })
	renew := func(name string) bool {
		return verb == "reload" && len(words) == 1 || slices.Contains([]string{"reload", "auth", "login", "logout"}, verb) && slices.Contains(words[1:], name)
	}
	s.prepare("the MCP servers", func(ctx context.Context) (func(), error) {
		lines, err := []string{"reloaded"}, error(nil)
		if verb != "reload" {
			lines, err = s.host.ManageServers(ctx, words, func(address, notice string, pasted chan<- string) {
				if s.invite(address, notice, pasted); open {
					s.host.Browse(address)
				}
			})
		}
		if err == nil && verb != "path" && (verb != "trust" || len(words) > 1) {
			var issues []string
			issues, err = controls.ReloadServers(ctx, renew)
			lines = append(lines, issues...)
		}
		return func() {
			if err != nil {
				s.story.Warn("MCP", err.Error())
				return
			}
			s.story.Notice("MCP", lines[0], lines[1:]...)
			s.withStatuses(func(statuses []mcp.Status) {
				for _, status := range statuses {
					if status.Usable() && status.Problem != "" {
						s.story.Warn("", status.Problem)
					}
				}
			})
		}, nil
	})
}

// feature shows the answer to the user alone.
func (s *shell) feature(kind, line string) {
	action, line := cutWord(line)
	f := mcp.Feature{Action: kind + "_" + action}
	f.Server, line = cutWord(line)
	subject, line := cutWord(line)
	f.URI, f.Template, f.Prompt = subject, subject, subject
	f.Argument, f.Value = cutWord(line)
	if f.Check() != nil || action == "get" && model.Unmarshal([]byte(cmp.Or(line, "{}")), &f.Arguments) != nil {
		s.story.Warn("Usage", "/mcp resource list|templates SERVER, read SERVER URI, complete SERVER TEMPLATE VARIABLE [VALUE]\n"+
			`/mcp prompt list SERVER, get SERVER NAME [{"argument": "text"}], complete SERVER NAME ARGUMENT [VALUE]`)
		return
	}
	controls := s.controls
	s.prepare(f.Server, func(ctx context.Context) (func(), error) {
		hub, err := controls.Servers()
		var content mcp.Content
		if err == nil {
			content, err = hub.Feature(ctx, mcp.Caller{Call: messages.CallID(actors.NewID())}, f)
		}
		if err != nil {
			return func() { s.story.Warn("", err.Error()) }, nil
		}
		var answer struct {
			Result jsontext.Value `json:"result"`
		}
		_ = model.Unmarshal([]byte(content.Texts[0]), &answer) // it is fx's own
		_ = answer.Result.Indent(jsontext.WithIndent("  "))
		return func() { s.story.Notice(f.Server, kind+" "+action, text.Shorten(string(answer.Result), shownAnswer)) }, nil
	})
}

func (s *shell) browseServers() {
	p, controls := &picker{title: "MCP servers", enter: "open", empty: "there is none; /mcp add NAME COMMAND saves one"}, s.controls
	s.load(p, func(ctx context.Context) (func(), error) {
		hub, err := controls.Servers()
		var statuses []mcp.Status
		if err == nil {
			statuses, err = hub.Statuses(ctx)
		}
		return func() {
			for _, status := range statuses {
				p.items = append(p.items, item{label: status.Name, detail: wording.Standing(status), tag: status.Source + " · " + status.Transport, do: func() { s.browseServer(status) }})
			}
		}, err
	})
}

func (s *shell) browseServer(status mcp.Status) {
	p, name := &picker{title: status.Name + " · " + wording.Standing(status), cancelled: s.browseServers}, status.Name
	offer := func(when bool, label, detail, command string) {
		if when {
			p.items = append(p.items, item{label: label, detail: detail, do: func() { s.mcp(command) }})
		}
	}
	if status.Admission != config.Approved {
		p.items = append(p.items, item{label: "Approve…", detail: status.Written, do: func() { s.confirmServer(status) }})
	}
	offer(status.Source == config.FromProject && status.Admission != config.Rejected, "Reject", "", "trust reject "+name)
	offer(status.Usable() && status.Login != "", "Sign in", "", "auth "+name+" --open")
	offer(status.State == mcp.Ready, "Resources", "", "resource list "+name)
	offer(status.State == mcp.Ready, "Prompts", "", "prompt list "+name)
	offer(status.Usable(), "Restart", status.Problem, "reload "+name)
	for _, t := range status.Tools {
		p.items = append(p.items, item{label: t.Name, detail: t.Description, tag: "tool", do: func() { s.browseServer(status) }})
	}
	s.offer(p)
}

// confirmServer prints all of the command first, which a row may have cut.
func (s *shell) confirmServer(status mcp.Status) {
	s.story.Notice("MCP", status.Name+" is "+status.Written)
	s.offer(&picker{title: "Let fx start " + status.Name + " with your rights?", items: []item{
		{label: "Not now", do: s.browseServers}, {label: "Approve", do: func() { s.mcp("trust approve " + status.Name) }},
	}})
}

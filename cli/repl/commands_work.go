package repl

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/fx/fx/actors/text"
	"github.com/fx/fx/cli/internal/wording"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/supervisor/control"
)

const (
	longestDiff   = 2000 // rows
	mostUntracked = 40

	initPrompt = "Draft an AGENTS.md for this project, or improve the one it has. Read the README, the build files and the CI set-up first. " +
		"Keep it short, and write only what an agent could not guess: the commands to build, test and lint, the layout, and the conventions and traps that you found. " +
		"Keep what people have already written there."
)

func (s *shell) plan(string) {
	on := !s.setup.ReadOnly
	s.configure("Plan", control.Choice{ReadOnly: &on}, nil, func() {
		if on {
			s.story.Notice("Plan", "on; the agent can read and search, and every change is refused")
		} else {
			s.story.Notice("Plan", "off; the agent can make changes")
		}
	})
}

func (s *shell) initialise(string) { s.prompt(messages.Prompt{Text: initPrompt}, nil) }

// diff falls back on what the file tools did, where git has nothing to say.
func (s *shell) diff(string) {
	look, own := s.look(), s.story.Diffs()
	s.background(func() func() {
		patch, untracked, err := s.host.Changes(s.life)
		if err != nil {
			patch = own
		}
		var rows []string
		if patch != "" {
			rows = look.Patch(text.Head(patch, 200*longestDiff))
		}
		if len(rows) > longestDiff || len(patch) > 200*longestDiff {
			rows = append(rows[:min(len(rows), longestDiff)], look.Palette.Dim("… and more; git diff HEAD shows all"))
		}
		return func() {
			if err != nil && own != "" {
				s.story.Notice("Diff", err.Error()+", so these are the edits of this conversation")
			}
			s.story.Rows(rows...)
			switch {
			case len(untracked) > 0:
				s.story.Notice("Untracked", wording.Count(len(untracked), "file"), untracked[:min(len(untracked), mostUntracked)]...)
			case err != nil && own == "":
				s.story.Warn("Diff", err.Error()+", and this conversation has edited no file")
			case patch == "":
				s.story.Notice("Diff", "nothing has changed since the last commit")
			}
		}
	})
}

func (s *shell) undo(string) {
	controls := s.controls
	var undone *record.Undone
	s.chore("Undo", func() (err error) {
		undone, err = controls.Undo()
		return err
	}, func() {
		if undone == nil {
			s.story.Notice("Undo", "no change by a file tool is left; what commands did cannot be undone")
		} else {
			s.story.Notice("Undo", fmt.Sprint("turn ", undone.Turn), wording.Undone(undone, s.setup.Place.Workspace)...)
		}
	})
}

func (s *shell) terminals(arguments string) {
	action, id := cutWord(arguments)
	switch {
	case action == "":
		s.pickTerminal()
	case action == "list" && id == "", (action == "attach" || action == "stop") && id != "":
		var running []Running
		s.chore("Terminals", func() (err error) {
			running, err = s.host.Running()
			return err
		}, func() { s.actOnTerminal(action, id, running) })
	default:
		s.usageOf("terminals")
	}
}

func (s *shell) actOnTerminal(action, id string, running []Running) {
	switch i := slices.IndexFunc(running, func(r Running) bool { return r.ID == id }); {
	case action == "list":
		var lines []string
		for _, r := range running {
			lines = append(lines, r.ID+"  "+text.Line(r.Command, 120)+"  ("+s.origin(r)+")")
		}
		s.story.Notice("Terminals", fmt.Sprint(len(running), " running"), lines...)
	case i < 0:
		s.story.Warn("Terminals", text.Line(id, 40)+" is not running; /terminals lists those that are")
	case action == "stop":
		s.stopTerminal(running[i])
	default:
		s.attachTerminal(running[i])
	}
}

func (s *shell) origin(r Running) string {
	if slices.ContainsFunc(s.live, r.is) {
		return "started " + ago(r.Started)
	}
	return "started " + ago(r.Started) + " in another conversation"
}

func (s *shell) pickTerminal() {
	p := &picker{title: "Terminals", enter: "attach", tabHint: "Tab stop", empty: "none is running"}
	p.tab = func(selected item) {
		if selected.tabbed != nil {
			s.closePicker()
			selected.tabbed()
		}
	}
	s.load(p, func(context.Context) (func(), error) {
		running, err := s.host.Running()
		return func() {
			for _, r := range slices.Backward(running) {
				p.items = append(p.items, item{
					label: text.Line(r.Command, 200), detail: s.origin(r), tag: r.ID, also: r.ID,
					do: func() { s.attachTerminal(r) }, tabbed: func() { s.stopTerminal(r) },
				})
			}
		}, err
	})
}

func (s *shell) stopTerminal(r Running) {
	s.chore("Terminals", func() error { return s.host.Stop(r) }, func() { s.story.Notice("Stopped", text.Line(r.Command, 120)) })
}

func (s *shell) attachTerminal(r Running) {
	if !r.TTY {
		s.story.Warn("Terminals", "that command has no terminal to step into; `fx terminal logs "+r.ID+"` prints its output")
		return
	}
	s.lend(func() {
		if err := s.host.Attach(r); err != nil {
			s.story.Warn("Terminals", strings.TrimSpace(err.Error()))
		}
	})
}

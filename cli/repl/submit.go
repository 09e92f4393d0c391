package repl

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/fx/fx/cli/repl/internal/keys"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/supervisor/control"
)

// submission is a draft that has been sent. Typed has its long pastes as labels, so that
// nothing in them is taken for a command or a mention.
type submission struct{ text, typed string }

func (u submission) isCommand() bool {
	word, _, _ := strings.Cut(strings.ReplaceAll(u.typed, "\n", " "), " ")
	return strings.HasPrefix(word, "/") && !strings.ContainsAny(word[1:], "/.") // not a path
}

func (s *shell) submit() {
	next := submission{strings.TrimRight(s.draft.Expanded(), " \n"), strings.TrimRight(s.draft.Text(), " \n")}
	blank := strings.TrimSpace(next.text) == ""
	switch {
	case len(next.text) > keys.LargestPaste:
		s.story.Warn("", "the draft is larger than 8 MiB; put the text in a file and name that instead")
		return
	case s.takesCode(next.text):
		s.draft.Reset()
		return
	case next.isCommand() && find(next.text) == nil && s.namesSkill(next.text):
		next = submission{"$" + next.text[1:], "$" + next.typed[1:]}
	case next.isCommand() && find(next.text) == nil:
		s.story.Warn("", unknownCommand(next.text))
		return
	case s.conversation == nil && s.chores.pending == 0 && s.preparing == nil && !next.isCommand():
		s.open(s.wanted, control.Choice{}, nil)
	case blank && s.unfinished && !s.heldBack && !s.busy():
		s.turning, s.unfinished = s.send(messages.Finish{}), false
	}
	s.heldBack = s.heldBack && next.isCommand()
	if s.draft.Reset(); blank {
		s.runTypedAhead()
		return
	}
	s.addToHistory(next.text)
	s.settleMode()
	s.typedAhead = append(s.typedAhead, next)
	s.runTypedAhead()
}

// runTypedAhead acts on what has been submitted, in order, as soon as what came before
// is done. Only a slash command passes the user's own command or a missing conversation.
func (s *shell) runTypedAhead() {
	for s.chores.pending == 0 && !s.quitting {
		i := slices.IndexFunc(s.typedAhead, func(u submission) bool {
			return u.isCommand() || s.conversation != nil && s.own == nil && s.preparing == nil && !s.heldBack
		})
		if i < 0 {
			return
		}
		next := s.typedAhead[i]
		s.typedAhead = slices.Delete(s.typedAhead, i, i+1)
		switch {
		case next.isCommand():
			s.runCommand(next.text)
		case strings.HasPrefix(next.typed, "!") && len(next.typed) > 1:
			s.runOwn(strings.TrimSpace(next.text[1:]))
		default:
			s.attach(next)
		}
	}
}

func (s *shell) attach(next submission) {
	paths, foreign, setup := mentions(next.typed), slices.Clone(s.foreign), s.setup
	prompt := messages.Prompt{Text: next.text, Images: s.imagesIn(next.typed)}
	if len(paths)+len(prompt.Images) == 0 {
		s.prompt(prompt, nil)
		return
	}
	s.enqueue(&s.chores, func() func() {
		notes := attachments(&prompt, setup, paths, foreign)
		return func() {
			conversation := s.conversation
			if s.expect(prompt.Text, notes); len(prompt.Images) == 0 {
				s.sendExpected(prompt, conversation.Send(prompt))
				return
			}
			s.enqueue(&s.chores, func() func() { // storing images takes a while
				err := conversation.Send(prompt)
				return func() { s.sendExpected(prompt, err) }
			})
		}
	})
}

// sendExpected gives a prompt back to its writer if it could not be sent.
func (s *shell) sendExpected(prompt messages.Prompt, err error) {
	if err != nil {
		s.story.Warn("", err.Error())
		s.withdrawn(prompt.Text)
	}
}

// prompt sends a message. It waits on the rail only while a tool runs.
func (s *shell) prompt(prompt messages.Prompt, notes []string) {
	if s.send(prompt) {
		s.expect(prompt.Text, notes)
		s.ring(Action)
	}
}

func (s *shell) expect(prompt string, notes []string) {
	s.title, s.waiting = cmp.Or(s.title, prompt), append(s.waiting, waitingPrompt{text: prompt, notes: notes})
	for i := 0; i < len(s.waiting) && !s.story.Working(); i++ {
		s.show(&s.waiting[i])
	}
}

// ownCommand is the user's !command, while it runs.
type ownCommand struct {
	started time.Time
	stop    context.CancelFunc
	ended   chan struct{}
}

func (s *shell) runOwn(command string) {
	current, shown := s.session, s.story.Own(command)
	ctx, stop := context.WithCancel(s.whileOpen)
	own := &ownCommand{time.Now(), stop, make(chan struct{})}
	s.own = own
	s.background(func() func() {
		defer close(own.ended)
		result, err := current.controls.Run(ctx, command, func(lines string) { s.post(func() { shown.Output(lines) }) })
		s.post(func() {
			if stop(); result != nil {
				shown.End(result)
				s.refreshTerminals()
			}
			if current.own = nil; err != nil {
				s.story.Warn("", err.Error())
			}
			s.refreshStatus()
		})
		return nil
	})
}

func (s *shell) stopOwn() {
	if s.own != nil {
		s.own.stop()
	}
}

// interrupt stops the user's own command if one runs, and otherwise the agent.
func (s *shell) interrupt() {
	if s.preparing != nil {
		s.cancelPreparation()
		return
	}
	if s.own != nil {
		s.stopOwn()
	} else if s.busy() {
		s.stopping = s.send(messages.Cancel{})
		s.ring(Action)
	}
}

package view

import (
	"slices"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
)

// Resumable reports whether a turn that ended in this way has work left for [messages.Finish].
// The empty outcome is that of a turn which is still open.
func Resumable(outcome messages.Outcome) bool {
	return outcome != messages.Completed && outcome != messages.Cancelled
}

// Status is where an agent's records leave it.
type Status struct {
	// Title is the conversation's title if Named is set, and otherwise its first prompt.
	Title string
	Named bool

	// Resumable says that the last turn has work left.
	Resumable bool
	// Waiting are the prompts that no turn has taken, oldest first.
	Waiting []WaitingPrompt
}

// WaitingPrompt is a prompt that is saved, and that the model has yet to get.
type WaitingPrompt struct {
	Seq  record.Seq
	ID   messages.PromptID
	Text string
	// Shown, if set, stands for Text on the screen.
	Shown string
}

// StatusOf reads the records of one agent.
func StatusOf(agent string, records []record.Record) Status {
	var status Status
	for _, r := range record.Visible(records) {
		if r.Agent == agent {
			status.apply(r)
		}
	}
	return status
}

// apply returns the prompts that the record takes from those that wait.
func (s *Status) apply(r record.Record) []WaitingPrompt {
	switch body := r.Body.(type) {
	case *record.Titled:
		s.Title = body.Title
		s.Named = true

	case *record.Prompt:
		prompt := WaitingPrompt{Seq: r.Seq, ID: body.IDAt(r.Seq), Text: body.Text, Shown: body.Shown}
		s.Waiting = append(s.Waiting, prompt)
		if s.Title == "" {
			s.Title = body.Text
		}

	case *record.Withdrawn:
		s.Waiting = slices.DeleteFunc(s.Waiting, func(p WaitingPrompt) bool { return p.Seq == body.Prompt })

	case *record.TurnStarted:
		s.Resumable = true
		return s.take(body.Through)

	case *record.PromptsJoined:
		return s.take(body.Through)

	case *record.TurnResumed:
		s.Resumable = true

	case *record.TurnEnded:
		s.Resumable = Resumable(body.Outcome)
	}
	return nil
}

func (s *Status) take(through record.Seq) []WaitingPrompt {
	count := 0
	for count < len(s.Waiting) && s.Waiting[count].Seq <= through {
		count++
	}

	taken := s.Waiting[:count]
	s.Waiting = s.Waiting[count:]
	return taken
}

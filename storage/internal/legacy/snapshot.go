package legacy

// This file reads turns that the original fx, Vercel's program of the same name, stored whole, as
// its two oldest formats do.

import (
	"cmp"
	"fmt"

	"github.com/fx/fx/messages"
)

// wholeTurn is an entry of the history in the formats "snapshot" and "event-log". It is also
// how the format "conversation" keeps a turn that was still running.
type wholeTurn struct {
	// Kind says how the turn ended, and is empty if it was still running. With the kind
	// "compacted_summary" the entry is not a turn, and has only a Summary.
	Kind string `json:"kind"`
	User struct {
		Text   text    `json:"text"`
		Images []image `json:"images"`
	} `json:"user"`
	Execution struct {
		Steps    []step     `json:"tool_steps"`
		Steering []steering `json:"steering"`
	} `json:"execution"`
	// Assistant is the last reply. An unfinished turn may have it in AssistantSource instead.
	Assistant       text      `json:"assistant"`
	AssistantSource text      `json:"assistant_source"`
	UnansweredCall  *stepCall `json:"tool_call"`
	InterruptReason string    `json:"terminal_reason"`
	Summary         text      `json:"summary"`
}

// step is a reply with calls, and their results.
type step struct {
	Assistant text         `json:"assistant"`
	Calls     []stepCall   `json:"tool_calls"`
	Results   []stepResult `json:"tool_results"`
}

type stepCall struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Arguments text   `json:"arguments_json"`
}

type stepResult struct {
	CallID string `json:"tool_call_id"`
	Status string `json:"status"`
	Output text   `json:"output"`
	File   string `json:"output_handle"`
}

// steering is a prompt that came in the middle of a turn.
type steering struct {
	Text       text `json:"text"`
	AfterSteps int  `json:"after_tool_step_count"`
}

// readSnapshot reads the format "snapshot", in which the header has the whole conversation.
func (c *Conversation) readSnapshot(h header) error {
	if h.History == nil {
		return fmt.Errorf("%s/session.json, which the original fx wrote, has no history", c.folder)
	}

	c.format = "snapshot"
	c.replaceState(h)
	return nil
}

// replaceState applies a header, and replaces all turns with its history.
func (c *Conversation) replaceState(h header) {
	c.applyHeader(h)
	c.turns = nil
	c.summary = ""
	c.firstKept = nil

	for i, entry := range h.History {
		c.addWholeTurn(entry)
		// An entry that the model no longer saw counts as compacted, even without a summary.
		if i < h.ContextStart {
			c.summary = cmp.Or(c.summary, noSummary)
			c.firstKept = nil
		}
	}
}

// addWholeTurn adds an entry of the history. It ignores one of an unknown kind.
func (c *Conversation) addWholeTurn(entry wholeTurn) {
	t := entry.beforeLastReply()

	switch entry.Kind {
	case "assistant", "background_command":
		t.messages = append(t.messages, &message{text: string(entry.Assistant)})
		t.outcome = messages.Completed
	case "interrupted", "":
		t.partialReply = string(cmp.Or(entry.Assistant, entry.AssistantSource))
		t.outcome = interruptedOutcome(entry.InterruptReason)
	case "compacted_summary":
		c.summary = summaryText(string(entry.Summary))
		c.firstKept = nil
		return
	default:
		return
	}

	c.turns = append(c.turns, t)
	// firstKept is the first message after the latest summary, which resets it.
	if c.firstKept == nil {
		c.firstKept = t.messages[0]
	}
}

// beforeLastReply returns a turn with the entry's prompt, its steps and its steering.
func (w wholeTurn) beforeLastReply() *turn {
	prompt := &message{fromUser: true, text: string(w.User.Text), images: w.User.Images}
	t := &turn{messages: []*message{prompt}}

	steps := w.Execution.Steps
	if w.UnansweredCall != nil {
		steps = append(steps, step{Calls: []stepCall{*w.UnansweredCall}})
	}

	addSteering := func(stepsDone int) {
		for _, s := range w.Execution.Steering {
			// A position that is out of range counts as the nearer end.
			if min(max(s.AfterSteps, 0), len(steps)) == stepsDone {
				t.messages = append(t.messages, &message{fromUser: true, text: string(s.Text)})
			}
		}
	}

	addSteering(0)
	for i, s := range steps {
		t.addStep(s)
		addSteering(i + 1)
	}
	return t
}

func (t *turn) addStep(s step) {
	reply := &message{text: string(s.Assistant)}
	for _, c := range s.Calls {
		reply.calls = append(reply.calls, &call{id: c.ID, name: c.Name, arguments: string(c.Arguments)})
	}
	t.messages = append(t.messages, reply)

	for _, r := range s.Results {
		t.addResult(r.CallID, r.Status, r.Output, r.File)
	}
}

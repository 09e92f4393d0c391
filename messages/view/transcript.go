package view

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
)

// Transcript is one agent's conversation as a person would read it. It has every turn, also those
// that were compacted, and none of fx's notes to the model.
type Transcript struct {
	Turns []*Turn
	// Waiting are the prompts that no turn has taken.
	Waiting []Prompt
}

// Prompt is a message from the user, with the number of its record.
type Prompt struct {
	*record.Prompt
	Seq record.Seq
}

// Turn is a prompt and the work on it.
type Turn struct {
	ID messages.TurnID
	// Entries start with a prompt.
	Entries []Entry

	// Outcome is empty while the turn is open.
	Outcome messages.Outcome
	Error   *messages.Error
	// Suspended is set if an open turn has been set aside, and says why.
	Suspended *messages.Error
	// Start is the number of the turn's TurnStarted record.
	Start record.Seq
	// End is the number of the turn's latest TurnEnded record, or 0 if it has none.
	End record.Seq
}

// Entry is a reply of the model or, if Prompt is set, a prompt.
type Entry struct {
	Prompt *record.Prompt

	Text  string
	Calls []*Call
	// Partial marks a reply that broke off.
	Partial bool
	// Continued marks a reply that the output limit cut, and that the next one carries on.
	Continued bool
}

// Call is a tool call. Its Result is nil while it is open.
type Call struct {
	record.Call
	Result *record.Result
}

// Of reads the records of one agent.
func Of(agent string, records []record.Record) Transcript {
	// Records from before the first turn go to a turn that is not listed.
	b := transcriptBuilder{turn: &Turn{}}

	for _, r := range record.Visible(records) {
		if r.Agent == agent {
			b.apply(r)
		}
	}

	b.keepPartial()
	return b.transcript
}

type transcriptBuilder struct {
	transcript Transcript
	turn       *Turn
	// calls are those of the last reply.
	calls   map[messages.CallID]*Call
	partial strings.Builder
}

func (b *transcriptBuilder) apply(r record.Record) {
	t := &b.transcript

	switch body := r.Body.(type) {
	case *record.Prompt:
		t.Waiting = append(t.Waiting, Prompt{Prompt: body, Seq: r.Seq})

	case *record.Withdrawn:
		t.Waiting = slices.DeleteFunc(t.Waiting, func(p Prompt) bool { return p.Seq == body.Prompt })

	case *record.TurnStarted:
		b.turn = &Turn{ID: body.Turn, Start: r.Seq}
		t.Turns = append(t.Turns, b.turn)
		b.takePrompts(body.Through)

	case *record.PromptsJoined:
		b.takePrompts(body.Through)

	case *record.Partial:
		if body.Restart {
			b.partial.Reset()
		}
		b.partial.WriteString(body.Text)

	case *record.Reply:
		b.addReply(body)

	case *record.Result:
		if call := b.calls[body.Call]; call != nil {
			call.Result = body
		}

	case *record.TurnResumed:
		b.keepPartial()
		b.turn.Outcome = ""
		b.turn.Error = nil
		b.turn.Suspended = nil

	case *record.Suspended:
		b.turn.Suspended = body.Error

	case *record.TurnEnded:
		b.keepPartial()
		b.turn.Outcome = body.Outcome
		b.turn.Error = body.Error
		b.turn.End = r.Seq
	}
}

func (b *transcriptBuilder) takePrompts(through record.Seq) {
	waiting := b.transcript.Waiting
	for len(waiting) > 0 && waiting[0].Seq <= through {
		b.turn.Entries = append(b.turn.Entries, Entry{Prompt: waiting[0].Prompt})
		waiting = waiting[1:]
	}
	b.transcript.Waiting = waiting
}

func (b *transcriptBuilder) addReply(reply *record.Reply) {
	b.partial.Reset()

	entry := Entry{Text: reply.Text(), Continued: reply.Finish == record.FinishLength}

	// The calls of a reply that ended in any other way were never run.
	b.calls = map[messages.CallID]*Call{}
	if reply.Finish == record.FinishCalls {
		for _, made := range reply.Calls {
			call := &Call{Call: made}
			entry.Calls = append(entry.Calls, call)
			b.calls[call.ID] = call
		}
	}

	b.turn.Entries = append(b.turn.Entries, entry)
}

// keepPartial makes an entry of a reply that will never be complete.
func (b *transcriptBuilder) keepPartial() {
	if b.partial.Len() > 0 {
		b.turn.Entries = append(b.turn.Entries, Entry{Text: b.partial.String(), Partial: true})
		b.partial.Reset()
	}
}

// WithWaiting returns the turns. The waiting prompts, if there are any, make one more that is open.
func (t Transcript) WithWaiting() []*Turn {
	if len(t.Waiting) == 0 {
		return t.Turns
	}

	next := &Turn{ID: messages.TurnID(len(t.Turns) + 1)}
	for _, prompt := range t.Waiting {
		next.Entries = append(next.Entries, Entry{Prompt: prompt.Prompt})
	}
	return append(slices.Clip(t.Turns), next)
}

// LastWords returns the answer of a completed turn. For any other turn, it returns the last text
// that the model wrote.
func (t *Turn) LastWords() string {
	words := ""
	continued := false

	for _, entry := range t.Entries {
		if entry.Prompt != nil {
			continue
		}

		// A reply without text leaves the earlier words, except in a completed turn, whose answer
		// is its last reply even if that is empty.
		if continued {
			words += entry.Text
		} else if entry.Text != "" || t.Outcome == messages.Completed {
			words = entry.Text
		}
		continued = entry.Continued
	}
	return words
}

// OpenCalls returns the calls that have no result.
func (t *Turn) OpenCalls() []*Call {
	var open []*Call
	for _, entry := range t.Entries {
		for _, call := range entry.Calls {
			if call.Result == nil {
				open = append(open, call)
			}
		}
	}
	return open
}

// Plain returns all that was said and done, as text to search. With labels, a line in brackets
// says what each part is.
func (t Transcript) Plain(labels bool) string {
	var out strings.Builder

	for _, turn := range t.WithWaiting() {
		write := func(label, text string) {
			if text == "" {
				return
			}
			if labels {
				fmt.Fprintf(&out, "[turn %d: %s]\n", turn.ID, label)
			}
			out.WriteString(text + "\n")
		}

		for _, entry := range turn.Entries {
			if entry.Prompt != nil {
				write("user", entry.Prompt.Text)
			}
			write("assistant", entry.Text)

			for _, call := range entry.Calls {
				if call.Result != nil {
					write("call of "+call.Name, flattenJSON(call.Arguments))
					write("result", flattenJSON(call.Result.Output))
				}
			}
		}
	}
	return out.String()
}

// flattenJSON writes a JSON object as lines of "name: value", so that a search can find text with
// quotes or line ends in it. Anything else stays as it is.
func flattenJSON(document string) string {
	var members map[string]json.RawMessage
	if !strings.HasPrefix(document, "{") || json.Unmarshal([]byte(document), &members) != nil {
		return document
	}

	var lines []string
	for _, name := range slices.Sorted(maps.Keys(members)) {
		var value string
		if json.Unmarshal(members[name], &value) != nil {
			value = flattenJSON(string(members[name]))
		}
		lines = append(lines, name+": "+value)
	}
	return strings.Join(lines, "\n")
}

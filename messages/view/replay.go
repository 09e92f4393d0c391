package view

import (
	"fmt"
	"iter"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/wire"
)

// UserCommand is the event with which a replay reports a command that the user ran. A live
// conversation publishes none, since the front end that runs the command has its result.
type UserCommand struct {
	Command string
	Result  *record.Result
}

// Type implements messages.Event.
func (UserCommand) Type() string { return "user_command" }

// Replay yields an agent's past as the events that a front end would have seen, each with the
// record that it comes from. So a front end shows a resumed conversation as it does a live one.
//
// The events differ from live ones in a few ways. A reply's text comes whole. The calls of a step
// come one after another, in the model's order. A call that has no result gets only its
// ToolStarted, and a turn that is still open gets no TurnEnded. Prompts that still wait are not
// reported; [StatusOf] has them. Nor is FilesChanged.
func Replay(agent string, records []record.Record, describe Describer) iter.Seq2[record.Record, messages.Event] {
	return func(yield func(record.Record, messages.Event) bool) {
		r := newReplay()
		r.describe = describe
		r.run(agent, record.Visible(records), yield)
	}
}

func (r *replay) run(agent string, visible []record.Record, yield func(record.Record, messages.Event) bool) {
	var last record.Record

	flush := func() bool {
		for _, event := range r.events {
			if !yield(last, event) {
				return false
			}
		}
		r.events = r.events[:0]
		return true
	}

	for _, saved := range visible {
		if saved.Agent != agent {
			continue
		}

		last = saved
		r.apply(saved)
		if !flush() {
			return
		}
	}

	r.breakOff()
	flush()
}

// replay is what Replay remembers from one record to the next. Its terminals are the background commands so
// far, which describe needs for a call that names one by its id.
type replay struct {
	// describe is nil if nobody wants the events of calls.
	describe Describer
	// events are those of the record that was applied last.
	events []messages.Event

	status    Status
	turn      messages.TurnID
	terminals record.Terminals

	// partial is the text of a reply that is not complete.
	partial string
	// answer is the text of the last reply. If continued is set, the next reply adds to it.
	answer    string
	continued bool
	// calls are those of the last reply that have not been reported yet, and results are what they have got.
	calls   []record.Call
	results map[messages.CallID]*record.Result
}

func newReplay() replay { return replay{results: map[messages.CallID]*record.Result{}} }

func (r *replay) emit(events ...messages.Event) { r.events = append(r.events, events...) }

func (r *replay) apply(saved record.Record) {
	taken := r.status.apply(saved)

	switch body := saved.Body.(type) {
	case *record.TurnStarted:
		r.turn = body.Turn
		r.continued = false
		r.emit(messages.TurnStarted{Turn: r.turn, Prompts: len(taken)})
		for _, prompt := range taken {
			r.emit(messages.PromptTaken{Turn: r.turn, Prompt: prompt.ID, Text: prompt.Text, Shown: prompt.Shown})
		}

	case *record.PromptsJoined:
		for _, prompt := range taken {
			r.emit(messages.Steered{Turn: r.turn, Text: prompt.Text})
			r.emit(messages.PromptTaken{Turn: r.turn, Prompt: prompt.ID, Text: prompt.Text, Shown: prompt.Shown})
		}

	case *record.TurnResumed:
		if r.partial != "" {
			r.emitPartial()
			r.emit(messages.Replied{Turn: r.turn})
		}
		r.emit(messages.TurnStarted{Turn: r.turn})

	case *record.Partial:
		if body.Restart {
			r.partial = ""
		}
		r.partial += body.Text

	case *record.Reply:
		r.applyReply(saved.Seq, body)

	case *record.Result:
		r.applyResult(body)

	case *record.UserCommand:
		r.emit(UserCommand{Command: body.Command, Result: body.Result})

	case *record.Suspended:
		// The open calls stay as they are, and may get results when the turn is resumed.
		r.emit(messages.TurnEnded{Turn: r.turn, Outcome: messages.Paused, Error: body.Error, Resumable: true})

	case *record.TurnEnded:
		r.applyEnd(body)
	}
}

func (r *replay) applyReply(seq record.Seq, reply *record.Reply) {
	r.partial = ""

	if reasoning := reply.Reasoning(); reasoning != "" {
		r.emit(messages.Reasoning{Turn: r.turn, Text: reasoning})
	}

	for i, part := range reply.Parts {
		if part.Search != nil && r.describe != nil {
			// A search's live id is not saved, so it gets one from its place in the journal.
			id := messages.CallID(fmt.Sprintf("search-%d-%d", seq, i))
			r.emit(SearchEvents(r.turn, id, part.Search, r.describe))
		}
	}

	text := reply.Text()
	if text != "" {
		r.emit(messages.Text{Turn: r.turn, Text: text})
	}

	if !r.continued {
		r.answer = ""
	}
	r.answer += text
	r.continued = reply.Finish == record.FinishLength
	r.emit(messages.Replied{Turn: r.turn, Usage: reply.Usage, ServedBy: reply.ServedBy, Continued: r.continued})

	r.calls = nil
	clear(r.results)
	if reply.Finish == record.FinishCalls {
		r.calls = reply.Calls
	}
}

func (r *replay) applyResult(result *record.Result) {
	if terminal := result.Terminal; terminal != nil {
		if _, known := r.terminals.Find(terminal.ID); !known {
			r.terminals = append(r.terminals, *terminal)
		}
	}

	r.results[result.Call] = result

	// A result waits for those of the calls before it.
	for len(r.calls) > 0 && r.results[r.calls[0].ID] != nil {
		r.emitCall(r.calls[0])
		r.calls = r.calls[1:]
	}
}

func (r *replay) applyEnd(end *record.TurnEnded) {
	r.breakOff()

	ended := messages.TurnEnded{Turn: r.turn, Outcome: end.Outcome, Error: end.Error, Resumable: Resumable(end.Outcome)}
	if end.Outcome == messages.Completed {
		ended.Answer = r.answer
	}
	r.emit(ended)
}

// breakOff reports what a turn was in the middle of.
func (r *replay) breakOff() {
	r.emitPartial()

	for _, call := range r.calls {
		r.emitCall(call)
	}
	r.calls = nil
}

func (r *replay) emitPartial() {
	if r.partial != "" {
		r.emit(messages.Text{Turn: r.turn, Text: r.partial})
		r.partial = ""
	}
}

func (r *replay) emitCall(call record.Call) {
	result := r.results[call.ID]
	delete(r.results, call.ID)
	if r.describe == nil {
		return
	}

	arguments, _ := wire.ArgumentsObject(call.Arguments) // The result reports bad arguments.
	summary := r.describe(call.Name, arguments, r.terminals)

	r.emit(messages.ToolStarted{
		Turn:      r.turn,
		Call:      call.ID,
		Name:      call.Name,
		Arguments: arguments,
		Action:    summary.Action,
		Subject:   summary.Subject,
	})
	if result != nil {
		r.emit(ToolFinished(r.turn, call.Name, result))
	}
}

package headless

// This file builds the result that `fx ask --json` prints. result.go has its types.

import (
	"errors"
	"slices"

	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/messages"
)

// tally builds the result of `fx ask` from the conversation's events. If `fx send` has started
// further turns, it covers all of them, and the last one decides the outcome.
type tally struct {
	result result
	text   replyText
	// countsOnly leaves the calls out of the result, since their list grows with the run and only JSON shows it.
	countsOnly bool
	// positions has the index of each call in the result.
	positions map[messages.CallID]int
	// ended is how the latest turn ended, or nil if none has.
	ended *messages.TurnEnded
}

func newTally(model, conversationID string) *tally {
	return &tally{result: result{Model: model, SessionID: conversationID}, positions: map[messages.CallID]int{}}
}

func (t *tally) add(event messages.Event) {
	switch event := event.(type) {
	case messages.Text:
		t.text.add(event.Text)

	case messages.Retracted:
		// The text since the last complete reply has turned out to be the model's reasoning.
		t.text.dropPreview()

	case messages.Retrying:
		t.text.withdraw()
		t.result.Recovery = newRecovery(event)

	case messages.Replied:
		t.addReply(event)

	case messages.ToolStarted:
		t.startCall(event)

	case messages.ToolFinished:
		if i, ok := t.positions[event.Call]; ok {
			t.result.ToolCalls[i].finish(event)
		}

	case messages.SubagentProgress:
		t.addSubagentUsage(event)

	case messages.FilesChanged:
		files := slices.Concat(t.result.ChangedFiles, event.Files)
		slices.Sort(files)
		t.result.ChangedFiles = slices.Compact(files)

	case messages.TurnEnded:
		t.ended = &event
	}
}

func (t *tally) startCall(started messages.ToolStarted) {
	// An agent that has crashed and restarted announces its open calls again.
	if _, isKnown := t.positions[started.Call]; isKnown {
		return
	}

	t.result.Steps++
	if !t.countsOnly {
		t.positions[started.Call] = len(t.result.ToolCalls)
		t.result.ToolCalls = append(t.result.ToolCalls, newToolCall(started))
	}
}

func (t *tally) addReply(reply messages.Replied) {
	t.text.confirm(reply.Continued)
	t.result.Usage = addUsage(t.result.Usage, reply.Usage)
	// ServedBy is the provider to which Vercel's AI Gateway has passed the request, if it said.
	t.result.ResolvedProvider = output.Nullable(reply.ServedBy)

	// A complete reply means that any earlier retry has succeeded.
	if t.result.Recovery != nil {
		t.result.Recovery.State = recoveryRecovered
	}
}

// addSubagentUsage updates a subagent's total. An event has the usage of one task so far, and a
// named subagent may be given several tasks.
func (t *tally) addSubagentUsage(progress messages.SubagentProgress) {
	i := slices.IndexFunc(t.result.Subagents, func(s subagentUsage) bool { return s.ID == progress.ID })
	if i < 0 {
		i = len(t.result.Subagents)
		added := subagentUsage{Name: output.Nullable(progress.Name), ID: progress.ID}
		t.result.Subagents = append(t.result.Subagents, added)
	}

	subagent := &t.result.Subagents[i]
	subagent.Usage = addUsage(subagent.finishedTasks, progress.Usage)
	// Only the last event of a task has an outcome.
	if progress.Outcome != "" {
		subagent.finishedTasks = subagent.Usage
	}
}

// addUsage leaves out the count of reasoning tokens, which is not among the result's keys.
func addUsage(a, b messages.Usage) messages.Usage {
	sum := a.Plus(b)
	sum.Reasoning = nil
	return sum
}

// finish returns the result, and an error unless the turn completed.
func (t *tally) finish() (result, error) {
	r := t.result
	r.Output = string(t.text.text)

	if t.ended == nil {
		return r, errors.New("the conversation was closed before the turn ended")
	}
	r.FinalOutput = t.ended.Answer
	if t.ended.StructuredOutput != "" {
		r.StructuredOutput = []byte(t.ended.StructuredOutput)
	}

	// The turn has ended while a request was still being retried.
	if r.Recovery != nil && r.Recovery.State == recoveryActive {
		r.Recovery.State = recoveryFailed
		if t.ended.Outcome == messages.Paused {
			r.Recovery.State = recoveryPaused
		}
	}

	// If the first save has failed, the prompt is not on disk, and there is no turn to finish.
	isUnsaved := t.ended.Error != nil && t.ended.Error.Code == messages.CodeSaveFailed
	if isUnsaved && r.Output == "" && r.Steps == 0 {
		err := *t.ended.Error
		err.Message += ". Then run this command again"
		return r, &err
	}
	return r, turnError(*t.ended, r.SessionID)
}

// replyText collects all that the model has written, with a blank line between replies.
type replyText struct {
	// text[:confirmed] comes from complete replies. The rest, the preview, is from a reply that is
	// still arriving and may yet be taken back.
	text      []byte
	confirmed int

	// withdrawn says that the preview comes from a request that failed. It stays until a retry
	// replaces it, so that the result has it if every retry fails.
	withdrawn bool
	// newParagraph says that the next reply does not continue the last one.
	newParagraph bool
}

func (r *replyText) add(piece string) {
	if r.withdrawn {
		r.dropPreview()
	}

	startsReply := len(r.text) == r.confirmed
	if startsReply && r.newParagraph {
		r.text = append(r.text, paragraphBreak(lastTwo(r.text), piece)...)
	}
	r.text = append(r.text, piece...)
}

// confirm ends a reply. A continued one was cut by the output limit, and the next carries it on.
func (r *replyText) confirm(continued bool) {
	if r.withdrawn {
		r.dropPreview()
	}

	r.confirmed = len(r.text)
	r.newParagraph = !continued
}

func (r *replyText) withdraw() { r.withdrawn = true }

func (r *replyText) dropPreview() {
	r.text = r.text[:r.confirmed]
	r.withdrawn = false
}

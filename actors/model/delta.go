package model

import (
	"slices"
	"strings"
)

// Delta is new text or reasoning of a reply that is streaming.
type Delta struct {
	Reasoning bool
	Text      string
	// Retract says that the text of all earlier deltas has turned out to be reasoning, and must no
	// longer be shown as the answer. Such a Delta has no text.
	Retract bool
	// Call is set, in place of the text, if more of a long tool call has arrived.
	Call *PartialCall
}

func (d Delta) isText() bool { return !d.Reasoning }

// deltaQueue holds the deltas that have not been reported yet. It joins successive writes of one
// kind, so that a burst of events costs one Delta.
type deltaQueue struct {
	pending []Delta
	// tail collects the text of the last pending delta, whose own Text is empty until seal is
	// called.
	tail strings.Builder
	// textTaken says that some text, as opposed to reasoning, has been handed out.
	textTaken bool
}

func (q *deltaQueue) add(kind PartKind, text string) {
	if text == "" {
		return
	}

	reasoning := kind == ReasoningPart
	last := len(q.pending) - 1
	extendsLast := last >= 0 && !q.pending[last].Retract && q.pending[last].Reasoning == reasoning
	if !extendsLast {
		q.seal()
		q.pending = append(q.pending, Delta{Reasoning: reasoning})
	}
	q.tail.WriteString(text)
}

// take returns what was added since the last call. The caller owns the slice.
func (q *deltaQueue) take() []Delta {
	q.seal()
	deltas := q.pending
	q.pending = nil

	if slices.ContainsFunc(deltas, Delta.isText) {
		q.textTaken = true
	}
	return deltas
}

// retractText drops the pending text, and withdraws any that has been handed out.
func (q *deltaQueue) retractText() {
	q.seal()
	q.pending = slices.DeleteFunc(q.pending, Delta.isText)
	if q.textTaken {
		q.pending = append(q.pending, Delta{Retract: true})
	}
}

// seal moves the collected text into the last pending delta.
func (q *deltaQueue) seal() {
	if q.tail.Len() > 0 {
		q.pending[len(q.pending)-1].Text = q.tail.String()
		q.tail.Reset()
	}
}

package transcript

// The full transcript of a long conversation need not have its start in memory. This file drops that start, and
// brings it back from the saved records.

import (
	"maps"
	"math"
	"slices"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/supervisor/tools"
)

// minKeptEntries is how many entries stay at least when the start is dropped.
const minKeptEntries = 400

// Start is the record, or else the turn, with which a view's entries begin. It is zero if none are missing.
type Start struct {
	seq  record.Seq
	turn messages.TurnID
}

// IsWhole reports whether no entries are missing.
func (s Start) IsWhole() bool { return s == Start{} }

func (s Start) isReachedAt(saved record.Record) bool {
	if s.seq > 0 {
		return saved.Seq >= s.seq
	}
	started, ok := saved.Body.(*record.TurnStarted)
	return ok && started.Turn == s.turn
}

// Start returns where the view's entries begin.
func (v *View) Start() Start { return v.start }

// DropStart frees the entries of all but the latest turns. No pager may be open on the view.
func (v *View) DropStart() {
	for i := len(v.entries) - minKeptEntries; i > 0; i-- {
		if !v.beginsTurn(i) {
			continue
		}

		v.start = Start{turn: v.entries[i].opens}
		v.entries = slices.Clone(v.entries[i:])

		kept := map[*entry]bool{}
		for _, e := range v.entries {
			kept[e] = true
		}
		maps.DeleteFunc(v.prompts, func(_ messages.PromptID, e *entry) bool { return !kept[e] })
		return
	}
}

// beginsTurn reports whether an entry divides the turns as the records do. That is not so for a prompt which was
// shown while it waited for an earlier turn to end.
func (v *View) beginsTurn(index int) bool {
	if v.entries[index].opens == 0 {
		return false
	}

	for _, e := range slices.Backward(v.entries[:index]) {
		if e.kind != kindNotice && e.kind != kindUserCommand {
			return e.kind == kindTurnEnd
		}
	}
	return false
}

// ReplayBefore fills an empty view with the entries that come before a start.
func (v *View) ReplayBefore(start Start, records []record.Record) {
	earlier := func(yield func(record.Record, messages.Event) bool) {
		for saved, event := range tools.Replay(record.MainAgent, records) {
			if start.isReachedAt(saved) || !yield(saved, event) {
				return
			}
		}
	}

	const noneShown = math.MaxUint64
	v.replay(record.MainAgent, records, earlier, noneShown)
}

// Prepend takes the entries that come before the view's start. The pager, which may be nil, stays where it is.
func (v *View) Prepend(earlier *View, pager *Pager) {
	v.start = Start{}
	v.entries = slices.Concat(earlier.entries, v.entries)

	if pager != nil && pager.view == v {
		pager.top.entry += len(earlier.entries)
		pager.search.match.entry += len(earlier.entries)
	}
}

package rewind

import (
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/view"
)

// Past is what this package needs of a conversation's records until someone asks for an undo, a rewind or a
// diff. Those read all of the records. The zero value is that of a new conversation.
type Past struct {
	// Interrupted is the plan of a request that has been started and not finished, or nil.
	Interrupted *record.RewindStarted

	cuts []record.Record
	// turn is the history of the main agent's latest turn alone.
	turn *history
	// ends are the last few times that a turn has ended or was paused.
	ends []turnEnd
}

type turnEnd struct {
	seq     record.Seq
	changed []string
}

// Add takes the next records, and those of them that no rewind has cut out.
func (p *Past) Add(all, visible []record.Record) {
	for _, r := range all {
		p.Interrupted = interruptedAfter(p.Interrupted, r)
		if record.CutOf(r) != nil {
			p.cuts = append(p.cuts, r)
		}
	}

	for _, r := range visible {
		p.turn = followTurn(p.turn, r)
		if endsTurn(r) {
			end := turnEnd{seq: r.Seq, changed: p.turn.standingChanges()}
			p.ends = append(p.ends[max(0, len(p.ends)+1-view.RecentRecords):], end)
		}
	}
}

// ChangedAtEnds is like the function of that name, for the records of a [view.Recent].
func (p *Past) ChangedAtEnds() map[record.Seq][]string {
	changed := map[record.Seq][]string{}
	for _, end := range p.ends {
		changed[end.seq] = end.changed
	}
	return changed
}

// followTurn returns the history of the main agent's latest turn after one more record. It is nil before the first.
func followTurn(h *history, r record.Record) *history {
	switch {
	case h == nil:
		h = newHistory()
	case startsTurn(r):
		root := h.root
		h = newHistory()
		h.root = root
	}

	h.apply(r)
	return h
}

func startsTurn(r record.Record) bool {
	_, isStart := r.Body.(*record.TurnStarted)
	return isStart && r.Agent == record.MainAgent
}

func endsTurn(r record.Record) bool {
	switch r.Body.(type) {
	case *record.TurnEnded, *record.Suspended:
		return r.Agent == record.MainAgent
	}
	return false
}

func (h *history) standingChanges() []string { return changedFiles(h.filter((*step).stands), h.root) }

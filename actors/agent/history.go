package agent

import (
	"github.com/fx/fx/actors/agent/internal/state"
	"github.com/fx/fx/messages/record"
)

// History is the main agent's state after some records. The zero value is that after none.
type History struct {
	state *state.State
	last  record.Seq
}

// Add takes the next visible record, whichever agent's it is.
func (h *History) Add(r record.Record) {
	if h.state == nil {
		h.state = &state.State{}
	}

	h.last = r.Seq
	if r.Agent == record.MainAgent {
		h.state.Apply(r)
	}
}

// take moves the state out of h, so that only the agent keeps it in memory.
func (h *History) take() (*state.State, record.Seq) {
	taken := *h
	*h = History{}

	if taken.state == nil {
		return &state.State{}, 0
	}
	return taken.state, taken.last
}

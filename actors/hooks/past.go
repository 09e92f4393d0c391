package hooks

import (
	"time"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
)

// Past is what a conversation's records say of the hooks that have run. The zero value says that none has.
type Past struct {
	// attempts and results are as in a ledger.
	attempts map[string]*attempt
	results  map[messages.CallID]*record.Result
	// running has the attempts that have not ended, by their operations.
	running map[string]*attempt
}

func (p *Past) prepare() {
	if p.attempts == nil {
		p.attempts = map[string]*attempt{}
		p.results = map[messages.CallID]*record.Result{}
		p.running = map[string]*attempt{}
	}
}

// Add takes the next records that no rewind has cut out.
func (p *Past) Add(visible []record.Record) {
	p.prepare()

	for _, r := range visible {
		switch body := r.Body.(type) {
		case *record.HookStarted:
			started := &attempt{operation: body.Operation, intended: time.UnixMilli(r.TimeMS)}
			p.attempts[body.Key] = started
			p.running[body.Operation] = started
			if body.Result != nil {
				p.results[body.Result.Call] = body.Result
			}

		case *record.Result:
			delete(p.results, body.Call)

		case *record.HookEnded:
			if started := p.running[body.Operation]; started != nil {
				started.ended = body
			}
			delete(p.running, body.Operation)
		}
	}
}

package view

import (
	"iter"
	"maps"
	"slices"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
)

// RecentRecords is how many of the main agent's records a [Recent] keeps.
const RecentRecords = 400

// Recent is the end of a conversation, which is what a front end shows when it resumes one. The zero value is
// that of a conversation without records.
type Recent struct {
	// Records are the main agent's last ones. Between them, one reply stands for the tokens of all subagents.
	Records []record.Record
	// Earlier is how the records before those leave the conversation. It is nil if there are none.
	Earlier *Earlier
	// Changed has the files that a turn had changed, by the record that ends it. Add does not set it.
	Changed map[record.Seq][]string

	// count is how many of Records are the main agent's.
	count int
}

// Earlier is what the end of a conversation needs of its start.
type Earlier struct {
	// Turn is the latest, and Running says that it has not ended.
	Turn    messages.TurnID
	Running bool
	// StartedMS is when it was started or resumed, and Usage is what all agents have spent since.
	StartedMS int64
	Usage     messages.Usage

	replay replay
}

// Add takes the next visible record.
func (r *Recent) Add(saved record.Record) {
	if saved.Agent != record.MainAgent {
		r.addSubagentTokens(saved)
		return
	}

	r.Records = append(r.Records, saved)
	r.count++

	for r.count > RecentRecords || (r.Earlier != nil && r.Records[0].Agent != record.MainAgent) {
		r.dropFirst()
	}
}

func (r *Recent) addSubagentTokens(saved record.Record) {
	reply, isReply := saved.Body.(*record.Reply)
	if !isReply || len(r.Records) == 0 {
		return
	}

	usage := reply.Usage
	last := r.Records[len(r.Records)-1]
	if sum, isReply := last.Body.(*record.Reply); isReply && last.Agent != record.MainAgent {
		usage = usage.Plus(sum.Usage)
		r.Records = r.Records[:len(r.Records)-1]
	}

	saved.Body = &record.Reply{Usage: usage}
	r.Records = append(r.Records, saved)
}

func (r *Recent) dropFirst() {
	first := r.Records[0]
	r.Records[0] = record.Record{} // This lets its body be freed.
	r.Records = r.Records[1:]

	if first.Agent == record.MainAgent {
		r.count--
	}
	if r.Earlier == nil {
		r.Earlier = &Earlier{replay: newReplay()}
	}
	r.Earlier.apply(first)
}

func (e *Earlier) apply(saved record.Record) {
	if reply, ok := saved.Body.(*record.Reply); ok {
		e.Usage = e.Usage.Plus(reply.Usage)
	}
	if saved.Agent != record.MainAgent {
		return
	}

	e.replay.apply(saved)
	for _, event := range e.replay.events {
		switch event := event.(type) {
		case messages.TurnStarted:
			e.Turn = event.Turn
			e.Running = true
			e.StartedMS = saved.TimeMS
			e.Usage = messages.Usage{}
		case messages.TurnEnded:
			e.Running = false
		}
	}
	e.replay.events = nil
}

// start returns a replay that has come as far as the first of the records.
func (r *Recent) start() replay {
	if r.Earlier == nil {
		return newReplay()
	}

	// A replay changes these in place.
	start := r.Earlier.replay
	start.results = maps.Clone(start.results)
	start.terminals = slices.Clone(start.terminals)
	start.status.Waiting = slices.Clone(start.status.Waiting)
	return start
}

// Replay yields those events of [Replay], for the main agent, that come from the recent records.
func (r *Recent) Replay(describe Describer) iter.Seq2[record.Record, messages.Event] {
	return func(yield func(record.Record, messages.Event) bool) {
		start := r.start()
		start.describe = describe
		start.run(record.MainAgent, r.Records, yield)
	}
}

// Status is [StatusOf] for the main agent.
func (r *Recent) Status() Status {
	status := r.start().status
	for _, saved := range r.Records {
		if saved.Agent == record.MainAgent {
			status.apply(saved)
		}
	}
	return status
}

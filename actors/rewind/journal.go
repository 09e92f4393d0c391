package rewind

import (
	"cmp"
	"slices"
	"sync"

	"github.com/fx/fx/messages/record"
)

// Store is the ordered store of a conversation's records.
type Store interface {
	// Append numbers records and queues them, without blocking. It returns the last one.
	Append(agent string, bodies ...record.Body) record.Record
	// Flush calls done once all that is queued is durable, or has failed to become so.
	Flush(done func(error))
	// Load returns every record, and LoadAgent those of one agent. Both may block.
	Load() ([]record.Record, error)
	LoadAgent(id string) ([]record.Record, error)
}

// Journal is a conversation's records as its actors see them: without those that a rewind has cut out.
// It also follows which files the current turn changes, so that nobody has to read the records again
// to tell. Any goroutine may use it.
type Journal struct {
	store Store

	// mu is held during an Append, so that turn gets the records in their order.
	mu sync.Mutex
	// cuts are the records that have cut the conversation.
	cuts []record.Record
	// turn is the history of the main agent's latest turn alone.
	turn *history
}

// NewJournal wraps a store that holds the given records so far.
func NewJournal(store Store, records []record.Record) *Journal {
	var past Past
	past.Add(records, record.Visible(records))
	return ResumeJournal(store, past)
}

// ResumeJournal wraps a store whose records so far have the given sum, which it takes over.
func ResumeJournal(store Store, past Past) *Journal {
	return &Journal{store: store, cuts: past.cuts, turn: cmp.Or(past.turn, newHistory())}
}

// followLastTurn starts to follow the last turn of the visible records.
func (j *Journal) followLastTurn(visible []record.Record) {
	start := 0
	for i, r := range slices.Backward(visible) {
		if startsTurn(r) {
			start = i
			break
		}
	}

	j.mu.Lock()
	defer j.mu.Unlock()
	j.turn = historyOf(visible[start:])
}

// Append numbers records and queues them, without blocking. It returns the last one.
func (j *Journal) Append(agent string, bodies ...record.Body) record.Record {
	j.mu.Lock()
	defer j.mu.Unlock()

	last := j.store.Append(agent, bodies...)
	for i, body := range bodies {
		r := record.Record{Seq: last.Seq - record.Seq(len(bodies)-1-i), TimeMS: last.TimeMS, Agent: agent, Body: body}

		if startsTurn(r) {
			j.turn = newHistory()
		}
		if record.CutOf(r) != nil {
			j.cuts = append(j.cuts, r)
		}
		j.turn.apply(r)
	}
	return last
}

// Flush calls done once all that is queued is durable, or has failed to become so.
func (j *Journal) Flush(done func(error)) { j.store.Flush(done) }

// Sync waits for a Flush.
func (j *Journal) Sync() error {
	flushed := make(chan error, 1)
	j.store.Flush(func(err error) { flushed <- err })
	return <-flushed
}

// LoadAll returns every record, also those that are cut out.
func (j *Journal) LoadAll() ([]record.Record, error) { return j.store.Load() }

// Load returns the visible records, which are those that no rewind has cut out.
func (j *Journal) Load() ([]record.Record, error) {
	records, err := j.store.Load()
	return record.Visible(records), err
}

// LoadAgent returns the visible records of one agent.
func (j *Journal) LoadAgent(id string) ([]record.Record, error) {
	records, err := j.store.LoadAgent(id)

	j.mu.Lock()
	cuts := j.cuts
	j.mu.Unlock()

	// The cuts are among the main agent's records, so a subagent's are judged together with them.
	if id == record.MainAgent || len(cuts) == 0 {
		return record.Visible(records), err
	}
	records = slices.Concat(records, cuts)
	slices.SortFunc(records, func(a, b record.Record) int { return cmp.Compare(a.Seq, b.Seq) })

	return slices.DeleteFunc(record.Visible(records), func(r record.Record) bool { return r.Agent != id }), err
}

// ChangedFiles returns the files below root that the main agent's latest turn has changed, as sorted
// relative paths. It does not block.
func (j *Journal) ChangedFiles(root string) []string {
	j.mu.Lock()
	defer j.mu.Unlock()

	return changedFiles(j.turn.filter((*step).stands), root)
}

// ChangedByTask is like ChangedFiles for one subagent. It starts at the task whose prompt has that
// operation id, which must be the subagent's latest.
func (j *Journal) ChangedByTask(operation, root string) []string {
	j.mu.Lock()
	defer j.mu.Unlock()

	t := j.turn.tasks.find(operation)
	if t == nil {
		return nil
	}

	isOfTask := func(s *step) bool { return s.stands() && s.seq > t.start && t.operations[s.operation] }
	return changedFiles(j.turn.filter(isOfTask), root)
}

package catalog

// This file opens a conversation for the engine, which needs only what a fold makes of the records.

import (
	"context"
	"errors"
	"io/fs"

	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/storage/journal"
)

// Writer is the journal of an open conversation, which leaves a checkpoint when it is closed.
type Writer struct {
	*journal.Journal
	id string
}

// Begin is Create with a Writer.
func (c Catalog) Begin(id string) Writer { return Writer{Journal: c.Create(id), id: id} }

// Resume is like Open, but sums the records up in an empty fold, from the checkpoint if there is one.
func (c Catalog) Resume(id string, fold journal.Fold) (Writer, error) {
	if !validID(id) {
		return Writer{}, explain(id, fs.ErrNotExist)
	}
	if err := c.importLegacy(id); err != nil {
		return Writer{}, explain(id, err)
	}

	dir := c.Dir(id)
	var found summaryFold
	j, err := journal.Resume(dir, c.Log, summaryUpdater(dir, &found.summary), &found, fold)
	if err != nil {
		return Writer{}, explain(id, err)
	}
	if found.summary.Records == 0 {
		// A kill before the first commit leaves a folder, but no conversation.
		return Writer{}, explain(id, errors.Join(fs.ErrNotExist, j.Close(context.Background())))
	}

	// The summary of an open conversation is never rebuilt, so one that a kill has left stale is replaced now.
	if _, isComplete := completeSummary(dir); !isComplete {
		saveSummary(dir, found.summary)
	}
	return Writer{Journal: j, id: id}, nil
}

// Close takes an empty fold of the type that Resume is given.
func (w Writer) Close(ctx context.Context, empty journal.Fold) error {
	return w.Journal.Close(ctx, new(summaryFold), empty)
}

// Load returns every record. It is the first to read the old ones, so its error says what to do about damage.
func (w Writer) Load() ([]record.Record, error) {
	return w.explainDamage(w.Journal.Load())
}

// LoadAgent is Load for the records of one agent.
func (w Writer) LoadAgent(agent string) ([]record.Record, error) {
	return w.explainDamage(w.Journal.LoadAgent(agent))
}

func (w Writer) explainDamage(records []record.Record, err error) ([]record.Record, error) {
	if errors.Is(err, journal.ErrDamaged) {
		return nil, explain(w.id, err)
	}
	return records, err
}

// summaryFold implements journal.Fold.
type summaryFold struct{ summary Summary }

func (f *summaryFold) Add(records []record.Record) { f.summary.add(records) }

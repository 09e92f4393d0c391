package journal

import (
	"slices"

	"github.com/dgraph-io/badger/v4"

	"github.com/fx/fx/messages/record"
)

func (j *Journal) index(records []record.Record) {
	for _, r := range records {
		if r.Agent != record.MainAgent {
			j.owned[r.Agent] = append(j.owned[r.Agent], r.Seq)
		}
	}
}

// LoadAgent returns the records of one subagent, at a cost that does not grow with the others'.
func (j *Journal) LoadAgent(agent string) ([]record.Record, error) {
	another := func(r record.Record) bool { return r.Agent != agent }
	return j.whenFlushed(func() ([]record.Record, error) {
		if j.db == nil {
			records, err := j.reread()
			return slices.DeleteFunc(records, another), err
		}
		records, err := j.db.get(j.owned[agent], BlobsOf(j.dir))
		j.mu.Lock()
		defer j.mu.Unlock()
		return append(records, slices.DeleteFunc(slices.Clone(j.queue), another)...), err
	})
}

func (d *database) get(seqs []record.Seq, blobs Blobs) ([]record.Record, error) {
	records := make([]record.Record, len(seqs))
	err := d.db.View(func(txn *badger.Txn) error {
		for i, seq := range seqs {
			item, err := txn.Get(key(seq))
			if err == nil {
				err = item.Value(func(value []byte) (err error) {
					records[i], err = decode(seq, value, blobs)
					return err
				})
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	return records, err
}

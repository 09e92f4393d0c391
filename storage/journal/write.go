package journal

import (
	"errors"

	"go.uber.org/zap"

	"github.com/fx/fx/messages/record"
)

// Write makes a journal of records, which keep their times, in a folder that has
// none. The caller holds the folder's lock.
func Write(dir string, records []record.Record) error {
	db, err := openDatabase(dir, zap.NewNop())
	if err != nil {
		return err
	}
	for n := 0; len(records) > 0 && err == nil; records = records[n:] {
		n, err = db.commit(records)
	}
	return errors.Join(err, db.close())
}

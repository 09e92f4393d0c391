// Package catalog is the collection of saved conversations: it creates, finds and
// lists them. It is not an API.
package catalog

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"go.uber.org/zap"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/storage/journal"
)

// Catalog is the conversations of one profile.
type Catalog struct {
	Profile string
	Log     *zap.Logger
}

// NewID names a conversation.
func NewID() string { return strings.ToLower(rand.Text()[:12]) }

// validID admits the ids of the original fx too.
func validID(id string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
	return id != "" && len(id) <= 255 && id[0] != '.' && strings.Trim(id, allowed) == ""
}

func (c Catalog) root() string { return filepath.Join(c.Profile, "conversations") }

// Dir returns the folder of a conversation.
func (c Catalog) Dir(id string) string { return filepath.Join(c.root(), id) }

// Create returns the journal of a new conversation.
func (c Catalog) Create(id string) *journal.Journal {
	return journal.Create(c.Dir(id), c.Log, c.summariser(id, new(Summary)))
}

// Open locks a conversation for writing and returns its records.
func (c Catalog) Open(id string) (*journal.Journal, []record.Record, error) {
	if !validID(id) {
		return nil, nil, explain(id, fs.ErrNotExist)
	}
	var summary Summary
	j, records, err := journal.Open(c.Dir(id), c.Log, c.summariser(id, &summary))
	if err == nil && len(records) == 0 {
		err = errors.Join(fs.ErrNotExist, j.Close(context.Background()))
	}
	if err != nil {
		return nil, nil, explain(id, err)
	}
	summary.add(records)
	return j, records, nil
}

// summariser keeps the summary file current. Replacing it after every commit
// would double the cost of a step.
func (c Catalog) summariser(id string, summary *Summary) func([]record.Record) {
	return func(records []record.Record) {
		if summary.add(records) {
			summary.save(c.Dir(id))
		}
	}
}

// explain turns an error from a conversation's files into one for its user.
func explain(id string, err error) error {
	code, message := "SessionUnreadable", fmt.Sprintf("cannot open conversation %s: %v", id, err)
	switch {
	case errors.Is(err, journal.ErrDamaged):
		code, message = "SessionDamaged", message+"; its files are untouched"
	case errors.Is(err, journal.ErrNewer):
		code, message = "SessionFormatTooNew", message+"; upgrade fx to use it"
	case errors.Is(err, journal.ErrBusy):
		code, message = "SessionBusy", fmt.Sprintf("conversation %s is busy: another fx has it open; wait for that one to end", id)
	case errors.Is(err, fs.ErrNotExist):
		code, message = "SessionNotFound", fmt.Sprintf("there is no saved conversation %q; check the id", id)
	}
	return &messages.Error{Code: code, Message: message}
}

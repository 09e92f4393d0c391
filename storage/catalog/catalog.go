// Package catalog is the collection of saved conversations: it creates, opens, lists, searches,
// copies and removes them. It is not an API.
//
// Each conversation is a folder in ~/.fx/conversations, named by its id. Beside the journal, the database
// of its records, it has a summary, so that a listing opens no database. The names there that start with a
// dot are the catalog's own, such as those of the index, which index.go describes.
//
// The catalog also has the legacy conversations, which the original fx saved. That is Vercel's
// program of the same name, which shares ~/.fx with this one. They are listed and read where they
// are, and imported when they are first opened or forked. See legacy.go.
package catalog

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"go.uber.org/zap"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/storage/internal/disk"
	"github.com/fx/fx/storage/internal/legacy"
	"github.com/fx/fx/storage/journal"
)

const (
	terminalsName = "terminals"

	newIDLength = 12
	maxIDLength = 255

	// removeLockTimeout outlasts a listing, which holds a conversation's lock for a moment.
	removeLockTimeout = 200 * time.Millisecond
)

// Catalog is the saved conversations of one user.
type Catalog struct {
	// Profile is the folder of the user's private files.
	Profile string
	// Log is needed only by Create and Open.
	Log *zap.Logger
}

// NewID returns a random id for a conversation.
func NewID() string {
	return strings.ToLower(rand.Text()[:newIDLength])
}

// validID reports whether id can name a conversation. Such an id is safe in a path.
func validID(id string) bool {
	if id == "" || len(id) > maxIDLength || id[0] == '.' {
		return false
	}
	return !strings.ContainsFunc(id, func(r rune) bool { return !isIDCharacter(r) })
}

// isIDCharacter reports whether the original fx allows a character in an id.
func isIDCharacter(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '.' || r == '_' || r == '-'
}

func (c Catalog) root() string {
	return filepath.Join(c.Profile, "conversations")
}

// Dir returns the folder of a conversation.
func (c Catalog) Dir(id string) string {
	return filepath.Join(c.root(), id)
}

// Terminals returns the folder of a conversation's keeper, the process that runs its commands.
func (c Catalog) Terminals(id string) string {
	return filepath.Join(c.Dir(id), terminalsName)
}

// Create returns the journal of a new conversation. Nothing is saved before its first record.
func (c Catalog) Create(id string) *journal.Journal {
	dir := c.Dir(id)
	return journal.Create(dir, c.Log, summaryUpdater(dir, new(Summary)))
}

// Open locks a conversation for writing and returns its records. A legacy conversation is
// imported first.
func (c Catalog) Open(id string) (*journal.Journal, []record.Record, error) {
	if !validID(id) {
		return nil, nil, explain(id, fs.ErrNotExist)
	}
	if err := c.importLegacy(id); err != nil {
		return nil, nil, explain(id, err)
	}

	dir := c.Dir(id)
	var summary Summary
	j, records, err := journal.Open(dir, c.Log, summaryUpdater(dir, &summary))
	if err != nil {
		return nil, nil, explain(id, err)
	}
	if len(records) == 0 {
		// A kill before the first commit leaves a folder, but no conversation.
		return nil, nil, explain(id, errors.Join(fs.ErrNotExist, j.Close(context.Background())))
	}

	// The journal's writer shares summary, but touches it only after a commit. Nothing can be
	// appended before Open returns, so there is no race.
	summary.add(records)
	return j, records, nil
}

// Read returns the records of a conversation, even one that is open or legacy. It changes nothing.
func (c Catalog) Read(id string) ([]record.Record, error) {
	records, err := c.read(id)
	if err != nil {
		return nil, explain(id, err)
	}
	return records, nil
}

// read is Read with the underlying error. With journal.ErrDamaged it returns the records
// before the damage.
func (c Catalog) read(id string) ([]record.Record, error) {
	if !validID(id) {
		return nil, fs.ErrNotExist
	}
	if folder := c.legacyFolder(id); folder != "" {
		return readLegacy(folder)
	}

	records, err := journal.Read(c.Dir(id))
	if err == nil && len(records) == 0 {
		return nil, fs.ErrNotExist
	}
	return records, err
}

// Remove deletes a conversation that nobody has open. It calls prepare while nobody can open
// the conversation, and gives up if that fails.
//
// The files of the original fx are never deleted. If there are any, Remove returns their
// folder, and the conversation is no longer listed.
func (c Catalog) Remove(id string, prepare func() error) (legacy.Folder, error) {
	if !c.has(id) {
		return "", explain(id, fs.ErrNotExist)
	}
	dir := c.Dir(id)
	if err := journal.CheckFormat(dir); err != nil {
		return "", explain(id, err)
	}

	// A legacy conversation that was never imported has no folder to lock.
	lock, err := disk.LockDir(dir, removeLockTimeout)
	hasFolder := !errors.Is(err, fs.ErrNotExist)
	if hasFolder {
		if err != nil {
			return "", explain(id, err)
		}
		defer lock.Close()
	}

	if err := prepare(); err != nil {
		return "", err
	}

	leftBehind := legacy.Find(c.Profile, id)
	if leftBehind != "" {
		if err := c.hideLegacy(id); err != nil {
			return "", err
		}
	}
	if !hasFolder {
		return leftBehind, nil
	}

	// The index has the conversation's first words.
	defer c.dropIndex()
	return leftBehind, c.removeAtomically(dir, lock)
}

// has reports whether id names a folder of the catalog or a legacy conversation.
func (c Catalog) has(id string) bool {
	return validID(id) && (exists(c.Dir(id)) || c.legacyFolder(id) != "")
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// explain turns an error from a conversation's files into one for its user.
func explain(id string, err error) error {
	code := messages.CodeSessionUnreadable
	message := fmt.Sprintf("cannot open conversation %s: %v", id, err)

	_, isElsewhere := errors.AsType[*disk.ElsewhereError](err)

	switch {
	case isElsewhere:
		code = messages.CodeSessionBusy
		message = fmt.Sprintf("conversation %s is busy: %v", id, err)
	case errors.Is(err, journal.ErrDamaged):
		code = messages.CodeSessionDamaged
		message += ". Its files are untouched; `fx session recover " + id + "` copies what is intact"
	case errors.Is(err, journal.ErrNewer):
		code = messages.CodeSessionFormatTooNew
		message += "; upgrade fx to use it"
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		code = messages.CodeSaveFailed
		message += "; delete some files to free some space"
	case errors.Is(err, journal.ErrBusy):
		code = messages.CodeSessionBusy
		message = fmt.Sprintf("conversation %s is busy: another fx has it open; wait for that one to end", id)
	case errors.Is(err, fs.ErrNotExist):
		code = messages.CodeSessionNotFound
		message = fmt.Sprintf("there is no saved conversation %q; `fx sessions --all` lists them", id)
	}
	return &messages.Error{Code: code, Message: message}
}

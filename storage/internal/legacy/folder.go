package legacy

// This file finds the folders in which the original fx, Vercel's program of the same name, keeps
// conversations, and tells their formats apart. doc.go lists the formats.

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// These files of a folder tell its format, or are read for more than one.
const (
	headerFile    = "session.json"
	eventsFile    = "events.jsonl"
	v2LogFile     = "log.jsonl"
	authorityFile = "authority.json" // only the format "event-log" needs it
	displayFile   = "display.json"
	recoveryFile  = "recovery.json"
)

// ErrHidden is for a folder that holds no conversation of the user's. It may be a subagent's,
// one whose creation never finished, or something else altogether.
var ErrHidden = fmt.Errorf("it is not a conversation: %w", fs.ErrNotExist)

// Folder is where the original fx keeps one conversation.
type Folder string

// Find returns the folder of a conversation, or "" if there is none. The profile is the folder ~/.fx.
func Find(profile, id string) Folder {
	v2 := Folder(filepath.Join(profile, "sessions", "v2", id))
	if isDir(string(v2)) && v2.has(v2LogFile) {
		return v2
	}

	older := Folder(filepath.Join(profile, "sessions", id))
	if isDir(string(older)) && (older.has(headerFile) || older.has(authorityFile)) {
		return older
	}
	return ""
}

// Names returns the names that may be ids of conversations, sorted and without repeats.
func Names(profile string) []string {
	var names []string
	for _, dir := range []string{"sessions/v2", "sessions"} {
		entries, _ := os.ReadDir(filepath.Join(profile, dir)) // Most people have neither folder.
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Stamp returns a text that changes when the conversation does, so that a listing can cache its summary.
func (f Folder) Stamp() string {
	// The number is raised when a release lists the same files in another way.
	var stamp strings.Builder
	stamp.WriteString("2;")
	for _, name := range []string{v2LogFile, eventsFile, headerFile, displayFile, recoveryFile} {
		if info, err := os.Lstat(f.path(name)); err == nil {
			fmt.Fprintf(&stamp, "%s %d %d;", name, info.Size(), info.ModTime().UnixNano())
		}
	}
	return stamp.String()
}

// Read parses the conversation, in whichever format it is. Stored results and images are
// not read until Records needs them.
func (f Folder) Read() (*Conversation, error) {
	c := &Conversation{folder: f}
	if err := c.read(); err != nil {
		return nil, err
	}

	c.readSubagentList()
	return c, nil
}

func (c *Conversation) read() error {
	f := c.folder
	if f.has(v2LogFile) {
		return c.readV2()
	}

	// The cases are in order of precedence. An event log is read even if its session.json is
	// missing or unreadable, since the log has the same facts.
	var h header
	err := readJSON(f, headerFile, &h)
	switch {
	case !c.isSubagent && (h.IsSubagent || f.hasParent()):
		return ErrHidden
	case err == nil && h.Version == pieceLogVersion:
		return c.readPieceLog(h)
	case f.has(authorityFile):
		return c.readEventLog()
	case errors.Is(err, fs.ErrNotExist):
		return ErrHidden
	case err != nil:
		return fmt.Errorf("%s/session.json, which the original fx wrote, is unreadable: %w", f, err)
	case h.Version == eventLogVersion:
		// An event log without its authority file was never completely created.
		return ErrHidden
	case h.Version >= 1 && h.Version <= lastSnapshotVersion:
		return c.readSnapshot(h)
	default:
		return fmt.Errorf("the original fx saved it in format %d, which is not supported", h.Version)
	}
}

// hasParent reports whether the folder has the files that mark a subagent's conversation.
func (f Folder) hasParent() bool {
	return f.readControl().Parent != nil || f.has("subagent/owner.json")
}

func (f Folder) path(name string) string {
	return filepath.Join(string(f), name)
}

func (f Folder) has(name string) bool {
	_, err := os.Lstat(f.path(name))
	return err == nil
}

// isDir is false for a link to a folder.
func isDir(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

// readFile returns the content of a regular file below the folder. The name may come from the
// conversation itself, so no part of it may be a link or lead outside.
func (f Folder) readFile(name string) ([]byte, error) {
	if !filepath.IsLocal(name) {
		return nil, fs.ErrNotExist
	}
	for dir := filepath.Dir(name); dir != "."; dir = filepath.Dir(dir) {
		if !isDir(f.path(dir)) {
			return nil, fs.ErrNotExist
		}
	}

	// O_NONBLOCK keeps a named pipe from blocking the open.
	file, err := os.OpenFile(f.path(name), os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()

	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, errors.New(file.Name() + " is not a regular file")
	}
	return io.ReadAll(file)
}

// readFileIn is readFile for a name that must be directly in the subfolder dir.
func (f Folder) readFileIn(dir, name string) ([]byte, error) {
	if name != filepath.Base(name) {
		return nil, fs.ErrNotExist
	}
	return f.readFile(dir + "/" + name)
}

func readJSON[T any](f Folder, name string, into *T) error {
	data, err := f.readFile(name)
	if err != nil {
		return err
	}
	return unmarshal(data, into)
}

func unmarshal[T any](data []byte, into *T) error {
	return json.Unmarshal(data, into, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}

package journal

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dgraph-io/badger/v4"
	"go.uber.org/zap"

	"github.com/fx/fx/messages/process"
	"github.com/fx/fx/messages/record"
)

// ReaderFlag is the first argument of a process that is to read a database.
//
// A damaged file can make Badger panic in a goroutine of its own. Opening for
// writing cuts what it does not understand, and even opening read-only deletes the
// tables that a damaged MANIFEST lacks. So a database that this process did not
// write is read by a child: on a copy, or read-only through links to its files.
const ReaderFlag = "--fx-internal-read"

const readOnlyArgument = "read-only"

var errNoCopy = errors.New("there is no room to check it")

// ReaderMain is that child. It writes each value to out, after its length in 4 bytes.
func ReaderMain(arguments []string, out io.Writer) error {
	if len(arguments) == 0 {
		return errors.New(ReaderFlag + " is for fx's own use")
	}
	// The database is not closed: that would only write to a copy that is thrown away.
	db, err := badger.Open(tuned(arguments[0], zap.NewNop()).WithReadOnly(slices.Contains(arguments[1:], readOnlyArgument)))
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(out, 64<<10)
	defer func() { _ = buffered.Flush() }() // also after a panic: the records so far are what a recovery keeps
	return scan(db, func(value []byte) error {
		_, _ = buffered.Write(binary.BigEndian.AppendUint32(buffered.AvailableBuffer(), uint32(len(value))))
		_, err := buffered.Write(value)
		return err
	})
}

// Read returns the records of the conversation in dir, also while another process
// writes it. It takes no lock and changes nothing. With ErrDamaged it returns the
// records before the damage.
func Read(dir string) (records []record.Record, err error) {
	// Files that move while they are read look like damage, but not time after time.
	for range 5 {
		before := listing(dir)
		if records, err = readOnce(dir); err == nil || listing(dir) == before {
			break
		}
	}
	if errors.Is(err, errNoCopy) { // a full disk is when people want to see what is saved
		if records := Salvage(dir); record.Seq(len(records)) >= Count(dir) {
			return records, nil
		}
	}
	return records, err
}

// listing changes whenever a writer is at work.
func listing(dir string) string {
	entries, _ := os.ReadDir(filepath.Join(dir, databaseName))
	var names strings.Builder
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			fmt.Fprintln(&names, entry.Name(), info.Size())
		}
	}
	return fmt.Sprint(Count(dir), names.String())
}

func readOnce(dir string) ([]record.Record, error) {
	if err := CheckFormat(dir); err != nil {
		return nil, err
	}
	acknowledged := Count(dir)
	path := filepath.Join(dir, databaseName)
	entries, err := os.ReadDir(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	has := func(suffix string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return strings.HasSuffix(e.Name(), suffix) })
	}
	var records []record.Record
	switch {
	case has(".mem"): // it is open, or was killed; a read-only open would fail
		records, err = readAside(dir, copySparse)
	case has(".sst"):
		if records, err = readAside(dir, os.Symlink, readOnlyArgument); errors.Is(err, ErrDamaged) {
			records, err = readAside(dir, copySparse) // a kill during Close can leave what only a writer tidies up
		}
	default:
		err = nil
	}
	if err == nil && record.Seq(len(records)) < acknowledged {
		err = fmt.Errorf("%w: only %d of its %d records are there", ErrDamaged, len(records), acknowledged)
	}
	return records, err
}

// readAside reads a database that place has put, file by file, in a temporary folder.
func readAside(dir string, place func(from, to string) error, flags ...string) ([]record.Record, error) {
	path, err := os.MkdirTemp("", "fx-read-")
	if err != nil {
		path, err = os.MkdirTemp(filepath.Dir(dir), ".read-")
	}
	if err == nil {
		defer os.RemoveAll(path)
		err = placeDatabase(filepath.Join(dir, databaseName), path, place)
	}
	if err != nil {
		return nil, fmt.Errorf("%w in %s: %w", errNoCopy, os.TempDir(), err)
	}
	removeEmptyLogs(path)
	return readInChild(dir, append([]string{path}, flags...)...)
}

func readInChild(dir string, arguments ...string) ([]record.Record, error) {
	program, err := process.Program()
	if err != nil {
		return nil, err
	}
	var complaint bytes.Buffer
	child := &exec.Cmd{Path: program, Args: append([]string{program, ReaderFlag}, arguments...), Env: []string{}, Stderr: &complaint}
	out, err := child.StdoutPipe()
	if err == nil {
		err = child.Start()
	}
	if err != nil {
		return nil, err
	}
	collector := newCollector(dir)
	collector.readFrames(bufio.NewReaderSize(out, 256<<10))
	records, err := collector.finish()
	if failure := child.Wait(); failure != nil && err == nil {
		reason, _, _ := strings.Cut(strings.TrimSpace(complaint.String()), "\n")
		err = fmt.Errorf("%w: its database cannot be read (%.200q)", ErrDamaged, strings.ReplaceAll(reason, arguments[0], databaseName))
	}
	return records, err
}

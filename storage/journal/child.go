package journal

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/dgraph-io/badger/v4"
	"go.uber.org/zap"

	"github.com/fx/fx/messages/process"
	"github.com/fx/fx/messages/record"
)

// ReaderFlag is the first argument of the child process that reads a conversation's Badger database. A program
// that finds it there must call [ReaderMain] and exit.
//
// A damaged file can make Badger panic in a goroutine of its own. Opening for writing cuts
// off what Badger does not understand, and even opening read-only deletes the tables that a
// damaged MANIFEST lacks. So a database that this process did not write is read by a child,
// either from a copy or read-only through links to its files.
const ReaderFlag = "--fx-internal-read"

// These may follow the database's path.
const (
	// readOnlyArg says that the folder holds links to the real files, and not copies, so that nothing may
	// be written through them.
	readOnlyArg = "read-only"
	// temporaryArg says that the folder is ready once a byte comes on standard input, and that the child
	// is to remove it. So no copy of a conversation is left, however and whenever its parent ends.
	temporaryArg = "temporary"
)

// stagedPrefix starts the name of such a folder.
const stagedPrefix = ".fx-read-"

// ReaderMain is the main function of that child, and args are those after ReaderFlag.
// It writes each stored value to out as a frame: its length in 4 bytes, and then the value.
func ReaderMain(args []string, out io.Writer) error {
	if len(args) == 0 {
		return errors.New(ReaderFlag + " is for fx's own use")
	}

	if slices.Contains(args[1:], temporaryArg) && strings.HasPrefix(filepath.Base(args[0]), stagedPrefix) {
		signal.Ignore(syscall.SIGPIPE)
		defer removeStaged(args[0])

		if _, err := os.Stdin.Read(make([]byte, 1)); err != nil {
			return err
		}
	}

	// The database is never closed, since that would only write to a copy that is thrown away.
	readOnly := slices.Contains(args[1:], readOnlyArg)
	db, err := badger.Open(badgerOptions(args[0], zap.NewNop()).WithReadOnly(readOnly))
	if err != nil {
		return err
	}

	// The flush is deferred so that it also follows a panic: a recovery keeps the records so far.
	frames := bufio.NewWriterSize(out, 64<<10)
	defer func() { _ = frames.Flush() }()

	for value, err := range storedValues(db, 0, math.MaxUint64) {
		if err != nil {
			return err
		}
		if err := writeFrame(frames, value); err != nil {
			return err
		}
	}
	return nil
}

// removeStaged tries again, because Badger may be adding a table to the folder at that moment.
func removeStaged(path string) {
	const attempts = 5
	for range attempts {
		if os.RemoveAll(path) == nil {
			return
		}
	}
}

func writeFrame(w *bufio.Writer, value []byte) error {
	length := binary.BigEndian.AppendUint32(w.AvailableBuffer(), uint32(len(value)))
	if _, err := w.Write(length); err != nil {
		return err
	}
	_, err := w.Write(value)
	return err
}

// readInChild runs the child on the database that stage puts at path, and decodes what it sends. With
// ErrDamaged it returns the records before the damage.
func readInChild(path string, readOnly bool, stage func() error, blobs blobFolder) ([]record.Record, error) {
	program, err := process.Program()
	if err != nil {
		return nil, err
	}
	args := []string{program, ReaderFlag, path, temporaryArg}
	if readOnly {
		args = append(args, readOnlyArg)
	}

	// In a process group of its own, the child outlives a Ctrl+C, and cleans up.
	var stderr bytes.Buffer
	child := &exec.Cmd{Path: program, Args: args, Env: []string{}, Stderr: &stderr}
	child.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}

	stdin, err := child.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := child.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := child.Start(); err != nil {
		return nil, err
	}

	if err := stage(); err != nil {
		_ = stdin.Close()
		_ = child.Wait()
		return nil, err
	}
	_, _ = stdin.Write([]byte{0}) // If the child has died, its exit status says so.

	decoder := newDecoder(blobs, 1)
	readFrames(bufio.NewReaderSize(stdout, 256<<10), decoder.add)
	records, err := decoder.finish()

	exitErr := child.Wait()
	if err != nil || exitErr == nil {
		return records, err
	}
	reason, _, _ := strings.Cut(strings.TrimSpace(stderr.String()), "\n")
	reason = strings.ReplaceAll(reason, path, databaseName) // The temporary path would mislead.
	return records, fmt.Errorf("%w: its database cannot be read (%.200q)", ErrDamaged, reason)
}

// readFrames calls visit with each value until the frames end. The slice is valid only
// during the call.
func readFrames(frames io.Reader, visit func(value []byte)) {
	var length [4]byte
	var value []byte
	for {
		if _, err := io.ReadFull(frames, length[:]); err != nil {
			return
		}

		// Only a damaged value is longer than this, and its start will fail the checksum.
		size := min(int(binary.BigEndian.Uint32(length[:])), headerSize+maxStoredBytes)
		value = slices.Grow(value[:0], size)[:size]
		if _, err := io.ReadFull(frames, value); err != nil {
			return
		}
		visit(value)
	}
}

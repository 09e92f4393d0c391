//go:build linux || darwin

package recorder

// This file opens a window when a command begins, and closes it when the command's call ends. What changes
// while any window is open is recorded. What changes while none is, only updates the table. That table,
// also called the baseline, has the workspace's files as they were last seen, with a copy of each. The log
// saves it and the open windows, for the next fx after a kill.

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/messages/record"
)

var errHome = errors.New("the workspace is your home folder or holds it, which fx never copies")

// Journal is the ordered store of a conversation's records.
type Journal interface {
	Append(agent string, bodies ...record.Body) record.Record
	// Sync waits until all that was appended is on disk.
	Sync() error
}

// Blobs stores the versions of files, under their hashes. What Keep stores is durable after Sync.
type Blobs interface {
	Keep(content []byte) (hash string, err error)
	Sync() error
}

// Options are what a recorder runs on.
type Options struct {
	Workspace *workspace.Workspace
	Journal   Journal
	Blobs     Blobs
	Git       Git

	// Dir is the conversation's folder, which takes the baseline. If it is empty, no file is read, and
	// only the names of those that have changed are recorded.
	Dir string
	// Notify tells the user of something that cannot be rewound. It must not block.
	Notify func(text string)
}

// Recorder is a [workspace.Recorder] for one conversation. Any goroutine may use it.
type Recorder struct {
	options Options
	limits  limits

	// mu guards the rest, and is held during scans.
	mu sync.Mutex
	// table is nil until the first command, and after a failure.
	table *table
	log   tableLog
	// baselineBytes is the size of the copies when the baseline had just been taken.
	baselineBytes int64
	// refusal is why no baseline can be taken, if trying again would not help.
	refusal error
	// ranOutOfRoom says that some version could not be stored. isForecast says that the recorder only
	// answers Covers, and stores nothing.
	ranOutOfRoom bool
	isForecast   bool

	// windows are open, oldest first.
	windows []*window
	// unfinished are the commands that an earlier process was waiting for, until the log has been read.
	unfinished []*window
	// writing has the changes of each file tool or merge that is at work now.
	writing []*[]record.Change
	// writtenMeanwhile has the changes that fx itself was making while the unfinished commands ran.
	writtenMeanwhile []record.Change

	// notified has each problem and path that the user has been told of.
	notified map[string]bool
	closed   bool
}

// window is the time during which a call waits for a command.
type window struct {
	ID      string
	Command string
	Begun   time.Time
	// Problem says why the command's changes are not all recorded.
	Problem string

	// Named has the paths that the command names and that the table does not see, as they were.
	Named map[string]stamp

	// Branch and Commit are what git had checked out. Index is the stamp of its index, and is taken
	// only if ChangesGit is set.
	Branch     string
	Commit     string
	ChangesGit bool
	Index      stamp

	// suspended says that no call is waiting any more; see suspended.go.
	suspended bool
}

// New returns a recorder for a conversation that has some past. It touches no file.
func New(options Options, past Past) *Recorder {
	r := &Recorder{
		options:      options,
		limits:       defaultLimits,
		log:          tableLog{dir: options.Dir},
		notified:     map[string]bool{},
		ranOutOfRoom: past.ranOutOfRoom,
	}
	if len(past.unfinished) == 0 {
		return r
	}

	// These windows have only what the records say.
	for _, command := range past.unfinished {
		w := &window{ID: command.operation, Command: command.text, Begun: time.UnixMilli(command.begunMS)}
		r.unfinished = append(r.unfinished, w)
	}
	for _, w := range past.writes {
		r.writtenMeanwhile = append(r.writtenMeanwhile, w.changes...)
	}
	return r
}

// Begin opens a window. The first call takes the baseline, unless ctx ends first.
func (r *Recorder) Begin(ctx context.Context, command workspace.RecordedCommand) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return
	}

	r.closeSuspended(r.findSuspended(ctx))
	r.dropStaleTable()
	r.catchUp()

	w := &window{ID: command.ID, Command: command.Text, ChangesGit: command.ChangesGit}
	if err := r.ensureTable(ctx); err != nil {
		w.Problem = err.Error()
	} else {
		w.Named = r.table.stampUnseen(command.Paths)
	}

	r.readGit(w)
	w.Begun = time.Now()
	r.windows = append(r.windows, w)
	r.saveLog()
}

// End closes a window, and records the command's changes.
func (r *Recorder) End(id string) {
	r.mu.Lock()
	defer r.mu.Unlock()

	w := r.findWindow(id)
	if w == nil {
		return
	}

	changed := r.changesOf(w, r.update())
	r.addLastChanges(changed, w)
	if !isEmpty(changed) {
		changed.Operation = w.ID
		r.save(changed)
	}

	r.windows = slices.DeleteFunc(r.windows, func(open *window) bool { return open == w })
	// With no window open, the log is of no use until the next Begin.
	if len(r.windows) > 0 {
		r.saveLog()
	}
}

// Checkpoint records what commands have changed so far. It closes no window of one that is still running.
func (r *Recorder) Checkpoint(ctx context.Context) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return
	}

	if suspended := r.findSuspended(ctx); !slices.ContainsFunc(suspended, suspendedCommand.isRunning) {
		r.closeSuspended(suspended)
	}
	if len(r.windows) > 0 {
		r.catchUp()
		r.saveLog()
	}
}

// ReportGap records that a change by a file tool cannot be taken back.
func (r *Recorder) ReportGap(gap record.Gap) {
	r.mu.Lock()
	defer r.mu.Unlock()

	r.save(&record.FilesChanged{Gaps: []record.Gap{gap}})
}

// Close releases the baseline. Its files stay only if the next fx will need them.
func (r *Recorder) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()

	r.closed = true
	if r.table != nil {
		r.table.close()
		r.table = nil
	}

	isNeeded := len(r.windows) > 0 || len(r.unfinished) > 0
	r.windows = nil
	r.log.close()

	// The log stands in for records until they are on disk.
	if r.options.Dir != "" && !isNeeded && r.hasFiles() && r.options.Journal.Sync() == nil {
		r.log.remove()
	}
}

func (r *Recorder) hasFiles() bool {
	_, err := os.Lstat(filepath.Join(r.options.Dir, copiesName))
	return err == nil
}

func (r *Recorder) findWindow(id string) *window {
	i := slices.IndexFunc(r.windows, func(w *window) bool { return w.ID == id })
	if i < 0 {
		return nil
	}
	return r.windows[i]
}

// catchUp brings the table up to date.
func (r *Recorder) catchUp() { r.recordForNewest(r.update()) }

// recordForNewest counts differences as the newest open window's. If none is open, they are the user's.
func (r *Recorder) recordForNewest(differences []difference) {
	if len(differences) > 0 && len(r.windows) > 0 {
		r.save(r.changesOf(r.windows[len(r.windows)-1], differences))
	}
}

// update returns what has changed, apart from what fx itself is writing. If that cannot be found out, each
// open window is told why.
func (r *Recorder) update() []difference {
	if r.table == nil {
		return nil
	}

	differences, err := r.table.update()
	if err == nil {
		for _, changes := range r.writing {
			differences = withoutWritten(differences, *changes)
		}
		return differences
	}

	for _, w := range r.windows {
		w.Problem = err.Error()
	}
	r.dropTable()
	return nil
}

// dropStaleTable has a new baseline taken if the table is of another folder, as after a resume elsewhere,
// or if versions that nothing needs any more have used up half of the room for new copies.
func (r *Recorder) dropStaleTable() {
	t := r.table
	if t == nil || len(r.windows) > 0 {
		return
	}

	const minGrowth = 8 // A baseline that fills the room by itself must not be taken again and again.
	room := max((r.limits.copyBytes-r.baselineBytes)/2, r.limits.copyBytes/minGrowth)
	isBloated := t.copies != nil && t.copies.size-r.baselineBytes > room

	if t.root != r.options.Workspace.Root() || isBloated {
		r.dropTable()
	}
}

func (r *Recorder) dropTable() {
	r.table.close()
	r.table = nil

	if r.options.Dir != "" && r.options.Journal.Sync() == nil {
		r.log.remove()
	}
	r.log.close()
}

// ensureTable takes the baseline if there is none.
func (r *Recorder) ensureTable(ctx context.Context) error {
	if r.table != nil || r.refusal != nil {
		return r.refusal
	}

	w := r.options.Workspace
	if home, err := filepath.EvalSymlinks(w.Paths.Home); err == nil && workspace.Within(w.Root(), home) {
		r.refusal = errHome
		return errHome
	}

	r.table = newTable(w.Root(), r.options, r.limits)
	err := r.fillTable(ctx)
	if err != nil {
		r.dropTable()
	}
	if errors.Is(err, errTooMany) {
		r.refusal = err
	}
	return err
}

func (r *Recorder) fillTable(ctx context.Context) (err error) {
	t := r.table
	if r.options.Dir == "" {
		return t.fill(ctx)
	}

	// An earlier process's log must not outlive the copies that it points to.
	r.log.remove()
	t.copies, err = openCopies(filepath.Join(r.options.Dir, copiesName), os.O_TRUNC, r.limits.copyBytes)
	if err != nil {
		return err
	}

	err = t.fill(ctx)
	r.baselineBytes = t.copies.size
	return err
}

// saveLog first waits for the journal, since the log must not be ahead of it.
func (r *Recorder) saveLog() {
	if r.table != nil && r.options.Dir != "" && r.options.Journal.Sync() == nil {
		r.log.save(r.table, r.windows)
	}
}

//go:build linux || darwin

package rewinds

// This file is a conversation without a model or a shell. It has the real recorder and the real rewinder,
// on a real folder, and the test plays the agent, the commands and the kills.

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/fx/fx/actors/rewind"
	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/actors/workspace/local"
	"github.com/fx/fx/actors/workspace/local/recorder"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/process"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/view"
	"github.com/fx/fx/pty"
	"github.com/fx/fx/storage/journal/memory"
)

type world struct {
	*testing.T
	root string
	// dir stands for the conversation's folder.
	dir   string
	store *memory.Store
	ends  endedCommands
	calls int

	// The rest belongs to one process, and is replaced by start.
	workspace *workspace.Workspace
	disk      *mortalDisk
	journal   *rewind.Journal
	recorder  *recorder.Recorder
}

// endedCommands stands in for the keeper. It has the time at which each command ended, by its id.
type endedCommands struct {
	workspace.Commands
	times map[string]int64
}

func (endedCommands) Abandon(string, time.Time) (bool, error) { return false, nil }

func (c endedCommands) Await(_ context.Context, id string, _ int64) (process.Status, error) {
	return process.Status{State: process.Completed, EndedNS: c.times[id]}, nil
}

// killed is the panic with which a process dies.
type killed struct{}

// mortalDisk kills the process at one of its changes.
type mortalDisk struct {
	workspace.FileSystem
	// changesLeft is negative if there is to be no kill.
	changesLeft int
}

func (d *mortalDisk) countChange() {
	d.changesLeft--
	if d.changesLeft == -1 {
		panic(killed{})
	}
}

func (d *mortalDisk) Write(change workspace.Change, existing workspace.File, missing []string) error {
	d.countChange()
	return d.FileSystem.Write(change, existing, missing)
}

func (d *mortalDisk) Delete(change workspace.Change, existing workspace.File) error {
	d.countChange()
	return d.FileSystem.Delete(change, existing)
}

func newWorld(t *testing.T) *world {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}

	w := &world{T: t, root: root, dir: t.TempDir(), store: new(memory.Store)}
	w.ends.times = map[string]int64{}
	w.store.Append(record.MainAgent, &record.ModelSelected{Workspace: root})

	w.start()
	t.Cleanup(func() { w.recorder.Close() })
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) records() []record.Record {
	records, err := w.store.Load()
	w.must(err)
	return records
}

// start starts a process, which takes over from one that has been killed in the middle of something.
func (w *world) start() {
	if w.recorder != nil {
		// With a window open, this leaves the baseline's files as a kill would.
		w.recorder.Close()
	}

	records := w.records()
	w.workspace = local.New(config.Paths{Workspace: w.root})
	w.disk = &mortalDisk{FileSystem: w.workspace.Files, changesLeft: -1}
	w.workspace.Files = w.disk
	w.workspace.Commands = w.ends
	w.journal = rewind.NewJournal(w.store, records)

	w.recorder = recorder.New(recorder.Options{
		Workspace: w.workspace,
		Journal:   w.journal,
		Blobs:     w.store,
		Git:       pty.NewGitObjects(nil),
		Dir:       w.dir,
		Notify:    func(text string) { w.Errorf("notice: %s", text) },
	}, recorder.PastOf(records))
	w.workspace.Recorder = w.recorder
}

func (w *world) save(bodies ...record.Body) { w.journal.Append(record.MainAgent, bodies...) }

// turn records a turn around what work does.
func (w *world) turn(work func()) {
	id := messages.TurnID(len(view.Of(record.MainAgent, w.records()).Turns) + 1)

	prompt := w.journal.Append(record.MainAgent, &record.Prompt{Text: fmt.Sprint("prompt ", id)})
	w.save(&record.TurnStarted{Turn: id, Through: prompt.Seq}, &record.PromptsJoined{Through: prompt.Seq})
	work()
	w.save(&record.TurnEnded{Outcome: messages.Completed})
}

// intend saves an intent, and returns its id, which is also that of its call.
func (w *world) intend(intent *record.Intent) string {
	w.calls++
	intent.Operation = fmt.Sprint("call", w.calls)
	intent.Call = messages.CallID(intent.Operation)
	w.save(intent)
	return intent.Operation
}

func (w *world) finish(id string) { w.save(&record.Result{Call: messages.CallID(id)}) }

// write does what the file tools do.
func (w *world) write(name, content string) {
	path := filepath.Join(w.root, name)
	before, err := w.workspace.Read(path, workspace.MaxFileBytes)
	w.must(err)

	w.recorder.Checkpoint(w.Context())
	_, err = w.store.Keep([]byte(before.Content))
	w.must(err)
	after, err := w.store.Keep([]byte(content))
	w.must(err)

	folders := w.workspace.MissingFolders(filepath.Dir(path))
	intended := &record.Change{Path: path, Before: before.Hash, After: after, Folders: folders}
	id := w.intend(&record.Intent{Change: intended})

	change := workspace.Change{Operation: id, Path: path, Before: before.Hash, Content: content}
	done := w.recorder.Writing(*intended)
	w.must(w.workspace.Replace(w.Context(), change))
	done()
	w.finish(id)
}

func (w *world) begin() string {
	id := w.intend(&record.Intent{Command: &record.Command{Text: "command"}})
	w.recorder.Begin(w.Context(), workspace.RecordedCommand{ID: id, Text: "command"})
	return id
}

// command records what effect does to the files as a command's work.
func (w *world) command(effect func()) {
	id := w.begin()
	effect()
	w.recorder.End(id)
	w.finish(id)
}

// killedCommand is a command during which fx is killed. It ends, meanwhile runs, and fx picks it up again.
func (w *world) killedCommand(effect, meanwhile func()) {
	id := w.begin()
	w.start()
	effect()
	w.ends.times[id] = time.Now().UnixNano()

	w.awaitFileTime(w.ends.times[id])
	meanwhile()

	w.recorder.Begin(w.Context(), workspace.RecordedCommand{ID: id, Text: "command"})
	w.recorder.End(id)
	w.finish(id)
}

// awaitFileTime waits until new files get a later time than the given one. Their clock lags by a tick.
func (w *world) awaitFileTime(ns int64) {
	probe := filepath.Join(w.dir, "probe")
	for {
		w.must(os.WriteFile(probe, nil, 0o600))
		info, err := os.Stat(probe)
		w.must(err)
		w.must(os.Remove(probe))

		if info.ModTime().UnixNano() > ns {
			return
		}
	}
}

func (w *world) rewinder() rewind.Rewinder {
	return rewind.Rewinder{Workspace: w.workspace, Journal: w.journal, Blobs: w.store}
}

func (w *world) rewind(request view.RewindRequest) *view.RewindReport {
	w.Helper()
	report, err := w.rewinder().Run(w.Context(), request)
	w.must(err)
	return report
}

// killedRewind kills the process after some changes, if there are that many, and has the next finish them.
func (w *world) killedRewind(request view.RewindRequest, changes int) (report *view.RewindReport) {
	defer func() {
		w.disk.changesLeft = -1
		reason := recover()
		if reason == nil {
			return
		}
		if reason != (killed{}) {
			panic(reason)
		}

		w.start()
		var err error
		report, err = w.rewinder().Finish(w.Context(), rewind.Interrupted(w.records()))
		w.must(err)
	}()

	w.disk.changesLeft = changes
	return w.rewind(request)
}

func (w *world) path(name string) string { return filepath.Join(w.root, name) }

// put writes a file as the user or a command would.
func (w *world) put(name, content string) {
	w.Helper()
	w.must(os.MkdirAll(filepath.Dir(w.path(name)), 0o755))
	w.must(os.WriteFile(w.path(name), []byte(content), 0o644))
}

// node is a file, a link or a folder.
type node struct {
	mode    fs.FileMode
	content string
}

func (w *world) look(name string) (found node, exists bool) {
	file, err := w.workspace.Look(w.path(name), workspace.MaxFileBytes)
	w.must(err)
	if !file.Exists() {
		return node{}, false
	}
	return node{mode: workspace.RecordedMode(file.Info.Mode()), content: file.Content}, true
}

// padding is a folder that tree does not enter. It only makes the workspace large.
const padding = "padding"

// tree returns all that is in the workspace, by relative path.
func (w *world) tree() map[string]node {
	nodes := map[string]node{}

	w.must(fs.WalkDir(os.DirFS(w.root), ".", func(name string, _ fs.DirEntry, err error) error {
		if name == padding {
			return fs.SkipDir
		}
		if name != "." {
			nodes[name], _ = w.look(name)
		}
		return err
	}))
	return nodes
}

func (w *world) checkTree(what string, want map[string]node) {
	w.Helper()
	got := w.tree()

	for name, wanted := range want {
		if found, ok := got[name]; !ok || found != wanted {
			w.Errorf("%s: %s is %v (there: %t), want %v", what, name, found, ok, wanted)
		}
	}
	for name := range got {
		if _, ok := want[name]; !ok {
			w.Errorf("%s: %s should not be there", what, name)
		}
	}
	if w.Failed() {
		w.FailNow()
	}
}

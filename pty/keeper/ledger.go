package keeper

// The keeper is the process that runs a conversation's commands, so that they can outlive fx. This
// file keeps the record of those commands on disk. A command is lost if its outcome cannot be
// known, and its tree identifies its processes.

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fx/fx/messages/process"
	"github.com/fx/fx/messages/process/machine"
	"github.com/fx/fx/pty/internal/proctree"
	"github.com/fx/fx/pty/internal/spool"
)

const (
	claimSuffix  = ".claim"
	draftSuffix  = ".draft"
	outputSuffix = ".out"
)

// These are the reasons for which the outcome of a command can be unknown.
const (
	problemKeeperKilled = "the process that kept it was killed"
	problemRestarted    = "the machine was restarted"
	problemCopied       = "it belongs to the conversation that this one was copied from"
	problemNoRecord     = "its record was lost, as after a loss of power"
	problemUnkillable   = "some of its processes could not be ended"
)

// ledger is the folder with the claim file and the output of each command. Both the keeper and fx
// use it.
//
// Whoever creates a claim file decides the command's fate: a keeper does so before it forks, and a
// resuming fx does so to make sure that it never will. The file is lines of JSON, each of which
// adds to the entry. A command that runs gets its spec first, then its tree, and at last its status.
//
// Some time after its end, a command's files may move into one shared file (see archive.go).
type ledger struct {
	dir string
}

// entry is what a claim file says, or one line of it.
type entry struct {
	Spec      *process.Spec  `json:"spec,omitzero"`
	StartedMS int64          `json:"started_ms,omitzero"`
	Tree      *proctree.Tree `json:"tree,omitzero"`
	// Status is the final status. It is nil until the command has ended.
	Status *process.Status `json:"status,omitzero"`
	// Owner is the conversation that ran the command. A fork of it has copies of the claims, and
	// must leave their processes alone.
	Owner string `json:"owner,omitempty"`
	// Machine is where the command ran, if several share the folder. Its tree means nothing on another.
	Machine string `json:"machine,omitempty"`
	// Yielded says that the command outlived the tool call that started it.
	Yielded bool `json:"yielded,omitzero"`
	// Abandoned says that the command never ran: fx took the claim, or the keeper could not fork.
	Abandoned bool `json:"abandoned,omitzero"`
}

func (l ledger) claimPath(id string) string {
	return filepath.Join(l.dir, id+claimSuffix)
}

func (l ledger) outputPath(id string) string {
	return filepath.Join(l.dir, id+outputSuffix)
}

// isValidID rejects an id that would name a file outside the folder. The model supplies ids.
func isValidID(id string) bool {
	return filepath.Base(id) == id
}

// owner returns the id of the conversation, which is the name of the folder above the ledger.
func (l ledger) owner() string {
	return filepath.Base(filepath.Dir(l.dir))
}

// owns reports whether this conversation ran the command.
func (l ledger) owns(e entry) bool {
	return e.Owner == l.owner()
}

// ranHere reports whether this conversation's keeper has started the command.
func (l ledger) ranHere(e entry) bool {
	return e.Spec != nil && !e.Abandoned && l.owns(e)
}

// claim creates the claim file. It fails with fs.ErrExist if the id is taken.
func (l ledger) claim(id string, first entry) error {
	return l.write(id, os.O_CREATE|os.O_EXCL, first)
}

// draftMu keeps two goroutines that claim one id from sharing its draft. One of them could otherwise link
// it while the other has just emptied it.
var draftMu sync.Mutex

// claimAtomically is like claim, but the file appears together with its content. fx needs that
// because it may be killed at any moment, and an empty file would say that the command may have
// run. On a file system without hard links, that risk stays.
func (l ledger) claimAtomically(id string, first entry) error {
	draftMu.Lock()
	defer draftMu.Unlock()

	draft := filepath.Join(l.dir, id+draftSuffix)
	defer os.RemoveAll(draft)

	// A draft that a kill left may be a link to the claim, so it must not be written over.
	_ = os.Remove(draft)

	err := os.WriteFile(draft, jsonLine(first), 0o600)
	if err == nil {
		err = os.Link(draft, l.claimPath(id))
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return l.claim(id, first)
	}
	return err
}

// add appends to an existing claim file.
func (l ledger) add(id string, more entry) error {
	return l.write(id, os.O_APPEND, more)
}

func (l ledger) write(id string, flags int, e entry) error {
	file, err := os.OpenFile(l.claimPath(id), os.O_WRONLY|flags, 0o600)
	if err != nil {
		return err
	}

	_, err = file.Write(jsonLine(e))
	return errors.Join(err, file.Close())
}

// read returns what is known about a command. The error for an unknown id is fs.ErrNotExist.
func (l ledger) read(id string) (entry, error) {
	known, err := l.lookUp(id)
	return known.Claim, err
}

// lookUp returns a command's claim from its file or from the archive, and any output that is there.
func (l ledger) lookUp(id string) (archived, error) {
	claim, err := l.readClaimFile(id)
	isUnreadable := err != nil && !errors.Is(err, fs.ErrNotExist)
	if isUnreadable || claim.Spec != nil {
		return archived{Claim: claim}, err
	}

	// No keeper has made the file, if there is one. fx may have, after a keeper had archived the real one.
	line, archiveErr := l.readArchived(id)
	if errors.Is(archiveErr, fs.ErrNotExist) {
		return archived{Claim: claim}, err
	}
	return line, archiveErr
}

// readClaimFile merges the lines of a claim file.
func (l ledger) readClaimFile(id string) (entry, error) {
	if !isValidID(id) {
		return entry{}, fs.ErrNotExist
	}
	data, err := os.ReadFile(l.claimPath(id))
	if err != nil {
		return entry{}, err
	}

	var merged entry
	for line := range bytes.Lines(data) {
		mergeLine(line, &merged)
	}
	return merged, nil
}

// openOutput opens what a command has printed. The error for an unknown id is fs.ErrNotExist.
func (l ledger) openOutput(id string) (process.Output, error) {
	if !isValidID(id) {
		return nil, fs.ErrNotExist
	}
	output, err := spool.Open(l.outputPath(id))
	if err != nil {
		return nil, err
	}
	if output.Size() > 0 {
		return output, nil
	}

	// The command has printed nothing, or is unknown, or its output has been archived.
	known, err := l.lookUp(id)
	if err == nil && len(known.Output) == 0 {
		return output, nil
	}
	_ = output.Close()
	if err != nil {
		return nil, err
	}
	return archivedOutput{bytes.NewReader(known.Output)}, nil
}

// ids returns the id of every claim file.
func (l ledger) ids() []string {
	files, _ := os.ReadDir(l.dir) // The folder does not exist before the first command.

	var ids []string
	for _, file := range files {
		if id, ok := strings.CutSuffix(file.Name(), claimSuffix); ok {
			ids = append(ids, id)
		}
	}
	return ids
}

// markLost saves and returns the final status of a command whose outcome is unknown.
func (l ledger) markLost(id, problem string) process.Status {
	lost := process.Status{State: process.Lost, Problem: problem}
	if output, err := spool.Open(l.outputPath(id)); err == nil {
		lost.Written = output.Size()
		_ = output.Close()
	}

	_ = l.add(id, entry{Status: &lost}) // If this fails, the next fx comes to the same conclusion.
	return lost
}

// trimOutputs cuts the output of the oldest commands that have ended down to its two ends, until
// the outputs that stay whole take at most budget bytes.
func (l ledger) trimOutputs(budget int64, isLive func(id string) bool) {
	files, _ := os.ReadDir(l.dir)

	var outputs []fs.FileInfo
	for _, file := range files {
		id, isOutput := strings.CutSuffix(file.Name(), outputSuffix)
		if !isOutput || isLive(id) {
			continue
		}
		info, err := file.Info()
		if err == nil && info.Size() > spool.TrimmedSize {
			outputs = append(outputs, info)
		}
	}

	newestFirst := func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) }
	slices.SortFunc(outputs, newestFirst)

	for _, output := range outputs {
		budget -= output.Size()
		if budget < 0 {
			// If this fails, it is tried again after the next command.
			_ = spool.Trim(filepath.Join(l.dir, output.Name()))
		}
	}
}

// MayHaveLive is a quick test of whether a keeper's folder can have commands without a final
// status. Only a keeper that saw them all end removes its socket.
func MayHaveLive(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, socketName))
	return err == nil
}

// reap ends what a killed keeper has left running, and returns the ids of the commands that were
// lost with it. The caller must hold the folder's lock, which proves that no keeper lives.
func (l ledger) reap() []string {
	if !MayHaveLive(l.dir) {
		return nil
	}

	var trees []proctree.Tree
	var lost []string
	for _, id := range l.ids() {
		e, _ := l.read(id) // An unreadable claim names no processes.
		if tree, ok := l.leftovers(e); ok {
			trees = append(trees, tree)
		}
		if l.ranHere(e) && e.Status == nil {
			lost = append(lost, id)
		}
	}

	// A background job can outlive its command by any time.
	for _, e := range l.archivedClaims() {
		if tree, ok := l.leftovers(e); ok {
			trees = append(trees, tree)
		}
	}

	proctree.Terminate(stopGrace, trees...)
	for _, id := range lost {
		l.markLost(id, problemKeeperKilled)
	}

	_ = os.Remove(filepath.Join(l.dir, socketName))
	return lost
}

// leftovers returns the processes that may be left of a command: all of them if it was running,
// and otherwise the background jobs in its session. It returns false if there can be none.
func (l ledger) leftovers(e entry) (proctree.Tree, bool) {
	if e.Tree == nil || !l.owns(e) {
		return proctree.Tree{}, false
	}
	if e.Machine != "" && machine.Here(l.dir).IsOther(e.Machine) {
		return proctree.Tree{}, false
	}
	// No process survives a restart of the machine, and the saved pid may now be another's.
	if time.UnixMilli(e.StartedMS).Before(proctree.BootTime()) {
		return proctree.Tree{}, false
	}

	tree := *e.Tree
	if e.Status != nil {
		// Daemons that detached themselves from a finished command are meant to stay. The session
		// is known to have been the command's for as long as the command ran.
		tree.Marker = ""
		tree.Known += proctree.Instant(time.Duration(e.Status.DurationMS) * time.Millisecond)
	}
	return tree, true
}

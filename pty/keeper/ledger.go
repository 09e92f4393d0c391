package keeper

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/fx/fx/messages/process"
	"github.com/fx/fx/pty/internal/proctree"
	"github.com/fx/fx/pty/internal/spool"
)

// ledger is the folder with the claim files.
//
// Whoever creates a claim file decides the operation's fate: a keeper does so
// before it forks, and a resuming fx does so to make sure that it never will.
// The file is lines of JSON, each of which adds to the entry.
type ledger string

// entry is what a claim file says.
type entry struct {
	Spec      *process.Spec   `json:"spec,omitzero"`
	StartedMS int64           `json:"started_ms,omitzero"`
	Tree      *proctree.Tree  `json:"tree,omitzero"`
	Status    *process.Status `json:"status,omitzero"` // final
	// Owner is the conversation that ran it. A fork has copies of the claims.
	Owner string `json:"owner,omitempty"`
	// Yielded says that it outlived its call.
	Yielded bool `json:"yielded,omitzero"`
	// Abandoned says that fx took the claim, so the command never ran.
	Abandoned bool `json:"abandoned,omitzero"`
}

func (l ledger) claimPath(id string) string  { return filepath.Join(string(l), id+".claim") }
func (l ledger) outputPath(id string) string { return filepath.Join(string(l), id+".out") }

// claim fails with fs.ErrExist if the operation is taken.
func (l ledger) claim(id string, first entry) error {
	return l.write(id, os.O_CREATE|os.O_EXCL, first)
}

// claimWhole is claim for fx, which may be killed at any moment: an empty file would say
// that the command may have run. Where there are no hard links, that risk stays.
func (l ledger) claimWhole(id string, verdict entry) error {
	draft := filepath.Join(string(l), id+".draft")
	defer os.RemoveAll(draft)
	_ = os.Remove(draft) // one that a kill left is the claim itself under another name
	err := os.WriteFile(draft, jsonLine(verdict), 0o600)
	if err == nil {
		err = os.Link(draft, l.claimPath(id))
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return l.claim(id, verdict)
	}
	return err
}

func (l ledger) add(id string, more entry) error { return l.write(id, os.O_APPEND, more) }

func (l ledger) write(id string, flags int, e entry) error {
	file, err := os.OpenFile(l.claimPath(id), os.O_WRONLY|flags, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(jsonLine(e))
	return errors.Join(err, file.Close())
}

func (l ledger) owner() string     { return filepath.Base(filepath.Dir(string(l))) }
func (l ledger) owns(e entry) bool { return e.Owner == l.owner() }

func (l ledger) ids() (ids []string) {
	entries, _ := os.ReadDir(string(l)) // there is none before the first command
	for _, file := range entries {
		if id, isClaim := strings.CutSuffix(file.Name(), ".claim"); isClaim {
			ids = append(ids, id)
		}
	}
	return ids
}

const keeperKilled = "the process that kept it was killed"

func (l ledger) markLost(id, problem string) process.Status {
	lost := process.Status{State: process.Lost, Problem: problem}
	if output, err := spool.Open(l.outputPath(id)); err == nil {
		lost.Written = output.Size()
		_ = output.Close()
	}
	_ = l.add(id, entry{Status: &lost}) // without it, the next fx finds the same
	return lost
}

// trim cuts the output of the oldest commands that have ended down to its two ends,
// until the rest fits a budget.
func (l ledger) trim(budget int64, isLive func(id string) bool) {
	var files []fs.FileInfo
	entries, _ := os.ReadDir(string(l))
	for _, file := range entries {
		if id, isOutput := strings.CutSuffix(file.Name(), ".out"); isOutput && !isLive(id) {
			if info, err := file.Info(); err == nil && info.Size() > spool.Trimmed {
				files = append(files, info)
			}
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, info := range files {
		if budget -= info.Size(); budget < 0 {
			_ = spool.Trim(filepath.Join(string(l), info.Name())) // or after the next command
		}
	}
}

func (l ledger) read(id string) (entry, error) {
	var e entry
	if filepath.Base(id) != id {
		return e, fs.ErrNotExist
	}
	data, err := os.ReadFile(l.claimPath(id))
	for line := range bytes.Lines(data) {
		// A torn line adds nothing.
		if json.Unmarshal(line, new(entry)) == nil {
			_ = json.Unmarshal(line, &e)
		}
	}
	return e, err
}

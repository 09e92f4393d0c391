package keeper

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"

	"github.com/fx/fx/messages/process"
	"github.com/fx/fx/pty/internal/proctree"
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
	// Abandoned says that fx took the claim, so the command never ran.
	Abandoned bool `json:"abandoned,omitzero"`
}

func (l ledger) claimPath(id string) string  { return filepath.Join(string(l), id+".claim") }
func (l ledger) outputPath(id string) string { return filepath.Join(string(l), id+".out") }

// claim fails with fs.ErrExist if the operation is taken.
func (l ledger) claim(id string, first entry) error {
	return l.write(id, os.O_CREATE|os.O_EXCL, first)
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

func (l ledger) read(id string) (entry, error) {
	var e entry
	data, err := os.ReadFile(l.claimPath(id))
	for line := range bytes.Lines(data) {
		// A torn line adds nothing.
		if json.Unmarshal(line, new(entry)) == nil {
			_ = json.Unmarshal(line, &e)
		}
	}
	return e, err
}

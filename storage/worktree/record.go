package worktree

// This file says where worktrees are, and reads and writes their records. Nothing here runs git.

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/wire"
	"github.com/fx/fx/storage/internal/disk"
)

const (
	recordsFolder = "worktrees"
	recordSuffix  = ".json"
	// storeSuffix is added to the path of the profile to get the folder of its worktrees.
	storeSuffix = "-worktrees"
)

// Record is what fx knows of a worktree that it made.
type Record struct {
	// Name is the worktree's name, and Dir is its top folder.
	Name string `json:"-"`
	Dir  string `json:"-"`

	// Project is the top of the user's working tree, whose settings apply in the worktree. It is empty
	// for a worktree of a bare repository.
	Project string `json:"project"`
	// GitDir has git's files for the worktree, and CommonDir has those of the whole repository.
	GitDir    string `json:"git_dir"`
	CommonDir string `json:"common_dir"`
	// Branch, Owner and Conversation are those of its Spec.
	Branch       string `json:"branch,omitempty"`
	Owner        string `json:"owner,omitempty"`
	Conversation string `json:"conversation,omitempty"`
	// Base is the commit of its Spec, and Applied is the one that ApplyWork has merged last.
	Base    string `json:"base,omitempty"`
	Applied string `json:"applied,omitempty"`

	// Ready is the mark of a worktree that was made to the end, and is not being removed.
	Ready bool `json:"ready"`
	// Removed marks the record of a worktree that the user had asked for. It stays, since it is what ties the
	// conversations that were held there to the project.
	Removed bool `json:"removed,omitzero"`
}

// Locate returns the record of the worktree in which a folder lies, or nil if fx made none there. The
// folder has no symlinks. For a folder that is not among the worktrees, no file is read.
func Locate(profile, dir string) *Record {
	key, name, ok := split(profile, dir)
	if !ok {
		return nil
	}

	record, _ := readRecord(profile, key, name) // A worktree without a record is a folder like any other.
	return record
}

// IsInStore reports whether a folder is, or was, in a worktree that fx made.
func IsInStore(profile, dir string) bool {
	_, _, ok := split(profile, dir)
	return ok
}

// NeverUsed reports whether a profile has no trace of a worktree, not even of a removed one.
func NeverUsed(profile string) bool {
	_, recordsErr := os.Lstat(filepath.Join(profile, recordsFolder))
	_, storeErr := os.Lstat(profile + storeSuffix)
	return errors.Is(recordsErr, fs.ErrNotExist) && errors.Is(storeErr, fs.ErrNotExist)
}

// ProjectFolder returns the folder of the user's project that corresponds to a folder in one of fx's
// worktrees. Any other folder is returned as it is.
func ProjectFolder(profile, dir string) string {
	return Locate(profile, dir).Paths().InProject(dir)
}

// Paths returns what a conversation in the worktree knows of it. For a nil record, that is nothing.
func (r *Record) Paths() config.Worktree {
	if r == nil {
		return config.Worktree{}
	}
	return config.Worktree{Dir: r.Dir, Project: r.Project, GitDir: r.CommonDir}
}

// split returns the repository's key and the worktree's name from the path of a folder.
func split(profile, dir string) (key, name string, ok bool) {
	below, inStore := strings.CutPrefix(dir, profile+storeSuffix+"/")
	parts := strings.Split(below, "/")
	if profile == "" || !inStore || len(parts) < 2 {
		return "", "", false
	}
	return parts[0], parts[1], true
}

func dirOf(profile, key, name string) string {
	return filepath.Join(profile+storeSuffix, key, name)
}

func recordPath(profile, key, name string) string {
	return filepath.Join(profile, recordsFolder, key, name+recordSuffix)
}

// readRecord returns nil if there is no record.
func readRecord(profile, key, name string) (*Record, error) {
	path := recordPath(profile, key, name)
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}

	record := &Record{Name: name, Dir: dirOf(profile, key, name)}
	if err := wire.UnmarshalExact(content, record); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w; delete it", path, err)
	}
	return record, nil
}

// key names the repository's folder among the worktrees and among the records.
func (r *Repository) key() string {
	label := filepath.Base(strings.TrimSuffix(r.CommonDir, "/.git"))
	return hashedName(label, r.CommonDir)
}

func (r *Repository) recordsDir() string {
	return filepath.Join(r.profile, recordsFolder, r.key())
}

// Dir returns the top folder of the worktree with this name, which need not exist.
func (r *Repository) Dir(name string) string {
	return dirOf(r.profile, r.key(), name)
}

func (r *Repository) writeRecord(record Record) error {
	content, err := wire.MarshalExact(record)
	if err != nil {
		return err
	}
	return disk.Replace(recordPath(r.profile, r.key(), record.Name), content, disk.Synced)
}

// List returns the repository's worktrees by name, with those that are not ready.
func (r *Repository) List() ([]*Worktree, error) {
	entries, err := os.ReadDir(r.recordsDir())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}

	var trees []*Worktree
	for _, entry := range entries {
		name, isRecord := strings.CutSuffix(entry.Name(), recordSuffix)
		if !isRecord {
			continue
		}

		tree, err := r.Lookup(name)
		if err != nil {
			return nil, err
		}
		if tree != nil {
			trees = append(trees, tree)
		}
	}
	return trees, nil
}

// Lookup returns the worktree with this name, or nil. It is not Ready if its folder, or git's folder
// for it, has been deleted.
func (r *Repository) Lookup(name string) (*Worktree, error) {
	if err := CheckName(name); err != nil {
		return nil, err
	}

	record, err := readRecord(r.profile, r.key(), name)
	if record == nil || record.Removed {
		return nil, err
	}

	tree := &Worktree{Record: *record, origin: r, marked: record.Ready}
	tree.Ready = record.Ready && exists(record.Dir) && exists(record.GitDir)
	return tree, nil
}

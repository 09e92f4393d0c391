package worktree

// This file removes the worktrees whose repository or conversation is no longer there.

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
)

// RemoveOrphan deletes each worktree of this name whose repository has been deleted or moved, with its record.
func RemoveOrphan(profile, name string) error {
	var err error
	for _, record := range allRecords(profile) {
		if record.Name == name && !exists(record.CommonDir) {
			key := filepath.Base(filepath.Dir(record.Dir))
			err = errors.Join(err, deleteFolder(record.Dir), os.Remove(recordPath(profile, key, name)))
		}
	}
	return err
}

// RemoveOfConversation deletes the worktrees that a conversation's subagents have left. It first puts the work in
// each on a branch, and returns those branches.
func RemoveOfConversation(ctx context.Context, profile, id string, environ []string) (branches []string, err error) {
	for _, record := range allRecords(profile) {
		if record.Conversation != id {
			continue
		}

		branch, err := removeKeepingWork(ctx, profile, record, environ)
		if err != nil {
			return branches, fmt.Errorf("cannot remove its subagent's worktree %s: %w", record.Dir, err)
		}
		if branch != "" {
			branches = append(branches, branch)
		}
	}
	return branches, nil
}

// allRecords returns those of all repositories that can be read.
func allRecords(profile string) []*Record {
	repositories, _ := os.ReadDir(filepath.Join(profile, recordsFolder))

	var records []*Record
	for _, repository := range repositories {
		files, _ := os.ReadDir(filepath.Join(profile, recordsFolder, repository.Name()))

		for _, file := range files {
			name, isRecord := strings.CutSuffix(file.Name(), recordSuffix)
			if !isRecord {
				continue
			}
			if record, _ := readRecord(profile, repository.Name(), name); record != nil {
				records = append(records, record)
			}
		}
	}
	return records
}

func removeKeepingWork(ctx context.Context, profile string, record *Record, environ []string) (string, error) {
	if !exists(record.CommonDir) {
		return "", RemoveOrphan(profile, record.Name)
	}

	// The working tree from which it was made may be gone.
	r := &Repository{
		Subfolder: ".",
		GitDir:    record.CommonDir,
		CommonDir: record.CommonDir,
		profile:   profile,
		environ:   Environ(environ),
		anonymous: new(atomic.Bool),
	}
	tree, err := r.Lookup(record.Name)
	if tree == nil {
		return "", err
	}

	var branch string
	if tree.Ready {
		const noBranch = ""
		result, err := tree.Commit(ctx, tree.Base, noBranch, "Unfinished work of a subagent")
		if err == nil && len(result.Files) > 0 {
			branch = branchPrefix + tree.Name
			err = r.SetBranch(ctx, branch, result.Commit)
		}
		if err != nil {
			return "", err
		}
	}
	return branch, r.Remove(ctx, tree.Name)
}

package catalog

// This file relates the conversations in fx's worktrees to their projects.

import (
	"fmt"
	"os"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/storage/batches"
	"github.com/fx/fx/storage/worktree"
)

// Of returns a test of whether a conversation in some folder is one of a workspace's. Those in the worktrees that
// the user has asked for are, even after their removal. The test is for one goroutine.
func (c Catalog) Of(workspace string) func(folder string) bool {
	known := map[string]bool{}

	return func(folder string) bool {
		if folder == workspace || !worktree.IsInStore(c.Profile, folder) {
			return folder == workspace
		}

		if _, ok := known[folder]; !ok {
			record := worktree.Locate(c.Profile, folder)
			known[folder] = record != nil && record.Owner == "" && record.Paths().InProject(folder) == workspace
		}
		return known[folder]
	}
}

// WorktreeOf returns the folder to which a resumed conversation returns, or "" if it was not in a worktree. It
// fails if that worktree is gone.
func (c Catalog) WorktreeOf(id string) (string, error) {
	folder := c.workspaceForWorktree(id)
	if !worktree.IsInStore(c.Profile, folder) {
		return "", nil
	}

	record := worktree.Locate(c.Profile, folder)

	// The worktree of a batch passes from task to task, so for the earlier ones it is as good as gone.
	isPassedOn := record != nil && record.Owner != "" && batches.In(c.Profile).HasLeft(id, record.Name)
	if _, err := os.Stat(folder); err == nil && (record == nil || record.Ready) && !isPassedOn {
		return folder, nil
	}

	name := "NAME"
	if record != nil && record.Owner == "" {
		name = record.Name
	}
	const format = "conversation %[1]s worked in the worktree %[2]s, which is gone; go on in a new one with " +
		"`fx --worktree %[3]s --resume %[1]s`, or in this folder with `fx ask -C . --resume %[1]s PROMPT`"
	return "", &messages.Error{Code: messages.CodeInvalidWorkspace, Message: fmt.Sprintf(format, id, folder, name)}
}

// workspaceForWorktree returns the folder in which a conversation was last used. After a kill, only all of its
// records say that for sure, and the resume is about to read those too. So the saved summary, however stale, has to
// do for a user who has no worktrees.
func (c Catalog) workspaceForWorktree(id string) string {
	if validID(id) && worktree.NeverUsed(c.Profile) {
		return loadSummary(c.Dir(id)).Workspace
	}

	summary, _ := c.Summary(id) // Opening the conversation reports what is wrong with it.
	return summary.Workspace
}

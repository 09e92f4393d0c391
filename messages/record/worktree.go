package record

// This file has the records of a subagent's worktree. They are among the subagent's own, and come in
// the order in which they are declared here.

// WorktreeOpened is on disk before a subagent's worktree is made. What the subagent does to the files
// there, up to the next WorktreeClosed, is no change of the workspace.
type WorktreeOpened struct {
	// Dir is the worktree's top folder.
	Dir string `json:"dir"`
	// Base is a commit of the workspace's files as they were.
	Base string `json:"base"`
}

// MergeStarted is on disk before the subagent's work changes a file of the workspace, and so are all the
// versions that it names. Until a WorktreeClosed follows, the merge has to be finished.
type MergeStarted struct {
	Operation string `json:"operation"`
	// Commit has the subagent's work.
	Commit string `json:"commit"`
	// Changes are sorted by path.
	Changes []FileChange `json:"changes"`
}

// Written returns what the merge leaves at each path, in the form of a file tool's changes.
func (m *MergeStarted) Written() []Change {
	var written []Change
	for _, change := range m.Changes {
		c := Change{Path: change.Path, Before: change.Before.Hash, After: change.After.Hash}
		if change.After.Mode.IsDir() {
			c.Folders = []string{change.Path}
		}
		written = append(written, c)
	}
	return written
}

// WorktreeClosed says what became of the subagent's work. It is on disk before the worktree is removed.
type WorktreeClosed struct {
	// Files are those that the merge has changed, and Conflicts those that kept it from changing any.
	// They are relative to the workspace if they are in it.
	Files     []string `json:"files,omitempty"`
	Conflicts []string `json:"conflicts,omitempty"`
	// Problem says why the work was not merged, and is empty if it was.
	Problem string `json:"problem,omitempty"`
	// Branch has the work that was not merged, as one commit.
	Branch string `json:"branch,omitempty"`
}

// InWorktrees follows which subagents work in a worktree. It maps their ids to the top folders.
type InWorktrees map[string]string

// Apply takes the next record.
func (dirs InWorktrees) Apply(r Record) {
	switch body := r.Body.(type) {
	case *WorktreeOpened:
		dirs[r.Agent] = body.Dir
	case *WorktreeClosed:
		delete(dirs, r.Agent)
	}
}

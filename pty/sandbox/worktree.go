package sandbox

// This file says what a command in one of fx's worktrees may write of git's folder, which is in the user's project.

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fx/fx/messages/config"
)

// gitPaths returns the parts of git's folder that a conversation may write besides its workspace. That is the whole
// folder only if the same conversation could write it in the project. Otherwise, as in a subfolder, it is what a
// commit needs, without the configuration, the hooks, and the user's own index and branches.
func gitPaths(paths config.Paths) []string {
	tree := paths.Worktree

	// A worktree without a project is a worker's. The worker runs git outside the sandbox as soon as a task ends,
	// so a task that could change git's configuration would get out.
	if tree.Project == "" {
		return nil
	}
	if contains(tree.InProject(paths.Workspace), tree.GitDir) {
		return []string{tree.GitDir}
	}

	parts := ownGitDirs(tree)
	if len(parts) == 0 {
		return nil
	}
	for _, name := range []string{"objects", "refs/heads/fx", "logs/refs/heads/fx"} {
		parts = append(parts, filepath.Join(tree.GitDir, name))
	}
	return parts
}

// ownGitDirs finds the folder with the worktree's own index and HEAD. The worktree's .git file names it too, but a
// command may have changed that.
func ownGitDirs(tree config.Worktree) []string {
	list := filepath.Join(tree.GitDir, "worktrees")
	entries, _ := os.ReadDir(list) // Without the folder, git does not know the worktree.

	var dirs []string
	for _, entry := range entries {
		dir := filepath.Join(list, entry.Name())
		content, _ := os.ReadFile(filepath.Join(dir, "gitdir"))

		link := strings.TrimSuffix(string(content), "\n")
		if !filepath.IsAbs(link) {
			link = filepath.Join(dir, link)
		}
		if filepath.Dir(link) == tree.Dir {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// In returns the policy for a subagent, whose worktree takes the place of the workspace, which is the first of the
// writable paths. The subagent may write git's folder only if its parent may.
func (p *Policy) In(paths config.Paths) *Policy {
	moved := *p
	moved.Writable = slices.Concat([]string{paths.Workspace}, p.Writable[1:])

	if gitDir := paths.Worktree.GitDir; contains(p.Writable[0], gitDir) {
		moved.Writable = append(moved.Writable, gitDir)
	}
	return &moved
}

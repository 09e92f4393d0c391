package config

import "strings"

// Worktree is a git worktree that fx has made of a project. The zero value stands for none.
type Worktree struct {
	// Dir is its top folder.
	Dir string
	// Project is the top folder of the user's own working tree. It is empty if the repository is bare.
	Project string
	// GitDir has the files of git that the two share.
	GitDir string
}

// InProject returns the project's counterpart of a path in the worktree. It returns any other path as it is.
func (w Worktree) InProject(path string) string {
	rest, isInside := strings.CutPrefix(path, w.Dir)
	if w.Project == "" || !isInside || rest != "" && rest[0] != '/' {
		return path
	}
	return w.Project + rest
}

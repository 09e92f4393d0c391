package sandbox

import (
	"slices"
	"testing"

	"github.com/fx/fx/messages/config"
)

func TestASubagentWritesGitsFolderOnlyIfItsParentDoes(t *testing.T) {
	child := config.Paths{Workspace: "/copy", Worktree: config.Worktree{Dir: "/copy", Project: "/p", GitDir: "/p/.git"}}

	for parent, want := range map[string][]string{
		"/p":         {"/copy", "/tmp", "/p/.git"},
		"/p/sub":     {"/copy", "/tmp"},
		"/of/worker": {"/copy", "/tmp"},
	} {
		policy := Policy{Writable: []string{parent, "/tmp"}}
		if got := policy.In(child).Writable; !slices.Equal(got, want) {
			t.Errorf("below a parent in %s, it may write %q", parent, got)
		}
	}
}

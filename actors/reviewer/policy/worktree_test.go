package policy

import (
	"testing"

	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/record"
)

func TestWhatHoldsInAProjectHoldsInItsWorktree(t *testing.T) {
	project := config.Paths{Workspace: "/home/u/p", Home: "/home/u"}
	copied := config.Paths{Workspace: "/trees/a", Home: "/home/u"}
	copied.Worktree = config.Worktree{Dir: copied.Workspace, Project: project.Workspace}

	edit := func(paths config.Paths, path string) Action {
		target := []workspace.Path{workspace.Of(paths, path)}
		return Action{Tool: "edit_file", Category: CategoryEdit, Paths: target, Change: &Change{Versions: "a b"}}
	}
	parent := Policy{Mode: messages.ModeAsk, Paths: project, Rules: config.Rules{Active: []config.Rule{
		{Category: "edit", Pattern: "~/p/locked/*", Effect: config.Deny},
		{Category: "edit", Pattern: "secret/*", Effect: config.Deny},
		{Category: "edit", Pattern: "docs/*", Effect: config.Allow},
	}}}
	parent.Remembered = []record.Remembered{{Identity: edit(project, "/home/u/p/never").Identity(), Effect: "deny"}}

	granted := parent
	granted.Grants = []Grant{parent.GrantFor(edit(project, "/home/u/p/main.go"))}

	for _, c := range []struct {
		policy Policy
		path   string
		want   Step
	}{
		{parent, "/trees/a/locked/x", Deny},
		{parent, "/trees/a/secret/x", Deny},
		{parent, "/home/u/p/secret/x", Deny},
		{parent, "/trees/a/never", Deny},
		{parent, "/trees/a/docs/x", Allow},
		{parent, "/home/u/p/docs/x", AskPerson},
		{parent, "/trees/a/main.go", AskPerson},
		{granted, "/trees/a/main.go", Allow},
	} {
		if got := c.policy.At(copied).Decide(edit(copied, c.path)); got.Step != c.want {
			t.Errorf("%s: got %s, because %s; want %s", c.path, got.Step, got.Reason, c.want)
		}
	}
}

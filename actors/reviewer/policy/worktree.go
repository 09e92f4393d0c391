package policy

// This file makes what the user has said about a project hold in a worktree of it. A subagent's parent
// is the conversation, whose workspace the subagent's worktree is a copy of.

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/messages/config"
)

// At returns the conversation's policy for an agent that works at these paths.
func (p Policy) At(paths config.Paths) Policy {
	if paths.Worktree != p.Paths.Worktree {
		parent := cmp.Or(p.Paths.Worktree.Dir, paths.Worktree.Project)
		p.toParent = config.Worktree{Dir: paths.Worktree.Dir, Project: parent}
	}

	p.Paths = paths
	return p
}

// asInParent returns a subagent's action as if it were done in the parent's files, which is how the
// conversation's grants and remembered rules know it.
func (p Policy) asInParent(action Action) Action {
	if p.toParent.Dir == "" {
		return action
	}

	if action.Command != nil {
		command := *action.Command
		command.Dir = p.toParent.InProject(command.Dir)
		action.Command = &command
	}

	action.Paths = slices.Clone(action.Paths)
	for i, path := range action.Paths {
		action.Paths[i].Real = p.toParent.InProject(path.Real)
	}

	action.Parts = slices.Clone(action.Parts)
	for i, part := range action.Parts {
		action.Parts[i] = p.asInParent(part)
	}
	return action
}

// matchInProject is matchPath as it would turn out in the project. So a rule that spells out a path of
// the project covers the worktree's copy, and a rule that stops a relative path covers the project's file.
func (p Policy) matchInProject(rule *config.Rule, path string) bool {
	tree := p.Paths.Worktree
	if tree.Project == "" {
		return false
	}

	if !filepath.IsAbs(path) {
		path = filepath.Join(p.Paths.Workspace, path)
	}
	if !stops(rule) && !workspace.Within(tree.Dir, path) {
		return false
	}

	p.Paths.Workspace = tree.InProject(p.Paths.Workspace)
	return p.matchInWorkspace(rule, workspace.Of(p.Paths, tree.InProject(path)).Shown)
}

// ForbidsMerging returns why the work of a subagent may not change a file, or "". Only denials count,
// since each of the subagent's calls has been through the rest of the policy.
func (p Policy) ForbidsMerging(path workspace.Path) string {
	for _, tool := range []string{fileWrite.name, "edit_file"} {
		decision := p.Decide(Action{Tool: tool, Category: CategoryEdit, Paths: []workspace.Path{path}})
		if decision.Step == Deny {
			return decision.Reason
		}
	}
	return ""
}

//go:build linux || darwin

package supervisor

// This file has the steps of build that are about git worktrees: returning to one, suggesting one, and making
// them for subagents.

import (
	"context"
	"strings"

	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/pty/keeper"
	"github.com/fx/fx/storage"
	"github.com/fx/fx/storage/catalog"
	"github.com/fx/fx/storage/worktree"
)

// returnToWorktree returns the paths at which the conversation opens, given those that the options ask for. A
// conversation that was in a worktree goes back there, unless the options name another worktree. If its own is
// gone, it goes on only in a folder that the options name.
func (b *builder) returnToWorktree(asked config.Paths) (config.Paths, error) {
	saved := catalog.Catalog{Profile: asked.Profile}
	isNamed := b.options.Workspace != ""

	if b.options.ResumeLatest && b.options.Resume == "" && !b.options.ephemeral() {
		latest, err := saved.Latest(asked.Workspace)
		if err != nil {
			return asked, err
		}
		b.options.Resume = latest.ID
	}
	if b.options.Resume == "" || b.options.ephemeral() || isNamed && asked.Worktree.Dir != "" {
		return asked, nil
	}

	folder, err := saved.WorktreeOf(b.options.Resume)
	switch {
	case folder != "":
		return b.env.Paths(folder)
	case isNamed:
		return asked, nil
	}
	return asked, err
}

// claimFolder tells the user if another fx may change the same files.
func (b *builder) claimFolder() {
	if b.options.ephemeral() || b.loaded.ReadOnly || b.options.Host.OnlyTools {
		return
	}

	isShared, release := b.catalog().Claim(b.deps.Workspace.Root())
	b.resources.onRelease(func(context.Context) error {
		release()
		return nil
	})

	if isShared {
		b.resources.notify("", "another fx is working in this folder; --worktree NAME gives each its own copy")
	}
}

// subagentWorktrees implements workspace.Worktrees. It runs git only once a subagent wants a worktree.
type subagentWorktrees struct {
	conversationID string
	paths          config.Paths
	env            storage.Environment
	keeper         *keeper.Client
}

// name includes the conversation's id, since the subagents of several conversations may have one name.
func (s subagentWorktrees) name(agent string) string {
	return worktree.Slug(strings.ReplaceAll(agent, ":", "-") + "-" + s.conversationID)
}

func (s subagentWorktrees) repository(ctx context.Context) (*worktree.Repository, error) {
	return worktree.Find(ctx, s.paths.Workspace, s.paths.Profile, s.env)
}

func (s subagentWorktrees) lookUp(ctx context.Context, agent string) (*worktree.Worktree, error) {
	repository, err := s.repository(ctx)
	if err != nil {
		return nil, err
	}

	tree, err := repository.Lookup(s.name(agent))
	if err == nil && (tree == nil || !tree.Ready) {
		return nil, workspace.ErrWorktreeGone
	}
	return tree, err
}

func (s subagentWorktrees) Snapshot(ctx context.Context, agent string) (*record.WorktreeOpened, error) {
	repository, err := s.repository(ctx)
	if err != nil {
		return nil, err
	}
	if err := repository.CheckSubfolder(ctx); err != nil {
		return nil, err
	}

	base, err := repository.Snapshot(ctx)
	return &record.WorktreeOpened{Dir: repository.Dir(s.name(agent)), Base: base}, err
}

func (s subagentWorktrees) Create(ctx context.Context, agent, base string) error {
	repository, err := s.repository(ctx)
	if err != nil {
		return err
	}
	if err := repository.Remove(ctx, s.name(agent)); err != nil {
		return err
	}

	spec := worktree.Spec{Name: s.name(agent), Commit: base, Owner: "subagent", Conversation: s.conversationID}
	_, err = repository.Ensure(ctx, spec)
	return err
}

func (s subagentWorktrees) Open(ctx context.Context, agent string) (*workspace.Workspace, error) {
	tree, err := s.lookUp(ctx, agent)
	if err != nil {
		return nil, err
	}
	paths, err := s.env.Paths(tree.Workspace())
	if err != nil {
		return nil, err
	}
	paths.Shell = s.paths.Shell

	w := localWorkspace(paths, worktree.Environ(s.env))
	w.Commands = &keeper.WorktreeClient{Client: s.keeper, Paths: paths, Environ: worktree.Environ}
	w.CanConfine = s.keeper.CanConfine
	w.Recorder = workspace.Scratch(tree.Dir)
	return w, nil
}

func (s subagentWorktrees) Commit(ctx context.Context, agent, base, message string) (string, error) {
	tree, err := s.lookUp(ctx, agent)
	if err != nil {
		return "", err
	}

	const noBranch = ""
	result, err := tree.Commit(ctx, base, noBranch, message)
	return result.Commit, err
}

func (s subagentWorktrees) Merge(
	ctx context.Context, agent, base, commit string, read func([]workspace.MergedFile) error,
) ([]string, error) {
	tree, err := s.lookUp(ctx, agent)
	if err != nil {
		return nil, err
	}

	return tree.Export(ctx, base, commit, func(files []worktree.File) error {
		merged := make([]workspace.MergedFile, len(files))
		for i, file := range files {
			merged[i] = workspace.MergedFile(file)
		}
		return read(merged)
	})
}

func (s subagentWorktrees) Keep(ctx context.Context, agent, commit, label string) (string, error) {
	repository, err := s.repository(ctx)
	if err != nil {
		return "", err
	}

	branch := "fx/" + s.name(agent) + "-" + label
	return branch, repository.SetBranch(ctx, branch, commit)
}

func (s subagentWorktrees) Remove(ctx context.Context, agent string) error {
	repository, err := s.repository(ctx)
	if err != nil {
		return err
	}
	return repository.Remove(ctx, s.name(agent))
}

//go:build linux || darwin

package supervisor

// This file has the steps of build that let the user take changes back.

import (
	"context"

	"github.com/fx/fx/actors/rewind"
	"github.com/fx/fx/actors/workspace/local/recorder"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/pty"
	"github.com/fx/fx/supervisor/rewinds"
)

// addRecorder has fx record what shell commands do to files. That costs nothing until one may change a file.
func (b *builder) addRecorder() {
	deps := b.deps

	options := recorder.Options{
		Workspace: deps.Workspace,
		Journal:   deps.Journal,
		Blobs:     deps.Blobs,
		Git:       pty.NewGitObjects(b.env),
		// Publish is set only once the conversation is open.
		Notify: func(text string) { deps.Publish(messages.Notice{Text: text}) },
	}
	if !b.options.ephemeral() {
		options.Dir = b.catalog().Dir(b.id)
	}

	changes := recorder.New(options, b.past.commands)
	deps.Workspace.Recorder = changes
	b.resources.onRelease(func(context.Context) error {
		changes.Close()
		return nil
	})
}

// finishOwnRewind finishes a rewind of this conversation that a kill has interrupted, and returns the
// past as it is afterwards.
func (b *builder) finishOwnRewind(store rewind.Store, before *past) (*past, error) {
	plan := before.rewinds.Interrupted
	if plan == nil {
		return before, nil
	}

	journal := rewind.ResumeJournal(store, before.rewinds)
	rewinder := rewind.Rewinder{Workspace: b.deps.Workspace, Journal: journal, Blobs: b.deps.Blobs}
	report, err := rewinder.Finish(context.Background(), plan)
	if err != nil {
		return nil, err
	}
	b.resources.notify("", rewinds.FinishedNotice(b.id, report))

	records, err := journal.LoadAll()
	return pastOf(records), err
}

// finishOtherRewinds does the same for the workspace's other conversations, so that no agent starts
// on files that are half restored.
func (b *builder) finishOtherRewinds() {
	if b.deps.Workspace.Paths.Profile == "" {
		return
	}

	saved := rewinds.Saved{Catalog: b.catalog(), Environ: b.env}
	for _, notice := range saved.FinishInterrupted(context.Background(), b.deps.Workspace.Root()) {
		b.resources.notify("", notice)
	}
}

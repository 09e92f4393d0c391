//go:build linux || darwin

package supervisor

// This file has the steps of build that use the machine's disk and processes. Commands are run by a
// keeper, which is a helper process that keeps them alive if fx crashes.

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/fx/fx/actors/hooks"
	"github.com/fx/fx/actors/rewind"
	"github.com/fx/fx/actors/tool/builtin"
	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/actors/workspace/local"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/pty"
	"github.com/fx/fx/pty/keeper"
	"github.com/fx/fx/pty/sandbox"
	"github.com/fx/fx/storage"
	"github.com/fx/fx/storage/catalog"
	"github.com/fx/fx/storage/certificates"
	"github.com/fx/fx/storage/credentials"
	"github.com/fx/fx/storage/journal"
	"github.com/fx/fx/storage/settings"
	"github.com/fx/fx/storage/worktree"
)

// maxShownCommandBytes is how much of a command a notice shows.
const maxShownCommandBytes = 120

func (b *builder) findWorkspace() error {
	if !initialised.Load() {
		return errors.New("supervisor.Init was not called; make it the first thing that main does")
	}

	paths, err := b.env.Paths(b.options.Workspace)
	if err != nil {
		return err
	}
	paths, err = b.returnToWorktree(paths)
	if err != nil {
		return err
	}
	paths.Shell = keeper.LoginShell(b.env)

	// An inherited GIT_DIR would lead the commands in a worktree to the user's own files.
	if paths.Worktree.Dir != "" {
		b.env = worktree.Environ(b.env)
	}
	b.deps.Workspace = localWorkspace(paths, b.env)

	// A batch begins each conversation in a worktree that it has just made or reset.
	if b.options.Pool != nil && b.options.Resume == "" {
		assumeCleanAtFirst(b.deps.Workspace)
	}
	return nil
}

// assumeCleanAtFirst answers the main agent's question for the status without git. A subagent asks later, when
// files may have changed.
func assumeCleanAtFirst(w *workspace.Workspace) {
	askGit := w.GitStatus
	var answered atomic.Bool

	w.GitStatus = func(ctx context.Context) (dirty, known bool) {
		if answered.Swap(true) {
			return askGit(ctx)
		}
		return false, true
	}
}

func localWorkspace(paths config.Paths, env storage.Environment) *workspace.Workspace {
	w := local.New(paths)
	w.Getenv = env.Get
	w.GitStatus = func(ctx context.Context) (bool, bool) { return pty.GitStatus(ctx, paths.Workspace, env) }
	return w
}

func (b *builder) catalog() catalog.Catalog {
	return catalog.Catalog{Profile: b.deps.Workspace.Paths.Profile, Log: b.deps.Log.Named("journal")}
}

// openSavedJournal opens the journal of a resumed conversation. For a new one it only picks an
// id, and addMachine makes the journal once nothing else has failed.
func (b *builder) openSavedJournal() error {
	b.id = b.options.Resume

	if b.id == "" {
		b.id = catalog.NewID()
		return nil
	}

	found := new(past)
	saved, err := b.catalog().Resume(b.id, found)
	if err != nil {
		return err
	}
	b.useJournal(saved)

	found, err = b.finishOwnRewind(saved, found)
	if err != nil {
		return err
	}
	b.resumeFrom(saved, found)

	if b.resumed != nil {
		b.noteMove(b.resumed.Workspace)
		if imported := found.conversation.FreshImport; imported != nil {
			b.adoptImport(imported)
		}
	}
	return nil
}

// useJournal has the conversation keep its blobs beside a journal, and close that in the end.
func (b *builder) useJournal(saved catalog.Writer) {
	b.deps.Blobs = journal.BlobsOf(b.catalog().Dir(b.id))
	b.resources.limitCheckpoint = saved.LimitCheckpoint
	b.resources.onRelease(func(ctx context.Context) error { return saved.Close(ctx, new(past)) })
}

// noteMove tells the user if a conversation is resumed in another folder than it was in.
func (b *builder) noteMove(was string) {
	now := b.deps.Workspace.Root()
	if was == now || was == "" {
		return
	}

	if _, err := os.Stat(was); err != nil {
		was += ", which is gone"
	}
	b.resources.notify("", fmt.Sprintf("this conversation was in %s, and goes on in %s", was, now))
}

// adoptImport takes over a conversation that was imported from the original fx, the earlier program
// of the same name. That program's credentials are not imported, so if the conversation's provider
// cannot be used, it goes on with the user's current one.
func (b *builder) adoptImport(imported *record.Imported) {
	for _, warning := range imported.Warnings {
		b.resources.notify("", "imported from the original fx: "+warning)
	}

	// Saving the choice of model again marks the end of the import.
	b.initial.Selected = nil

	provider := b.resumed.Provider
	problem := b.problemWith(provider)
	if problem == "" {
		return
	}

	b.resumed = nil
	if provider != "" && b.options.Provider == "" {
		const format = "this conversation used provider %s, %s, and goes on with the current one"
		b.resources.notify("", fmt.Sprintf(format, provider, problem))
	}
}

// problemWith returns a clause that says why a provider cannot be used, or "".
func (b *builder) problemWith(provider string) string {
	connection, err := b.loaded.Connect(provider, b.env)
	if err != nil {
		return "which this fx does not know"
	}
	if _, err := credentials.Find(connection, b.loaded.CredentialSource, b.env); err != nil {
		return "for which there is no key"
	}
	return ""
}

// addMachine adds the rest of what a conversation needs. Nothing here creates the conversation's
// folder, or starts a keeper or an MCP server.
func (b *builder) addMachine() error {
	// Only a new conversation that is to be saved has no journal yet.
	if b.deps.Journal == nil {
		if b.deps.Workspace.Paths.Profile == "" {
			return &messages.Error{
				Code: messages.CodeSaveFailed,
				Message: "there is nowhere to save the conversation, because HOME is not an absolute path; " +
					"set HOME or FX_HOME, or use --no-save",
			}
		}
		created := b.catalog().Begin(b.id)
		b.useJournal(created)
		b.deps.Journal = rewind.NewJournal(created, nil)
	}

	// A workspace that a test has supplied needs no keeper.
	if b.options.workspace == nil {
		b.addKeeper()
		b.addRecorder()
		b.claimFolder()
		b.finishOtherRewinds()
	}
	b.deps.Fetcher = builtin.NewFetcher(b.publicTransport(), userAgent, b.deps.Blobs)
	b.warnOfFullAccess()

	if err := b.addServers(); err != nil {
		return err
	}
	b.addSkills()
	return nil
}

// addKeeper gives the workspace a client of the keeper. An ephemeral conversation, which fx does
// not save, has no folder of its own, so its keeper gets a temporary one.
func (b *builder) addKeeper() {
	paths := b.deps.Workspace.Paths
	ephemeral := b.options.ephemeral()

	options := keeper.Options{Dir: b.catalog().Terminals(b.id), Shell: paths.Shell, Environ: b.env}
	if ephemeral {
		options.Dir = filepath.Join(os.TempDir(), "fx-"+catalog.NewID())
		options.Temporary = true
	}
	options.SetupDir = hooksFolderOf(options.Dir).Path(hooks.EnvFolder)

	client := keeper.NewClient(options)
	b.deps.Workspace.Commands = client
	b.deps.Workspace.CanConfine = client.CanConfine
	b.deps.Workspace.Worktrees = subagentWorktrees{conversationID: b.id, paths: paths, env: b.env, keeper: client}
	b.addHooks(options.Dir)

	getenv := b.env.Get
	b.loader.confine = func(s config.Settings) error { return confine(client, paths, s, getenv) }
	if err := b.loader.confine(b.initial.Config.Settings); err != nil {
		b.resources.notify("permissions", "no command will run, because "+err.Error())
	}

	// A resumed conversation may have commands that were left running when their keeper was killed.
	// Reap ends those.
	if b.past.conversation.Count > 0 {
		client.Reap()
	}

	held := b.resources
	held.onRelease(func(ctx context.Context) error {
		// Nobody could find the commands of a conversation that is not saved.
		if held.keepCommands && !ephemeral {
			client.Leave()
			return nil
		}
		return stopCommands(ctx, client, held)
	})
}

// confine applies the sandbox setting to later commands. An error says that the sandbox cannot be
// enforced. The setting is applied all the same, so that commands are refused and never run outside it.
func confine(client *keeper.Client, paths config.Paths, s config.Settings, getenv func(string) string) error {
	if !s.Sandbox {
		client.Confine(nil)
		return nil
	}

	limits := sandbox.NewConfig(paths, s.Directories, getenv)
	client.Confine(limits)
	if err := limits.Check(); err != nil {
		return fmt.Errorf("the sandbox cannot be enforced: %w", err)
	}
	return nil
}

// stopCommands stops the commands that must not outlive fx. Those with a terminal, to which the
// user can attach, run on. It tells the user what became of each.
func stopCommands(ctx context.Context, client *keeper.Client, r *resources) error {
	stopped, running, err := client.Close(ctx)

	for _, command := range stopped {
		r.notify("", "stopped, since fx is exiting: "+text.Line(command.Command, maxShownCommandBytes))
	}
	for _, command := range running {
		const format = "still running: %s. Step in with `fx terminal attach %s`; end it with `fx terminal stop %[2]s`"
		r.notify("", fmt.Sprintf(format, text.Line(command.Command, maxShownCommandBytes), command.ID))
	}
	return err
}

// publicTransport is for addresses that a model or an MCP server has chosen. It refuses private
// addresses, unless the program that embeds fx has supplied its own transport.
func (b *builder) publicTransport() http.RoundTripper {
	if b.options.Host.Transport != nil {
		return b.options.Host.Transport
	}
	return builtin.PublicTransport(certificates.Roots)
}

// warnOfFullAccess warns once for each profile, which is the user's folder ~/.fx.
func (b *builder) warnOfFullAccess() {
	canChangeThings := !b.loaded.ReadOnly && !b.options.Host.OnlyTools
	if b.loaded.Mode != messages.ModeFullAccess || b.loaded.FullAccessAcknowledged || !canChangeThings {
		return
	}

	b.resources.notify("permissions",
		"full access is on: every command and file change runs unchecked, whatever your rules say")

	if !b.options.ephemeral() && b.options.Host.Settings == nil {
		// If this fails, the warning only comes again.
		_ = settings.Save(b.deps.Workspace.Paths.Profile, "yolo_acknowledged", true)
	}
}

//go:build linux || darwin

package supervisor

// This file finds the user's hooks. It starts none, and creates no file.

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/fx/fx/actors/hooks"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/text"
)

// addHooks takes the folder of the keeper that runs them. A host with its own settings or tools gets none.
func (b *builder) addHooks(keeperDir string) {
	host := b.options.Host
	if host.Settings != nil || host.OnlyTools {
		return
	}

	found := b.loaded.LoadHooks(b.deps.Workspace.Paths.Home)
	if b.options.OnlyGuardHooks {
		found.List = slices.DeleteFunc(found.List, func(hook config.Hook) bool {
			return hook.Event != config.PreToolUse && hook.Event != config.UserPromptSubmit
		})
	}
	b.reportHooks(found)

	deps := hooks.Deps{
		ConversationID: b.id,
		Workspace:      b.deps.Workspace,
		Journal:        b.deps.Journal,
		Folder:         hooksFolderOf(keeperDir),
		Store:          b.deps.Blobs.Put,
		ServerOfTool:   b.deps.Servers.Names.Owner,
		Secrets:        b.initial.Config.Secrets,
		Interactive:    b.options.Questions,
	}
	b.deps.UserHooks = hooks.NewRunner(deps, found, b.past.hooks)
}

func (b *builder) reportHooks(found config.Hooks) {
	for _, issue := range found.Issues {
		b.resources.notify("config", issue)
	}

	for _, hook := range found.InState(config.HookUnusable) {
		notice := fmt.Sprintf("a %s hook in %s does not run: %s", hook.Event, hook.Source, hook.Problem)
		b.resources.notify("config", text.Printable(notice))
	}

	if pending := found.InState(config.Pending); len(pending) > 0 {
		b.resources.notify("config", fmt.Sprintf("hooks that wait for your approval, and do not run: %d. "+
			"/hooks in the interface, or `fx hooks`, shows and decides them", len(pending)))
	}
}

// hooksFolder implements hooks.Folder.
type hooksFolder string

// hooksFolderOf returns a folder that is as private as the keeper's, and goes with it.
func hooksFolderOf(keeperDir string) hooksFolder {
	return hooksFolder(filepath.Join(keeperDir, "hooks"))
}

func (f hooksFolder) Path(name string) string { return filepath.Join(string(f), name) }

// Write renames, since a hook may be reading the file.
func (f hooksFolder) Write(name string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(f.Path(name)), 0o700); err != nil {
		return err
	}

	file, err := os.CreateTemp(string(f), "new-")
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err := errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return os.Rename(file.Name(), f.Path(name))
}

// Remove may leave a file behind, which does no harm.
func (f hooksFolder) Remove(name string) { _ = os.Remove(f.Path(name)) }

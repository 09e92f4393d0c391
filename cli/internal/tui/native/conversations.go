//go:build linux || darwin

package native

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/fx/fx/cli/internal/review"
	"github.com/fx/fx/cli/internal/tui"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/storage/catalog"
	"github.com/fx/fx/storage/worktree"
	"github.com/fx/fx/supervisor"
	"github.com/fx/fx/supervisor/remote"
)

// conversations opens the user's conversations, and implements tui.Catalog, through which the
// interactive interface lists, copies and detaches the saved ones.
type conversations struct {
	catalog catalog.Catalog
	// options are those of the command line.
	options  supervisor.Options
	paths    config.Paths
	markdown Markdown
	// first is the id of the conversation for which the folder was chosen, or empty.
	first string
	// inNamedWorktree says that the user has asked for this folder with --worktree.
	inNamedWorktree bool
}

// open goes through package remote, which takes the conversation over if a background process has
// it.
func (c conversations) open(id string, choice config.Choice) (tui.Conversation, error) {
	if err := c.checkFolder(id, choice); err != nil {
		return nil, err
	}

	conversation, err := remote.Open(c.optionsFor(id, choice))
	if err != nil {
		return nil, err
	}
	return conversation, nil
}

// checkFolder has the interface move if a conversation belongs in another worktree, or in none. Mentions and /diff
// would otherwise go on showing this folder's files.
func (c conversations) checkFolder(id string, choice config.Choice) error {
	if id == "" || id == c.first {
		return nil
	}

	folder, err := c.catalog.WorktreeOf(id)
	hasFollowed := worktree.IsInStore(c.catalog.Profile, c.options.Workspace) && !c.inNamedWorktree

	switch {
	case err != nil && !c.inNamedWorktree:
		return err
	case folder == c.paths.Workspace, folder == "" && !hasFollowed:
		return nil
	}
	return &tui.MoveError{Workspace: folder, ID: id, Choice: choice}
}

// worktreeNames returns a function that names the worktree of this workspace in which a folder lies, or returns "".
func (c conversations) worktreeNames() func(folder string) string {
	isOurs := c.catalog.Of(c.paths.Workspace)

	return func(folder string) string {
		if folder == c.paths.Workspace || !isOurs(folder) {
			return ""
		}
		return filepath.Base(worktree.Locate(c.catalog.Profile, folder).Paths().Dir)
	}
}

// optionsFor lays what the user has chosen in the interface over the command line. The id is empty for
// a new conversation.
func (c conversations) optionsFor(id string, choice config.Choice) supervisor.Options {
	options := c.options
	options.Resume = id
	options.Provider = cmp.Or(choice.Provider, options.Provider)
	options.Model = cmp.Or(choice.Model, options.Model)
	options.Effort = cmp.Or(choice.Effort, options.Effort)
	options.Fast = cmp.Or(choice.Fast, options.Fast)
	options.ModeInherited = choice.ModeInherited && (options.Mode == "" || options.ModeInherited)
	options.Mode = cmp.Or(choice.Mode, options.Mode)

	if choice.ReadOnly != nil {
		options.ReadOnly = *choice.ReadOnly
	}
	return options
}

func (c conversations) review(ctx context.Context, base string, choice config.Choice) (string, []string, error) {
	report, err := review.Run(ctx, c.optionsFor("", choice), base, func(messages.Event) {})
	return report.Summary(), report.Lines(), err
}

// List returns the conversations that could be read, together with the error of the first that could
// not.
func (c conversations) List(ctx context.Context) ([]tui.SavedConversation, error) {
	listing, err := c.catalog.List(ctx)
	if len(listing.Unreadable) > 0 {
		err = listing.Unreadable[0].Err
	}

	worktreeOf := c.worktreeNames()

	saved := make([]tui.SavedConversation, 0, len(listing.Summaries))
	for _, summary := range listing.Summaries {
		saved = append(saved, tui.SavedConversation{
			ID:         summary.ID,
			Title:      summary.Title,
			Preview:    summary.Preview,
			Workspace:  summary.Workspace,
			Updated:    time.UnixMilli(summary.UpdatedMS),
			Turns:      summary.Turns,
			Unfinished: summary.Unfinished,
			OnlyAsked:  summary.OnlyAsked,
			Worktree:   worktreeOf(summary.Workspace),
		})
	}
	return saved, err
}

func (c conversations) Expand(abbreviation string) (string, error) {
	return c.catalog.Expand(abbreviation)
}
func (c conversations) Passage(id, text string) string { return c.catalog.Passage(id, text) }
func (c conversations) LastReply(id string) string     { return c.catalog.LastReply(id) }

// Export never replaces a file. A conversation may hold secrets, so only the user can read the new one.
func (c conversations) Export(id, path string) (string, error) {
	document, err := c.markdown(id)
	if err != nil {
		return "", err
	}

	if !filepath.IsAbs(path) {
		path = filepath.Join(c.paths.Workspace, path)
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, "fx-"+id+".md")
	}

	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return "", fmt.Errorf("%s exists already; remove it, or name another file", path)
	}
	if err != nil {
		return "", fmt.Errorf("%w; name a file in a folder that you can write to", err)
	}

	_, err = file.WriteString(document)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(path) // Half a document is of no use.
		return "", err
	}
	return path, nil
}

func (c conversations) Fork(id string, turn int) (string, error) {
	fork, err := c.catalog.Fork(id, turn)
	return fork.ID, err
}

// Detach starts a background process that finishes the conversation's open turn.
func (c conversations) Detach(id string, choice config.Choice) error {
	_, err := remote.Detach(remote.Job{Options: c.optionsFor(id, choice)})
	return err
}

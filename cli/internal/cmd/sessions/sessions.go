// Package sessions has `fx sessions` and `fx session`, which list, show, copy, change and remove
// saved conversations. "Session" is the word of the released commands and their JSON; everywhere
// else it is a conversation.
package sessions

import (
	"cmp"
	"fmt"
	"os"

	"go.uber.org/zap"

	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/cli/internal/tui/native"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/storage"
	"github.com/fx/fx/storage/catalog"
)

// Many is `fx sessions`.
type Many struct {
	List  list  `cmd:"" default:"withargs" help:"List this workspace's conversations, newest first (the default)."`
	Prune prune `cmd:"" help:"Remove this workspace's old conversations."`
}

// One is `fx session`.
type One struct {
	Show    show          `cmd:"" default:"withargs" help:"Show a conversation (the default). For last, show only its summary."`
	Resume  native.Resume `cmd:"" help:"Continue a conversation in the interactive interface."`
	Export  export        `cmd:"" help:"Print a whole conversation as Markdown or JSON."`
	Fork    fork          `cmd:"" help:"Copy a conversation, to continue it in another direction."`
	Undo    undo          `cmd:"" help:"Take back the file changes of the latest turn that made any."`
	Redo    redo          `cmd:"" help:"Reverse the latest undo or rewind."`
	Rewind  rewind        `cmd:"" help:"Return the files and the conversation to the end of a turn."`
	Diff    diff          `cmd:"" help:"Print what the agent has changed, as a patch for git apply."`
	Compact compaction    `cmd:"" help:"Summarise the older part of the model's context now."`
	Recover recovery      `cmd:"" help:"Copy what is intact of a damaged conversation."`
	Remove  remove        `cmd:"" help:"Delete a conversation, and stop its terminals."`
}

// latestName stands for the latest conversation of the current workspace.
const latestName = "last"

// target is how each `fx session` command names its conversation.
type target struct {
	Name string `arg:"" optional:"" name:"last|ID" help:"An id, or last for this workspace's latest conversation."`
	ID   string `name:"id" placeholder:"ID" help:"An id, even if it is a word such as last."`
	JSON bool   `name:"json" help:"Print one JSON object."`
}

// find returns the store and the conversation's id. Exactly one of Name and ID must be given. It
// does not check that a conversation with a given id exists.
func (t target) find() (store, string, error) {
	hasName := t.Name != ""
	hasID := t.ID != ""
	if hasName == hasID {
		return store{}, "", invalidArgs("name one conversation, by its id or as last; `fx sessions` lists them")
	}

	saved, err := openStore()
	if err != nil {
		return store{}, "", err
	}
	if t.Name != latestName {
		id, err := saved.catalog.Expand(cmp.Or(t.ID, t.Name))
		return saved, id, err
	}

	latest, err := saved.catalog.Latest(saved.workspace)
	return saved, latest.ID, err
}

// store is the saved conversations, as seen from the current folder.
type store struct {
	catalog   catalog.Catalog
	workspace string
}

func openStore() (store, error) {
	// The empty workspace means the current folder. The profile is the user's ~/.fx.
	paths, err := storage.Environment(os.Environ()).Paths("")
	if err == nil && paths.Profile == "" {
		err = &messages.Error{
			Code:    messages.CodeNoSavedSessions,
			Message: "there is no folder of conversations, because HOME is not an absolute path; set HOME or FX_HOME",
		}
	}

	saved := catalog.Catalog{Profile: paths.Profile, Log: zap.NewNop()}
	return store{catalog: saved, workspace: paths.Workspace}, err
}

// Find returns the catalog of saved conversations, and the id of the one that is named by its id or
// as "last".
func Find(name string) (catalog.Catalog, string, error) {
	saved, id, err := target{Name: name}.find()
	return saved.catalog, id, err
}

// Expand returns the id that an abbreviation stands for, as [catalog.Catalog.Expand] does.
func Expand(abbreviation string) (string, error) {
	saved, _ := openStore() // Whoever opens the conversation reports what is wrong.
	return saved.catalog.Expand(abbreviation)
}

// Workspace returns the folder that a conversation was last used in. It returns "" if that is gone
// or unknown; whoever opens the conversation reports what is wrong.
func Workspace(id string) string {
	saved, _ := openStore()
	summary, _ := saved.catalog.Summary(id)

	info, err := os.Stat(summary.Workspace)
	if err != nil || !info.IsDir() {
		return ""
	}

	// A worktree's folder may still exist, and hold other work by now.
	if _, err := saved.catalog.WorktreeOf(id); err != nil {
		return ""
	}
	return summary.Workspace
}

func invalidArgs(format string, arguments ...any) error {
	return &messages.Error{Code: messages.CodeInvalidArgs, Message: fmt.Sprintf(format, arguments...)}
}

func printWarnings(warnings []string) {
	for _, warning := range warnings {
		output.Complain("session", warning)
	}
}

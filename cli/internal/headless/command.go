// Package headless has the commands that run or follow a turn without the interactive interface:
// `fx ask` ([Command]), `fx pr` and `fx issue` ([Draft]), `fx review` ([Review]) and `fx watch` ([Watch]).
//
// `fx ask` sends one prompt, and hands each event to two readers. The display prints it in the
// chosen output mode, and the tally adds it to the result that --json prints at the end. The flags,
// that result, the lines of --stream-json and the exit status are a contract with scripts, which
// docs/ask.md describes.
package headless

import (
	"cmp"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/term"

	"github.com/fx/fx/cli/internal/cmd/sessions"
	"github.com/fx/fx/cli/internal/cmd/worktree"
	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/supervisor"
	"github.com/fx/fx/supervisor/remote"
)

// Command is the grammar of `fx ask`, in the tags of the kong library. A pointer is nil if its flag
// was not given.
type Command struct {
	Words []string `arg:"" optional:"" name:"prompt" sep:"none" help:"The request. Without one it is read from standard input."`
	Image []string `placeholder:"PATH" sep:"none" help:"Attach an image. It may be repeated."`
	Stdin bool     `help:"Append standard input to the prompt."`
	Dir   *string  `short:"C" name:"cd" placeholder:"DIR" help:"Work in this folder."`

	Worktree *string `placeholder:"NAME" help:"Work in a git worktree of your project, on the branch fx/NAME."`

	JSON       bool `group:"Output" name:"json" help:"Print one JSON object at the end."`
	StreamJSON bool `group:"Output" name:"stream-json" help:"Print each event as a line of JSON, and the --json object last."`
	Final      bool `group:"Output" help:"Print only the answer."`
	Quiet      bool `group:"Output" help:"Print nothing on standard output."`
	NoColor    bool `group:"Output" help:"Render without colours or links."`

	Flags `embed:""`

	PromptPermissions bool `group:"Permissions" help:"Ask for approvals on the terminal with --json and --quiet too."`

	Resume   *string `group:"Conversation" xor:"resume" placeholder:"last|ID" help:"Go on with a saved conversation."`
	ResumeID *string `group:"Conversation" xor:"resume" name:"resume-id" placeholder:"ID" help:"The same, for an id that could be the word last."`
	Finish   bool    `group:"Conversation" help:"Complete its interrupted or paused turn, without a new prompt."`
	Detach   bool    `group:"Conversation" help:"Print its id, and leave the turn running in the background."`
	NoSave   bool    `group:"Conversation" help:"Save nothing."`

	// started is zero if the command line could not be parsed.
	started time.Time
}

// printsJSON reports whether the result is printed as JSON.
func (c *Command) printsJSON() bool { return c.JSON || c.StreamJSON }

// printsReply reports whether standard output gets the reply as text.
func (c *Command) printsReply() bool { return !c.printsJSON() && !c.Quiet }

// options adds the command's flags to the global ones, and checks that they go together.
func (c *Command) options(global supervisor.Options) (supervisor.Options, error) {
	options := global
	options.NoSave = c.NoSave

	if err := cmp.Or(c.Apply(&options), ChooseFolder(&options, c.Dir)); err != nil {
		return options, err
	}

	// Attended says that a person answers requests for approval. With JSON or --quiet that takes
	// --prompt-permissions. Inputs are the kinds of question that an MCP server may ask the person,
	// which needs all three streams to be the terminal.
	if isTerminal(os.Stdin) {
		options.Attended = c.printsReply() || c.PromptPermissions
		if c.printsReply() && isTerminal(os.Stdout) && isTerminal(os.Stderr) {
			options.Inputs = []string{"form", "url"}
		}
	}

	if err := c.chooseConversation(&options); err != nil {
		return options, err
	}
	if err := c.checkCombination(options); err != nil {
		return options, err
	}

	// An open turn has to go on in its own workspace, because the paths in its calls refer to that.
	if c.Finish && options.Resume != "" {
		options.Workspace = sessions.Workspace(options.Resume)
	}
	// The same holds for a turn that is taken over from a background process. If there is none, the
	// workspace stays empty, which means the current folder.
	if options.Workspace == "" {
		options.Workspace = remote.DetachedIn(options.Resume)
	}
	return options, nil
}

// ChooseFolder applies -C, whose value is nil if it was not given.
func ChooseFolder(options *supervisor.Options, dir *string) (err error) {
	if dir == nil {
		return nil
	}
	if *dir == "" {
		return invalidArgs("-C needs a folder")
	}

	options.Workspace, err = filepath.Abs(*dir)
	return err
}

// enterWorktree applies --worktree. It may make one, so it comes after all else has been checked.
func (c *Command) enterWorktree(options *supervisor.Options) error {
	if c.Worktree == nil {
		return nil
	}

	workspace, notice, err := worktree.Enter(options.Workspace, *c.Worktree)
	if notice != "" {
		output.Complain("ask", notice)
	}
	options.Workspace = workspace
	return err
}

// chooseConversation applies --resume or --resume-id.
func (c *Command) chooseConversation(options *supervisor.Options) error {
	id := c.ResumeID
	if id == nil {
		id = c.Resume
	}

	switch {
	case id == nil:
	case options.ResumeLatest:
		return invalidArgs("-c and --resume both name a conversation; give one")
	case *id == "":
		return invalidArgs("--resume needs the id of a conversation, or last")
	case c.Resume != nil && *id == "last":
		options.ResumeLatest = true
	default:
		expanded, err := sessions.Expand(*id)
		options.Resume = expanded
		return err
	}
	return nil
}

// checkCombination refuses flags that contradict each other.
func (c *Command) checkCombination(options supervisor.Options) error {
	resumes := c.Resume != nil || c.ResumeID != nil || options.ResumeLatest
	hasPrompt := len(c.Words) > 0 || c.Stdin || len(c.Image) > 0

	switch {
	case c.Finish && !resumes:
		return invalidArgs("--finish needs a conversation; add -c or --resume ID")
	case c.Finish && hasPrompt:
		return invalidArgs("--finish takes no prompt; leave out one of the two")
	case c.CheckAttempts != nil && c.Check == nil && !c.Finish:
		return invalidArgs("--check-attempts needs --check")
	case c.Detach && (c.NoSave || c.StreamJSON):
		return invalidArgs("--detach cannot be combined with --no-save or --stream-json; " +
			"`fx watch ID --stream-json` follows a detached turn")
	case c.NoSave && resumes:
		return invalidArgs("--no-save cannot be combined with resuming a conversation; leave out one of the two")
	}
	return nil
}

func invalidArgs(message string) error {
	return &messages.Error{Code: messages.CodeInvalidAskArgs, Message: message}
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

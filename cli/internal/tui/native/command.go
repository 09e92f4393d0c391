//go:build linux || darwin

// Package native runs the interface of package tui on this machine. It has the commands that start
// the interface, the real terminal, and all of the interface's services. It is not an API.
package native

import (
	"cmp"
	"errors"
	"os"
	"strings"
	"syscall"

	"go.uber.org/zap"
	"golang.org/x/term"

	"github.com/fx/fx/cli/internal/accounts"
	"github.com/fx/fx/cli/internal/cmd/upgrade"
	"github.com/fx/fx/cli/internal/cmd/worktree"
	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/cli/internal/tui"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/view"
	"github.com/fx/fx/storage"
	"github.com/fx/fx/storage/catalog"
	"github.com/fx/fx/storage/settings"
	"github.com/fx/fx/supervisor"
	"github.com/fx/fx/supervisor/remote"
)

// latestKeyword stands for the workspace's latest conversation, in place of an id.
const latestKeyword = "last"

// Flags are those of every way to start the interface.
//
// The Gateway is Vercel's AI Gateway, which passes a request on to one of several providers.
// Ultrafast does nothing, and is accepted so that older command lines still work.
type Flags struct {
	Provider       string   `placeholder:"NAME" help:"gateway, codex, grok, a preset such as anthropic or ollama, or one from the settings."`
	Model          string   `placeholder:"ID" help:"The model to use."`
	Agent          string   `placeholder:"NAME" help:"Run as this agent from .fx/agents or .claude/agents, such as explore."`
	Effort         string   `placeholder:"LEVEL" help:"How hard it reasons."`
	Fast           *bool    `negatable:"" help:"Use the faster, more expensive tier."`
	Ultrafast      *bool    `negatable:"" hidden:""`
	ProviderOrder  []string `placeholder:"A,B" help:"Providers for the Gateway to try first."`
	ProviderStrict *bool    `negatable:"" help:"Let the Gateway use only those."`
	Auto           bool     `xor:"mode" help:"Run routine calls and have a model review the rest."`
	FullAccess     bool     `xor:"mode" aliases:"yolo" help:"Run every call unchecked."`
	Worktree       *string  `placeholder:"NAME" help:"Work in a git worktree of your project, on the branch fx/NAME."`
}

// Markdown returns a saved conversation as a document.
type Markdown func(id string) (string, error)

// Start is `fx`, with or without a prompt.
type Start struct {
	Words []string `arg:"" optional:"" name:"prompt" sep:"none" help:"A first prompt."`
	Flags Flags    `embed:""`
	Pick  bool     `short:"r" xor:"resume" help:"Choose a saved conversation from a list."`

	// Before parsing, package cli rewrites a bare --resume, --resume-last and --resume-ID to these
	// two flags. Only Resume takes the word "last" for the latest conversation.
	Resume   string `xor:"resume" placeholder:"last|ID" help:"Go on with a saved conversation."`
	ResumeID string `xor:"resume" name:"resume-id" hidden:""`
}

// Run starts the interface. The options are those of the flags that all commands share.
func (c *Start) Run(options supervisor.Options, markdown Markdown) error {
	launch := tui.Launch{
		Pick:   c.Pick,
		Resume: cmp.Or(c.Resume, c.ResumeID),
		Prompt: strings.TrimSpace(strings.Join(c.Words, " ")),
	}
	if options.ResumeLatest && (launch.Pick || launch.Resume != "") {
		return invalidArgs("-c and --resume or -r both name a conversation; give one")
	}

	latest := options.ResumeLatest || c.Resume == latestKeyword
	return c.Flags.run(options, launch, latest, markdown)
}

// Resume is `fx resume` and `fx session resume`.
type Resume struct {
	Name  string `arg:"" optional:"" name:"last|ID" help:"An id, or last (the default) for this workspace's latest conversation."`
	ID    string `name:"id" placeholder:"ID" help:"An id, even if it is a word such as last."`
	Flags Flags  `embed:""`
}

// Run starts the interface on a saved conversation.
func (c *Resume) Run(options supervisor.Options, markdown Markdown) error {
	if c.Name != "" && c.ID != "" {
		return invalidArgs("name one conversation, by its id or as last; `fx sessions` lists them")
	}

	latest := c.ID == "" && (c.Name == "" || c.Name == latestKeyword)
	return c.Flags.run(options, tui.Launch{Resume: cmp.Or(c.Name, c.ID)}, latest, markdown)
}

func invalidArgs(message string) error {
	return &messages.Error{Code: messages.CodeInvalidArgs, Message: message}
}

// apply returns the options with which the interface opens every conversation.
func (f Flags) apply(options supervisor.Options) supervisor.Options {
	options.Provider = f.Provider
	options.Model = f.Model
	options.Agent = f.Agent
	options.Effort = f.Effort
	options.Fast = f.Fast
	options.ProviderOrder = f.ProviderOrder
	options.ProviderStrict = f.ProviderStrict

	switch {
	case f.Auto:
		options.Mode = messages.ModeAuto
	case f.FullAccess:
		options.Mode = messages.ModeFullAccess
	}

	// The interface shows titles, and has dialogs for approvals (Attended), the model's questions and
	// MCP servers' requests (Inputs).
	options.Titles = true
	options.Attended = true
	options.Questions = true
	options.Inputs = []string{"form", "url"}

	// These options open every conversation, also the new one of /clear. So run looks up the latest
	// conversation once, and passes its id.
	options.ResumeLatest = false
	return options
}

// run runs the interface. With latest, it resumes the workspace's latest conversation.
func (f Flags) run(options supervisor.Options, launch tui.Launch, latest bool, markdown Markdown) error {
	options = f.apply(options)

	env := storage.Environment(os.Environ())
	if !term.IsTerminal(syscall.Stdin) || !term.IsTerminal(syscall.Stdout) || env.Get("TERM") == "dumb" {
		return errors.New("the interactive interface needs a terminal; without one, use `fx ask \"...\"`. " +
			"`fx help` lists the commands")
	}

	if !latest {
		// Without a profile there is nothing to find, and opening the conversation says why.
		profile, _ := env.Profile()

		id, err := catalog.Catalog{Profile: profile}.Expand(launch.Resume)
		if err != nil {
			return err
		}
		launch.Resume = id
	}

	var err error
	options.Workspace, launch.Resume, err = f.locate(env, launch.Resume, latest)
	if err != nil {
		return err
	}
	tty, err := openTerminal()
	if err != nil {
		return err
	}

	saved := conversations{options: options, markdown: markdown, inNamedWorktree: f.Worktree != nil}
	for {
		err := runInFolder(tty, env, saved, launch)

		move, moves := errors.AsType[*tui.MoveError](err)
		if !moves {
			return err
		}
		saved.options = saved.optionsFor("", move.Choice)
		saved.options.Workspace = move.Workspace
		saved.inNamedWorktree = false
		launch = tui.Launch{Resume: move.ID, Prompt: move.Prompt}
	}
}

// runInFolder runs the interface with the services of the folder that the options name.
func runInFolder(tty *terminal, env storage.Environment, saved conversations, launch tui.Launch) error {
	user, err := accounts.At(saved.options.Workspace)
	if err != nil {
		return err
	}
	paths := user.Paths

	saved.catalog = catalog.Catalog{Profile: paths.Profile, Log: zap.NewNop()}
	saved.paths = paths
	saved.first = launch.Resume

	loaded := firstSettings(user, env, saved.options)
	launch.Version = supervisor.Version
	launch.Getenv = env.Get
	launch.Setup = view.Setup{Settings: loaded.Settings, Paths: paths}

	// Herdr is a terminal multiplexer. Outside it, the pane is nil and does nothing.
	pane := joinHerdr(env)
	defer pane.leave() // This call is for a panic.

	finishUpgrade := upgrade.Watch(loaded, paths.Profile)
	err = tui.Run(tty, newServices(user, env, saved, tty, pane), launch)

	pane.leave()
	finishUpgrade()
	tty.dieIfSignalled()
	return err
}

// locate returns the folder in which the interface runs, which is empty for the current one, and the id of the
// conversation to resume, if any.
func (f Flags) locate(env storage.Environment, resume string, latest bool) (workspace, id string, err error) {
	// A turn that is running in a background process can go on only in its own workspace.
	workspace = remote.DetachedIn(resume)

	if f.Worktree != nil {
		var notice string
		workspace, notice, err = worktree.Enter(workspace, *f.Worktree)
		if err != nil {
			return "", "", err
		}
		if notice != "" {
			output.Complain("", notice)
		}
	}

	paths, err := env.Paths(workspace)
	if err != nil {
		return "", "", err
	}
	saved := catalog.Catalog{Profile: paths.Profile, Log: zap.NewNop()}

	if latest {
		summary, err := saved.Latest(paths.Workspace)
		if err != nil {
			return "", "", err
		}
		resume = summary.ID
	}

	if workspace == "" && resume != "" {
		workspace, err = saved.WorktreeOf(resume)
	}
	return workspace, resume, err
}

// firstSettings returns what to show until a conversation is open. It ignores errors, since opening
// the conversation reports them.
func firstSettings(user accounts.Accounts, env storage.Environment, options supervisor.Options) *settings.Loaded {
	loaded, err := user.Load()
	if err != nil {
		// The file that cannot be read may have turned upgrades off.
		loaded = settings.Defaults()
		loaded.AutoUpgrade = false
	}

	flags := settings.Flags{
		Provider: options.Provider,
		Model:    options.Model,
		Mode:     options.Mode,
		ReadOnly: options.ReadOnly,
	}
	_ = loaded.Resolve(env, flags, nil)
	return loaded
}

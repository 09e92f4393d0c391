package cli

// This file has the global flags and the table of commands, and builds a parser from them with the
// kong library. Each command's own flags are in the tags of its struct.

import (
	"cmp"
	"slices"

	"github.com/alecthomas/kong"

	"github.com/fx/fx/cli/internal/acp"
	"github.com/fx/fx/cli/internal/cmd/auth"
	"github.com/fx/fx/cli/internal/cmd/batches"
	"github.com/fx/fx/cli/internal/cmd/hooks"
	"github.com/fx/fx/cli/internal/cmd/mcp"
	"github.com/fx/fx/cli/internal/cmd/permissions"
	"github.com/fx/fx/cli/internal/cmd/running"
	"github.com/fx/fx/cli/internal/cmd/sessions"
	"github.com/fx/fx/cli/internal/cmd/status"
	"github.com/fx/fx/cli/internal/cmd/terminals"
	"github.com/fx/fx/cli/internal/cmd/upgrade"
	"github.com/fx/fx/cli/internal/cmd/usage"
	"github.com/fx/fx/cli/internal/cmd/worker"
	"github.com/fx/fx/cli/internal/cmd/worktree"
	"github.com/fx/fx/cli/internal/cmdline"
	"github.com/fx/fx/cli/internal/headless"
	"github.com/fx/fx/cli/internal/tui/native"
	"github.com/fx/fx/storage/settings"
	"github.com/fx/fx/supervisor"
)

// defaultCommand starts the interface. It runs when the command line names no other.
const defaultCommand = "shell"

// globalFlags are those that every command takes.
type globalFlags struct {
	Version          kong.VersionFlag `short:"v" help:"Print the version."`
	Continue         bool             `short:"c" help:"Continue the latest conversation of this workspace."`
	ContextLimit     []string         `placeholder:"NAME=BYTES" sep:"none" help:"Change a context limit, or turn it off with NAME=off."`
	AddDir           []string         `placeholder:"PATH" sep:"none" help:"Treat another folder as part of the workspace."`
	NoAdditionalDirs bool             `help:"Leave out the saved additional directories."`
	ReadOnly         bool             `help:"Let the agent read and search, and refuse every change."`
	MaxTokensTotal   *int             `placeholder:"N" help:"Pause a turn once all of its agents have used this many tokens."`
}

// options returns the flags for a command that opens a conversation.
func (f globalFlags) options() supervisor.Options {
	return supervisor.Options{
		ResumeLatest:       f.Continue,
		ContextLimits:      f.ContextLimit,
		MaxTokensTotal:     f.MaxTokensTotal,
		ReadOnly:           f.ReadOnly,
		AddDirectories:     f.AddDir,
		NoSavedDirectories: f.NoAdditionalDirs,
	}
}

// settings returns the flags for a command that only reads the settings.
func (f globalFlags) settings() settings.Flags {
	return settings.Flags{
		ReadOnly:           f.ReadOnly,
		AddDirectories:     f.AddDir,
		NoSavedDirectories: f.NoAdditionalDirs,
	}
}

type command struct {
	name string
	// grammar is a pointer to a struct with kong's tags.
	grammar any
	summary string
}

// commands returns all of fx's commands, in the order in which the help lists them.
func commands() []command {
	return []command{
		{defaultCommand, new(native.Start), "Start the interactive interface (the default)."},
		{"resume", new(native.Resume), "Continue a saved conversation in the interface."},
		{"ask", new(headless.Command), "Give the agent one request and print its answer."},
		{"batch", new(batches.Command), "Run many tasks at once, each in a git worktree, and merge their results."},
		{"worker", new(worker.Command), "Run the tasks of batches that other machines send through Temporal."},
		{"acp", new(acp.Command), "Serve an editor or a harness over the Agent Client Protocol."},
		{"ps", new(running.List), "List the running conversations, and what each agent is doing."},
		{"send", new(running.Send), "Send a prompt to a conversation, to steer it or to start a turn."},
		{"watch", new(headless.Watch), "Follow a conversation until its turn ends."},
		{"cancel", new(running.Cancel), "Stop the turn of a running conversation."},
		{"sessions", new(sessions.Many), "List, search and prune saved conversations."},
		{"session", new(sessions.One), "Show, resume, fork, undo, rewind, diff, export or remove a conversation."},
		{"worktree", new(worktree.Command), "List, apply or remove the git worktrees that --worktree has made."},
		{"terminal", new(terminals.Command), "List, read, attach to or stop the terminals that agents have left running."},
		{"permissions", new(permissions.Permissions), "Show the permission rules, or what they would decide about a call."},
		{"workspace", new(permissions.Workspace), "List or change the folders that count as this workspace."},
		{"mcp", new(mcp.Command), "Add, list, approve and sign in to MCP servers."},
		{"hooks", new(hooks.Command), "List and approve the commands that run at events of a turn."},
		{"review", new(headless.Review), "Review a branch, or the uncommitted changes."},
		{"pr", new(headless.Draft), "Draft a pull request for this branch."},
		{"issue", new(headless.Draft), "Draft an issue."},
		{"login", new(auth.Login), "Sign in to Vercel, or to a Codex or Grok subscription."},
		{"logout", new(auth.Logout), "Sign out."},
		{"setup", new(auth.Setup), "Store an API key."},
		{"teams", new(auth.Teams), "Choose the Vercel team."},
		{"provider", new(auth.Provider), "Choose the provider."},
		{"usage", new(usage.Usage), "Show the tokens and cost by model and day."},
		{"credits", new(usage.Credits), "Show the Gateway's balance."},
		{"status", new(status.Status), "Show the provider, model and mode that a run would use."},
		{"doctor", new(status.Doctor), "Check the setup and say what to fix."},
		{"models", new(status.Models), "List the provider's models."},
		{"upgrade", new(upgrade.Upgrade), "Replace this fx with the latest release."},
		{"completion", new(completion), "Print a completion script for bash, zsh or fish."},
		{"help", new(help), "Show the help of a command."},
	}
}

// aliases maps the name of a command to a second name for it.
var aliases = map[string]string{"credits": "balance", "upgrade": "update"}

// commandsFor returns only the command that the arguments start with, if they start with one, and
// otherwise all. Building a parser for all takes a sixth of the time to the first model request.
func commandsFor(arguments []string) []command {
	// Both `fx` and `fx -c` start the interface.
	first := defaultCommand
	if len(arguments) > 0 && !isOnly(arguments, "-c") {
		first = arguments[0]
	}

	all := commands()
	for _, c := range all {
		if c.name == first {
			return []command{c}
		}
	}
	return all
}

// newParser returns a parser that knows enough of the grammar for these arguments.
func newParser(flags *globalFlags, arguments []string) *kong.Kong {
	options := []kong.Option{
		kong.Name("fx"),
		kong.Description(description),
		kong.Vars{"version": supervisor.Version},
		kong.Help(printHelp),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true, WrapUpperBound: 100}),
	}

	for _, c := range commandsFor(arguments) {
		var tags []string
		if alias, ok := aliases[c.name]; ok {
			tags = append(tags, `aliases:"`+alias+`"`)
		}
		options = append(options, kong.DynamicCommand(c.name, c.summary, "", c.grammar, tags...))
	}
	return kong.Must(flags, options...)
}

// newFullParser returns a parser that knows every command. It passes --help because that is not the
// name of one.
func newFullParser() *kong.Kong {
	return newParser(new(globalFlags), []string{"--help"})
}

// parse fills in the global flags and the struct of the command.
func parse(parser *kong.Kong, arguments []string) (*kong.Context, error) {
	return cmdline.Parse(parser, normalize(parser.Model.Node, arguments))
}

// childNamed returns the subcommand with that name or alias, or nil.
func childNamed(node *kong.Node, name string) *kong.Node {
	for _, child := range node.Children {
		if child.Name == name || slices.Contains(child.Aliases, name) {
			return child
		}
	}
	return nil
}

// flagsOf returns the flags that may follow a command, including those of the subcommand that is
// meant when none is named.
func flagsOf(node *kong.Node) []*kong.Flag {
	const omitHidden = false
	return slices.Concat(cmp.Or(node.DefaultCmd, node).AllFlags(omitHidden)...)
}

// valueFlag returns the flag that an argument names, if its value is the next argument, or else nil.
func valueFlag(node *kong.Node, argument string) *kong.Flag {
	for _, flag := range flagsOf(node) {
		isNamed := argument == "--"+flag.Name || flag.Short != 0 && argument == "-"+string(flag.Short)
		if isNamed && !flag.IsBool() {
			return flag
		}
	}
	return nil
}

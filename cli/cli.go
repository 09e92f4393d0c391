// Package cli is the command line of fx. It is not an API.
package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/alecthomas/kong"
	"golang.org/x/term"

	"github.com/fx/fx/cli/acp"
	"github.com/fx/fx/cli/ask"
	"github.com/fx/fx/cli/interactive"
	"github.com/fx/fx/cli/internal/access"
	"github.com/fx/fx/cli/internal/inspect"
	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/cli/internal/remote"
	"github.com/fx/fx/cli/internal/running"
	"github.com/fx/fx/cli/internal/servers"
	"github.com/fx/fx/cli/internal/sessions"
	"github.com/fx/fx/cli/internal/spending"
	"github.com/fx/fx/cli/internal/terminals"
	"github.com/fx/fx/cli/login"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/storage/credentials"
	"github.com/fx/fx/storage/settings"
	"github.com/fx/fx/supervisor"
)

const description = `A coding agent that cannot lose your work.

  fx                              the interactive shell
  fx "fix the failing test"       the same, with a first prompt
  fx -c, fx -r                    go on with the latest conversation, or choose one
  fx ask "fix the failing test"   one request, for scripts and pipes`

type grammar struct {
	Version          kong.VersionFlag `short:"v" help:"Print the version."`
	Continue         bool             `short:"c" help:"Go on with the latest conversation of this workspace."`
	ContextLimit     []string         `placeholder:"NAME=BYTES" sep:"none" help:"Change a context limit, or turn it off with NAME=off."`
	AddDir           []string         `placeholder:"PATH" sep:"none" help:"Treat another folder as part of the workspace."`
	NoAdditionalDirs bool             `help:"Leave out the saved additional directories."`
	ReadOnly         bool             `help:"Let the agent read and search, and refuse every change."`
	MaxTokensTotal   *int             `placeholder:"N" help:"Pause a turn once all of its agents have used this many tokens."`

	Shell       interactive.Start  `cmd:"" help:"Start the interactive shell (the default)."`
	Resume      interactive.Resume `cmd:"" help:"Start it on a saved conversation."`
	Ask         ask.Command        `cmd:"" help:"Give the agent one request and print its answer."`
	Acp         acp.Command        `cmd:"" help:"Serve an editor or a harness over the Agent Client Protocol."`
	Ps          running.List       `cmd:"" help:"List the running conversations, with their actors."`
	Send        running.Send       `cmd:"" help:"Steer a conversation from here, or start a turn in it."`
	Watch       ask.Watch          `cmd:"" help:"Follow a conversation until its turn ends."`
	Cancel      running.Cancel     `cmd:"" help:"Stop the turn of a running conversation."`
	Sessions    sessions.Many      `cmd:"" help:"List, search and prune saved conversations."`
	Session     sessions.One       `cmd:"" help:"Resume, show, export, fork, undo, compact, recover or remove a conversation."`
	Terminal    terminals.Command  `cmd:"" help:"List, read, step into or stop the terminals that agents have left running."`
	Permissions access.Permissions `cmd:"" help:"Show the permission rules, or what they would make of a call."`
	Workspace   access.Workspace   `cmd:"" help:"List or change the folders that count as this workspace."`
	Mcp         servers.Command    `cmd:"" help:"Add, list, approve and sign in to MCP servers."`
	Pr          ask.Draft          `cmd:"" help:"Draft a pull request for this branch."`
	Issue       ask.Draft          `cmd:"" help:"Draft an issue."`
	Login       login.Login        `cmd:"" help:"Sign in to Vercel, or to a Codex or Grok subscription."`
	Logout      login.Logout       `cmd:"" help:"Sign out."`
	Setup       login.Setup        `cmd:"" help:"Store an API key."`
	Teams       login.Teams        `cmd:"" help:"Choose the Vercel team."`
	Provider    login.Provider     `cmd:"" help:"Choose the provider."`
	Usage       spending.Usage     `cmd:"" help:"Show the tokens and cost by model and day."`
	Credits     spending.Credits   `cmd:"" aliases:"balance" help:"Show the Gateway's balance."`
	Status      inspect.Status     `cmd:"" help:"Show the provider, model and mode that a run would use."`
	Doctor      inspect.Doctor     `cmd:"" help:"Check the set-up and say what to mend."`
	Models      inspect.Models     `cmd:"" help:"List the provider's models."`
	Help        struct {
		Command []string `arg:"" optional:""`
	} `cmd:"" help:"Show the help of a command."`
}

// exit is how kong's help and version flags leave Parse.
type exit int

// Run carries out a command line and returns the exit status.
func Run(arguments []string) (status int) {
	if len(arguments) == 1 && (arguments[0] == "--version" || arguments[0] == "-v") {
		fmt.Println(supervisor.Version) // without the cost of building the grammar
		return 0
	}
	if len(arguments) == 1 && arguments[0] == remote.Flag {
		return remote.Main()
	}
	defer func() {
		if reason := recover(); reason != nil {
			code, ok := reason.(exit)
			if !ok {
				panic(reason)
			}
			status = int(code)
		}
	}()
	var g grammar
	parser := kong.Must(&g, kong.Name("fx"), kong.Description(description), kong.Vars{"version": supervisor.Version},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true, WrapUpperBound: 100}),
		kong.Exit(func(code int) { panic(exit(code)) }))
	parsed, err := parser.Parse(wordsLast(parser.Model.Node, withCommand(parser.Model.Node, arguments)))
	if err != nil {
		return usageError(parser, arguments, err)
	}
	options := supervisor.Options{
		ResumeLatest: g.Continue, ContextLimits: g.ContextLimit, MaxTokensTotal: g.MaxTokensTotal,
		ReadOnly: g.ReadOnly, AddDirectories: g.AddDir, NoSavedDirectories: g.NoAdditionalDirs,
	}
	_, badMode := credentials.HostManaged(os.Environ())
	switch command := commandName(parsed); {
	case badMode != nil:
		return fail(command, arguments, badMode)
	case slices.ContainsFunc(arguments, func(a string) bool { return !utf8.ValidString(a) }):
		return fail(command, arguments, &messages.Error{Code: "InvalidPromptText", Message: "an argument is not UTF-8 text"})
	case command == "help":
		return Run(append(g.Help.Command, "--help"))
	case command == "ask":
		return g.Ask.Execute(options)
	case command == "pr":
		return g.Pr.Execute(command, options)
	case command == "issue":
		return g.Issue.Execute(command, options)
	default:
		if err := parsed.Run(options, settings.Flags{ReadOnly: g.ReadOnly, AddDirectories: g.AddDir, NoSavedDirectories: g.NoAdditionalDirs}); err != nil {
			return fail(strings.TrimPrefix(command, "shell"), arguments, err)
		}
	}
	return 0
}

func commandName(parsed *kong.Context) string {
	name, _, _ := strings.Cut(parsed.Command(), " ")
	return name
}

func usageError(parser *kong.Kong, arguments []string, err error) int {
	problem, ok := errors.AsType[*kong.ParseError](err)
	if !ok || problem.Context == nil {
		return fail("", arguments, err)
	}
	switch command := commandName(problem.Context); command {
	case "":
		if strings.HasPrefix(err.Error(), "expected one of") {
			err = errors.New("name a command")
		}
		if term.IsTerminal(syscall.Stderr) { // where the help would push the reason out of sight
			return fail("", nil, fmt.Errorf("%w\n`fx help` lists the commands, and words after -- are a prompt", err))
		}
		fail("", nil, err)
		fmt.Fprintln(os.Stderr)
		parser.Stdout = os.Stderr
		_ = problem.Context.PrintUsage(false)
		return 1
	case "ask":
		return fail(command, arguments, &messages.Error{Code: "InvalidAskArgs", Message: err.Error() + "; see `fx help ask`. A prompt that starts with - goes after --"})
	default:
		return fail(command, arguments, &messages.Error{Code: "InvalidArgs", Message: fmt.Sprintf("%v; see `fx help %s`", err, command)})
	}
}

// fail reports an error in the form that the arguments ask for, even if they could not be parsed.
func fail(command string, arguments []string, err error) int {
	if end := slices.Index(arguments, "--"); end >= 0 {
		arguments = arguments[:end]
	}
	asJSON := slices.Contains(arguments, "--json")
	if command == "ask" {
		return (&ask.Command{JSON: asJSON, StreamJSON: slices.Contains(arguments, "--stream-json")}).Refuse(err)
	}
	output.Failure(command, asJSON, err)
	return 1
}

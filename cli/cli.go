// Package cli parses fx's command line and runs the command that it names. It is not an API.
//
// A command line goes through these steps:
//
//  1. [Run] answers the few that need no parser, such as --version.
//  2. grammar.go builds a kong parser from the table of commands.
//  3. arguments.go rewrites the forms that kong cannot express, such as a prompt without a command.
//  4. The command's struct, which kong has filled in, does the work in its Run method. That may
//     take a [supervisor.Options] or a [settings.Flags], which hold the global flags.
//     The interface also takes a [native.Markdown], whose package it cannot import.
//  5. errors.go reports a failure, as text or as JSON.
//
// To add a command, write its struct in a package below internal/cmd, and add a row to grammar.go
// and an example to help.go.
package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/alecthomas/kong"

	"github.com/fx/fx/cli/internal/acp"
	"github.com/fx/fx/cli/internal/cmd/batches"
	"github.com/fx/fx/cli/internal/cmd/hooks"
	"github.com/fx/fx/cli/internal/cmd/mcp"
	"github.com/fx/fx/cli/internal/cmd/sessions"
	"github.com/fx/fx/cli/internal/cmd/worker"
	"github.com/fx/fx/cli/internal/cmd/worktree"
	"github.com/fx/fx/cli/internal/cmdline"
	"github.com/fx/fx/cli/internal/headless"
	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/cli/internal/tui/native"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/storage/credentials"
	"github.com/fx/fx/storage/settings"
	"github.com/fx/fx/supervisor"
	"github.com/fx/fx/supervisor/remote"
)

// Run carries out a command line, without the program's name, and returns the exit status.
func Run(arguments []string) int { return run(mainProgram{arguments: arguments}, arguments) }

func run(p program, arguments []string) int {
	// These are answered without the cost of building a parser.
	switch {
	case isOnly(arguments, "--version"), isOnly(arguments, "-v"):
		fmt.Println(supervisor.Version)
		return 0
	case isOnly(arguments, remote.Flag):
		// Another fx has started this process to run a turn in the background.
		return remote.Main()
	case isOnly(arguments, acp.LoginFlag):
		arguments = []string{"acp", acp.LoginFlag}
	case len(arguments) > 1 && arguments[0] == completeFlag:
		fmt.Print(complete(arguments[1:]))
		return 0
	}

	var flags globalFlags
	parser := newParser(&flags, arguments)
	parsed, err := parse(parser, arguments)
	if errors.Is(err, cmdline.ErrAnswered) {
		return 0
	}
	if err != nil {
		return reportUsageError(parsed, arguments, err)
	}

	if err := checkInput(arguments); err != nil {
		return reportError(commandName(parsed), arguments, err)
	}
	if name := commandName(parsed); !p.offers(name) {
		return reportError(name, arguments, errors.New("this program is only for fx to run; use fx itself"))
	}
	return dispatch(p, parsed, flags, arguments)
}

func isOnly(arguments []string, argument string) bool {
	return len(arguments) == 1 && arguments[0] == argument
}

// checkInput refuses what no command can work with.
func checkInput(arguments []string) error {
	if _, err := credentials.HostManaged(os.Environ()); err != nil {
		return err // FX_AUTH_MODE has an unknown value.
	}

	if slices.ContainsFunc(arguments, func(argument string) bool { return !utf8.ValidString(argument) }) {
		return &messages.Error{Code: messages.CodeInvalidPromptText, Message: "an argument is not UTF-8 text"}
	}
	return nil
}

// dispatch runs the command that was parsed, and returns the exit status.
func dispatch(p program, parsed *kong.Context, flags globalFlags, arguments []string) int {
	name := commandName(parsed)

	// These commands have exit statuses of their own, or need the parser.
	switch command := selectedCommand(parsed).(type) {
	case *headless.Command:
		return command.Execute(flags.options())
	case *headless.Draft:
		return command.Execute(name, flags.options())
	case *help:
		return Run(append(command.Command, "--help"))
	case *mcp.Command:
		if command.WantsHelp() {
			printFullHelp(parsed)
			return 0
		}
	}

	run := runMethodOf(p, parsed.Selected(), flags)
	if run == nil {
		panic("fx " + parsed.Command() + " has no Run method of a form that runMethodOf knows")
	}

	err := run()
	if err == nil {
		return 0
	}
	if errors.Is(err, output.ErrReported) {
		return exitFailure
	}
	if name == defaultCommand {
		name = "" // The user typed only "fx".
	}
	return reportError(name, arguments, withSuggestion(parsed, err))
}

// runMethodOf returns the Run method of a command, with the argument that it takes, or nil if it has
// none. Package cmdline says why this is not left to kong.
func runMethodOf(p program, node *kong.Node, flags globalFlags) func() error {
	switch command := node.Target.Addr().Interface().(type) {
	case interface{ Run() error }:
		return command.Run
	case interface {
		Run(supervisor.Options) error
	}:
		return func() error { return command.Run(flags.options()) }
	case batches.Subcommand:
		return func() error { return p.runBatch(command, flags.options()) }
	case *worker.Command:
		return func() error { return p.runWorker(command, flags.options()) }
	case interface {
		Run(supervisor.Options, native.Markdown) error
	}:
		return func() error { return command.Run(flags.options(), sessions.Markdown) }
	case interface{ Run(settings.Flags) error }:
		return func() error { return command.Run(flags.settings()) }
	case interface{ Run(*hooks.Command) error }:
		return func() error { return command.Run(enclosing[hooks.Command](node)) }
	case interface{ Run(*worktree.Command) error }:
		return func() error { return command.Run(enclosing[worktree.Command](node)) }
	}
	return nil
}

// enclosing returns the struct of the command that a subcommand belongs to.
func enclosing[Command any](node *kong.Node) *Command {
	if command, ok := node.Target.Addr().Interface().(*Command); ok {
		return command
	}
	return enclosing[Command](node.Parent)
}

// selectedCommand returns a pointer to the struct of the command that was parsed.
func selectedCommand(parsed *kong.Context) any {
	return parsed.Selected().Target.Addr().Interface()
}

// commandName returns the first word of the command, such as "session" for `fx session fork`.
func commandName(parsed *kong.Context) string {
	name, _, _ := strings.Cut(parsed.Command(), " ")
	return name
}

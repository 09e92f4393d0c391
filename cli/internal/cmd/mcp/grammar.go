package mcp

// This file parses the words after `fx mcp` or /mcp, with a kong parser of its own.

import (
	"context"
	"fmt"
	"slices"

	"github.com/alecthomas/kong"

	"github.com/fx/fx/cli/internal/cmdline"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/storage/settings"
)

// usage describes the grammar. It is shorter than kong's help, so that it also fits in the
// interactive interface.
const usage = `  list [--connect]                     list the servers; --connect tries each one
  add NAME COMMAND [ARGS...]           save a local server in your profile
  add --transport http|sse NAME URL    save a remote server in your profile
  remove NAME                          remove a server from your profile
  path                                 print the path of the profile's file
  auth NAME                            sign in to a remote server
  logout NAME                          sign out of it
  trust                                show what the project's .mcp.json would run
  trust approve|reject NAME            decide about one of the project's servers
  trust approve-all|reset              approve them all, or forget your decisions`

type grammar struct {
	List   list   `cmd:""`
	Add    add    `cmd:""`
	Remove remove `cmd:""`
	Path   path   `cmd:""`
	Auth   auth   `cmd:"" aliases:"login"`
	Logout logout `cmd:""`
	Trust  trust  `cmd:""`

	// These are short for `trust approve` and `trust reject`.
	Approve approve `cmd:"" hidden:""`
	Reject  reject  `cmd:"" hidden:""`
}

// subcommand is a leaf of the grammar, with its arguments filled in.
type subcommand interface {
	// run returns what to tell the user, which is at least one line unless there is an error.
	run(ctx context.Context, m Manager, servers settings.Servers) ([]string, error)
}

func newParser() *kong.Kong {
	return kong.Must(new(grammar), kong.Name("mcp"), kong.NoDefaultHelp())
}

// Verbs returns the names of the commands, for completion.
func Verbs() []string { return subcommandNames(newParser().Model.Node) }

func subcommandNames(group *kong.Node) []string {
	var names []string
	for _, command := range group.Children {
		if !command.Hidden {
			names = append(names, command.Name)
		}
	}
	return names
}

func parse(words []string) (subcommand, error) {
	if len(words) == 0 {
		return nil, usageError("name a command")
	}

	// Only list and add have flags. Anywhere else a word that starts with a hyphen is the name
	// of a server, which a project is free to choose.
	arguments := words
	if words[0] != "list" && words[0] != "add" {
		arguments = slices.Concat([]string{"--"}, words)
	}

	parser := newParser()
	if err := checkSubcommands(parser.Model.Node, words); err != nil {
		return nil, err
	}

	parsed, err := cmdline.Parse(parser, arguments)
	if err != nil {
		return nil, usageError(err.Error())
	}
	return parsed.Selected().Target.Addr().Interface().(subcommand), nil
}

// checkSubcommands refuses a word that should name a subcommand and does not. Kong would only call
// it an unexpected argument.
func checkSubcommands(group *kong.Node, words []string) error {
	if len(words) == 0 || len(group.Children) == 0 {
		return nil
	}

	word := words[0]
	for _, command := range group.Children {
		if command.Name == word || slices.Contains(command.Aliases, word) {
			return checkSubcommands(command, words[1:])
		}
	}

	suggestion := text.Suggest(word, subcommandNames(group))
	return usageError(fmt.Sprintf("%.40q is not a subcommand of fx %s%s", word, group.FullPath(), suggestion))
}

func usageError(problem string) error {
	const maxProblemBytes = 200
	return &messages.Error{
		Code:    messages.CodeInvalidArgs,
		Message: fmt.Sprintf("%s\nThe commands are:\n%s", text.Line(problem, maxProblemBytes), usage),
	}
}

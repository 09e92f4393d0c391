package cli

// This file reports a command line that could not be parsed, and a command that has failed.

import (
	"errors"
	"fmt"
	"slices"

	"github.com/alecthomas/kong"

	"github.com/fx/fx/cli/internal/headless"
	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/messages/wire"
)

const exitFailure = 1

// reportError prints an error and returns the exit status. It looks for --json in the arguments
// itself, so that a script gets JSON even if they could not be parsed.
func reportError(command string, arguments []string, err error) int {
	flags := arguments
	if end := slices.Index(arguments, "--"); end >= 0 {
		flags = arguments[:end]
	}
	asJSON := slices.Contains(flags, "--json")

	// `fx ask` has its own form of JSON, which scripts expect for errors too.
	if command == "ask" {
		ask := headless.Command{JSON: asJSON, StreamJSON: slices.Contains(flags, "--stream-json")}
		return ask.Refuse(err)
	}

	isStreamed := command == "batch" && slices.Contains(flags, "--stream-json")
	output.Failure(command, asJSON || isStreamed, err)
	return exitFailure
}

// reportUsageError explains why a command line could not be parsed, and returns the exit status.
func reportUsageError(parsed *kong.Context, arguments []string, err error) int {
	if parsed == nil {
		return reportError("", arguments, err)
	}

	command := commandName(parsed)
	switch command {
	case "":
		return reportNoCommand(parsed, err)
	case "ask":
		return reportError(command, arguments, &messages.Error{
			Code:    messages.CodeInvalidAskArgs,
			Message: err.Error() + "; see `fx help ask`. A prompt that starts with - goes after --",
		})
	}
	return reportError(command, arguments, &messages.Error{
		Code:    messages.CodeInvalidArgs,
		Message: fmt.Sprintf("%v; see `fx help %s`", withSuggestion(parsed, err), command),
	})
}

// reportNoCommand is for a command line in which kong has recognised no command.
func reportNoCommand(parsed *kong.Context, err error) int {
	// If kong accepted every argument, its error is only a long list of the commands.
	if parsed.Error == nil {
		err = errors.New("name a command")
	}

	// The full help would push the reason out of sight.
	const usage = "Usage: fx [flags] [COMMAND or PROMPT]. `fx help` lists the commands, and words after -- are a prompt"
	output.Complain("", err.Error()+"\n"+usage)
	return exitFailure
}

// withSuggestion adds "did you mean" to the error of a mistyped subcommand. Kong cannot do that
// where there is a default one: it reads `fx session frok` as `fx session show frok`.
func withSuggestion(parsed *kong.Context, err error) error {
	for _, step := range parsed.Path {
		group := step.Command
		if group == nil || group.DefaultCmd == nil {
			continue
		}
		following := parsed.Args[slices.Index(parsed.Args, group.Name)+1:]
		if len(following) == 0 {
			continue
		}

		var names []string
		for _, child := range group.Children {
			names = append(names, child.Name)
		}
		if text.ClosestName(following[0], names) != "" {
			return &messages.Error{
				Code:    wire.Coded(err).Code,
				Message: err.Error() + text.Suggest(following[0], names),
			}
		}
	}
	return err
}

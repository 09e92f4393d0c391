package cli

// This file has the parts of the help that kong, the parser library, cannot take from the commands'
// tags: the introduction and the examples.

import (
	"cmp"
	"strings"

	"github.com/alecthomas/kong"
)

const description = `A coding agent that cannot lose your work.

  fx                              start the interactive interface
  fx "fix the failing test"       start it with a first prompt
  fx -c, fx -r                    continue the latest conversation, or choose one
  fx ask "fix the failing test"   make one request, for scripts and pipes`

// help is `fx help`, which is another way to write --help.
type help struct {
	Command []string `arg:"" optional:""`
}

// examples has at least one line for each command. A line is shown in the help of its command, and
// in that of the command's parent.
const examples = `fx "fix the failing test"
fx --model openai/gpt-5.4 --effort high
fx resume last
fx ask "fix the failing test"
fx ask -c "now add a changelog entry"
fx ask --resume last --finish
fx ask --detach "upgrade the dependencies"
fx ask --worktree fix-login "fix the login"
fx ask --check "make test" --deadline 20m --max-cost 2 "fix the build"
git diff | fx ask --stdin --json "review this"
fx batch run tasks.jsonl --jobs 8 --check "make test" --max-cost 20
fx batch run tasks.jsonl --temporal build:7233 --remote git@example.com:app.git
fx batch status last --json
fx batch resume last --prompt-permissions
fx batch cancel last
fx batch apply last
fx batch remove last
fx batch list
fx worker --temporal build:7233 --remote git@example.com:app.git --jobs 8 --sandbox
fx acp --permission-mode ask --log-file acp.log
fx ps --json
fx send last "also update the changelog"
go test ./... 2>&1 | fx send last --agent reviewer -
fx watch last --stream-json
fx cancel last
fx sessions --all --search "rate limit" --limit 10
fx sessions prune --older-than 30d --dry-run
fx session last --json
fx session resume last
fx session export last > conversation.md
fx session fork last --at 2
fx session undo last --dry-run
fx session redo last
fx session rewind last --to 2
fx session diff last --turn 3 > turn.patch
fx session compact last --focus "the failing tests"
fx session recover 4itlgkxabwj4
fx session remove last
fx worktree list --json
fx worktree apply fix-login
fx worktree remove fix-login --force
fx terminal list --all
fx terminal logs s75fz7hlwt --follow
fx terminal attach s75fz7hlwt
fx terminal stop --all
fx permissions --json
fx permissions check shell '{"action":"run","command":"go test ./... | tail"}'
fx permissions remember deny shell '{"action":"run","command":"git push"}'
fx permissions revoke 1
fx workspace add ../library
fx mcp add files npx -y @modelcontextprotocol/server-filesystem .
fx hooks --json
fx hooks trust approve 3f9a1c07b2de
fx hooks trust reject 3f9a1c07b2de
fx hooks trust approve-all
fx hooks trust reset
fx review main --json
fx pr --create "mention the migration"
fx issue "the parser drops a last line without a newline"
fx login codex
fx logout codex
fx setup anthropic
fx teams my-team
fx provider ollama qwen3
fx usage --period 7d
fx credits --json
fx status --provider anthropic
fx doctor
fx doctor --connect --strict
fx models --provider ollama
fx upgrade --channel dev
fx completion fish > ~/.config/fish/completions/fx.fish
fx completion bash >> ~/.bashrc
fx help session fork`

// printHelp is kong's help, with the command's examples under its summary.
func printHelp(options kong.HelpOptions, parsed *kong.Context) error {
	command := parsed.Selected()
	if command != nil {
		if command.Detail != "" {
			command.Detail += "\n\n"
		}
		command.Detail += "Examples:\n\n" + strings.Join(examplesOf(parsed.Model.Node, command), "\n")
	}
	return kong.DefaultHelpPrinter(options, parsed)
}

// printFullHelp prints what --help would print for a command line.
func printFullHelp(parsed *kong.Context) {
	const onlySummary = false
	_ = parsed.PrintUsage(onlySummary) // There is nowhere to report a failure to print.
}

// examplesOf returns the examples of a command and of its subcommands, indented.
func examplesOf(root, command *kong.Node) []string {
	var lines []string
	for line := range strings.Lines(examples) {
		_, arguments, _ := strings.Cut(line, "fx ")
		shown := exampleCommand(root, strings.Fields(arguments))
		if shown == command || shown.Parent == command {
			lines = append(lines, "  "+strings.TrimSpace(line))
		}
	}
	return lines
}

// exampleCommand returns the command that an example's arguments select. It returns the root if the
// parser was built without that command.
func exampleCommand(root *kong.Node, arguments []string) *kong.Node {
	startsWithPromptOrFlag := strings.HasPrefix(arguments[0], `"`) || isFlag(arguments[0])
	if startsWithPromptOrFlag {
		return cmp.Or(childNamed(root, defaultCommand), root)
	}

	node := root
	for _, argument := range arguments {
		child := childNamed(node, argument)
		if child == nil {
			break
		}
		node = child
	}
	return cmp.Or(node.DefaultCmd, node)
}

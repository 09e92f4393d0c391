package cli

import (
	"cmp"
	"strings"

	"github.com/alecthomas/kong"
)

// examples are shown in the help of the longest command that they start with, and in that of its parent.
const examples = `fx "fix the failing test"
fx --model openai/gpt-5.4 --effort high
fx resume last
fx ask "fix the failing test"
fx ask -c "now add a changelog entry"
fx ask --resume last --finish
fx ask --detach "upgrade the dependencies"
git diff | fx ask --stdin --json "review this"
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
fx session undo last
fx session compact last
fx session recover 4itlgkxabwj4
fx session remove last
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
fx models --provider ollama
fx upgrade --channel dev
fx completion fish > ~/.config/fish/completions/fx.fish
fx completion bash >> ~/.bashrc
fx help session fork`

// helpWithExamples puts them under the summary.
func helpWithExamples(options kong.HelpOptions, parsed *kong.Context) error {
	node := cmp.Or(parsed.Selected(), parsed.Model.Node)
	var lines []string
	for line := range strings.Lines(examples) {
		_, words, _ := strings.Cut(line, "fx ")
		for named := commandOf(parsed.Model.Node, strings.Fields(words)); named != nil; named = named.Parent {
			if named == node {
				lines = append(lines, "  "+strings.TrimSpace(line))
			}
		}
	}
	if node.Parent != nil {
		node.Detail = strings.TrimLeft(node.Detail+"\n\n", "\n") + "Examples:\n\n" + strings.Join(lines, "\n")
	}
	return kong.DefaultHelpPrinter(options, parsed)
}

// commandOf follows the words that name commands, and then takes the default.
func commandOf(node *kong.Node, words []string) *kong.Node {
	for _, child := range node.Children {
		if len(words) > 0 && child.Name == words[0] {
			return commandOf(child, words[1:])
		} else if child.Name == "shell" && strings.ContainsAny(words[0], `"-`) {
			return child
		}
	}
	return cmp.Or(node.DefaultCmd, node)
}

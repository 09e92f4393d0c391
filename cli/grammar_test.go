package cli

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/shell"

	"github.com/fx/fx/cli/internal/cmdline"
	"github.com/fx/fx/cli/internal/headless"
)

// split reads a command line as a shell would.
func split(t *testing.T, line string) []string {
	t.Helper()
	words, err := shell.Fields(line, nil)
	if err != nil {
		t.Fatal(err)
	}
	return words
}

func TestEveryCommandHasAnExampleThatParses(t *testing.T) {
	hasExample := map[string]bool{}
	for line := range strings.Lines(examples) {
		_, arguments, _ := strings.Cut(line, "fx ")
		arguments, _, _ = strings.Cut(arguments, " >")

		parser := newFullParser()
		parsed, err := parse(parser, split(t, arguments))
		if err != nil || parsed.Selected() != exampleCommand(parser.Model.Node, strings.Fields(arguments)) {
			t.Fatalf("%s is not an example of its command: %v", line, err)
		}
		hasExample[parsed.Selected().Path()] = true
	}

	for _, command := range newFullParser().Model.Leaves(true) {
		if !hasExample[command.Path()] {
			t.Errorf("fx %s has no example", command.Path())
		}
	}
}

func TestOnlyTheNamedCommandIsBuilt(t *testing.T) {
	for line, want := range map[string]string{"": "shell", "-c": "shell", "ask hello": "ask"} {
		got := commandsFor(split(t, line))
		if len(got) != 1 || got[0].name != want {
			t.Errorf("fx %s builds %d commands, want only %s", line, len(got), want)
		}
	}
}

func TestHelpNeedsNoRequiredArguments(t *testing.T) {
	arguments := split(t, "sessions prune --help")
	parser := newParser(new(globalFlags), arguments)
	parser.Stdout = io.Discard

	if _, err := parse(parser, arguments); !errors.Is(err, cmdline.ErrAnswered) {
		t.Errorf("got %v", err)
	}
}

func TestTheDefaultCommandIsAdded(t *testing.T) {
	tests := []struct {
		line       string
		noTerminal bool
		want       string
	}{
		{line: "", want: "shell"},
		{line: "hello", want: "shell hello"},
		{line: "check the status", want: "shell check the status"},
		{line: "--model status", want: "shell --model status"},
		{line: "-- status", want: "shell -- status"},
		{line: "'fix it'", noTerminal: true, want: "shell 'fix it'"},

		{line: "--resume", want: "shell --resume=last"},
		{line: "--resume --read-only", want: "shell --resume=last --read-only"},
		{line: "--resume abc", want: "shell --resume abc"},
		{line: "--resume -Ab3dE6gH9jK", want: "shell --resume -Ab3dE6gH9jK"},
		{line: "--resume-last", want: "shell --resume=last"},
		{line: "--resume-abc", want: "shell --resume-id=abc"},
		{line: "--resume-id abc", want: "shell --resume-id abc"},
		{line: "--resume-id=abc", want: "shell --resume-id=abc"},

		{line: "--help", want: "--help"},
		{line: "--read-only status", want: "--read-only status"},
		{line: "balance", want: "balance"},
		{line: "statu", want: "statu"},
		{line: "hello", noTerminal: true, want: "hello"},
	}
	root := newFullParser().Model.Node
	for _, test := range tests {
		got := addDefaultCommand(root, split(t, test.line), func() bool { return !test.noTerminal })
		if !slices.Equal(got, split(t, test.want)) {
			t.Errorf("fx %s becomes %q, want %s", test.line, got, test.want)
		}
	}
}

func TestWordsMoveBehindTheFlags(t *testing.T) {
	tests := map[string]string{
		"ask fix --json it":            "ask --json -- fix it",
		"ask fix --model m it":         "ask --model=m -- fix it",
		"ask fix -- --json":            "ask -- fix --json",
		"session -Ab3dE6gH9jK --json":  "session --json -- -Ab3dE6gH9jK",
		"send -Ab3dE6gH9jK go on":      "send -- -Ab3dE6gH9jK go on",
		"session -- -Ab3dE6gH9jK":      "session -- -Ab3dE6gH9jK",
		"session --id --b3dE6gH9jK":    "session --id=--b3dE6gH9jK",
		"ask -full-access go":          "ask -full-access -- go",
		"ask -":                        "ask -- -",
		"ask --model":                  "ask --model",
		"ask --model --json":           "ask --model --json",
		"sessions --search -x":         "sessions --search=-x",
		"session fork last --at 2":     "session fork last --at=2",
		"mcp add s npx --add-dir x --": "mcp add s npx --add-dir x --",
	}
	root := newFullParser().Model.Node
	for line, want := range tests {
		got := moveWordsLast(root, split(t, line))
		if !slices.Equal(got, split(t, want)) {
			t.Errorf("fx %s becomes %q, want %s", line, got, want)
		}
	}
}

func TestCompletion(t *testing.T) {
	tests := map[string]string{
		"sess":                     "sessions session",
		"help sess":                "sessions session",
		"--model status sess":      "sessions session",
		"session f":                "fork",
		"session l":                "last",
		"session fork ''":          "last",
		"session fork last ''":     "",
		"session fork --a":         "--add-dir --at",
		"permissions --session ''": "last",
		"usage --period ''":        "today 7d 30d month",
		"update --channel ''":      "stable dev",
		"status --provider anth":   "anthropic",
		"mcp l":                    "list logout",
	}
	for line, want := range tests {
		var got []string
		for offer := range strings.Lines(complete(split(t, line))) {
			word, _, _ := strings.Cut(offer, "\t")
			got = append(got, word)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("fx %s offers %q, want %q", line, got, want)
		}
	}
}

func TestEveryCommandCanBeRun(t *testing.T) {
	const omitHidden = false

	for _, command := range newFullParser().Model.Leaves(omitHidden) {
		switch command.Target.Addr().Interface().(type) {
		case *headless.Command, *headless.Draft, *help: // These have a case in dispatch.
		default:
			if runMethodOf(mainProgram{}, command, globalFlags{}) == nil {
				t.Errorf("fx %s has no Run method of a form that runMethodOf knows", command.Path())
			}
		}
	}
}

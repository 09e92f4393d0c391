package cli

import (
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"mvdan.cc/sh/v3/shell"
)

func wholeGrammar() *kong.Kong { return newParser(new(globals), []string{"--help"}) }

func TestEveryCommandHasAnExampleThatParses(t *testing.T) {
	shown := map[string]bool{}
	for line := range strings.Lines(examples) {
		_, command, _ := strings.Cut(line, "fx ")
		command, _, _ = strings.Cut(command, " >")
		words, err := shell.Fields(command, nil)
		if err != nil {
			t.Fatal(err)
		}
		parser := wholeGrammar()
		root := parser.Model.Node
		parsed, err := parser.Parse(wordsLast(root, withCommand(root, words)))
		if err != nil || parsed.Selected() != commandOf(root, strings.Fields(command)) {
			t.Fatalf("%s is not an example of its command: %v", line, err)
		}
		shown[parsed.Selected().Path()] = true
	}
	for _, command := range wholeGrammar().Model.Leaves(true) {
		if !shown[command.Path()] {
			t.Errorf("fx %s has no example", command.Path())
		}
	}
}

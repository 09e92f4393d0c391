// Package slash is the table of slash commands, and the parsing of a line that holds one. Package
// tui runs the commands.
package slash

import (
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/fx/fx/cli/internal/tui/fuzzy"
	"github.com/fx/fx/messages/text"
)

// Command describes a slash command.
type Command struct {
	Name    string
	Aliases []string
	// Usage shows the arguments. It is empty if there are none, and starts with a bracket if they
	// are optional.
	Usage    string
	Category string
	Needs    Need
	About    string
}

// Need is what a command cannot run without.
type Need int

// These are the needs.
const (
	// Conversation is an open conversation. It is the zero value, since most commands need one.
	Conversation Need = iota
	// IdleConversation is a conversation in which no work is going on.
	IdleConversation
	// Nothing is for a command that also works when no conversation could be opened.
	Nothing
)

// Names returns the command's name, and then its aliases.
func (c Command) Names() []string { return append([]string{c.Name}, c.Aliases...) }

// NeedsArguments reports whether the command cannot run without arguments.
func (c Command) NeedsArguments() bool { return c.Usage != "" && c.Usage[0] != '[' }

// IsCommand reports whether a line starts with a word such as /help. A path does not count, and
// the word need not be a command that exists.
func IsCommand(line string) bool {
	word := line
	if end := strings.IndexAny(line, " \n"); end >= 0 {
		word = line[:end]
	}
	return strings.HasPrefix(word, "/") && !strings.ContainsAny(word[1:], "/.")
}

// Find returns the command that a line starts with.
func Find(line string) (Command, bool) {
	word, _ := CutWord(line)
	name := strings.ToLower(strings.TrimPrefix(word, "/"))

	for _, c := range Commands {
		if c.Name == name || slices.Contains(c.Aliases, name) {
			return c, true
		}
	}
	return Command{}, false
}

// Unknown returns the message for a line whose command does not exist. Others are the names of the user's
// own commands.
func Unknown(line string, others ...string) string {
	word, _ := CutWord(line)

	var names []string
	for _, c := range Commands {
		names = append(names, c.Names()...)
	}
	names = append(names, others...)

	// A slip of one letter is likelier than an abbreviation.
	closest := text.ClosestName(strings.TrimPrefix(word, "/"), names)
	if best, _ := fuzzy.New(names).Best(strings.TrimPrefix(word, "/"), 1); closest == "" && len(best) > 0 {
		closest = names[best[0]]
	}

	advice := "/help lists them."
	if closest != "" {
		advice = "did you mean /" + closest + "?"
	}
	return fmt.Sprintf("there is no command %s; %s To send it as a prompt, start with a space",
		text.Line(word, 40), advice)
}

// CutWord returns the first word of a line, and the rest without the space around it.
func CutWord(line string) (word, rest string) {
	line = strings.TrimSpace(line)

	end := strings.IndexAny(line, " \t\n")
	if end < 0 {
		return line, ""
	}
	return line[:end], strings.TrimSpace(line[end:])
}

// SplitWords splits a line as a shell would. It honours quotes, and expands nothing. A line that a
// shell would refuse is split at its spaces.
func SplitWords(line string) []string {
	var words []string
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(line)) {
		if err != nil {
			return strings.Fields(line)
		}

		var plain strings.Builder
		for _, part := range word.Parts {
			written := line[part.Pos().Offset():part.End().Offset()]
			unquoted, _ := Unquote(written)
			plain.WriteString(unquoted)
		}
		words = append(words, plain.String())
	}
	return words
}

// Unquote removes a pair of single or double quotes around a string, if it has one.
func Unquote(s string) (string, bool) {
	last := len(s) - 1
	if last > 0 && s[0] == s[last] && (s[0] == '"' || s[0] == '\'') {
		return s[1:last], true
	}
	return s, false
}

package cli

// This file rewrites a command line before kong, the parser library, sees it. The default command
// is "shell", which starts the interactive interface and takes an optional first prompt.

import (
	"cmp"
	"slices"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"
	"golang.org/x/term"

	"github.com/fx/fx/messages/text"
)

// normalize rewrites a command line into a form that kong's grammar can express. For example,
//
//	fx "fix it" --resume    becomes    fx shell --resume=last -- "fix it"
func normalize(root *kong.Node, arguments []string) []string {
	hasTerminal := func() bool { return term.IsTerminal(syscall.Stdin) }
	return moveWordsLast(root, addDefaultCommand(root, arguments, hasTerminal))
}

// addDefaultCommand puts the default command in front of a command line that names no other, and
// spells out its short forms of --resume. It returns any other command line as it is.
func addDefaultCommand(root *kong.Node, arguments []string, hasTerminal func() bool) []string {
	start := childNamed(root, defaultCommand)
	if start == nil {
		return arguments // The parser was built for another command, which the first argument names.
	}

	rewritten := []string{defaultCommand}
	inPrompt := false
	for i := 0; i < len(arguments); i++ {
		argument := arguments[i]
		rest := arguments[i+1:]
		if argument == "--" {
			return append(rewritten, arguments[i:]...)
		}

		asksForHelp := argument == "-h" || argument == "--help"
		if !inPrompt && (asksForHelp || meansCommand(root, argument, hasTerminal)) {
			return arguments
		}

		if resume, ok := expandResume(argument, rest); ok {
			rewritten = append(rewritten, resume)
			continue
		}

		rewritten = append(rewritten, argument)
		switch {
		case !isFlag(argument):
			inPrompt = true
		case len(rest) > 0 && valueFlag(start, argument) != nil:
			rewritten = append(rewritten, rest[0])
			i++
		}
	}
	return rewritten
}

// meansCommand reports whether a word is the name of a command, or may be a mistyped one. This
// keeps `fx stauts` from going to a model as a prompt.
func meansCommand(root *kong.Node, word string, hasTerminal func() bool) bool {
	if isFlag(word) || strings.ContainsAny(word, " \t\n") {
		return false
	}

	for _, command := range root.Children {
		if text.OneEditApart(command.Name, word) || slices.Contains(command.Aliases, word) {
			return true
		}
	}

	// The interface cannot start without a terminal, so the word cannot be its prompt.
	return !hasTerminal()
}

// expandResume rewrites --resume-last, and --resume without a value, as --resume=last, and
// --resume-ID as --resume-id=ID. It returns false for any other argument. The arguments that follow
// this one are in rest.
func expandResume(argument string, rest []string) (string, bool) {
	hasValue := len(rest) > 0 && !isFlag(rest[0])
	if argument == "--resume-last" || (argument == "--resume" && !hasValue) {
		return "--resume=last", true
	}

	id, ok := strings.CutPrefix(argument, "--resume-")
	isSpelledOut := id == "id" || strings.HasPrefix(id, "id=")
	if !ok || isSpelledOut {
		return "", false
	}
	return "--resume-id=" + id, true
}

// moveWordsLast moves the words of a command that takes any number of them, such as those of a
// prompt, behind its flags. People write the two in any order, but kong wants the words in one run.
//
// It also joins each flag to its value with "=", because only then does kong accept a value that
// starts with a hyphen. An id that starts with one goes last too, with the words that follow it.
func moveWordsLast(root *kong.Node, arguments []string) []string {
	node := root
	// front collects the names of the commands and the flags, which go before the words.
	var front, words []string

	for i := 0; i < len(arguments); i++ {
		argument := arguments[i]
		rest := arguments[i+1:]
		takesWords := len(node.Positional) == 1 && node.Positional[0].IsSlice()

		switch {
		case takesWords && node.Positional[0].Passthrough:
			// The command parses the rest itself, as `fx mcp` does.
			return append(front, arguments[i:]...)

		case argument == "--":
			return withWords(front, append(words, rest...))

		case len(rest) > 0 && valueFlag(node, argument) != nil:
			front = append(front, joinValue(argument, rest[0])...)
			i++

		case isFlag(argument) && argument != "-": // A lone hyphen is a word: it means standard input.
			front = append(front, argument)

		case takesWords, len(words) > 0, isHyphenID(argument):
			words = append(words, argument)

		default:
			front = append(front, argument)
			node = cmp.Or(childNamed(node, argument), node)
		}
	}
	return withWords(front, words)
}

// joinValue returns a flag and its value as one argument, unless the value looks like a long flag.
// In that case the user has probably forgotten the real value, and kong says so.
func joinValue(flag, value string) []string {
	// Kong takes no "=" after a short flag.
	looksLikeLongFlag := strings.HasPrefix(value, "--") && isFlag(value)
	if looksLikeLongFlag || !strings.HasPrefix(flag, "--") {
		return []string{flag, value}
	}
	return []string{flag + "=" + value}
}

func withWords(front, words []string) []string {
	if len(words) == 0 {
		return front
	}
	return slices.Concat(front, []string{"--"}, words)
}

func isFlag(argument string) bool {
	return strings.HasPrefix(argument, "-") && !isHyphenID(argument)
}

// isHyphenID reports whether an argument is one of the original fx's ids that starts with a hyphen.
// Those are twelve random characters of base64. No flag of that length has a capital or a digit.
func isHyphenID(argument string) bool {
	const (
		idLength   = 12
		notInFlags = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
		characters = notInFlags + "abcdefghijklmnopqrstuvwxyz-_"
	)

	hasIDForm := len(argument) == idLength && strings.Trim(argument, characters) == ""
	return hasIDForm && argument[0] == '-' && strings.ContainsAny(argument, notInFlags)
}

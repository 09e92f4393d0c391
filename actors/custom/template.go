package custom

// This file fills in a command's template. That is first cut into text and inserted commands, and only
// then are the placeholders replaced, in one pass. So text in an argument is never taken for a command
// or for another placeholder.

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/fx/fx/messages/config"
)

const (
	maxInsertedCommands = 32
	// maxInsertedBytes is the most that one of them may have before it is filled in.
	maxInsertedBytes = 8 << 10
	// maxListed is how many names of arguments a command may have, and how many skills an agent.
	maxListed = 64
)

var errTooLarge = errors.New("with its arguments it is larger than 8 MiB")

// insertedPattern captures a command in one of its two groups: a fence opened with ```!, or !`…` at
// the start of a line or after white space.
var insertedPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("(?ms)^[ \t]*```!(.*?)```|(?:^|[ \t])!`([^`\n]+)`")
})

// placeholderPattern captures the backslashes before a "$", and what follows it.
var placeholderPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(\\*)\$(ARGUMENTS\[\d+\]|\d+|\{\w+\}|[A-Za-z_][\w-]*)`)
})

// A piece is some text, or the line of an inserted command.
type piece struct {
	text      string
	isCommand bool
}

// values are what the placeholders of one invocation stand for.
type values struct {
	// typed is all that follows the command's name, and words is the same as a shell would split it.
	typed string
	words []string
	// names are the names of the words, in order.
	names     []string
	variables map[string]string
	// preface goes before the text as it is.
	preface string

	// usedAll says that the template has $ARGUMENTS, and positions has each N for which it has $N.
	usedAll   bool
	positions []int
	// size is how many bytes have been put in so far.
	size int
}

// A value is what one placeholder stands for.
type value struct {
	text string
	// words is set for $ARGUMENTS, which is several words where a shell would take several.
	words []string
	isAll bool
	// isArgument is false for a variable, which the user has not typed.
	isArgument bool
}

func (v *values) expand(template string) ([]piece, error) {
	if len(v.names) > maxListed {
		return nil, fmt.Errorf("it names more than %d arguments", maxListed)
	}

	var pieces []piece
	if v.preface != "" {
		pieces = append(pieces, piece{text: v.preface + "\n\n"})
	}
	addText := func(s string) {
		pieces = append(pieces, piece{text: v.replace(s, func(found value) string { return found.text })})
	}

	matches := insertedPattern().FindAllStringSubmatchIndex(template, -1)
	if len(matches) > maxInsertedCommands {
		return nil, fmt.Errorf("it inserts more than %d commands", maxInsertedCommands)
	}

	done := 0
	for _, match := range matches {
		start := match[0] + strings.IndexAny(template[match[0]:], "!`")
		addText(template[done:start])
		done = match[1]

		// The group that has not matched is at -1.
		line, err := v.commandLine(strings.TrimSpace(template[max(match[2], match[4]):max(match[3], match[5])]))
		if err != nil {
			return nil, err
		}
		if line != "" {
			pieces = append(pieces, piece{text: line, isCommand: true})
		}
	}
	addText(template[done:])

	if v.size > config.MaxPromptBytes {
		return nil, errTooLarge
	}
	if !v.usedAll && v.typed != "" {
		pieces = append(pieces, piece{text: "\n\nARGUMENTS: " + v.typed})
	}
	return pieces, nil
}

// replace puts what render returns in the place of each placeholder that has a value.
func (v *values) replace(s string, render func(value) string) string {
	return placeholderPattern().ReplaceAllStringFunc(s, func(match string) string {
		backslashes, name, _ := strings.Cut(match, "$")
		name, rest := v.cutName(name)

		switch {
		case name == "":
			return match
		case backslashes == `\` && name[0] != '{':
			return match[1:]
		}

		found, ok := v.lookUp(name)
		v.size += len(found.text)
		if !ok || v.size > config.MaxPromptBytes {
			return match
		}
		return backslashes + render(found) + rest
	})
}

// cutName finds the placeholder that a word starts with, such as "issue" in "issue-notes". The name is
// empty if there is none.
func (v *values) cutName(word string) (name, rest string) {
	if word[0] == '{' || word[len(word)-1] == ']' || unicode.IsDigit(rune(word[0])) {
		return word, ""
	}

	for end := len(word); end > 0; end = strings.LastIndexByte(word[:end], '-') {
		if slices.Contains(v.names, word[:end]) {
			return word[:end], word[end:]
		}
	}
	if rest, ok := strings.CutPrefix(word, "ARGUMENTS"); ok {
		return "ARGUMENTS", rest
	}
	return "", ""
}

func (v *values) lookUp(name string) (value, bool) {
	if name == "ARGUMENTS" {
		v.usedAll = true
		return value{text: v.typed, words: v.words, isAll: true, isArgument: true}, true
	}
	if name[0] == '{' {
		variable, ok := v.variables[strings.Trim(name, "{}")]
		return value{text: variable}, ok
	}

	position := slices.Index(v.names, name)
	isNamed := position >= 0
	if !isNamed {
		var err error
		position, err = strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(name, "ARGUMENTS["), "]"))
		if err != nil {
			return value{}, false
		}
		v.positions = append(v.positions, position)
	}

	if position >= len(v.words) {
		return value{isArgument: true}, isNamed
	}
	return value{text: v.words[position], isArgument: true}, true
}

// countsFromOne reports whether the template seems to take $1 for the first argument, as older ones do.
func (v *values) countsFromOne() bool {
	return v.typed != "" && !v.usedAll && slices.Contains(v.positions, 1) && !slices.Contains(v.positions, 0)
}

func (v *values) withVariables(s string) string {
	for name, variable := range v.variables {
		s = strings.ReplaceAll(s, "${"+name+"}", variable)
	}
	return s
}

// SplitArguments splits at white space, honours a shell's quotes and backslashes, and expands nothing. If a
// quote is not closed, it is an apostrophe, and the text is split at white space alone.
func SplitArguments(typed string) []string {
	var (
		words   []string
		word    strings.Builder
		inWord  bool
		quote   rune
		escaped bool
	)

	for _, r := range typed + " " {
		switch {
		case escaped:
			// A backslash before an ordinary character, as in a regular expression, is meant.
			if !strings.ContainsRune(`"'\ `, r) {
				word.WriteByte('\\')
			}
			word.WriteRune(r)
			escaped = false
		case r == '\\' && quote != '\'':
			escaped = true
			inWord = true
		case quote != 0 && r == quote:
			quote = 0
		case quote == 0 && (r == '"' || r == '\''):
			quote = r
			inWord = true
		case quote != 0 || !unicode.IsSpace(r):
			word.WriteRune(r)
			inWord = true
		case inWord:
			words = append(words, word.String())
			word.Reset()
			inWord = false
		}
	}

	if inWord {
		return strings.Fields(typed)
	}
	return words
}

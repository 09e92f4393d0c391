package shellscan

// A word is "computed" if the line itself makes its value, from the output of commands that are judged on
// their own. The value is not known, but it tells the model nothing that those commands could not print.
// That sets it apart from a variable of the environment, which may hold a secret.
//
// This file finds the places in a command where any such value is harmless: it cannot become a program, a
// path, an option that matters, or arithmetic, which a shell evaluates as code.

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// withoutHarmlessValues returns a command's arguments with an empty, known word in place of each one whose
// value cannot matter. The table then judges the rest.
func withoutHarmlessValues(program string, arguments []word) []word {
	replaced := slices.Clone(arguments)
	for i, w := range arguments {
		if !w.known && isHarmlessAt(program, arguments, i) {
			replaced[i] = word{known: true}
		}
	}
	return replaced
}

func isHarmlessAt(program string, arguments []word, i int) bool {
	w := arguments[i]
	if w.isPipe {
		return wordList("diff cmp comm").has(program)
	}
	if !w.computed {
		return false
	}

	switch program {
	case "echo", "basename", "dirname":
		return true
	case "printf":
		format := arguments[0]
		return format.known && !hasDash(format.text) && formatsOnlyText(format.text)
	case "test":
		return comparesText(arguments)
	case "[":
		return comparesText(arguments[:len(arguments)-1]) && arguments[len(arguments)-1].known
	case "grep", "egrep", "fgrep":
		return isPatternAt(arguments, i, "-c -h -i -l -n -o -q -r -s -v -w -x -E -F -H -I -L -P")
	case "rg":
		return isPatternAt(arguments, i, "-c -i -l -n -o -q -s -v -w -x -F -H -I -N -P -S")
	}
	return false
}

// comparesText reports whether the arguments of test are "-n A", "-z A", "A = B" or "A != B". Their number
// decides how test reads them, so no word may split.
func comparesText(arguments []word) bool {
	isOperator := func(w word, operators wordList) bool { return w.known && operators.has(w.text) }

	switch {
	case slices.ContainsFunc(arguments, func(w word) bool { return w.maySplit }):
		return false
	case len(arguments) == 2:
		return isOperator(arguments[0], "-n -z")
	case len(arguments) == 3:
		return isOperator(arguments[1], "= == !=")
	}
	return false
}

// isPatternAt reports whether a search surely takes an argument as its pattern. Flags are the program's
// options that take no value. Any other option could take the word, or supply a pattern and make it a file.
func isPatternAt(arguments []word, i int, flags wordList) bool {
	isFlag := func(w word) bool {
		name, _, hasValue := strings.Cut(w.text, "=")
		selectsFiles := hasValue && wordList("--include --exclude --exclude-dir --glob --type").has(name)
		return w.known && (flags.has(w.text) || isGroupOf(w.text, flags) || selectsFiles)
	}
	isOtherOption := func(w word) bool { return hasDash(w.text) && !isFlag(w) }

	before := arguments[:i]
	isAnnounced := i > 0 && before[i-1].known && wordList("-e --").has(before[i-1].text)
	if isAnnounced {
		before = before[:i-1]
	}

	pattern := arguments[i]
	mayBeOption := !isAnnounced && !pattern.startsWithoutDash
	if pattern.maySplit || mayBeOption || slices.ContainsFunc(arguments[i+1:], isOtherOption) {
		return false
	}
	return !slices.ContainsFunc(before, func(w word) bool { return !isFlag(w) })
}

// namePattern matches the patterns of grep whose matches have only letters, digits and underscores. To
// grep -P, the match starts after a \K.
var namePattern = sync.OnceValue(func() *regexp.Regexp {
	const character = `(\w|\\w|\[(a-z|A-Z|0-9|_)+\])`
	return regexp.MustCompile(`^\^?(([\w ]|\\s|[*+])+\\K)?(` + character + `[*+]?)+$`)
})

// printsNames reports whether a word is an unquoted "$(grep -o PATTERN FILE)" that gives only names. Unlike
// most output, these cannot be options.
func printsNames(source *syntax.Word) bool {
	substitution, ok := source.Parts[0].(*syntax.CmdSubst)
	if !ok || len(source.Parts) != 1 || len(substitution.Stmts) != 1 {
		return false
	}

	// A redirection could add error messages to the output.
	statement := substitution.Stmts[0]
	call, ok := statement.Cmd.(*syntax.CallExpr)
	if !ok || len(statement.Redirs) > 0 || len(call.Args) != 4 {
		return false
	}

	// Only single quotes leave the pattern as it is written.
	pattern, ok := call.Args[2].Parts[0].(*syntax.SglQuoted)
	if !ok || pattern.Dollar || len(call.Args[2].Parts) != 1 {
		return false
	}

	printsMatches := call.Args[0].Lit() == "grep" && wordList("-o -oE -Eo -oP -Po").has(call.Args[1].Lit())
	return printsMatches && isSimpleName(call.Args[3].Lit()) && namePattern().MatchString(pattern.Value)
}

// isNumberRange reports whether a word is like {1..5}.
func isNumberRange(source *syntax.Word) bool {
	inner, opens := strings.CutPrefix(source.Lit(), "{")
	inner, closes := strings.CutSuffix(inner, "}")
	return opens && closes && strings.Contains(inner, "..") && madeOf(inner, digits+".")
}

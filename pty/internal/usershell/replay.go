package usershell

// This file writes the script that gives one command what it needs of a snapshot: the variables, aliases,
// functions and options that the user's start-up files set up, which fx has captured once. The command runs
// in a shell that reads the script in place of those files.
//
// Parsing all that nvm or oh-my-zsh define takes several times as long as a short command, and most
// commands use none of it. So a command gets only the aliases and variables that it names, and those
// that they name in turn. A function can reach anything by a name that it computes, so a command that
// names one gets everything.

import (
	"maps"
	"slices"
	"strings"
)

// These commands read the script from descriptor 3, and then run their first argument. The eval is needed
// so that the user's aliases are defined before the command is parsed.
const (
	runCommand = `exec 3<&-; __fx_command=$1; shift; eval "$__fx_command"`

	// Bash 3 cannot source a pipe.
	bashReplay = `if ((BASH_VERSINFO > 3)); then . /dev/fd/3; else eval "$(</dev/fd/3)"; fi 2>/dev/null; ` + runCommand
)

// inspectingCommands can use or list definitions that a line does not name.
var inspectingCommands = []string{"source", "eval", "alias", "declare", "typeset", "functions", "compgen"}

// replayCommand returns the command that reads a script, and then runs $1.
func (s *snapshot) replayCommand() string {
	if !s.zsh {
		return bashReplay
	}

	// Functions that are defined under emulate keep its options, which are the ones that they were written for.
	var options strings.Builder
	for _, option := range s.options {
		options.WriteString(" -o " + option)
	}
	return "emulate zsh" + options.String() + ` -c '. /dev/fd/3' 2>/dev/null; ` + runCommand
}

// scriptFor returns the script for a command. It is empty if the command needs none.
func (s *snapshot) scriptFor(command string) string {
	needed := selection{snapshot: s, variables: map[string]string{}, aliases: map[string]string{}}
	needed.addNamedIn(command)

	functions := s.exportedFunctions + s.exports
	if needed.everything {
		needed.variables = maps.Clone(s.variables)
		needed.aliases = s.aliases
		functions += s.functions
	}

	// A line may use a name for itself. Debian's zsh has a table "key", with which `for key in` would fail.
	for word := range strings.FieldsFuncSeq(command, endsAssignedName) {
		if hasAttributes(needed.variables[word]) {
			delete(needed.variables, word)
		}
	}

	var script strings.Builder
	writeSorted(&script, needed.variables)

	switch {
	case functions == "":
	case s.zsh:
		// Even a clean zsh has aliases, and refuses a function with the name of one.
		script.WriteString("unalias -m '*'\n" + functions)
	default:
		// Bash parses some functions only with extglob, whether or not the start-up files have left that on.
		script.WriteString("shopt -s extglob\n" + functions + "shopt -u extglob\n")
	}

	// The aliases come last, since the code of the functions has them expanded already.
	if !s.zsh {
		writeBashOptions(&script, s.options, len(needed.aliases) > 0 || needed.everything)
	}
	writeSorted(&script, needed.aliases)
	return script.String()
}

func writeSorted(script *strings.Builder, definitions map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(definitions)) {
		script.WriteString(definitions[name])
	}
}

func writeBashOptions(script *strings.Builder, options []string, hasAliases bool) {
	// Without this option, a bash that is not interactive ignores aliases.
	if hasAliases {
		options = append(slices.Clip(options), "expand_aliases")
	}
	if len(options) > 0 {
		script.WriteString("shopt -s " + strings.Join(options, " ") + "\n")
	}
}

// selection is the part of a snapshot that a command needs.
type selection struct {
	snapshot   *snapshot
	variables  map[string]string
	aliases    map[string]string
	everything bool
}

// addNamedIn adds what some code names. It does not parse the code, so a name in a string counts too.
func (n *selection) addNamedIn(code string) {
	if sourcesAFile(code) {
		n.everything = true
	}

	for word := range strings.FieldsFuncSeq(code, endsWord) {
		if n.snapshot.isFunction[word] || slices.Contains(inspectingCommands, word) {
			n.everything = true
		}
		n.add(word, n.snapshot.aliases, n.aliases)
	}

	for name := range strings.FieldsFuncSeq(code, endsName) {
		n.add(name, n.snapshot.variables, n.variables)
	}
}

// add copies a definition, if there is one, and then adds what its value names.
func (n *selection) add(name string, from, to map[string]string) {
	code, exists := from[name]
	if _, added := to[name]; !exists || added || n.everything {
		return
	}
	to[name] = code

	_, value, _ := strings.Cut(code, "=")
	n.addNamedIn(value)
}

func endsWord(r rune) bool { return strings.ContainsRune(" \t\n;&|()<>{}'\"`\\=$", r) }

func endsAssignedName(r rune) bool { return strings.ContainsRune(" \t\n;&|()=", r) }

// hasAttributes reports whether the code of a variable makes it more than a plain string.
func hasAttributes(code string) bool {
	_, flags, _ := strings.Cut(code, " ")
	return strings.HasPrefix(flags, "-") && !strings.HasPrefix(flags, "-- ")
}

func endsName(r rune) bool {
	isInName := r == '_' || r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z'
	return !isInName
}

// dotCommand matches "." where it is a command, and not the current folder.
var dotCommand = lazyPattern("(^|[\n;&|({!`'\"\\\\]|\\b(if|then|else|do|builtin|command))[ \t]*\\.[ \t]+[^-|&;<> \t]")

func sourcesAFile(code string) bool {
	return strings.Contains(code, ". ") && dotCommand().MatchString(code)
}

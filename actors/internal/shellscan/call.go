package shellscan

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// This file turns a simple command, such as "CI=1 go test ./...", into a Command. A command is
// routine if it may run without a review, and otherwise it gets a concern that says why not. What
// cannot be worked out at all is reported with a.doubt, which marks the line as not understood.

// environment is what a program gets besides its arguments. A wrapper hands its own on to the
// command that it runs.
type environment struct {
	// dirs are the folders that the program may run in. There are several after a cd that may fail.
	dirs []string
	// input is the here-document or here-string on standard input, or nil.
	input *syntax.Redirect
	// parent is the index of the command that runs the program, or NoCommand.
	parent int
	// hasRiskyVariable says that the line sets a variable, such as PATH, that may change what the
	// program does.
	hasRiskyVariable bool
}

// followCall follows a simple command: its assignments, its words and the program that they name.
func (a *analysis) followCall(call *syntax.CallExpr, redirects []*syntax.Redirect, dirs []string) outcome {
	// The file names in a pipe are for the program, not for substitutions among its words.
	inputIsFileNames := a.inputIsFileNames
	a.inputIsFileNames = false

	if setsOrdinaryVariables(call) {
		a.trackAssignments(call, dirs)
		return stayIn(dirs)
	}

	harmless := a.followAssignments(call.Assigns, dirs)
	wasGuessed := a.hazards.guessed
	words := a.expandWords(call.Args, dirs)
	if len(words) == 0 {
		if !harmless {
			a.doubt("it sets a variable: %s", sourceOf(call))
		}
		return stayIn(dirs)
	}

	// Expanding "$?" or the like notes that a path may rest on a guessed value. These programs make no path
	// of it, so that note is taken back.
	if takesAnyNumber.has(words[0].text) && !slices.ContainsFunc(call.Args, runsCommands) {
		a.hazards.guessed = wasGuessed
	}

	a.inputIsFileNames = inputIsFileNames
	index := len(a.result.Commands)
	a.addCommand(words, environment{
		dirs:             dirs,
		input:            firstHereText(redirects),
		parent:           NoCommand,
		hasRiskyVariable: !harmless,
	})

	a.addRedirectedScript(words[0].text, redirects, index, dirs)

	if words[0].text == "cd" {
		return a.followCd(words[1:], dirs)
	}
	return stayIn(dirs)
}

// takesAnyNumber lists the programs that are often given "$?" or "$(nproc)", and make no path of it.
const takesAnyNumber wordList = "echo printf exit test [ make gmake ninja cmake ctest cargo go pytest"

// runsCommands reports whether a word has a substitution other than "$(nproc)" and the like, for which
// placeholderValues has a stand-in.
func runsCommands(source *syntax.Word) (found bool) {
	syntax.Walk(source, func(node syntax.Node) bool {
		if substitution, ok := node.(*syntax.CmdSubst); ok && placeholderValues[sourceOf(substitution)] == "" {
			found = true
		}
		return !found
	})
	return found
}

// followCd returns the folders that the shell may be in after a cd.
func (a *analysis) followCd(arguments []word, dirs []string) outcome {
	hasKnownTarget := len(arguments) == 1 && arguments[0].known && !hasDash(arguments[0].text)
	if !hasKnownTarget {
		a.doubt("it changes to a folder that is not known")
		return stayIn(dirs)
	}

	// With a shell option, cd takes a name that is no folder for the variable of that name.
	if a.variableDoubt != "" && !a.existsInAny(dirs, arguments[0].text) {
		a.doubt("it changes to a folder that is not known")
	}

	// The path is cleaned because cd resolves ".." by name, without following links.
	var targets []string
	for _, dir := range dirs {
		targets = append(targets, filepath.Clean(absolute(dir, arguments[0].text)))
	}
	return outcome{onSuccess: union(targets), onFailure: dirs}
}

// addCommand adds the command that words spell, and then any commands that it runs.
func (a *analysis) addCommand(words []word, env environment) {
	if len(words) == 0 {
		return
	}
	executable := words[0]
	if !executable.known {
		a.doubt("it runs a program that is not known: %s", executable.text)
	}

	program := filepath.Base(executable.text)
	arguments := words[1:]
	var optionConcern string
	if program == "git" {
		git := parseGitOptions(arguments, env.dirs)
		arguments = git.rest
		env.dirs = git.dirs
		optionConcern = git.concern
	}

	// The command takes its place first, so that it comes before the commands that it runs.
	index := len(a.result.Commands)
	a.result.Commands = append(a.result.Commands, Command{
		Text:    joinWords(words),
		Plain:   strings.TrimSpace(program + " " + joinWords(arguments)),
		Class:   Unknown,
		Certain: !env.hasRiskyVariable && allKnown(words),
		Wrapper: env.parent,
	})
	env.parent = index
	wrapping := a.unwrap(program, arguments, env)

	command := &a.result.Commands[index]
	switch {
	case !isTrustedLocation(executable.text):
		command.Concern = executable.text + " is not a known program"
	case env.hasRiskyVariable:
		command.Concern = "a variable is set that can change what it does"
	case optionConcern != "":
		command.Concern = optionConcern
	case wrapping == transparentWrapper, program == "cd":
		command.Class = Passes
	case wrapping == opaqueWrapper:
		command.Concern = "it runs another program in a way that is not routine"
	default:
		arguments = withoutHarmlessValues(program, arguments)
		command.Class, command.Concern = a.classify(program, arguments, index, env.dirs)

		// A confined program loses its temporary folder when the line ends.
		mayBeInline := command.Class == Unknown && !a.hazards.inBackground
		command.Inline = mayBeInline && runsInlineProgram(program, arguments, env.input)
	}

	// An inline program imports from its folder. Its interpreter is not among the files that it uses.
	if command.Inline {
		a.addPath(".", pathContext{use: Named, command: index, dirs: env.dirs})
		words = append([]word{{text: program, known: true}}, words[1:]...)
	}
	if command.Class == Unknown {
		a.addMentions(words, index, env.dirs)
	}
}

// isTrustedLocation reports whether an executable can be taken for the program of its name. That
// holds for one that is found on the PATH or in a system folder, and for a developer tool in a
// place where projects keep those.
func isTrustedLocation(executable string) bool {
	relative, hasDotSlash := strings.CutPrefix(executable, "./")
	dir, name := filepath.Split(relative)
	if hasDotSlash && dir == "" {
		// Any other ./name is an arbitrary script, even if it is called ls.
		return name == "gradlew" || name == "mvnw"
	}

	switch dir {
	case "", "/bin/", "/usr/bin/":
		return true
	case "node_modules/.bin/", ".venv/bin/", "venv/bin/", "bin/":
		return isDeveloperTool(name) || name == "python3" && dir != "bin/"
	}
	return false
}

// These options come before git's subcommand.
const (
	gitOptionsWithValue wordList = "-C -c --git-dir --work-tree --namespace --config-env"
	harmlessGitOptions  wordList = "--no-pager -P --no-optional-locks"
)

// gitOptions is the effect of the options before git's subcommand.
type gitOptions struct {
	// rest is the subcommand with its arguments.
	rest []word
	// dirs are the folders that git may run in, after any -C.
	dirs []string
	// concern names the last option that is not routine, if there is one.
	concern string
}

func parseGitOptions(arguments []word, dirs []string) gitOptions {
	git := gitOptions{rest: arguments, dirs: dirs}
	for len(git.rest) > 0 {
		option := git.rest[0].text
		// The routine table lists --version as if it were a subcommand.
		if !hasDash(option) || option == "--version" {
			break
		}
		git.rest = git.rest[1:]

		var value word
		if gitOptionsWithValue.has(option) && len(git.rest) > 0 {
			value = git.rest[0]
			git.rest = git.rest[1:]
		}

		switch {
		case option == "-C" && value.known:
			git.dirs = absoluteFromEach(git.dirs, value.text)
		case !harmlessGitOptions.has(option):
			git.concern = "git's option " + option + " is not routine"
		}
	}
	return git
}

func absoluteFromEach(dirs []string, path string) []string {
	paths := make([]string, len(dirs))
	for i, dir := range dirs {
		paths[i] = absolute(dir, path)
	}
	return paths
}

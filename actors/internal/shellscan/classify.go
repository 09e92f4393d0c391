package shellscan

import (
	"slices"
	"strings"
	"sync"
)

// This file looks a command up in the routine table (routine.go), which lists the commands that may
// run without a review. Each entry of the table is one acceptable form of a command. A concern is
// the reason why no entry accepts a command.

// entriesByProgram indexes the routine table. It is built on first use, to keep start-up fast.
var entriesByProgram = sync.OnceValue(func() map[string][]*entry {
	index := map[string][]*entry{}
	for _, group := range routineTable {
		for i := range group {
			programs, _, _ := strings.Cut(group[i].command, " ")
			for program := range strings.SplitSeq(programs, "|") {
				index[program] = append(index[program], &group[i])
			}
		}
	}
	return index
})

// isDeveloperTool reports whether a program builds, tests or formats a project, so that the
// project may have its own copy of it.
func isDeveloperTool(program string) bool {
	// The table has git among such tools, but no project has its own copy of git.
	if program == "git" {
		return false
	}
	return slices.ContainsFunc(entriesByProgram()[program], func(e *entry) bool {
		return e.class == Develops && e.use == MaybeWritten
	})
}

// classify returns the class of the first entry that accepts a command, and records the paths
// among its arguments. If no entry does, it returns Unknown and the concern. Index is the
// command's place in the result.
func (a *analysis) classify(program string, arguments []word, index int, dirs []string) (Class, string) {
	if altersFiles(program, arguments) {
		return a.classifyAlteration(program, arguments, index, dirs)
	}
	program, arguments = normalizePython(program, arguments)

	concern := "it is not in the routine list"
	for _, e := range entriesByProgram()[program] {
		rest, ok := e.cutSubcommand(arguments)
		if !ok {
			continue
		}

		rest = e.splitGroups(rest)
		concern = a.checkArguments(e, rest, dirs)
		if concern == "" {
			a.addArgumentPaths(e, rest, index, dirs)
			a.hazards.delayed = a.hazards.delayed || e.mayTakeLong(program)
			return e.class, ""
		}
		if e.class == Reads {
			// The command is not routine, but read rules must still see its files.
			a.addArgumentPaths(e, rest, index, dirs)
		}
	}
	return Unknown, concern
}

// mayTakeLong holds for builds, searches and the programs that wait.
func (e *entry) mayTakeLong(program string) bool {
	return e.use == MaybeWritten || e.use == Searched || wordList("sleep tail find du").has(program)
}

// normalizePython turns "python3.12" into "python", and "python -m pytest" into "pytest".
func normalizePython(program string, arguments []word) (string, []word) {
	version, ok := strings.CutPrefix(program, "python")
	if !ok || !madeOf(version, digits+".") {
		return program, arguments
	}

	rest := skipPythonOptions(arguments)
	if len(rest) > 1 && rest[0].text == "-m" && isPythonTool(rest[1].text) {
		return rest[1].text, rest[2:]
	}
	return "python", arguments
}

// skipPythonOptions drops the leading options that only affect warnings, buffering and caches. A warning's
// category may not have a dot, since Python would import its module.
func skipPythonOptions(arguments []word) []word {
	for len(arguments) > 1 && allKnown(arguments[:2]) {
		next := readOption(arguments, "-W -X")
		isAlone := next.name != "" && strings.HasPrefix(arguments[0].text, next.name)
		setsWarnings := next.name == "-W" && madeOf(next.value.text, alphanumerics+":")
		setsMode := next.name == "-X" && wordList("dev utf8 faulthandler").has(next.value.text)

		isHarmless := wordList("-B -b -bb -u").has(arguments[0].text) || isAlone && (setsWarnings || setsMode)
		if !isHarmless {
			break
		}
		arguments = arguments[next.length:]
	}
	return arguments
}

// isPythonTool reports whether a module is the Python tool of the same name. A module with the name
// of any other program, as in "python -m go", has nothing to do with that program.
func isPythonTool(module string) bool {
	return module != "python" && slices.ContainsFunc(pythonTools, func(e entry) bool {
		programs, _, _ := strings.Cut(e.command, " ")
		return slices.Contains(strings.Split(programs, "|"), module)
	})
}

// cutSubcommand returns the arguments after the entry's subcommand, such as "mod tidy" in
// "go mod tidy". It reports false if they do not start with that subcommand.
func (e *entry) cutSubcommand(arguments []word) ([]word, bool) {
	for _, alternatives := range strings.Fields(e.command)[1:] {
		if len(arguments) == 0 {
			return nil, false
		}
		if !slices.Contains(strings.Split(alternatives, "|"), arguments[0].text) {
			return nil, false
		}
		arguments = arguments[1:]
	}
	return arguments, true
}

// splitGroups turns "-qam" into "-q -a -m", for an entry that lists its options and has each of those.
func (e *entry) splitGroups(arguments []word) []word {
	var split []word
	for i, argument := range arguments {
		if argument.text == "--" {
			return append(split, arguments[i:]...)
		}

		isValue := len(split) > 0 && e.textOptions.has(split[len(split)-1].text)
		if isValue || !argument.known || !e.isGroup(argument.text) {
			split = append(split, argument)
			continue
		}
		for _, letter := range argument.text[1:] {
			split = append(split, word{text: "-" + string(letter), known: true})
		}
	}
	return split
}

// isGroup reports whether an argument is several allowed options, of which only the last takes a text.
func (e *entry) isGroup(argument string) bool {
	if !isGroupOf(argument, e.allowed) {
		return false
	}
	takesText := func(letter rune) bool { return e.textOptions.has("-" + string(letter)) }
	return !strings.ContainsFunc(argument[1:len(argument)-1], takesText)
}

// isGroupOf reports whether an argument joins one-letter options of a list, as "-fv" does.
func isGroupOf(argument string, options wordList) bool {
	isUnlisted := func(letter rune) bool { return letter == '-' || !options.has("-"+string(letter)) }
	return len(argument) > 2 && hasDash(argument) && !strings.ContainsFunc(argument[1:], isUnlisted)
}

// position is what the words before an argument say about it. For most arguments, that is nothing.
type position struct {
	// valueOf is the one of textOptions or globOptions whose value the argument is, or "".
	valueOf string
	// afterOptions says that a "--" has ended the options.
	afterOptions bool
	// doubtful says that the word which the fields above rest on may be the value of the option before
	// it. In "grep -ie -e file" it is, and in "grep -in -e pattern" it is not.
	doubtful bool
}

// mayBeOption reports whether a word in this position is an option if it looks like one.
func (p position) mayBeOption() bool {
	return p.valueOf == "" && !p.afterOptions
}

// positions returns the position of each argument. In both "grep -e -e file" and "grep -- -e file",
// the last -e is the pattern, and so file is not the value of an option.
func (e *entry) positions(arguments []word) []position {
	positions := make([]position, len(arguments))

	var current position
	for i, argument := range arguments {
		positions[i] = current

		mayBeValue := i > 0 && e.mayTakeNextWord(arguments[i-1].text)

		var next position
		switch {
		case current.afterOptions:
			next = current
		case current.valueOf != "" && !e.listOptions.has(current.valueOf):
			// The argument is a value, whatever it looks like.
		case argument.text == "--":
			next = position{afterOptions: true, doubtful: mayBeValue}
		case e.textOptions.has(argument.text), e.globOptions.has(argument.text):
			next = position{valueOf: argument.text, doubtful: mayBeValue}
		}
		current = next
	}
	return positions
}

// mayTakeNextWord reports whether an argument could be an option whose value is the next word. An
// entry does not list all such options, and they can be grouped or shortened, so any option could be
// one. The exception is an entry that allows only the options that it lists.
func (e *entry) mayTakeNextWord(argument string) bool {
	hasItsValue := hasTwoDashes(argument) && strings.Contains(argument, "=")
	return e.allowed == "" && hasDash(argument) && !hasItsValue
}

// checkArguments returns the reason why an entry does not accept the arguments, or "" if it does.
func (a *analysis) checkArguments(e *entry, words []word, dirs []string) string {
	args := commandArgs{
		exists:      func(path string) bool { return a.existsInAny(dirs, path) },
		isPlainFile: func(path string) bool { return a.isPlainFile(dirs, path) },
	}

	positions := e.positions(words)
	for i, w := range words {
		// A word whose value is not known could be a forbidden option. The exception is the
		// placeholder for the file names that find or xargs adds.
		acceptable := w.known || (w.foundFiles && e.takesFoundFiles)
		if !acceptable {
			return "the value of " + w.text + " is not known"
		}

		name, _, _ := strings.Cut(w.text, "=")
		looksLikeOption := hasDash(name) && name != "-"
		isText := e.textOptions.has(positions[i].valueOf)
		// Options are checked even after "--", because npm and cargo pass those on to another program.
		if looksLikeOption && !e.acceptsOption(name, isText) {
			return "its option " + name + " is not routine"
		}

		args.all = append(args.all, w.text)
		isOption := looksLikeOption && !positions[i].afterOptions
		if !isOption && !isText {
			args.operands = append(args.operands, w.text)
		}
	}

	if e.check != nil && !e.check(args) {
		return "with these arguments it is not routine"
	}

	if e.rearranges != nil && e.rearranges(args) {
		a.hazards.rearranges = true
	}
	return ""
}

// isPlainFile reports whether a path is a regular file from each of the folders, and is no link to one.
func (a *analysis) isPlainFile(dirs []string, path string) bool {
	return all(dirs, func(dir string) bool {
		return a.isFileInAny([]string{dir}, path) && a.checkTarget(target{dir: dir, name: path}) == ""
	})
}

func (a *analysis) existsInAny(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool {
		_, found := a.files.Resolve(absolute(dir, path))
		return found
	})
}

// acceptsOption reports whether a routine command may have an option. A word that only looks like
// one, as the message in "git commit -m -x" does, need not be allowed but must not be forbidden.
func (e *entry) acceptsOption(option string, isText bool) bool {
	return !mayMeanAny(option, e.forbidden) && (e.allowed == "" || isText || e.allowed.has(option))
}

func mayMeanAny(given string, list wordList) bool {
	return slices.ContainsFunc(strings.Fields(string(list)), func(listed string) bool { return mayMean(given, listed) })
}

// mayMean reports whether a program could take the given option for the listed one. Programs
// parse options in different ways, so every common way counts.
func mayMean(given, listed string) bool {
	// A listed "-Z*" stands for every option that starts with "-Z".
	if prefix, ok := strings.CutSuffix(listed, "*"); ok && strings.HasPrefix(given, prefix) {
		return true
	}

	// A single letter can be one of several: "-rf" holds "-f".
	if len(listed) == 2 {
		return !hasTwoDashes(given) && strings.Contains(optionLetters(given), listed[1:])
	}

	// A long option can be shortened: "--out" means "--output".
	isLongOption := hasTwoDashes(given) && given != "--"
	if isLongOption && strings.HasPrefix(listed, given) {
		return true
	}

	// The number of dashes may not matter: "--exec" means "-exec".
	return strings.TrimLeft(listed, "-") == strings.TrimLeft(given, "-")
}

// optionLetters returns the letters and digits after an option's dash: "rf" for "-rf./x".
func optionLetters(option string) string {
	afterDash := option[1:]
	rest := strings.TrimLeft(afterDash, alphanumerics)
	return strings.TrimSuffix(afterDash, rest)
}

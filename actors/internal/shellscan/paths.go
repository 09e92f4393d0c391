package shellscan

import (
	"path/filepath"
	"slices"
	"strings"
)

// This file finds the paths among a command's arguments. It does not know each program's syntax,
// so it records whatever could be a path. A false path can only make the policy stricter.
//
// An entry is the row of the routine table (routine.go) that matches the command. It says what the
// command does with its paths, and which options have values that are not paths. A "reader" is a
// command that changes nothing, such as cat or grep.

// maxGroupedOptions is how many one-letter options may come before an attached value.
const maxGroupedOptions = 5

// pathContext says how the paths that are being recorded are used.
type pathContext struct {
	use Use
	// command is the index of the command that uses them, or NoCommand.
	command int
	// dirs are the folders that the command may run in.
	dirs []string
	// operandsAreFiles says that the command takes no script or pattern among its operands.
	operandsAreFiles bool
	// onlyFiles says that the name of a folder is no mention.
	onlyFiles bool

	// These become the fields of the same names in [Path].
	overwrites bool
	source     string
	moves      bool
	passedOver bool
}

func (c pathContext) withUse(use Use) pathContext {
	c.use = use
	return c
}

// absolute returns path as seen from dir. The result is not cleaned, because where ".." leads
// depends on the links before it.
func absolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return strings.TrimSuffix(dir, "/") + "/" + path
}

// addArgumentPaths records the folder and the arguments of a command that matches an entry.
func (a *analysis) addArgumentPaths(e *entry, arguments []word, command int, dirs []string) {
	if e.noPaths {
		return
	}

	// The programs that show files and also take a script, such as sed and jq, all have a check.
	context := pathContext{
		use:              e.use,
		command:          command,
		dirs:             dirs,
		operandsAreFiles: e.check == nil,
		overwrites:       e.overwrites,
	}

	folder := context
	folder.passedOver = e.namesWhatItSearches(arguments)
	a.addCurrentFolder(folder)

	positions := e.positions(arguments)
	for i, argument := range arguments {
		position := positions[i]
		if !position.afterOptions || position.doubtful {
			a.addSelectedFiles(e.globOf(arguments[i:]), context)
		}

		name, _, _ := strings.Cut(argument.text, "=")
		isListedOption := position.mayBeOption() && (e.textOptions.has(name) || e.globOptions.has(name))
		isText := e.textOptions.has(position.valueOf) && !hasDash(name)
		isListedValue := (isText || e.globOptions.has(position.valueOf)) && !position.doubtful

		switch {
		case !argument.known, isListedOption, isListedValue:
			// There is no path to record.
		case e.use != Output:
			a.addPathsIn(argument.text, context)
		case !hasDash(name):
			// A command that creates files, such as touch, takes each operand whole as a path.
			a.addPath(argument.text, context)
			if e.makesFolders {
				a.addNewFolder(argument.text, dirs)
			}
			if e.renames {
				a.addPath(argument.text, context.withUse(Shown))
			}
		}
	}
}

func (a *analysis) addNewFolder(path string, dirs []string) {
	for _, dir := range dirs {
		resolved, _ := a.files.Resolve(absolute(dir, path))
		a.hazards.folders = append(a.hazards.folders, resolved)
	}
}

// globOf returns the pattern that the first of the words gives to one of globOptions, or "". That
// option may be grouped or shortened, as in "-ig *.pem" and "--inc=*.pem".
func (e *entry) globOf(words []word) string {
	switch {
	case !hasDash(words[0].text):
		return ""
	case e.globOptions.has(words[0].text) && len(words) > 1:
		// The -name of find is one option, although it has a single dash.
		return words[1].text
	}

	// To rg, "-g=*.pem" is the same as "-g*.pem".
	return strings.TrimPrefix(readOption(words, e.globOptions).value.text, "=")
}

// addCurrentFolder records the folder that a command runs in. Builds and searches use it without
// being given it.
func (a *analysis) addCurrentFolder(context pathContext) {
	switch context.use {
	case MaybeWritten, Searched:
		a.addPath(".", context)
	case Output:
		// Only the files that the command names are written.
	default:
		a.addPath(".", context.withUse(Named))
	}
}

// addPath records a path as seen from each folder that the shell may be in.
func (a *analysis) addPath(path string, context pathContext) {
	const streams wordList = "/dev/null /dev/stdin /dev/stdout /dev/stderr"
	if path == "" || streams.has(path) && context.use != Altered {
		return
	}

	for _, dir := range context.dirs {
		a.steps++
		if a.outOfSteps() {
			a.doubt("it is too long to follow")
			return
		}

		written := absolute(dir, path)
		resolved, found := a.files.Resolve(written)
		// A path that is going to be written need not exist, so only a reader's path can be missing.
		missing := !found && context.use.isReadOperand()
		if missing && !a.mattersIfMissing(path, context) {
			continue
		}
		a.result.Paths = append(a.result.Paths, Path{
			Real:       resolved,
			Written:    filepath.Clean(written),
			Use:        context.use,
			Command:    context.command,
			Missing:    missing,
			Overwrites: context.overwrites,
			Source:     context.source,
			Moves:      context.moves,
			passedOver: context.passedOver,
		})

		if context.use == Altered || context.overwrites {
			a.noteDestruction(&a.result.Paths[len(a.result.Paths)-1], found)
		}
	}
}

// mattersIfMissing reports whether a reader's argument is recorded although no such file exists.
// Most such arguments are patterns or numbers. The exceptions are those of a program that takes
// only files, as cat does, and those that lead into the home folder.
func (a *analysis) mattersIfMissing(path string, context pathContext) bool {
	if context.use == Named {
		return false
	}
	isFileOperand := context.use == Shown && context.operandsAreFiles
	return isFileOperand || strings.HasPrefix(path, a.home+"/")
}

// addPathsIn records every part of an argument that could be a path.
func (a *analysis) addPathsIn(argument string, context pathContext) {
	for _, candidate := range pathCandidates(argument, context.use) {
		// Either the shell or the program may expand a tilde.
		if rest, ok := strings.CutPrefix(candidate, "~"); ok {
			candidate = a.home + "/" + rest
		}
		// Many programs read further arguments from @file.
		candidate = strings.TrimPrefix(candidate, "@")
		a.addPath(candidate, context)

		// A formatter or a linter can print the file that it is given.
		if context.use == MaybeWritten {
			mention := context.withUse(Mentioned)
			mention.onlyFiles = true
			a.addMention(candidate, mention)
		}
	}
}

// pathCandidates returns the value of an option, the items of a list, and the whole argument.
func pathCandidates(argument string, use Use) []string {
	isSeparator := func(r rune) bool { return strings.ContainsRune("=,: ", r) }
	candidates := strings.FieldsFunc(argument, isSeparator)

	if hasDash(argument) {
		option := candidates[0]
		candidates = candidates[1:]
		if !hasTwoDashes(option) {
			candidates = append(candidates, attachedValues(option)...)
		}
	}

	// For a reader, a lone slash is a delimiter, as in "cut -d/", or part of a pattern.
	if use.isReadOperand() && !hasTwoDashes(argument) {
		candidates = slices.DeleteFunc(candidates, func(candidate string) bool {
			return madeOf(candidate, "/")
		})
	}

	if !slices.Contains(candidates, argument) {
		candidates = append(candidates, argument)
	}
	return candidates
}

// attachedValues returns what could be the value in a short option such as "-rf.env". Any of the
// letters may be the one that takes a value.
func attachedValues(option string) []string {
	letters := optionLetters(option)

	var values []string
	for n := 1; n <= min(len(letters), maxGroupedOptions); n++ {
		value := option[1+n:]
		if value != "" {
			values = append(values, value)
		}
	}
	return append(values, strings.TrimLeft(option, "-"+alphanumerics))
}

// addSelectedFiles records what a pattern such as *.pem or .e* selects for reading. Only a pattern
// for hidden names is expanded. Any other is taken as the name that it spells without its stars,
// which is enough to recognise a kind of credential file.
func (a *analysis) addSelectedFiles(pattern string, context pathContext) {
	isExclusion := strings.HasPrefix(pattern, "!")
	if pattern == "" || isExclusion {
		return
	}

	name := filepath.Base(pattern)
	for _, dir := range context.dirs {
		paths := []string{filepath.Join(dir, strings.ReplaceAll(name, "*", ""))}
		if isHidden(name) && name != ".*" {
			paths = append(paths, a.files.Glob(escapeGlob(dir)+"/"+name)...)
		}

		for _, path := range paths {
			resolved, _ := a.files.Resolve(path)
			a.result.Paths = append(a.result.Paths, Path{
				Real:    resolved,
				Written: path,
				Use:     Shown,
				Command: context.command,
				Missing: true, // It comes from a pattern, so it may not be a real path.
			})
		}
	}
}

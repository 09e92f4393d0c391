package shellscan

import (
	"path/filepath"
	"slices"
	"strings"
)

// This file finds the commands that one program runs for the user, as in "sudo make install",
// "npx tsc", "sh -c 'ls'" and "find -exec wc {} +". Such a program is a wrapper.
//
// Its command is listed on its own, so that the user's permission rules can match it, and so that it
// can be found routine: safe enough to run without a review. Where the command cannot be worked out,
// a.doubt marks the whole line as not understood.

const unknownFolders = "it runs a command in folders that are not known"

// wrapping says what a program adds to the commands that it runs.
type wrapping int

const (
	// notWrapper is a program that does work of its own, and is judged by the routine table.
	notWrapper wrapping = iota
	// transparentWrapper adds no power to its command, so only that command needs judging.
	transparentWrapper
	// opaqueWrapper can change what its command does, as sudo does. It is never routine.
	opaqueWrapper
)

func transparentIf(condition bool) wrapping {
	if condition {
		return transparentWrapper
	}
	return opaqueWrapper
}

// prefixWrapper describes a program that runs the command that follows its own arguments.
type prefixWrapper struct {
	// transparent says that it adds no power to the command while it has only safeOptions.
	transparent bool
	safeOptions wordList
	// optionsWithValue lists every option that takes a value, whether or not it is safe.
	optionsWithValue wordList
	// scriptOptions are those whose value is a script, which takes the place of the command.
	scriptOptions wordList
	// dirOptions are those whose value is the folder in which the command runs.
	dirOptions wordList
	// rootOptions are those whose value is the command's root folder. With changesRoot, the operand is.
	rootOptions wordList
	changesRoot bool
	// loginOptions make the command run in the home folder of another user.
	loginOptions wordList
	// operands is the number of operands before the command, such as timeout's duration.
	operands int
	// setsVariables says that it accepts NAME=value before the command.
	setsVariables bool
	// appendsInput says that it adds the words of its input to the command.
	appendsInput bool
}

var prefixWrappers = map[string]prefixWrapper{
	"command": {transparent: true},
	"exec":    {transparent: true, optionsWithValue: "-a"},
	"nice":    {transparent: true, safeOptions: "-n", optionsWithValue: "-n --adjustment"},
	"time":    {transparent: true, safeOptions: "-p -v", optionsWithValue: "-o -f --output --format"},
	"stdbuf": {
		transparent:      true,
		safeOptions:      "-oL -eL -o0 -e0",
		optionsWithValue: "-i -o -e --input --output --error",
	},
	"env": {
		transparent:      true,
		optionsWithValue: "-u -C -S --unset --chdir --split-string",
		scriptOptions:    "-S --split-string",
		dirOptions:       "-C --chdir",
		setsVariables:    true,
	},
	"timeout": {
		transparent:      true,
		safeOptions:      "-s -k --foreground",
		optionsWithValue: "-s -k --signal --kill-after",
		operands:         1,
	},
	"xargs": {
		transparent: true,
		safeOptions: "-0 -r -n -n1 -P",
		optionsWithValue: "-n -P -I -d -L -s -a -E -e? -i? -l? --max-args --max-procs --max-chars " +
			"--delimiter --arg-file --process-slot-var",
		appendsInput: true,
	},

	// These are never routine. They are listed so that rules see the commands that they run.
	"builtin": {},
	"busybox": {},
	"chroot":  {optionsWithValue: "--groups --userspec", operands: 1, changesRoot: true},
	"doas":    {optionsWithValue: "-a -u -C"},
	"ionice":  {optionsWithValue: "-c -n --class --classdata"},
	"nohup":   {},
	"setsid":  {},
	"strace":  {optionsWithValue: "-a -b -e -o -p -s -u -E -I -O -P -S -U -X"},
	"taskset": {operands: 1},
	"flock": {
		optionsWithValue: "-w -E -c --wait --timeout --conflict-exit-code --command",
		scriptOptions:    "-c --command",
		operands:         1,
	},
	"sudo": {
		optionsWithValue: "-a -c -u -g -h -p -C -D -R -T -U -r -t --user --group --host --prompt " +
			"--close-from --chdir --chroot --command-timeout --other-user --role --type",
		dirOptions:    "-D --chdir",
		rootOptions:   "-R --chroot",
		loginOptions:  "-i --login",
		setsVariables: true,
	},
}

// launcher is a command that runs one of a project's own tools.
type launcher struct {
	command string
	// downloads says that it fetches a package of the tool's name if the project lacks the tool.
	downloads bool
	// optionsWithValue and dirOptions mean the same as in prefixWrapper.
	optionsWithValue wordList
	dirOptions       wordList
}

var launchers = []launcher{
	{command: "npx", downloads: true, optionsWithValue: "-p --package"},
	{command: "bunx", downloads: true, optionsWithValue: "-p --package"},
	{command: "npm exec", downloads: true, optionsWithValue: "--package"},
	{command: "pnpm exec"},
	{command: "yarn exec"},
	{command: "bundle exec"},
	{
		command: "uv run",
		optionsWithValue: "-f -i -p -w -C -P --python --with --with-editable --with-requirements " +
			"--extra --group --package --project --env-file --directory",
		dirOptions: "--directory",
	},
	{command: "poetry run"},
	{command: "pipenv run"},
	{command: "pdm run"},
	{command: "hatch run"},
}

// unwrap adds the commands that a program runs, if it runs any, and says what kind of wrapper it is.
func (a *analysis) unwrap(program string, arguments []word, env environment) wrapping {
	if a.nesting >= maxNesting {
		a.doubt("it is nested too deeply")
		return opaqueWrapper
	}
	a.nesting++
	defer func() { a.nesting-- }()

	text := program + " " + joinWords(arguments) + " "
	if strings.HasPrefix(text, "command -v ") { // This only looks a program up.
		return notWrapper
	}
	if wrapper, ok := prefixWrappers[program]; ok {
		return a.unwrapPrefix(wrapper, arguments, env)
	}
	for _, launcher := range launchers {
		if strings.HasPrefix(text, launcher.command+" ") {
			return a.unwrapLauncher(launcher, arguments, env)
		}
	}

	switch program {
	case "sh", "bash", "zsh", "dash", "ksh":
		return a.unwrapShell(arguments, env)
	case "su":
		a.unwrapSu(arguments, env)
		return opaqueWrapper
	case "eval", "watch":
		// The options are those of watch. Eval has none.
		_, script := cutOptions(arguments, "-d? -n --interval -q --equexit")
		a.followCode(script, env.dirs)
		return opaqueWrapper
	case "trap":
		if len(arguments) > 0 && arguments[0].text == "--" {
			arguments = arguments[1:]
		}
		handler := arguments[:min(1, len(arguments))]
		a.followCode(handler, env.dirs)
		return opaqueWrapper
	case "find":
		a.unwrapFind(arguments, env)
	}
	return notWrapper
}

// unwrapPrefix skips a wrapper's own arguments, and adds the command that follows them.
func (a *analysis) unwrapPrefix(wrapper prefixWrapper, arguments []word, env environment) wrapping {
	transparent := wrapper.transparent
	operandsLeft := wrapper.operands
	wrapperDirs := env.dirs

	for i := 0; i < len(arguments); i++ {
		argument := arguments[i]
		name, value, isAssignment := strings.Cut(argument.text, "=")

		switch {
		case hasDash(argument.text):
			option := readOption(arguments[i:], wrapper.optionsWithValue)
			i += option.length - 1

			if wrapper.rootOptions.has(option.name) {
				a.changeRoot(option.value, arguments[i+1:], env)
			}
			if mayMeanAny(argument.text, wrapper.loginOptions) {
				a.doubt(unknownFolders)
			}
			if wrapper.scriptOptions.has(option.name) {
				a.followCode(append([]word{option.value}, arguments[i+1:]...), env.dirs)
				return opaqueWrapper
			}
			if wrapper.dirOptions.has(option.name) {
				env.dirs = a.changeDir(wrapperDirs, option.value)
			}
			transparent = transparent && wrapper.safeOptions.has(argument.text)
		case operandsLeft > 0:
			operandsLeft--
			if wrapper.changesRoot {
				a.changeRoot(argument, arguments[i+1:], env)
			}
		case isAssignment && wrapper.setsVariables:
			harmless := a.followVariable(name, word{text: value, known: argument.known}, env.dirs)
			env.hasRiskyVariable = env.hasRiskyVariable || !harmless
		default:
			a.addWrappedCommand(wrapper, arguments[i:], env)
			return transparentIf(transparent)
		}

		// An unknown word could expand to other options, or to the command itself.
		transparent = transparent && arguments[i].known
	}

	// There is no command. That is not harmless: env, for one, then prints the environment.
	return opaqueWrapper
}

// changeDir returns the folders that a wrapper in dirs may move to, given an option such as env -C.
func (a *analysis) changeDir(dirs []string, target word) []string {
	if !target.known {
		a.doubt("it changes to a folder that is not known")
		return dirs
	}
	return absoluteFromEach(dirs, target.text)
}

// changeRoot is for a wrapper after which no path means what it seems to, since even links lead elsewhere.
func (a *analysis) changeRoot(root word, rest []word, env environment) {
	a.doubt(unknownFolders)
	a.addMentionsBelow(root, rest, env)
}

// addWrappedCommand adds the command of a prefix wrapper. The words that xargs appends are not known,
// and one "{}" stands for all of them.
func (a *analysis) addWrappedCommand(wrapper prefixWrapper, words []word, env environment) {
	// "command cd x" moves the shell, but only a plain cd is tracked.
	if words[0].text == "cd" {
		a.doubt("it changes folders in a way that is not followed")
	}
	if wrapper.appendsInput {
		words = append(slices.Clip(words), word{text: "{}", foundFiles: a.inputIsFileNames})
	}
	a.addCommand(words, env)
}

// unwrapLauncher adds the tool that a launcher runs. The launcher is transparent only if it has no
// options of its own and the tool is a developer tool that it need not download.
func (a *analysis) unwrapLauncher(l launcher, arguments []word, env environment) wrapping {
	subcommands := strings.Count(l.command, " ")
	words := arguments[min(subcommands, len(arguments)):]

	// This option only keeps the launcher from downloading.
	if l.downloads && len(words) > 0 && words[0].text == "--no-install" {
		words = words[1:]
	}

	transparent := len(words) > 0 && isDeveloperTool(words[0].text)
	if transparent && l.downloads {
		transparent = all(env.dirs, func(dir string) bool { return a.hasNodeTool(dir, words[0].text) })
	}

	launcherDirs := env.dirs
	options, command := cutOptions(words, l.optionsWithValue)
	for _, option := range options {
		if l.dirOptions.has(option.name) {
			env.dirs = a.changeDir(launcherDirs, option.value)
		}
	}

	a.addCommand(command, env)
	return transparentIf(transparent)
}

// hasNodeTool reports whether a tool is installed in the node_modules of dir or of a folder above.
func (a *analysis) hasNodeTool(dir, tool string) bool {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, ok := a.files.Resolve(dir + "/node_modules/.bin/" + tool); ok {
			return true
		}
	}
	return false
}

// unwrapShell follows the script of -c or of a here-document. A shell is transparent only in the
// form "sh -c script", to which the options e, l and u may be added, as in "bash -lc script".
func (a *analysis) unwrapShell(arguments []word, env environment) wrapping {
	if script, ok := shellScript(arguments); ok {
		a.followCode([]word{script}, env.dirs)
		return transparentIf(len(arguments) == 2 && madeOf(arguments[0].text, "-celu"))
	}

	if env.input != nil {
		script := a.expandHereText(env.input, env.dirs)
		a.followCode([]word{script}, env.dirs)
	}
	return opaqueWrapper
}

// unwrapSu follows the script that su gives to a shell. Su accepts a shell's -c, and also other
// spellings of it, which may come after the user's name.
func (a *analysis) unwrapSu(arguments []word, env environment) {
	a.unwrapShell(arguments, env)
	followed, _ := shellScript(arguments)

	for i, argument := range arguments {
		if !hasDash(argument.text) {
			continue
		}
		if argument.text == "-" || mayMeanAny(argument.text, "-l --login") {
			a.doubt(unknownFolders)
		}

		option := readOption(arguments[i:], "-c --command --session-command")
		if option.name != "" && option.value != followed {
			a.followCode([]word{option.value}, env.dirs)
		}
	}
}

// shellScript returns the first operand after a shell's option -c.
func shellScript(arguments []word) (word, bool) {
	option := slices.IndexFunc(arguments, func(w word) bool {
		return hasDash(w.text) && !hasTwoDashes(w.text) && strings.Contains(w.text, "c")
	})
	if option < 0 {
		return word{}, false
	}

	operands := skipOptions(arguments[option:])
	if len(operands) == 0 {
		return word{}, false
	}
	return operands[0], true
}

// followCode follows words that are joined and run as a script. The script knows nothing of the
// variables and the pipe around it.
func (a *analysis) followCode(words []word, dirs []string) {
	if !allKnown(words) {
		a.doubt("it runs code that is not known")
	}

	outerVariables := a.variables
	a.variables = nil
	// This is not restored, because the script may have consumed the pipe's input.
	a.inputIsFileNames = false

	a.followScript(joinWords(words), dirs)
	a.variables = outerVariables
}

// findActions are the options of find that run a command.
const findActions wordList = "-exec -execdir -ok -okdir"

// unwrapFind adds the command of each -exec. The routine table judges find itself.
func (a *analysis) unwrapFind(arguments []word, env environment) {
	// With -files0-from, the names come from a file and could be anything.
	searchesOperands := !slices.ContainsFunc(arguments, func(w word) bool {
		return w.text == "-files0-from"
	})

	for i := 0; i < len(arguments); i++ {
		action := arguments[i].text
		if !findActions.has(action) {
			continue
		}
		if action == "-execdir" || action == "-okdir" { // These run in the folder of each file.
			a.doubt(unknownFolders)
		}

		var words []word
		for _, w := range findCommand(action, arguments[i+1:]) {
			if strings.Contains(w.text, "{}") { // find puts a file's name here.
				w = word{text: w.text, foundFiles: w.text == "{}" && searchesOperands}
			}
			words = append(words, w)
		}
		a.addCommand(words, env)
		i += len(words)
	}
}

// findCommand returns the command of one of findActions, given all the words after it. A ";" ends
// the command. For -exec and -execdir a "+" does too, but only directly after "{}".
func findCommand(action string, words []word) []word {
	acceptsPlus := action == "-exec" || action == "-execdir"

	previous := ""
	for i, w := range words {
		endsWithPlus := acceptsPlus && previous == "{}" && w.text == "+"
		if w.text == ";" || endsWithPlus {
			return words[:i]
		}
		previous = w.text
	}
	return words
}

package usershell

// This file reads a dump, in which a shell lists what the user's start-up files have set up, and keeps of
// it what a command should have. The scripts dump.bash and dump.zsh print it.
//
// A dump is a list of items. Each has a kind, a name and a text, and each of those ends with NUL. The
// text of an exported variable is its value. For the other kinds it is the code that defines the item,
// or empty if the name is enough.

import (
	"bufio"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// These are the kinds of items.
const (
	kindExported         = "exported"
	kindVariable         = "variable"
	kindFunction         = "function"
	kindExportedFunction = "exported-function"
	kindUnloadedFunction = "unloaded-function"
	kindAlias            = "alias"
	kindOption           = "option"
	kindModule           = "module"
	kindEnd              = "end"
)

// endOfShell is added to the dump when the shell exits. It completes any item that was cut short, and adds
// one without a kind, at which parseDump fails instead of waiting for more.
const endOfShell = "\x00\x00\x00\x00\x00\x00"

type item struct {
	kind string
	name string
	text string
}

// parseDump reads a dump up to its last item, and no further.
func parseDump(dump io.Reader) ([]item, error) {
	var items []item
	reader := bufio.NewReader(dump)

	for {
		var next item
		for _, field := range []*string{&next.kind, &next.name, &next.text} {
			text, err := reader.ReadString(0)
			if err != nil {
				return nil, err
			}
			*field = strings.TrimSuffix(text, "\x00")
		}

		switch next.kind {
		case kindEnd:
			return items, nil
		case "":
			return nil, io.EOF
		}
		items = append(items, next)
	}
}

// snapshot is what the start-up files set up. It may hold secrets, so it stays in memory.
type snapshot struct {
	zsh     bool
	environ []string
	options []string

	// variables are those that are not exported. They and the aliases have their code, by their names.
	variables map[string]string
	aliases   map[string]string

	// isFunction has the names of the functions, and functions the code of all of them.
	isFunction map[string]bool
	functions  string
	// exportedFunctions is the code of those that bash passes on to the scripts that it runs.
	exportedFunctions string
	// exports is the code that has them passed on.
	exports string
}

func newSnapshot(items []item, inherited []string, zsh bool) *snapshot {
	s := &snapshot{
		zsh:        zsh,
		variables:  map[string]string{},
		aliases:    map[string]string{},
		isFunction: map[string]bool{},
	}

	var exported []string
	var functions strings.Builder
	for _, it := range items {
		switch {
		case it.name == "" || isLeftOut(it):
		case it.kind == kindExported:
			exported = append(exported, it.name+"="+it.text)
		case it.kind == kindOption:
			s.options = append(s.options, it.name)
		case it.kind == kindVariable && zsh:
			s.variables[it.name] = it.text
		case it.kind == kindVariable:
			s.variables[it.name] = keepingNewlines(it.text)
		case it.kind == kindAlias:
			s.aliases[it.name] = withoutQuestions(it)
		case it.kind == kindModule:
			functions.WriteString("zmodload " + it.name + "\n")
		default:
			s.addFunction(it, &functions)
		}
	}
	s.functions = functions.String()

	// Defining an exported variable again would override the value that fx inherited, which must win.
	s.environ = mergeEnviron(exported, inherited)
	for _, entry := range slices.Concat(exported, s.environ) {
		name, _, _ := strings.Cut(entry, "=")
		delete(s.variables, name)
	}
	return s
}

func (s *snapshot) addFunction(function item, functions *strings.Builder) {
	s.isFunction[function.name] = true

	switch function.kind {
	case kindUnloadedFunction:
		functions.WriteString("autoload -Uz " + quote(function.name) + "\n")
	case kindExportedFunction:
		s.exportedFunctions += function.text
		s.exports += "export -f " + quote(function.name) + "\n"
	default:
		functions.WriteString(withoutQuestions(function))
	}
}

// keepingNewlines mends what `declare -p` prints in bash 3.2. That puts a backslash before each newline of a
// value, and both would vanish when the code is run. Later versions never do, so their code stays as it is.
func keepingNewlines(declaration string) string {
	if !strings.Contains(declaration, "\\\n") {
		return declaration
	}
	return strings.NewReplacer(`\\`, `\\`, "\\\n", "\n").Replace(declaration)
}

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'"'"'`) + "'" }

// These patterns match the names of what a command does not get.
var (
	// A shell keeps these variables for itself, or they change what plain commands mean.
	shellVariables = lazyPattern(`^(` +
		`BASH(_.*|OPTS|PID)?|ZSH_(ARGZERO|EXECUTION_STRING|SUBSHELL)|COMP_.*|HIST.*|EPOCH.*|OPT(IND|ARG|ERR)|PS[0-4]|` +
		`E?UID|PPID|GROUPS|S?RANDOM|SECONDS|LINENO|FUNCNAME|PIPESTATUS|DIRSTACK|SHELLOPTS|SHLVL|(OLD)?PWD|TTY|` +
		`COLUMNS|LINES|PROMPT_COMMAND|TMOUT|TMPPREFIX|IFS|CDPATH|(GLOB|EXEC)IGNORE|POSIXLY_CORRECT|signals|` +
		`(chpwd|precmd|preexec|periodic|zshexit|zshaddhistory|zsh_directory_name)_functions|` +
		`_|__fx.*|_(comps|services|patcomps|postpatcomps|compautos)` +
		`)$`)

	// A shell calls these functions by itself, so they would run where a line names only `cd`, or a misspelt program.
	hookFunctions = lazyPattern(`^(chpwd|zshexit|zsh_directory_name|command_not_found_handler?|TRAP[A-Z0-9]+)$`)

	// These modules of zsh serve only the line editor, or load themselves.
	editorModules = lazyPattern(`^zsh/(main|zle.*|comp.*|parameter|zutil|terminfo|termcap)$`)
)

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

func isLeftOut(it item) bool {
	switch it.kind {
	case kindVariable:
		return shellVariables().MatchString(it.name)
	case kindFunction, kindExportedFunction:
		return hookFunctions().MatchString(it.name)
	case kindModule:
		return editorModules().MatchString(it.name)
	}
	return false
}

// fileCommands ask before they remove or overwrite a file if they get -i. Without input, they then do nothing
// and succeed.
var fileCommands = []string{"rm", "cp", "mv", "ln"}

var (
	// A call of one of those, or of GNU's version on macOS, with the flags that follow it.
	fileCommandCall = lazyPattern(`\bg?(rm|cp|mv|ln)([ \t]+-[\w=-]+)+`)
	askingFlag      = lazyPattern(`^(-[iI]+|--interactive(=.*)?)$`)
)

// withoutQuestions returns the code of an alias or a function. If that stands in for one of the
// fileCommands, it takes out the flags that make it ask.
func withoutQuestions(definition item) string {
	if !slices.Contains(fileCommands, definition.name) {
		return definition.text
	}

	return fileCommandCall().ReplaceAllStringFunc(definition.text, func(call string) string {
		words := slices.DeleteFunc(strings.Fields(call), askingFlag().MatchString)

		// Short flags may be grouped, as in -iv.
		for i, word := range words[1:] {
			if !strings.HasPrefix(word, "--") {
				words[i+1] = strings.NewReplacer("i", "", "I", "").Replace(word)
			}
		}
		return strings.Join(words, " ")
	})
}

package shellscan

// This file recognises inline programs, such as that of "python -c", and the lines that would still work if
// the operating system let them do nothing but read the project, compute and print.
//
// Nothing here proves a program harmless, and such a command stays Unknown. The patterns only sort out the
// programs that plainly want more, which would fail if they were confined.

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// companions may share a line with a confined program, since they need no settings and no place to write.
// Git is not among them, because it needs the user's configuration and .git, and both may hold secrets.
const companions wordList = "cd timeout echo printf true pwd ls cat head tail wc sort uniq cut tr sed diff grep"

// IsConfinable reports whether the line runs an inline program, and otherwise only commands that read and
// print. Whether its paths can be read is for the policy to say.
func (l Line) IsConfinable() bool {
	isInline := func(c Command) bool { return c.Inline }
	needsMore := func(c Command) bool { return !c.Inline && !isCompanion(c) }
	isWritten := func(p Path) bool { return p.Use == Output || p.Use == Altered }

	return l.Doubt == "" && slices.ContainsFunc(l.Commands, isInline) &&
		!slices.ContainsFunc(l.Commands, needsMore) && !slices.ContainsFunc(l.Paths, isWritten)
}

func isCompanion(command Command) bool {
	program, _, _ := strings.Cut(command.Plain, " ")
	return !command.Class.MayChange() && companions.has(program)
}

// runsInlineProgram reports whether a command runs Python or JavaScript that the line spells out, and that
// seems only to compute and print. Input is the command's here-document, or nil.
func runsInlineProgram(program string, arguments []word, input *syntax.Redirect) bool {
	if !allKnown(arguments) {
		return false
	}

	program, _ = normalizePython(program, nil)
	switch program {
	case "python":
		code := inlineCode(skipPythonOptions(arguments), "-c", input)
		return code != "" && !pythonWantsMore().MatchString(code)
	case "node":
		for len(arguments) > 0 && harmlessNodeOptions.has(arguments[0].text) {
			arguments = arguments[1:]
		}
		code := inlineCode(arguments, "-e --eval -p --print", input)
		return code != "" && !nodeWantsMore().MatchString(code)
	}
	return false
}

const harmlessNodeOptions wordList = "--input-type=module --input-type=commonjs --no-warnings"

// inlineCode returns the code that follows one of the options, or that of a here-document in which the shell
// expands nothing. It returns "" if the arguments ask for anything else, such as a script.
func inlineCode(arguments []word, options wordList, input *syntax.Redirect) string {
	if len(arguments) >= 2 && options.has(arguments[0].text) {
		return arguments[1].text
	}

	readsInput := len(arguments) == 0 || arguments[0].text == "-"
	if readsInput && input != nil && input.N == nil && input.Hdoc != nil {
		return input.Hdoc.Lit()
	}
	return ""
}

// encodedPayload matches the usual ways to hide code in a text.
const encodedPayload = `base64|b64decode|fromhex|\batob\(|fromCharCode|(\\x[0-9a-fA-F]{2}){8}`

// pythonWantsMore matches code that uses processes, files, the network or the environment, or that runs other code.
var pythonWantsMore = sync.OnceValue(func() *regexp.Regexp {
	const (
		modules = `os|posix|subprocess|multiprocessing|concurrent|asyncio|signal|pty|ctypes|` +
			`shutil|pathlib|glob|tempfile|fileinput|sqlite3|shelve|dbm|zipfile|tarfile|` +
			`socket|socketserver|ssl|http|urllib\.request|urllib3|requests|httpx|aiohttp|ftplib|smtplib|webbrowser|` +
			`importlib|runpy|marshal|pip|venv|pytest`
		imports = `\b(import|from)\s+([\w.]+(\s+as\s+\w+)?\s*,\s*)*(` + modules + `)\b`
		calls   = `\b(open|urlopen|eval|exec|getenv)\s*\(|\b(environ|__import__|__builtins__)\b`
	)
	return regexp.MustCompile(imports + "|" + calls + "|" + encodedPayload)
})

// nodeWantsMore is pythonWantsMore for JavaScript. With -e, Node's own modules need no import.
var nodeWantsMore = sync.OnceValue(func() *regexp.Regexp {
	const (
		modules = `(fs|os|child_process|cluster|worker_threads|net|tls|dgram|dns|https?|http2|vm|inspector)`
		imports = `(\b(require|import)\s*\(|\bfrom)\s*['"\x60](node:)?` + modules + `['"\x60/]`
		globals = `(^|[^\w./'"-])` + modules + `\.\w+\(|\bprocess\s*(\[|\.(env|kill|binding|dlopen|mainModule)\b)`
		calls   = `\b(eval|Function|fetch|WebSocket)\s*\(|\b(require|import)\s*\(\s*[^'"\x60\s]`
	)
	return regexp.MustCompile(imports + "|" + globals + "|" + calls + "|" + encodedPayload)
})

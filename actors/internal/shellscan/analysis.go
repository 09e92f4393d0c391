package shellscan

import (
	"fmt"
	"io/fs"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// This file has the entry point, and the state that the other files share. To "follow" a script is
// to record its commands and paths. A "doubt" is a reason why the line may do more than was recorded.

// A line that exceeds one of these limits counts as not understood.
const (
	maxSteps       = 2000 // statements and paths together
	maxNesting     = 8    // wrappers and scripts inside each other
	maxDirs        = 8    // folders that the shell may be in at one point
	maxGlobMatches = 500  // files that one pattern matches
	maxLoopValues  = 100  // values that one loop is followed for
)

// maxSourceBytes limits how much of the line a doubt or an unknown word quotes.
const maxSourceBytes = 200

// Files is what an analysis may ask of the file system. All paths are absolute.
type Files interface {
	// Resolve follows symlinks, also before a "..". Found is false if nothing is there.
	Resolve(path string) (resolved string, found bool)
	// Glob returns the paths that match a pattern in the syntax of [path/filepath.Match].
	Glob(pattern string) []string
	// Type returns the type bits of what is at a clean path. It does not follow a link at the path's end.
	Type(path string) (kind fs.FileMode, found bool)
	// TempDir returns the value that TMPDIR has for a command, or "" if that is not known.
	TempDir() string
}

// Analyse describes a command line that is to run in dir. Home is the user's home folder, or
// empty if there is none.
func Analyse(line, dir, home string, files Files) Line {
	a := &analysis{files: files, home: home}
	a.mayGuessFolders = home != "" && !strings.Contains(strings.ReplaceAll(line, "./...", ""), "..")

	a.followScript(line, []string{dir})
	a.doubtVariables()
	a.markDoubtfulPaths()
	return a.result
}

// analysis is the state of one call of Analyse.
//
// Most of its methods take dirs, the folders that the shell may be in at that point of the line.
type analysis struct {
	files  Files
	home   string
	result Line

	// variables are those that the line has surely set when the command being analysed runs. The map is
	// replaced and never changed, so a scope ends by putting the earlier map back.
	variables map[string]word
	// variableDoubt is the line's doubt if it also has an Unknown command, which could set any variable.
	variableDoubt string
	// inputIsFileNames says that the command being analysed reads a list of file names from a
	// pipe, as in "find . | xargs wc".
	inputIsFileNames bool

	// mayGuessFolders lets "$(go env GOPATH)" and the like be taken for their usual folders. It is false if
	// the line has a "..", with which a wrong guess could lead anywhere.
	mayGuessFolders bool
	hazards         hazards

	// These count towards maxSteps, maxNesting and maxMentions.
	steps    int
	nesting  int
	mentions int
}

// doubt records why the line may do more than the analysis found. The first reason is kept.
func (a *analysis) doubt(format string, arguments ...any) {
	if a.result.Doubt == "" {
		a.result.Doubt = fmt.Sprintf(format, arguments...)
	}
}

func (a *analysis) outOfSteps() bool {
	return a.steps > maxSteps
}

// followScript analyses source code: the line itself, or a script within it such as that of sh -c.
func (a *analysis) followScript(source string, dirs []string) {
	a.nesting++
	if a.nesting > maxNesting {
		// This level stays counted, so the rest of the line is followed less deeply.
		a.doubt("it is nested too deeply")
		return
	}
	defer func() { a.nesting-- }()

	// bash takes these bytes as part of a word, but the parser takes them as blanks.
	if strings.ContainsAny(source, "\r\x00") {
		a.doubt("it holds a carriage return")
	}

	parser := syntax.NewParser(syntax.Variant(syntax.LangBash))
	file, err := parser.Parse(strings.NewReader(source), "")
	if err != nil {
		a.doubt("it cannot be parsed: %v", err)
		a.guessCommands(source, dirs)
		return
	}
	a.followStatements(file.Stmts, dirs)
}

// guessCommands splits a script that does not parse at its operators, so that rules still see its
// commands. Such a script can run: a shell runs the lines before the first syntax error, and zsh
// accepts syntax that bash does not.
func (a *analysis) guessCommands(source string, dirs []string) {
	isOperator := func(r rune) bool { return strings.ContainsRune(";&|\n(){}`", r) }

	for piece := range strings.FieldsFuncSeq(source, isOperator) {
		text := strings.Join(strings.Fields(piece), " ")
		a.result.Commands = append(a.result.Commands, Command{
			Text:    text,
			Plain:   text,
			Class:   Unknown,
			Concern: a.result.Doubt,
			Wrapper: NoCommand,
		})
		a.addMentions([]word{{}, {text: text}}, len(a.result.Commands)-1, dirs)
	}
}

// sourceOf returns the start of a node's source code, on one line.
func sourceOf(node syntax.Node) string {
	var out strings.Builder
	printer := syntax.NewPrinter(syntax.SingleLine(true))
	_ = printer.Print(&out, node) // Writing to a strings.Builder cannot fail.

	text, _, _ := strings.Cut(out.String(), "\n")
	text = text[:min(len(text), maxSourceBytes)]
	return strings.ToValidUTF8(text, "")
}

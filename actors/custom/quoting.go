package custom

// This file puts arguments into an inserted command so that they stay text.
//
// Each placeholder is first replaced with a marker, and the line is parsed to learn how each marker is
// quoted. The value is then escaped for that place. Some places have no safe escape, such as arithmetic,
// a here-document or the text given to eval. Only a plain word may go there.

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A place is how a marker is quoted.
type place int

const (
	// unsafePlace is the zero value, so that whatever is not recognised gets it.
	unsafePlace place = iota
	programName
	// wholeWord is an unquoted marker that is one of a command's arguments by itself.
	wholeWord
	unquoted
	inSingleQuotes
	inDoubleQuotes
)

// marker is a code point that Unicode keeps out of all texts.
const marker = "\uFDD0"

var (
	// These programs run their arguments, or may give them to a shell.
	evaluators = []string{
		"eval", "trap", "let", "alias", "read", "unset", "source", ".", "ssh", "su", "watch", "parallel", "script", "tmux",
	}
	// These take code after an option such as -c, or from their input if they are given no script.
	interpreters = []string{
		"sh", "bash", "zsh", "dash", "ksh", "fish", "python", "node", "perl", "ruby", "php", "lua", "osascript",
	}
	// These take code as an ordinary argument.
	filters = []string{"awk", "gawk", "mawk", "sed", "gsed", "sqlite", "psql", "mysql"}
)

// commandLine returns an inserted command with its placeholders filled in.
func (v *values) commandLine(template string) (string, error) {
	if len(template) > maxInsertedBytes {
		return "", fmt.Errorf("its command `%.40s…` is longer than 8 KiB; put it into a script", template)
	}

	var found []value
	marked := v.replace(template, func(one value) string {
		found = append(found, one)
		return marker
	})
	if found == nil {
		return marked, nil
	}

	parts := strings.Split(marked, marker)
	file, err := parseLine(marked)
	if err != nil || len(parts) != len(found)+1 {
		return "", fmt.Errorf("its command `%s` cannot be parsed, so no argument can be put into it", template)
	}

	s := survey{places: map[uint]place{}, arguments: map[uint]bool{}}
	offsets := make([]uint, len(found))
	offset := 0
	for i, one := range found {
		offset += len(parts[i])
		offsets[i] = uint(offset)
		s.arguments[offsets[i]] = one.isArgument
		offset += len(marker)
	}
	s.line = marked
	syntax.Walk(file, s.visit)

	pieces := []string{parts[0]}
	for i, one := range found {
		where := s.places[offsets[i]]

		// After "$" or a backslash, an opening quote would mean something else.
		joinsPrevious := strings.HasSuffix(parts[i], "$") || strings.HasSuffix(parts[i], `\`)
		if where != programName && (joinsPrevious || (s.evaluates && one.isArgument)) {
			where = unsafePlace
		}

		escaped, ok := escape(one, where)
		if !ok {
			const format = "its command `%s` could run the argument %.80q as code; " +
				"use only letters, digits and _./- there, or have the command pass it to a script"
			return "", fmt.Errorf(format, template, one.text)
		}
		pieces = append(pieces, escaped, parts[i+1])
	}
	line := strings.Join(pieces, "")

	// Even a plain word could be what ends a here-document.
	filled, err := parseLine(line)
	if err != nil || countStatements(filled) != countStatements(file) {
		return "", fmt.Errorf("its command `%s` would mean something else with these arguments", template)
	}
	return line, nil
}

func parseLine(line string) (*syntax.File, error) {
	return syntax.NewParser().Parse(strings.NewReader(line), "")
}

func countStatements(file *syntax.File) int {
	count := 0
	for node := range syntax.Preorder(file) {
		if _, ok := node.(*syntax.Stmt); ok {
			count++
		}
	}
	return count
}

func escape(v value, where place) (string, bool) {
	switch where {
	case programName:
		return quote(v.text), !v.isArgument
	case wholeWord:
		if !v.isAll {
			return quote(v.text), true
		}

		var words []string
		for _, word := range v.words {
			words = append(words, quote(word))
		}
		return strings.Join(words, " "), true
	case unquoted:
		return quote(v.text), true
	case inSingleQuotes:
		return strings.ReplaceAll(v.text, "'", `'\''`), true
	case inDoubleQuotes:
		return strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`").Replace(v.text), true
	default:
		return v.text, isPlain(v.text)
	}
}

func isPlain(s string) bool {
	return strings.Trim(s, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./-") == ""
}

// quote leaves a plain word as it is, so that permission rules match the line as a person would write it.
func quote(s string) string {
	if s != "" && isPlain(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// survey finds the place of each marker in a line, by its offset.
type survey struct {
	line string
	// arguments says of each marker whether it stands for an argument.
	arguments map[uint]bool

	places map[uint]place
	// evaluates says that the line runs some text as code. An argument could get there by a pipe or a
	// variable, so no place in the line is safe.
	evaluates bool
}

func (s *survey) visit(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.CallExpr:
		s.visitCall(node)
	case *syntax.Assign:
		s.markWord(node.Value)
	case *syntax.WordIter:
		s.markArguments(node.Items)
	case *syntax.CaseClause:
		s.markWord(node.Word)
	case *syntax.Redirect:
		if node.Op != syntax.Hdoc && node.Op != syntax.DashHdoc {
			s.markWord(node.Word)
		}
		// The text of a here-document is not walked, so all markers in it stay unsafe.
		return node.Hdoc == nil

	case *syntax.UnaryTest:
		s.evaluates = s.evaluates || node.Op == syntax.TsVarSet
		s.markTested(node.X)
	case *syntax.BinaryTest:
		// Comparisons such as -eq evaluate their operands.
		s.evaluates = s.evaluates || strings.HasPrefix(node.Op.String(), "-")
		s.markTested(node.X, node.Y)
	case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop, *syntax.DeclClause:
		s.evaluates = true
	case *syntax.ParamExp:
		s.evaluates = s.evaluates || node.Index != nil || node.Slice != nil || node.Excl
		return false
	case *syntax.CmdSubst:
		return !node.Backquotes
	}
	return true
}

func (s *survey) visitCall(call *syntax.CallExpr) {
	if len(call.Args) == 0 {
		return
	}

	s.markArguments(call.Args[1:])
	s.markWord(call.Args[0])
	for _, offset := range s.markersIn(call.Args[0]) {
		if s.arguments[offset] {
			s.places[offset] = programName
		}
	}

	// The program is not known if a variable or another command names it.
	if program := s.source(call.Args[0]); strings.ContainsAny(program, "$`") {
		s.evaluates = true
	}

	// Any word may be the program, after a wrapper such as xargs or env.
	for i, word := range call.Args {
		name := path.Base(strings.Trim(s.source(word), `"'\`))
		versionless := strings.TrimRight(name, "0123456789.")
		rest := call.Args[i+1:]

		switch {
		case slices.Contains(evaluators, name) && (i == 0 || name != "."):
			s.evaluates = true
		case slices.Contains(interpreters, versionless) && !s.startsWithScript(rest):
			s.evaluates = true
		case slices.Contains(filters, versionless) && slices.ContainsFunc(rest, s.hasArgument):
			s.evaluates = true
		case name == "-v" && i == 1 && slices.Contains([]string{"printf", "test", "["}, s.source(call.Args[0])):
			s.evaluates = true
		}
	}
}

// startsWithScript reports whether an interpreter's arguments start with a fixed script or module.
func (s *survey) startsWithScript(words []*syntax.Word) bool {
	if len(words) > 1 && s.source(words[0]) == "-m" {
		words = words[1:]
	}
	if len(words) == 0 || s.hasArgument(words[0]) {
		return false
	}

	script := strings.Trim(s.source(words[0]), `"'`)
	return script != "" && !strings.ContainsAny(script[:1], "-+<$") && !strings.HasPrefix(script, "/dev/")
}

func (s *survey) source(node syntax.Node) string {
	return s.line[node.Pos().Offset():node.End().Offset()]
}

func (s *survey) markersIn(node syntax.Node) []uint {
	var offsets []uint
	for offset := range s.arguments {
		if node.Pos().Offset() <= offset && offset < node.End().Offset() {
			offsets = append(offsets, offset)
		}
	}
	return offsets
}

func (s *survey) hasArgument(word *syntax.Word) bool {
	return slices.ContainsFunc(s.markersIn(word), func(offset uint) bool { return s.arguments[offset] })
}

func (s *survey) mark(node syntax.Node, where place) {
	for _, offset := range s.markersIn(node) {
		s.places[offset] = where
	}
}

func (s *survey) markArguments(words []*syntax.Word) {
	for _, word := range words {
		s.markWord(word)
		if s.source(word) == marker {
			s.mark(word, wholeWord)
		}
	}
}

func (s *survey) markTested(operands ...syntax.TestExpr) {
	for _, operand := range operands {
		if word, ok := operand.(*syntax.Word); ok {
			s.markWord(word)
		}
	}
}

// markWord marks what stands directly in a word. A command that is substituted in it is visited later.
func (s *survey) markWord(word *syntax.Word) {
	if word == nil {
		return
	}

	for _, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			s.mark(part, unquoted)
		case *syntax.SglQuoted:
			if !part.Dollar {
				s.mark(part, inSingleQuotes)
			}
		case *syntax.DblQuoted:
			for _, inner := range part.Parts {
				if literal, ok := inner.(*syntax.Lit); ok {
					s.mark(literal, inDoubleQuotes)
				}
			}
		}
	}
}

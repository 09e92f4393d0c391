package shellscan

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// This file expands words as the shell would, as far as that is possible without running anything.
//
// Dirs are always the folders that the shell may be in; there are several after a cd that may fail.
// A call of a.doubt marks the whole line as not understood.

// word is an argument as the program receives it.
type word struct {
	// text is the value. Parts that are not known appear as their source code, such as "$x".
	text string
	// known says that text is exactly what the program gets.
	known bool
	// pattern is set if the shell would take the word as a glob. Its quoted parts are escaped.
	pattern string
	// foundFiles marks the unknown word that stands for the file names that find or xargs adds.
	foundFiles bool
	// isPipe marks the unknown word "<(command)", which is the path of a pipe.
	isPipe bool

	// computed marks an unknown word whose value the line itself makes (computed.go). MaySplit says that
	// it may become several arguments or none, and startsWithoutDash that it has a first character, and
	// that this is no dash.
	computed          bool
	maySplit          bool
	startsWithoutDash bool
}

func allKnown(words []word) bool {
	return !slices.ContainsFunc(words, func(w word) bool { return !w.known })
}

func joinWords(words []word) string {
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i] = w.text
	}
	return strings.Join(texts, " ")
}

// survivesUnquoted reports whether a value stays one unchanged word when it is expanded outside
// quotes, where the shell splits at blanks and expands globs, such as bash's !(name).
func survivesUnquoted(value string) bool {
	return value != "" && !strings.ContainsAny(value, " \t\n*?[(\\")
}

// literalText returns a word without its quotes, and records nothing about it.
func literalText(source *syntax.Word) string {
	// The scratch analysis has already used up its steps, so it does not look inside substitutions.
	scratch := analysis{steps: maxSteps + 1}
	return scratch.expandWord(source, nil).text
}

// expandWords expands a list of words fully. Braces and globs can turn one word into several.
func (a *analysis) expandWords(sources []*syntax.Word, dirs []string) []word {
	var words []word
	for _, source := range sources {
		if pipe, ok := a.followInputPipe(source, dirs); ok {
			words = append(words, pipe)
			continue
		}

		for _, alternative := range expandBraces(source) {
			expanded := a.expandWord(alternative, dirs)
			words = a.appendGlobMatches(words, expanded, dirs)
		}
	}
	return words
}

// followInputPipe follows the commands of a word that is "<(commands)", and reports whether it is one.
func (a *analysis) followInputPipe(source *syntax.Word, dirs []string) (word, bool) {
	pipe, ok := source.Parts[0].(*syntax.ProcSubst)
	if !ok || pipe.Op != syntax.CmdIn || len(source.Parts) != 1 || a.outOfSteps() {
		return word{}, false
	}

	// The shell does not wait for these commands.
	wasInBackground := a.hazards.inBackground
	a.hazards.inBackground = true
	a.followStatements(pipe.Stmts, dirs)
	a.hazards.inBackground = wasInBackground

	return word{text: sourceOf(pipe), isPipe: true}, true
}

// expandBraces expands a single list such as {a,b} in a word without quotes. It leaves any other
// use of braces as it is, and expandWord then marks the word as unknown.
func expandBraces(source *syntax.Word) []*syntax.Word {
	before, rest, _ := strings.Cut(source.Lit(), "{")
	list, after, closed := strings.Cut(rest, "}")

	// Bash expands variables afterwards, so "{$,}KEY" is the value of KEY.
	isList := closed && strings.Contains(list, ",")
	if !isList || strings.ContainsAny(before+list+after, `{}\$`) {
		return []*syntax.Word{source}
	}

	var words []*syntax.Word
	for item := range strings.SplitSeq(list, ",") {
		text := before + item + after
		if text != "" {
			words = append(words, &syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: text}}})
		}
	}
	return words
}

// appendGlobMatches appends the files that w matches. Like the shell, it appends w itself if that
// is not a pattern or matches nothing.
func (a *analysis) appendGlobMatches(words []word, w word, dirs []string) []word {
	if w.pattern == "" || !w.known {
		return append(words, w)
	}
	if !isPortableGlob(w.pattern) {
		w.known = false
		return append(words, w)
	}

	a.hazards.addGlob(w.pattern, dirs)
	matches := a.glob(w.pattern, dirs)
	switch {
	case len(matches) == 0:
		return append(words, w)
	case len(matches) > maxGlobMatches:
		w.known = false
		return append(words, w)
	}
	return append(words, matches...)
}

// isPortableGlob reports whether the shells and Go agree on what a pattern matches. They differ on
// some character classes, and on whether ".*" matches the parent folder.
func isPortableGlob(pattern string) bool {
	hasUnusualClass := containsAnyOf(pattern, "[!", "[[:", "[]")
	mayMatchParent := containsAnyOf("/"+pattern, "..", "/.*/", "/.?")
	return !hasUnusualClass && !mayMatchParent
}

// glob returns what a pattern matches in any of the folders.
func (a *analysis) glob(pattern string, dirs []string) []word {
	// A wildcard does not match the leading dot of a hidden name.
	matchesHidden := isHidden(pattern)

	var matches []word
	for _, dir := range dirs {
		prefix := ""
		if !filepath.IsAbs(pattern) {
			prefix = strings.TrimSuffix(dir, "/") + "/"
		}
		for _, path := range a.files.Glob(escapeGlob(prefix) + pattern) {
			if matchesHidden || !isHidden(path) {
				matches = append(matches, word{text: strings.TrimPrefix(path, prefix), known: true})
			}
		}
	}
	return matches
}

func isHidden(path string) bool {
	return strings.HasPrefix(filepath.Base(path), ".")
}

var globEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)

// escapeGlob returns a pattern that matches exactly text.
func escapeGlob(text string) string {
	return globEscaper.Replace(text)
}

// expandWord removes quotes and expands ~, variables and substitutions, but not braces or globs.
// The commands inside a substitution are recorded in a.result, with the others of the line.
func (a *analysis) expandWord(source *syntax.Word, dirs []string) word {
	a.doubtZshExpansions(source.Parts)

	var b wordBuilder
	for i, part := range source.Parts {
		literal, ok := part.(*syntax.Lit)
		if !ok {
			a.expandPart(&b, part, dirs)
			continue
		}

		text := literal.Value
		if i == 0 {
			isWholeWord := len(source.Parts) == 1
			text = a.expandTilde(&b, text, isWholeWord)
		}
		b.addUnquoted(text)
	}
	return b.word()
}

// zshExpansion matches what is text to bash, and part of an expansion to zsh: the flags in $=x and $~x, the
// subscript in $x[i] and the modifier in $x:h. A NUL stands for a variable without braces.
var zshExpansion = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$[=~^+]+\w|\x00(\[|:[aAcefFghlPqQrsStuwW&])`)
})

func (a *analysis) doubtZshExpansions(parts []syntax.WordPart) {
	var outline strings.Builder
	for _, part := range parts {
		literal, isLiteral := part.(*syntax.Lit)
		variable, isVariable := part.(*syntax.ParamExp)

		switch {
		case isLiteral:
			outline.WriteString(literal.Value)
		case isVariable && variable.Short:
			outline.WriteByte(0)
		default:
			outline.WriteByte(' ')
		}
	}

	if strings.ContainsAny(outline.String(), "$\x00") && zshExpansion().MatchString(outline.String()) {
		a.doubt("it has a variable that bash and zsh expand differently")
	}
}

// expandTilde expands a leading "~" or "~/", and returns the rest of text. Other forms, such as
// ~user and ~-, make the word unknown.
func (a *analysis) expandTilde(b *wordBuilder, text string, isWholeWord bool) string {
	rest, ok := strings.CutPrefix(text, "~")
	if !ok {
		return text
	}

	meansHome := strings.HasPrefix(rest, "/") || (rest == "" && isWholeWord)
	if !meansHome || a.home == "" {
		b.unknown = true
		return text
	}
	b.addQuoted(a.home)
	return rest
}

var doubleQuoteUnescaper = strings.NewReplacer(`\$`, "$", "\\`", "`", `\"`, `"`, `\\`, `\`)

// expandPart adds a quoted string or a substitution to a word.
func (a *analysis) expandPart(b *wordBuilder, part syntax.WordPart, dirs []string) {
	switch part := part.(type) {
	case *syntax.SglQuoted:
		b.addQuoted(part.Value)
		// The escapes of $'\x72m' are not decoded.
		if part.Dollar && strings.Contains(part.Value, `\`) {
			b.unknown = true
		}
	case *syntax.DblQuoted:
		b.addQuoted("") // Even an empty pair of quotes is part of the word.
		a.doubtZshExpansions(part.Parts)
		for _, inner := range part.Parts {
			if literal, ok := inner.(*syntax.Lit); ok {
				b.addQuoted(doubleQuoteUnescaper.Replace(literal.Value))
			} else {
				a.expandSubstitution(b, inner, insideQuotes, dirs)
			}
		}
	default:
		a.expandSubstitution(b, part, outsideQuotes, dirs)
	}
}

// quoting says whether a substitution stands inside double quotes.
type quoting bool

const (
	outsideQuotes quoting = false
	insideQuotes  quoting = true
)

// expandSubstitution adds a variable, a command's output or the like to a word.
func (a *analysis) expandSubstitution(b *wordBuilder, part syntax.WordPart, q quoting, dirs []string) {
	source := sourceOf(part)
	value, known := a.substitutionValue(part, source, dirs)
	if known && (q == insideQuotes || survivesUnquoted(value)) {
		b.addQuoted(value)
		return
	}

	variable := a.variableOf(part, source)
	command, isCommand := part.(*syntax.CmdSubst)
	// The forms ${ x;} and ${|x;} run in the shell itself, and so can change it.
	isOutput := isCommand && !command.TempFile && !command.ReplyVar

	if isOutput || variable.known || variable.computed {
		b.addComputed(source, q, variable.startsWithoutDash)
	} else {
		b.addQuoted(source)
		b.unknown = true
	}

	if a.outOfSteps() {
		a.doubt("it is too long to follow")
		return
	}
	a.findCommandsIn(part, dirs)

	// Other forms, such as ${x:=1} and $((x)), can assign a variable or evaluate text as code.
	isPlainVariable := madeOf(source, "${}_"+alphanumerics)
	if !isCommand && !isPlainVariable {
		a.doubt("it expands %s", source)
	}
}

// placeholderValues are guesses for substitutions that always give a number. The exact number
// matters only in the path of a file that the line changes, so each use sets hazards.guessed, which
// puts such paths in doubt.
var placeholderValues = map[string]string{
	"$?":               "0",
	"${PIPESTATUS[0]}": "0",
	"$$":               "1",
	"$(nproc)":         "2",
}

// goFolders stand in for the places in which the go command keeps sources, which are usually these.
var goFolders = map[string]string{
	"$(go env GOMODCACHE)": "~/go/pkg/mod",
	"$(go env GOPATH)":     "~/go",
	"$(go env GOROOT)":     "/usr/local/go",
}

// substitutionValue returns the value of a substitution, and whether it is known.
func (a *analysis) substitutionValue(part syntax.WordPart, source string, dirs []string) (string, bool) {
	if value, ok := placeholderValues[source]; ok {
		a.hazards.guessed = true
		return value, true
	}
	if folder, ok := goFolders[source]; ok && a.mayGuessFolders {
		a.hazards.guessed = true
		return strings.Replace(folder, "~", a.home, 1), true
	}

	switch part := part.(type) {
	case *syntax.ParamExp:
		name := variableName(source)
		if value, ok := a.variables[name]; ok {
			return value.text, value.known
		}
		if name == "HOME" {
			return a.home, a.home != ""
		}
		if a.files != nil && (name == "TMPDIR" || name == "TMPDIR:-/tmp") {
			return a.files.TempDir(), a.files.TempDir() != ""
		}
	case *syntax.CmdSubst:
		if document, ok := printedDocument(part); ok {
			return strings.TrimRight(a.expandHereText(document, dirs).text, "\n"), true
		}
	}

	isCurrentFolder := source == "$(pwd)" || source == "$PWD" || source == "${PWD}"
	if isCurrentFolder && len(dirs) == 1 {
		return dirs[0], true
	}
	return "", false
}

// variableOf returns the value of "$x" or "${x}" if the line has set x, and otherwise the zero word.
func (a *analysis) variableOf(part syntax.WordPart, source string) word {
	if _, ok := part.(*syntax.ParamExp); !ok {
		return word{}
	}
	return a.variables[variableName(source)]
}

// variableName returns x for "$x" and "${x}".
func variableName(source string) string {
	name := strings.TrimPrefix(source, "$")
	name = strings.TrimPrefix(name, "{")
	return strings.TrimSuffix(name, "}")
}

// printedDocument returns the here-document of "$(cat <<'EOF' … EOF)", which is how agents write a
// long commit message. The document must be plain text.
func printedDocument(substitution *syntax.CmdSubst) (*syntax.Redirect, bool) {
	if len(substitution.Stmts) != 1 || len(substitution.Stmts[0].Redirs) != 1 {
		return nil, false
	}
	statement := substitution.Stmts[0]

	call, ok := statement.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Assigns) > 0 {
		return nil, false
	}
	isBareCat := len(call.Args) == 1 && call.Args[0].Lit() == "cat"

	document := statement.Redirs[0]
	// N is a descriptor, as in 3<<EOF. Lit returns "" if the body has anything to expand.
	isPlainInput := document.N == nil && document.Hdoc != nil && document.Hdoc.Lit() != ""
	return document, isBareCat && isPlainInput
}

// wordBuilder puts a word together from its parts. It remembers which characters were quoted,
// because only the others can be glob or brace syntax.
type wordBuilder struct {
	text strings.Builder
	// pattern is text with the quoted glob characters escaped.
	pattern strings.Builder
	// unquoted is text with each quoted part replaced by one underscore.
	unquoted strings.Builder
	// unknown says that the value of some part could not be worked out, and is not computed either.
	unknown bool

	// computed says that some part is computed, and maySplit that such a part is outside quotes.
	// MayStartWithDash says that the word starts with such a part, and that this may be empty or an option.
	computed         bool
	maySplit         bool
	mayStartWithDash bool
}

func (b *wordBuilder) addComputed(source string, q quoting, startsWithoutDash bool) {
	if b.text.Len() == 0 {
		b.mayStartWithDash = !startsWithoutDash
	}
	b.computed = true
	b.maySplit = b.maySplit || q == outsideQuotes
	b.addQuoted(source)
}

func (b *wordBuilder) addQuoted(text string) {
	b.text.WriteString(text)
	b.pattern.WriteString(escapeGlob(text))
	b.unquoted.WriteByte('_')
}

// addUnquoted adds text from outside quotes, in which a backslash quotes the next byte.
func (b *wordBuilder) addUnquoted(text string) {
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) {
			i++
			b.addQuoted(text[i : i+1])
			continue
		}
		b.text.WriteByte(text[i])
		b.pattern.WriteByte(text[i])
		b.unquoted.WriteByte(text[i])
	}
}

func (b *wordBuilder) word() word {
	unquoted := b.unquoted.String()
	isFollowed := !b.unknown && !hasBraceExpansion(unquoted) && !isProgramLookup(unquoted)

	w := word{
		text:     b.text.String(),
		known:    isFollowed && !b.computed,
		computed: isFollowed && b.computed,
		maySplit: b.maySplit,
	}
	w.startsWithoutDash = isFollowed && w.text != "" && !hasDash(w.text) && !b.mayStartWithDash

	if hasWildcard(unquoted) {
		w.pattern = b.pattern.String()
		w.maySplit = w.maySplit || w.computed
		w.startsWithoutDash = false
	}
	return w
}

// hasBraceExpansion reports whether text may hold a list such as {a,b} or a range such as {1..9}.
func hasBraceExpansion(text string) bool {
	_, afterBrace, _ := strings.Cut(text, "{")
	return strings.Contains(afterBrace, "}") && containsAnyOf(afterBrace, ",", "..")
}

// isProgramLookup recognises =name, which zsh expands to the path of the program name.
// The operators "=" and "==" of test are not that.
func isProgramLookup(text string) bool {
	return strings.HasPrefix(text, "=") && !madeOf(text, "=")
}

func hasWildcard(text string) bool {
	hasClass := strings.Contains(text, "[") && strings.Contains(text, "]")
	return hasClass || strings.ContainsAny(text, "*?")
}

// Package frontmatter reads the keys between the two lines "---" with which the file of a skill, a
// command, an agent or a rule may start. It is not an API.
//
// It goes by lines, because a YAML parser would refuse much of what people write, such as a colon in
// a description or "argument-hint: [a] [b]".
package frontmatter

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// MaxBytes is the most that the front matter may have.
const MaxBytes = 64 << 10

// Document is a file with its front matter taken apart. Keys are compared without regard to letter
// case, "-" and "_", so "disallowed-tools" is "disallowedTools".
type Document struct {
	Body   string
	fields []*field
}

type field struct {
	// key is as it was written.
	key   string
	known bool
	// first is the value on the key's own line, and rest are the lines that continue it.
	first string
	rest  []string
}

// Parse takes a file apart. Known are the keys that the caller will ask for.
func Parse(content string, known ...string) (Document, error) {
	content = strings.ReplaceAll(content, "\r\n", "\n")
	content = strings.ReplaceAll(content, "\r", "\n")

	opening, rest, _ := strings.Cut(strings.TrimLeft(content, " \t\n\u00a0\ufeff"), "\n")
	if strings.TrimSpace(opening) != "---" {
		return Document{Body: content}, nil
	}

	p := parser{known: known}
	read := 0
	var problem error

	for line := range strings.Lines(rest) {
		read += len(line)
		if read > MaxBytes {
			return Document{}, errors.New("its front matter has no closing --- within 64 KiB")
		}

		if p.isClosing(line) {
			return Document{Body: rest[read:], fields: p.fields}, cmp.Or(problem, p.checkQuotes())
		}
		problem = cmp.Or(problem, p.take(line))
	}
	return Document{}, errors.New("its front matter has no closing ---")
}

type parser struct {
	known  []string
	fields []*field
	// margin is the indentation of the first key.
	margin int
	// inProse says that a description goes on in lines that are not indented. Those often hold
	// examples with lines such as "user: …", which are no keys.
	inProse bool
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t\u00a0")) }

func (p *parser) isClosing(line string) bool {
	return strings.TrimSpace(line) == "---" && indentOf(line) <= p.margin
}

func (p *parser) take(line string) error {
	content := strings.TrimSpace(line)
	indented := indentOf(line) > p.margin
	if content == "" || (content[0] == '#' && (!indented || len(p.fields) == 0)) {
		return nil
	}

	key, value, isPair := cutKey(content)
	isKnown := isPair && slices.ContainsFunc(p.known, func(known string) bool { return sameKey(known, key) })

	if len(p.fields) == 0 {
		if !isPair {
			return notAPair(content)
		}
		p.margin = indentOf(line)
		return p.start(key, value, isKnown)
	}

	current := p.fields[len(p.fields)-1]
	switch {
	// Nothing can be nested below a value on the key's own line, so such a key is indented by mistake.
	case isKnown && (!indented || current.first != ""):
		return p.start(key, value, isKnown)
	case isPair && !indented && !p.inProse:
		return p.start(key, value, isKnown)

	case indented, p.inProse, strings.HasPrefix(content, "- "), content == "]":
	case sameKey(current.key, "description") && !p.startsWithKnownKey(content):
		p.inProse = true
	default:
		return notAPair(content)
	}

	current.rest = append(current.rest, content)
	return nil
}

func notAPair(line string) error {
	return fmt.Errorf("the line %.40q of its front matter is not of the form key: value", line)
}

// startsWithKnownKey recognises a key whose colon is missing, as in "tools = Read".
func (p *parser) startsWithKnownKey(line string) bool {
	end := strings.IndexAny(line, " =：;")
	return end > 0 && slices.ContainsFunc(p.known, func(known string) bool { return sameKey(known, line[:end]) })
}

func (p *parser) start(key, value string, isKnown bool) error {
	if isKnown && (Document{fields: p.fields}).Has(key) {
		return fmt.Errorf("its front matter has %s twice", key)
	}

	p.inProse = false
	p.fields = append(p.fields, &field{key: key, known: isKnown, first: firstLineOfValue(key, value)})
	return nil
}

func (p *parser) checkQuotes() error {
	for _, f := range p.fields {
		value := f.joined()
		if f.known && f.first != "" && startsWithQuote(value) && strings.Count(value, value[:1]) == 1 {
			return fmt.Errorf("its %s opens a quote and does not close it", f.key)
		}
	}
	return nil
}

func cutKey(line string) (key, value string, ok bool) {
	key, value, ok = strings.Cut(line, ":")
	key = unquote(strings.TrimSpace(key))

	isWord := key != "" && strings.Trim(strings.ToLower(key), "abcdefghijklmnopqrstuvwxyz0123456789_- ") == ""
	return key, strings.TrimSpace(value), ok && isWord && key[0] != '-'
}

func sameKey(a, b string) bool {
	bare := func(r rune) rune {
		if r == '-' || r == '_' || r == ' ' {
			return -1
		}
		return r
	}
	return strings.EqualFold(strings.Map(bare, a), strings.Map(bare, b))
}

// firstLineOfValue drops what follows a key's colon and is not part of its value: a comment, or a
// marker such as ">-" that starts a block.
func firstLineOfValue(key, value string) string {
	bare := withoutComment(value)

	switch {
	case bare == "":
		return ""
	// These are the characters of YAML's block markers, such as "|", ">-" and "|2".
	case strings.ContainsAny(bare[:1], ">|") && strings.Trim(bare, ">|+-12") == "":
		return ""
	// In a description without quotes, " #" more likely starts an issue's number than a comment.
	case sameKey(key, "description") && !isQuoted(bare), isQuoted(value):
		return value
	}
	return bare
}

func withoutComment(value string) string {
	bare, _, _ := strings.Cut(" "+value, " #")
	return strings.TrimSpace(bare)
}

func (f *field) joined() string { return strings.TrimSpace(f.first + " " + strings.Join(f.rest, " ")) }

func (d Document) find(key string) *field {
	for _, f := range d.fields {
		if sameKey(f.key, key) {
			return f
		}
	}
	return nil
}

// Has reports whether a key is there, even without a value.
func (d Document) Has(key string) bool { return d.find(key) != nil }

// Text returns a value as one line, or "".
func (d Document) Text(key string) string {
	f := d.find(key)
	if f == nil {
		return ""
	}
	return strings.Join(strings.Fields(unquote(f.joined())), " ")
}

// Bool returns a value such as true or no, and otherwise if the key is absent.
func (d Document) Bool(key string, otherwise bool) (bool, error) {
	switch value := d.Text(key); strings.ToLower(value) {
	case "":
		return otherwise, nil
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	default:
		return false, fmt.Errorf("its %s must be true or false, not %.40q", key, value)
	}
}

// List returns the items of a value that is a list in either of YAML's forms, or a text with commas.
func (d Document) List(key string) []string { return d.split(key, ",") }

// Words is List for items that white space may separate too, as in "Bash(git add *) Read".
func (d Document) Words(key string) []string { return d.split(key, ",; \t\u00a0") }

func (d Document) split(key, separators string) []string {
	f := d.find(key)
	if f == nil {
		return nil
	}

	lines := []string{f.first}
	for _, line := range f.rest {
		lines = append(lines, strings.TrimPrefix(withoutComment(line), "- "))
	}
	value := strings.Trim(strings.Join(lines, ","), ",")
	if strings.HasPrefix(value, "[") && strings.HasSuffix(value, "]") {
		value = value[1 : len(value)-1]
	}

	// A separator in brackets belongs to its item, as in "*.{ts,tsx}".
	depth := 0
	isSeparator := func(r rune) rune {
		switch {
		case r == '(' || r == '{':
			depth++
		case r == ')' || r == '}':
			depth = max(depth-1, 0)
		case depth == 0 && strings.ContainsRune(separators, r):
			return '\n'
		}
		return r
	}

	var items []string
	for item := range strings.SplitSeq(strings.Map(isSeparator, value), "\n") {
		item = strings.Trim(item, " \t\"'“”‘’")
		if item != "" {
			items = append(items, item)
		}
	}
	return items
}

// Unknown returns the keys that were not given to Parse, apart from the harmless ones.
func (d Document) Unknown(harmless ...string) []string {
	var keys []string
	for _, f := range d.fields {
		isHarmless := slices.ContainsFunc(harmless, func(key string) bool { return sameKey(key, f.key) })
		if !f.known && !isHarmless && !slices.Contains(keys, f.key) {
			keys = append(keys, f.key)
		}
	}
	return keys
}

func isQuoted(value string) bool {
	return len(value) > 1 && startsWithQuote(value) && value[len(value)-1] == value[0]
}

func startsWithQuote(value string) bool {
	return strings.HasPrefix(value, `"`) || strings.HasPrefix(value, "'")
}

// unquote removes the quotes around a value, and resolves its escapes if they are valid.
func unquote(value string) string {
	if !isQuoted(value) {
		return value
	}

	inner := value[1 : len(value)-1]
	if value[0] == '\'' {
		return strings.ReplaceAll(inner, "''", "'")
	}

	unescaped, err := strconv.Unquote(value)
	if err != nil {
		return inner
	}
	return unescaped
}

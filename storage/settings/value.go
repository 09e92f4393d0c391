package settings

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// value is a piece of valid JSON that knows where in its file it stands, so that
// whatever is wrong with it can be pointed at.
type value struct {
	raw    jsontext.Value
	offset int
	name   string // its key
	path   string // its keys from the top, joined with dots
}

func (v value) fail(format string, arguments ...any) error {
	subject := "the file"
	if v.path != "" {
		subject = fmt.Sprintf("%q", v.path)
	}
	return &problem{malformed, v.offset, subject + " " + fmt.Sprintf(format, arguments...)}
}

func (v value) isNull() bool { return v.raw.Kind() == 'n' }

// members returns what an object holds, in the order of the file.
func (v value) members() ([]value, error) {
	if v.raw.Kind() != '{' {
		return nil, v.fail("must be an object, in braces")
	}
	return v.children(), nil
}

// member returns the last of a name, or the zero value.
func (v value) member(name string) (found value) {
	members, _ := v.members() // what is no object has none
	for _, member := range members {
		if member.name == name {
			found = member
		}
	}
	return found
}

// words takes a list of strings, or one.
func (v value) words(into *[]string) error {
	if word := ""; v.text(&word) == nil {
		*into = []string{word}
	} else if v.raw.Kind() != '[' || json.Unmarshal(v.raw, into) != nil {
		return v.fail("must be a list of strings")
	}
	return nil
}

func (v value) pairs(into *map[string]string) error {
	if v.raw.Kind() != '{' || json.Unmarshal(v.raw, into) != nil {
		return v.fail("must be an object whose values are strings")
	}
	return nil
}

func (v value) items(most int) ([]value, error) {
	if v.raw.Kind() != '[' {
		return nil, v.fail("must be a list, in square brackets")
	}
	items := v.children()
	if len(items) > most {
		return nil, v.fail("has %d items, and may have %d", len(items), most)
	}
	return items, nil
}

// children ignores errors, since the whole file has been found valid.
func (v value) children() []value {
	var children []value
	decoder := jsontext.NewDecoder(bytes.NewReader(v.raw), jsontext.AllowDuplicateNames(true))
	_, _ = decoder.ReadToken()
	for kind := decoder.PeekKind(); kind != '}' && kind != ']' && kind != jsontext.KindInvalid; kind = decoder.PeekKind() {
		child := value{path: v.path}
		if v.raw.Kind() == '{' {
			name, _ := decoder.ReadToken()
			child.name = name.String()
			child.path = strings.TrimPrefix(v.path+"."+child.name, ".")
		}
		raw, _ := decoder.ReadValue()
		end := int(decoder.InputOffset())
		child.raw, child.offset = v.raw[end-len(raw):end], v.offset+end-len(raw)
		children = append(children, child)
	}
	return children
}

// each calls visit with the members of an object in which no key is repeated.
func (v value) each(most int, visit func(member value) error) error {
	members, err := v.members()
	if err == nil && len(members) > most {
		err = v.fail("has %d entries, and may have %d", len(members), most)
	}
	seen := map[string]bool{}
	for i := 0; err == nil && i < len(members); i++ {
		if seen[members[i].name] {
			return members[i].fail("is given twice")
		}
		seen[members[i].name], err = true, visit(members[i])
	}
	return err
}

func (v value) text(into *string) error {
	if v.raw.Kind() != '"' || json.Unmarshal(v.raw, into) != nil {
		return v.fail("must be a string, in double quotes")
	}
	return nil
}

func (v value) flag(into *bool) error {
	if kind := v.raw.Kind(); kind != 't' && kind != 'f' {
		return v.fail("must be true or false, without quotes")
	}
	*into = v.raw.Kind() == 't'
	return nil
}

const unbounded = 1<<32 - 1

func (v value) number(into *int, least, most int) error {
	var n float64
	if v.raw.Kind() != '0' || json.Unmarshal(v.raw, &n) != nil || n != float64(int64(n)) || n < float64(least) || n > float64(most) {
		if most == unbounded {
			return v.fail("must be a whole number, at least %d", least)
		}
		return v.fail("must be a whole number from %d to %d", least, most)
	}
	*into = int(n)
	return nil
}

// choice takes one of the allowed words, whatever its case and spacing.
func (v value) choice(into *string, allowed ...string) error {
	var word string
	if v.text(&word) != nil || !slices.Contains(allowed, normal(word)) {
		return v.fail("is %s, and must be one of: %s", v.raw, strings.Join(allowed, ", "))
	}
	*into = normal(word)
	return nil
}

func normal(word string) string { return strings.ToLower(strings.TrimSpace(word)) }

// because gives a problem a more exact cause.
func because(cause string, err error) error {
	if p, ok := err.(*problem); ok { //nolint:errorlint // problems are never wrapped
		p.cause = cause
	}
	return err
}

package settings

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// with returns the text of a document with one member set, below the objects that the
// keys name. Every other byte stays as it is.
func with[T any](d *document, setting T, keys ...string) ([]byte, error) {
	encoded, err := json.Marshal(setting, jsontext.SpaceAfterColon(true), jsontext.SpaceAfterComma(true))
	if err != nil {
		return nil, err
	}
	// nested returns the value for a place that lacks the given keys.
	nested := func(keys []string) []byte {
		value := encoded
		for _, key := range slices.Backward(keys) {
			name, _ := json.Marshal(key, jsontext.AllowInvalidUTF8(true)) // a string cannot fail
			value = fmt.Appendf(nil, "{%s: %s}", name, value)
		}
		return value
	}
	inside := func(object []byte) []byte { return object[1 : len(object)-1] }
	if len(d.root.children()) == 0 {
		return fmt.Appendf(nil, "{\n  %s\n}\n", inside(nested(keys))), nil
	}
	at := d.root
	for ; len(keys) > 0 && at.raw.Kind() == '{' && len(at.children()) > 0; keys = keys[1:] {
		members := at.children()
		last, found := members[len(members)-1], false
		for _, member := range members {
			if member.name == keys[0] {
				at, found = member, true
			}
		}
		if !found { // the new member is laid out like the first
			spacing := at.raw[1 : len(at.raw)-len(bytes.TrimLeft(at.raw[1:], " \t\r\n"))]
			if len(spacing) == 0 {
				spacing = []byte(" ")
			}
			end := last.offset + len(last.raw)
			return slices.Concat(d.text[:end], []byte(","), spacing, inside(nested(keys)), d.text[end:]), nil
		}
	}
	return slices.Concat(d.text[:at.offset], nested(keys), d.text[at.offset+len(at.raw):]), nil
}

// without returns the text of a document less one member, which need not be there.
func without(d *document, keys ...string) []byte {
	parent, i := d.root, -1
	var members []value
	for _, key := range keys {
		if i >= 0 {
			parent = members[i]
		}
		members, _ = parent.members() // what is no object has none
		if i = slices.IndexFunc(members, func(m value) bool { return m.name == key }); i < 0 {
			return d.text
		}
	}
	from, to := parent.offset+1, members[i].offset+len(members[i].raw)
	if i > 0 {
		from = members[i-1].offset + len(members[i-1].raw)
	} else if len(members) > 1 {
		to += bytes.IndexByte(d.text[to:], ',') + 1
	}
	return slices.Concat(d.text[:from], d.text[to:])
}

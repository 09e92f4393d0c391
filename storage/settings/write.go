package settings

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/storage/internal/disk"
)

// Save sets one top-level key of the profile.
func Save[T any](profile, name string, setting T) error {
	return update(profile, func(doc *document) ([]byte, error) { return with(doc, setting, name) })
}

// update replaces the profile with what edit returns, unless that is nil. The file is
// edited by hand and shared with other programs, so a symlink stays a symlink, and a
// file that cannot be understood is left alone.
func update(profile string, edit func(*document) ([]byte, error)) error {
	return updateFile(profile, filepath.Join(profile, fileName), largestFile, edit)
}

func updateFile(profile, path string, largest int, edit func(*document) ([]byte, error)) error {
	if profile == "" {
		return errors.New("there is nowhere to save settings; set HOME or FX_HOME")
	}
	if err := os.MkdirAll(profile, 0o700); err != nil {
		return err
	}
	lock, err := os.OpenFile(filepath.Join(profile, "settings.lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := disk.Lock(lock, 2*time.Second); err != nil {
		return fmt.Errorf("%s: %w", lock.Name(), err)
	}

	if _, err := os.Readlink(path); err == nil {
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
	}
	doc, err := readUpTo("user", path, largest)
	if err == nil {
		_, err = doc.root.members()
	}
	if err != nil {
		return errors.New(doc.diagnose(err))
	}
	text, err := edit(doc)
	if err != nil || text == nil {
		return err
	} else if len(text) > largest {
		return fmt.Errorf("%s would be larger than %d KiB", path, largest>>10)
	}
	return disk.Replace(path, text, disk.Synced)
}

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

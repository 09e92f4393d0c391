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

	"github.com/fx/fx/storage/internal/disk"
)

// Save sets one top-level key of the profile. The file is edited by hand and shared
// with other programs, so every other byte of its text stays as it is, a symlink
// stays a symlink, and a file that cannot be understood is left alone.
func Save[T any](profile, name string, setting T) error {
	encoded, err := json.Marshal(setting)
	if err != nil {
		return err
	}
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

	path := filepath.Join(profile, fileName)
	if _, err := os.Readlink(path); err == nil {
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
	}
	doc, err := readDocument("user", path)
	if err == nil {
		_, err = doc.root.members()
	}
	if err != nil {
		return errors.New(doc.diagnose(err))
	}
	text := doc.with(name, encoded)
	if len(text) > largestFile {
		return fmt.Errorf("%s would be larger than 64 KiB", path)
	}
	return disk.Replace(path, text, disk.Synced)
}

// with returns the text of the document with one top-level member set.
func (d *document) with(name string, encoded []byte) []byte {
	members := d.root.children()
	if len(members) == 0 {
		return fmt.Appendf(nil, "{\n  %q: %s\n}\n", name, encoded)
	}
	for _, member := range slices.Backward(members) {
		if member.name == name {
			return slices.Concat(d.text[:member.offset], encoded, d.text[member.offset+len(member.raw):])
		}
	}
	// The new member is laid out like the first.
	inside := d.root.raw[1:]
	spacing := inside[:len(inside)-len(bytes.TrimLeft(inside, " \t\r\n"))]
	last := members[len(members)-1]
	end := last.offset + len(last.raw)
	return slices.Concat(d.text[:end], fmt.Appendf(nil, ",%s%q: %s", []byte(spacing), name, encoded), d.text[end:])
}

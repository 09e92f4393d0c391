package rig

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"time"
)

// patience is how long anything may take before a test gives up on it. No passing
// test waits for it.
const patience = 90 * time.Second

// Must ends the test on an error.
func (r *Rig) Must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// Equal ends the test unless two values are deeply equal.
func Equal[T any](r *Rig, what string, got, want T) {
	r.Helper()
	if !reflect.DeepEqual(got, want) {
		r.Fatalf("%s:\n got %.3000s\nwant %.3000s", what, show(got), show(want))
	}
}

func show[T any](value T) string {
	if encoded, err := json.Marshal(value); err == nil && string(encoded) != "{}" {
		return string(encoded)
	}
	return fmt.Sprintf("%#v", value)
}

// Decode parses JSON that fx printed.
func Decode[T any](r *Rig, document string) (value T) {
	r.Helper()
	if err := json.Unmarshal([]byte(document), &value); err != nil {
		r.Fatalf("%v in %.2000q", err, document)
	}
	return value
}

// Contains fails the test unless the text has each of the parts, in that order.
func (r *Rig) Contains(text string, parts ...string) {
	r.Helper()
	rest := text
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			r.Fatalf("%q is missing from, or out of order in:\n%s", part, excerpt(text))
		}
	}
}

// Lacks fails the test if the text has any of the parts.
func (r *Rig) Lacks(text string, parts ...string) {
	r.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			r.Fatalf("%q should not be in:\n%s", part, excerpt(text))
		}
	}
}

func excerpt(text string) string {
	if len(text) <= 6000 {
		return text
	}
	return text[:2000] + "\n[...]\n" + text[len(text)-4000:]
}

// Until waits for something that announces itself in no way, such as the end of
// another's process.
func (r *Rig) Until(what string, happened func() bool) {
	r.Helper()
	for deadline := time.Now().Add(patience); !happened(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatalf("gave up waiting until %s", what)
		}
	}
}

// Files returns the hash of each file below a folder, by its relative path.
func (r *Rig) Files(dir string) map[string]string {
	r.Helper()
	hashes, top := map[string]string{}, r.Path(dir)
	r.Must(filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var content []byte
			content, err = os.ReadFile(path)
			hashes[strings.TrimPrefix(path, top+"/")] = fmt.Sprintf("%.8x", sha256.Sum256(content))
		}
		return err
	}))
	return hashes
}

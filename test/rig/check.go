package rig

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"
)

const (
	// waitTimeout is how long a test waits for anything. No passing test reaches it, so it is long
	// enough for a very busy machine.
	waitTimeout = 90 * time.Second
	// pollInterval is the pause between two looks at something that cannot be waited for.
	pollInterval = 5 * time.Millisecond
)

// Must ends the test if err is not nil.
func (r *Rig) Must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// Equal ends the test unless got and want are deeply equal. The failure starts with what.
func Equal[T any](r *Rig, what string, got, want T) {
	r.Helper()
	if !reflect.DeepEqual(got, want) {
		r.Fatalf("%s:\n got %.3000s\nwant %.3000s", what, show(got), show(want))
	}
}

// show prefers JSON, which follows pointers, and falls back on Go syntax where JSON shows nothing.
func show(value any) string {
	encoded, err := json.Marshal(value)
	if err != nil || string(encoded) == "{}" {
		return fmt.Sprintf("%#v", value)
	}
	return string(encoded)
}

// Decode parses a JSON document, and ends the test if it is invalid.
func Decode[T any](r *Rig, document string) T {
	r.Helper()
	var value T
	if err := json.Unmarshal([]byte(document), &value); err != nil {
		r.Fatalf("%v in %.2000q", err, document)
	}
	return value
}

// Contains ends the test unless the text has each of the parts, in that order.
func (r *Rig) Contains(text string, parts ...string) {
	r.Helper()
	if part, missing := firstMissing(text, parts); missing {
		r.Fatalf("%q is missing from, or out of order in:\n%s", part, excerpt(text))
	}
}

// firstMissing returns the first of the parts that is not in the text after the part before it.
func firstMissing(text string, parts []string) (string, bool) {
	for _, part := range parts {
		_, rest, found := strings.Cut(text, part)
		if !found {
			return part, true
		}
		text = rest
	}
	return "", false
}

// Lacks ends the test if the text has any of the parts.
func (r *Rig) Lacks(text string, parts ...string) {
	r.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			r.Fatalf("%q should not be in:\n%s", part, excerpt(text))
		}
	}
}

// excerpt cuts the middle out of a text that is too long for the message of a failure.
func excerpt(text string) string {
	const head, tail = 2000, 4000
	if len(text) <= head+tail {
		return text
	}
	return text[:head] + "\n[...]\n" + text[len(text)-tail:]
}

// Until polls for something that gives no sign of its own, such as the end of a process that the
// test did not start. It ends the test if that never happens.
func (r *Rig) Until(what string, happened func() bool) {
	r.Helper()
	deadline := time.Now().Add(waitTimeout)
	for !happened() {
		if time.Now().After(deadline) {
			r.Fatalf("gave up waiting until %s\n%s", what, r.situation())
		}
		time.Sleep(pollInterval)
	}
}

// situation says how far things had come when a wait failed. It is short, because it goes before the
// output, and a log may keep only the first lines of a failure.
func (r *Rig) situation() string {
	const maxSaid = 300
	said := r.Model.Last().Said()
	said = said[max(len(said)-maxSaid, 0):]

	return fmt.Sprintf("the model has had %d requests, and the last ends with %q\nlive processes: %.100q",
		len(r.Model.Requests()), said, slices.Sorted(maps.Values(r.Processes())))
}

// AwaitFile waits until a file exists. A command can create one to show how far it has come.
func (r *Rig) AwaitFile(name string) {
	r.Helper()
	r.Until(name+" exists", func() bool { return r.Exists(name) })
}

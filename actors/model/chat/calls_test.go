package chat

import (
	"strconv"
	"strings"
	"testing"

	"github.com/fx/fx/messages/wire"
)

func TestFragmentsBecomeCalls(t *testing.T) {
	type piece struct{ id, name, arguments string }
	const object = `{"x":1}`

	for _, c := range []struct {
		name   string
		pieces []piece
		want   string
	}{
		{"a placeholder", []piece{{"1", "a", "{}"}, {"", "", object}}, `a{"x":1}`},
		{"and the name again", []piece{{"1", "a", "{}"}, {"", "a", object}}, `a{"x":1}`},
		{"and the id again", []piece{{"1", "a", "{}"}, {"1", "a", object}}, `a{"x":1}`},
		{"and pieces", []piece{{"", "a", "{}"}, {"", "a", `{"x"`}, {"", "a", `:1}`}}, `a{"x":1}`},
		{"and half a call", []piece{{"1", "a", "{}"}, {"", "a", `{"x"`}}, `a!`},
		{"and a next call", []piece{{"", "a", "{}"}, {"", "a", object}, {"", "a", `{"x":2}`}}, `a{"x":1} a{"x":2}`},
		{"the object twice", []piece{{"1", "a", `{"x": 1}`}, {"", "a", object}}, `a{"x": 1}`},
		{"two objects", []piece{{"1", "a", object}, {"1", "", `{"x":2}`}}, `a!`},
		{"two ids", []piece{{"1", "a", "{}"}, {"2", "a", object}}, `a{} a{"x":1}`},
		{"another tool", []piece{{"", "a", "{}"}, {"", "b", ""}, {"", "", object}}, `a{} b{"x":1}`},
	} {
		var calls callList
		for _, p := range c.pieces {
			fragment := callFragment{Index: new(0), ID: p.id}
			fragment.Function.Name = p.name
			fragment.Function.Arguments = wire.Marshal(p.arguments)
			calls.add(fragment)
		}

		var got []string
		for _, call := range calls.build() {
			arguments, valid := wire.ArgumentsObject(call.Arguments)
			if !valid {
				arguments = "!"
			}
			got = append(got, call.Name+arguments)
		}
		if strings.Join(got, " ") != c.want || calls.whole() == strings.Contains(c.want, "!") {
			t.Errorf("%s: got %q, whole %t; want %s", c.name, got, calls.whole(), c.want)
		}
	}
}

func TestANewCallIsNotComparedWithTheOthers(t *testing.T) {
	for name, fragmentOf := range map[string]func(i int) callFragment{
		"ids and indexes": func(i int) callFragment { return callFragment{Index: &i, ID: strconv.Itoa(i)} },
		"ids alone":       func(i int) callFragment { return callFragment{ID: strconv.Itoa(i)} },
		"indexes alone":   func(i int) callFragment { return callFragment{Index: &i} },
		"one index":       func(i int) callFragment { return callFragment{Index: new(0), ID: strconv.Itoa(i)} },
		"one id":          func(i int) callFragment { return callFragment{Index: &i, ID: "call"} },
	} {
		const count = 100
		var calls callList
		for i := range count {
			calls.add(fragmentOf(i))
		}

		if got := len(calls.candidates(fragmentOf(count))); got != 0 {
			t.Errorf("%s: a new call has %d candidates", name, got)
		}
		for i := range count {
			if calls.callOf(fragmentOf(i)) != calls.all[i] {
				t.Errorf("%s: a late fragment of call %d goes elsewhere", name, i)
			}
		}
	}
}

package text

import (
	"strings"
	"testing"
)

func TestOneEditApart(t *testing.T) {
	tests := []struct {
		a, b string
		want bool
	}{
		{"model", "model", true},
		{"model", "modl", true},
		{"model", "models", true},
		{"model", "madel", true},
		{"model", "mdoel", true},
		{"model", "mod", false},
		{"model", "moxyl", false},
		{"model", "ledom", false},
	}
	for _, test := range tests {
		if OneEditApart(test.a, test.b) != test.want || OneEditApart(test.b, test.a) != test.want {
			t.Errorf("%q and %q: want %v in both directions", test.a, test.b, test.want)
		}
	}
}

func TestClosestName(t *testing.T) {
	names := []string{"model", "models", "permission_mode"}
	tests := []struct{ word, want string }{
		{"models", ""},
		{"theme", ""},
		{"mdoel", "model"},
		{"Models", "models"},
		{"permissionMode", "permission_mode"},
		{"permision-mode", "permission_mode"},
	}
	for _, test := range tests {
		if got := ClosestName(test.word, names); got != test.want {
			t.Errorf("%q: got %q, want %q", test.word, got, test.want)
		}
	}
}

func TestSuggest(t *testing.T) {
	for word, want := range map[string]string{"olama": ` (did you mean "ollama"?)`, "other": ""} {
		if got := Suggest(word, []string{"ollama"}); got != want {
			t.Errorf("%q: got %q, want %q", word, got, want)
		}
	}
}

func TestAnAbbreviationStandsForTheIDsThatItStarts(t *testing.T) {
	ids := []string{"abd", "ab", "abc", "abc"}

	for word, want := range map[string]string{"a": "ab abc abd", "ab": "ab", "abc": "abc", "b": "", "": ""} {
		if got := strings.Join(Abbreviated(word, ids), " "); got != want {
			t.Errorf("%q stands for %q, want %q", word, got, want)
		}
	}
}

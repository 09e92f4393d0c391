package legacy

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/fx/fx/messages/config"
)

func TestARuleForACommandNeverComesToAllowMore(t *testing.T) {
	want := []string{"command", "make", "/p", "darwin", "false", ""}
	tests := []struct {
		manner string
		rest   []string
		// kept has the decisions that are carried over.
		kept []config.Effect
	}{
		{"foreground", []string{"macos"}, []config.Effect{config.Allow, config.Deny}},
		{"foreground", []string{"none", "macos", "none"}, []config.Effect{config.Allow, config.Deny}},
		{"foreground", []string{"os", "macos", "none"}, []config.Effect{config.Deny}},
		{"background", []string{"macos"}, []config.Effect{config.Deny}},
		{"tty", []string{"macos"}, nil},
	}
	for _, test := range tests {
		for _, decision := range []config.Effect{config.Allow, config.Deny} {
			got := storedRule{Decision: decision}.commandParts("make", "/p", test.manner, test.rest)
			if slices.Equal(got, want) != slices.Contains(test.kept, decision) {
				t.Errorf("%s %s %q: got %q", decision, test.manner, test.rest, got)
			}
		}
	}
}

func TestFieldsMustAddUp(t *testing.T) {
	field := string(binary.BigEndian.AppendUint64(nil, 2)) + "ab"

	for encoded, want := range map[string][]string{
		field + field:      {"ab", "ab"},
		field + "x":        nil,
		field[:9]:          nil,
		"\xff" + field[1:]: nil,
	} {
		if got := splitFields(encoded); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", encoded, got, want)
		}
	}
}

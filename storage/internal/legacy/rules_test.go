package legacy

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/record"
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

func TestASubagentIsReadOnlyFromBesideItsParent(t *testing.T) {
	root := files{
		"sessions/parent/" + v2LogFile: v2Log(v2Turn + `
"kind":"child_spawned","child":"kid","data":{"agent":"scout"}
"kind":"child_spawned","child":"kid","data":{"agent":"scout"}
"kind":"child_spawned","child":"once","data":{"agent":null}
"kind":"child_spawned","child":"../outside","data":{"agent":"stray"}`),
		"sessions/kid/" + v2LogFile: v2Log(`"kind":"session_created","role":"child"
"kind":"set","key":"prefs","value":{"instructions":"be brief"}
"kind":"item","turn":1,"type":"user","data":{"text":"task"}`),
		"outside/" + v2LogFile: v2Log(v2Turn),
	}.write(t)

	conversation, err := Folder(root.path("sessions/parent")).Read()
	if err != nil {
		t.Fatal(err)
	}
	records, _ := conversation.Records(nil) // Only storing a blob can fail.

	var got []string
	for _, r := range records {
		switch body := r.Body.(type) {
		case *record.SubagentConfig:
			got = append(got, r.Agent+" is told "+body.Instructions)
		case *record.Prompt:
			got = append(got, r.Agent+" gets "+body.Text+" "+body.Operation)
		case *record.Imported:
			got = append(got, body.Warnings...)
		}
	}

	want := []string{
		record.MainAgent + " gets u ",
		"agent:scout is told be brief",
		"agent:scout gets task imported",
		"agent:stray is told ",
		`the history of its subagent "stray" is missing or unreadable, so that starts afresh`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

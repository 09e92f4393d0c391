package sessions

import (
	"slices"
	"testing"
	"time"

	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/view"
	"github.com/fx/fx/messages/wire"
	"github.com/fx/fx/storage/catalog"
)

func TestAnAgeHasAUnit(t *testing.T) {
	tests := map[string]time.Duration{
		"0s":          0,
		"90m":         90 * time.Minute,
		"1h30m":       90 * time.Minute,
		"30D":         30 * day,
		"8w":          56 * day,
		"4000000000w": maxAge.Truncate(week),
	}
	for age, want := range tests {
		if got, err := parseAge(age); got != want || err != nil {
			t.Errorf("%q gives %v and %v, want %v", age, got, err, want)
		}
	}

	for _, age := range []string{"", "0", "30", "d", "-1h", "-1d", "1.5d", "1y"} {
		if got, err := parseAge(age); err == nil {
			t.Errorf("%q is accepted as %v", age, got)
		}
	}
}

func TestACursorHoldsThePositionInTheList(t *testing.T) {
	cursor := cursorAfter(catalog.Summary{ID: "abc", UpdatedMS: 17})
	if cursor != "v1:17:abc" {
		t.Errorf("the cursor is %s", cursor)
	}

	got, err := parseCursor(cursor)
	if err != nil || got.ID != "abc" || got.UpdatedMS != 17 {
		t.Errorf("got %+v and %v", got, err)
	}

	for _, bad := range []string{"17:abc", "v2:17:abc", "v1:x:abc", "v1:17", "v1:17:"} {
		if _, err := parseCursor(bad); err == nil {
			t.Errorf("%q is accepted", bad)
		}
	}
}

func TestContentCannotCloseItsCodeBlock(t *testing.T) {
	got := codeBlock("", "```go\n````\n")
	want := "`````\n```go\n````\n`````"
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// killedTurn has one call with a result and one without, and then a prompt that steers it.
func killedTurn() *view.Turn {
	return &view.Turn{
		ID: 1,
		Entries: []view.Entry{
			{Prompt: &record.Prompt{Text: "fix\nit"}},
			{Text: "Looking.", Calls: []*view.Call{
				{
					Call:   record.Call{ID: "1", WireID: "wire", Name: "read_file", Arguments: `{"path":"a"}`},
					Result: &record.Result{Output: "A"},
				},
				{Call: record.Call{ID: "2", Name: "read_file", Arguments: `{"path":"b"}`}},
			}},
			{Prompt: &record.Prompt{Text: "hurry"}},
		},
	}
}

func TestAKilledTurnAsText(t *testing.T) {
	got := turnLines(killedTurn())
	want := []string{
		"[turn 1]",
		"> fix\n> it",
		"Looking.",
		"[read_file] a",
		"[read_file] b (no result yet)",
		"> hurry",
		"[unfinished]",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAKilledTurnAsJSON(t *testing.T) {
	const (
		finished = `{"id":"wire","name":"read_file","arguments_json":"{\"path\":\"a\"}"}`
		open     = `{"id":"2","name":"read_file","arguments_json":"{\"path\":\"b\"}"}`
	)
	want := `{"kind":"interrupted","user":{"text":"fix\nit","images":[]},"assistant":null,` +
		`"tool_call":` + open + `,"completed_tool_names":["read_file"],"terminal_reason":"unfinished",` +
		`"execution":{"schema_version":3,"tool_steps":[{"assistant":"Looking.",` +
		`"tool_calls":[` + finished + `,` + open + `],` +
		`"tool_results":[{"tool_call_id":"wire","tool_name":"read_file","status":"success","output":"A"}]}],` +
		`"files":[{"path":"a","new_path":null,"tool_call_id":"wire","tool_name":"read_file","action":"read",` +
		`"status":"success","model_view_covers_full_file":false,"stale":false}],` +
		`"steering":[{"text":"hurry","after_tool_step_count":1}]}}`

	got := string(wire.Marshal(newDetailTurn(killedTurn())))
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

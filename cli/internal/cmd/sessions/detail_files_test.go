package sessions

import (
	"fmt"
	"slices"
	"testing"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/view"
)

func TestTheFilesOfATurn(t *testing.T) {
	call := func(name, arguments string, result record.Result) *view.Call {
		return &view.Call{Call: record.Call{Name: name, Arguments: arguments}, Result: &result}
	}
	whole := record.Result{Seen: &record.Fact{}}
	patch := "--- /dev/null\n+++ c\n" + view.DiffHeading + "\n--- d\n+++ /dev/null\n" +
		view.DiffHeading + "\n--- e\n+++ f\n"

	turn := &view.Turn{Entries: []view.Entry{{Calls: []*view.Call{
		call("read_file", `{"path":"./a"}`, whole),
		call("read_file", `{"path":"b"}`, record.Result{Seen: whole.Seen, PartialRead: true}),
		call("glob_files", `{"path":"src","pattern":"*"}`, record.Result{}),
		call("write_file", `{"path":"a","content":""}`, whole),
		call("edit_file", `{"path":"b"}`, record.Result{Error: &messages.ToolError{}}),
		call("apply_patch", `{}`, record.Result{Diff: patch}),
		call("mcp_db_query", `{"path":"a"}`, record.Result{}),
	}}}}

	var got []string
	for _, f := range filesOfTurn(turn) {
		got = append(got, fmt.Sprintf("%s %s %s whole=%t stale=%t", f.Action, f.Path, f.Status, f.SeenWhole, f.Stale))
	}

	want := []string{
		"read ./a success whole=true stale=true",
		"read b success whole=false stale=false",
		"search src success whole=false stale=false",
		"write a success whole=false stale=false",
		"edit b failure whole=false stale=false",
		"write c success whole=false stale=false",
		"delete d success whole=false stale=false",
		"rename e success whole=false stale=false",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

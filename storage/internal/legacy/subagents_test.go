package legacy

import (
	"slices"
	"testing"

	"github.com/fx/fx/messages/record"
)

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

func TestASubagentOfAnEventLogIsFoundByItsParent(t *testing.T) {
	content := files{"parent/" + authorityFile: "{}", "parent/" + eventsFile: eventLogTurn}
	for id, control := range map[string]string{
		"kept":     `"parent_id":"parent","mode":"persistent","configuration":{"name":"Test Runner"}`,
		"once":     `"parent_id":"parent","mode":"one_off","configuration":{"name":"once"}`,
		"stranger": `"parent_id":"other","mode":"persistent","configuration":{"name":"stranger"}`,
	} {
		content[id+"/subagent/control.json"] = "{" + control + "}"
		content[id+"/"+authorityFile] = "{}"
		content[id+"/"+eventsFile] = eventLogTurn
	}

	conversation, err := Folder(content.write(t).path("parent")).Read()
	if err != nil {
		t.Fatal(err)
	}
	records, _ := conversation.Records(func([]byte) (string, error) { return "blob", nil })

	var agents []string
	for _, r := range records {
		if _, ok := r.Body.(*record.TurnEnded); ok {
			agents = append(agents, r.Agent)
		}
	}
	if want := []string{record.MainAgent, "agent:test-runner"}; !slices.Equal(agents, want) {
		t.Errorf("got turns of %q, want %q", agents, want)
	}
}

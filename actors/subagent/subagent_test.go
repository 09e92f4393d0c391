package subagent

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"testing"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
)

func check[T any](t *testing.T, got, want T) {
	t.Helper()

	if !reflect.DeepEqual(got, want) {
		gotJSON, _ := json.Marshal(got)
		wantJSON, _ := json.Marshal(want)
		t.Errorf("\n got %+v %s\nwant %+v %s", got, gotJSON, want, wantJSON)
	}
}

func TestNextStep(t *testing.T) {
	type bodies = []record.Body

	config := record.SubagentConfig{Workspace: "/w"}
	prompt := &record.Prompt{Text: "work", Operation: "op"}
	finish := &record.FinishRequested{}
	capped := &messages.Error{Code: messages.CodeBudgetExceeded}
	crash := &messages.Error{Code: messages.CodeInternalError, Message: "boom"}

	saved := bodies{&config, prompt}
	open := slices.Concat(saved, bodies{&record.TurnStarted{Turn: 1, Through: 2}, &record.PromptsJoined{Through: 2}})
	calling := slices.Concat(open, bodies{&record.Reply{Calls: []record.Call{{ID: "c"}}, Finish: record.FinishCalls}})
	suspended := slices.Concat(open, bodies{&record.Suspended{Error: capped}})
	complete := slices.Concat(open, bodies{
		&record.Reply{Parts: []record.Part{{Text: "done"}}, Finish: record.FinishStop},
		&record.TurnEnded{Outcome: messages.Completed},
	})
	userWaits := slices.Concat(complete, bodies{&record.Prompt{Text: "hello"}})

	fresh := task{operation: "op", text: "work"}
	recovering := task{operation: "op", recovering: true}
	cancelled := task{operation: "op", ending: messages.Cancelled}
	answer := &taskResult{outcome: messages.Completed, text: "done"}
	wasCancelled := &taskResult{outcome: messages.Cancelled}

	tests := []struct {
		name    string
		records bodies
		job     job
		want    step
	}{
		{"a new task is saved", nil, job{task: fresh}, step{commits: []bodies{saved}, config: config}},
		{"one that was never saved is not recovered", nil, job{task: recovering}, step{result: &taskResult{}}},
		{"one that is cancelled first is not saved", nil, job{task: cancelled}, step{result: wasCancelled}},
		{
			"one that is cancelled while it waits is withdrawn",
			saved, job{task: cancelled}, step{commits: []bodies{{&record.Withdrawn{Prompt: 2}}}, result: wasCancelled},
		},
		{"an open turn goes on after a restart", open, job{task: fresh}, step{config: config}},
		{"it is resumed after a kill", open, job{task: recovering}, step{commits: []bodies{{finish}}, config: config}},
		{"it needs an instance to be closed", open, job{task: cancelled}, step{config: config}},
		{"a complete turn gives the answer", complete, job{task: recovering}, step{result: answer}},
		{
			"a later crash does not spoil that",
			complete, job{task: fresh, crash: errors.New("boom")}, step{result: answer},
		},
		{
			"a crash closes an open turn",
			calling, job{task: fresh, crash: errors.New("boom")},
			step{
				commits: []bodies{
					{record.Interrupted("c")},
					{&record.TurnEnded{Outcome: messages.Failed, Error: crash}},
				},
				result: &taskResult{outcome: messages.Failed, err: crash},
			},
		},
		{
			"a suspension is reported",
			suspended, job{task: fresh, instances: 1},
			step{result: &taskResult{outcome: messages.Paused, err: capped, suspended: true}},
		},
		{
			"an earlier one is resumed",
			suspended, job{task: recovering}, step{commits: []bodies{{finish}}, config: config},
		},
		{
			"the model is fixed after a reply",
			complete, job{task: task{operation: "next", config: record.SubagentConfig{Model: "other"}}},
			finishWith(failure(codeOverrideAfterCreate,
				"a subagent keeps the model and effort that it began with; leave them out, or use another name")),
		},
		{"the user's message is answered", userWaits, job{}, step{commits: []bodies{{finish}}, config: config}},
		{
			"a cancel does not withdraw it",
			userWaits, job{task: task{ending: messages.Cancelled}}, step{result: wasCancelled},
		},
		{
			"a subagent follows the conversation to its folder",
			bodies{&record.SubagentConfig{Workspace: "/old"}, prompt}, job{task: fresh},
			step{commits: []bodies{{&config}}, config: config},
		},
	}

	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			var records []record.Record
			for i, body := range test.records {
				records = append(records, record.Record{Seq: record.Seq(i + 1), Agent: "agent:a", Body: body})
			}

			test.job.task.child = "agent:a"
			check(t, test.job.nextStep(records, "/w"), test.want)
		})
	}
}

func TestARetryOrANoticeIsInOneEventAlone(t *testing.T) {
	j := job{progress: messages.SubagentProgress{ID: "a"}}
	retry := messages.Retrying{Attempt: 2}

	check(t, j.follow(retry), messages.SubagentProgress{ID: "a", Retrying: &retry})
	check(t, j.follow(messages.Notice{Text: "note"}), messages.SubagentProgress{ID: "a", Notice: "note"})
	check(t, j.follow(messages.ToolStarted{Name: "read"}), messages.SubagentProgress{ID: "a", Tool: "read"})
}

func TestARepairNoticeIsPublishedAndIsNoProgress(t *testing.T) {
	var published []messages.Event
	publish := func(event messages.Event) { published = append(published, event) }

	// There is no group, so passing either event on to it would panic.
	filter := eventFilter(nil, instanceID{}, publish)
	filter(messages.Notice{Topic: "repair", Text: "a tool is left out"})
	filter(messages.Text{Text: "private"})

	check(t, published, []messages.Event{messages.Notice{Topic: "repair", Text: "for a subagent, a tool is left out"}})
}

func TestTheToolsSchema(t *testing.T) {
	check(t, string(Definition().Schema),
		`{"type":"object","properties":{"action":{"type":"string","enum":["run","message","list","stop"]},`+
			`"task":{"type":"string"},"agent":{"type":"string","description":"A name of a-z, 0-9, - and _"},`+
			`"message":{"type":"string"},"instructions":{"type":"string","description":"Its standing role"},"agent_type":{"type":"string"},`+
			`"model":{"type":"string"},"effort":{"type":"string"},`+
			`"worktree":{"type":"boolean","description":"Edit a private copy, merged at the end"}},"required":["action"]}`)
}

package hooks

import (
	"strings"
	"testing"

	"github.com/fx/fx/actors/internal/shellscan"
	"github.com/fx/fx/actors/reviewer/policy"
	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/process"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/wire"
)

var testPaths = config.Paths{Workspace: "/project", Home: "/home/me"}

func shownAs(name, arguments string) shownCall {
	serverOf := func(name string) (server, tool string) {
		if name == "mcp_git_hub_search" {
			return "git-hub", "search"
		}
		return "", ""
	}

	r := &Runner{deps: Deps{Workspace: &workspace.Workspace{Paths: testPaths}, ServerOfTool: serverOf}}
	return r.translate(Call{Name: name, Arguments: arguments}, r.deps.Workspace.Root())
}

func TestACallIsTranslatedAndComesBackTheSame(t *testing.T) {
	for _, c := range []struct{ tool, arguments, name, input string }{
		{"shell", `{"action":"run","command":"ls","timeout_ms":5}`, "Bash",
			`{"action":"run","command":"ls","timeout":5}`},
		{"shell", `{"chars":"ls\n","session_id":"a"}`, "Bash", `{"command":"ls\n","session_id":"a"}`},
		{"shell", `{"action":"list"}`, "shell", `{"action":"list"}`},
		{"read_file", `{"path":"a","start_line":2}`, "Read", `{"file_path":"/project/a","offset":2}`},
		{"write_file", `{"path":"/b","content":""}`, "Write", `{"content":"","file_path":"/b"}`},
		{"grep_files", `{"pattern":"x","mode":"matches","case_insensitive":true}`, "Grep",
			`{"-i":true,"output_mode":"content","pattern":"x"}`},
		{"subagent", `{"task":"look"}`, "Agent",
			`{"description":"look","prompt":"look","subagent_type":"general-purpose"}`},
		{"mcp_git_hub_search", `{"path":"a"}`, "mcp__git-hub__search", `{"path":"a"}`},
	} {
		shown := shownAs(c.tool, c.arguments)
		if input := string(wire.Marshal(shown.input)); shown.names[0] != c.name || input != c.input {
			t.Errorf("%s %s is shown as %s %s", c.tool, c.arguments, shown.names[0], input)
		}
		if back, _ := shown.argumentsFor(shown.input); !wire.SameArguments(back, c.arguments) {
			t.Errorf("%s %s comes back as %s", c.tool, c.arguments, back)
		}
	}
}

func TestUpdatedInputKeepsWhatOnlyFxHas(t *testing.T) {
	shown := shownAs("shell", `{"command":"ls","cwd":"sub","timeout_ms":5}`)

	got, _ := shown.argumentsFor(object{"command": []byte(`"ls -a"`), "description": []byte(`"List"`)})
	if want := `{"command":"ls -a","cwd":"sub"}`; got != want {
		t.Errorf("the arguments are %s, and not %s", got, want)
	}
}

func TestConditions(t *testing.T) {
	line := shownAs("shell", `{"command":"any"}`)
	commands := []shellscan.Command{{Text: "cd a", Plain: "cd a"}, {Text: "git -C b push", Plain: "git push"}}
	line.Action.Command = &policy.Command{Line: shellscan.Line{Commands: commands}}

	unread := line
	unread.Action.Command = &policy.Command{Line: shellscan.Line{Commands: commands, Doubt: "it cannot be parsed"}}

	file := shownAs("write_file", `{"path":"src/app/a.ts"}`)
	fetch := shownAs("web_fetch", `{"url":"https://docs.example.com/a"}`)

	for _, c := range []struct {
		call          shownCall
		holding, idle string
	}{
		{line, "Bash;Bash(git *);Bash(git push *);Bash(git push:*);Bash(cd a)", "Edit;Bash(git pull *);Bash(gi *)"},
		{unread, "Bash(rm *)", "Read"},
		{file, "Edit(*.ts);Write(src/**);Edit(./src/app);Edit(/src/*/a.ts);Edit(//project/**)",
			"Edit(*.go);Edit(~/**);Read"},
		{fetch, "WebFetch(domain:*.example.com)", "WebFetch(domain:example.org)"},
		{shownAs("mcp_git_hub_search", "{}"), "mcp__git-hub;mcp__git-hub__*", "mcp__git"},
	} {
		for want, rules := range map[bool]string{true: c.holding, false: c.idle} {
			for rule := range strings.SplitSeq(rules, ";") {
				if c.call.satisfies(rule, testPaths) != want {
					t.Errorf("%s on %s is not %v", rule, c.call.Arguments, want)
				}
			}
		}
	}
}

func TestOutputRules(t *testing.T) {
	const specific = `{"hookSpecificOutput":{"hookEventName":"PreToolUse",`

	for _, c := range []struct {
		event  config.HookEvent
		status int
		stdout string
		want   Decision
		notice string
	}{
		{config.PreToolUse, 0, "text", Decision{}, ""},
		{config.UserPromptSubmit, 0, "{ not JSON\n", Decision{Context: "{ not JSON"}, ""},
		{config.UserPromptSubmit, 1, "text", Decision{}, "failed with exit status 1: stderr"},
		{config.PreToolUse, 1, "\ufeff {\"decision\":\"block\",\"reason\":\"no\"}",
			Decision{Blocked: true, Reason: "no"}, ""},
		{config.PreToolUse, 2, `{"decision":"block","reason":"no"}`, Decision{Blocked: true, Reason: "no"}, ""},
		{config.PreToolUse, 2, `{"decision":"approve"}`,
			Decision{Blocked: true, Reason: "stderr", Permission: Allow}, ""},
		{config.PreToolUse, 0, specific + `"permissionDecision":"defer"}}`, Decision{Permission: Ask}, ""},
		{config.PreToolUse, 0, specific + `"permissionDecision":"yes"}}`, Decision{}, "is ignored"},
		{config.Stop, 0, specific + `"additionalContext":"a"}}`, Decision{}, `must be "Stop"`},
		{config.Stop, 0, `{"continue":"no"}`, Decision{}, "is ignored"},
		{config.Stop, 0, `{"continue":false,"stopReason":"enough","systemMessage":"mind","suppressOutput":true}`,
			Decision{Halted: true, HaltReason: "enough"}, "says: mind"},
		{config.PermissionRequest, 2, "", Decision{}, ""},
		{config.SessionStart, 2, "", Decision{}, "says: stderr"},
		{config.Notification, 2, "", Decision{}, ""},
	} {
		status := process.Status{State: process.Completed, ExitCode: &c.status}
		ended := &record.HookEnded{Status: status, Stdout: c.stdout, Stderr: "stderr\n"}

		got, notices := interpret(job{occasion: Occasion{Event: c.event}}, ended)
		notice := strings.Join(notices, "\n")
		if got != c.want || !strings.Contains(notice, c.notice) || (notice == "") != (c.notice == "") {
			t.Errorf("%s with status %d and %s gives %+v and the notice %q", c.event, c.status, c.stdout, got, notice)
		}
	}
}

func TestJSONThatWasCutIsNotIgnoredInSilence(t *testing.T) {
	const start = `{"decision":"block","reason":"`
	ended := &record.HookEnded{
		Status: process.Status{State: process.Completed, ExitCode: new(0)},
		Stdout: start + strings.Repeat("x", maxOutputBytes-len(start)),
	}

	_, notices := interpret(job{occasion: Occasion{Event: config.Stop}}, ended)
	if len(notices) != 1 || !strings.Contains(notices[0], "4 MiB") {
		t.Errorf("got %.100q", notices)
	}
}

func FuzzHookOutput(f *testing.F) {
	f.Add(`{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"allow","updatedInput":{"command":"a"}}}`,
		"Bash(git *)", uint8(0))
	f.Add(`{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"deny","interrupt":true}}}`,
		"Edit(**/*.go)", uint8(1))
	f.Add(`{"decision":"block","hookSpecificOutput":{"hookEventName":"PostToolUse","updatedToolOutput":{"stdout":"a"}}}`,
		"Read(~/a)", uint8(2))

	f.Fuzz(func(t *testing.T, stdout, condition string, status uint8) {
		ended := &record.HookEnded{
			Status: process.Status{State: process.Completed, ExitCode: new(int(status))},
			Stdout: stdout,
		}

		for _, call := range []shownCall{shownAs("shell", `{"command":"ls"}`), shownAs("write_file", `{"path":"a"}`)} {
			call.satisfies(condition, testPaths)

			for _, event := range config.HookEvents {
				got, _ := interpret(job{occasion: Occasion{Event: event}, call: &call}, ended)

				mustBlock := status == blockingStatus && event == config.PreToolUse
				if mustBlock && !got.Blocked || got.Blocked && got.Reason == "" {
					t.Fatalf("%s gives %+v", event, got)
				}
				if got.Arguments != "" && !wire.IsJSON([]byte(got.Arguments)) {
					t.Fatalf("the new arguments are %s", got.Arguments)
				}
			}
		}
	})
}

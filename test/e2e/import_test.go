package e2e

// These tests import the conversations that the original fx saved in ~/.fx/sessions. It had four
// formats. From the oldest, they are the snapshot, the event log, the conversation log and v2.

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"runtime"
	"strings"
	"testing"

	"github.com/fx/fx/test/rig"
	"github.com/fx/fx/test/scripted"
)

// Each sample holds the same two turns, the second of which was cancelled.
func TestTheSamplesOfTheOriginalsFormats(t *testing.T) {
	samples := sharedFolder(t, "cases/original-sessions")
	t.Parallel()
	const firstPrompt = "Which port does the server use?"

	for format, c := range map[string]struct{ id, title, model string }{
		"snapshot":     {"1790000000000-1790000000000000000-00000000000000a1", firstPrompt, "small"},
		"event-log":    {"1790000000000-1790000000000000000-00000000000000b2", "Server port", "openai/gpt-5.4"},
		"conversation": {"SampleConv01", "Server port", "openai/gpt-5.4"},
		"v2":           {"SampleV2_001", "Server port", "openai/gpt-5.4"},
	} {
		t.Run(format, func(t *testing.T) {
			r := rig.New(t)
			echo(r)
			r.Bash(fmt.Sprintf("cp -R %q ~/.fx/; chmod -R u+w ~/.fx", samples+"/"+format+"/sessions"))
			originals := r.Files("~/.fx/sessions")

			// It can be listed, searched and shown before it is imported.
			wantListing := fmt.Sprintf(`{"kind":"sessions","count":1,"sessions":[{"id":%q,"title":%q,"preview":%q,`+
				`"workspace_root":"/home/user/project","origin_workspace_root":"/home/user/project",`+
				`"created_at_ms":1790000000000,"updated_at_ms":1790000060000,`+
				`"history_len":2,"conversation_language":"en"}]}`+"\n", c.id, c.title, firstPrompt)
			rig.Equal(r, "listing", r.Succeed("sessions", "--all", "--json"), wantListing)
			rig.Equal(r, "listing from the cache", r.Succeed("sessions", "--all", "--json"), wantListing)
			rig.Equal(r, "search", listed(r, "--all", "--search", "port = 8080"), []string{c.id})
			r.Contains(r.Succeed("session", c.id),
				"I will check the config.", "[read_file] server.conf", "Open server.conf and\n[cancelled]")

			// Resuming imports it, and leaves the original's files alone.
			result := r.Ask("--resume", c.id, "go on")
			rig.Equal(r, "id", result.SessionID, c.id)
			rig.Equal(r, "model", result.Model, c.model)
			r.Contains(result.Stderr, "/home/user/project, which is gone")
			rig.Equal(r, "the original's files", r.Files("~/.fx/sessions"), originals)

			sent := r.Model.Last()
			rig.Equal(r, "replies", sent.Texts("assistant"),
				[]string{"I will check the config.", "The server listens on port 8080.", "Open server.conf and"})
			rig.Equal(r, "calls", sent.Calls(),
				[]scripted.Call{{ID: "call_1", Name: "read_file", Arguments: `{"path":"server.conf"}`}})
			rig.Equal(r, "results", sent.Results(), []string{"host = localhost\nport = 8080\n"})
			r.Contains(sent.Said(), "Which port", "Explain how to change it.", "The user cancelled it", "go on")

			// The import does not need those files again.
			r.Bash("rm -r ~/.fx/sessions")
			rig.Equal(r, "notices of a second resume", r.Ask("-c", "again").Stderr, "")
			checkPrefixes(r)
		})
	}
}

// writeV2Log writes a log in the format v2. The role is "root", or "child" for a subagent. Each
// entry is the JSON members of a line, to which this adds a number, a time and a checksum.
func writeV2Log(r *rig.Rig, id, role string, entries ...string) {
	created := fmt.Sprintf(`"kind":"session_created","workspace":%q,"role":%q`, r.Dir, role)

	var log strings.Builder
	for i, members := range append([]string{created}, entries...) {
		line := fmt.Sprintf(`{"v":1,"seq":%d,"ts":%d,%s`, i+1, 1000+i, members)
		checksum := crc32.Checksum([]byte(line), crc32.MakeTable(crc32.Castagnoli))
		fmt.Fprintf(&log, `%s,"crc":"%08x"}`+"\n", line, checksum)
	}
	r.Write("~/.fx/sessions/v2/"+id+"/log.jsonl", log.String())
}

// v2Item is an entry for writeV2Log that belongs to a turn.
func v2Item(turn int, kind, data string) string {
	return fmt.Sprintf(`"kind":"item","turn":%d,"type":%q,"data":%s`, turn, kind, data)
}

func TestImportingAnEventfulV2Log(t *testing.T) {
	r := rig.New(t)
	echo(r)
	const id = "-dashed" // An id may look like a flag.
	const dir = "~/.fx/sessions/v2/" + id
	blobHash := strings.Repeat("ab", 32)
	brokenCall := func(id string) string {
		return `{"call_id":"` + id + `","tool_name":"terminal","arguments_json":"{broken"}`
	}
	writeV2Log(r, id, "root",
		`"kind":"set","key":"prefs","value":{"provider":{"name":"gone","binding":"x"},"model":"theirs"}`,
		`"kind":"set","key":"permissions","value":{"rules":[{"id":1,"decision":"deny","display_identity":"x"}]}`,
		`"kind":"from_the_future"`,

		v2Item(1, "user", `{"text":"old prompt"}`),
		v2Item(1, "assistant", `{"text":"old answer"}`),
		v2Item(1, "turn_end", "{}"),

		v2Item(2, "user", `{"text":"replaced prompt"}`),
		v2Item(2, "superseded", "{}"),

		v2Item(3, "user", `{"$blob":"piece"}`),
		v2Item(3, "tool_call", brokenCall("a")),
		v2Item(3, "tool_result", `{"call_id":"a","status":"success","preview":"covered"}`),
		v2Item(3, "tool_call", brokenCall("b|1")),
		v2Item(3, "tool_result", `{"call_id":"b|1","status":"success","artifact_ref":"result-x-`+blobHash[:16]+`.txt"}`),
		v2Item(3, "steering", `{"text":"a steer"}`),
		v2Item(3, "tool_running", brokenCall("c")),

		`"kind":"compacted","data":{"summary":"fx-compactor-v1\n`+
			`{\"earlier\":\"long ago\",\"turns\":[{\"users\":[\"u\"],\"work\":\"w\"}],\"open\":null}",`+
			`"keep_from_turn":3,"keep_tool_steps":1}`,
	)
	r.Write(dir+"/log.jsonl", r.Read(dir+"/log.jsonl")+`{"v":1,"seq":18,"torn`)
	r.Write(dir+"/blobs/piece", `{"text":"cut prompt"}`)
	r.Write(dir+"/blobs/"+blobHash, "large result\n"+strings.Repeat("filler\n", 20_000)+"its end\n")
	writeV2Log(r, "child", "child", v2Item(1, "user", `{"text":"private"}`))
	r.Write("~/.fx/conversations/.scrap/left/db/MANIFEST", "of an import that was killed")

	// A subagent's log is not a conversation.
	rig.Equal(r, "listed", listed(r), []string{id})
	r.Refused("SessionNotFound", "--resume", "child", "go")

	// The import names what it leaves behind. A torn last line is normal after a crash.
	r.Model.Script(followHandle("query", `"its end"`))
	notices := r.Ask("--resume", id, "go on").Stderr
	r.Contains(notices, `permission rule 1 (deny "x") was not carried over`,
		"provider gone, which this fx does not know")
	r.Lacks(notices, "unreadable")

	// The model gets the compacted context, and the export has every turn that was not replaced.
	said := r.Model.Last().Said()
	r.Contains(said,
		"cut prompt", "Earlier: long ago\nUser: u\nWork: w", "large result", "a steer",
		"may have partly run", "go on", "its end")
	r.Lacks(said, "old prompt", "covered", "replaced prompt")
	rig.Equal(r, "prompts", prompts(r, "last"), []string{"old prompt", "cut prompt", "go on"})

	r.Contains(r.Run("session", "remove", "--id", id).Stderr, "own copy stays")
	rig.Equal(r, "listed after removal", listed(r), nil)
}

// writeEvents writes the log of the two middle formats. Each event is the JSON members of a line.
func writeEvents(r *rig.Rig, id string, events ...string) {
	var log strings.Builder
	for i, members := range events {
		fmt.Fprintf(&log, `{"log_generation":"g","seq":%d,"timestamp_ms":5,%s}`+"\n", i+1, members)
	}
	r.Write("~/.fx/sessions/"+id+"/events.jsonl", log.String())
}

func TestImportingTheOlderFormats(t *testing.T) {
	r := rig.New(t)
	echo(r)

	// A conversation log, which is damaged and whose results point at a file outside its folder.
	r.Write("~/secret", "hunter2")
	r.Write("~/.fx/sessions/conv/session.json", `{"schema_version":4,"title":null,"provider":"codex","model":"m"}`)
	writeEvents(r, "conv",
		`"event":{"user":{"text":"covered"}}`,
		`"event":{"turn_completed":{}}`,
		`"event":{"user":{"text":"kept","images":[{"path":"a.png","snapshot_path":"images/lost"}]}}`,
		`"event":{"tool_call":{"call_id":"a","tool_name":"t"}}`,
		`"event":{"tool_call":{"call_id":"b","tool_name":"t"}}`,
		`"event":{"tool_result":{"call_id":"a","artifact_ref":"../../../../secret","preview":"one"}}`,
		`"event":{"tool_result":{"call_id":"b","artifact_ref":"link","preview":"two"}}`,
		`"event":{"context_checkpoint":{"covers_through_seq":2,"summary":"their summary"}}`,
		`damage`,
		`"event":{"user":{"text":"beyond the damage"}}`,
	)
	r.Bash("cd ~/.fx/sessions/conv; mkdir tool-results; ln -s ~/secret tool-results/link")

	result := r.Ask("--resume", "conv", "go")
	r.Contains(result.Stderr, "from line 9 on", "images are missing", "only their previews", "provider codex")
	r.Contains(r.Model.Last().Said(), "their summary", "kept", "a.png", "one", "two")
	r.Lacks(r.Model.Last().Said(), "covered", "hunter2", "beyond")

	// An event log, with a prompt that is not UTF-8 and an unfinished turn.
	r.Write("~/.fx/sessions/log/authority.json", "{}")
	writeEvents(r, "log",
		`"kind":"session_started","payload":{"preferences":{"connection_id":"vercel","model_id":"a/b"}}`,
		`"kind":"history_turn_committed","payload":{"turn":{"kind":"assistant",`+
			`"user":{"text":{"encoding":"base64","data":"Y2Fm6Q=="}},"execution":{"steering":[{"text":"steer"}]}}}`,
		`"kind":"recovery_checkpoint_set","payload":{"checkpoint":{"user":{"text":"unfinished"},"assistant_source":"half"}}`,
	)

	result = r.Ask("--resume", "log", "go")
	rig.Equal(r, "model", result.Model, "a/b")
	r.Contains(result.Stderr, "every readable line")
	r.Contains(r.Model.Last().Said(), "caf\ufffd", "steer", "unfinished", "half", "<turn_aborted>The turn")

	// A snapshot that ends during a call.
	r.Write("~/.fx/sessions/snap/session.json", `{"schema_version":2,"history":[
		{"kind":"compacted_summary","summary":"gone turns"},
		{"kind":"interrupted","user":{"text":"stopped"},"tool_call":{"id":"x","name":"memory","arguments_json":"{}"}}]}`)

	r.Ask("--resume", "snap", "--finish")
	r.Contains(r.Model.Last().Said(), "gone turns", "stopped", "may have partly run")

	// The listing has those three. Of the other folders, it reports only those that it cannot read.
	r.Write("~/.fx/sessions/bare/session.json", `{"schema_version":1,"id":"bare"}`)
	r.Write("~/.fx/sessions/future/session.json", `{"schema_version":9}`)
	r.Write("~/.fx/sessions/unborn/session.json", `{"schema_version":3}`)
	r.Write("~/.fx/sessions/latest/pointer", "")
	r.Write("~/.fx/sessions/kid/session.json", `{"schema_version":1}`)
	r.Write("~/.fx/sessions/kid/subagent/owner.json", "{}")

	outcome := r.Run("sessions", "--all", "--json")
	r.Contains(outcome.Stdout, `"count":3,"skipped_invalid":2`)
	r.Contains(outcome.Stderr, "future", "format 9")
	r.Contains(outcome.Stderr, "bare", "no history")
}

func TestDamageInTheOriginalsFilesIsNeverSilent(t *testing.T) {
	r := rig.New(t)
	echo(r)
	writeV2Log(r, "torn", "root",
		v2Item(1, "user", `{"text":"cut prompt"}`),
		v2Item(1, "assistant", `{"text":"covered"}`),
		`"kind":"compacted","data":{"summary":"their summary"}`,
		v2Item(1, "interruption", `{"partial_text":"later words"}`),
		v2Item(2, "user", `{"text":"flipped"}`),
	)
	const log = "~/.fx/sessions/v2/torn/log.jsonl"
	r.Write(log, strings.Replace(r.Read(log), "flipped", "flopped", 1))

	outcome := r.Run("session", "recover", "torn")

	r.Contains(outcome.Stderr+outcome.Stdout, "line 6", "checksum", "recovered 1 turn into")
	r.Ask("-c", "go on")
	r.Contains(r.Model.Last().Said(), "cut prompt", "their summary", "later words", "go on")

	// If the latest conversation is unreadable, -c does not fall back on an older one.
	r.Write("~/.fx/sessions/v2/newest/log.jsonl", "nonsense\n")
	r.Bash("touch -t 209901010000 ~/.fx/sessions/v2/newest/log.jsonl")
	r.Contains(r.Refused("SessionUnreadable", "-c", "go").Message, "newest")
}

// originalRule returns a remembered rule as the original stored it.
func originalRule(id int, decision, kind string, fields ...string) string {
	var encoded []byte
	for _, field := range fields {
		encoded = binary.BigEndian.AppendUint64(encoded, uint64(len(field)))
		encoded = append(encoded, field...)
	}

	const format = `{"id":%d,"decision":%q,"kind":%q,"display_identity":"a label",` +
		`"canonical":{"encoding":"base64","data":%q}}`
	return fmt.Sprintf(format, id, decision, kind, base64.StdEncoding.EncodeToString(encoded))
}

func TestAnImportKeepsRememberedRulesAndNamedSubagents(t *testing.T) {
	r := rig.New(t)
	const id = "-Ab3dE6gH9jK" // One in 64 of the original's ids starts with a hyphen.
	const dir = "~/.fx/sessions/" + id
	hash := func(content string) string {
		sum := sha256.Sum256([]byte(content))
		return string(sum[:])
	}
	system := strings.Replace(runtime.GOOS, "darwin", "macos", 1)

	r.Write("old.txt", "old")
	r.Write(dir+"/session.json", fmt.Sprintf(`{"schema_version":4,"workspace_root":%q}`, r.Dir))
	writeEvents(r, id, `"event":{"user":{"text":"hello"}}`, `"event":{"turn_completed":{}}`)
	r.Write(dir+"/permissions.json", `{"schema_version":2,"rules":[`+strings.Join([]string{
		originalRule(1, "deny", "file_mutation", "fx-permission-state-file-v1", "write_file", hash("{}"),
			r.Path("new.txt"), "write", "preimage-absent", hash("x"), r.Path("new.txt")),
		originalRule(2, "deny", "file_mutation", "fx-permission-state-file-v1", "edit_file", hash("{}"),
			r.Path("old.txt"), "edit", "preimage-present", hash("old"), hash("new")),
		originalRule(4, "deny", "command", "fx-permission-state-v2", "ls", r.Dir, "foreground", system),
		originalRule(5, "deny", "structured_tool", "fx-permission-state-v1", "read_file", `{ "path": "old.txt" }`),
		originalRule(6, "allow", "command", "fx-permission-state-v2", "rm -r ../gone", r.Dir, "foreground", system),
	}, ",")+"]}")

	r.Write(dir+"/subagent/children.json", `{"schema_version":2,"children":[
		{"id":"once","kind":"one_off","persistent":null},
		{"id":"kid","kind":"persistent","persistent":{"agent":"scout","instructions":"Answer in verse."}}]}`)
	r.Write("~/.fx/sessions/kid/session.json", `{"schema_version":4,"subagent_child":true}`)
	writeEvents(r, "kid",
		`"event":{"user":{"text":"count the ships"}}`,
		`"event":{"assistant":{"text":"twelve ships"}}`,
		`"event":{"turn_completed":{}}`)

	r.Model.Script(
		do(write("new.txt", "x"), edit("old.txt", "old", "new"), shell("ls")),
		do(read("old.txt"), write("other.txt", "x")),
		do(tool("subagent", "action", "message", "agent", "scout", "message", "and now?")),
		say("thirteen"),
		say("done"),
	)
	result := r.Ask("--resume", id, "go on")

	const denied = "policy_denied"
	rig.Equal(r, "calls", result.Statuses(), []string{denied, denied, denied, denied, "success", "success"})
	r.Lacks(result.Stderr, "not carried over")
	r.Contains(r.Succeed("permissions", "check", "--session", id, "shell", `{"command":"rm -r ../gone"}`),
		"allow", "remembered rule 6")
	r.Contains(r.Model.Requests()[3].Said(), "Answer in verse.", "count the ships", "twelve ships", "and now?")
	r.Lacks(r.Model.Last().Said(), "count the ships")

	// The id is not taken for a flag, and the JSON names the files.
	r.Contains(r.Succeed("session", id, "--json"),
		`"files":[{"path":"new.txt"`, `"action":"write","status":"failure"`,
		`"path":"other.txt"`, `"action":"write","status":"success"`)
}

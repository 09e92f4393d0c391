package e2e

import (
	"fmt"
	"hash/crc32"
	"strings"
	"testing"

	"github.com/fx/fx/test/rig"
)

func TestTheSamplesOfTheOriginalsFormats(t *testing.T) {
	samples := sharedFolder(t, "cases/original-sessions")
	t.Parallel()
	for format, c := range map[string]struct{ id, title, model string }{
		"snapshot":     {"1790000000000-1790000000000000000-00000000000000a1", "Which port does the server use?", "small"},
		"event-log":    {"1790000000000-1790000000000000000-00000000000000b2", "Server port", "openai/gpt-5.4"},
		"conversation": {"SampleConv01", "Server port", "openai/gpt-5.4"},
		"v2":           {"SampleV2_001", "Server port", "openai/gpt-5.4"},
	} {
		t.Run(format, func(t *testing.T) {
			r := rig.New(t)
			echo(r)
			r.Bash(fmt.Sprintf("cp -R %q ~/.fx/; chmod -R u+w ~/.fx", samples+"/"+format+"/sessions"))
			before := r.Files("~/.fx/sessions")
			for range 2 { // the second time from the cache
				rig.Equal(r, "listing", r.Succeed("sessions", "--all", "--json"), fmt.Sprintf(`{"kind":"sessions","count":1,"sessions":[{"id":%q,"title":%q,"preview":"Which port does the server use?",`+
					`"workspace_root":"/home/user/project","origin_workspace_root":%s,"created_at_ms":1790000000000,"updated_at_ms":1790000060000,"history_len":2,"conversation_language":"en"}]}`+"\n", c.id, c.title, `"/home/user/project"`))
			}
			rig.Equal(r, "search", listed(r, "--all", "--search", "port = 8080"), []string{c.id})
			r.Contains(r.Succeed("session", c.id), "I will check the config.", "[read_file] server.conf", "Open server.conf and\n[cancelled]")

			result := r.Ask("--resume", c.id, "go on")
			rig.Equal(r, "id and model", result.SessionID+" "+result.Model, c.id+" "+c.model)
			r.Contains(result.Stderr, "/home/user/project, which is gone")
			last := r.Model.Last()
			rig.Equal(r, "replies", last.Texts("assistant"), []string{"I will check the config.", "The server listens on port 8080.", "Open server.conf and"})
			rig.Equal(r, "calls", fmt.Sprint(last.Calls(), last.Results()), `[{call_1 read_file {"path":"server.conf"}}] [host = localhost`+"\nport = 8080\n]")
			r.Contains(last.Said(), "Which port", "Explain how to change it.", "The user cancelled it", "go on")
			rig.Equal(r, "the original's files", r.Files("~/.fx/sessions"), before)
			r.Bash("rm -r ~/.fx/sessions")
			rig.Equal(r, "a second resume", r.Ask("-c", "again").Stderr, "")
			checkPrefixes(r)
		})
	}
}

func writeV2(r *rig.Rig, id, role string, lines ...string) {
	var log strings.Builder
	for i, members := range append([]string{fmt.Sprintf(`"kind":"session_created","workspace":%q,"role":%q`, r.Dir, role)}, lines...) {
		line := fmt.Sprintf(`{"v":1,"seq":%d,"ts":%d,%s`, i+1, 1000+i, members)
		fmt.Fprintf(&log, `%s,"crc":"%08x"}`+"\n", line, crc32.Checksum([]byte(line), crc32.MakeTable(crc32.Castagnoli)))
	}
	r.Write("~/.fx/sessions/v2/"+id+"/log.jsonl", log.String())
}

func item(turn int, kind, data string) string {
	return fmt.Sprintf(`"kind":"item","turn":%d,"type":%q,"data":%s`, turn, kind, data)
}

func TestImportingAnEventfulV2Log(t *testing.T) {
	r := rig.New(t)
	echo(r)
	hash := strings.Repeat("ab", 32)
	call := func(id string) string {
		return `{"call_id":"` + id + `","tool_name":"terminal","arguments_json":"{broken"}`
	}
	writeV2(r, "-dashed", "root",
		`"kind":"set","key":"prefs","value":{"provider":{"name":"gone","binding":"x"},"model":"theirs"}`,
		`"kind":"set","key":"permissions","value":{"rules":[{"id":1}]}`, `"kind":"from_the_future"`,
		item(1, "user", `{"text":"old prompt"}`), item(1, "assistant", `{"text":"old answer"}`), item(1, "turn_end", "{}"),
		item(2, "user", `{"text":"replaced prompt"}`), item(2, "superseded", "{}"),
		item(3, "user", `{"$blob":"piece"}`), item(3, "tool_call", call("a")), item(3, "tool_result", `{"call_id":"a","status":"success","preview":"covered"}`),
		item(3, "tool_call", call("b|1")), item(3, "tool_result", `{"call_id":"b|1","status":"success","artifact_ref":"result-x-`+hash[:16]+`.txt"}`),
		item(3, "steering", `{"text":"a steer"}`), item(3, "tool_running", call("c")),
		`"kind":"compacted","data":{"summary":"fx-compactor-v1\n{\"earlier\":\"long ago\",\"turns\":[{\"users\":[\"u\"],\"work\":\"w\"}],\"open\":null}","keep_from_turn":3,"keep_tool_steps":1}`)
	r.Write("~/.fx/sessions/v2/-dashed/blobs/piece", `{"text":"cut prompt"}`)
	r.Write("~/.fx/sessions/v2/-dashed/blobs/"+hash, "large result\n"+strings.Repeat("filler\n", 20_000)+"its end\n")
	r.Bash(`printf '{"v":1,"seq":18,"torn' >> ~/.fx/sessions/v2/-dashed/log.jsonl`)
	writeV2(r, "child", "child", item(1, "user", `{"text":"private"}`))
	r.Write("~/.fx/conversations/.scrap/left/db/MANIFEST", "of an import that was killed")

	rig.Equal(r, "listed", listed(r), []string{"-dashed"})
	r.Refused("SessionNotFound", "--resume", "child", "go")
	r.Model.Script(followHandle("query", `"its end"`))
	stderr := r.Ask("--resume", "-dashed", "go on").Stderr
	r.Contains(stderr, "permission rules (1) were not carried over", "provider gone, which this fx does not know")
	r.Lacks(stderr, "unreadable")
	said := r.Model.Last().Said()
	r.Contains(said, "cut prompt", "Earlier: long ago\nUser: u\nWork: w", "large result", "a steer", "may have partly run", "go on", "its end")
	r.Lacks(said, "old prompt", "covered", "replaced prompt")
	rig.Equal(r, "prompts", prompts(r, "last"), []string{"old prompt", "cut prompt", "go on"})

	r.Contains(r.Run("session", "remove", "--id", "-dashed").Stderr, "own copy stays")
	rig.Equal(r, "listed after removal", listed(r), nil)
}

func TestImportingTheOlderFormats(t *testing.T) {
	r := rig.New(t)
	echo(r)
	events := func(dir string, payloads ...string) {
		var log string
		for i, payload := range payloads {
			log += fmt.Sprintf(`{"log_generation":"g","seq":%d,"timestamp_ms":5,%s}`+"\n", i+1, payload)
		}
		r.Write("~/.fx/sessions/"+dir+"/events.jsonl", log)
	}
	r.Write("~/secret", "hunter2")
	r.Write("~/.fx/sessions/conv/session.json", `{"schema_version":4,"title":null,"provider":"codex","model":"m"}`)
	events("conv", `"event":{"user":{"text":"covered"}}`, `"event":{"turn_completed":{}}`, `"event":{"user":{"text":"kept","images":[{"path":"a.png","snapshot_path":"images/lost"}]}}`,
		`"event":{"tool_call":{"call_id":"a","tool_name":"t"}}`, `"event":{"tool_call":{"call_id":"b","tool_name":"t"}}`,
		`"event":{"tool_result":{"call_id":"a","artifact_ref":"../../../../secret","preview":"one"}}`, `"event":{"tool_result":{"call_id":"b","artifact_ref":"link","preview":"two"}}`,
		`"event":{"context_checkpoint":{"covers_through_seq":2,"summary":"their summary"}}`, `damage`, `"event":{"user":{"text":"beyond the damage"}}`)
	r.Bash("cd ~/.fx/sessions/conv; mkdir tool-results; ln -s ~/secret tool-results/link")
	r.Contains(r.Ask("--resume", "conv", "go").Stderr, "from line 9 on", "images are missing", "only their previews", "provider codex")
	r.Contains(r.Model.Last().Said(), "their summary", "kept", "a.png", "one", "two")
	r.Lacks(r.Model.Last().Said(), "covered", "hunter2", "beyond")

	r.Write("~/.fx/sessions/log/authority.json", "{}")
	events("log", `"kind":"session_started","payload":{"preferences":{"connection_id":"vercel","model_id":"a/b"}}`,
		`"kind":"history_turn_committed","payload":{"turn":{"kind":"assistant","user":{"text":{"encoding":"base64","data":"Y2Fm6Q=="}},"execution":{"steering":[{"text":"steer"}]}}}`,
		`"kind":"recovery_checkpoint_set","payload":{"checkpoint":{"user":{"text":"unfinished"},"assistant_source":"half"}}`)
	result := r.Ask("--resume", "log", "go")
	r.Contains(result.Model+result.Stderr, "a/b", "every readable line")
	r.Contains(r.Model.Last().Said(), "caf\ufffd", "steer", "unfinished", "half", "<turn_aborted>The turn")

	r.Write("~/.fx/sessions/snap/session.json", `{"schema_version":2,"history":[{"kind":"compacted_summary","summary":"gone turns"},
		{"kind":"interrupted","user":{"text":"stopped"},"tool_call":{"id":"x","name":"memory","arguments_json":"{}"}}]}`)
	r.Ask("--resume", "snap", "--finish")
	r.Contains(r.Model.Last().Said(), "gone turns", "stopped", "may have partly run")

	r.Write("~/.fx/sessions/future/session.json", `{"schema_version":9}`)
	r.Write("~/.fx/sessions/unborn/session.json", `{"schema_version":3}`)
	r.Write("~/.fx/sessions/latest/pointer", "")
	r.Write("~/.fx/sessions/kid/session.json", `{"schema_version":1}`)
	r.Write("~/.fx/sessions/kid/subagent/owner.json", "{}")
	outcome := r.Run("sessions", "--all", "--json")
	r.Contains(outcome.Stdout+outcome.Stderr, `"count":3,"skipped_invalid":1`, "future", "format 9")
}

func TestDamageInTheOriginalsFilesIsNeverSilent(t *testing.T) {
	r := rig.New(t)
	echo(r)
	writeV2(r, "torn", "root", item(1, "user", `{"text":"cut prompt"}`), item(1, "assistant", `{"text":"covered"}`), `"kind":"compacted","data":{"summary":"their summary"}`,
		item(1, "interruption", `{"partial_text":"later words"}`), item(2, "user", `{"text":"flipped"}`))
	log := "~/.fx/sessions/v2/torn/log.jsonl"
	r.Write(log, strings.Replace(r.Read(log), "flipped", "flopped", 1))
	outcome := r.Run("session", "recover", "torn")
	r.Contains(outcome.Stderr+outcome.Stdout, "line 6", "checksum", "recovered 1 turn into")
	r.Ask("-c", "go on")
	r.Contains(r.Model.Last().Said(), "cut prompt", "their summary", "later words", "go on")

	r.Write("~/.fx/sessions/v2/newest/log.jsonl", "nonsense\n")
	r.Bash("touch -t 209901010000 ~/.fx/sessions/v2/newest/log.jsonl")
	r.Contains(r.Refused("SessionUnreadable", "-c", "go").Message, "newest")
}

package e2e

// This file gives each parser of files and replies its worst input, at its limit and past it, under the
// limits on memory and time of limits_test.go. That takes a minute, so it runs only with FX_TEST_LIMITS=1.

import (
	"os"
	"strings"
	"testing"

	"github.com/fx/fx/test/rig"
	"github.com/fx/fx/test/scripted"
)

// A trial prepares a run of fx, and returns its arguments.
type trial func(r *rig.Rig) string

func replying(first reply) trial {
	return func(r *rig.Rig) string {
		r.Model.Script(first)
		return "ask --quiet --full-access go"
	}
}

func withFile(name, content, arguments string) trial {
	return func(r *rig.Rig) string {
		r.Write(name, content)
		return arguments
	}
}

func withCommand(content string) trial {
	return withFile("~/.fx/commands/c.md", content, "ask --full-access '/c word'")
}

func withSchema(schema, answer string) trial {
	return func(r *rig.Rig) string {
		r.Write("schema.json", schema)
		r.Model.Script(say(answer), say("[]"))
		return "ask --output-schema schema.json go"
	}
}

func withHook(event, command string) trial {
	return func(r *rig.Rig) string {
		r.Settings(hooksMember(hookOn(event, "", command)))
		r.Model.Script(do(shell("echo ran")))
		return "ask --full-access go"
	}
}

func manyHooks(count int) trial {
	handlers := numbered(`{"type": "command", "command": "a%d"},`, count-1) + `{"type": "command", "command": "b"}`
	return withFile(".fx/hooks.json", `{"hooks": {"Stop": [{"hooks": [`+handlers+`]}]}}`, "hooks")
}

func addingFiles(count int) trial {
	return replying(do(scripted.Patch(numbered("*** Add File: f%d\n+x\n", count))))
}

func addingBytes(size int) trial {
	return replying(do(scripted.Patch("*** Add File: f", strings.Repeat("+"+strings.Repeat("x", 62)+"\n", size/64))))
}

func sending(size int) trial {
	event := `data: {"choices":[{"delta":{"content":"` + strings.Repeat("a word, ", 8<<10) + `"}}]}` + "\n\n"
	const end = `data: {"choices":[{"delta":{},"finish_reason":"stop"}]}` + "\n\n"
	return func(r *rig.Rig) string {
		r.Model.Script(reply{Raw: strings.Repeat(event, size>>16) + end})
		return `ask --json go | tail -c 600`
	}
}

func TestEachParserAtAndPastItsLimits(t *testing.T) {
	if os.Getenv("FX_TEST_LIMITS") == "" {
		t.Skip("set FX_TEST_LIMITS=1 to run it")
	}

	const (
		textCall = `<tool_call>{"name":"glob_files","arguments":{"pattern":"x"}}`
		tree     = `{"type":"array","items":{"$ref":"#"}}`
		printX   = `head -c 50000000 /dev/zero | tr '\0' x`
	)
	repeat := strings.Repeat

	// The text must be in what fx prints, or in what it tells the model. Without one, fx need only survive.
	for _, c := range []struct {
		name    string
		prepare trial
		want    string
	}{
		{"a reply at", sending(16<<20 - 1), `"exit_code":0`},
		{"a reply past", sending(64 << 20), `passed 16 MiB`},

		{"a patch's files at", addingFiles(200), "f199"},
		{"a patch's files past", addingFiles(201), "the limit is 200"},
		{"a patch's size at", addingBytes(4<<20 - 64), "done"},
		{"a patch's size past", addingBytes(4 << 20), "4 MiB"},

		{"text calls at", replying(say(repeat(textCall, 256))), "[glob]"},
		{"text calls past", replying(say(repeat(textCall, 50_000))), "done"},
		{"nested text calls", replying(say(nested(`{"function":`, `"`+repeat("x", 1<<20)+`"`, "}", 9000))), ""},

		{"front matter at", withCommand("---\n" + numbered("k%d:\n", 9000) + "---\nThe body."), "The body."},
		{"front matter past", withCommand("---\n" + numbered("k%d:\n", 12_000) + "---\nThe body."), "64 KiB"},
		{"a command at", withCommand(repeat("$0 ", 256<<10/3)), "word word"},
		{"a command past", withCommand(repeat("$0 ", 256<<10/3+1)), "256 KiB"},
		{"an inserted command at", withCommand(repeat("!`"+nested("(", ": $0", " )", 2700)+"`\n", 31)), ""},
		{"an inserted command past", withCommand("!`" + nested("$(", ": $0", ")", 80_000) + "`"), "8 KiB"},
		{"names past", withCommand("---\narguments: " + repeat("a ", 30_000) + "\n---\n$" + repeat("b-", 90_000)), "64 arg"},

		{"hooks at", manyHooks(256), "a254"},
		{"hooks past", manyHooks(257), "256"},
		{"a hook's text", withHook("UserPromptSubmit", printX), "read_tool_result"},
		{"a hook's JSON", withHook("Stop", `printf '{"reason":"'; `+printX), "4 MiB"},
		{"a hook's variables", withHook("SessionStart", printX+` > "$CLAUDE_ENV_FILE"`), "64 KiB"},

		{"a schema's size at", withSchema(`{"properties":{`+numbered(`"%d":{"type":"null"},`, 10_000)+`"a":true}}`, "{}"), "{}"},
		{"a schema's size past", withSchema("{"+repeat(" ", 256<<10)+"}", "[]"), "256 KiB"},
		{"a schema's depth past", withSchema(nested(`{"items":`, "true", "}", 9000), "[]"), "100 levels"},
		{"an answer's depth at", withSchema(tree, nested("[", "1", "]", 100)), "integer"},
		{"an answer's depth past", withSchema(tree, nested("[", "1", "]", 9000)), "100 levels"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := rig.New(t)
			alwaysSay(r, "done")
			r.SettingsWithModel(`{"context_window": 10000000}`, "")

			printed := capped(r, "", c.prepare(r))
			r.Contains(printed+r.Model.Last().Said(), c.want)
		})
	}
}

package e2e

// This file tests the slash commands of the interface. Where a typed line has "\r" in it, the rest
// arrives before fx has carried out the command, as it does from a fast typist.

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/fx/fx/test/rig"
	"github.com/fx/fx/test/scripted"
)

func TestTheSlashMenuAndMistakes(t *testing.T) {
	r := rig.New(t)
	numberReplies(r)
	w := r.Shell()

	// Tab completes the selected command, and leaves the cursor where its argument goes.
	w.Type("/set")
	w.Shows("❯ /setup", "/settings", "/reset")
	w.Type(rig.Down, rig.Tab)
	w.CursorAt(12, "┃ /settings")
	w.Say("nonsense", "there is none named nonsense")

	// A misspelt command stays in the draft, until Ctrl+C clears it.
	w.Say("/stts x", "did you mean /stats?", "┃ /stts x")
	w.Say(rig.Ctrl('c')+"/sandbox maybe", "Usage: /sandbox [os|none]")

	// Typing filters the list of commands, and Enter runs the match, which is /feedback.
	w.Say("/help", "Commands", "/clear")
	w.Say("feedb", "built from source")

	// A line that starts with a path is a prompt.
	w.Say("/etc/hosts is odd", "Reply 1.")
	w.Quit()
}

func TestCopyInitAndStats(t *testing.T) {
	r := rig.New(t)
	numberReplies(r)
	w := r.Shell()
	w.Say("hello", "Reply 1.")

	const setClipboard = "\x1b]52;c;"
	w.Say("/copy", "clipboard")
	r.Contains(w.Output(), setClipboard+base64.StdEncoding.EncodeToString([]byte("Reply 1.")))

	w.Say("/init", "Reply 2.")
	r.Contains(lastSaid(r), "AGENTS.md")

	w.Say("/stats", "turns        2")
	w.Quit()
}

func TestConversationsAreClearedForkedAndNamed(t *testing.T) {
	r := rig.New(t)
	numberReplies(r)
	r.Settings(`"statusLine": {"session": true}`)
	w := r.Shell()

	// The model gives the first conversation its title.
	w.Say("first", "Reply 1.", "small · "+scripted.Title)
	w.Say("second", "Reply 2.")

	// A fork starts before the chosen prompt, which becomes the draft.
	w.Say("/fork", "❯ second")
	w.Say("", "Forked", "┃ second\n")
	w.Say(" try", "┃ second try", "Reply 2.")
	rig.Equal(r, "the fork's prompts", r.Model.Last().Texts("user"), []string{"first", "second try"})

	// The user names the third conversation.
	w.Say("/clear", "New conversation")
	w.Say("/rename My own", "small · My own")
	w.Say("third", "┃ third", "Reply 1.")

	// With titles off, the fourth is named after its prompt.
	w.Say("/settings session-titles off", "Session titles: off")
	w.Say("/new\rfourth", "┃ fourth", "Reply 1.", "small · fourth")
	w.Quit()

	rig.Equal(r, "requests for a title", r.Model.Titles(), 1)
	r.Contains(r.Succeed("sessions"), "fourth", "My own", scripted.Title, scripted.Title)
	r.Contains(w.All(), "┃ first", "┃ third")
}

func TestDiffUndoAndContext(t *testing.T) {
	r := rig.New(t)
	r.SettingsWithModel(`{"context_window": 10000}`, "")
	r.Write("a.txt", "one\n")
	r.Model.Script(do(edit("a.txt", "one", "1"), write("new.txt", "fresh")), say("Edited."), say("I see."))
	w := r.Shell()
	w.Say("edit", "Edited.\n")

	// Outside a repository, /diff shows the conversation's own changes.
	w.Say("/diff", "2 files changed", "no repository", "a.txt +1 -1", "new.txt")
	w.Type(rig.Ctrl('c'))
	w.Shows("Diff: 2 files changed")

	w.Say("/undo", "Undo: turn 1", "restored a.txt", "removed new.txt")
	rig.Equal(r, "the file", r.Read("a.txt"), "one\n")

	// In a repository, it also shows the user's.
	r.GitInit()
	r.Write("a.txt", "by hand\n")
	r.Write("loose.txt", "")
	w.Say("/diff", "1 file changed, +1 -1, 1 untracked", "loose.txt untracked", "1 + by hand")
	w.Type(rig.Ctrl('c'))

	// With a base, it also shows what has been committed since.
	r.Bash("git tag start && git -c user.name=a -c user.email=a@b commit -qam later")
	w.Say("/diff start", "since the branch left start", "1 + by hand")
	w.Type(rig.Ctrl('c'))
	w.Say("/diff nowhere", "there is no branch, tag or commit")

	w.Say("and?", "I see.")
	r.Contains(r.Model.Last().Said(), "The user has undone")

	// The share that /context shows is within two points of what the last request took.
	w.Say("/context", "/10k", "░", "system prompt", "tools", "tool results", "free")
	match := regexp.MustCompile(`/10k (\d+)%`).FindStringSubmatch(w.Screen())
	shown := rig.Decode[int](r, match[1])
	sent := r.Model.Last().Tokens() / 100
	if shown < sent-2 || shown > sent+2 {
		t.Errorf("/context says %d%%, and the last request took %d%%", shown, sent)
	}
	w.Quit()
}

func TestAModelAppliesFromTheNextTurn(t *testing.T) {
	const modelHeader = "ai-language-model-id"
	r := rig.New(t)
	r.Setenv("FX_PROVIDER", rig.Gateway)
	r.Model.Catalog(`{"data":[
		{"id":"acme/claude-one"},
		{
			"id":"acme/two",
			"fast_options":[{"type":"toggle"}],
			"reasoning_options":[{"type":"effort","values":["low","high"]}]
		}
	]}`)
	r.Model.Script(do(shell(gate)))
	numberReplies(r)
	w := r.Shell("--full-access", "--model", "acme/claude-one", "do the job")
	w.Shows("waiting2\n", "full access · one")

	// During a turn, the user can choose a model and its effort, but not a provider. The draft stays.
	w.SayMeanwhile("/provider", "not available while work is going on")
	w.Type("a draft", rig.Ctrl('p'))
	w.SayMeanwhile("two", "acme/two, from the next turn", "auto  current")
	w.SayMeanwhile("", "Effort: auto", "┃ a draft")

	openGate(r)
	w.Shows("Reply 2.")
	w.AwaitIdle()
	rig.Equal(r, "the model for the rest of the turn", lastHeader(r, modelHeader), "acme/claude-one")

	w.Say(rig.Ctrl('c')+"/effort high\r/fast\rnext", "Reply 3.", "two · high · fast")
	rig.Equal(r, "the model for the next turn", lastHeader(r, modelHeader), "acme/two")
	r.Contains(string(r.Model.Last().Body), `"high"`)

	// The last choice is saved in the settings and in the conversation, though no turn has used it.
	w.Say("/model acme/claude-one", "full access · one")
	w.Quit()
	saved := r.Read("~/.fx/settings.json")
	r.Contains(saved, `"gateway": "acme/claude-one"`, `"effort": "high"`, `"fast_mode": true`)
	rig.Equal(r, "the model after a resume", r.Ask("-c", "again").Model, "acme/claude-one")
}

func TestRulesAndFoldersChangeWhileTheInterfaceRuns(t *testing.T) {
	r := rig.New(t)
	r.Settings(`"permission_mode": "ask", "permission": {
		"read": "allow",
		"bash": {"rm *": "ask", "ln -f *": "deny"}
	}`)
	r.Write("~/shared/file", "")
	w := r.Shell()

	// A new allow rule joins the others, but cannot replace one that denies.
	w.Say(`/allowlist add command "ln *"`, "Rules: local", "ask bash rm *", "allow bash ln *", "deny bash ln -f *")
	w.Say(`/allowlist add command "ln -f *"`, "a rule says deny")

	w.Say(`/permissions remember deny shell {"action":"run","command":"ln -s x b"}`, "Remember it?")
	w.Say("", "rule 1: deny shell ln -s x b")
	w.Say("/workspace add ~/shared", "and ~/shared")

	// The next turn has the allow rule, the remembered denial and the folder.
	r.Model.Script(do(shell("ln -s x a"), shell("ln -s x b")), say("One."))
	w.Say("go", "One.")
	rig.Equal(r, "links", existing(r, "a", "b"), []string{"a"})
	r.Contains(r.Model.Last().System, "additional directories: "+r.Path("~/shared"))

	// Without the denial, the allow rule covers the second link too.
	r.Model.Script(do(shell("ln -s x b")), say("Two."))
	w.Say("/permissions revoke 1\ragain", "revoked", "Two.")
	rig.Equal(r, "the second link exists", r.Exists("b"), true)

	// Without the allow rule, fx asks.
	r.Model.Script(do(shell("ln -s x c")))
	w.Say("/allowlist remove command nope", "no such allow rule")
	w.Say("/allowlist reset commands\rlast", "Run this command?")
	w.Type(rig.Esc)

	w.Say("/allowlist user add url https://Example.com/a", "allow web_fetch domain:example.com")
	w.Say("/sandbox os", "Sandbox: os")
	w.Quit()

	// The sandbox is saved, and the reset has left the other rules alone.
	r.Contains(r.Succeed("status"), "sandbox=os")
	r.Contains(r.Succeed("permissions"), "allow read *", "ask bash rm *")
}

func TestTwoInterfacesSaveSettingsAtOnce(t *testing.T) {
	r := rig.New(t)
	const overrides = `{"collapse_tool_calls": false, "max_agent_steps": 7, "statusLine": {"context": false}}`
	r.Settings(fmt.Sprintf(`"unknown": [1,  2], "workspaces": {%q: %s}`, r.Dir, overrides))
	r.Bash(`
		mkdir ~/dotfiles
		mv ~/.fx/settings.json ~/dotfiles
		ln -s ~/dotfiles/settings.json ~/.fx`)
	one := r.Shell()
	two := r.Shell()

	one.Type("/statusline context\r/sound max\r/settings\r")
	two.Type("/statusline workspace\r/settings theme light\r/settings startup-scrollback off\r")
	one.Shows("❯ Collapse tool calls")
	one.Type(rig.Right)
	one.Shows("❯ Collapse tool calls    on")
	two.Shows("Startup scrollback: off")

	one.Type(rig.Esc)
	one.Quit()
	two.Quit()

	saved := r.Read("~/dotfiles/settings.json")
	for _, change := range []string{
		`"context": true`,
		`"max": true`,
		`"collapse_tool_calls": true`,
		`"workspace": true`,
		`"theme": "light"`,
		`"startup_scrollback": false`,
	} {
		r.Contains(saved, change)
	}

	// The workspace loses only the values that would hide a change. The rest of the text stays as
	// the user wrote it, and the link stays a link.
	r.Contains(saved, `"unknown": [1,  2]`, `{ "max_agent_steps": 7, "statusLine": {}}`)
	r.Bash("test -L ~/.fx/settings.json")
}

func TestTerminalsAreCountedAttachedAndStopped(t *testing.T) {
	const detachKey = "\x1c" // Ctrl+\
	r := rig.New(t)
	r.Model.Script(do(atOnce(terminal("cat")), atOnce(shell(gate)), atOnce(shell("sleep 301"))), say("Started."))
	w := r.Shell("--full-access")

	// The count falls when a command ends, but not when a new conversation starts.
	w.Say("start", "Started.", "3 terminals")
	openGate(r)
	w.Shows("2 terminals")
	w.Say("/clear", "New conversation", "2 terminals")

	// A typed line appears twice, from the terminal's echo and from cat.
	w.Say("/terminals", "sleep 301", "cat")
	w.Type(rig.Down, rig.Enter)
	w.Await("attached to cat")
	w.Say("typed inside", "typed inside\ntyped inside")
	w.Type(detachKey)
	w.Shows("detached", "2 terminals")

	// Only the command with a tty outlives fx.
	w.Quit()
	r.Contains(w.All(), "still running: cat", "stopped, since fx is exiting: sleep 301")

	// The next fx finds it, and /reset stops it.
	w = r.Shell("-c")
	w.Shows("1 terminal")
	w.Say("/reset\r/terminals list", "0 running")
	w.Hides("1 terminal")
	w.Quit()
}

func TestATraceIsPrivateAndMasked(t *testing.T) {
	r := rig.New(t)
	numberReplies(r)
	r.Setenv("FX_TRACE", "1")
	r.Setenv("MY_PASSWORD", "correct-horse")
	token := "ghp_" + strings.Repeat("a", 36)
	w := r.Shell()
	w.Say("keys: "+rig.Key+" correct-horse "+token, "Reply 1.")

	w.Say("/trace", "read it before")
	w.Quit()

	checkPrivate(r, "~/.fx/traces/*.md")
	trace := r.Bash("cat ~/.fx/traces/*.md")
	r.Contains(trace,
		"## Session", "small",
		"## Permissions",
		"user: keys: [masked] [masked] [masked]",
		"## Log", `"scope":"model"`,
	)
	r.Lacks(trace, rig.Key)
}

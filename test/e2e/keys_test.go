package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/fx/fx/test/rig"
)

func TestAnApprovalOffersARule(t *testing.T) {
	r := rig.New(t)
	r.Setenv("FX_PERMISSION_MODE", "ask")
	r.GitInit()
	r.Write("a", "text\n")
	r.Write("sub/.env", "KEY=1\n")
	plays(r, map[string][]reply{
		"go": {
			do(shell("git status | grep a"), edit("a", "missing", "x")),
			do(tell("one", "add a"), tell("two", "add sub")),
			do(shell("git add a sub")),
			do(shell("git add a; rm a")),
			do(shell("grep -r KEY")),
		},
		"add a":   {do(shell("git add a"))},
		"add sub": {do(shell("git add -n a"))},
	})
	w := r.Shell()

	// Neither the read nor the edit that fails is asked about, and one answer serves all three agents.
	for _, key := range []string{"4", "5"} {
		w.Say("go", "Run this command?", "For: subagent", "4. Yes, and allow git add * for this run", "5. Yes, and save")
		w.Type(key)
		w.Shows("Run this command?", "git add a; rm a", "1-3 pick")
		w.Type("3")
		w.Shows("Run this command?", "grep -r KEY", "could show sub/.env")
		w.Type(rig.Esc)
		w.Shows("cancelled")

		isSaved := strings.Contains(r.Read("~/.fx/settings.json"), "git add *")
		rig.Equal(r, "the rule is saved", isSaved, key == "5")
		w.Say("/permissions reset", "is forgotten")
		w.Say("/clear", "New conversation")
		w.Type(rig.Ctrl('l'))
		w.Hides("cancelled")
	}
	w.Say("/allowlist remove command git add *", "Rules: local", "none")
	r.Lacks(r.Read("~/.fx/settings.json"), "git add")
	w.Quit()
}

func TestAPlanIsOfferedAndCarriedOut(t *testing.T) {
	r := rig.New(t)
	r.Model.Script(
		do(shell("touch early")), say("Step one."),
		say("Step two."),
		do(write("made", "")), say("Finished."),
	)
	w := r.Shell()

	w.Say("/plan make a file", "Step one.", "Carry out this plan?", "1. Yes, in auto mode")
	r.Contains(r.Model.Last().System, "answer with a plan")

	// Typing closes the offer, and the agent plans on.
	w.Say("add a step", "Step two.", "Carry out this plan?")
	w.Type("1")
	w.Shows("Carry out the plan.", "Finished.")
	rig.Equal(r, "files", existing(r, "early", "made"), []string{"made"})

	w.AwaitIdle()
	w.Type(rig.ShiftTab)
	w.Shows("plan · auto")
	w.Type(rig.ShiftTab)
	w.Shows("ask · small")
	w.Hides("plan · ")
	w.Quit()
}

func TestMentionsAndCommandsInAShortConversation(t *testing.T) {
	r := rig.New(t)
	numberReplies(r)
	r.Write("comma_test.go", "one\ntwo\nthree\n")
	r.Write("test.txt", "")
	w := r.Shell()

	w.Type("mark the method with @test")
	w.Shows("comma_test.go", "Enter send · Tab pick")
	w.Say("", "Reply 1.")
	rig.Equal(r, "the prompt", lastSaid(r), "mark the method with @test")

	w.Say("see @comma_test.go:2-2", "attached comma_test.go:2-2", "Reply 2.")
	r.Contains(r.Model.Last().Said(), "two")
	r.Lacks(r.Model.Last().Said(), "three")

	// The interface asks for no summary of so little.
	w.Say("/compact", "too short to compact")
	rig.Equal(r, "summaries", len(r.Model.Summaries()), 0)

	// The agent drops a summary that is no shorter than the conversation, with the words that introduce it.
	r.Model.Summarise(func(*request) reply { return say(strings.Repeat("A summary. ", 100)) })
	r.Model.Script(say(strings.Repeat("An answer. ", 100)), say("Next."), say("Last."))
	w.Say("more", "An answer.")
	w.Say("next", "Next.")
	w.AwaitIdle()
	w.Type(rig.Ctrl('l'))
	w.Hides("too short to compact")
	w.Say("/compact", "too short to compact")
	rig.Equal(r, "summaries", len(r.Model.Summaries()), 1)
	w.Say(rig.Paste(strings.Repeat("line\n", 250))+" why?", "Last.")

	w.Say("/export notes.md", "Exported", "notes.md")
	r.Contains(r.Read("notes.md"), "### User", "mark the method", "Reply 2.")
	w.Say("/export notes.md", "exists already")

	r.Write("~/shared/a", "")
	w.Say("/add-dir ~/shared", "Workspace", "and ~/shared")
	w.Quit()

	w = r.Shell("-c")
	w.Shows("lines] why?")
	w.Quit()

	// A script gets its summary, however long that is.
	r.Contains(r.Succeed("session", "compact", "last"), "compacted")
}

func TestAConversationIsFoundByItsContentItsIDsStartOrItsOldFolder(t *testing.T) {
	r := rig.New(t)
	r.Model.Script(say("It is a Walrus."), say("Two."), say("Three."))
	first := r.Ask("first").SessionID
	second := r.Ask("second").SessionID

	// The ids are random, so the folders get names that start alike.
	r.Must(os.Rename(r.Path("~/.fx/conversations/"+first), r.Path("~/.fx/conversations/abcdef")))
	r.Must(os.Rename(r.Path("~/.fx/conversations/"+second), r.Path("~/.fx/conversations/abxyz")))

	r.Contains(r.Succeed("session", "abc"), "Walrus")
	r.Contains(r.Run("session", "remove", "ab").Stderr, "2 conversations", "abcdef  first", "abxyz  second")
	r.Contains(r.Succeed("watch", "abx"), "Two.")
	rig.Equal(r, "the id", r.Ask("--resume", "abx", "more").SessionID, "abxyz")

	w := r.Shell("-r")
	w.Shows("fx ask", "you: second", "fx: Three.")
	w.Type("walrus")
	w.Shows("❯ first", "found: It is a Walrus.")
	w.Say("", "Resumed")
	w.Say("/resume abx", "Three.", "Resumed")
	w.Quit()

	old := r.Dir
	r.Dir += "-renamed"
	r.Must(os.Rename(old, r.Dir))
	r.Contains(r.Run("ask", "-c", "go").Stderr, "used to be "+old, "fx --resume ab", "fx sessions --all")
}

func TestAKeyInTheEnvironmentIsOfferedAndNotUsed(t *testing.T) {
	r := rig.New(t)
	r.Write("~/.fx/settings.json", "{}")
	r.Setenv("AI_GATEWAY_API_KEY", "")
	r.Setenv("ANTHROPIC_API_KEY", "a-key-for-the-test")

	w := r.Shell()
	w.Shows("ANTHROPIC_API_KEY is set; pick anthropic", "❯ anthropic")
	w.Type(rig.Ctrl('c'))
	w.Shows("run /provider")
	w.Quit()
	r.Lacks(r.Read("~/.fx/settings.json"), "anthropic")
}

func TestAnUnknownFlagGetsAShortError(t *testing.T) {
	r := rig.New(t)

	for _, args := range [][]string{{"--bogus"}, {"sessions", "--bogus"}, {"ask", "--bogus"}} {
		stderr := r.Run(args...).Stderr
		r.Contains(stderr, "--bogus", "fx help")
		rig.Equal(r, "it is short", strings.Count(stderr, "\n") <= 2, true)
	}
}

func TestTheStartOfATerminalsIDIsEnough(t *testing.T) {
	r := rig.New(t)
	r.Model.Script(do(terminal("sleep 600").With("yield_time_ms", "1")), say("Started."))
	r.Ask("--full-access", "go")

	type listing struct {
		Terminals []struct {
			ID string `json:"id"`
		} `json:"terminals"`
	}
	id := rig.Decode[listing](r, r.Succeed("terminal", "list", "--json")).Terminals[0].ID

	r.Contains(r.Succeed("terminal", "stop", id[:2], "--json"), id)
	r.Succeed("terminal", "logs", id[:2])
}

package e2e

import (
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/fx/fx/test/rig"
	"github.com/fx/fx/test/scripted"
)

// gate is a command that prints a line and then runs until the file "open" exists.
const gate = "echo waiting$((1+1)); until [ -e open ]; do sleep 0.02; done; rm open"

func held(text string) reply { return reply{Text: text, Hold: make(chan struct{})} }

func lastSaid(r *rig.Rig) string {
	said := r.Model.Last().Texts("user")
	return said[len(said)-1]
}

func TestAWholeTaskInTheShell(t *testing.T) {
	rig.EachProtocol(t, func(r *rig.Rig) {
		r.Setenv("FX_PERMISSION_MODE", "ask")
		r.Write("a.txt", "one\ntwo\n")
		r.Model.Summarise(func(*request) reply { return say("THE SUMMARY") })
		r.Model.Script(
			reply{Reasoning: "Where is it?", Calls: []scripted.Call{read("a.txt"), tool("glob_files", "pattern", "*.txt")}},
			do(edit("a.txt", "two", "2")), do(shell(gate)), say("All **done**."), held("Half a thought "), say("Resumed."))
		w := r.Shell()
		w.Say("use digits", "Make this change?", "a.txt", "2 - two", "2 + 2", "❯ 1. Yes")
		rig.Equal(r, "the file before the answer", r.Read("a.txt"), "one\ntwo\n")
		w.Type("1")
		w.Shows("Run this command?", "until [ -e open ]")
		w.Type("1")
		w.Shows("Running echo", "waiting2\n", "Working (")
		w.Say("and hurry", "┋ and hurry")
		r.Write("open", "")
		w.Shows("┃ and hurry", "All done.")
		rig.Equal(r, "the steer", lastSaid(r), "and hurry")
		rig.Equal(r, "the file", r.Read("a.txt"), "one\n2\n")

		w.Say("go on", "Half a thought")
		w.Type("\x1b")
		w.Shows("cancelled ·")
		w.Say("/compact", "Context: compacted")
		w.Quit()
		story := []string{
			"┃ use digits", "∴ Where is it?", "● 2 tool calls · 1 read · 1 search\n├ Read a.txt\n└ Listed *.txt", "● Edited a.txt +1 -1", "2 + 2",
			"● Ran echo", "waiting2", "┃ and hurry", "All done.", "(↑", "┃ go on", "Half a thought", "cancelled",
		}
		r.Contains(w.All(), story...)
		r.Lacks(w.All(), "┋", "Working", "1. Yes", "THE SUMMARY")

		w = r.Shell("--resume", regexp.MustCompile(`fx --resume (\w+)`).FindStringSubmatch(w.All())[1])
		w.Say("and now?", "Resumed.")
		r.Contains(w.All(), story...)
		r.Contains(r.Model.Last().Said(), "THE SUMMARY", "and now?")
		w.Type(rig.Ctrl('o'), rig.Home)
		w.Shows("You", "use digits", "Reasoning", "Read a.txt", "path: a.txt", "two", "PgUp/PgDn")
		r.Lacks(w.Output(), "THE SUMMARY")
		w.Type(rig.Ctrl('o'))
		w.Quit()
	})
}

func TestAWaitingMessageIsTakenBackOrAppliedByEsc(t *testing.T) {
	r := rig.New(t)
	r.Model.Script(do(shell(gate)), say("On it."))
	w := r.Shell("--full-access", "start the job")
	w.Shows("waiting2\n")
	w.Say("first", "┋ first")
	w.Say("second\\\rrow two\\\rrow three", "┋ first\n┋ second\n┋ row two…\n")
	w.Type(rig.Up)
	w.Shows("┋ first\n┃ second\n┃ row two\n┃ row three\n")
	w.Type(rig.Ctrl('c'))
	w.Hides("row three")
	w.Shows("Working (") // that Ctrl+C only cleared the draft
	w.Type(rig.Ctrl('d'), rig.Esc)
	w.Shows("cancelled", "┃ first", "On it.")
	r.Lacks(r.Model.Last().Said(), "second")
	w.Type(rig.Ctrl('c'))
	w.Shows("Ctrl+C again exits")
	w.Type(rig.Ctrl('c'))
	rig.Equal(r, "status", w.Wait().Status, 0)
}

func TestASteerShowsAtOnceWhileNoToolRuns(t *testing.T) {
	r := rig.New(t)
	release := make(chan struct{})
	r.Model.Script(reply{Text: "Thinking aloud. ", Hold: release}, say("Heard you."))
	w := r.Shell()
	w.Say("begin", "Thinking aloud.")
	w.Say("one more thing", "┃ one more thing", "Writing (")
	close(release)
	w.Shows("Heard you.")
	rig.Equal(r, "times shown", strings.Count(w.All(), "one more thing"), 1)
	w.Quit()
}

func TestAKeyTypedEarlierNeverAnswersAPrompt(t *testing.T) {
	r := rig.New(t)
	r.Setenv("FX_PERMISSION_MODE", "ask")
	release := make(chan struct{})
	r.Model.Script(reply{Text: "Wait. ", Hold: release, Calls: []scripted.Call{shell("touch one"), shell("touch two"), shell("touch three")}}, say("Understood."))
	w := r.Shell()
	w.Say("go", "Wait.")
	w.Type("1")
	w.Shows("┃ 1")
	close(release)
	w.Shows("Run this command?", "touch one", "Your draft is kept")
	w.Type(" or", rig.Backspace, "2", rig.Enter, rig.Left) // the rest of a sentence, whose start is in the draft
	w.Hides("Your draft is kept")
	w.Type("2", rig.Left, "3") // the last digit comes before the next prompt
	w.Shows("Run this command?", "touch two")
	w.Type(rig.Ctrl('c'))
	w.Shows("Run this command?", "touch three")
	w.Type(rig.Tab, "use mkdir", rig.Down, rig.Down, rig.Enter)
	w.Shows("Understood.", "┃ 1 o32")
	rig.Equal(r, "files", []bool{r.Exists("one"), r.Exists("two"), r.Exists("three")}, []bool{true, false, false})
	rig.Equal(r, "the note", lastSaid(r), "use mkdir")

	r.Model.Script(do(shell("touch one")), say("Again."), do(shell("touch one")))
	w.Say(rig.Ctrl('c')+"once more", "Again.")
	w.Say("/permissions", "allowed for this run: shell touch one")
	w.Say("/shell reload", "read again")
	w.Say("and again", "Run this command?")
	w.Type(rig.Esc)
	w.Shows("cancelled")
	w.Quit()
}

func TestAModeAppliesToLaterCallsOfTheTurn(t *testing.T) {
	r := rig.New(t)
	r.Model.Script(do(shell(gate), write("a.txt", "a"), write("b.txt", "b")), say("Stopped short."))
	w := r.Shell("--full-access", "do the job")
	w.Shows("waiting2\n", "full access · small")
	w.Type(rig.ShiftTab)
	w.Say("/permissions", "Permissions: ask", "ask · small")
	r.Write("open", "")
	w.Shows("Make this change?", "a.txt")
	w.Type("1")
	w.Shows("Make this change?", "b.txt")
	w.Type("3")
	w.Shows("Stopped short.")
	r.Contains(r.Model.Last().Said(), "permission mode: ask")

	r.Model.Script(do(write("c.txt", "c")), say("Here is the plan."))
	w.Say("/plan", "plan · ask")
	w.Say("think", "Here is the plan.")
	rig.Equal(r, "files", []bool{r.Exists("a.txt"), r.Exists("b.txt"), r.Exists("c.txt")}, []bool{true, false, false})
	w.Quit()
}

func TestTheModelAsksQuestions(t *testing.T) {
	r := rig.New(t)
	const options = `"options":[{"label":"Red","description":"warm"},{"label":"Blue"}]`
	ask := tool("ask_user_question", "", "")
	ask.Arguments = `{"questions":[{"question":"Walls?",` + options + `},{"question":"Doors?",` + options + `}]}`
	r.Model.Script(do(ask), do(ask), say("Painted."))
	w := r.Shell()
	w.Say("paint", "Question 1 of 2", "Walls?", "1. Red", "warm", "3. Something else")
	w.Type(rig.Tab)
	w.Shows("Question 2 of 2")
	w.Type("3", rig.Left, "teal 2", rig.Enter)
	w.Shows("Question 1 of 2")
	w.Type("2")
	w.Shows("Walls? → Blue", "Doors? → teal 2", "Question 1 of 2")
	w.Type(rig.Esc)
	w.Shows("Painted.")
	results := r.Model.Last().Results()
	rig.Equal(r, "answers", results[0], `[{"question":"Walls?","answer":"Blue"},{"question":"Doors?","answer":"teal 2"}]`)
	r.Contains(results[1], "no answer")
	r.Contains(strings.Join(r.Model.Last().Tools, " "), "ask_user_question")
	w.Quit()

	r.Contains(carryOut(r, ask)[0], "no answer")
	r.Lacks(strings.Join(r.Model.Last().Tools, " "), "ask_user_question")
}

func TestOneKeyFinishesATurnAfterAKill(t *testing.T) {
	r := rig.New(t)
	r.Model.Script(do(shell("echo ran >> count; "+gate)), say("Finished."))
	w := r.Shell("--full-access", "do the job")
	w.Shows("waiting2\n")
	w.Say("a steer", "┋ a steer")
	r.Until("the steer is saved", func() bool { return strings.Contains(r.Succeed("session", "export", "last"), "a steer") })
	w.Stop(syscall.SIGKILL)

	w = r.Shell("-c")
	w.Shows("┃ do the job", "not finished", "Enter finishes it", "┋ a steer")
	r.Write("open", "")
	w.Say("", "┃ a steer", "Finished.")
	rig.Equal(r, "runs", r.Read("count"), "ran\n")
	w.Quit()
}

func TestEveryWayToResume(t *testing.T) {
	r := rig.New(t)
	r.Model.Answer(func(*request) reply { return say("Noted.") })
	older, latest := r.Ask("the older one").SessionID, r.Ask("the latest one").SessionID
	for _, c := range []struct{ arguments, shows string }{
		{"-c", "latest"}, {"--resume", "latest"}, {"--resume-last", "latest"}, {"resume", "latest"}, {"session resume last", "latest"},
		{"--resume " + older, "older"}, {"--resume-" + older, "older"}, {"session resume --id " + older, "older"}, {"resume " + older, "older"},
	} {
		w := r.Shell(strings.Fields(c.arguments)...)
		w.Shows("┃ the "+c.shows+" one", "Noted.")
		w.Quit()
	}

	w := r.Shell("-r")
	w.Shows("Conversations here", "❯ the latest one", "the older one")
	w.Say("old", "┃ the older one")
	busy := r.InBash(`"$FX" --resume ` + older + `; echo "status $?"`)
	busy.Shows("is busy", "status 1")
	w.Say("/resume "+latest, "┃ the latest one", "Resumed")
	r.Ask("--resume", older, "it is free again")
	w.Quit()

	r.Write("../elsewhere/file", "")
	w = r.InBash(`cd ../elsewhere; "$FX" -c; exec "$FX" -r`)
	w.Await("no conversation has been saved")
	w.Shows("no other has been saved in this workspace")
	w.Type(rig.Tab)
	w.Shows("All conversations", "~/project")
	w.Type(rig.Esc)
	w.Quit()
	r.Contains(r.Run().Stderr, "needs a terminal", "fx ask")
}

func TestTheFirstRunEndsAtAWorkingPrompt(t *testing.T) {
	t.Parallel()
	start := func(t *testing.T, arguments ...string) (*rig.Rig, *rig.Window) {
		r := rig.New(t)
		r.Setenv("AI_GATEWAY_API_KEY", "")
		r.Bash("rm -r ~/.fx")
		r.Model.Catalog(`{"data":[{"id":"acme/big"},{"id":"acme/wise","reasoning_options":[{"type":"effort","values":["low","high"]}]}]}`)
		r.Model.Answer(func(*request) reply { return say("It works.") })
		w := r.Shell(arguments...)
		w.Shows("Welcome", "Providers", "gateway", "ollama", "other")
		return r, w
	}
	t.Run("gateway", func(t *testing.T) {
		r, w := start(t)
		w.Say("gate", "New API key")
		w.Say("", "API key for gateway")
		w.Say("pasted-key-123456", "Models of gateway", "acme/wise")
		w.Say("wise", "Effort")
		w.Say("high", "auto · wise · high")
		w.Say("hello", "It works.")
		rig.Equal(r, "key", r.Model.Last().Header.Get("Authorization"), "Bearer pasted-key-123456")
		w.Quit()
		r.Lacks(w.Output()+r.Read("~/.fx/history.jsonl")+r.Read("~/.fx/settings.json"), "pasted-key")
		rig.Equal(r, "the next run", r.Ask("again").Model, "acme/wise")
		r.Contains(r.Bash("ls -l ~/.fx/api-key"), "-rw-------")
	})
	t.Run("own server", func(t *testing.T) {
		r, w := start(t, "a first prompt")
		w.Say("other", "address")
		w.Say("ftp://nowhere", "API key")
		w.Say("", "must use https")
		w.Say(rig.Ctrl('u')+r.Model.URL+"/v1", "API key")
		w.Say("", "Models of custom", "acme/big")
		w.Say("", "┃ a first prompt", "It works.")
		w.Quit()
		rig.Equal(r, "the next run", r.Ask("again").Model, "acme/big")
	})
}

func TestTheShellWaitsForBrokenSettingsToBeMended(t *testing.T) {
	r := rig.New(t)
	r.Model.Script(say("Kept."))
	r.Write("~/.fx/settings.json", "{\n// comment\n}")
	w := r.Shell("my first prompt")
	w.Shows("settings.json:2:1", "┋ my first prompt")
	r.Settings("")
	w.Say("", "┃ my first prompt", "Kept.")

	r.Write("~/.fx/settings.json", `{"a":1,}`)
	w.Say("/settings collapse_tool_calls on", "settings.json:1:7")
	w.Say("/permissions ask", "Not saved", "ask · small")
	rig.Equal(r, "the file", r.Read("~/.fx/settings.json"), `{"a":1,}`)
	w.Quit()
}

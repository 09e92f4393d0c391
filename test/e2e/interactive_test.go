package e2e

// These tests work in the interactive interface. On the screen, "┃" starts each row of the draft
// and of a sent prompt, "┋" each row of a prompt that is waiting, and "❯" the selected choice.

import (
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/fx/fx/test/rig"
	"github.com/fx/fx/test/scripted"
)

func TestAWholeTaskInTheInterface(t *testing.T) {
	rig.EachProtocol(t, func(r *rig.Rig) {
		r.Setenv("FX_PERMISSION_MODE", "ask")
		r.Write("a.txt", "one\ntwo\n")
		r.Write("notes.md", strings.Repeat("This makes the conversation long enough to compact.\n", 60))
		r.Model.Summarise(func(*request) reply { return say("THE SUMMARY") })
		r.Model.Script(
			reply{
				Reasoning: "Where is it?",
				Calls:     []scripted.Call{read("a.txt"), tool("glob_files", "pattern", "*.txt"), read("notes.md")},
			},
			do(edit("a.txt", "two", "2")),
			do(shell(gate)),
			say("All **done**."),
			held("Half a thought "),
			say("Resumed."),
		)
		w := r.Shell()

		// The user approves an edit and a command.
		w.Say("use digits", "Make this change?", "a.txt", "2 - two", "2 + 2", "❯ 1. Yes")
		rig.Equal(r, "the file before the answer", r.Read("a.txt"), "one\ntwo\n")
		w.Type("1")
		w.Shows("Run this command?", "until [ -e open ]")
		w.Type("1")
		w.Shows("Running echo", "waiting2\n", "Working (")

		// A prompt that is typed during the command joins the turn after it.
		w.SayMeanwhile("and hurry", "┋ and hurry")
		openGate(r)
		w.Shows("┃ and hurry", "All done.")
		rig.Equal(r, "the steering", lastSaid(r), "and hurry")
		rig.Equal(r, "the file", r.Read("a.txt"), "one\n2\n")

		// The user cancels the next turn with a plain ESC byte, and compacts.
		w.Say("go on", "Half a thought")
		w.Type("\x1b")
		w.Shows("cancelled ·")
		w.Say("/compact mind the digits", "Context: compacted")
		r.Contains(r.Model.Summaries()[0].Said(), "mind the digits")
		w.Quit()

		// The scrollback has what happened, and nothing that was only shown for a while.
		transcript := []string{
			"┃ use digits",
			"∴ Where is it?",
			"✓ Read a.txt · 2 lines\n✓ Listed *.txt · 1 file",
			"✓ Edited a.txt +1 -1", "2 + 2",
			"✓ Ran echo", "waiting2",
			"┃ and hurry", "All done.", "(↑",
			"┃ go on", "Half a thought", "cancelled",
		}
		r.Contains(w.All(), transcript...)
		r.Lacks(w.All(), "┋", "Working", "1. Yes", "THE SUMMARY")

		// After a resume the user sees the same, while the model gets the summary.
		id := regexp.MustCompile(`fx --resume (\w+)`).FindStringSubmatch(w.All())[1]
		w = r.Shell("--resume", id)
		w.Say("and now?", "Resumed.")
		r.Contains(w.All(), transcript...)
		r.Contains(r.Model.Last().Said(), "THE SUMMARY", "and now?")

		w.Type(rig.Ctrl('o'), rig.Tab, rig.Home)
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
	w.SayMeanwhile("first", "┋ first")
	// A backslash before Enter starts a new row.
	w.SayMeanwhile("second\\\rrow two\\\rrow three", "┋ first\n┋ second\n┋ row two…\n")

	// Up takes the second prompt back. Ctrl+C then clears the draft, and leaves the turn alone.
	w.Type(rig.Up)
	w.Shows("┋ first\n┃ second\n┃ row two\n┃ row three\n")
	w.Type(rig.Ctrl('c'))
	w.Hides("row three")
	w.Shows("Working (")

	// Ctrl+D does not exit during a turn. Esc cancels it, and the first prompt starts the next.
	w.Type(rig.Ctrl('d'), rig.Esc)
	w.Shows("cancelled", "┃ first", "On it.")
	r.Lacks(r.Model.Last().Said(), "second")

	w.AwaitIdle()
	w.Type(rig.Ctrl('c'))
	w.Shows("Ctrl+C again exits")
	w.Type(rig.Ctrl('c'))
	rig.Equal(r, "status", w.Wait().Status, 0)
}

func TestASteerShowsAtOnceWhileNoToolRuns(t *testing.T) {
	r := rig.New(t)
	thinking, release := pause(say("Thinking aloud. "))
	r.Model.Script(thinking, say("Heard you."))
	w := r.Shell()
	w.Say("begin", "Thinking aloud.")

	w.SayMeanwhile("one more thing", "┃ one more thing", "Writing (")
	release()
	w.Shows("Heard you.")

	rig.Equal(r, "times shown", strings.Count(w.All(), "one more thing"), 1)
	w.Quit()
}

func TestAKeyTypedEarlierNeverAnswersAPrompt(t *testing.T) {
	r := rig.New(t)
	r.Setenv("FX_PERMISSION_MODE", "ask")
	commands, release := pause(sayAndDo("Wait. ", shell("touch one"), shell("touch two"), shell("touch three")))
	r.Model.Script(commands, say("Understood."))
	w := r.Shell()
	w.Say("go", "Wait.")

	// The user is typing when the question appears, so the rest of the sentence joins the draft.
	// An arrow key then turns to the question.
	w.Type("1")
	w.Shows("┃ 1")
	release()
	w.Shows("Run this command?", "touch one", "Your draft is kept")
	w.Type(" or", rig.Backspace, "2", rig.Enter, rig.Left)
	w.Hides("Your draft is kept")

	// The 2 allows this command for the whole run. The 3 is typed before the next question appears,
	// so it goes to the draft.
	w.Type("2", rig.Left, "3")
	w.Shows("Run this command?", "touch two")

	// Ctrl+C denies the second command, and the third is denied with a note.
	w.Type(rig.Ctrl('c'))
	w.Shows("Run this command?", "touch three")
	w.Type(rig.Tab, "use mkdir", rig.Down, rig.Down, rig.Enter)
	w.Shows("Understood.", "┃ 1 o32")
	rig.Equal(r, "files", existing(r, "one", "two", "three"), []string{"one"})
	rig.Equal(r, "the note", lastSaid(r), "use mkdir")

	// The grant lasts until the shell's environment is reloaded, which may change what it means.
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
	w.SayMeanwhile("/permissions", "Permissions: ask", "ask · small")
	openGate(r)

	// Both writes ask. The user allows the first and denies the second.
	w.Shows("Make this change?", "a.txt")
	w.Type("1")
	w.Shows("Make this change?", "b.txt")
	w.Type("3")
	w.Shows("Stopped short.")
	r.Contains(r.Model.Last().Said(), "permission mode: ask")

	// In plan mode a write is refused without a question.
	r.Model.Script(do(write("c.txt", "c")), say("Here is the plan."))
	w.Say("/plan", "plan · ask")
	w.Say("think", "Here is the plan.", "Carry out this plan?")
	rig.Equal(r, "files", existing(r, "a.txt", "b.txt", "c.txt"), []string{"a.txt"})
	w.Quit()
}

// askAboutColours is a call with two questions, each of which offers red and blue.
func askAboutColours() scripted.Call {
	const options = `"options":[{"label":"Red","description":"warm"},{"label":"Blue"}]`
	return scripted.Call{
		Name:      "ask_user_question",
		Arguments: `{"questions":[{"question":"Walls?",` + options + `},{"question":"Doors?",` + options + `}]}`,
	}
}

func TestTheModelAsksQuestions(t *testing.T) {
	r := rig.New(t)
	r.Model.Script(do(askAboutColours()), do(askAboutColours()), say("Painted."))
	w := r.Shell()
	w.Say("paint", "Question 1 of 2", "Walls?", "1. Red", "warm", "3. Something else")

	// The user answers the second question first, in their own words, and dismisses the next call.
	w.Type(rig.Tab)
	w.Shows("Question 2 of 2")
	w.Type("3", rig.Left, "teal 2", rig.Enter)
	w.Shows("Question 1 of 2")
	w.Type("2")
	w.Shows("Walls? → Blue", "Doors? → teal 2", "Question 1 of 2")
	w.Type(rig.Esc)
	w.Shows("Painted.")

	results := r.Model.Last().Results()
	rig.Equal(r, "answers", results[0], "Question: Walls?\nAnswer: Blue\n\nQuestion: Doors?\nAnswer: teal 2")
	r.Contains(results[1], "no answer")
	r.Contains(strings.Join(r.Model.Last().Tools, " "), "ask_user_question")
	w.Quit()
}

func TestWithoutTheInterfaceTheModelCannotAskQuestions(t *testing.T) {
	r := rig.New(t)

	results := carryOut(r, askAboutColours())

	r.Contains(results[0], "no answer")
	r.Lacks(strings.Join(r.Model.Last().Tools, " "), "ask_user_question")
}

func TestOneKeyFinishesATurnAfterAKill(t *testing.T) {
	r := rig.New(t)
	r.Model.Script(do(shell("echo ran >> count; "+gate)), say("Finished."))
	w := r.Shell("--full-access", "do the job")
	w.Shows("waiting2\n")
	w.SayMeanwhile("a steer", "┋ a steer")
	awaitSaved(r, "a steer")
	w.Stop(syscall.SIGKILL)

	w = r.Shell("-c")
	w.Shows("┃ do the job", "not finished", "Enter finishes it", "┋ a steer")
	openGate(r)
	w.Say("", "┃ a steer", "Finished.")

	rig.Equal(r, "rows for the command", strings.Count(w.All(), "echo ran"), 1)
	r.Lacks(w.All(), "✗")
	rig.Equal(r, "runs", r.Read("count"), "ran\n")
	w.Quit()
}

func TestEveryWayToResume(t *testing.T) {
	r := rig.New(t)
	alwaysSay(r, "Noted.")
	older := r.Ask("the older one").SessionID
	latest := r.Ask("the latest one").SessionID

	for _, c := range []struct{ args, prompt string }{
		{"-c", "the latest one"},
		{"--resume", "the latest one"},
		{"--resume-last", "the latest one"},
		{"resume", "the latest one"},
		{"session resume last", "the latest one"},
		{"--resume " + older, "the older one"},
		{"--resume-" + older, "the older one"},
		{"session resume --id " + older, "the older one"},
		{"resume " + older, "the older one"},
	} {
		w := r.Shell(strings.Fields(c.args)...)
		w.Shows("┃ "+c.prompt, "Noted.")
		w.Quit()
	}

	// -r opens a picker, which typing filters.
	w := r.Shell("-r")
	w.Shows("Conversations here", "❯ the latest one", "the older one")
	w.Say("old", "┃ the older one")

	// That conversation is locked until the interface turns to another.
	second := r.InBash(`"$FX" --resume ` + older + `; echo "status $?"`)
	second.Shows("is busy", "status 1")
	w.Say("/resume "+latest, "┃ the latest one", "Resumed")
	r.Ask("--resume", older, "it is free again")
	w.Quit()

	// Another workspace has nothing to continue, but Tab in the picker shows every conversation.
	r.Write("../elsewhere/file", "")
	w = r.InBash(`cd ../elsewhere; "$FX" -c; exec "$FX" -r`)
	w.Await("no conversation has been saved")
	w.Shows("no other has been saved in this workspace")
	w.Type(rig.Tab)
	w.Shows("All conversations", "~/project")
	w.Type(rig.Esc)
	w.Quit()
}

func TestWithoutATerminalFxPointsToAsk(t *testing.T) {
	r := rig.New(t)

	r.Contains(r.Run().Stderr, "needs a terminal", "fx ask")
}

// startFirstRun opens the interface for a user who has neither settings nor a key.
func startFirstRun(r *rig.Rig, args ...string) *rig.Window {
	r.Helper()
	r.Setenv("AI_GATEWAY_API_KEY", "")
	r.Bash("rm -r ~/.fx")
	r.Model.Catalog(`{"data":[
		{"id":"acme/big"},
		{"id":"acme/wise","reasoning_options":[{"type":"effort","values":["low","high"]}]}]}`)
	alwaysSay(r, "It works.")

	w := r.Shell(args...)
	w.Shows("Welcome", "Providers", "gateway", "ollama", "other")
	return w
}

func TestTheFirstRunSetsUpTheGateway(t *testing.T) {
	r := rig.New(t)
	w := startFirstRun(r)

	w.Say("gate", "New API key")
	w.Say("", "API key for gateway")
	w.Say("pasted-key-123456", "Models of gateway", "acme/wise")
	w.Say("wise", "Effort")
	w.Say("high", "auto · wise · high")
	w.Say("hello", "It works.")
	rig.Equal(r, "key", lastHeader(r, "Authorization"), "Bearer pasted-key-123456")
	w.Quit()

	r.Lacks(w.Output()+r.Read("~/.fx/history.jsonl")+r.Read("~/.fx/settings.json"), "pasted-key")
	rig.Equal(r, "the model of the next run", r.Ask("again").Model, "acme/wise")
	checkPrivate(r, "~/.fx/api-key")
}

func TestTheFirstRunSetsUpTheUsersOwnServer(t *testing.T) {
	r := rig.New(t)
	w := startFirstRun(r, "a first prompt")

	w.Say("other", "address")
	w.Say("ftp://nowhere", "API key")
	w.Say("", "must use https")
	w.Say(rig.Ctrl('u')+r.Model.URL+"/v1", "API key")
	w.Say("", "Models of custom", "acme/big")
	w.Say("", "┃ a first prompt", "It works.")
	w.Quit()

	rig.Equal(r, "the model of the next run", r.Ask("again").Model, "acme/big")
}

func TestTheInterfaceWaitsForBrokenSettingsToBeFixed(t *testing.T) {
	r := rig.New(t)
	r.Model.Script(say("Kept."))
	r.Write("~/.fx/settings.json", "{\n// comment\n}")

	// The prompt waits, and Enter tries again.
	w := r.Shell("my first prompt")
	w.Shows("settings.json:2:1", "┋ my first prompt")
	r.Settings("")
	w.Say("", "┃ my first prompt", "Kept.")

	// A file that breaks later is never overwritten, but a change of mode still applies.
	const broken = `{"a":1,}`
	r.Write("~/.fx/settings.json", broken)
	w.Say("/settings collapse_tool_calls on", "settings.json:1:7")
	w.Say("/permissions ask", "Not saved", "ask · small")
	rig.Equal(r, "the file", r.Read("~/.fx/settings.json"), broken)
	w.Quit()
}

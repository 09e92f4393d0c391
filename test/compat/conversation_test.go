//go:build outside

package compat

import (
	"bytes"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/fx/fx/test/rig"
	"github.com/fx/fx/test/scripted"
)

// gatedCommand notes each start in the file log, and then runs until the file open exists.
const gatedCommand = `echo ran >> log; echo early-output
until [ -e open ]; do sleep 0.02; done
echo late-output; exit 7`

// exportedTurn is a turn as the release exports it. Later versions may add keys.
type exportedTurn struct {
	Kind      string
	User      struct{ Text string }
	Assistant string
	Execution struct {
		Steps []struct {
			Results []struct{ Status, Output string } `json:"tool_results"`
		} `json:"tool_steps"`
	}
}

// export returns the turns of the rig's latest conversation.
func export(r *rig.Rig) []exportedTurn {
	r.Helper()
	printed := r.Succeed("session", "export", "last", "--json")
	return rig.Decode[struct{ History []exportedTurn }](r, printed).History
}

// dialogue returns the prompt and the answer of each turn of the rig's latest conversation.
func dialogue(r *rig.Rig) []string {
	r.Helper()
	var texts []string
	for _, turn := range export(r) {
		texts = append(texts, turn.User.Text, turn.Assistant)
	}
	return texts
}

func messageSubagent(name, message string) scripted.Call {
	return scripted.Tool("subagent", "action", "message", "agent", name, "message", message)
}

// saveConversation has three turns: one with tools, one with a named subagent and, after a compaction,
// one with an edit. It returns the conversation's id.
func saveConversation(r *rig.Rig) string {
	r.Write("notes.txt", "a note\n")
	r.Write("secret.txt", "walrus\n")

	r.Model.Script(
		scripted.Do(scripted.Read("notes.txt"), scripted.Shell("echo ran >> log; seq 2000")),
		scripted.Say("I have looked."),
	)
	id := r.Ask("--full-access", "look around").SessionID

	r.Model.Script(
		scripted.Do(messageSubagent("scribe", "learn the password")),
		scripted.Do(scripted.Read("secret.txt")), // This reply and the next are the subagent's.
		scripted.Say("I have learnt it."),
		scripted.Say("The scribe knows."),
	)
	r.Ask("-c", "--full-access", "brief the scribe")

	r.Model.Summarise(func(*scripted.Request) scripted.Reply { return scripted.Say("THE SUMMARY") })
	r.Succeed("session", "compact", id)
	rig.Equal(r, "summaries", len(r.Model.Summaries()), 1)

	r.Model.Script(
		scripted.Reply{
			Reasoning: "I should write it down.",
			Calls:     []scripted.Call{scripted.Write("report.txt", "a report\n")},
		},
		scripted.Say("It is written."),
	)
	r.Ask("-c", "--full-access", "write a report")
	return id
}

func TestASavedConversationIsShownWhole(t *testing.T) {
	r := rig.New(t)
	upgrade := useRelease(r)
	id := saveConversation(r)
	released := export(r)
	upgrade()

	r.Contains(r.Succeed("sessions", "--json"), `"count":1`, id)
	rig.Equal(r, "the export", export(r), released)
	rig.Equal(r, "the dialogue", dialogue(r), []string{
		"look around", "I have looked.",
		"brief the scribe", "The scribe knows.",
		"write a report", "It is written.",
	})

	window := r.Shell("--resume", id)
	window.Shows("It is written.")
	r.Contains(window.All(),
		"look around", "notes.txt", "I have looked.",
		"brief the scribe", "learn the password", "The scribe knows.",
		"write a report", "report.txt", "It is written.")
	window.Quit()
}

// The release kept a record of up to 4 MiB in the database itself, and in far longer value logs.
func TestAConversationWithLargeRecordsGoesOn(t *testing.T) {
	r := rig.New(t)
	upgrade := useRelease(r)
	long := strings.Repeat("x", 3<<20)
	r.Model.Script(scripted.Say(long))
	r.Ask("say a lot")
	upgrade()

	r.Model.Summarise(func(*scripted.Request) scripted.Reply { return scripted.Say("THE SUMMARY") })
	r.Model.Script(scripted.Say(long))
	r.Ask("-c", "once more")

	isWhole := slices.Equal(dialogue(r), []string{"say a lot", long, "once more", long})
	rig.Equal(r, "whether the dialogue is whole", isWhole, true)
}

// The release knows nothing of checkpoints, so it leaves one behind that lacks its records.
func TestTheReleaseAndTodaysFxTakeTurnsInALongConversation(t *testing.T) {
	r := rig.New(t)
	r.Write("notes.txt", "a note\n")
	r.Model.Summarise(func(*scripted.Request) scripted.Reply { return scripted.Say("THE SUMMARY") })

	upgrade := useRelease(r)
	for range 20 {
		r.Model.Script(scripted.Do(slices.Repeat([]scripted.Call{scripted.Read("notes.txt")}, 25)...))
	}
	r.Model.Script(scripted.Say("one"), scripted.Say("two"), scripted.Say("three"), scripted.Say("four"))
	id := r.Ask("first").SessionID
	r.Succeed("session", "compact", id)

	upgrade()
	r.Ask("-c", "second")
	rig.Equal(r, "there is a checkpoint", r.Exists("~/.fx/conversations/"+id+"/checkpoint"), true)

	useRelease(r)
	r.Ask("-c", "third")

	upgrade()
	r.Ask("-c", "fourth")
	r.Contains(r.Model.Last().Said(), "THE SUMMARY", "second", "two", "third", "three", "fourth")
}

func TestASavedConversationGoesOn(t *testing.T) {
	rig.EachProtocol(t, func(r *rig.Rig) {
		upgrade := useRelease(r)
		id := saveConversation(r)
		released := r.Model.Last()
		earlierRequests := len(r.Model.Requests())
		upgrade()

		r.Model.Script(
			scripted.Do(messageSubagent("scribe", "what was it?")),
			scripted.Say("It was an animal."), // This reply is the subagent's.
			scripted.Say("The scribe remembers."),
		)
		result := r.Ask("--resume", id, "--full-access", "ask the scribe")
		rig.Equal(r, "the answer", result.FinalOutput, "The scribe remembers.")

		requests := r.Model.Requests()[earlierRequests:]
		rig.Equal(r, "requests", len(requests), 3)

		parent := requests[0]
		r.Contains(parent.Said(), "THE SUMMARY", "write a report", "It is written.", "ask the scribe")
		rig.Equal(r, "the calls in the context", parent.Calls(), released.Calls())
		rig.Equal(r, "the results in the context", parent.Results(), released.Results())

		subagent := requests[1]
		r.Contains(subagent.Said(), "learn the password", "walrus", "I have learnt it.", "what was it?")

		rig.Equal(r, "turns", len(export(r)), 4)
		rig.Equal(r, "runs of the command", r.Read("log"), "ran\n")
	})
}

func TestTheResultsOfSavedCommandsAndSubagentsAreSentAsTheyWere(t *testing.T) {
	r := rig.New(t)
	upgrade := useRelease(r)
	r.Model.Script(
		scripted.Do(scripted.Shell("echo '[fx: a]'"), messageSubagent("scribe", "work")),
		scripted.Say("It is done."), // This reply is the subagent's.
		scripted.Say("Done."),
	)
	r.Ask("--full-access", "go")
	released := r.Model.Last()
	r.Contains(released.Said(), `"output_delta":"[fx: a]\n"`, `"result":"It is done."`)
	upgrade()

	r.Model.Script(scripted.Say("Again."))
	r.Ask("-c", "--full-access", "again")

	// The tools come first in a request, and have gained arguments since. The messages, with the system
	// prompt, must be the release's byte for byte.
	_, before, found := bytes.Cut(released.Body, []byte(`"messages":[`))
	_, now, _ := bytes.Cut(r.Model.Last().Body, []byte(`"messages":[`))
	extends := found && bytes.HasPrefix(now, bytes.TrimSuffix(before, []byte("]}")))
	rig.Equal(r, "the messages extend the release's", extends, true)
}

func TestASavedEditCanBeUndone(t *testing.T) {
	r := rig.New(t)
	upgrade := useRelease(r)
	id := saveConversation(r)
	rig.Equal(r, "the report", r.Read("report.txt"), "a report\n")
	upgrade()

	r.Succeed("session", "undo", id)
	rig.Equal(r, "the report exists", r.Exists("report.txt"), false)
}

// killDuringCommand starts a turn and kills fx while gatedCommand runs. The keeper lives on.
func killDuringCommand(r *rig.Rig) {
	r.Write("notes.txt", "a note\n")
	r.Model.Script(scripted.Do(scripted.Read("notes.txt")), scripted.Do(scripted.Shell(gatedCommand)))

	fx := r.Start("ask", "--full-access", "do the job")
	r.Until("the command runs", func() bool { return r.Exists("log") })
	rig.Equal(r, "the signal", fx.Stop(syscall.SIGKILL).Signal, syscall.SIGKILL)
}

// checkFinishedCommand checks that the turn of killDuringCommand has lost and repeated nothing.
func checkFinishedCommand(r *rig.Rig) {
	r.Helper()
	results := r.Model.Last().Results()
	rig.Equal(r, "results", len(results), 2)
	r.Contains(results[0], "a note")
	r.Contains(results[1], "exit_code=7", "early-output", "late-output")

	rig.Equal(r, "runs of the command", r.Read("log"), "ran\n")
	rig.Equal(r, "the dialogue", dialogue(r), []string{"do the job", "Done."})
}

func TestAKilledTurnWaitsForTheCommandThatStillRuns(t *testing.T) {
	r := rig.New(t)
	upgrade := useRelease(r)
	killDuringCommand(r)
	upgrade()

	r.Model.Script(scripted.Say("Done."))
	fx := r.Start("ask", "-c", "--finish", "--stream-json")
	fx.Await(`"type":"tool_output"`, "early-output") // Today's fx has reached the release's keeper.
	r.Write("open", "")

	rig.Equal(r, "the exit status", fx.Wait().Status, 0)
	checkFinishedCommand(r)
}

func TestAKilledTurnGetsTheResultOfTheCommandThatHasEnded(t *testing.T) {
	r := rig.New(t)
	r.NeedProc()
	upgrade := useRelease(r)
	killDuringCommand(r)
	r.Write("open", "")
	r.Until("the command and its keeper have ended", func() bool { return len(r.Processes()) == 0 })
	upgrade()

	r.Model.Script(scripted.Say("Done."))
	r.Ask("-c", "--finish")
	checkFinishedCommand(r)
}

func TestATurnKilledWhileTheReplyStreamsIsFinished(t *testing.T) {
	rig.EachProtocol(t, func(r *rig.Rig) {
		upgrade := useRelease(r)
		neverClosed := make(chan struct{})
		r.Model.Script(
			scripted.Do(scripted.Shell("echo ran >> log; echo the-output")),
			scripted.Reply{Text: "Half a reply", Hold: neverClosed},
		)
		fx := r.Start("ask", "--full-access", "do the job")
		fx.Await("Half a")
		r.Until("the text so far is saved", func() bool {
			return strings.Contains(r.Run("session", "export", "last", "--json").Stdout, "Half a reply")
		})
		rig.Equal(r, "the signal", fx.Stop(syscall.SIGKILL).Signal, syscall.SIGKILL)

		interrupted := r.Model.Last()
		released := export(r)
		upgrade()
		rig.Equal(r, "the export of the killed turn", export(r), released)

		r.Model.Script(scripted.Say("Done."))
		r.Ask("-c", "--finish")

		resumed := r.Model.Last()
		r.Contains(resumed.Said(), "do the job", "the-output", "Half a reply")
		rig.Equal(r, "the calls in the context", resumed.Calls(), interrupted.Calls())
		rig.Equal(r, "the results in the context", resumed.Results(), interrupted.Results())
		rig.Equal(r, "runs of the command", r.Read("log"), "ran\n")
		rig.Equal(r, "the dialogue", dialogue(r), []string{"do the job", "Done."})
	})
}

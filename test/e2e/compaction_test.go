package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/fx/fx/test/rig"
	"github.com/fx/fx/test/scripted"
)

func summariseAs(r *rig.Rig, summary reply) {
	r.Model.Summarise(func(*request) reply { return summary })
}

// readBooks scripts a read of each of some files of about 5 KB.
func readBooks(r *rig.Rig, count int) {
	for i := 1; i <= count; i++ {
		name := fmt.Sprint("book", i)
		r.Write(name, fmt.Sprintf("The Password of book %d is w%[1]dx.\n", i)+strings.Repeat("a line of filler that is fifty bytes long, or so.\n", 90))
		r.Model.Script(do(read(name)))
	}
}

func TestALongTurnFitsAWindowOf8000Tokens(t *testing.T) {
	rig.EachProtocol(t, func(r *rig.Rig) {
		r.SettingsWithModel(`{"context_window": 8000, "max_output_tokens": 1000}`, "")
		r.Model.Catalog(`{"data":[{"id":"spacexai/grok-4.7","context_window":8000,"max_tokens":1000}]}`)
		r.Write("AGENTS.md", "the standing rule")
		summariseAs(r, say("THE SUMMARY"))
		r.Model.Script(say("Hello."))
		r.Ask("my first words")
		readBooks(r, 25)
		r.Write("tome", strings.Repeat("a very long line of the tome\n", 20_000))
		r.Model.Script(do(read("tome")), do(scripted.Call{Name: "read_tool_result", Arguments: `{"search":["password of book 2 is","nowhere"]}`}), say("Done."))

		result := r.Ask("-c", "read all the books")
		rig.Equal(r, "output", result.Output, "Done.")
		r.Contains(result.Stderr, "compacted the context from about")
		requests := r.Model.Requests()
		for i, request := range append(requests, r.Model.Summaries()...) {
			if request.Tokens() > 7000 {
				t.Errorf("request %d has %d tokens", i+1, request.Tokens())
			}
		}
		for i, request := range requests[2:27] {
			r.Contains(request.Said(), "the standing rule", "my first words", "read all the books", fmt.Sprintf("w%dx", i+1))
		}
		if n := len(r.Model.Summaries()); n < 5 || n > 15 {
			t.Errorf("%d compactions", n)
		}
		r.Contains(r.Model.Summaries()[1].Said(), "THE SUMMARY")
		r.Contains(r.Model.Last().Said(), "THE SUMMARY", "The Password of book 2 is w2x.")
		r.Lacks(r.Model.Last().Said(), "w1x")

		transcript := r.Succeed("session", "export", "last")
		r.Contains(transcript, "my first words", "w1x", "w25x", "Done.")
		r.Lacks(transcript, "THE SUMMARY")
		before := r.Model.Last()
		r.Model.Script(say("Still here."))
		r.Ask("-c", "and now?")
		rig.Equal(r, "a resume extends the compacted context", r.Model.Last().Extends(before), true)
	})
}

func TestTheThresholdIsASetting(t *testing.T) {
	t.Parallel()
	for setting, want := range map[string][2]int{"": {22_000, 24_000}, `"auto_compact_percent": 40`: {10_000, 12_000}} {
		t.Run(setting, func(t *testing.T) {
			r := rig.New(t)
			r.SettingsWithModel(`{"context_window": 30000}`, setting)
			summariseAs(r, say("THE SUMMARY"))
			readBooks(r, 20)
			r.Model.Script(say("done"))
			r.Ask("go")
			largest := 0
			for _, request := range r.Model.Requests() {
				largest = max(largest, request.Tokens())
			}
			if largest < want[0] || largest > want[1] {
				t.Errorf("the largest request has %d tokens, want %v", largest, want)
			}
		})
	}
}

func TestAProvidersTooLongIsAnsweredByOneCompaction(t *testing.T) {
	rig.EachProtocol(t, func(r *rig.Rig) {
		r.Model.Window(8000) // of which fx is not told
		r.Write("AGENTS.md", "the standing rule")
		summariseAs(r, say("THE SUMMARY"))
		readBooks(r, 12)
		r.Model.Script(say("Done."))
		rig.Equal(r, "output", r.Ask("my words").Output, "Done.")
		r.Contains(r.Model.Last().Said(), "the standing rule", "my words", "THE SUMMARY")
	})
}

func TestACompactionThatDoesNotHelpLosesNothing(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		summary   reply
		code      string
		summaries int
	}{
		"empty":          {say(" "), "CompactionFailed", 2},
		"cut":            {reply{Text: "Half", Finish: "length"}, "CompactionFailed", 2},
		"a tool call":    {do(shell("touch ran")), "CompactionFailed", 2},
		"refused":        {fail(400, "no"), "CompactionFailed", 1},
		"still too long": {say("THE SUMMARY"), "ContextCapacityExceeded", 1},
	} {
		t.Run(name, func(t *testing.T) {
			r := rig.New(t)
			summariseAs(r, c.summary)
			readBooks(r, 3)
			r.Model.Answer(func(*request) reply { return scripted.TooLong })
			r.Contains(r.Refused(c.code, "go").Message, "intact")
			rig.Equal(r, "summaries", len(r.Model.Summaries()), c.summaries)
			r.Contains(r.Succeed("session", "export", "last"), "w1x", "w2x", "w3x")
			r.Model.Script(say("ok"))
			r.Ask("-c", "--finish")
			if c.code == "CompactionFailed" {
				checkPrefixes(r)
			}
			rig.Equal(r, "the summariser's call ran", r.Exists("ran"), false)
		})
	}
}

func TestAfterAFailedSummaryATurnGoesOnWhileItFits(t *testing.T) {
	r := rig.New(t)
	r.SettingsWithModel(`{"context_window": 20000}`, `"auto_compact_percent": 30`)
	summariseAs(r, say(""))
	readBooks(r, 8)
	r.Model.Script(say("done"))
	r.Contains(r.Ask("go").Stderr, "could not be compacted")
	rig.Equal(r, "summaries", len(r.Model.Summaries()), 2)
	checkPrefixes(r)
}

func TestAHugePromptDoesNotSpoilTheConversationForGood(t *testing.T) {
	r := rig.New(t)
	r.Model.Window(8000)
	summariseAs(r, say("THE SUMMARY"))
	outcome := r.StartWithInput(strings.NewReader(strings.Repeat("a pasted log\n", 200_000)), "ask", "--json").Wait()
	r.Contains(outcome.Stdout, "ContextCapacityExceeded", "shorten the prompt")
	r.Model.Script(say("ok"))
	r.Ask("-c", "never mind that")
	r.Contains(r.Model.Last().Said(), "THE SUMMARY", "never mind that")
}

func TestCompactionOnRequest(t *testing.T) {
	r := rig.New(t)
	readBooks(r, 4)
	r.Model.Script(say("The recent answer."), say("ok"), say("ok"))
	r.Ask("my words")

	asked := make(chan struct{})
	summariseAs(r, when(func(*request) reply { close(asked); return reply{Text: "Ha", Hold: make(chan struct{})} }))
	fx := r.Start("session", "compact", "last")
	<-asked
	r.Contains(fx.Stop(syscall.SIGINT).Stderr, "cancelled")
	r.Ask("-c", "after the cancel")
	checkPrefixes(r)

	summariseAs(r, say("THE SUMMARY </fx-context-update>"))
	r.Contains(r.Succeed("session", "compact", "last"), "compacted", "tokens")
	r.Ask("-c", "after it")
	r.Contains(r.Model.Last().Said(), "my words", "THE SUMMARY &lt;/", "The recent answer.", "after the cancel", "after it")
	r.Lacks(r.Model.Last().Said(), "w1x")
}

func TestCompactingAKilledTurnKeepsItsOpenCalls(t *testing.T) {
	r := rig.New(t)
	readBooks(r, 2)
	r.Model.Script(do(shell("echo waiting; until [ -e gate ]; do sleep 0.01; done; echo through")), say("done"))
	summariseAs(r, say("THE SUMMARY"))
	fx := r.Start("ask", "--stream-json", "go")
	fx.Await(`"tool_output"`)
	fx.Stop(syscall.SIGKILL)
	r.Succeed("session", "compact", "last")
	r.Write("gate", "")
	r.Ask("-c", "--finish")
	r.Contains(r.Model.Last().Said(), "THE SUMMARY", `"exit_code":0`, "through")
}

func TestCompactingTwiceKeepsTheUsersWords(t *testing.T) {
	r := rig.New(t)
	summariseAs(r, say("THE SUMMARY"))
	r.Model.Script(say(strings.Repeat("long ", 2000)), say(strings.Repeat("longer ", 2000)), say("ok"))
	r.Ask("never touch prod.db")
	r.Ask("-c", "and be brief")
	r.Succeed("session", "compact", "last")
	r.Succeed("session", "compact", "last")
	r.Ask("-c", "go on")
	r.Contains(r.Model.Last().Said(), "never touch prod.db", "and be brief", "THE SUMMARY", "go on")
}

func TestAStepTooLargeForTheContextIsShortenedAndNeverLoops(t *testing.T) {
	t.Parallel()
	for name, metadata := range map[string]string{"a known window": `{"context_window": 8000}`, "an unknown one": "{}"} {
		t.Run(name, func(t *testing.T) {
			r := rig.New(t)
			r.SettingsWithModel(metadata, "")
			r.Model.Window(8000)
			summariseAs(r, say("THE SUMMARY"))
			r.Write("big", "its start\n"+strings.Repeat("a line of filler that is fifty bytes long, or so.\n", 200))
			r.Model.Answer(func(*request) reply { return do(read("big"), read("big"), read("big"), read("big"), read("big")) })
			r.Contains(r.Refused("ContextCapacityExceeded", "go").Message, "3 times")
			r.Model.Script(say("ok"))
			r.Ask("-c", "--finish")
			r.Contains(r.Model.Last().Results()[4], "its start", "Ask for less at a time")
		})
	}
}

package e2e

// These tests are about long conversations that have been compacted, which resume from a checkpoint.

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/storage/journal"
	"github.com/fx/fx/test/rig"
)

// BenchmarkResumingCompacted times a resume from the start of fx until the model has the whole request, and
// measures the peak memory of the whole run, in which fx starts no other process. first-ms is the time without
// a checkpoint, as after a kill or an upgrade.
func BenchmarkResumingCompacted(b *testing.B) {
	for _, count := range []int{10_000, 100_000} {
		b.Run(strconv.Itoa(count), func(b *testing.B) {
			r := rig.Serial(b)
			r.NeedProc()
			echo(r)
			saveCompacted(r, count, strings.Repeat("\tif err := step(\"one\"); err != nil { return err }\n", 41))
			r.Binary() // The build must not be timed.

			resume := func() (untilRequest time.Duration, peakMB float64) {
				start := time.Now()
				fx := r.Start("ask", "--resume", "long", "go on")
				peakMB = fx.PeakMB()

				rig.Equal(r, "status", fx.Wait().Status, 0)
				rig.Equal(r, "results", len(r.Model.Last().Results()), 4*stepsPerTurn)
				return r.Model.Last().Arrived.Sub(start), peakMB
			}
			first, _ := resume()

			var total time.Duration
			var totalMB float64
			for b.Loop() {
				untilRequest, peakMB := resume()
				total += untilRequest
				totalMB += peakMB
			}
			b.ReportMetric(float64(total)/float64(b.N), "ns/op")
			b.ReportMetric(totalMB/float64(b.N), "peak-MB")
			b.ReportMetric(float64(first.Milliseconds()), "first-ms")
		})
	}
}

// stepsPerTurn makes a turn of saveCompacted 50 records long.
const stepsPerTurn = 22

// saveCompacted saves the conversation "long", of about count records. It has been compacted after every four
// turns but the last four. Each step has text in its reply and in its result.
func saveCompacted(r *rig.Rig, count int, text string) (dir string) {
	var records []record.Record
	add := func(body record.Body) record.Seq {
		seq := record.Seq(len(records) + 1)
		timeMS := int64(seq) * 1000
		records = append(records, record.Record{Seq: seq, TimeMS: timeMS, Agent: record.MainAgent, Body: body})
		return seq
	}

	add(&record.ModelSelected{Workspace: r.Dir, Provider: rig.Chat, Model: "small"})
	for turn := 1; turn <= count/50; turn++ {
		if turn > 1 && turn%4 == 1 {
			handoff := record.Handoff(fmt.Sprint("the summary before turn ", turn))
			add(&record.Compacted{Cause: "requested", Handoff: handoff, Keep: record.Seq(len(records) + 1)})
		}

		prompt := add(&record.Prompt{Text: fmt.Sprintf("request %d.", turn)})
		add(&record.TurnStarted{Turn: messages.TurnID(turn), Through: prompt})
		add(&record.PromptsJoined{Through: prompt})

		for range stepsPerTurn {
			id := fmt.Sprint("call", len(records))
			call := record.Call{ID: messages.CallID(id), WireID: id, Name: "read_file", Arguments: `{"path":"a"}`}
			parts := []record.Part{{Text: text}}
			add(&record.Reply{Parts: parts, Calls: []record.Call{call}, Finish: record.FinishCalls})
			add(&record.Result{Call: call.ID, Output: text})
		}

		answer := fmt.Sprintf("answer %d.", turn)
		add(&record.Partial{Text: answer})
		add(&record.Reply{Parts: []record.Part{{Text: answer}}, Finish: record.FinishStop})
		add(&record.TurnEnded{Outcome: messages.Completed})
	}

	dir = conversationDir(r, "long")
	r.Write(dir+"/format", "")
	r.Must(journal.Write(dir, records))
	return dir
}

// checkpointed is saveCompacted for twelve turns. A thirteenth leaves the checkpoint.
func checkpointed(r *rig.Rig) (dir string) {
	echo(r)
	dir = saveCompacted(r, 600, "a step")
	r.Ask("--resume", "long", "request 13.")

	rig.Equal(r, "there is a checkpoint", r.Exists(dir+"/checkpoint"), true)
	return dir
}

func TestACheckpointGivesTheRequestThatAllRecordsDo(t *testing.T) {
	r := rig.New(t)
	dir := checkpointed(r)
	r.Must(os.CopyFS(dir+"-copy", os.DirFS(dir)))

	log := r.Path("~/trace.log")
	r.Setenv("FX_TRACE_LOG", log)
	r.Ask("--resume", "long", "request 14.")
	fromCheckpoint := r.Model.Last().Said()
	r.Lacks(r.Read(log), "all records are read")
	r.Contains(fromCheckpoint, "the summary before turn 9", "answer 12.", "request 13.")

	// The copy has a checkpoint too, but that is of other files.
	r.Ask("--resume", "long-copy", "request 14.")
	r.Contains(r.Read(log), "all records are read")
	rig.Equal(r, "the request", r.Model.Last().Said(), fromCheckpoint)

	// What needs the old records still gets them.
	r.Contains(r.Succeed("ask", "--resume", "long", "--finish"), "answer")
	r.Contains(r.Succeed("session", "long"), "request 1.", "request 14.")
	r.Contains(r.Succeed("sessions"), "14 turns")
}

func TestARewindReachesBehindACheckpoint(t *testing.T) {
	r := rig.New(t)
	checkpointed(r)
	r.Model.Script(do(write("made.txt", "new\n")), say("written"))
	r.Ask("--resume", "long", "--full-access", "request 14.")

	// The checkpoint knows what the last turn has changed.
	r.Contains(r.Succeed("ask", "--resume", "long", "--finish", "--json"), `"changed_files":["made.txt"]`)

	r.Succeed("session", "rewind", "long", "--to", "2")
	rig.Equal(r, "the file exists", r.Exists("made.txt"), false)

	// The first of these reads all records, and the second the checkpoint that it leaves.
	for range 2 {
		r.Ask("--resume", "long", "go on")
		r.Contains(r.Model.Last().Said(), "answer 1.", "answer 2.", "go on")
		r.Lacks(r.Model.Last().Said(), "the summary", "request 3.")
	}
}

func TestDamageBeforeACheckpointIsRefused(t *testing.T) {
	r := rig.New(t)
	dir := checkpointed(r)

	tables, err := filepath.Glob(dir + "/db/*.sst")
	r.Must(err)
	writeByte(r, tables[0], strings.Index(r.Read(tables[0]), "answer 2."), 'X')
	before := r.Files(dir)

	r.Contains(r.Refused("SessionDamaged", "--resume", "long", "go on").Message, "fx session recover long")
	rig.Equal(r, "the damaged files", r.Files(dir), before)
}

func TestTheInterfaceReadsWhatIsBeforeACheckpointWhenAsked(t *testing.T) {
	r := rig.New(t)
	checkpointed(r)

	w := r.Shell("--resume", "long")
	w.Shows("request 13.")
	r.Contains(w.All(), "Ctrl+O has the start of this conversation", "answer 12.")
	r.Lacks(w.All(), "answer 2.")

	w.Say("/stats", strconv.Itoa(12*stepsPerTurn)+", of which 0 failed")
	w.Type(rig.Ctrl('o'))
	w.Shows("Transcript")
	w.Type("\x1b[H")
	w.Shows("┃ request 1.")
	w.Type(rig.Ctrl('o'))
	w.Hides("┃ request 1.")
	w.Quit()
}

func TestAnEditorLoadsAllThatIsBeforeACheckpoint(t *testing.T) {
	r := rig.New(t)
	checkpointed(r)

	editor := r.ACP("{}")
	editor.Call("session/load", `{"sessionId": "long", "cwd": %q, "mcpServers": []}`, r.Dir)
	r.Contains(editor.Said(), "answer 1.", "answer 12.")
	editor.Quit()
}

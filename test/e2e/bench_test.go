package e2e

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/storage/journal"
	"github.com/fx/fx/test/rig"
)

// BenchmarkListing times `fx sessions`, which lists a page of 100, among many copies of a saved
// conversation. The first listing builds the index, and has a figure of its own.
func BenchmarkListing(b *testing.B) {
	for _, count := range []int{1000, 10_000} {
		b.Run(strconv.Itoa(count), func(b *testing.B) {
			r := rig.Serial(b)
			echo(r)
			dir := conversationDir(r, r.Ask("a conversation with a title of ordinary length").SessionID)

			// This file is sparse, and each copy of it would be a megabyte of zeros.
			for i := 1; i < count; i++ {
				r.Must(os.CopyFS(dir+strconv.Itoa(i), os.DirFS(dir)))
			}
			r.Bash("sync")

			started := time.Now()
			rig.Equal(r, "listed", len(listed(r)), 100)
			first := time.Since(started)

			// As in daily use, there is a conversation that the index lacks.
			r.Ask("another conversation")

			for b.Loop() {
				rig.Equal(r, "listed", len(listed(r)), 100)
			}
			b.ReportMetric(first.Seconds()*1000, "first-ms")
		})
	}
}

// BenchmarkResuming times the resumption of a long conversation, from the start of fx until the
// model has the whole request.
func BenchmarkResuming(b *testing.B) {
	for _, count := range []int{1000, 10_000, 100_000} {
		b.Run(strconv.Itoa(count), func(b *testing.B) {
			r := rig.Serial(b)
			echo(r)
			dir := conversationDir(r, "long")
			r.Write(dir+"/format", "")
			r.Must(journal.Write(dir, longTurn(r, count)))
			r.Binary() // The build must not be timed.

			var total time.Duration
			for b.Loop() {
				start := time.Now()
				r.Ask("--resume", "long", "go on")
				total += r.Model.Last().Arrived.Sub(start)

				rig.Equal(r, "results", len(r.Model.Last().Results()), count/2)
			}
			b.ReportMetric(float64(total)/float64(b.N), "ns/op")
		})
	}
}

// longTurn returns the records of a completed turn. Of these, count are replies and results of
// 2 KB each.
func longTurn(r *rig.Rig, count int) []record.Record {
	var records []record.Record
	add := func(body record.Body) {
		records = append(records, record.Record{
			Seq:    record.Seq(len(records) + 1),
			TimeMS: 1,
			Agent:  record.MainAgent,
			Body:   body,
		})
	}

	add(&record.ModelSelected{Workspace: r.Dir, Provider: rig.Chat, Model: "small"})
	add(&record.Prompt{Text: "go"})
	add(&record.TurnStarted{Turn: 1, Through: 2})
	add(&record.PromptsJoined{Through: 2})

	text := strings.Repeat("\tif err := step(\"one\"); err != nil { return err }\n", 41)
	for i := range count / 2 {
		id := messages.CallID(fmt.Sprint("call", i))
		add(&record.Reply{
			Parts:  []record.Part{{Text: text}},
			Calls:  []record.Call{{ID: id, Name: "read_file", Arguments: `{"path":"a"}`}},
			Finish: record.FinishCalls,
		})
		add(&record.Result{Call: id, Output: text})
	}

	add(&record.TurnEnded{Outcome: messages.Completed})
	return records
}

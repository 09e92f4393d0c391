package supervisor

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"os"
	"reflect"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/view"
	"github.com/fx/fx/storage/journal/snapshot"
	"github.com/fx/fx/supervisor/control"
	"github.com/fx/fx/supervisor/tools"
)

// CheckCheckpoints takes some records through a few checkpoints, at seeded places. That must give the past
// that reading them all does. Every scenario ends with this check of its journal.
func CheckCheckpoints(t *testing.T, records []record.Record, seed uint64) {
	t.Helper()
	if len(records) == 0 {
		return
	}
	random := rand.New(rand.NewPCG(seed, 0))

	// A journal starts anew after a cut, so no checkpoint before the last one counts.
	done := 1
	for i, r := range records {
		if record.CutOf(r) != nil {
			done = i + 1
		}
	}

	restored := pastOf(records[:done])
	for {
		data, err := snapshot.Append(nil, restored)
		if err != nil {
			t.Fatalf("no checkpoint can be made after record %d: %v", done, err)
		}
		restored = new(past)
		if rest, err := snapshot.Read(string(data), restored); err != nil || rest != "" {
			t.Fatalf("the checkpoint after record %d leaves %d bytes: %v", done, len(rest), err)
		}

		if done == len(records) {
			break
		}
		next := min(done+1+random.IntN(len(records)/4+1), len(records))
		restored.Add(records[done:next])
		done = next
	}

	if !reflect.DeepEqual(restored, pastOf(records)) {
		t.Error("the checkpoints give another past than all records do")
	}
	checkRecent(t, restored, records)
}

// checkRecent compares what a front end gets of a past with what it would make of all the records.
func checkRecent(t *testing.T, p *past, records []record.Record) {
	t.Helper()
	recent := p.recent()

	var first record.Seq
	if recent.Earlier != nil {
		first = recent.Records[0].Seq
	}
	eventsFrom := func(replay iter.Seq2[record.Record, messages.Event]) (events []messages.Event) {
		for saved, event := range replay {
			if saved.Seq >= first {
				events = append(events, event)
			}
		}
		return events
	}

	want := eventsFrom(tools.Replay(record.MainAgent, records))
	if got := eventsFrom(tools.ReplayRecent(recent)); !reflect.DeepEqual(got, want) {
		t.Errorf("the %d recent events are not the last %d of all", len(got), len(want))
	}
	if got, want := fmt.Sprint(recent.Status()), fmt.Sprint(view.StatusOf(record.MainAgent, records)); got != want {
		t.Errorf("the status is %s, want %s", got, want)
	}
	if got, want := p.conversation.FreshImport, record.FreshImport(records); !reflect.DeepEqual(got, want) {
		t.Errorf("the import is %v, want %v", got, want)
	}
}

// The records are of every kind, and have every field set now and then. So a new kind or field is covered
// without a change to this test.
func TestACheckpointKnowsAllThatTheRecordsSay(t *testing.T) {
	t.Parallel()

	source, err := os.ReadFile("../messages/record/record.go")
	if err != nil {
		t.Fatal(err)
	}
	var kinds []string
	for _, match := range regexp.MustCompile(`Kind\(\) string +\{ return "(\w+)"`).FindAllSubmatch(source, -1) {
		kinds = append(kinds, string(match[1]))
	}
	if !slices.Contains(kinds, "compacted") {
		t.Fatalf("the kinds of records are not %q", kinds)
	}

	for seed := range uint64(20) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			j := &randomJournal{random: rand.New(rand.NewPCG(seed, 1)), kinds: kinds, cuts: seed%2 == 1}
			for len(j.records) < 1200 {
				j.addSome()
			}

			// A kill can end a journal anywhere.
			CheckCheckpoints(t, j.records[:len(j.records)-j.random.IntN(10)], seed)
		})
	}
}

func TestThePastKnowsTheTermsOfTheLastTurn(t *testing.T) {
	strict := &record.ModelSelected{Terms: &messages.Terms{OutputSchema: "{}", TimeLimitMS: 2000}}
	var log termsLog

	for _, step := range []struct {
		body record.Body
		want control.PastTerms
	}{
		{strict, control.PastTerms{HasSchema: true, TimeLimit: 2 * time.Second}},
		{&record.AnswerValidated{}, control.PastTerms{HasSchema: true, TimeLimit: 2 * time.Second}},
		{&record.ModelSelected{}, control.PastTerms{HasSchema: true}},
		{&record.TurnStarted{}, control.PastTerms{}},
	} {
		log.add([]record.Record{{Agent: record.MainAgent, Body: step.body}})

		if got := log.last(); got != step.want {
			t.Errorf("after %s: got %+v, want %+v", step.body.Kind(), got, step.want)
		}
	}
}

// randomJournal makes up records, of which only the steps are in a sensible order.
type randomJournal struct {
	random *rand.Rand
	kinds  []string
	// cuts says that the first half of the journal may have rewinds.
	cuts    bool
	records []record.Record
	// betweenSteps are the records after which no call is open.
	betweenSteps []record.Seq
}

func (j *randomJournal) addSome() {
	agent := []string{record.MainAgent, record.MainAgent, "agent:a", "run:b"}[j.random.IntN(4)]

	switch body := j.bodyOf(j.kinds[j.random.IntN(len(j.kinds))]).(type) {
	case *record.Reply, *record.Intent, *record.Result, *record.Partial:
		j.addStep(agent)
	case *record.Rewound:
		body.Cut = nil
		if j.cuts && len(j.betweenSteps) > 0 && len(j.records) < 600 {
			body.Cut = &record.Cut{After: j.betweenSteps[j.random.IntN(len(j.betweenSteps))]}
		}
		j.add(record.MainAgent, body)
	case *record.Compacted:
		body.Keep = record.Seq(len(j.records) + 1)
		body.ResultBytes = 0
		j.add(agent, body)
	default:
		j.add(agent, body)
	}
	j.betweenSteps = append(j.betweenSteps, record.Seq(len(j.records)))
}

func (j *randomJournal) addStep(agent string) {
	j.add(agent, j.bodyOf("partial"))

	reply := filled[record.Reply](j)
	reply.Finish = record.FinishStop
	for i := range reply.Calls {
		reply.Finish = record.FinishCalls
		reply.Calls[i].ID = messages.CallID(fmt.Sprint(len(j.records), "-", i))
	}
	j.add(agent, reply)

	for _, call := range reply.Calls {
		intent := filled[record.Intent](j)
		intent.Call = call.ID
		j.add(agent, intent)
		j.add(record.MainAgent, j.bodyOf([]string{"files_changed", "hook_started", "hook_ended"}[j.random.IntN(3)]))
	}
	for _, call := range slices.Backward(reply.Calls) {
		result := filled[record.Result](j)
		result.Call = call.ID
		j.add(agent, result)
	}
}

func (j *randomJournal) add(agent string, body record.Body) {
	seq := record.Seq(len(j.records) + 1)
	j.records = append(j.records, record.Record{Seq: seq, TimeMS: int64(seq) / 2, Agent: agent, Body: body})
}

func (j *randomJournal) bodyOf(kind string) record.Body {
	body := record.New(kind)
	j.fill(reflect.ValueOf(body).Elem())

	if ran, ok := body.(*record.UserCommand); ok {
		ran.Result = filled[record.Result](j)
	}
	return body
}

func filled[T any](j *randomJournal) *T {
	value := new(T)
	j.fill(reflect.ValueOf(value).Elem())
	return value
}

// fill takes its words and numbers from few, so that records often refer to each other.
func (j *randomJournal) fill(v reflect.Value) {
	words := []string{"", "a", "b", "/w", "/w/a", "/w/b", "completed", "\xff"}

	switch kind := v.Kind(); {
	case !v.CanSet():
	case v.Type() == reflect.TypeFor[record.Seq]():
		v.SetUint(uint64(max(0, len(j.records)-j.random.IntN(20))))
	case kind == reflect.String:
		v.SetString(words[j.random.IntN(len(words))])
	case kind == reflect.Bool:
		v.SetBool(j.random.IntN(2) == 0)
	case v.CanInt():
		v.SetInt(j.random.Int64N(4))
	case v.CanUint():
		v.SetUint(j.random.Uint64N(4))
	case v.CanFloat():
		v.SetFloat(j.random.Float64())
	case kind == reflect.Pointer && j.random.IntN(2) == 0:
		v.Set(reflect.New(v.Type().Elem()))
		j.fill(v.Elem())
	case kind == reflect.Slice:
		for i := range j.random.IntN(3) {
			v.Set(reflect.Append(v, reflect.Zero(v.Type().Elem())))
			j.fill(v.Index(i))
		}
	case kind == reflect.Struct:
		for i := range v.NumField() {
			j.fill(v.Field(i))
		}
	}
}

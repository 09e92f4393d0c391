package fleet

import (
	"context"
	"slices"
	"testing"

	"github.com/fx/fx/storage/batches"
)

// losing is a server on which every round ends with the same receipt.
type losing struct {
	Dispatcher

	receipt Receipt
	// isRunning says that a round ends only while it is waited for.
	isRunning bool
	// sentTo has the worker that each order names.
	sentTo []string
}

func (l *losing) Follow(_ context.Context, _ Round, wait bool, _ func(string)) (Receipt, error) {
	if l.isRunning && !wait {
		return Receipt{}, nil
	}
	return l.receipt, nil
}

func (l *losing) Submit(_ context.Context, order Order) error {
	l.sentTo = append(l.sentTo, order.Worker)
	return nil
}

func (*losing) HasWorkers(context.Context) bool { return true }
func (*losing) Close()                          {}

func TestWhereAResumeSendsALostTask(t *testing.T) {
	lost := Receipt{Outcome: Lost, Worker: "w"}
	address := newRepository(t).GitDir
	repo := newRepository(t)

	for name, c := range map[string]struct {
		server    losing
		rerunLost bool
		want      []string
	}{
		"lost before the resume":    {server: losing{receipt: lost}, want: []string{"w"}},
		"lost during the resume":    {server: losing{receipt: lost, isRunning: true}},
		"lost on an unknown worker": {server: losing{receipt: Receipt{Outcome: Unknown}}},
		"allowed to move":           {server: losing{receipt: lost}, rerunLost: true, want: []string{"", ""}},
	} {
		task := batches.Task{Number: 1, ID: "1"}
		plan := batches.Plan{ID: "b", Options: []byte("{}"), Fleet: &batches.Fleet{RerunLost: c.rerunLost}}
		b, err := batches.In(t.TempDir()).Create(plan, []batches.Task{task})
		must(t, err)
		must(t, b.Update(task.ID, func(p *batches.Progress) { p.Submitted = true }))

		s, err := newSubmitter(t.Context(),
			&collector{batch: b, remote: remote{address: address, repo: repo}, dispatcher: &c.server})
		must(t, err)
		must(t, s.Run(t.Context(), task))
		must(t, s.Close())

		if state := b.Progress(task.ID).State; state != batches.Lost || !slices.Equal(c.server.sentTo, c.want) {
			t.Errorf("%s: it is %s after orders for %q, want orders for %q", name, state, c.server.sentTo, c.want)
		}
		must(t, b.Close())
	}
}

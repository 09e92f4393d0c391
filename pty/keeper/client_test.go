package keeper

import (
	"context"
	"errors"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/fx/fx/messages/process"
)

// TestMain lets the test binary be the keeper that a client launches.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == Flag {
		if err := Main(os.Args[2:]); err != nil {
			log.Fatal(err)
		}
		return
	}
	m.Run()
}

// newTestClient returns a client whose commands are stopped when the test ends.
func newTestClient(t *testing.T, l ledger) *Client {
	t.Helper()
	c := NewClient(Options{Dir: l.dir, Shell: LoginShell(nil), Environ: []string{"PATH=" + os.Getenv("PATH")}})
	t.Cleanup(func() { must(t, c.StopAll(context.Background())) })
	return c
}

func start(t *testing.T, c *Client, spec process.Spec) {
	t.Helper()
	spec.Clean = true
	spec.Dir = c.ledger.dir
	_, err := c.Start(t.Context(), spec)
	must(t, err)
}

// checkEnd waits for a command to end, and checks the description of its status.
func checkEnd(t *testing.T, c *Client, id, want string) process.Status {
	t.Helper()
	status, err := c.Await(t.Context(), id, process.UntilEnd)
	if err != nil || status.Describe() != want {
		t.Fatalf("got %q, %v; want %q", status.Describe(), err, want)
	}
	return status
}

func TestACommandsStatusAndOutputOutliveItsKeeper(t *testing.T) {
	l := newTestLedger(t)
	first := newTestClient(t, l)
	began := time.Now()
	start(t, first, process.Spec{ID: "a", Command: "echo out; echo err >&2; exit 3"})
	checkEnd(t, first, "a", "ended with exit status 3")
	first.Leave()

	second := newTestClient(t, l)
	status := checkEnd(t, second, "a", "ended with exit status 3")

	checkOutput(t, second, "a", "out\nerr\n")
	if ended := time.Unix(0, status.EndedNS); ended.Before(began) || ended.After(time.Now()) {
		t.Errorf("it ended at %v", ended)
	}
}

func TestAnIDRunsAtMostOnce(t *testing.T) {
	l := newTestLedger(t)
	c := newTestClient(t, l)
	spec := process.Spec{ID: "a", Command: "echo ran >> runs"}

	// The second start reaches the same keeper, and the third a new one.
	start(t, c, spec)
	start(t, c, spec)
	checkEnd(t, c, "a", "ended with exit status 0")
	c.Leave()
	start(t, c, spec)
	checkEnd(t, c, "a", "ended with exit status 0")

	runs, err := os.ReadFile(filepath.Join(l.dir, "runs"))
	if err != nil || string(runs) != "ran\n" {
		t.Errorf("got %q, %v", runs, err)
	}
}

func TestAnAbandonedCommandNeverStarts(t *testing.T) {
	l := newTestLedger(t)
	c := newTestClient(t, l)
	_, err := c.Abandon("a", time.Now())
	must(t, err)

	start(t, c, process.Spec{ID: "a", Command: "true"})

	checkEntry(t, l, "a", entry{Abandoned: true})
}

func TestAllWhoAbandonACommandAtOnceLearnThatItNeverRan(t *testing.T) {
	c := newTestClient(t, newTestLedger(t))

	for id := range 200 {
		var callers sync.WaitGroup
		for range 4 {
			callers.Go(func() {
				if neverRan, err := c.Abandon(strconv.Itoa(id), time.Now()); !neverRan || err != nil {
					t.Errorf("command %d: got %v, %v", id, neverRan, err)
				}
			})
		}
		callers.Wait()
	}
}

func TestAbandonTellsWhetherACommandIsKnownNotToHaveRun(t *testing.T) {
	tests := map[string]struct {
		claim    *entry
		intended time.Time
		want     bool
	}{
		"unclaimed":           {intended: time.Now(), want: true},
		"abandoned earlier":   {claim: &entry{Abandoned: true}, intended: time.Unix(1, 0), want: true},
		"claimed by a keeper": {claim: &entry{Spec: &process.Spec{}}, intended: time.Now()},
		"before a restart":    {intended: time.Unix(1, 0)},
	}
	for name, test := range tests {
		l := newTestLedger(t)
		if test.claim != nil {
			must(t, l.claim("a", *test.claim))
		}

		got, err := newTestClient(t, l).Abandon("a", test.intended)
		if err != nil || got != test.want {
			t.Errorf("%s: got %v, %v; want %v", name, got, err, test.want)
		}
	}
}

func TestAClaimWithoutAKeeperIsLost(t *testing.T) {
	l := newTestLedger(t)
	must(t, l.claim("own", entry{Spec: &process.Spec{}, Owner: testOwner}))
	must(t, l.claim("copied", entry{Spec: &process.Spec{}, Owner: "another"}))

	c := newTestClient(t, l)
	checkEnd(t, c, "own", "lost: the process that kept it was killed")
	checkEnd(t, c, "copied", "lost: it belongs to the conversation that this one was copied from")
}

func TestAnUnknownIDDoesNotExist(t *testing.T) {
	c := newTestClient(t, newTestLedger(t))

	if _, err := c.Await(t.Context(), "a", process.AtOnce); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("Await: %v", err)
	}
	if _, err := c.Output("a"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("Output: %v", err)
	}
}

func TestACommandIsStoppedAtItsDeadline(t *testing.T) {
	c := newTestClient(t, newTestLedger(t))
	start(t, c, process.Spec{ID: "a", Command: "sleep 60", TimeoutMS: 1})

	checkEnd(t, c, "a", "stopped at its deadline")
}

func TestOnlyATerminalOutlivesItsClient(t *testing.T) {
	l := newTestLedger(t)
	first := newTestClient(t, l)
	start(t, first, process.Spec{ID: "piped", Command: "sleep 60"})
	start(t, first, process.Spec{ID: "terminal", Command: `read -r line; echo "got $line"`, TTY: true})
	_, _, err := first.Close(t.Context())
	must(t, err)

	second := newTestClient(t, l)
	checkEnd(t, second, "piped", "stopped")
	_, _, err = second.Type(t.Context(), "terminal", "hi\r")
	must(t, err)

	status := checkEnd(t, second, "terminal", "ended with exit status 0")
	if status.Screen.Text != "hi\ngot hi" {
		t.Errorf("the screen shows %q", status.Screen.Text)
	}
}

func TestTerminalsListsWhatAPersonMayLookForOldestFirst(t *testing.T) {
	ended := &process.Status{State: process.Completed}
	claims := []entry{
		{Spec: &process.Spec{ID: "yielded"}, Owner: testOwner, Status: ended, Yielded: true},
		{Spec: &process.Spec{ID: "running"}, Owner: testOwner},
		{Spec: &process.Spec{ID: "terminal", TTY: true}, Owner: testOwner, Status: ended},
		{Spec: &process.Spec{ID: "brief"}, Owner: testOwner, Status: ended},
		{Spec: &process.Spec{ID: "abandoned"}, Owner: testOwner, Abandoned: true},
		{Spec: &process.Spec{ID: "copied"}, Owner: "another"},
	}
	l := newTestLedger(t)
	for i, claim := range claims {
		claim.StartedMS = int64(i)
		must(t, l.claim(claim.Spec.ID, claim))
	}

	var got []string
	for _, terminal := range newTestClient(t, l).Terminals() {
		got = append(got, terminal.ID)
	}
	if want := []string{"yielded", "running", "terminal"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestATerminalIsNotToldAboutTheOuterOne(t *testing.T) {
	got := commandEnviron([]string{"TMUX=1", "TMUXINATOR=2", "COLUMNS=9"}, true)

	if want := []string{"TMUXINATOR=2", "TERM=xterm-256color"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

package supervisor_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/supervisor"
	"github.com/fx/fx/test/rig"
	"github.com/fx/fx/test/scripted"
)

type store struct {
	sync.Mutex
	entries []string
	broken  bool
}

func (s *store) Load() ([]string, error) { return slices.Clone(s.entries), nil }

func (s *store) Append(stored int, entries []string) error {
	s.Lock()
	defer s.Unlock()
	if s.broken || stored != len(s.entries) {
		return errors.New("the store refuses")
	}
	s.entries = append(s.entries, entries...)
	return nil
}

func (s *store) fail(broken bool) {
	s.Lock()
	defer s.Unlock()
	s.broken = broken
}

func TestAHostsJournalComesBeforeEveryEffect(t *testing.T) {
	r, kept, ran := rig.New(t), new(store), 0
	c := open(r, supervisor.Options{Mode: messages.ModeFullAccess, Host: supervisor.Host{Journal: kept, Tools: []supervisor.Tool{{Name: "act", Run: func(context.Context, json.RawMessage) (string, error) {
		ran++
		return "", nil
	}}}}})
	r.Model.Script(scripted.When(func(*scripted.Request) scripted.Reply { kept.fail(true); return scripted.Do(scripted.Tool("act")) }), scripted.Say("later"))
	_, err := c.Conversation.Ask(t.Context(), "go")
	r.Contains(fmt.Sprint(err), "the store refuses")
	rig.Equal(r, "runs", ran, 0)
	kept.fail(false)
	pixel, _ := base64.StdEncoding.DecodeString(scripted.Pixel)
	r.Must(c.Send(messages.Prompt{Text: "look", Images: []messages.Image{{Name: "p", Data: pixel}}}))
	rig.Equal(r, "answer", await[messages.TurnEnded](c).Answer, "later")
	r.Must(c.Close())

	r.Model.Script(scripted.Say("again"))
	_, err = open(r, supervisor.Options{Host: supervisor.Host{Journal: kept}}).Conversation.Ask(t.Context(), "more")
	r.Must(err)
	rig.Equal(r, "images", r.Model.Last().Images(), [][]byte{pixel})
	_, err = supervisor.Open(supervisor.Options{Environ: r.Env, Host: supervisor.Host{Journal: &store{entries: slices.Delete(slices.Clone(kept.entries), 2, 3)}}})
	r.Contains(fmt.Sprint(err), "entry 3", "damaged")
}

func TestAHostsJournalOfFormat1Opens(t *testing.T) {
	r := rig.New(t)
	fixture, err := os.ReadFile("testdata/host-journal-1.jsonl")
	r.Must(err)
	r.Model.Script(scripted.Say("ok"))
	_, err = open(r, supervisor.Options{Provider: rig.Chat, Host: supervisor.Host{Journal: &store{entries: strings.Split(strings.TrimSpace(string(fixture)), "\n")}}}).Conversation.Ask(t.Context(), "more")
	r.Must(err)
	r.Contains(r.Model.Last().Said(), "look", "acted", "seen", "more")
	rig.Equal(r, "images", len(r.Model.Last().Images()), 1)
}

func TestHooksAndContextsStopWork(t *testing.T) {
	r, started := rig.New(t), make(chan struct{})
	c := open(r, supervisor.Options{NoSave: true, Host: supervisor.Host{
		BeforeTool: func(_ context.Context, name, _ string) error {
			return map[string]error{"write_file": errors.New("not today")}[name]
		},
		Tools: []supervisor.Tool{
			{Name: "read_file", ReadOnly: true, Run: func(context.Context, json.RawMessage) (string, error) { panic("a bug of the host's") }},
			{Name: "wait", ReadOnly: true, Run: func(ctx context.Context, _ json.RawMessage) (string, error) {
				close(started)
				<-ctx.Done()
				return "", ctx.Err()
			}},
		},
	}})
	r.Model.Script(scripted.Do(scripted.Write("a", "x"), scripted.Read("a")), scripted.Do(scripted.Tool("wait")))
	ctx, cancel := context.WithCancel(t.Context())
	go func() { <-started; cancel() }()
	_, err := c.Conversation.Ask(ctx, "go")
	rig.Equal(r, "cancelled", errors.Is(err, context.Canceled), true)
	r.Contains(strings.Join(r.Model.Last().Results(), "|"), "not today", "|", "a bug of the host's")
	rig.Equal(r, "written", r.Exists("a"), false)
}

func TestEachAskGetsItsOwnAnswer(t *testing.T) {
	r := rig.New(t)
	r.Model.Answer(func(q *scripted.Request) scripted.Reply {
		said := q.Said()
		return scripted.Say(said[strings.LastIndex(said, "question"):][:len("question 0")])
	})
	c := open(r, supervisor.Options{NoSave: true})
	r.Must(c.Send(messages.Prompt{Text: "question 0"}))
	var all sync.WaitGroup
	for i := range 8 {
		all.Go(func() {
			question := fmt.Sprint("question ", i+1)
			if answer, err := c.Conversation.Ask(t.Context(), question); answer != question {
				t.Errorf("%s got %q, %v", question, answer, err)
			}
		})
	}
	all.Wait()
}

func TestAHostsApprovalEndsWithItsTurn(t *testing.T) {
	r, asked := rig.New(t), make(chan context.Context)
	c := open(r, supervisor.Options{NoSave: true, Mode: messages.ModeAsk, Host: supervisor.Host{Approve: func(ctx context.Context, call messages.ApprovalNeeded) messages.Approve {
		if call.Name == "write_file" {
			panic("a bug of the host's")
		}
		asked <- ctx
		<-ctx.Done()
		return messages.Approve{Allowed: true}
	}}})
	r.Model.Script(scripted.Do(scripted.Write("a", "x")), scripted.Do(scripted.Shell("touch a")))
	r.Must(c.Send(messages.Prompt{Text: "go"}))
	ctx := <-asked
	r.Must(c.Send(messages.Cancel{}))
	<-ctx.Done()
	r.Must(c.Close())
	rig.Equal(r, "written", r.Exists("a"), false)
}

// slowStore takes nothing until it may.
type slowStore struct {
	store
	may <-chan struct{}
}

func (s *slowStore) Append(stored int, entries []string) error {
	<-s.may
	return s.store.Append(stored, entries)
}

func TestTheConnectionIsMadeWhileThePromptIsSaved(t *testing.T) {
	r, connected := rig.New(t), make(chan struct{})
	site := httptest.NewUnstartedServer(r.Model)
	site.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			close(connected) // a second connection panics
		}
	}
	site.Start()
	defer site.Close()
	r.Write("~/.fx/settings.json", strings.ReplaceAll(r.Read("~/.fx/settings.json"), r.Model.URL, site.URL))
	r.Model.Script(scripted.Say("ok"))
	_, err := open(r, supervisor.Options{Host: supervisor.Host{Journal: &slowStore{may: connected}}}).Conversation.Ask(t.Context(), "go")
	r.Must(err)
}

func TestAProgramInAnotherModule(t *testing.T) {
	r := rig.New(t)
	root, _ := filepath.Abs("..")
	// The module cache is the test's own, so the environment is too.
	build := fmt.Sprintf(`cp '%s/supervisor/testdata/embedder/main.go' '%[1]s/go.sum' .
		sed 's|^module .*|module example.test/embedder|' '%[1]s/go.mod' > go.mod
		go mod edit -require github.com/fx/fx@v0.0.0 -replace 'github.com/fx/fx=%[1]s'
		go build -buildvcs=false -o embedder .`, root)
	env := r.Env
	r.Env = os.Environ()
	r.Bash(build)
	r.Env = env
	r.Model.Script(scripted.Do(scripted.Tool("stamp", "on", "yes"), scripted.Tool("stamp", "on", "no")), scripted.Do(scripted.Shell("echo yes")), scripted.Say("Stamped."), scripted.Say("I remember."))
	run := func(prompt string) string {
		return r.Bash(`mkdir -p ../empty; HOME=$PWD/../empty ./embedder ` + r.Model.URL + ` '` + prompt + `'; ls -A ../empty "$TMPDIR" | grep -v '^$\|:$' || true`)
	}
	rig.Equal(r, "the first run", run("stamp it"), "stamped {\"on\":\"yes\"}\nStamped. 3\n")
	rig.Equal(r, "the second", run("and now?"), "I remember. 1\n")
	r.Contains(r.Model.Last().Said(), "stamp it", "a stamp", "user said no", `"exit_code":0`, "Stamped.", "and now?")
}

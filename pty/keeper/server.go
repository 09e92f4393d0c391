package keeper

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/fx/fx/messages/process"
	"github.com/fx/fx/pty/internal/proctree"
	"github.com/fx/fx/pty/internal/screen"
	"github.com/fx/fx/pty/internal/spool"
)

// Flag is the first argument of a process that is to be a keeper.
const Flag = "--fx-internal-keeper"

const (
	temporaryArgument = "temporary"
	// mostLive commands may run at once. The first mostLarge get a large spool.
	mostLive, mostLarge = 64, 4
	// endedOutput is what the whole output of ended commands may take together.
	endedOutput = 48 << 20
)

// The descriptors that a keeper inherits.
const (
	listenerFD = 3 + iota
	lockFD
	firstClientFD
)

type server struct {
	ledger ledger
	token  string
	// temporary keepers belong to a conversation that is not saved. Nothing of
	// theirs outlives the client.
	temporary bool
	idle      chan struct{}
	screens   screen.Pool

	mu      sync.Mutex
	clients int
	live    map[string]*command
	large   int // of them have a large spool
	// finished are the sessions of commands that ended. Background jobs in them
	// live until fx exits.
	finished []proctree.Tree
	exiting  bool
}

// Main is the keeper process. It returns when there is neither a client nor a
// live command.
func Main(arguments []string) error {
	syscall.CloseOnExec(lockFD)
	debug.SetGCPercent(50) // it holds next to nothing, and may live for days
	token := make([]byte, tokenLength)
	if _, err := syscall.Pread(lockFD, token, 0); err != nil || len(arguments) == 0 {
		return errors.New(Flag + " is for fx's own use")
	}
	listener, err := inherit(listenerFD, net.FileListener)
	if err != nil {
		return err
	}
	first, err := inherit(firstClientFD, net.FileConn)
	if err != nil {
		return err
	}
	s := &server{
		ledger: ledger(arguments[0]), token: string(token), temporary: slices.Contains(arguments[1:], temporaryArgument),
		idle: make(chan struct{}), screens: screen.Pool{Size: mostLive}, clients: 1, live: map[string]*command{},
	}
	// Handling a signal also means that commands do not inherit it as ignored.
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGQUIT)
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	go s.accept(listener)
	go s.hold(first)
	select {
	case <-s.idle:
	case <-signals:
	}
	s.change(func() { s.exiting = true })
	_ = listener.Close()
	s.release(true)
	_ = os.Remove(string(s.ledger) + "/" + socketName) // last: see MayHaveLive
	if s.temporary {
		return os.RemoveAll(string(s.ledger))
	}
	return nil
}

func inherit[T any](fd uintptr, open func(*os.File) (T, error)) (T, error) {
	file := os.NewFile(fd, "inherited")
	defer file.Close()
	return open(file)
}

// change runs under the lock, and then sees whether the keeper's work is over.
func (s *server) change(apply func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	apply()
	if !s.exiting && s.clients == 0 && (len(s.live) == 0 || s.temporary) {
		s.exiting = true
		close(s.idle)
	}
}

// hold waits for a client, which has been counted, to go.
func (s *server) hold(conn net.Conn) {
	_, _ = io.Copy(io.Discard, conn)
	_ = conn.Close()
	s.change(func() { s.clients-- })
}

// start holds the lock from the claim to the entry in live, so that a claim
// without a status is always either there or lost.
func (s *server) start(r request) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	id := r.Spec.ID
	switch {
	case s.exiting:
		return errors.New("the keeper is shutting down")
	case len(s.live) >= mostLive && s.live[id] == nil:
		return fmt.Errorf("%d commands are running, which is the most that a conversation may have; stop one first", mostLive)
	}
	if err := s.ledger.claim(id, entry{Spec: r.Spec, StartedMS: time.Now().UnixMilli(), Owner: s.ledger.owner()}); errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	c, err := startCommand(*r.Spec, *r.Invocation, &s.screens)
	if err != nil {
		return errors.Join(err, s.ledger.add(id, entry{Abandoned: true}))
	}
	_ = s.ledger.add(id, entry{Tree: &c.tree}) // needed only if this keeper is killed
	output := &spool.Writer{Path: s.ledger.outputPath(id), Capacity: spool.Small}
	if s.large < mostLarge {
		output.Capacity, s.large = spool.Large, s.large+1
	}
	s.live[id] = c
	go s.keep(c, output)
	return nil
}

// keep sees a command to its end. Its status is on disk before anyone learns it.
func (s *server) keep(c *command, output *spool.Writer) {
	id := c.spec.ID
	final := c.supervise(output)
	_ = s.ledger.add(id, entry{Status: &final}) // without it, a later fx says "lost"
	c.update(func(status *process.Status) { *status = final })
	if c.console != nil {
		c.console.close(&s.screens)
	}
	if final.Written > spool.Trimmed {
		s.ledger.trim(endedOutput, func(other string) (live bool) {
			s.change(func() { live = other != id && s.live[other] != nil })
			return live
		})
	}
	s.change(func() {
		delete(s.live, id)
		s.finished = append(s.finished, proctree.Tree{Leader: c.tree.Leader, Known: proctree.Now()})
		if output.Capacity == spool.Large {
			s.large--
		}
	})
	close(c.ended)
}

// release ends the commands without a terminal, or all, and the background jobs of
// finished ones.
func (s *server) release(all bool) (stopped, living []process.Spec) {
	var live []*command
	s.change(func() {
		live = slices.SortedFunc(maps.Values(s.live), func(a, b *command) int { return a.started.Compare(b.started) })
	})
	var stopping sync.WaitGroup
	for _, c := range live {
		if c.spec.TTY && !all {
			living = append(living, c.spec)
			continue
		}
		stopped = append(stopped, c.spec)
		stopping.Go(func() { c.stop(false) })
	}
	stopping.Wait()
	var finished []proctree.Tree
	s.change(func() { finished, s.finished = s.finished, nil })
	proctree.Terminate(stopGrace, finished...)
	return stopped, living
}

package keeper

import (
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/fx/fx/messages/process"
	"github.com/fx/fx/pty/internal/proctree"
)

// Flag is the first argument of a process that is to be a keeper.
const Flag = "--fx-internal-keeper"

const (
	temporaryArgument = "temporary"
	handshakeTime     = 5 * time.Second
	// statusInterval spaces the reports about a command that prints without pause.
	statusInterval = 15 * time.Millisecond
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

	mu      sync.Mutex
	clients int
	live    map[string]*command
	// finished are the sessions of commands that ended. Background jobs in them
	// live until fx exits.
	finished []proctree.Tree
	exiting  bool
}

// Main is the keeper process. It returns when there is neither a client nor a
// live command.
func Main(arguments []string) error {
	syscall.CloseOnExec(lockFD)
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
		idle: make(chan struct{}), clients: 1, live: map[string]*command{},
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
	_ = os.Remove(string(s.ledger) + "/" + socketName)
	s.stopAll()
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

func (s *server) accept(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			time.Sleep(statusInterval) // out of descriptors, for now
			continue
		}
		go s.serve(newLink(conn))
	}
}

// hold waits for a client, which has been counted, to go.
func (s *server) hold(conn net.Conn) {
	_, _ = io.Copy(io.Discard, conn)
	_ = conn.Close()
	s.change(func() { s.clients-- })
}

func (s *server) serve(client *link) {
	defer client.Close()
	_ = client.SetReadDeadline(time.Now().Add(handshakeTime))
	r, err := receive[request](client)
	if err != nil || subtle.ConstantTimeCompare([]byte(r.Token), []byte(s.token)) != 1 {
		return
	}
	_ = client.SetReadDeadline(time.Time{})
	var admitted bool
	var c *command
	s.change(func() {
		if admitted, c = !s.exiting, s.live[r.ID]; admitted {
			s.clients++
		}
	})
	if !admitted {
		return
	}
	defer s.hold(client) // a client that has its answer hangs up

	var answer response
	switch {
	case r.Verb == verbRelease:
		s.stopAll()
		answer.Exiting = true
	case r.Verb == verbStop && c != nil:
		c.stop(r.Force)
	case r.Version != protocolVersion: // the verbs above work across versions
		answer.Error = fmt.Sprintf("its keeper speaks version %d and this fx speaks %d", protocolVersion, r.Version)
	case r.Verb == verbStart && r.Spec != nil && r.Invocation != nil:
		if err := s.start(r); err != nil {
			answer.Error = err.Error()
		}
	case r.Verb == verbWatch && c != nil:
		report(c, client)
		return
	}
	_ = client.respond(answer)
}

// start holds the lock from the claim to the entry in live, so that a claim
// without a status is always either there or lost.
func (s *server) start(r request) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	id := r.Spec.ID
	if s.exiting {
		return errors.New("the keeper is shutting down")
	}
	if err := s.ledger.claim(id, entry{Spec: r.Spec, StartedMS: time.Now().UnixMilli()}); errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	c, err := startCommand(*r.Spec, *r.Invocation)
	if err != nil {
		return errors.Join(err, s.ledger.add(id, entry{Abandoned: true}))
	}
	_ = s.ledger.add(id, entry{Tree: &c.tree}) // needed only if this keeper is killed
	s.live[id] = c
	go func() {
		final := c.supervise(s.ledger.outputPath(id))
		_ = s.ledger.add(id, entry{Status: &final}) // without it, a later fx says "lost"
		c.update(func(status *process.Status) { *status = final })
		s.change(func() {
			delete(s.live, id)
			s.finished = append(s.finished, proctree.Tree{Leader: c.tree.Leader, Known: proctree.Now()})
		})
		close(c.ended)
	}()
	return nil
}

// report sends the status of a command until it is final or the client is gone.
func report(c *command, client *link) {
	gone := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, client)
		close(gone)
	}()
	for {
		status, changed := c.snapshot()
		if client.respond(response{Status: &status}) != nil || status.State != process.Running {
			return
		}
		select {
		case <-changed:
		case <-gone:
			return
		}
		select {
		case <-time.After(statusInterval):
		case <-c.ended:
		}
	}
}

// stopAll ends the live commands and the background jobs of finished ones.
func (s *server) stopAll() {
	var live []*command
	s.change(func() { live = slices.Collect(maps.Values(s.live)) })
	var stopping sync.WaitGroup
	for _, c := range live {
		stopping.Go(func() { c.stop(false) })
	}
	stopping.Wait()
	var finished []proctree.Tree
	s.change(func() { finished, s.finished = s.finished, nil })
	proctree.Terminate(stopGrace, finished...)
}

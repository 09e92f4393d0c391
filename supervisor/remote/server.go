package remote

// This file answers the requests that reach a conversation's socket.

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/fx/fx/actors"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/messages/wire"
	"github.com/fx/fx/pty/socket"
	"github.com/fx/fx/supervisor/control"
	"github.com/fx/fx/supervisor/tools"
)

const (
	// requestTimeout is how long a client may take to send its request.
	requestTimeout = 5 * time.Second
	// maxRequestBytes holds the largest prompt, however it is escaped.
	maxRequestBytes = 49 << 20

	acceptRetryDelay = 50 * time.Millisecond
	// drainTimeout is the longest that a slow watcher delays the exit.
	drainTimeout = time.Second
)

// served is what a server needs of a supervisor.Conversation.
type served interface {
	ID() string
	Model() string
	Send(messages.Command) error
	Controls() control.Controls
}

// server listens for one conversation. Any goroutine may use it, once listen has returned.
type server struct {
	conversation served
	// detached says that the conversation runs in a background process, without a front end.
	detached bool
	started  time.Time

	endpoint endpoint
	token    string
	// listener is nil for a conversation that has no socket.
	listener net.Listener
	// handlers counts the goroutine that accepts, and one for each connection.
	handlers sync.WaitGroup

	// gate is held while a prompt is delivered, so that none arrives between stopIfIdle's check
	// and its stop.
	gate    sync.Mutex
	stopped bool
}

func (s *server) listen(at endpoint) error {
	s.endpoint = at
	s.token = rand.Text()

	listener, err := at.listen(s.token)
	if err != nil {
		at.remove()
		return err
	}

	s.listener = listener
	s.handlers.Go(s.accept)
	return nil
}

// stop refuses further requests. It must come before the conversation's lock is released, or it
// might remove the files of the next owner.
func (s *server) stop() {
	s.gate.Lock()
	defer s.gate.Unlock()

	s.stopLocked()
}

// stopIfIdle stops the server unless an agent has work, and reports whether it is stopped.
func (s *server) stopIfIdle() bool {
	s.gate.Lock()
	defer s.gate.Unlock()

	if !s.stopped && s.conversation.Controls().Busy() {
		return false
	}
	s.stopLocked()
	return true
}

func (s *server) stopLocked() {
	if !s.stopped && s.listener != nil {
		s.endpoint.remove()
		_ = s.listener.Close()
	}
	s.stopped = true
}

// drain gives the connections of a stopped server a moment to send their last events.
func (s *server) drain() {
	done := make(chan struct{})
	go func() {
		s.handlers.Wait()
		close(done)
	}()

	select {
	case <-done:
	case <-time.After(drainTimeout):
	}
}

func (s *server) accept() {
	for {
		conn, err := s.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			// The process may be out of file descriptors for a while.
			time.Sleep(acceptRetryDelay)
			continue
		}

		s.handlers.Go(func() {
			defer conn.Close()
			s.serve(conn)
		})
	}
}

// serve answers one request. A client without the token gets no answer at all.
func (s *server) serve(conn net.Conn) {
	_ = conn.SetReadDeadline(time.Now().Add(requestTimeout))

	r, err := readLine[request](bufio.NewReader(io.LimitReader(conn, maxRequestBytes)))
	if err != nil || !socket.Admits(conn, r.Token, s.token) {
		return
	}

	if r.Verb == verbWatch {
		s.watch(conn)
		return
	}

	// A client that has gone needs no answer.
	_, _ = conn.Write(wire.Line(s.answer(r)))
}

func (s *server) answer(r request) response {
	if r.Verb == verbCancel {
		return s.cancel()
	}

	answer := response{Status: s.status()}

	var err error
	switch r.Verb {
	case verbStatus:
	case verbSend:
		answer.Closing, err = s.deliver(r.Agent, r.Text)
	case verbHandOver:
		err = s.handOver()
	default:
		err = fmt.Errorf("the fx that has conversation %s cannot do %q; it may be of another release",
			s.conversation.ID(), r.Verb)
	}

	if err != nil {
		answer.Error = wire.Coded(err)
	}
	return answer
}

// deliver saves a prompt, unless the server has stopped.
func (s *server) deliver(agent, text string) (stopped bool, err error) {
	s.gate.Lock()
	defer s.gate.Unlock()

	if s.stopped {
		return true, nil
	}
	return false, s.conversation.Controls().Deliver(agent, text)
}

// handOver gives up a detached conversation. Any other has a person in front of it, and stays.
func (s *server) handOver() error {
	if !s.detached {
		const format = "conversation %s is busy: another fx (pid %d) has it open; " +
			"wait for that one to end, or reach it with `fx send %[1]s TEXT`"
		return &messages.Error{
			Code:    messages.CodeSessionBusy,
			Message: fmt.Sprintf(format, s.conversation.ID(), os.Getpid()),
		}
	}

	s.stop()
	return s.conversation.Controls().HandOver()
}

// cancel stops the turn, and waits until it has ended. If the conversation is still busy then, a
// prompt that was waiting has started another turn, and the answer says so in GoesOn.
func (s *server) cancel() response {
	controls := s.conversation.Controls()

	// The events start before the status is taken, so that no end falls between the two.
	events := controls.Watch()
	defer events.Close()
	answer := response{Status: s.status()}

	// Sending a Cancel fails only once the conversation is closed.
	err := s.conversation.Send(messages.Cancel{})
	answer.Closing = err != nil

	if answer.Status.State != Idle && controls.Busy() {
		s.follow(events, io.Discard)
		answer.Status.GoesOn = controls.Busy()
	}
	return answer
}

// watch sends the status, and then the events of the work that is going on, if any is.
func (s *server) watch(conn net.Conn) {
	// The events start before the status is taken, so that no end falls between the two.
	events := s.conversation.Controls().Watch()
	defer events.Close()
	status := s.status()

	_, err := conn.Write(wire.Line(response{Status: status}))
	if err != nil || status.State == Idle {
		return
	}

	// The client sends nothing more, so the read returns when either side hangs up.
	_ = conn.SetReadDeadline(time.Time{})
	go func() {
		_, _ = conn.Read(make([]byte, 1))
		events.Close()
	}()

	s.follow(events, conn)
}

// follow writes events until a turn ends. For work outside a turn, such as a compaction or a
// subagent's reply to the user, it writes them until the conversation is idle.
func (s *server) follow(events control.Events, to io.Writer) {
	for {
		event, ok := events.Next()
		if !ok {
			return
		}
		if _, err := to.Write(wire.EncodeEvent(event)); err != nil {
			return
		}

		switch event.(type) {
		case messages.TurnEnded:
			return
		case messages.Idle:
			// An Idle may be about earlier work, and have been on its way when the watch began.
			if !s.conversation.Controls().Busy() {
				return
			}
		}
	}
}

func (s *server) status() Status {
	controls := s.conversation.Controls()

	status := Status{
		ID:        s.conversation.ID(),
		PID:       os.Getpid(),
		Workspace: controls.Setup().Paths.Workspace,
		State:     Idle,
		Detached:  s.detached,
		Model:     s.conversation.Model(),
		StartedMS: s.started.UnixMilli(),
	}
	if controls.Busy() {
		status.State = Working
	}

	status.addActors(controls.Tree(), 0)
	return status
}

// addActors lists a node and those below it. One that waits for a person makes the state Paused.
func (s *Status) addActors(node actors.Node, parent int) {
	id := len(s.Actors) + 1
	s.Actors = append(s.Actors, Actor{
		ID:     id,
		Parent: parent,
		Kind:   node.Kind,
		Name:   node.Name,
		State:  node.Status.Label,
		Doing:  describeCalls(node.Status.Calls),
	})

	if node.Status.State == actors.WaitingForUser {
		s.State = Paused
		s.Reason = node.Status.Label
	}

	for _, child := range node.Children {
		s.addActors(child, id)
	}
}

func describeCalls(calls []actors.Call) []string {
	const maxSubjectBytes = 200

	var lines []string
	for _, call := range calls {
		line := tools.Verbs(call.Tool, call.Action).Doing + " " + text.Line(call.Subject, maxSubjectBytes)
		lines = append(lines, strings.TrimSpace(line))
	}
	return lines
}

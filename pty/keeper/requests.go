package keeper

import (
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/fx/fx/messages/process"
	"github.com/fx/fx/pty/socket"
)

const (
	handshakeTime = 5 * time.Second
	// statusInterval spaces the reports about a command that prints without pause.
	statusInterval = 15 * time.Millisecond
)

func (s *server) accept(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			time.Sleep(statusInterval) // out of descriptors, for now
			continue
		}
		go s.serve(newLink(conn))
	}
}

// admit wants both the keeper's own user and its token.
func (s *server) admit(client *link) (r request, admitted bool) {
	_ = client.SetReadDeadline(time.Now().Add(handshakeTime))
	r, err := receive[request](client)
	if err != nil || !socket.Admits(client.Conn, r.Token, s.token) {
		return r, false
	}
	_ = client.SetReadDeadline(time.Time{})
	s.change(func() {
		if admitted = !s.exiting; admitted {
			s.clients++
		}
	})
	return r, admitted
}

func (s *server) serve(client *link) {
	defer client.Close()
	r, admitted := s.admit(client)
	if !admitted {
		return
	}
	defer s.change(func() { s.clients-- })
	var c *command
	s.change(func() { c = s.live[r.ID] })

	var answer response
	switch {
	case r.Verb == verbHold:
	case r.Verb == verbRelease:
		answer.Stopped, answer.Living = s.release(r.Force)
	case r.Verb == verbStop && c != nil:
		c.stop(r.Force)
	case r.Verb == verbStop:
	case r.Version != protocolVersion: // the verbs above work across versions
		answer.Error = fmt.Sprintf("the keeper speaks version %d and this fx speaks %d", protocolVersion, r.Version)
	case r.Verb == verbStart && r.Spec != nil && r.Invocation != nil:
		if err := s.start(r); err != nil {
			answer.Error = err.Error()
		}
	case c == nil:
	case r.Verb == verbAwait:
		answer.Status = await(c, r.Seen, client)
	case r.Verb == verbType && c.console != nil:
		answer.Status = new(c.report())
		answer.Accepted = c.console.press(r.Keys)
	case r.Verb == verbAttach && c.console != nil:
		_ = client.respond(response{Status: new(c.report())})
		c.console.attach(client, r.Size)
		return
	}
	if client.respond(answer) == nil && (r.Verb == verbHold || r.Verb == verbRelease) {
		_, _ = io.Copy(io.Discard, client) // until the client hangs up
	}
}

// await returns the status once a command has printed more than seen bytes, or has
// ended, or the client has gone.
func await(c *command, seen int64, client *link) *process.Status {
	gone := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, client)
		close(gone)
	}()
	for seen >= 0 {
		status, changed := c.snapshot()
		var due <-chan time.Time
		if seen == process.UntilEnd {
			changed = nil
		} else if status.Written > seen {
			changed, due = nil, time.After(statusInterval)
		}
		select {
		case <-changed:
			continue
		case <-due:
		case <-c.ended:
		case <-gone:
		}
		break
	}
	return new(c.report())
}

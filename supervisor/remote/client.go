package remote

// This file sends requests to the sockets of running conversations. An endpoint is the two files of
// one conversation: its socket, and a token that each request must carry. A detached process runs a
// conversation in the background, without a front end.

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"iter"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/process/machine"
	"github.com/fx/fx/messages/wire"
	"github.com/fx/fx/storage"
)

const (
	// statusTimeout is short, because a process that Ctrl+Z has stopped takes a connection and
	// never answers.
	statusTimeout = 2 * time.Second
	// actionTimeout is long enough for a conversation to shut down.
	actionTimeout = 40 * time.Second

	// staleAge is the age at which the files of a socket that nobody listens on are removed.
	staleAge = time.Minute

	readBufferBytes = 64 << 10
)

// ErrNotRunning says that no process listens for a conversation, so nothing was done.
var ErrNotRunning = errors.New("it is not running")

// Client reaches the running conversations of a profile.
type Client struct {
	// Profile is fx's folder for the user, usually ~/.fx. If it is empty, nothing is running.
	Profile string
}

// Status returns how one conversation stands.
func (c Client) Status(id string) (Status, error) {
	return c.ask(endpointOf(c.Profile, id), request{Verb: verbStatus}, statusTimeout)
}

// Send delivers a prompt to a named subagent, or to the main agent if the name is empty. It returns
// once the prompt is on disk, with how the conversation stood before.
func (c Client) Send(id, agent, text string) (Status, error) {
	return c.act(id, request{Verb: verbSend, Agent: agent, Text: text})
}

// Cancel returns once the turn has ended, with how the conversation stood before.
func (c Client) Cancel(id string) (Status, error) { return c.act(id, request{Verb: verbCancel}) }

// handOver returns once a detached process has let go of the conversation.
func (c Client) handOver(id string) (Status, error) { return c.act(id, request{Verb: verbHandOver}) }

// Watch returns the events of the running turn, from its start. An idle conversation has none. The
// caller must loop over them, which closes the connection.
func (c Client) Watch(id string) (Status, iter.Seq[messages.Event], error) {
	x, err := c.begin(endpointOf(c.Profile, id), request{Verb: verbWatch}, statusTimeout)
	if err != nil {
		return Status{}, nil, err
	}
	return x.status, x.events, nil
}

// List returns the running conversations, oldest first.
func (c Client) List() ([]Status, error) {
	if c.Profile == "" {
		return nil, nil
	}

	dir := runningDir(c.Profile)
	entries, err := os.ReadDir(dir)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}

	// They are asked all at once, so that suspended processes cost one timeout between them.
	statuses := make([]Status, len(entries))
	var asking sync.WaitGroup
	for i, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), socketSuffix); ok {
			asking.Go(func() { statuses[i] = c.probe(endpoint{dir: dir, name: name}) })
		}
	}
	asking.Wait()

	statuses = slices.DeleteFunc(statuses, func(s Status) bool { return s.ID == "" })
	slices.SortFunc(statuses, func(a, b Status) int { return cmp.Compare(a.StartedMS, b.StartedMS) })
	return statuses, err
}

// probe returns the zero Status if nothing runs at an endpoint, and tidies up after a killed process.
func (c Client) probe(at endpoint) Status {
	status, err := c.ask(at, request{Verb: verbStatus}, statusTimeout)

	switch {
	case err == nil:
		return status
	case !errors.Is(err, ErrNotRunning):
		return Status{ID: at.name, State: Paused, Reason: "it does not answer, and may be suspended"}
	}

	if isStale(at) {
		at.remove()
	}
	return Status{}
}

// isStale reports whether an endpoint's files are left over. New ones are not, since their process
// may be about to listen. In a shared folder there is no telling, since the socket of another machine
// refuses connections too.
func isStale(at endpoint) bool {
	if machine.Here(at.dir).IsShared() {
		return false
	}

	info, err := os.Stat(at.tokenPath())
	if err != nil || time.Since(info.ModTime()) <= staleAge {
		return false
	}

	conn, err := at.dial()
	if err == nil {
		_ = conn.Close()
	}
	return errors.Is(err, syscall.ECONNREFUSED)
}

// IDs returns the names of the sockets without asking their processes. Except for some imported
// conversations, those are the ids of the conversations that are running.
func (c Client) IDs() []string {
	entries, _ := os.ReadDir(runningDir(c.Profile)) // Without the folder, none is running.

	var ids []string
	for _, entry := range entries {
		if id, ok := strings.CutSuffix(entry.Name(), socketSuffix); ok {
			ids = append(ids, id)
		}
	}
	return ids
}

// DetachedIn returns the workspace of a conversation that a detached process has, or "". Its turn
// can go on only there.
func DetachedIn(id string) string {
	if id == "" {
		return ""
	}

	// Opening the conversation reports what is wrong with the profile.
	profile, _ := storage.Environment(os.Environ()).Profile()

	status, err := Client{Profile: profile}.Status(id)
	if err != nil || !status.Detached {
		return ""
	}
	return status.Workspace
}

// act sends a request that changes something. It asks for the status first, because a suspended
// process would otherwise carry the request out when it wakes, long after the client has given up.
func (c Client) act(id string, r request) (Status, error) {
	if _, err := c.Status(id); err != nil {
		return Status{}, err
	}
	return c.ask(endpointOf(c.Profile, id), r, actionTimeout)
}

// ask sends a request that has only one line for an answer.
func (c Client) ask(at endpoint, r request, timeout time.Duration) (Status, error) {
	x, err := c.begin(at, r, timeout)
	if err != nil {
		return Status{}, err
	}

	_ = x.conn.Close()
	return x.status, nil
}

// exchange is a connection whose request has been answered.
type exchange struct {
	conn   net.Conn
	lines  *bufio.Reader
	status Status
}

// begin sends a request and reads its answer. If it succeeds, the caller closes the connection.
func (c Client) begin(at endpoint, r request, timeout time.Duration) (*exchange, error) {
	if c.Profile == "" {
		return nil, ErrNotRunning
	}

	token, err := os.ReadFile(at.tokenPath())
	if errors.Is(err, os.ErrPermission) {
		return nil, fmt.Errorf("%w; a command in the sandbox cannot reach a conversation", err)
	}
	if err != nil {
		return nil, ErrNotRunning
	}
	r.Token = string(token)

	conn, err := at.dial()
	if err != nil {
		return nil, ErrNotRunning
	}
	_ = conn.SetDeadline(time.Now().Add(timeout))

	// A failure to write shows when the answer is read.
	_, _ = conn.Write(wire.Line(r))

	lines := bufio.NewReaderSize(conn, readBufferBytes)
	answer, readErr := readLine[response](lines)
	if err := failureOf(at.name, r.Verb, answer, readErr); err != nil {
		_ = conn.Close()
		return nil, err
	}

	_ = conn.SetDeadline(time.Time{})
	return &exchange{conn: conn, lines: lines, status: answer.Status}, nil
}

// failureOf says what an answer, or the failure to read one, means to the caller. It returns
// ErrNotRunning only if the request can safely be repeated elsewhere.
func failureOf(name string, v verb, answer response, readErr error) error {
	switch {
	case errors.Is(readErr, os.ErrDeadlineExceeded):
		return &messages.Error{
			Code: messages.CodeSessionBusy,
			Message: "conversation " + name + " is busy: the fx that has it does not answer; " +
				"if that is suspended, fg brings it back",
		}

	// The server has done nothing, because it is about to let go of the conversation.
	case answer.Closing:
		return ErrNotRunning

	case errors.Is(readErr, syscall.ECONNRESET):
		// A reset means that the server never read the request.
		return ErrNotRunning

	// The prompt may have been saved, so it must not be sent again. Any other request may be.
	case readErr != nil && v == verbSend:
		return fmt.Errorf("the fx that had conversation %s ended before it answered; "+
			"`fx session %[1]s` shows whether the message is saved", name)

	case readErr != nil:
		return ErrNotRunning

	case answer.Error != nil:
		return answer.Error
	}
	return nil
}

// events yields the events that follow the answer to a watch, and skips those of a later release.
func (x *exchange) events(yield func(messages.Event) bool) {
	defer x.conn.Close()

	for {
		line, err := x.lines.ReadBytes('\n')
		if err != nil {
			return
		}

		event := wire.DecodeEvent(line)
		if event != nil && !yield(event) {
			return
		}
	}
}

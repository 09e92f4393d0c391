package acp

// This file starts and stops `fx acp`, which serves the Agent Client Protocol on the standard
// streams. One goroutine, "the reading goroutine", reads the client's messages and routes each to
// its session. A session is one open conversation, and has a goroutine of its own.

import (
	"maps"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"

	"github.com/fx/fx/cli/internal/cmd/auth"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/supervisor"
)

// The methods that the client calls.
const (
	methodInitialize   = "initialize"
	methodAuthenticate = "authenticate"
	methodList         = "session/list"
	methodNew          = "session/new"
	methodLoad         = "session/load"
	methodResume       = "session/resume"
	methodPrompt       = "session/prompt"
	methodCancel       = "session/cancel"
	methodClose        = "session/close"
	methodSetMode      = "session/set_mode"
	methodSetOption    = "session/set_config_option"
)

// The methods that fx calls.
const (
	methodUpdate              = "session/update"
	methodRequestPermission   = "session/request_permission"
	methodCreateElicitation   = "elicitation/create"
	methodCompleteElicitation = "elicitation/complete"
)

// methodCancelRequest is sent by either side, to take back one of its requests.
const methodCancelRequest = "$/cancel_request"

// maxUnsampledOutput is how many bytes of a command's output the client gets in full. Beyond that,
// parts of very fast output are skipped.
const maxUnsampledOutput = 16 << 20

// Command is the grammar of `fx acp`.
type Command struct {
	Model          string `placeholder:"ID" help:"The model, also for a session that is loaded."`
	Provider       string `placeholder:"NAME" help:"Its provider."`
	Agent          string `placeholder:"NAME" help:"Run as this agent from .fx/agents or .claude/agents, such as explore."`
	PermissionMode string `enum:",ask,auto,full-access,yolo" default:"" placeholder:"MODE" help:"What sessions start in: ask, auto or full-access."`
	LogFile        string `placeholder:"PATH" type:"path" help:"Append the trace log to this file."`
	Login          bool   `help:"Set up a provider on this terminal, and exit. An editor runs this when fx has no credential."`
	// Ultrafast is ignored. Editors that were set up for Vercel's fx, with which this one is
	// compatible, pass it.
	Ultrafast bool `negatable:"" hidden:""`
}

// Run serves until the input ends or a signal arrives.
func (c *Command) Run(options supervisor.Options) error {
	if c.Login {
		return auth.Guide(c.Provider, c.Model)
	}

	s := &server{
		conn:     newConnection(os.Stdout),
		options:  c.apply(options),
		sessions: sessionTable{byID: map[string]*session{}},
		stopping: make(chan struct{}),
	}

	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)

	// With SIGPIPE caught, a write to a client that has gone fails instead of killing fx.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	inputEnded := make(chan struct{})
	go func() {
		defer close(inputEnded)
		s.conn.read(os.Stdin, s.handle)
	}()

	// SIGHUP means that the terminal has gone, not that the user wants the work to stop.
	keepTurns := false
	select {
	case <-inputEnded:
	case received := <-signals:
		keepTurns = received == syscall.SIGHUP
	}

	s.stop(keepTurns)
	return nil
}

// apply returns the options that every session starts from.
func (c *Command) apply(options supervisor.Options) supervisor.Options {
	options.Provider = c.Provider
	options.Model = c.Model
	options.Agent = c.Agent
	options.Mode = messages.Mode(c.PermissionMode)
	options.ResumeLatest = false // The client chooses the conversations, so -c is ignored.
	options.Attended = true      // The client answers requests for permission.
	options.Titles = true        // The model names each new conversation.
	options.UnsampledOutput = maxUnsampledOutput

	options.Environ = os.Environ()
	if c.LogFile != "" {
		options.Environ = append(options.Environ, "FX_TRACE_LOG="+c.LogFile)
	}
	return options
}

type server struct {
	conn     *connection
	sessions sessionTable

	// options and initialized belong to the reading goroutine.
	options     supervisor.Options
	initialized bool
	// offers is set by initialize, before any session starts.
	offers clientCapabilities

	// stopMu keeps a worker from starting after stop has begun to wait for them.
	stopMu  sync.Mutex
	workers sync.WaitGroup
	// stopping is closed when the sessions are to end. keepTurns is set before that, and says that
	// they leave their turns open for another process to finish.
	stopping  chan struct{}
	keepTurns bool
}

// stop ends every session, and waits for them.
func (s *server) stop(keepTurns bool) {
	s.stopMu.Lock()
	s.keepTurns = keepTurns
	close(s.stopping)
	s.stopMu.Unlock()

	s.workers.Wait()
}

// startWorker runs work on a goroutine that stop waits for. After stop it does nothing.
func (s *server) startWorker(work func()) {
	s.stopMu.Lock()
	defer s.stopMu.Unlock()

	select {
	case <-s.stopping:
	default:
		s.workers.Go(work)
	}
}

// sessionParams is the part of any method's parameters that names a session.
type sessionParams struct {
	SessionID string `json:"sessionId"`
}

// handle runs on the reading goroutine, so it leaves slow work to others.
func (s *server) handle(m message) {
	if err := s.route(m); err != nil {
		s.conn.refuse(m.ID, err)
	}
}

func (s *server) route(m message) error {
	params, err := decodeParams[sessionParams](m)
	if err != nil {
		return err
	}

	if m.Method == methodInitialize {
		return s.initialize(m)
	}
	if !s.initialized {
		return errorf(codeInvalidRequest, "initialize must come first")
	}

	switch m.Method {
	case methodAuthenticate:
		return s.authenticate(m)

	case methodList:
		s.startWorker(func() {
			page, err := listSessions(m)
			respond(s.conn, m.ID, page, err)
		})
		return nil

	case methodCancelRequest:
		// The message does not say which session has the request.
		for _, session := range s.sessions.all() {
			session.mailbox.post(m)
		}
		return nil

	case methodNew:
		return s.openSession("", m)

	case methodLoad, methodResume:
		if params.SessionID == "" {
			return errNotOpen("")
		}
		return s.openSession(params.SessionID, m)

	case methodPrompt, methodCancel, methodClose, methodSetMode, methodSetOption:
		return s.forward(params.SessionID, m)
	}
	return errorf(codeMethodNotFound, "fx has no method %.80q", m.Method)
}

// forward posts a message to the session with that id.
func (s *server) forward(id string, m message) error {
	session := s.sessions.find(id)
	if session == nil || !session.mailbox.post(m) {
		return errNotOpen(id)
	}

	// A conversation is saved from its first prompt on.
	if m.Method == methodPrompt {
		session.unsaved = false
	}
	return nil
}

func errNotOpen(id string) error {
	return errorf(codeInvalidParams, "no session %.80q is open on this connection; load it first", id)
}

// openSession starts the session that a request asks for. The id is empty for a new one. If a
// session with the id is open, the new one takes its place.
func (s *server) openSession(id string, m message) error {
	options, err := sessionOptions(s.options, id, m)
	if err != nil {
		return err
	}

	current := s.sessions.find(id)
	// A new session that has had no prompt is not on disk, so it could not be opened again. It
	// stays open, and answers the request itself.
	if current != nil && current.unsaved && current.mailbox.post(m) {
		return nil
	}

	next := newSession(s, id)
	var replaced *session
	if id != "" {
		replaced = s.sessions.put(id, next)
	}

	s.startWorker(func() {
		// The conversation is locked until the session that has it is done.
		if replaced != nil {
			replaced.mailbox.post(message{Method: methodClose})
			<-replaced.done
		}
		next.run(options, m)
	})
	return nil
}

// sessionTable has the open sessions. Any goroutine may use it.
type sessionTable struct {
	mu   sync.Mutex
	byID map[string]*session
}

func (t *sessionTable) find(id string) *session {
	t.mu.Lock()
	defer t.mu.Unlock()

	return t.byID[id]
}

func (t *sessionTable) all() []*session {
	t.mu.Lock()
	defer t.mu.Unlock()

	return slices.Collect(maps.Values(t.byID))
}

// put returns the session that had the id, if any.
func (t *sessionTable) put(id string, s *session) *session {
	t.mu.Lock()
	defer t.mu.Unlock()

	replaced := t.byID[id]
	t.byID[id] = s
	return replaced
}

// remove does nothing if another session has taken this one's place.
func (t *sessionTable) remove(s *session) {
	t.mu.Lock()
	defer t.mu.Unlock()

	if t.byID[s.id] == s {
		delete(t.byID, s.id)
	}
}

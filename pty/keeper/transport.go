package keeper

// The keeper is the process that runs a conversation's commands, so that they can outlive fx. This
// file connects a client to it. A keeper without a live command exits when its last client leaves,
// so the transport holds one idle connection open. The token is the secret that every request must
// carry.

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/fx/fx/messages/process/machine"
	"github.com/fx/fx/pty/internal/proctree"
	"github.com/fx/fx/pty/socket"
)

const (
	// shutdownTimeout is the longest that a keeper may take to stop its commands and exit.
	shutdownTimeout = 8 * time.Second
	// responseTimeout limits every request except those that wait for a command.
	responseTimeout = requestTimeout + shutdownTimeout
	// wakeDelay is how long a keeper may be silent before it is suspected of being stopped.
	wakeDelay = 500 * time.Millisecond
	// connectRetryInterval spaces the attempts to replace a keeper that is shutting down.
	connectRetryInterval = 5 * time.Millisecond

	// An idle keeper frees its lock about a millisecond after its last client has left.
	idleExitTimeout      = time.Second
	idleExitPollInterval = 200 * time.Microsecond
)

// errNoKeeper says that no keeper is there, or that it went away before it answered.
var errNoKeeper = errors.New("the keeper is gone")

// ErrOtherVersion says that a keeper speaks another version of the protocol, so that it can only be
// told to stop commands.
var ErrOtherVersion = errors.New("another version of fx started this conversation's keeper")

// connectMode says what happens when a folder has no keeper.
type connectMode int

const (
	failIfMissing connectMode = iota
	launchIfMissing
)

// transport finds or launches the keeper of a folder, keeps it alive, and carries requests to it.
type transport struct {
	dir       string
	temporary bool

	mu sync.Mutex
	// token belongs to the keeper that was reached last.
	token string
	// hold is the connection that keeps that keeper alive, or nil.
	hold net.Conn
}

// call sends a request and returns the response.
func (t *transport) call(ctx context.Context, req request) (response, error) {
	conn, resp, err := t.open(ctx, req)
	if err != nil {
		return response{}, err
	}

	_ = conn.Close()
	return resp, nil
}

// open sends a request, and returns the response and the connection, which the caller must close.
func (t *transport) open(ctx context.Context, req request) (*lineConn, response, error) {
	conn, resp, err := t.send(ctx, req)
	if err != nil {
		return nil, response{}, err
	}
	if resp.Error == "" {
		return conn, resp, nil
	}

	_ = conn.Close()
	err = errors.New(resp.Error)
	if resp.Version != clientVersion() {
		const advice = "`fx terminal stop` still ends its commands, and then a new one starts"
		err = fmt.Errorf("%w (%w); %s", ErrOtherVersion, err, advice)
	}
	return nil, response{}, err
}

// send delivers a request to the folder's keeper. Only a request to start a command launches one.
//
// The keeper that is held may have been killed, so the request gets a second attempt. Every verb is
// safe to repeat: keys that a killed keeper took have no terminal left to reach twice.
func (t *transport) send(ctx context.Context, req request) (*lineConn, response, error) {
	mode := failIfMissing
	if req.Verb == verbStart {
		mode = launchIfMissing
	}

	const attempts = 2
	for range attempts {
		token, err := t.connect(ctx, mode)
		if err != nil {
			return nil, response{}, err
		}

		req.Token = token
		conn, resp, err := t.roundTrip(ctx, req)
		if !errors.Is(err, errNoKeeper) {
			return conn, resp, err
		}
		t.dropHold(token)
	}
	return nil, response{}, errNoKeeper
}

// connect returns the token of the folder's keeper, which it keeps alive from then on. If there is
// no keeper, it launches one or returns errNoKeeper.
func (t *transport) connect(ctx context.Context, mode connectMode) (string, error) {
	t.mu.Lock()
	defer t.mu.Unlock()

	if t.hold != nil {
		return t.token, nil
	}

	deadline := time.Now().Add(shutdownTimeout)
	for {
		token, hold, err := t.join(ctx)
		if errors.Is(err, errNoKeeper) && mode == launchIfMissing {
			token, hold, err = launch(t.dir, t.temporary)
		}
		if err == nil {
			t.token = token
			t.hold = hold
			return token, nil
		}

		// A keeper that holds the lock and does not answer is on its way out.
		shuttingDown := errors.Is(err, errLocked)
		if !shuttingDown || time.Now().After(deadline) || ctx.Err() != nil {
			return "", err
		}
		time.Sleep(connectRetryInterval)
	}
}

// join returns the token of a keeper that is already running, and a connection that keeps it alive.
// The error is errNoKeeper if there is none, errLocked if there is one that does not answer, and an
// elsewhereError if it is on another machine.
func (t *transport) join(ctx context.Context) (string, net.Conn, error) {
	content, _ := os.ReadFile(filepath.Join(t.dir, lockName))
	token := string(content)
	if token == "" {
		return "", nil, errNoKeeper
	}

	// Whether a socket from another machine leads anywhere is up to the file system, so it is not tried.
	if here := machine.Here(t.dir); here.IsOther(savedMachine(t.dir).Name) {
		return "", nil, t.whyUnreachable()
	}

	hold, _, err := t.roundTrip(ctx, request{Token: token, Verb: verbHold})
	if err == nil {
		return token, hold, nil
	}
	if !errors.Is(err, errNoKeeper) {
		return "", nil, err
	}
	return "", nil, t.whyUnreachable()
}

func (t *transport) whyUnreachable() error {
	lock, err := lockFolder(t.dir)
	if err != nil {
		return err
	}

	_ = lock.Close()
	return errNoKeeper
}

// roundTrip sends a request on a new connection, and reads the response.
func (t *transport) roundTrip(ctx context.Context, req request) (*lineConn, response, error) {
	conn, err := t.dial()
	if err != nil {
		return nil, response{}, t.explain(ctx, err)
	}

	if !req.waitsForCommand() {
		defer time.AfterFunc(wakeDelay, t.wake).Stop()
	}

	resp, err := exchange(ctx, conn, req)
	if err != nil {
		_ = conn.Close()
		return nil, response{}, t.explain(ctx, err)
	}
	return conn, resp, nil
}

// wake continues the keeper if a signal such as SIGSTOP has stopped it. It has no terminal, so nobody else
// would. It is known by its arguments, of which only the end of the folder has a single spelling.
func (t *transport) wake() {
	folder := filepath.Join(filepath.Base(filepath.Dir(t.dir)), filepath.Base(t.dir))
	proctree.Continue(Flag+"\x00", folder+"\x00")
}

func (t *transport) dial() (*lineConn, error) {
	var conn *lineConn
	err := socket.Reach(t.dir, socketName, func(address *net.UnixAddr) error {
		unixConn, err := net.DialUnix("unix", nil, address)
		if err != nil {
			return err
		}
		conn = newLineConn(unixConn)
		return nil
	})
	return conn, err
}

// exchange writes a request and reads its response. It leaves the connection without a deadline.
func exchange(ctx context.Context, conn *lineConn, req request) (response, error) {
	if !req.waitsForCommand() {
		_ = conn.SetDeadline(time.Now().Add(responseTimeout))
	}
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	defer stop()

	req.Version = clientVersion()
	if _, err := conn.Write(jsonLine(req)); err != nil {
		return response{}, err
	}
	resp, err := receive[response](conn)
	if err != nil {
		return response{}, err
	}
	return resp, conn.SetDeadline(time.Time{})
}

// keeperGoneErrors are the ways in which a socket fails when nobody is at its other end.
var keeperGoneErrors = []error{
	io.EOF, syscall.ENOENT, syscall.ECONNREFUSED, syscall.ECONNRESET, syscall.EPIPE,
}

// explain turns the failure of a connection into the error that callers see.
func (t *transport) explain(ctx context.Context, err error) error {
	matches := func(target error) bool { return errors.Is(err, target) }
	switch {
	case slices.ContainsFunc(keeperGoneErrors, matches):
		return errNoKeeper
	case ctx.Err() != nil:
		return context.Cause(ctx)
	default:
		return fmt.Errorf("the keeper in %s does not answer: %w", t.dir, err)
	}
}

// hasConnected reports whether the transport has ever reached a keeper.
func (t *transport) hasConnected() bool {
	return t.currentToken() != ""
}

func (t *transport) currentToken() string {
	t.mu.Lock()
	defer t.mu.Unlock()

	return t.token
}

// disconnect stops keeping the keeper alive.
func (t *transport) disconnect() {
	t.dropHold(t.currentToken())
}

// dropHold lets go of the keeper with this token. It does nothing if another goroutine has
// connected to a new keeper in the meantime.
func (t *transport) dropHold(token string) {
	t.mu.Lock()
	defer t.mu.Unlock()

	if t.hold != nil && t.token == token {
		_ = t.hold.Close()
		t.hold = nil
	}
}

// waitForExit waits for an idle keeper to exit. It gives up after a while, since another client may
// be holding the keeper.
func (t *transport) waitForExit() {
	if t.temporary {
		return // A temporary keeper has no lock file to watch.
	}

	deadline := time.Now().Add(idleExitTimeout)
	for time.Now().Before(deadline) && IsRunning(t.dir) {
		time.Sleep(idleExitPollInterval)
	}
}

package keeper

// This file is the main loop of the keeper, the process that runs a conversation's commands so that
// they can outlive fx. Its clients are fx processes. A command is live from its start until its
// final status is saved. Its claim is its file in the ledger, the keeper's folder, and its spool is
// the file of bounded size that holds its output.

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/fx/fx/messages/process"
	"github.com/fx/fx/pty/internal/proctree"
	"github.com/fx/fx/pty/internal/screen"
	"github.com/fx/fx/pty/internal/spool"
	"github.com/fx/fx/pty/internal/usershell"
	"github.com/fx/fx/pty/socket"
)

const (
	// maxLiveCommands is how many commands may run at once.
	maxLiveCommands = 64
	// maxLargeSpools is how many of them get a large spool. The others get a small one.
	maxLargeSpools = 4
	// maxEndedOutput is how many bytes the untrimmed outputs of ended commands may take together.
	maxEndedOutput = 48 << 20

	// acceptRetryInterval is the pause after the keeper has run out of descriptors.
	acceptRetryInterval = 15 * time.Millisecond
)

// server is the keeper: it answers requests, and owns the live commands.
type server struct {
	ledger   ledger
	archiver *archiver
	// token is the secret that every request must carry.
	token string
	// machine is this one's name if others share the folder, and otherwise empty.
	machine string
	// temporary says that the conversation is not saved, so that nothing may outlive the client.
	temporary bool
	screens   *screen.Pool
	// idle is closed when the keeper has nothing left to do.
	idle chan struct{}

	mu          sync.Mutex
	clients     int
	live        map[string]*command
	largeSpools int
	// finished are the process sessions of commands that have ended. Background jobs in them live
	// until a client asks for a release, as fx does when it exits, or until the keeper exits.
	finished []proctree.Tree
	// exiting says that the keeper takes no more clients or commands.
	exiting bool
}

// Main runs the keeper process, with the arguments that follow Flag. It returns when there is
// neither a client nor a live command, or after a signal to end.
func Main(args []string) error {
	// A command that inherited the lock would make the keeper seem alive after it has exited.
	syscall.CloseOnExec(lockFD)
	// The keeper has little live memory and may run for days, so frequent collections cost little
	// and keep it small.
	debug.SetGCPercent(50)

	token := make([]byte, tokenLength)
	_, err := syscall.Pread(lockFD, token, 0)
	if err != nil || len(args) == 0 {
		return errors.New(Flag + " is for fx's own use")
	}
	listener, err := fromDescriptor(listenerFD, net.FileListener)
	if err != nil {
		return err
	}
	firstClient, err := fromDescriptor(firstClientFD, net.FileConn)
	if err != nil {
		return err
	}

	s := &server{
		ledger:    ledger{dir: args[0]},
		archiver:  &archiver{ledger: ledger{dir: args[0]}},
		token:     string(token),
		machine:   savedMachine(args[0]).Name,
		temporary: slices.Contains(args[1:], temporaryArgument),
		screens:   screen.NewPool(maxLiveCommands),
		idle:      make(chan struct{}),
		clients:   1, // This is firstClient.
		live:      map[string]*command{},
	}
	return s.run(listener, firstClient)
}

func (s *server) run(listener net.Listener, firstClient net.Conn) error {
	// SIGHUP is caught and dropped. If a signal were ignored instead, commands would inherit that.
	terminated := make(chan os.Signal, 1)
	signal.Notify(terminated, syscall.SIGTERM, syscall.SIGINT, syscall.SIGQUIT)
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)

	go s.accept(listener)
	go func() {
		waitForHangup(firstClient)
		_ = firstClient.Close()
		s.removeClient()
	}()

	select {
	case <-s.idle:
	case <-terminated:
	}

	s.mu.Lock()
	s.exiting = true
	s.mu.Unlock()

	_ = listener.Close()
	s.release(includeTerminals)
	s.archiver.stop()

	// The socket goes last, since MayHaveLive takes its absence as proof that all commands ended.
	_ = os.Remove(filepath.Join(s.ledger.dir, socketName))
	if s.temporary {
		return os.RemoveAll(s.ledger.dir)
	}
	return nil
}

// addClient counts a client, which keeps the keeper alive. It returns false if that is too late.
func (s *server) addClient() bool {
	s.mu.Lock()
	defer s.mu.Unlock()

	if s.exiting {
		return false
	}
	s.clients++
	return true
}

func (s *server) removeClient() {
	s.mu.Lock()
	defer s.mu.Unlock()

	s.clients--
	s.exitIfIdleLocked()
}

// exitIfIdleLocked begins the shutdown if nothing needs the keeper any more.
func (s *server) exitIfIdleLocked() {
	commandsNeedIt := len(s.live) > 0 && !s.temporary
	if s.exiting || s.clients > 0 || commandsNeedIt {
		return
	}

	s.exiting = true
	close(s.idle)
}

// lookup returns a live command, or nil.
func (s *server) lookup(id string) *command {
	s.mu.Lock()
	defer s.mu.Unlock()

	return s.live[id]
}

func (s *server) accept(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(acceptRetryInterval)
			continue
		}
		go s.serve(newLineConn(conn))
	}
}

// serve answers the one request of a connection. It hangs up without an answer unless the client
// has both the keeper's own user and its token.
func (s *server) serve(conn *lineConn) {
	defer conn.Close()

	_ = conn.SetReadDeadline(time.Now().Add(requestTimeout))
	req, err := receive[request](conn)
	if err != nil || !socket.Admits(conn.Conn, req.Token, s.token) {
		return
	}
	_ = conn.SetReadDeadline(time.Time{})

	if !s.addClient() {
		return
	}
	defer s.removeClient()

	// These verbs work across versions.
	switch req.Verb {
	case verbHold:
		respondAndHold(conn, response{})
	case verbRelease:
		stopped, living := s.release(req.Force)
		respondAndHold(conn, response{Stopped: stopped, Living: living})
	case verbStop:
		if cmd := s.lookup(req.ID); cmd != nil {
			cmd.stop(req.Force)
		}
		_ = conn.respond(response{})
	default:
		s.serveVersioned(conn, req)
	}
}

// respondAndHold answers, and then keeps the client counted until it hangs up.
func respondAndHold(conn *lineConn, resp response) {
	if err := conn.respond(resp); err == nil {
		waitForHangup(conn)
	}
}

// serveVersioned answers the requests that only a client of the same version may make. A request
// that does not apply, as when its command has ended, gets an empty response.
func (s *server) serveVersioned(conn *lineConn, req request) {
	cmd := s.lookup(req.ID)
	hasTerminal := cmd != nil && cmd.console != nil

	var resp response
	switch {
	case req.Version != protocolVersion:
		resp.Error = fmt.Sprintf("the keeper speaks version %d and this fx speaks %d",
			protocolVersion, req.Version)

	case req.Verb == verbStart && req.Spec != nil && req.Invocation != nil:
		if err := s.start(*req.Spec, *req.Invocation); err != nil {
			resp.Error = err.Error()
		}

	case req.Verb == verbAwait && cmd != nil:
		hungUp := make(chan struct{})
		go func() {
			waitForHangup(conn)
			close(hungUp)
		}()
		cmd.waitForOutput(req.Seen, hungUp)
		resp.Status = new(cmd.statusWithScreen())

	case req.Verb == verbType && hasTerminal:
		// The status comes first, so that the client can tell which output followed the keys.
		resp.Status = new(cmd.statusWithScreen())
		resp.Accepted = cmd.console.typeKeys(req.Keys)

	case req.Verb == verbAttach && hasTerminal:
		_ = conn.respond(response{Status: new(cmd.statusWithScreen())})
		cmd.console.attach(conn, req.Size)
		return
	}
	_ = conn.respond(resp)
}

// start runs a command, unless its id has been claimed.
//
// It holds the lock from the claim until the command is live. So a client that sees a claim without
// a status, and is told that the command is not live, knows that its outcome is lost.
func (s *server) start(spec process.Spec, invocation usershell.Invocation) error {
	s.mu.Lock()
	defer s.mu.Unlock()

	if s.exiting {
		return errors.New("the keeper is shutting down")
	}
	// A repeated request for a live command starts nothing, so the limit does not apply to it.
	if len(s.live) >= maxLiveCommands && s.live[spec.ID] == nil {
		return fmt.Errorf(
			"%d commands are running, which is the most that a conversation may have; stop one first",
			maxLiveCommands)
	}

	claim := entry{Spec: &spec, StartedMS: time.Now().UnixMilli(), Owner: s.ledger.owner(), Machine: s.machine}
	err := s.archiver.claim(spec.ID, claim)
	if errors.Is(err, fs.ErrExist) {
		return nil // The command has been started already, or fx has ruled that it never will be.
	}
	if err != nil {
		return err
	}

	cmd, err := startCommand(spec, invocation, s.screens)
	if err != nil {
		s.archiver.outputEnded(spec.ID)
		return errors.Join(err, s.ledger.add(spec.ID, entry{Abandoned: true}))
	}
	_ = s.ledger.add(spec.ID, entry{Tree: &cmd.tree}) // It is needed only if this keeper is killed.

	output := &spool.Writer{Path: s.ledger.outputPath(spec.ID), Capacity: spool.SmallCapacity}
	if s.largeSpools < maxLargeSpools {
		output.Capacity = spool.LargeCapacity
		s.largeSpools++
	}

	s.live[spec.ID] = cmd
	go s.keep(cmd, output)
	return nil
}

// keep sees a command to its end, and then forgets it.
func (s *server) keep(cmd *command, output *spool.Writer) {
	id := cmd.spec.ID
	final := cmd.supervise(output, func() { s.archiver.outputEnded(id) })

	// The status is on disk before anyone learns it. If that fails, a later fx reports the
	// outcome as unknown.
	_ = s.ledger.add(id, entry{Status: &final})
	cmd.updateStatus(func(status *process.Status) { *status = final })
	if cmd.console != nil {
		cmd.console.close()
	}

	if final.Written > spool.TrimmedSize {
		isLive := func(other string) bool { return other != id && s.lookup(other) != nil }
		s.ledger.trimOutputs(maxEndedOutput, isLive)
	}

	s.mu.Lock()
	delete(s.live, id)
	// The tree has no marker, so that daemons which have detached themselves are left alone.
	s.finished = append(s.finished, proctree.Tree{Leader: cmd.tree.Leader, Known: proctree.Now()})
	if output.Capacity == spool.LargeCapacity {
		s.largeSpools--
	}
	s.exitIfIdleLocked()
	s.mu.Unlock()

	close(cmd.ended)
}

// release ends the commands without a terminal, or all of them, and then the background jobs of the
// finished ones. It returns the commands that it stopped and those that it left, oldest first.
func (s *server) release(stopTerminals bool) (stopped, living []process.Spec) {
	s.mu.Lock()
	live := slices.Collect(maps.Values(s.live))
	s.mu.Unlock()
	slices.SortFunc(live, func(a, b *command) int { return a.started.Compare(b.started) })

	var stopping sync.WaitGroup
	for _, cmd := range live {
		if cmd.spec.TTY && !stopTerminals {
			living = append(living, cmd.spec)
			continue
		}
		stopped = append(stopped, cmd.spec)
		const force = false // The command gets SIGTERM first.
		stopping.Go(func() { cmd.stop(force) })
	}
	stopping.Wait()

	s.mu.Lock()
	finished := s.finished
	s.finished = nil
	s.mu.Unlock()
	proctree.Terminate(stopGrace, finished...)

	return stopped, living
}

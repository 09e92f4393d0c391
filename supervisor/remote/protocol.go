package remote

// This file has what both ends of a running conversation's socket must agree on. Released binaries depend
// on all of it.

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"net"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/pty/socket"
)

// verb says what a request asks for.
type verb string

const (
	verbStatus verb = "status"
	verbSend   verb = "send"
	verbCancel verb = "cancel"
	verbWatch  verb = "watch"
	// verbHandOver asks a detached process to close the conversation and leave its turn open.
	verbHandOver verb = "hand_over"
)

type request struct {
	Token string `json:"token"`
	Verb  verb   `json:"verb"`
	// Text and Agent belong to verbSend. Agent is a named subagent, or empty for the main agent.
	Text  string `json:"text,omitempty"`
	Agent string `json:"agent,omitempty"`
}

type response struct {
	Error *messages.Error `json:"error,omitempty"`
	// Closing says that nothing was done, and that the conversation is about to be free.
	Closing bool `json:"closing,omitzero"`
	// Status is how the conversation stood before the request.
	Status Status `json:"status"`
}

// The states of a running conversation.
const (
	Idle    = "idle"
	Working = "working"
	// Paused says that it waits for a person, or that its process does not answer.
	Paused = "paused"
)

// Status is how a running conversation stands.
type Status struct {
	ID        string `json:"id"`
	PID       int    `json:"pid"`
	Workspace string `json:"workspace"`
	State     string `json:"state"`
	// Reason is why it is paused.
	Reason string `json:"reason,omitempty"`
	// Detached says that it runs in a background process, without a front end.
	Detached  bool    `json:"detached"`
	Model     string  `json:"model"`
	StartedMS int64   `json:"started_at_ms"`
	Actors    []Actor `json:"actors"`
	// GoesOn says, after a cancel, that a prompt which was waiting has started another turn.
	GoesOn bool `json:"goes_on,omitzero"`
}

// Actor is a node of the tree, which is listed depth first. IDs count from 1 within a listing.
type Actor struct {
	ID int `json:"id"`
	// Parent is 0 for the actor at the top.
	Parent int    `json:"parent,omitzero"`
	Kind   string `json:"kind"`
	Name   string `json:"name,omitempty"`
	State  string `json:"state"`
	// Doing has a line for each call that an agent is carrying out, such as "Running make".
	Doing []string `json:"doing,omitempty"`
}

// readLine decodes one line of JSON.
func readLine[T any](from *bufio.Reader) (T, error) {
	var value T

	line, err := from.ReadBytes('\n')
	if err != nil {
		return value, err
	}

	err = json.Unmarshal(line, &value, jsontext.AllowInvalidUTF8(true))
	return value, err
}

const (
	socketSuffix = ".sock"
	tokenSuffix  = ".token"
	maxNameBytes = 40
)

// endpoint names the socket and the token of one conversation.
type endpoint struct {
	dir string
	// name is that of both files, without their suffixes.
	name string
}

func runningDir(profile string) string { return filepath.Join(profile, "running") }

// endpointOf names the files after the conversation's id. An imported id can be too long for the
// path of a socket, or be no file name at all, and is then replaced by its hash.
func endpointOf(profile, id string) endpoint {
	name := id
	if len(id) > maxNameBytes || filepath.Base(id) != id {
		sum := sha256.Sum256([]byte(id))
		name = hex.EncodeToString(sum[:maxNameBytes/2])
	}
	return endpoint{dir: runningDir(profile), name: name}
}

func (e endpoint) socketPath() string { return filepath.Join(e.dir, e.name+socketSuffix) }
func (e endpoint) tokenPath() string  { return filepath.Join(e.dir, e.name+tokenSuffix) }

func (e endpoint) dial() (net.Conn, error) {
	var conn net.Conn
	err := socket.Reach(e.dir, e.name+socketSuffix, func(address *net.UnixAddr) error {
		var err error
		conn, err = net.Dial("unix", address.Name)
		return err
	})
	return conn, err
}

// listen replaces any files that a killed process has left. The caller has the conversation's lock.
func (e endpoint) listen(token string) (net.Listener, error) {
	_ = os.Remove(e.socketPath())

	if err := os.MkdirAll(e.dir, 0o700); err != nil {
		return nil, err
	}
	if err := os.WriteFile(e.tokenPath(), []byte(token), 0o600); err != nil {
		return nil, err
	}

	var listener *net.UnixListener
	err := socket.Reach(e.dir, e.name+socketSuffix, func(address *net.UnixAddr) error {
		var err error
		listener, err = net.ListenUnix("unix", address)
		return err
	})
	if err != nil {
		return nil, err
	}

	// The address may have led through a temporary link, so remove unlinks the socket instead.
	listener.SetUnlinkOnClose(false)

	// If this fails, the folder is still private.
	_ = os.Chmod(e.socketPath(), 0o600)
	return listener, nil
}

// remove ignores failures, since the next owner replaces the files.
func (e endpoint) remove() {
	_ = os.Remove(e.socketPath())
	_ = os.Remove(e.tokenPath())
}

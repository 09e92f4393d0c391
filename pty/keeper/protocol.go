// Package keeper runs a conversation's commands in a process of their own, so
// that they outlive fx, and makes sure that each runs at most once. It holds
// both that process and its client. It is not an API.
//
// Everything lives in one private folder:
//
//	keeper.lock  locked for as long as a keeper lives; holds the socket's token
//	keeper.sock  one connection for each request
//	ID.claim     what is known about a command (see ledger.go)
//	ID.out       its output (see package spool)
package keeper

import (
	"bufio"
	"net"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/messages/process"
	"github.com/fx/fx/pty/internal/usershell"
	"github.com/fx/fx/pty/socket"
)

const (
	protocolVersion = 1
	lockName        = "keeper.lock"
	socketName      = "keeper.sock"
)

// verb is a request's kind. Every version must keep hold, stop and release as they are.
type verb string

const (
	// hold keeps the keeper alive for as long as the connection is open.
	verbHold verb = "hold"
	// start answers once the command has been started, now or earlier.
	verbStart verb = "start"
	// await answers with the status once there is more output than was seen, or an end.
	verbAwait verb = "await"
	// type sends keys to a terminal.
	verbType verb = "type"
	// attach answers, and then carries raw output one way and gestures the other.
	verbAttach verb = "attach"
	// stop answers when the command and its descendants are gone.
	verbStop verb = "stop"
	// release stops everything that must not outlive an orderly exit of fx. With
	// force it stops the terminals too.
	verbRelease verb = "release"
)

// request is the first line that a client sends.
type request struct {
	Version    int                   `json:"version"`
	Token      string                `json:"token"`
	Verb       verb                  `json:"verb"`
	ID         string                `json:"id,omitempty"`
	Force      bool                  `json:"force,omitzero"`
	Seen       int64                 `json:"seen,omitzero"`
	Keys       []byte                `json:"keys,omitempty"`
	Size       Size                  `json:"size,omitzero"`
	Spec       *process.Spec         `json:"spec,omitzero"`
	Invocation *usershell.Invocation `json:"invocation,omitzero"`
}

// response is the line with which a keeper answers.
type response struct {
	Version  int             `json:"version"`
	Error    string          `json:"error,omitempty"`
	Status   *process.Status `json:"status,omitzero"` // nil if the keeper does not have the command
	Accepted int             `json:"accepted,omitzero"`
	// Stopped and Living are what a release has ended and has left.
	Stopped []process.Spec `json:"stopped,omitempty"`
	Living  []process.Spec `json:"living,omitempty"`
}

// link is a connection that carries lines of JSON.
type link struct {
	net.Conn
	lines *bufio.Reader
}

func newLink(conn net.Conn) *link { return &link{conn, bufio.NewReader(conn)} }

// A stray byte in the environment must not make every command fail.
var anyBytes = jsontext.AllowInvalidUTF8(true)

func jsonLine[T any](value T) []byte {
	line, err := json.Marshal(value, anyBytes)
	if err != nil {
		panic(err) // only plain structs come here
	}
	return append(line, '\n')
}

func receive[T any](from *link) (T, error) {
	var value T
	line, err := from.lines.ReadBytes('\n')
	if err != nil {
		return value, err
	}
	return value, json.Unmarshal(line, &value, anyBytes)
}

func (l *link) respond(r response) error {
	r.Version = protocolVersion
	_, err := l.Write(jsonLine(r))
	return err
}

func withSocketPath(dir string, use func(*net.UnixAddr) error) error {
	return socket.Reach(dir, socketName, use)
}

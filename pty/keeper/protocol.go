package keeper

// This file is the protocol between fx and its keeper, the process that runs a conversation's
// commands. A client opens a connection for each request. It sends the request as one line of JSON,
// and the keeper answers with one line. A keeper can outlive an upgrade of fx, so the JSON is a
// released format.

import (
	"bufio"
	"io"
	"net"
	"time"

	"github.com/fx/fx/messages/process"
	"github.com/fx/fx/messages/wire"
	"github.com/fx/fx/pty/internal/usershell"
)

const (
	// protocolVersion never changes, since a keeper refuses most requests of any other. The protocol grows
	// instead: a keeper ignores a member that it does not know, and gives an unknown verb an empty response.
	protocolVersion = 1
	lockName        = "keeper.lock"
	socketName      = "keeper.sock"

	// requestTimeout is how long a keeper waits for the request on a new connection.
	requestTimeout = 5 * time.Second
)

// verb is the kind of a request. Every version of the protocol must leave hold, stop and release as
// they are, so that any fx can end the commands of any keeper.
type verb string

const (
	// verbHold keeps the keeper alive for as long as the connection is open.
	verbHold verb = "hold"
	// verbStart is answered once the command has been started, by this request or an earlier one.
	verbStart verb = "start"
	// verbAwait is answered with the status once there is more output than was seen, or the command
	// has ended.
	verbAwait verb = "await"
	// verbType sends keys to a terminal.
	verbType verb = "type"
	// verbAttach is answered at once. The connection then carries raw output to the client, and
	// lines of viewerInput to the keeper.
	verbAttach verb = "attach"
	// verbStop is answered when the command and its descendants are gone. With Force it skips
	// SIGTERM.
	verbStop verb = "stop"
	// verbRelease stops everything that must not outlive an orderly exit of fx. With Force it stops
	// the terminals too.
	verbRelease verb = "release"
)

// These say whether a release also stops the commands that have a terminal. Those are meant to
// outlive an orderly exit of fx.
const (
	includeTerminals = true
	spareTerminals   = false
)

// request is the first line that a client sends.
type request struct {
	Version int    `json:"version"`
	Token   string `json:"token"`
	Verb    verb   `json:"verb"`

	// Each of these is used by the verbs beside it. Seen is how many bytes of output the client has.
	ID         string                `json:"id,omitempty"`        // await, type, attach and stop
	Force      bool                  `json:"force,omitzero"`      // stop and release
	Seen       int64                 `json:"seen,omitzero"`       // await
	Keys       []byte                `json:"keys,omitempty"`      // type
	Size       Size                  `json:"size,omitzero"`       // attach
	Spec       *process.Spec         `json:"spec,omitzero"`       // start
	Invocation *usershell.Invocation `json:"invocation,omitzero"` // start
}

// waitsForCommand reports whether the answer may take any length of time.
func (r request) waitsForCommand() bool {
	return r.Verb == verbAwait && r.Seen != process.AtOnce
}

// response is the line with which a keeper answers.
type response struct {
	Version int    `json:"version"`
	Error   string `json:"error,omitempty"`
	// Status is nil if the keeper does not have the command.
	Status *process.Status `json:"status,omitzero"`
	// Accepted is how many bytes of the keys the terminal took.
	Accepted int `json:"accepted,omitzero"`
	// Stopped are the commands that a release has ended.
	Stopped []process.Spec `json:"stopped,omitempty"`
	// Living are the commands that a release has left running.
	Living []process.Spec `json:"living,omitempty"`
}

// viewerInput is each line that a client sends while it is attached. The keys are never stored.
type viewerInput struct {
	Keys []byte `json:"keys,omitempty"`
	Size *Size  `json:"size,omitzero"`
}

// Size is the size of a terminal window, in cells.
type Size struct {
	Columns int `json:"columns"`
	Rows    int `json:"rows"`
}

// jsonLine encodes a line of the protocol, of a claim file or of the archive. It keeps the bytes of a
// path or a variable that are not UTF-8.
func jsonLine[T request | response | viewerInput | entry | archived](value T) []byte {
	line, err := wire.MarshalExact(value)
	if err != nil {
		panic(err) // These types are plain data, which can always be encoded.
	}
	return append(line, '\n')
}

// lineConn is a connection that carries lines of JSON.
type lineConn struct {
	net.Conn
	reader *bufio.Reader
}

func newLineConn(conn net.Conn) *lineConn {
	return &lineConn{Conn: conn, reader: bufio.NewReader(conn)}
}

// Read returns the raw bytes that follow the last line that was received.
func (c *lineConn) Read(buffer []byte) (int, error) {
	return c.reader.Read(buffer)
}

// receive reads and decodes the next line.
func receive[T request | response | viewerInput](conn *lineConn) (T, error) {
	var value T
	line, err := conn.reader.ReadBytes('\n')
	if err != nil {
		return value, err
	}

	err = wire.UnmarshalExact(line, &value)
	return value, err
}

// respond sends a keeper's answer, which always names the keeper's version.
func (c *lineConn) respond(resp response) error {
	resp.Version = protocolVersion
	_, err := c.Write(jsonLine(resp))
	return err
}

// waitForHangup returns when either end has closed the connection.
func waitForHangup(conn net.Conn) {
	_, _ = io.Copy(io.Discard, conn)
}

package acp

// This file is JSON-RPC 2.0, with one message on a line. It carries the Agent Client Protocol (ACP)
// between fx and its client, such as an editor.

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/wire"
)

const (
	maxLineBytes    = 8 << 20
	readBufferBytes = 64 << 10
	// headBytes is how much of a line that is too long is searched for its id.
	headBytes = 1 << 10
)

// The error codes of JSON-RPC.
const (
	codeParseError     = -32700
	codeInvalidRequest = -32600
	codeMethodNotFound = -32601
	codeInvalidParams  = -32602
	codeInternalError  = -32603

	// codeAuthRequired is ACP's own. It has a client offer the ways to sign in.
	codeAuthRequired = -32000
)

// message is a request, a notification or a response.
type message struct {
	Version string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id,omitzero"`
	Method  string         `json:"method,omitzero"`
	Params  jsontext.Value `json:"params,omitzero"`
	Result  jsontext.Value `json:"result,omitzero"`
	Error   jsontext.Value `json:"error,omitzero"`
}

// hasValidID reports whether the id is absent, or of a kind that JSON-RPC allows.
func (m message) hasValidID() bool {
	kind := m.ID.Kind()
	return m.ID == nil || kind == jsontext.KindString || kind == jsontext.KindNumber || kind == jsontext.KindNull
}

// nullID is the id of the error for a message whose own id is not known.
var nullID = jsontext.Value("null")

// empty is the JSON object without members.
type empty struct{}

type cancelRequestParams struct {
	RequestID jsontext.Value `json:"requestId"`
}

// decodeParams returns a message's parameters, or the zero value if it has none.
func decodeParams[P any](m message) (P, error) {
	var params P
	if m.Params == nil {
		return params, nil
	}

	if err := wire.Unmarshal(m.Params, &params); err != nil {
		return params, errorf(codeInvalidParams, "the parameters of %s do not have the form that ACP gives them", m.Method)
	}
	return params, nil
}

// rpcError is the error member of a response.
type rpcError struct {
	Code    int        `json:"code"`
	Message string     `json:"message"`
	Data    *errorData `json:"data,omitzero"`
}

// errorData has fx's own code for an error, such as SessionBusy.
type errorData struct {
	Code string `json:"code"`
}

func (e *rpcError) Error() string { return e.Message }

func errorf(code int, format string, args ...any) error {
	return &rpcError{Code: code, Message: fmt.Sprintf(format, args...)}
}

// toRPCError gives any error a JSON-RPC code. An error that the client has caused counts as invalid
// parameters, and any other as an internal error.
func toRPCError(err error) *rpcError {
	if known, ok := errors.AsType[*rpcError](err); ok {
		return known
	}

	data := &errorData{Code: wire.Coded(err).Code}
	switch data.Code {
	case messages.CodeMissingCredentials, messages.CodeCredentialRefreshFailed:
		return &rpcError{Code: codeAuthRequired, Message: err.Error(), Data: data}
	case messages.CodeSessionNotFound,
		messages.CodeInvalidWorkspace,
		messages.CodeInvalidSettings,
		messages.CodeMissingPrompt,
		messages.CodeInvalidPromptText,
		messages.CodeUnknownConfiguredProvider:
		return &rpcError{Code: codeInvalidParams, Message: err.Error(), Data: data}
	}
	return &rpcError{Code: codeInternalError, Message: err.Error(), Data: data}
}

// connection exchanges messages with the client. Any goroutine may use it.
type connection struct {
	// writeMu guards out. A write blocks for as long as the client does not read, so this lock is
	// separate from mu: the client's responses must still be handled meanwhile.
	writeMu sync.Mutex
	out     io.Writer

	mu     sync.Mutex
	lastID int
	// pending has a handler for each request that the client has yet to answer, by id.
	pending map[string]func(result jsontext.Value)
}

func newConnection(out io.Writer) *connection {
	return &connection{out: out, pending: map[string]func(jsontext.Value){}}
}

func (c *connection) write(m message) {
	m.Version = "2.0"
	line := append(wire.Marshal(m), '\n')

	c.writeMu.Lock()
	defer c.writeMu.Unlock()

	// A client that has gone also ends the input, which stops the server.
	_, _ = c.out.Write(line)
}

// respond answers a request with its result, or with err if that is set. A notification has no id,
// and gets no answer.
func respond[R any](c *connection, id jsontext.Value, result R, err error) {
	if err != nil {
		c.refuse(id, err)
		return
	}
	if id != nil {
		c.write(message{ID: id, Result: wire.Marshal(result)})
	}
}

// refuse answers a request with an error. A notification has no id, and gets no answer.
func (c *connection) refuse(id jsontext.Value, err error) {
	if id != nil {
		c.write(message{ID: id, Error: wire.Marshal(toRPCError(err))})
	}
}

func notify[P any](c *connection, method string, params P) {
	c.write(message{Method: method, Params: wire.Marshal(params)})
}

// request asks the client something, and returns the request's id. The goroutine that runs read
// calls onResult at most once. It passes the zero value if the client answers with an error, or
// with a result of another form.
func request[P, R any](c *connection, method string, params P, onResult func(R)) jsontext.Value {
	id := c.addPending(func(encoded jsontext.Value) {
		var result R
		if err := wire.Unmarshal(encoded, &result); err != nil {
			result = *new(R)
		}
		onResult(result)
	})

	c.write(message{ID: id, Method: method, Params: wire.Marshal(params)})
	return id
}

// withdraw takes back a request, unless the client has answered it.
func (c *connection) withdraw(id jsontext.Value) {
	if c.takePending(id) != nil {
		notify(c, methodCancelRequest, cancelRequestParams{RequestID: id})
	}
}

func (c *connection) addPending(handler func(jsontext.Value)) jsontext.Value {
	c.mu.Lock()
	defer c.mu.Unlock()

	c.lastID++
	id := strconv.Itoa(c.lastID)
	c.pending[id] = handler
	return jsontext.Value(id)
}

func (c *connection) takePending(id jsontext.Value) func(jsontext.Value) {
	c.mu.Lock()
	defer c.mu.Unlock()

	handler := c.pending[string(id)]
	delete(c.pending, string(id))
	return handler
}

// read passes each request and notification to handle, in order, until the input ends. A bad line
// is answered with an error, and the next one is read.
func (c *connection) read(in io.Reader, handle func(message)) {
	lines := bufio.NewReaderSize(in, readBufferBytes)
	for {
		line, err := readLine(lines)
		c.dispatch(line, handle)
		if err != nil {
			return
		}
	}
}

// readLine consumes a whole line, but stops collecting it once it is longer than maxLineBytes.
func readLine(lines *bufio.Reader) ([]byte, error) {
	var line []byte
	for {
		piece, err := lines.ReadSlice('\n')
		if len(line) <= maxLineBytes+len("\r\n") {
			line = append(line, piece...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}

// dispatch passes a request or a notification to handle, and a response to the handler that awaits
// it.
func (c *connection) dispatch(line []byte, handle func(message)) {
	switch {
	case len(bytes.TrimRight(line, "\r\n")) > maxLineBytes:
		c.refuse(requestIDIn(line[:headBytes]), errorf(codeInvalidParams, "a message may have 8 MiB"))
		return
	case len(bytes.TrimSpace(line)) == 0:
		return
	case !wire.IsJSON(line):
		c.refuse(nullID, errorf(codeParseError, "the line is not JSON"))
		return
	}

	var m message
	err := wire.Unmarshal(line, &m)

	switch {
	case err != nil || !m.hasValidID():
		c.refuse(nullID, errorf(codeInvalidRequest, "the line is not one JSON-RPC message"))
	case m.Method != "":
		handle(m)
	case m.ID == nil:
		c.refuse(nullID, errorf(codeInvalidRequest, "the message has no method"))
	case m.Result == nil && m.Error == nil:
		c.refuse(m.ID, errorf(codeInvalidRequest, "the message has no method"))
	default:
		handler := c.takePending(m.ID)
		if handler != nil {
			handler(m.Result)
		}
	}
}

// requestIDIn returns the id of the request that starts with head, or nullID.
func requestIDIn(head []byte) jsontext.Value {
	// Decoding fails at the cut, but the members before it have been filled in.
	var m message
	_ = wire.Unmarshal(head, &m)

	if m.Method == "" || m.ID == nil {
		return nullID
	}
	return m.ID
}

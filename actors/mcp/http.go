package mcp

// This file carries HTTP requests from the MCP library (the SDK) to a remote server.

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/fx/fx/messages/config"
)

var errOtherOrigin = errors.New(
	"it points to another origin, which gets no request; put the final address in its url")

// remoteTransport adds a server's headers and token to each request, deals with refusals, and
// limits the size of the messages that come back.
type remoteTransport struct {
	conn *connection
	// origin is the server's URL. A request to another scheme or host is refused, because it would
	// carry the server's credentials.
	origin *url.URL

	// active is cancelled by abortRequests, which ends all requests. That happens a little after the
	// connection has ended, so that the SDK can still tell the server about the end.
	active        context.Context
	abortRequests context.CancelFunc
}

func newRemoteTransport(conn *connection) *remoteTransport {
	t := &remoteTransport{conn: conn}
	t.origin, _ = url.Parse(conn.server.URL) // The settings have checked it.
	t.active, t.abortRequests = context.WithCancel(context.Background())
	return t
}

// RoundTrip sends a request, and may send it again if the server refuses its credentials. During a
// sign-in, which is when options.authorize is set, it does so each time the person has got a new
// token. At other times it does so once, with a renewed token.
func (t *remoteTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != t.origin.Scheme || !strings.EqualFold(request.URL.Host, t.origin.Host) {
		return nil, errOtherOrigin
	}

	conn := t.conn
	isPost := request.Method == http.MethodPost
	// Over streamable HTTP, a server may refuse its stream of notifications and still take calls.
	isOptional := !isPost && conn.server.Transport == config.HTTP
	refusedToken := ""

	for {
		token, err := conn.dialer.accessToken(request.Context(), conn.server, refusedToken)
		if err != nil {
			return nil, err
		}
		response, err := t.send(request, token)
		if err != nil {
			return nil, err
		}

		if isPost && isSuccess(response) {
			conn.unauthorized.Store(false)
		}
		if isOptional || !refusesCredentials(response) {
			return response, nil
		}

		_ = response.Body.Close() // Only the status and the headers matter.
		response.Body = http.NoBody
		mayRenew := token != "" && refusedToken == "" && response.StatusCode == http.StatusUnauthorized

		switch {
		case conn.options.authorize != nil:
			if err := conn.options.authorize(response); err != nil {
				conn.end(err)
				return nil, err
			}
		case mayRenew:
			refusedToken = token
		default:
			t.noteRefusal(response, token)
			return nil, ErrNeedsAuth
		}
	}
}

func isSuccess(response *http.Response) bool { return response.StatusCode/100 == 2 }

// refusesCredentials reports whether a sign-in might change a response.
func refusesCredentials(response *http.Response) bool {
	if response.StatusCode == http.StatusForbidden {
		return strings.Contains(response.Header.Get("WWW-Authenticate"), "insufficient_scope")
	}
	return response.StatusCode == http.StatusUnauthorized
}

// noteRefusal marks the connection as needing a sign-in. If the token lacked a scope, the server's
// challenge is saved, so that the next sign-in asks for that scope.
func (t *remoteTransport) noteRefusal(response *http.Response, token string) {
	t.conn.unauthorized.Store(true)
	if token == "" || response.StatusCode != http.StatusForbidden {
		return
	}

	// If this cannot be saved, the worst outcome is another refusal.
	_ = t.conn.dialer.Logins.Change(t.conn.server, func(login *config.Login) error {
		login.Challenge = response.Header.Get("WWW-Authenticate")
		return nil
	})
}

// send makes one attempt, with a copy of the request.
func (t *remoteTransport) send(original *http.Request, token string) (*http.Response, error) {
	ctx, cancel := context.WithCancel(original.Context())
	stopWatching := context.AfterFunc(t.active, cancel)
	release := func() {
		stopWatching()
		cancel()
	}

	request := original.Clone(ctx)
	if original.GetBody != nil {
		request.Body, _ = original.GetBody() // The SDK's bodies are in memory.
	}

	request.Header.Set("User-Agent", "fx-go/"+t.conn.dialer.Version)
	for name, value := range t.conn.server.Headers {
		request.Header.Set(name, value)
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}

	response, err := t.conn.dialer.Transport.RoundTrip(request)
	if err != nil {
		release()
		return nil, err
	}

	isEventStream := strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream")
	var content io.Reader = response.Body
	if isEventStream {
		content = &newlineReader{source: content}
	}

	response.Body = &watchedBody{
		body:          response.Body,
		lines:         bufio.NewReader(content),
		conn:          t.conn,
		release:       release,
		isEventStream: isEventStream,
	}
	return response, nil
}

// watchedBody looks at each message on its way to the SDK: it limits its size, and has the connection
// inspect it. A message is the data of one event of an event stream, or the whole of any other body.
type watchedBody struct {
	body  io.ReadCloser
	lines *bufio.Reader
	conn  *connection
	// release frees the request's context.
	release       func()
	isEventStream bool

	// ready is what the SDK has yet to read of the current event or body, and err is what comes after that.
	ready []byte
	err   error
}

func (b *watchedBody) Read(buffer []byte) (int, error) {
	if len(b.ready) == 0 && b.err == nil {
		b.ready, b.err = b.next()
		b.ready = b.pass(b.ready)
	}
	if len(b.ready) == 0 {
		return 0, b.err
	}

	n := copy(buffer, b.ready)
	b.ready = b.ready[n:]
	return n, nil
}

// next reads an event with the blank line that ends it, or all of a body that is no event stream.
func (b *watchedBody) next() ([]byte, error) {
	var part []byte
	for {
		startsLine := len(part) == 0 || part[len(part)-1] == '\n'
		line, err := b.lines.ReadSlice('\n')
		part = append(part, line...)

		switch {
		case len(part) > maxMessageBytes:
			b.conn.end(errTooLarge)
			return nil, errTooLarge
		case errors.Is(err, bufio.ErrBufferFull):
		case err != nil:
			return part, err
		case b.isEventStream && startsLine && string(line) == "\n":
			return part, nil
		}
	}
}

// pass returns what the SDK gets of an event or a body.
func (b *watchedBody) pass(part []byte) []byte {
	message := part
	var otherFields []byte
	if b.isEventStream {
		message, otherFields = splitEvent(part)
	}

	changed := b.conn.inspect(message)
	switch {
	case changed == nil:
		return part
	case b.isEventStream:
		return slices.Concat([]byte("data: "), changed, []byte("\n"), otherFields)
	}
	return changed
}

// splitEvent returns an event's data, which may be on several lines, and the rest of its lines.
func splitEvent(event []byte) (data, rest []byte) {
	for line := range bytes.Lines(event) {
		if value, isData := bytes.CutPrefix(line, []byte("data:")); isData {
			data = append(data, value...)
		} else {
			rest = append(rest, line...)
		}
	}
	return data, rest
}

func (b *watchedBody) Close() error {
	defer b.release()
	return b.body.Close()
}

// newlineReader makes each line end in LF. In an event stream a line may also end in CR LF, or in CR
// alone, which the SDK does not know.
type newlineReader struct {
	source  io.Reader
	afterCR bool
}

func (r *newlineReader) Read(buffer []byte) (int, error) {
	n, err := r.source.Read(buffer)

	// A CR ends its line at once, since the next byte may be long in coming.
	kept := buffer[:0]
	for _, b := range buffer[:n] {
		switch {
		case b == '\r':
			kept = append(kept, '\n')
		case b != '\n' || !r.afterCR:
			kept = append(kept, b)
		}
		r.afterCR = b == '\r'
	}
	return len(kept), err
}

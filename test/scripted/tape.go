package scripted

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// tapeInputTokens is the usage that every reply reports. It is small, so that no agent compacts.
	tapeInputTokens = 1000
	tapeBufferSize  = 64 << 10
)

// Tape is the scripted model for a benchmark. Its replies are encoded beforehand and it parses no
// JSON while it plays, so the time between two requests is the client's.
type Tape struct {
	URL string
	// AtEnd, if set, is called before the last reply is sent.
	AtEnd func()

	listener net.Listener
	path     string
	// replies and title are whole HTTP responses.
	replies [][]byte
	title   []byte

	mu     sync.Mutex
	played Played
}

// Played is what a tape has seen of the agent's requests, which are those that offer tools.
type Played struct {
	// Arrivals has the time at which the headers of each request arrived.
	Arrivals []time.Time
	// FirstBytes is the size of the first request's body.
	FirstBytes int
	// Last is the body of the last request.
	Last []byte
	// Connections counts the connections that carried at least one request.
	Connections int
}

// Play starts a tape on a loopback port, or on a free one if port is 0. At the path of one protocol, it
// answers the agent with the replies in turn, and then with the last again. A request that offers no
// tools gets Title.
func Play(port int, path string, replies ...Reply) (*Tape, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
	if err != nil {
		return nil, err
	}

	t := &Tape{
		URL:      "http://" + listener.Addr().String(),
		listener: listener,
		path:     path,
		title:    encodeResponse(path, Say(Title)),
	}
	for i, reply := range replies {
		reply.Calls = slices.Clone(reply.Calls)
		for j := range reply.Calls {
			reply.Calls[j].ID = fmt.Sprintf("call_%d_%d", i, j)
		}
		t.replies = append(t.replies, encodeResponse(path, reply))
	}

	go t.accept()
	return t, nil
}

// Stop closes the listener, and returns what the tape has seen.
func (t *Tape) Stop() Played {
	_ = t.listener.Close()

	t.mu.Lock()
	defer t.mu.Unlock()
	return t.played
}

// encodeResponse makes an HTTP chunk of each event, as a server does that flushes after each.
func encodeResponse(path string, reply Reply) []byte {
	var response bytes.Buffer
	response.WriteString("HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n")
	chunks := httputil.NewChunkedWriter(&response)
	for event := range strings.SplitAfterSeq(string(Encode(path, reply, tapeInputTokens)), "\n\n") {
		_, _ = io.WriteString(chunks, event)
	}
	response.WriteString("0\r\n\r\n")
	return response.Bytes()
}

func (t *Tape) accept() {
	for {
		conn, err := t.listener.Accept()
		if err != nil {
			return
		}
		go t.serve(conn)
	}
}

func (t *Tape) serve(conn net.Conn) {
	defer conn.Close()

	reader := bufio.NewReaderSize(conn, tapeBufferSize)
	var body bytes.Buffer
	firstOnConnection := true

	for {
		request, err := http.ReadRequest(reader)
		if err != nil {
			return
		}
		arrived := time.Now()

		body.Reset()
		if _, err := body.ReadFrom(request.Body); err != nil {
			return
		}

		var response []byte
		switch {
		case request.URL.Path != t.path:
			response = []byte("HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n")
		case t.offersTools(body.Bytes()):
			response = t.advance(arrived, &body, firstOnConnection)
			firstOnConnection = false
		default:
			response = t.title
		}

		if _, err := conn.Write(response); err != nil {
			return
		}
	}
}

// offersTools looks for a tool's schema as the tape's protocol names it, without parsing the body.
func (t *Tape) offersTools(body []byte) bool {
	if t.path == AnthropicPath {
		return bytes.Contains(body, []byte(`"input_schema":`))
	}
	return bytes.Contains(body, []byte(`"parameters":`))
}

// advance records a request of the agent and returns its response.
func (t *Tape) advance(arrived time.Time, body *bytes.Buffer, firstOnConnection bool) []byte {
	t.mu.Lock()
	defer t.mu.Unlock()

	// A body can have megabytes, so it is not copied. The tape keeps this one's memory, and the
	// connection reads the next into the memory of the one before.
	previous := t.played.Last
	t.played.Last = body.Bytes()
	*body = *bytes.NewBuffer(previous)

	t.played.Arrivals = append(t.played.Arrivals, arrived)
	count := len(t.played.Arrivals)
	if count == 1 {
		t.played.FirstBytes = len(t.played.Last)
	}
	if firstOnConnection {
		t.played.Connections++
	}

	if count == len(t.replies) && t.AtEnd != nil {
		t.AtEnd()
	}
	return t.replies[min(count, len(t.replies))-1]
}

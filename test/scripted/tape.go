package scripted

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"slices"
	"strings"
	"sync"
	"time"
)

// Tape is the scripted model for a benchmark. Its replies are encoded beforehand and it parses
// no JSON while it plays, so the time between two requests is the client's. It reports
// little usage, so that nobody compacts.
type Tape struct {
	URL string
	// AtEnd, if set, is called before the last reply leaves.
	AtEnd func()

	listener net.Listener
	path     string
	replies  [][]byte
	title    []byte

	mu     sync.Mutex
	played Played
}

// Played is what a tape has seen of the requests that offer tools.
type Played struct {
	// Arrivals are when each began to arrive.
	Arrivals   []time.Time
	FirstBytes int
	Last       []byte
	// Connections counts those that carried one.
	Connections int
}

// Play answers at one of the paths with the replies in turn, and then with the last again. Port 0 is any.
func Play(port int, path string, replies ...Reply) (*Tape, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
	if err != nil {
		return nil, err
	}
	t := &Tape{URL: "http://" + listener.Addr().String(), listener: listener, path: path, title: encode(path, Say(Title))}
	for i, reply := range replies {
		reply.Calls = slices.Clone(reply.Calls)
		for j := range reply.Calls {
			reply.Calls[j].ID = fmt.Sprintf("call_%d_%d", i, j)
		}
		t.replies = append(t.replies, encode(path, reply))
	}
	go func() {
		for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
			go t.serve(connection)
		}
	}()
	return t, nil
}

// encode makes a chunk of each event, as a server does that flushes after each.
func encode(path string, reply Reply) []byte {
	events := httptest.NewRecorder()
	reply.send(context.Background(), events, dialects[path], &Request{Body: make([]byte, 4000)})
	response := bytes.NewBufferString("HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n")
	chunks := httputil.NewChunkedWriter(response)
	for event := range strings.SplitAfterSeq(events.Body.String(), "\n\n") {
		_, _ = io.WriteString(chunks, event)
	}
	return append(response.Bytes(), "0\r\n\r\n"...)
}

func (t *Tape) serve(connection net.Conn) {
	defer connection.Close()
	incoming, counted := bufio.NewReaderSize(connection, 64<<10), false
	var body bytes.Buffer
	for {
		request, err := http.ReadRequest(incoming)
		arrived := time.Now()
		if body.Reset(); err == nil {
			_, err = body.ReadFrom(request.Body)
		}
		if err != nil {
			return
		}
		reply := t.title
		if request.URL.Path != t.path {
			reply = []byte("HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n")
		} else if bytes.Contains(body.Bytes(), []byte(`"parameters":`)) {
			reply, counted = t.next(arrived, &body, counted), true
		}
		_, _ = connection.Write(reply) // the next read fails too
	}
}

// next keeps the body, and leaves the buffer of the one before in its place.
func (t *Tape) next(arrived time.Time, body *bytes.Buffer, counted bool) []byte {
	t.mu.Lock()
	defer t.mu.Unlock()
	p := &t.played
	p.Arrivals = append(p.Arrivals, arrived)
	p.Last, *body = body.Bytes(), *bytes.NewBuffer(p.Last)
	if !counted {
		p.Connections++
	}
	if len(p.Arrivals) == 1 {
		p.FirstBytes = len(p.Last)
	}
	if len(p.Arrivals) == len(t.replies) && t.AtEnd != nil {
		t.AtEnd()
	}
	return t.replies[min(len(p.Arrivals), len(t.replies))-1]
}

// Stop takes no more connections, and returns what has come.
func (t *Tape) Stop() Played {
	_ = t.listener.Close()
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.played
}

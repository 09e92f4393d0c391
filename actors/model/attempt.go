package model

// This file makes one attempt at a model request: it posts the body, and reads the stream of
// server-sent events that comes back. Retries and repairs are in complete.go.

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"
)

const (
	// An attempt fails when nothing arrives for this long, not even a keep-alive. A local model on
	// a CPU can be silent for most of an hour while it reads a long prompt.
	remoteSilenceTimeout = 10 * time.Minute
	localSilenceTimeout  = time.Hour

	// drainTimeout is how long the end of a body may lag behind its last event. Reading a
	// body to its end keeps the connection open for the next request.
	drainTimeout = 100 * time.Millisecond

	// maxStreamBytes ends the stream of a server that never stops.
	maxStreamBytes = 1 << 30
	// maxHeadBytes is how much of a body's start is kept, in case it is not a stream.
	maxHeadBytes = 2 << 10
)

// attempt sends a request once and reads the reply. It passes the new text to onDeltas before
// each read from the network, so that a burst of events arrives as one batch.
func (c *Client) attempt(ctx context.Context, request *prepared, onDeltas func([]Delta)) (*Response, *Failure) {
	prices, refusal := c.admit(ctx, request.Model.ID)
	if refusal != nil {
		return nil, refusal
	}

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timeout := c.silenceTimeout()
	silence := time.AfterFunc(timeout, func() {
		cancel(fmt.Errorf("nothing arrived for %s", timeout))
	})
	defer silence.Stop()

	body := request.transcript.body(request.envelope)
	bodyBytes := sizeOf(body)
	c.Log.Debug("request", zap.String("model", request.Model.ID), zap.Int("bytes", bodyBytes))

	exchange := c.newExchange()
	post, err := newPost(ctx, request.envelope, body)
	if err != nil {
		return nil, exchange.explain(&Failure{Cause: Refused, Message: err.Error()})
	}
	response, failure := exchange.send(post)
	if failure != nil {
		return nil, failure
	}
	defer response.Body.Close()

	// The gate keeps text that may be a tool call from being shown while it streams.
	builder := &Builder{
		gate: callGate{enabled: request.mayCallTools(), bare: request.traits.TextTools},
	}
	reportDeltas := func() {
		deltas := builder.takeDeltas()
		if len(deltas) > 0 {
			onDeltas(deltas)
		}
	}
	stream := &streamReader{
		source: io.LimitReader(response.Body, maxStreamBytes),
		beforeRead: func() {
			reportDeltas()
			silence.Reset(timeout)
		},
	}

	failure = decode(stream, c.Protocol.Decoder(builder, request.traits), builder)
	if failure != nil {
		reportDeltas()
		if stream.isDocument() {
			failure = documentFailure(stream.head)
		}
		failure.receivedBytes = stream.count
		return nil, exchange.explain(failure)
	}

	// Building the reply releases the text that was held back in case it was a call.
	reply := builder.build(request.callRules())
	reportDeltas()

	// The same timer now ends the read if the server keeps the body open.
	silence.Reset(drainTimeout)
	_, _ = io.Copy(io.Discard, response.Body)

	c.Budget.charge(reply, bodyBytes, prices)
	if c.OnUsage != nil {
		c.OnUsage(request.Model.ID, reply.Usage)
	}
	return &Response{
		Reply:             reply,
		Encoded:           request.transcript,
		QuotesCall:        len(reply.Calls) == 0 && quotesCall(reply.Text(), request.Tools),
		untaggedReasoning: builder.retracted,
	}, nil
}

func (c *Client) silenceTimeout() time.Duration {
	if c.Connection.Local() {
		return localSilenceTimeout
	}
	return remoteSilenceTimeout
}

// newPost returns an HTTP request that reads its body from the pieces, without joining them.
func newPost(ctx context.Context, envelope Envelope, pieces net.Buffers) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, envelope.URL, nil)
	if err != nil {
		return nil, err
	}

	newBody := func() io.ReadCloser {
		// Reading consumes the list of pieces, so each body has its own.
		unread := slices.Clone(pieces)
		return io.NopCloser(&unread)
	}
	request.Body = newBody()
	request.GetBody = func() (io.ReadCloser, error) { return newBody(), nil }
	request.ContentLength = int64(sizeOf(pieces))

	if envelope.Header != nil {
		request.Header = envelope.Header.Clone()
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "text/event-stream")

	// net/http repeats a POST after the server has closed an idle connection only if the request
	// has this header. Without a value, it counts for that but is not sent.
	request.Header["Idempotency-Key"] = nil
	return request, nil
}

// decode feeds the events of a stream to a decoder. A stream that breaks is a failure only if
// the decoder says that the reply is incomplete.
func decode(stream io.Reader, decoder Decoder, reply *Builder) *Failure {
	cutMessage := "the stream ended before the reply did"

	for event, err := range events(stream) {
		if errors.Is(err, bufio.ErrTooLong) {
			const message = "it sent an event of over 32 MiB; check the provider's address"
			return &Failure{Cause: Refused, Message: message}
		}
		if err != nil {
			cutMessage = "the stream broke: " + err.Error()
			break
		}
		if event.isError {
			return ProviderFailure(noStatus, event.data)
		}

		last, failure := decoder.Event(event.data)
		if failure != nil {
			return failure
		}
		if reply.size > maxReplyBytes {
			const message = "the reply has passed 16 MiB, so fx has ended it. " +
				"The model may be repeating itself; try again, or use another"
			return &Failure{Cause: Refused, Message: message}
		}
		if last {
			break
		}
	}

	if !decoder.End() {
		return &Failure{Cause: CutStream, Message: cutMessage}
	}
	return nil
}

// streamReader reads a response's body, and keeps what is needed to explain a failure.
type streamReader struct {
	source io.Reader
	// beforeRead is called ahead of each read, which may block.
	beforeRead func()
	// count is the number of bytes read so far, and head holds the first of them.
	count int
	head  []byte
}

func (r *streamReader) Read(buffer []byte) (int, error) {
	r.beforeRead()
	n, err := r.source.Read(buffer)

	r.count += n
	room := maxHeadBytes - len(r.head)
	r.head = append(r.head, buffer[:min(n, room)]...)
	return n, err
}

// isDocument reports whether the body is a web page or JSON, and not a stream of events.
func (r *streamReader) isDocument() bool {
	head := bytes.TrimSpace(r.head)
	return len(head) > 0 && strings.ContainsRune("<{[", rune(head[0]))
}

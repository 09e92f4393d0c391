package mcp

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/fx/fx/messages/config"
)

// remote adds a server's headers and token, and bounds what it sends.
type remote struct {
	*session
	origin    *url.URL
	open      context.Context
	authorise func(*http.Request, *http.Response) error
}

func (s *session) remote(authorise func(*http.Request, *http.Response) error) *remote {
	r := &remote{session: s, authorise: authorise}
	r.origin, _ = url.Parse(s.spec.URL) // it has been checked
	r.open, s.hangUp = context.WithCancel(context.Background())
	return r
}

func (r *remote) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != r.origin.Scheme || !strings.EqualFold(request.URL.Host, r.origin.Host) {
		return nil, errors.New("it points to another origin, which gets no request; put the final address in its url")
	}
	refused := ""
	for {
		token, err := r.token(request.Context(), refused)
		if err != nil {
			return nil, err
		}
		response, err := r.send(request, token)
		if err != nil {
			return nil, err
		}
		challenge := response.Header.Get("WWW-Authenticate")
		if response.StatusCode != http.StatusUnauthorized && (response.StatusCode != http.StatusForbidden || !strings.Contains(challenge, "insufficient_scope")) {
			if response.StatusCode/100 == 2 && request.Method == http.MethodPost {
				r.refused.Store(false)
			}
			return response, nil
		} else if request.Method != http.MethodPost && r.spec.Transport == config.HTTP { // the stream of news is optional
			return response, nil
		}
		_ = response.Body.Close()
		switch response.Body = http.NoBody; {
		case r.authorise != nil:
			if err := r.authorise(request, response); err != nil {
				r.end(err)
				return nil, err
			}
		case token != "" && refused == "" && response.StatusCode == http.StatusUnauthorized:
			refused = token
		default:
			r.refused.Store(true)
			if token != "" && response.StatusCode == http.StatusForbidden {
				_ = r.host.Logins.Change(r.spec.Login, func(l *config.Login) error { l.Challenge = challenge; return nil }) // at worst it is refused again
			}
			return nil, ErrNeedsAuth
		}
	}
}

func (r *remote) send(original *http.Request, token string) (*http.Response, error) {
	ctx, cancel := context.WithCancel(original.Context())
	forget := context.AfterFunc(r.open, cancel)
	done := func() { forget(); cancel() }
	request := original.Clone(ctx)
	if original.GetBody != nil {
		request.Body, _ = original.GetBody()
	}
	request.Header.Set("User-Agent", "fx-go/"+r.host.Version)
	for name, value := range r.spec.Headers {
		request.Header.Set(name, value)
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := r.host.Transport.RoundTrip(request)
	if err != nil {
		done()
		return nil, err
	}
	response.Body = &body{ReadCloser: response.Body, session: r.session, done: done, events: strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream")}
	return response, nil
}

// body shows each message to its session: a line of an event stream, or all of anything else.
type body struct {
	io.ReadCloser
	session *session
	done    func()
	events  bool
	message []byte
}

func (b *body) Read(buffer []byte) (int, error) {
	n, err := b.ReadCloser.Read(buffer)
	for piece := range bytes.Lines(buffer[:n]) {
		if b.message = append(b.message, piece...); len(b.message) > largestMessage {
			b.session.end(errTooLarge)
			return 0, errTooLarge
		} else if b.events && bytes.HasSuffix(piece, []byte("\n")) {
			b.session.verbatim.see(bytes.TrimPrefix(b.message, []byte("data:")))
			b.message = nil
		}
	}
	if err != nil {
		b.session.verbatim.see(b.message)
	}
	return n, err
}

func (b *body) Close() error {
	defer b.done()
	return b.ReadCloser.Close()
}

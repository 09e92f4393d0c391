package credentials

import (
	"context"
	"crypto/subtle"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"
)

// Callback waits for a browser to come back from a sign-in. One goroutine may use it.
type Callback struct {
	address  url.URL
	server   *http.Server
	state    atomic.Pointer[string]
	arrivals chan arrival
	closed   chan struct{}
	// last is the arrival whose page waits for the outcome.
	last *arrival
}

type arrival struct {
	query   url.Values
	outcome chan error
}

// Listen takes the first of the ports that is free, on loopback.
func Listen(host, path string, ports ...int) (*Callback, error) {
	var (
		listener *net.TCPListener
		err      error
	)
	for i := 0; i < len(ports) && listener == nil; i++ {
		listener, err = net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: ports[i]})
	}
	if err != nil {
		return nil, fmt.Errorf("cannot wait for the browser: %w; end the other sign-in that is under way", err)
	}
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	c := &Callback{address: url.URL{Scheme: "http", Host: host + ":" + port, Path: path}, arrivals: make(chan arrival), closed: make(chan struct{})}
	c.server = &http.Server{Handler: http.HandlerFunc(c.serve), ReadHeaderTimeout: requestTime, ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = c.server.Serve(listener) }()
	return c, nil
}

// Address is where the issuer is to send the browser.
func (c *Callback) Address() string { return c.address.String() }

// Await has a person invited to an issuer's address, and returns the query that the browser
// comes back with. Pasted, which may be nil, brings the code or the address of the last page.
func (c *Callback) Await(ctx context.Context, address string, invite func(), pasted <-chan string) (url.Values, error) {
	asked, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	state := asked.Query().Get("state")
	c.state.Store(&state)
	invite()
	var query url.Values
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-time.After(longestSignIn):
		return nil, errTimedOut
	case came := <-c.arrivals:
		c.last, query = &came, came.query
	case code := <-pasted:
		query = url.Values{"code": {code}, "state": {state}}
		if page, err := url.Parse(code); err == nil && page.Query().Get("state") == state {
			query = page.Query()
		}
	}
	if query.Has("error") {
		return nil, fmt.Errorf("the sign-in was refused (%.40q)", query.Get("error"))
	}
	return query, nil
}

// Settle tells the browser how the sign-in has ended.
func (c *Callback) Settle(outcome error) {
	if c.last != nil {
		c.last.outcome <- outcome
		c.last = nil
	}
}

// Close lets the last page leave first.
func (c *Callback) Close() {
	close(c.closed)
	lastPage, cancel := context.WithTimeout(context.Background(), 300*time.Millisecond)
	defer cancel()
	_, _ = c.server.Shutdown(lastPage), c.server.Close() // a browser may hold idle connections open
}

// serve lets no stray or stale request end the wait.
func (c *Callback) serve(w http.ResponseWriter, r *http.Request) {
	if origin := r.Header.Get("Origin"); origin == "https://accounts.x.ai" && c.address.Path == "/callback" {
		w.Header().Set("Access-Control-Allow-Origin", origin)
		w.Header().Set("Access-Control-Allow-Private-Network", "true")
	}
	came, state := arrival{r.URL.Query(), make(chan error, 1)}, c.state.Load()
	if r.Method == http.MethodOptions {
		return
	} else if r.URL.Path != c.address.Path || state == nil || subtle.ConstantTimeCompare([]byte(came.query.Get("state")), []byte(*state)) != 1 || came.query.Get("code")+came.query.Get("error") == "" {
		http.Error(w, "This is not the sign-in that fx is waiting for.", http.StatusBadRequest)
		return
	}
	select {
	case c.arrivals <- came:
	case <-c.closed:
		http.Error(w, "fx is no longer waiting for this sign-in.", http.StatusGone)
		return
	}
	if <-came.outcome != nil {
		http.Error(w, "The sign-in failed. The terminal says why.", http.StatusInternalServerError)
	} else {
		_, _ = io.WriteString(w, "You are signed in to fx, and can close this page.\n")
	}
}

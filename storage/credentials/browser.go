package credentials

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/fx/fx/messages/config"
)

const app = "fx-go"

func randomWord() string {
	var word [32]byte
	_, _ = rand.Read(word[:]) // it never fails
	return base64.RawURLEncoding.EncodeToString(word[:])
}

// arrival is the browser coming back. Its page waits for the outcome.
type arrival struct {
	code, refusal string
	outcome       chan error
}

// byBrowser is the authorization code flow, with PKCE.
func (s *SignIn) byBrowser(ctx context.Context, from issuer, invite func(Invitation), pasted <-chan string) error {
	listener, redirect, err := s.listen(from)
	if err != nil {
		return err
	}
	verifier, state, arrivals := randomWord(), randomWord(), make(chan arrival)
	waiting, stop := context.WithTimeoutCause(ctx, longestSignIn, errTimedOut)
	server := &http.Server{Handler: callback(waiting, redirect.Path, state, arrivals), ReadHeaderTimeout: requestTime, ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = server.Serve(listener) }()
	defer func() {
		stop()
		lastPage, cancel := context.WithTimeout(context.WithoutCancel(ctx), 300*time.Millisecond)
		defer cancel()
		_, _ = server.Shutdown(lastPage), server.Close() // a browser may hold idle connections open
	}()

	challenge := sha256.Sum256([]byte(verifier))
	query := map[string]string{
		"response_type": "code", "client_id": from.clientID, "redirect_uri": redirect.String(), "state": state,
		"code_challenge": base64.RawURLEncoding.EncodeToString(challenge[:]), "code_challenge_method": "S256",
	}
	owner := "xAI's Grok CLI"
	if s.provider == config.Codex {
		owner, query["scope"] = "OpenAI's Codex CLI", "openid profile email offline_access api.connectors.read api.connectors.invoke"
		query["id_token_add_organizations"], query["codex_cli_simplified_flow"], query["originator"] = "true", "true", app
	} else {
		query["scope"], query["referrer"] = "openid profile email offline_access grok-cli:access api:access", app
	}
	invite(Invitation{URL: from.authorize + "?" + encode(query), Notice: "fx signs in with the client id of " + owner + ", so the page will name that program. fx is independent of it."})

	came := arrival{outcome: make(chan error, 1)}
	select {
	case <-waiting.Done():
		return context.Cause(waiting)
	case came = <-arrivals:
	case came.code = <-pasted:
		if address, err := url.Parse(came.code); err == nil && address.Query().Get("state") == state { // the whole address of the last page
			came.code = address.Query().Get("code")
		}
	}
	if came.refusal != "" {
		err = fmt.Errorf("the sign-in was refused (%.40q)", came.refusal)
	} else {
		err = s.redeem(ctx, from, map[string]string{
			"grant_type": "authorization_code", "client_id": from.clientID, "code": came.code, "code_verifier": verifier, "redirect_uri": redirect.String(),
		})
	}
	came.outcome <- err
	return err
}

func (s *SignIn) redeem(ctx context.Context, from issuer, form map[string]string) error {
	granted, err := post[grant](ctx, s.oauth, from.token, form, false)
	saved := granted.over(tokens{})
	if err == nil {
		saved.Account, err = s.accountOf(ctx, from, saved.AccessToken)
	}
	if err != nil {
		return fmt.Errorf("the sign-in could not be completed: %w", err)
	}
	return s.locked(func() error { return s.save(saved) })
}

// listen takes one of the two ports that Codex's client id is registered for.
func (s *SignIn) listen(from issuer) (listener net.Listener, redirect *url.URL, err error) {
	ports, host, path := []string{"0"}, "127.0.0.1", "/callback"
	if s.provider == config.Codex {
		if host, path = "localhost", "/auth/callback"; strings.HasPrefix(from.origin, "https:") {
			ports = []string{"1455", "1457"}
		}
	}
	for _, port := range ports {
		if listener, err = net.Listen("tcp", "127.0.0.1:"+port); err == nil {
			_, port, _ = net.SplitHostPort(listener.Addr().String())
			return listener, &url.URL{Scheme: "http", Host: host + ":" + port, Path: path}, nil
		}
	}
	return nil, nil, fmt.Errorf("cannot wait for the browser: %w; end the other sign-in that is under way", err)
}

// callback lets no stray or stale request end the wait.
func callback(waiting context.Context, path, state string, arrivals chan<- arrival) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if origin := r.Header.Get("Origin"); origin == "https://accounts.x.ai" && path == "/callback" {
			w.Header().Set("Access-Control-Allow-Origin", origin)
			w.Header().Set("Access-Control-Allow-Private-Network", "true")
		}
		query := r.URL.Query()
		came := arrival{query.Get("code"), query.Get("error"), make(chan error, 1)}
		if r.Method == http.MethodOptions {
			return
		} else if r.URL.Path != path || subtle.ConstantTimeCompare([]byte(query.Get("state")), []byte(state)) != 1 || came.code+came.refusal == "" {
			http.Error(w, "This is not the sign-in that fx is waiting for.", http.StatusBadRequest)
			return
		}
		select {
		case arrivals <- came:
		case <-waiting.Done():
			http.Error(w, "fx is no longer waiting for this sign-in.", http.StatusGone)
			return
		}
		if <-came.outcome != nil {
			http.Error(w, "The sign-in failed. The terminal says why.", http.StatusInternalServerError)
		} else {
			_, _ = io.WriteString(w, "You are signed in to fx, and can close this page.\n")
		}
	}
}

package e2e

// These tests are about MCP servers that fx reaches over HTTP, and the credentials that it sends.

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"sync/atomic"
	"testing"

	"github.com/fx/fx/test/rig"
	"github.com/fx/fx/test/scripted"
)

// startGuardedServer serves a scripted.MCP to the requests that a function admits. Every other path
// has the metadata that tells a client to sign in with the issuer.
func startGuardedServer(r *rig.Rig, issuer string, admits func(*http.Request) bool) (address string) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, q *http.Request) {
		w.Header().Set("Content-Type", "application/json")

		switch {
		case q.URL.Path != "/mcp":
			_, _ = fmt.Fprintf(w, `{"resource":"http://%s/mcp","authorization_servers":[%q]}`, q.Host, issuer)
		case admits(q):
			new(scripted.MCP).ServeHTTP(w, q)
		default:
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	r.Cleanup(site.Close)

	return site.URL + "/mcp"
}

// hasBearer admits the requests that carry a token.
func hasBearer(token string) func(*http.Request) bool {
	return func(q *http.Request) bool { return q.Header.Get("Authorization") == "Bearer "+token }
}

// startSSEServer serves a scripted.MCP to one client, over the transport in which the client posts
// its messages and gets the answers on a stream of events.
func startSSEServer(r *rig.Rig) (address string) {
	events := make(chan string, 16)

	receive := func(q *http.Request) {
		answer := httptest.NewRecorder()
		new(scripted.MCP).ServeHTTP(answer, q)
		if answer.Body.Len() > 0 {
			events <- "event: message\ndata: " + answer.Body.String()
		}
	}

	stream := func(w http.ResponseWriter, q *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")

		// The first event tells the client where to post.
		event := "event: endpoint\ndata: /messages"
		for {
			_, _ = fmt.Fprint(w, event, "\n\n")
			_ = http.NewResponseController(w).Flush()

			select {
			case event = <-events:
			case <-q.Context().Done():
				return
			}
		}
	}

	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, q *http.Request) {
		if q.Method == http.MethodPost {
			receive(q)
		} else {
			stream(w, q)
		}
	}))
	r.Cleanup(func() {
		// Close alone would wait for an open stream to end.
		site.CloseClientConnections()
		site.Close()
	})

	return site.URL
}

func TestSigningInToAServer(t *testing.T) {
	const credentials = "~/.fx/mcp-credentials/logins.json"
	r := rig.New(t)

	issuer := scripted.StartIssuer()
	defer issuer.Close()
	var issuerIsDown atomic.Bool
	issuer.BeforeRenewal(func() {
		if issuerIsDown.Load() {
			panic(http.ErrAbortHandler) // This drops the connection.
		}
	})

	// The profile and the project each have an entry for the same server.
	address := startGuardedServer(r, issuer.URL, func(q *http.Request) bool {
		return q.Header.Get("Authorization") == "Bearer "+issuer.State().Access
	})
	r.Succeed("mcp", "add", "--transport", "http", "far", address)
	withProjectServers(r, fmt.Sprintf(`"ours": {"type": "http", "url": %q}`, address))
	r.Succeed("mcp", "approve", "ours")

	// Before the sign-in, the model is told what the user must do.
	results := carryOut(r, find("far ping"))
	r.Contains(results[0], "need a sign-in", "fx mcp auth far")

	// The sign-in counts for one entry only.
	fx := r.Start("mcp", "auth", "far")
	fx.Await("paste the address")
	r.Contains(browse(r, fx.Output()), "You are signed in")
	r.Contains(fx.Wait().Stdout, "signed in to far")
	checkPrivate(r, credentials)
	r.Contains(r.Succeed("mcp", "list", "--connect"), "far (profile, http): ready", "ours (project, http): needs_auth")

	// An expired token is kept while the issuer is down.
	expiry := regexp.MustCompile(`"expires_at_ms":\d+`)
	r.Write(credentials, expiry.ReplaceAllString(r.Read(credentials), `"expires_at_ms":1`))
	issuerIsDown.Store(true)
	r.Contains(r.Succeed("mcp", "list", "--connect"), "cannot be renewed now, and is kept")

	// It is renewed once the issuer is back. The arguments keep their order and all their digits.
	issuerIsDown.Store(false)
	const fragile = `{"b":90071992547409931,"a":1}`
	results = carryOut(r, find("far echo"), scripted.Call{Name: "mcp_far_echo", Arguments: fragile})
	rig.Equal(r, "the echo", results[1], fragile)
	tokens := issuer.State()
	rig.Equal(r, "renewals", tokens.Refreshes, 1)

	// The original fx has signed in to the project's server. Its token is renewed, and saved for it.
	const originals = "~/.fx/mcp-credentials/credentials.json"
	r.Write(originals, fmt.Sprintf(`{"version":1,"credentials":[{"server_identity":"ours","endpoint":%[1]q,
		"resource":%[1]q,"client_id":"c","access_token":"old","refresh_token":%[2]q,"expires_at_ms":1,
		"token_endpoint_auth_method":"none","token_endpoint":"%[3]s/token"}]}`, address, tokens.Refresh, issuer.URL))
	r.Must(os.Chmod(r.Path(originals), 0o600))
	r.Succeed("mcp", "remove", "far") // The issuer has one pair of tokens, which only one server may renew.
	r.Contains(r.Succeed("mcp", "list", "--connect"), "ours (project, http): ready")
	r.Contains(r.Read(originals), `"version":1`, issuer.State().Access, issuer.State().Refresh)
	r.Succeed("mcp", "add", "--transport", "http", "far", address)

	// Signing out revokes both tokens.
	rig.Equal(r, "the logout", r.Succeed("mcp", "logout", "far"), "signed out of far\n")
	rig.Equal(r, "revoked", issuer.State().Revoked, []string{tokens.Refresh, tokens.Access})
	r.Contains(r.Succeed("mcp", "list", "--connect"), "far (profile, http): needs_auth")
}

func TestAServersHeadersComeFromVariables(t *testing.T) {
	r := rig.New(t)
	address := startGuardedServer(r, "", func(q *http.Request) bool {
		return q.Header.Get("Authorization") == "Bearer token-1" &&
			q.Header.Get("X-Team") == "red" &&
			q.Header.Get("X-Literal") == "${TEAM}"
	})
	withServers(r, fmt.Sprintf(`"far": {
		"type": "http",
		"url": %q,
		"bearer_token_env": "TOKEN",
		"header_env": {"X-Team": "TEAM"},
		"headers": {"X-Literal": "${TEAM}"}
	}`, address))
	r.Setenv("TEAM", "red")

	for _, c := range []struct{ token, want string }{
		{token: "", want: `"TOKEN" is not set`},
		{token: "wrong-token", want: "check the credential"},
		{token: "token-1", want: "ready"},
	} {
		r.Setenv("TOKEN", c.token)

		list := r.Succeed("mcp", "list", "--connect")

		r.Contains(list, c.want)
		r.Lacks(list, "127.0.0.1", "wrong-token")
	}
}

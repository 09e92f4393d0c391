package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
	"time"

	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/mcpdata"
)

func TestATokenIsRenewedWhenItIsRefusedOrAboutToExpire(t *testing.T) {
	now := time.Unix(1_000_000, 0)
	login := func(refreshToken string, left time.Duration) config.Login {
		return config.Login{AccessToken: "a", RefreshToken: refreshToken, ExpiresMS: now.Add(left).UnixMilli()}
	}

	tests := []struct {
		name    string
		login   config.Login
		refused string
		want    bool
	}{
		{"fresh", login("r", time.Hour), "", false},
		{"without an expiry", config.Login{AccessToken: "a", RefreshToken: "r"}, "", false},
		{"about to expire", login("r", time.Minute), "", true},
		{"refused", login("r", time.Hour), "a", true},
		{"replaced since the refusal", login("r", time.Hour), "older", false},
		{"without a refresh token", login("", 0), "a", false},
	}
	for _, test := range tests {
		if got := needsRenewal(test.login, test.refused, now); got != test.want {
			t.Errorf("%s: got %v", test.name, got)
		}
	}
}

// noLogins is a store that is always empty.
type noLogins struct{}

func (noLogins) Get(config.Server) (config.Login, error)               { return config.Login{}, nil }
func (noLogins) Change(config.Server, func(*config.Login) error) error { return nil }
func (noLogins) Remove(config.Server) ([]config.Login, error)          { return nil, nil }

// serveDocuments starts a server that has a JSON document at each path. In a document, %[1]s stands
// for the server's address.
func serveDocuments(t *testing.T, documents map[string]string) *httptest.Server {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		document, ok := documents[r.URL.Path]
		if !ok {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, document, "http://"+r.Host) // A failed write fails the sign-in.
	}))
	t.Cleanup(site.Close)
	return site
}

func TestOnlyTheIssuersOwnMetadataCanMatchTheConfiguredIssuer(t *testing.T) {
	const (
		resourcePath = "/.well-known/oauth-protected-resource"
		issuerPath   = "/.well-known/oauth-authorization-server"
		resource     = `"resource":"%[1]s","authorization_servers":["%[1]s"]`
		endpoints    = `"authorization_endpoint":"%[1]s/a","token_endpoint":"%[1]s/t",` +
			`"code_challenge_methods_supported":["S256"]`

		opened  = "the browser was opened"
		refused = "it names another issuer than its oauth.issuer"
	)

	tests := []struct {
		name string
		// issuerSuffix follows the server's address in the setting oauth.issuer.
		issuerSuffix string
		documents    map[string]string
		want         string
	}{
		{
			name: "the issuer matches",
			documents: map[string]string{
				resourcePath: `{` + resource + `}`,
				issuerPath:   `{"issuer":"%[1]s",` + endpoints + `}`,
			},
			want: opened,
		},
		{
			name:         "only the resource's metadata names it",
			issuerSuffix: "/other",
			documents:    map[string]string{resourcePath: `{"issuer":"%[1]s/other",` + resource + `}`},
			want:         refused,
		},
	}
	for _, test := range tests {
		site := serveDocuments(t, test.documents)
		dialer := &Dialer{Transport: site.Client().Transport, Logins: noLogins{}}
		server := config.Server{
			URL:   site.URL,
			OAuth: config.OAuth{ClientID: "fx", Issuer: site.URL + test.issuerSuffix},
		}
		browser := mcpdata.Browser{
			Redirect: site.URL + "/back",
			Visit:    func(context.Context, string) (url.Values, error) { return nil, errors.New(opened) },
			Settle:   func(error) {},
		}

		flow, err := dialer.newSignIn(server, browser)
		if err != nil {
			t.Fatal(err)
		}
		err = flow.authorize(t.Context(), &http.Response{StatusCode: http.StatusUnauthorized, Body: http.NoBody})
		if err == nil || err.Error() != test.want {
			t.Errorf("%s: got %v, want %q", test.name, err, test.want)
		}
	}
}

package mcp

// This file gets, renews and revokes the OAuth tokens of remote servers. The "issuer" is the
// authorization server that a remote server names. A "sign-in" sends the person to the issuer in a
// browser, and each visit that yields a token is a "grant". A "login" is what is saved afterwards:
// the tokens, and all that is needed to renew them. "The SDK" is the MCP library for Go.

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/fx/fx/actors/model"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/mcpdata"
	"github.com/fx/fx/messages/wire"
)

const (
	// expiryMargin is how long before its expiry a token is renewed.
	expiryMargin = time.Minute

	issuerTimeout      = 15 * time.Second
	maxIssuerRedirects = 5
	maxMetadataBytes   = 1 << 20

	// maxGrants allows a sign-in its first grant, and two more for further scopes.
	maxGrants = 3
)

// ErrNeedsAuth says that a server has refused the credentials that fx has for it, if any.
var ErrNeedsAuth = errors.New(mcpdata.NeedsAuth)

// needsAuthError wraps ErrNeedsAuth with what the user can do about it.
func needsAuthError(server config.Server) error {
	advice := "it has refused the request; check the credential in its headers"
	if usesOAuth(server) {
		advice = fmt.Sprintf("sign in with `fx mcp auth %[1]s`, or /mcp auth %[1]s in the interface", server.Name)
	}
	return fmt.Errorf("MCP server %s: %w: %s", server.Name, ErrNeedsAuth, advice)
}

// usesOAuth is false for a server whose headers hold its credential, and for one that has no name
// under which to save a login, such as a local program.
func usesOAuth(server config.Server) bool {
	for name := range server.Headers {
		if strings.EqualFold(name, "authorization") {
			return false
		}
	}
	return server.Login != ""
}

// issuerClient returns the client for a server's issuer. The server chooses that address, so only
// a server on this machine may lead fx to anything that is not public.
func (d *Dialer) issuerClient(server config.Server) *http.Client {
	client := &http.Client{Transport: d.Public, Timeout: issuerTimeout, CheckRedirect: checkIssuerRedirect}

	address, err := url.Parse(server.URL)
	if err == nil && config.IsLoopback(address) {
		client.Transport = d.Transport
	}
	return client
}

// checkIssuerRedirect follows redirects only for GET, because any other request holds a secret.
func checkIssuerRedirect(_ *http.Request, via []*http.Request) error {
	if via[0].Method != http.MethodGet || len(via) > maxIssuerRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}

// accessToken returns the token to send to a server, or "". It renews one that is about to expire,
// or that equals refused, which is the token that the server has just refused, if any. The login is
// read each time, so that a sign-in or sign-out in another process counts at once.
func (d *Dialer) accessToken(ctx context.Context, server config.Server, refused string) (string, error) {
	if !usesOAuth(server) {
		return "", nil
	}

	login, err := d.Logins.Get(server)
	if err != nil || !needsRenewal(login, refused, time.Now()) {
		return login.AccessToken, err
	}

	token := login.AccessToken
	err = d.Logins.Change(server, func(saved *config.Login) error {
		// If the token differs, another request has just renewed or removed it.
		var err error
		if saved.AccessToken == login.AccessToken {
			// The issuer may retire the old refresh token, so its answer must not be lost to a cancel.
			err = d.renew(context.WithoutCancel(ctx), server, saved)
		}
		token = saved.AccessToken
		return err
	})
	return token, err
}

func needsRenewal(login config.Login, refused string, now time.Time) bool {
	if login.RefreshToken == "" {
		return false
	}

	expiresSoon := login.ExpiresMS != 0 && time.UnixMilli(login.ExpiresMS).Sub(now) <= expiryMargin
	return expiresSoon || login.AccessToken == refused
}

// renew replaces a login's tokens. It drops them if the issuer refuses, and keeps them through an
// outage.
func (d *Dialer) renew(ctx context.Context, server config.Server, login *config.Login) error {
	// Of the library's token requests, only this one can carry the resource parameter.
	request := clientcredentials.Config{
		ClientID:     login.ClientID,
		ClientSecret: cmp.Or(server.OAuth.ClientSecret, login.ClientSecret),
		TokenURL:     login.TokenURL,
		AuthStyle:    oauth2.AuthStyle(login.AuthStyle),
		EndpointParams: url.Values{
			"grant_type":    {"refresh_token"},
			"refresh_token": {login.RefreshToken},
			"resource":      {login.Resource},
		},
	}

	token, err := request.Token(context.WithValue(ctx, oauth2.HTTPClient, d.issuerClient(server)))
	if err == nil {
		storeToken(login, token)
		return nil
	}

	refusal, answered := errors.AsType[*oauth2.RetrieveError](err)
	if !answered {
		return fmt.Errorf("its sign-in cannot be renewed now, and is kept: %w", err)
	}

	// OAuth refuses a refresh token with 400 or 401. Any other status counts as an outage.
	status := refusal.Response.StatusCode
	if status != http.StatusBadRequest && status != http.StatusUnauthorized {
		return fmt.Errorf("its sign-in cannot be renewed now (HTTP %d), and is kept", status)
	}
	*login = config.Login{Scope: login.Scope}
	return nil
}

func storeToken(login *config.Login, token *oauth2.Token) {
	login.AccessToken = token.AccessToken
	login.RefreshToken = cmp.Or(token.RefreshToken, login.RefreshToken)
	// A token without an expiry has the zero time, which is negative here.
	login.ExpiresMS = max(token.Expiry.UnixMilli(), 0)
}

// SignOut removes a server's login, whether or not its issuer can be told. It reports whether
// there was a login, and whether the issuer has revoked its tokens.
func (d *Dialer) SignOut(ctx context.Context, server config.Server) (existed, revoked bool, err error) {
	removed, err := d.Logins.Remove(server)
	existed = len(removed) > 0

	revoked = existed
	for _, login := range removed {
		for _, token := range []string{login.RefreshToken, login.AccessToken} {
			if token != "" && !d.revoke(ctx, server, login, token) {
				revoked = false
			}
		}
	}
	return existed, revoked, err
}

// revoke asks the issuer to revoke one token, and reports whether it has.
func (d *Dialer) revoke(ctx context.Context, server config.Server, login config.Login, token string) bool {
	if login.RevokeURL == "" {
		return false
	}

	secret := cmp.Or(server.OAuth.ClientSecret, login.ClientSecret)
	secretInForm := oauth2.AuthStyle(login.AuthStyle) == oauth2.AuthStyleInParams

	form := url.Values{"token": {token}, "client_id": {login.ClientID}}
	if secret != "" && secretInForm {
		form.Set("client_secret", secret)
	}

	request, err := http.NewRequestWithContext(ctx, http.MethodPost, login.RevokeURL, strings.NewReader(form.Encode()))
	if err != nil {
		return false
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if secret != "" && !secretInForm {
		request.SetBasicAuth(url.QueryEscape(login.ClientID), url.QueryEscape(secret))
	}

	response, err := d.issuerClient(server).Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()

	return isSuccess(response)
}

// SignIn takes a person through a server's sign-in. It returns once a login is saved. If the
// server refused to connect without one, it has by then accepted the new token. Otherwise the token
// is first tried by a later request.
func (d *Dialer) SignIn(ctx context.Context, server config.Server, browser mcpdata.Browser) error {
	if !usesOAuth(server) {
		const format = "MCP server %s has no sign-in: it is a local program, or its headers hold its credential"
		return fmt.Errorf(format, server.Name)
	}

	flow, err := d.newSignIn(server, browser)
	if err != nil {
		return err
	}

	authorize := func(refusal *http.Response) error { return flow.authorize(ctx, refusal) }
	conn, err := d.connect(ctx, server, dialOptions{authorize: authorize})
	if err != nil {
		return err
	}
	defer conn.close()

	if flow.grants > 0 {
		return nil
	}

	// Nothing was refused: the server refuses only calls, or the user wants another account.
	// The SDK starts a grant only from a refusal, so one is made up. It carries the challenge that
	// was saved when the server last asked for more scopes.
	refusal := &http.Response{StatusCode: http.StatusUnauthorized, Header: http.Header{}, Body: http.NoBody}
	if flow.previous.Challenge != "" {
		refusal.Header.Set("WWW-Authenticate", flow.previous.Challenge)
	}
	if err := authorize(refusal); err != nil {
		return conn.explain(err)
	}
	return nil
}

// signIn is the state of one sign-in, in which the server may ask for more than one grant.
type signIn struct {
	server  config.Server
	browser mcpdata.Browser
	logins  Logins
	handler *auth.AuthorizationCodeHandler
	issuer  *issuerRecorder

	// previous is the login that this one replaces.
	previous config.Login
	// grants counts the times that the person has been sent to the issuer.
	grants int
	// resource is what the latest grant was asked for. A renewal must name it again.
	resource string
}

func (d *Dialer) newSignIn(server config.Server, browser mcpdata.Browser) (*signIn, error) {
	previous, err := d.Logins.Get(server)
	if err != nil {
		return nil, err
	}

	client := d.issuerClient(server)
	issuer := &issuerRecorder{next: client.Transport}
	client.Transport = issuer

	flow := &signIn{server: server, browser: browser, logins: d.Logins, issuer: issuer, previous: previous}
	flow.handler, err = auth.NewAuthorizationCodeHandler(flow.handlerConfig(client))
	return flow, err
}

func (s *signIn) handlerConfig(client *http.Client) *auth.AuthorizationCodeHandlerConfig {
	handler := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL:              s.browser.Redirect,
		Client:                   client,
		RequestRefreshToken:      true,
		AcceptUnadvertisedIss:    true,
		AuthorizationCodeFetcher: s.fetchCode,
		NewTokenSource:           s.saveLogin,
		ScopeFilter:              s.chooseScopes,
	}

	// A client that the user has registered is used alone. Otherwise fx registers itself.
	settings := s.server.OAuth
	if settings.ClientID != "" {
		handler.PreregisteredClient = &oauthex.ClientCredentials{ClientID: settings.ClientID}
		if settings.ClientSecret != "" {
			handler.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: settings.ClientSecret}
		}
		return handler
	}

	if settings.ClientMetadataURL != "" {
		handler.ClientIDMetadataDocumentConfig = &auth.ClientIDMetadataDocumentConfig{URL: settings.ClientMetadataURL}
	}
	handler.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{
		Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName:              model.App,
			ApplicationType:         "native",
			RedirectURIs:            []string{s.browser.Redirect},
			GrantTypes:              []string{"authorization_code", "refresh_token"},
			ResponseTypes:           []string{"code"},
			TokenEndpointAuthMethod: "none",
		},
	}
	return handler
}

// chooseScopes returns the scopes to ask for, given those that the server wants.
func (s *signIn) chooseScopes(wanted []string) []string {
	// A saved challenge means that the previous login lacked a scope. The new one must not lose the
	// scopes that it had.
	if s.previous.Challenge != "" {
		scopes := append(strings.Fields(s.previous.Scope), wanted...)
		slices.Sort(scopes)
		return slices.Compact(scopes)
	}

	// The scopes in the settings apply to the first grant. A later one is for what the server missed.
	if s.grants == 1 && s.server.OAuth.Scopes != nil {
		return slices.Clone(s.server.OAuth.Scopes)
	}
	return wanted
}

// authorize gets one grant in answer to a refusal, and saves it.
func (s *signIn) authorize(ctx context.Context, refusal *http.Response) error {
	s.grants++
	if s.grants > maxGrants {
		return errors.New("it keeps refusing what it was granted")
	}

	// The SDK takes the resource from the URL of the refused request. This one is never sent.
	resource := cmp.Or(s.server.OAuth.Resource, s.server.URL)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, resource, nil)
	if err == nil {
		err = s.handler.Authorize(ctx, request, refusal)
	}

	// The text of this error has the issuer's whole answer, which may hold a secret.
	if exchange, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		err = fmt.Errorf("its issuer gave no token (HTTP %d %.40s)", exchange.Response.StatusCode, exchange.ErrorCode)
	}

	// This tells the person how the grant has ended. A nil error means success.
	s.browser.Settle(err)
	return err
}

// fetchCode sends the person to the issuer, and returns what the browser brings back.
func (s *signIn) fetchCode(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
	want := s.server.OAuth.Issuer
	if want != "" && strings.TrimSuffix(want, "/") != strings.TrimSuffix(s.issuer.metadata.Issuer, "/") {
		return nil, errors.New("it names another issuer than its oauth.issuer")
	}

	address, err := url.Parse(args.URL)
	if err != nil {
		return nil, err
	}
	s.resource = address.Query().Get("resource")

	answer, err := s.browser.Visit(ctx, args.URL)
	if err != nil {
		return nil, err
	}
	return &auth.AuthorizationResult{Code: answer.Get("code"), State: answer.Get("state"), Iss: answer.Get("iss")}, nil
}

// saveLogin saves a new token, with all that is needed to renew and revoke it.
func (s *signIn) saveLogin(
	_ context.Context, client *oauth2.Config, token *oauth2.Token,
) (oauth2.TokenSource, error) {
	login := config.Login{
		ClientID:  client.ClientID,
		AuthStyle: int(client.Endpoint.AuthStyle),
		TokenURL:  client.Endpoint.TokenURL,
		RevokeURL: s.issuer.metadata.RevocationEndpoint,
		Resource:  s.resource,
		Scope:     strings.Join(client.Scopes, " "),
	}
	storeToken(&login, token)

	// The secret of a client that the user has registered stays in its environment variable.
	if s.server.OAuth.ClientID == "" {
		login.ClientSecret = client.ClientSecret
	}

	err := s.logins.Change(s.server, func(saved *config.Login) error {
		*saved = login
		return nil
	})
	return oauth2.StaticTokenSource(token), err
}

// issuerRecorder reads an issuer's metadata on its way to the SDK, which does not pass it on. The
// SDK's last GET before it asks for a grant is always for that document. If that request fails, the
// SDK guesses the issuer's endpoints, and metadata is empty.
type issuerRecorder struct {
	next     http.RoundTripper
	metadata issuerMetadata
}

type issuerMetadata struct {
	Issuer             string `json:"issuer"`
	RevocationEndpoint string `json:"revocation_endpoint"`
}

func (r *issuerRecorder) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodGet {
		return r.next.RoundTrip(request)
	}

	// If the issuer has no metadata, the server's own document, which came before, must not count.
	r.metadata = issuerMetadata{}

	response, err := r.next.RoundTrip(request)
	if err != nil || response.StatusCode != http.StatusOK {
		return response, err
	}
	defer response.Body.Close()

	document, err := io.ReadAll(io.LimitReader(response.Body, maxMetadataBytes))
	if err != nil {
		return nil, err
	}
	_ = wire.Unmarshal(document, &r.metadata) // The SDK reports a malformed document.

	replayed := *response
	replayed.Body = io.NopCloser(bytes.NewReader(document))
	return &replayed, nil
}

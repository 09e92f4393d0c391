package model

import (
	"context"
	"errors"
	"net/http"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
)

// App is what fx calls itself on the wire.
const App = "fx-go"

// Session is a sign-in, whose token has to be renewed. Its method may block.
type Session interface {
	// Token returns a current one. If that would be the one that was refused, it is renewed first.
	Token(ctx context.Context, refused string) (config.Credential, error)
}

// send sends a request with the credential, and once more after renewing a token that was refused.
// It changes the client, which must be a copy.
func (c *Client) send(request *http.Request) (*http.Response, *Failure) {
	if c.Session == nil {
		return c.sendOnce(request)
	}
	for refused := ""; ; refused = c.Credential.Secret {
		credential, err := c.Session.Token(request.Context(), refused)
		if err != nil {
			return nil, c.explain(sessionFailure(err))
		}
		c.Credential = credential
		attempt := request.Clone(request.Context())
		if request.GetBody != nil {
			attempt.Body, _ = request.GetBody()
		}
		response, failure := c.sendOnce(attempt)
		if failure == nil || failure.Status != http.StatusUnauthorized || refused != "" {
			return response, failure
		}
	}
}

// sessionFailure tells an outage of the issuer from a sign-in that is over.
func sessionFailure(err error) *Failure {
	if coded, ok := errors.AsType[*messages.Error](err); ok && coded.Code != "ProviderUnreachable" {
		return &Failure{Cause: SignedOut, Message: coded.Message}
	}
	return &Failure{Cause: Unreachable, Message: err.Error()}
}

// identify adds the headers that say who is asking. Without a secret, as when a host adds
// it, none of those that belong to one is sent.
func (c *Client) identify(request *http.Request) *Failure {
	set, key, name := request.Header.Set, c.Credential, c.Connection.Name
	set("User-Agent", c.UserAgent)
	if c.Connection.Protocol == config.AnthropicProtocol {
		set("anthropic-version", "2023-06-01")
	}
	switch name {
	case config.Codex:
		set("originator", App)
	case config.Grok:
		set("x-grok-client-identifier", App)
		if c.Version != nil {
			version, err := c.Version(request.Context(), request.Method == http.MethodGet)
			if err != nil {
				return &Failure{Cause: Unreachable, Message: err.Error()}
			}
			set("x-grok-client-version", version)
		}
	}
	if key.Secret == "" {
		return nil
	} else if c.Connection.KeyHeader != "" {
		set(c.Connection.KeyHeader, key.Secret)
		return nil
	}
	set("Authorization", "Bearer "+key.Secret)
	switch {
	case name == config.Gateway && key.Team != "":
		set("x-vercel-ai-gateway-team", key.Team)
	case name == config.Codex:
		set("chatgpt-account-id", key.Account)
	case name == config.Grok && request.Method == http.MethodGet:
		set("X-XAI-Token-Auth", "xai-grok-cli")
		set("x-userid", key.Account)
	case name == config.Grok:
		set("X-XAI-Token-Auth", "xai-grok-cli")
		set("x-authenticateresponse", "authenticate-response")
		set("x-grok-user-id", key.Account)
	}
	return nil
}

// refusal stands for the body of a 401, which tends to quote the key.
func (c *Client) refusal() string {
	switch name := c.Connection.Name; {
	case c.Credential.Source == config.HostManaged:
		return "the request was refused; with FX_AUTH_MODE=host-managed, the host must add the credential"
	case c.Session != nil:
		return "the sign-in was refused, also after renewing it; run `" + config.SignInCommand(name) + "`"
	case c.Credential.Secret != "":
		return "the key in " + c.Credential.Source + " was refused; check that it is current"
	}
	return `the server wants a key; give the provider "auth": {"type": "bearer", "env": "VARIABLE"}`
}

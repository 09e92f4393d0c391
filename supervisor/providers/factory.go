// Package providers joins model providers, MCP servers and skills to what they need of this
// machine: credentials, caches, the network and processes. It is not an API.
//
// It has two kinds of user. Package supervisor builds a conversation's clients with
// [Factory.Client] and [Factory.ServerDialer]. Commands such as `fx models` and `fx mcp` have no
// conversation, and use [Factory.Provider] and [Factory.Servers]. Those return only plain data
// and errors, so that no command has to import a package of the engine.
package providers

import (
	"net/http"

	"go.uber.org/zap"

	"github.com/fx/fx/actors/model"
	"github.com/fx/fx/actors/model/anthropic"
	"github.com/fx/fx/actors/model/chat"
	"github.com/fx/fx/actors/model/gateway"
	"github.com/fx/fx/actors/model/responses"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/storage"
	"github.com/fx/fx/storage/credentials"
	"github.com/fx/fx/storage/modelcache"
)

// Factory makes the clients of providers and MCP servers. Any goroutine may use it.
type Factory struct {
	Env       storage.Environment
	Transport http.RoundTripper
	UserAgent string
	// Profile is the folder for caches. If it is empty, nothing is cached.
	Profile string
}

// UserAgent returns what a version of fx calls itself in HTTP requests.
func UserAgent(version string) string {
	return model.App + "/" + version
}

// IsSubscription reports whether a provider is paid for by subscription. Such a provider has a
// sign-in rather than a key, no prices, and only the models that its catalog lists.
func IsSubscription(provider string) bool {
	return provider == config.Codex || provider == config.Grok
}

// Client returns a client that has no protocol yet. Source is the credential_source setting.
//
// The client is never nil. An error says that no credential was found, and the client can then
// still ask for what is public.
func (f Factory) Client(connection config.Connection, source string) (*model.Client, error) {
	credential, err := credentials.Find(connection, source, f.Env)
	client := &model.Client{
		Connection: connection,
		Credential: credential,
		Transport:  f.Transport,
		UserAgent:  f.UserAgent,
		Log:        zap.NewNop(),
	}

	// A local server's catalog is not cached, because it comes at once and changes often.
	if f.Profile != "" && !connection.Local() {
		client.Cache = modelcache.CatalogOf(f.Profile, connection, credential)
	}
	if err != nil {
		return client, err
	}

	switch {
	case len(connection.KeyCommand) > 0:
		client.TokenSource = f.sharedTokenCommand(connection)
	case credentials.Renewable(credential):
		client.TokenSource = f.SignIn(connection.Name)
	}

	// A subscription's requests name a version of its vendor's own client, which is looked up.
	if client.TokenSource != nil && IsSubscription(connection.Name) {
		version := &modelcache.Version{
			Provider:  connection.Name,
			Profile:   f.Profile,
			UserAgent: f.UserAgent,
			Env:       f.Env,
			Transport: f.Transport,
		}
		client.Version = version.Get
	}
	return client, nil
}

// ProtocolOf returns the protocol of a connection. It gives that the conversation's id where
// the provider uses it for caching.
func ProtocolOf(connection config.Connection, conversationID string) model.Protocol {
	switch connection.Protocol {
	case config.GatewayProtocol:
		return gateway.Protocol{URL: connection.URL, ConversationID: conversationID}
	case config.ResponsesProtocol:
		return responses.Protocol{Connection: connection, ConversationID: conversationID}
	case config.AnthropicProtocol:
		return anthropic.Protocol{Connection: connection}
	default:
		return chat.Protocol{Connection: connection}
	}
}

// SignIn returns the sign-in to a built-in provider.
func (f Factory) SignIn(provider string) *credentials.SignIn {
	return credentials.NewSignIn(provider, f.Env, f.Transport, f.UserAgent)
}

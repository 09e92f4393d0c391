package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"go.uber.org/zap"

	"github.com/fx/fx/actors/conversation"
	"github.com/fx/fx/actors/model"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/storage"
	"github.com/fx/fx/storage/credentials"
	"github.com/fx/fx/storage/settings"
	"github.com/fx/fx/storage/usage"
	"github.com/fx/fx/supervisor/providers"
)

// loader makes a conversation's configuration from the user's files, when it is opened and
// whenever the user changes something. It implements conversation.Loader.
type loader struct {
	options        Options
	env            storage.Environment
	paths          config.Paths
	conversationID string
	// transport is shared by every provider that the conversation uses.
	transport http.RoundTripper
	log       *zap.Logger
	// bill counts the requests of every client that the loader has made.
	bill providers.Bill

	// confine applies the sandbox setting to later commands. It is nil if there are no commands.
	confine func(config.Settings) error
	// loadServers is nil if there can be no MCP servers.
	loadServers func() ([]config.Server, []string, error)

	// mu is held for the whole of Load.
	mu sync.Mutex
	// lastGood is the settings from the last time that they could be read. It is first set when the
	// conversation is opened, so Load never finds it nil.
	lastGood *settings.Loaded
}

func (l *loader) read() (*settings.Loaded, error) {
	if document := l.options.Host.Settings; document != nil {
		return settings.Parse(document, l.paths.Workspace)
	}
	return settings.Load(l.paths.Profile, l.paths.Workspace)
}

// Load implements conversation.Loader.
func (l *loader) Load(current conversation.Config, choice config.Choice) (conversation.Config, error) {
	l.mu.Lock()
	defer l.mu.Unlock()

	// The choice is what the user has just picked, such as a model or a stricter permission mode. A
	// broken file must not block that, so it is applied to the last settings that could be read.
	// Without a choice, reading the files was the whole request, and it fails.
	loaded, err := l.read()
	if err == nil {
		l.lastGood = loaded
	} else if choice == (config.Choice{}) {
		return conversation.Config{}, err
	}
	loaded = l.lastGood

	flags := withChoice(l.options.flags(), current, choice)
	if err := loaded.Resolve(l.env, flags, nil); err != nil {
		return conversation.Config{}, err
	}

	// Only a switch to a provider must find a credential.
	need := requireCredential
	if choice.Provider == "" {
		need = allowSignedOut
	}
	next, err := l.configOf(loaded, flags, need)
	if err != nil {
		return conversation.Config{}, err
	}

	was := current.Settings
	// A binding is a fingerprint of where a connection sends requests. If the provider's entry in
	// the settings has been pointed elsewhere, the old connection stays. Only the user's choice of
	// a provider sends the conversation to another server.
	if choice.Provider == "" && next.Settings.Connection.Binding() != was.Connection.Binding() {
		next.Settings.Connection = was.Connection
		next.Client = current.Client
	}

	sandboxChanged := next.Settings.Sandbox != was.Sandbox || !slices.Equal(next.Settings.Directories, was.Directories)
	if sandboxChanged && l.confine != nil {
		_ = l.confine(next.Settings) // Each command says why it is refused.
	}
	return next, nil
}

// withChoice pins the current model and mode unless the choice names others. Without that, a
// conversation would follow whatever another fx has saved meanwhile.
func withChoice(flags settings.Flags, current conversation.Config, choice config.Choice) settings.Flags {
	was := current.Settings

	flags.Mode = cmp.Or(choice.Mode, was.Mode)
	flags.ReadOnly = *cmp.Or(choice.ReadOnly, &was.ReadOnly)

	flags.Provider = cmp.Or(choice.Provider, was.Connection.Name)
	flags.Model = choice.Model
	flags.Effort = choice.Effort
	flags.Fast = choice.Fast

	// Another provider starts from its own saved model. With the same one, an empty effort is pinned
	// as "auto", since an empty flag would let the settings choose.
	if flags.Provider == was.Connection.Name {
		flags.Model = cmp.Or(flags.Model, was.Model.ID)
		flags.Effort = cmp.Or(flags.Effort, was.Model.Effort, "auto")
		flags.Fast = cmp.Or(flags.Fast, &was.Model.Fast)
	}
	return flags
}

// credentialNeed says whether a configuration may lack its provider's credential.
type credentialNeed int

const (
	requireCredential credentialNeed = iota
	// allowSignedOut is for a conversation whose user has signed out since it was opened. Its
	// requests fail, so that the credential which was removed is not used again.
	allowSignedOut
)

// configOf makes a configuration from settings on which Resolve has been called with the same flags.
func (l *loader) configOf(loaded *settings.Loaded, flags settings.Flags, need credentialNeed) (conversation.Config, error) {
	client, err := l.clientOf(loaded, need)
	if err != nil {
		return conversation.Config{}, err
	}

	if loaded.Model.ID == "" {
		const format = "no model is chosen for provider %[1]s; add --model ID, or save one with: " +
			"fx provider %[1]s ID. To list them: fx models --provider %[1]s"
		message := fmt.Sprintf(format, loaded.Connection.Name)
		return conversation.Config{}, &messages.Error{Code: messages.CodeMissingModel, Message: message}
	}

	next := conversation.Config{
		Settings: loaded.Settings,
		Client:   *client,
		Secrets:  append(credentials.AllSecrets(loaded, l.env), client.Credential.Secret),
	}
	if flags.MaxTokensTotal != nil {
		next.TokenCap = *flags.MaxTokensTotal
	}
	return next, nil
}

func (l *loader) clientOf(loaded *settings.Loaded, need credentialNeed) (*model.Client, error) {
	connection := loaded.Connection

	// An ephemeral conversation must leave nothing on this machine, so its factory is not told of ~/.fx.
	// Then no caches are kept and no usage is recorded.
	factory := providers.Factory{Env: l.env, Transport: l.transport, UserAgent: userAgent}
	if !l.options.ephemeral() {
		factory.Profile = l.paths.Profile
	}

	// The factory returns a client even with an error, which says that it found no credential.
	client, err := factory.Client(connection, loaded.CredentialSource)
	if err != nil {
		coded, ok := errors.AsType[*messages.Error](err)
		if !ok || coded.Code != messages.CodeMissingCredentials || need == requireCredential {
			return nil, err
		}
		client.TokenSource = signedOut{err}
	}

	client.Log = l.log
	client.Protocol = providers.ProtocolOf(connection, l.conversationID)

	prices := providers.NewPriceList(client)
	client.Price = prices.Fetch
	client.OnUsage = func(id string, used messages.Usage) {
		l.bill.Add(prices, id, used)
		usage.Add(factory.Profile, usage.Entry{Provider: connection.Name, Model: id, Usage: used})
	}
	return client, nil
}

// signedOut is the model.TokenSource of a provider that has no credential. It fails every request.
type signedOut struct{ err error }

func (s signedOut) Token(context.Context, string) (config.Credential, error) {
	return config.Credential{}, s.err
}

// LoadServers implements conversation.Loader.
func (l *loader) LoadServers() ([]config.Server, []string, error) {
	if l.loadServers == nil {
		return nil, nil, nil
	}
	return l.loadServers()
}

// Secrets implements conversation.Loader.
func (l *loader) Secrets() []string { return credentials.StoredSecrets(l.env) }

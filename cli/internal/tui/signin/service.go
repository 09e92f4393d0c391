package signin

import (
	"context"

	"github.com/fx/fx/messages/config"
)

// Service is the user's providers and credentials. Any goroutine may call it, and it may block.
type Service interface {
	// List returns the providers, in the order to show them.
	List() ([]Provider, error)
	// Add saves a Chat Completions server. The key may be empty.
	Add(address, key string) (Provider, error)
	// StoreKey saves a key, unless the provider refuses it. If the provider could not be asked,
	// the key is saved and unchecked says why.
	StoreKey(ctx context.Context, provider, key string) (unchecked, err error)
	// Models returns the models that a provider lists.
	Models(ctx context.Context, provider string) ([]config.ModelInfo, error)
	// Select saves the choice of a provider, and returns the model that it will use.
	Select(ctx context.Context, provider string) (model string, err error)

	// SignIn returns once the sign-in is saved.
	SignIn(ctx context.Context, provider string, invite Invite) error
	// SignOut returns at least one line about what it has done. If the active provider can no
	// longer be used, movedTo is the one that has been selected in its place.
	SignOut(ctx context.Context, provider, active string) (lines []string, movedTo string, err error)

	// UseSource chooses where Vercel's AI Gateway gets its credential. With an empty source, fx
	// chooses.
	UseSource(source string) error
	// Teams lists the teams of the Vercel user who is signed in, and UseTeam chooses one.
	Teams(context.Context) ([]Team, error)
	UseTeam(Team) error
}

// Invite asks the user to open an address in a browser, with a notice beside it. If the browser
// cannot reach fx afterwards, as over ssh, the user pastes the address of its last page into the
// input field, and that is sent on pasted. The channel may be nil, and otherwise must have room for one
// value.
type Invite func(address, notice string, pasted chan<- string)

// Provider is a service or a server that runs models.
type Provider struct {
	Name string
	// Address is empty if one of the provider's environment variables is bad.
	Address string
	// Model is the model that the provider would use, if any.
	Model string
	// TakesKey says that the provider is used with an API key.
	TakesKey bool
	// KeyVariable is the environment variable in which its key was found, if any.
	KeyVariable string
	// Connected says that it has a credential, or needs none.
	Connected bool
	// Problem says why its variables or its saved credential cannot be used. It is usually empty.
	Problem string
	// Sources are set only for Vercel's AI Gateway.
	Sources []Source
}

// Source is a place that the Gateway's credential may come from.
type Source struct {
	// Name is its name in the settings.
	Name string
	// Problem says why the source cannot be checked. It is usually empty.
	Problem string
	// Connected says that the source has a credential.
	Connected bool
	// Chosen says that the settings name this source.
	Chosen bool
}

// Team is one of a Vercel user's teams.
type Team struct {
	ID   string
	Slug string
	Name string
}

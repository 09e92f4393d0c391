//go:build linux || darwin

package native

import (
	"cmp"
	"context"

	"github.com/fx/fx/cli/internal/accounts"
	"github.com/fx/fx/cli/internal/tui/signin"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/wire"
	"github.com/fx/fx/storage"
	"github.com/fx/fx/storage/credentials"
	"github.com/fx/fx/storage/settings"
)

// providers implements signin.Service, through which /provider and /logout reach the user's providers
// and credentials. A provider is a service or a server that runs models.
type providers struct {
	accounts accounts.Accounts
	env      storage.Environment
}

// List puts first the providers whose key was found, since the list is longer than what is shown at
// once.
func (p providers) List() ([]signin.Provider, error) {
	loaded, err := p.accounts.Load()
	if err != nil {
		return nil, err
	}

	var withKey, others []signin.Provider
	for _, name := range loaded.ProviderNames() {
		provider := p.describe(loaded, name)
		if provider.TakesKey && provider.Connected {
			withKey = append(withKey, provider)
		} else {
			others = append(others, provider)
		}
	}
	return append(withKey, others...), nil
}

// describe returns the state of one provider. If one of its environment variables is bad, the
// result has a problem and no address.
func (p providers) describe(loaded *settings.Loaded, name string) signin.Provider {
	connection, err := loaded.Connect(name, p.env)
	if err != nil {
		return signin.Provider{Name: name, Problem: err.Error()}
	}

	provider := signin.Provider{
		Name:     name,
		Address:  connection.URL,
		Model:    loaded.ModelOf(name),
		TakesKey: connection.KeyVariable != "",
	}
	provider.KeyVariable = credentials.VariableInUse(connection, p.env)
	if len(connection.KeyCommand) > 0 {
		// The key comes from a command, which is not run until a request needs it.
		provider.Connected = true
		return provider
	}

	provider.Connected, provider.Problem = checkCredential(credentials.Find(connection, loaded.CredentialSource, p.env))
	// Vercel's AI Gateway has several sources for its credential, unless FX_AUTH_MODE says that
	// whatever runs fx (the host) supplies it, in which case CheckOwnsCredentials returns an error.
	if name == config.Gateway && p.accounts.CheckOwnsCredentials() == nil {
		provider.Sources = p.sources(connection, loaded.CredentialSource)
	}
	return provider
}

// sources returns the state of each place that the Gateway's credential may come from. Chosen is
// the one that the settings name, if any.
func (p providers) sources(gateway config.Connection, chosen string) []signin.Source {
	names := []string{credentials.FromLogin, credentials.FromStoredKey, "ai_gateway_api_key", "vercel_oidc_token"}

	var sources []signin.Source
	for _, name := range names {
		connected, problem := checkCredential(credentials.FromSource(gateway, name, p.env))
		sources = append(sources, signin.Source{
			Name:      name,
			Connected: connected,
			Problem:   problem,
			Chosen:    name == chosen,
		})
	}
	return sources
}

// checkCredential tells a credential that is absent from one that cannot be checked.
func checkCredential(found config.Credential, err error) (connected bool, problem string) {
	switch {
	case err == nil:
		needsNoSecret := found.Source == "" || found.Source == config.HostManaged
		return needsNoSecret || found.Secret != "", ""
	case wire.Coded(err).Code == messages.CodeMissingCredentials:
		return false, ""
	}
	return false, err.Error()
}

func (p providers) Add(address, key string) (signin.Provider, error) {
	paths := p.accounts.Paths

	name, err := settings.AddProvider(paths.Profile, paths.Workspace, address, key != "")
	if err == nil && key != "" {
		_, err = p.StoreKey(context.Background(), name, key)
	}
	return signin.Provider{Name: name}, err
}

func (p providers) StoreKey(ctx context.Context, provider, key string) (unchecked, err error) {
	return p.accounts.StoreKey(ctx, provider, key)
}

func (p providers) Models(ctx context.Context, provider string) ([]config.ModelInfo, error) {
	return p.accounts.Models(ctx, provider)
}

func (p providers) Select(ctx context.Context, provider string) (string, error) {
	return p.accounts.Select(ctx, provider)
}

func (p providers) SignIn(ctx context.Context, provider string, invite signin.Invite) error {
	// There is no signing in if a host manages the credentials.
	if err := p.accounts.CheckOwnsCredentials(); err != nil {
		return err
	}

	pasted := make(chan string, 1)
	show := func(invitation credentials.Invitation) {
		invite(invitation.URL, cmp.Or(invitation.Notice, "It should show the code "+invitation.Code), pasted)
		p.accounts.Browse(invitation.URL)
	}
	return p.accounts.SignIn(provider).Start(ctx, show, pasted)
}

func (p providers) SignOut(ctx context.Context, provider, active string) ([]string, string, error) {
	return p.accounts.Logout(ctx, provider, active)
}

func (p providers) UseSource(source string) error {
	return p.accounts.SavePreference(source, "credential_source")
}

func (p providers) Teams(ctx context.Context) ([]signin.Team, error) {
	found, err := p.accounts.SignIn(config.Gateway).Teams(ctx)

	var teams []signin.Team
	for _, team := range found {
		teams = append(teams, signin.Team(team))
	}
	return teams, err
}

func (p providers) UseTeam(team signin.Team) error {
	return p.accounts.SignIn(config.Gateway).UseTeam(credentials.Team(team))
}

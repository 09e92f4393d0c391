//go:build linux || darwin

package interactive

import (
	"context"
	"errors"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/fx/fx/actors/model"
	"github.com/fx/fx/cli/repl"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/storage/credentials"
	"github.com/fx/fx/storage/settings"
	"github.com/fx/fx/supervisor"
)

const catalogTime = 20 * time.Second

func (h *host) connect(name string) (*settings.Loaded, config.Connection, error) {
	loaded, err := h.load()
	if err != nil {
		return nil, config.Connection{}, err
	}
	connection, err := loaded.Connect(name, h.env)
	return loaded, connection, err
}

func (h *host) Providers() (providers []repl.Provider, err error) {
	loaded, gateway, err := h.connect(config.Gateway)
	if err != nil {
		return nil, err
	}
	for _, connection := range append([]config.Connection{gateway}, loaded.Connections()...) {
		if !slices.ContainsFunc(providers, func(p repl.Provider) bool { return p.Name == connection.Name }) {
			_, missing := credentials.Find(connection, loaded.CredentialSource, h.env)
			providers = append(providers, repl.Provider{
				Name: connection.Name, Address: connection.URL, Model: loaded.ModelOf(connection.Name),
				TakesKey: connection.Name == config.Gateway || connection.KeyVariable != "", HasKey: missing == nil,
			})
		}
	}
	return providers, nil
}

func (h *host) AddProvider(address, key string) (repl.Provider, error) {
	name, err := settings.AddProvider(h.place.Profile, h.place.Workspace, address, key != "")
	if err == nil && key != "" {
		err = h.StoreKey(name, key)
	}
	return repl.Provider{Name: name}, err
}

func (h *host) StoreKey(provider, key string) error {
	loaded, connection, err := h.connect(provider)
	if err == nil {
		err = credentials.Store(connection, h.env, key)
	}
	if err != nil {
		return err
	}
	if found, err := credentials.Find(connection, loaded.CredentialSource, h.env); err != nil {
		return err
	} else if found.Secret != key {
		return errors.New("it is saved, but " + found.Source + " is set and comes first; unset that, and start fx again")
	}
	return nil
}

// Models asks a configured server for its list too, if the settings have none: the user has
// just asked for it.
func (h *host) Models(ctx context.Context, provider string) ([]config.ModelInfo, error) {
	loaded, connection, err := h.connect(provider)
	if err != nil {
		return nil, err
	}
	if connection.CatalogURL == "" && len(connection.Models) == 0 {
		connection.CatalogURL = connection.URL + "/models"
	}
	ctx, cancel := context.WithTimeout(ctx, catalogTime)
	defer cancel()
	credential, _ := credentials.Find(connection, loaded.CredentialSource, h.env) // a catalog may be public
	transport := model.NewTransport(connection.CatalogURL)
	defer transport.CloseIdleConnections()
	client := model.Client{Connection: connection, Credential: credential, Transport: transport, UserAgent: "fx-go/" + supervisor.Version, Log: zap.NewNop()}
	models, refused, err := client.Catalog(ctx)
	if err == nil && refused {
		err = errors.New("the provider refused the key; in /provider, Tab takes another")
	}
	return models, err
}

// Package status has `fx status`, `fx doctor` and `fx models`. They report on what a run in the
// current folder would use, and change no setting.
package status

import (
	"cmp"
	"os"

	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/storage"
	"github.com/fx/fx/storage/credentials"
	"github.com/fx/fx/storage/settings"
)

// flags are those that all of these commands take.
type flags struct {
	JSON     bool   `name:"json" help:"Print one JSON object."`
	Provider string `placeholder:"NAME" help:"Report on this provider instead of the selected one."`
}

// setup is what a run in the current folder would use.
type setup struct {
	env   storage.Environment
	paths config.Paths

	// settings are the defaults if settingsErr is set, so that doctor can check the rest.
	settings    *settings.Loaded
	settingsErr error

	credential config.Credential
	// credentialErr says why there is no credential, although the provider needs one.
	credentialErr error
	// connects says that the credential is about to be tried.
	connects bool
}

// loadSetup reads the settings and finds the credential. If provider is not empty, it replaces the
// selected one. Failures are recorded in the result.
func loadSetup(global settings.Flags, provider string) setup {
	s := setup{env: os.Environ()}

	global.Provider = provider
	s.settingsErr = s.loadSettings(global)
	if s.settingsErr != nil {
		s.settings = settings.Defaults()
		_ = s.settings.Resolve(nil, settings.Flags{}, nil) // The defaults are valid.
	}

	s.credential, s.credentialErr = credentials.Find(s.connection(), s.settings.CredentialSource, s.env)
	return s
}

func (s *setup) loadSettings(flags settings.Flags) error {
	var err error
	s.paths, err = s.env.Paths("")
	if err != nil {
		return err
	}
	s.settings, err = settings.Load(s.paths.Profile, s.paths.Workspace)
	if err != nil {
		return err
	}
	// Resolve applies the environment and the flags. The nil says that no conversation is resumed.
	return s.settings.Resolve(s.env, flags, nil)
}

func (s setup) printDiagnostics(command string) {
	for _, diagnostic := range s.settings.Diagnostics {
		output.Complain(command, diagnostic)
	}
}

// connection returns the name, address and other settings of the provider that is reported on.
func (s setup) connection() config.Connection {
	return s.settings.Connection
}

// modelSource returns the provider's name for the JSON. It is empty for the default provider,
// Vercel's AI Gateway.
func (s setup) modelSource() string {
	if s.connection().Name == config.Gateway {
		return ""
	}
	return s.connection().Name
}

// auth says where the credential comes from, or that it is "missing", or that "none" is needed.
func (s setup) auth() string {
	if s.credentialErr != nil {
		return "missing"
	}
	return cmp.Or(s.credential.Source, "none")
}

func (s setup) authExpired() bool {
	return s.credentialErr == nil && credentials.Expired(s.credential)
}

package status

// This file has the checks of `fx doctor` that are about providers and their credentials.

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/storage/credentials"
	"github.com/fx/fx/supervisor/providers"
)

// checkAuth checks that the selected provider has a credential. It sends no request.
func checkAuth(s setup) finding {
	switch {
	case s.settingsErr != nil:
		return warning("not checked, because the settings are unusable")
	case s.credentialErr != nil:
		return failed(s.credentialErr.Error())
	case s.authExpired():
		return warning(s.credential.Source + " has expired, and is renewed at the next request")
	case len(s.connection().KeyCommand) > 0:
		return checkAuthCommand(s)
	case s.credential.Source == "":
		return passed(s.connection().Name + " takes no key")
	case s.connects:
		return passed(s.credential.Source + " is set")
	}
	return passed(s.credential.Source + " is set (not tried)")
}

// checkAuthCommand is for a provider whose token is printed by a program. It looks for the program,
// but does not run it, since doctor changes nothing.
func checkAuthCommand(s setup) finding {
	words := s.connection().KeyCommand
	path, err := providers.Factory{Env: s.env}.Program(words).Find()
	if err != nil {
		const detail = `the auth command %s %v; install it, or correct "auth" in the settings`
		return failed(fmt.Sprintf(detail, words[0], err))
	}
	if s.connects {
		return passed("the token comes from " + path)
	}
	return passed("the token comes from " + path + " (not run)")
}

// checkOtherProviders reports on the providers that are not selected: which have a key in the
// environment, and which cannot work as they are set up. It returns false if there is nothing to
// report.
func checkOtherProviders(s setup) (finding, bool) {
	status := severityOK
	var details []string

	for _, name := range s.settings.ProviderNames() {
		if name == s.connection().Name {
			continue
		}

		connection, err := s.settings.Connect(name, s.env)
		if err != nil {
			status = severityWarn
			details = append(details, fmt.Sprintf("%s cannot be used: %v", name, err))
			continue
		}

		mistake := addressMistake(connection)
		if mistake != "" {
			status = severityWarn
			details = append(details, mistake)
		}

		variable := credentials.VariableInUse(connection, s.env)
		if variable != "" {
			details = append(details, fmt.Sprintf("%s has a key in %s", name, variable))
		}
	}
	return finding{Status: status, Detail: strings.Join(details, "; ")}, len(details) > 0
}

// requestPaths are what fx adds to a base URL, one for each protocol.
var requestPaths = []string{"/chat/completions", "/responses", "/messages"}

// addressMistake returns a warning if a provider's base URL already ends in the path of a request,
// and otherwise "". This is not an error in the settings, because an earlier release accepted it.
func addressMistake(connection config.Connection) string {
	// The URL of a built-in provider is meant to be the whole address.
	if connection.BuiltIn() {
		return ""
	}

	address := strings.TrimSuffix(connection.URL, "/v1") // fx adds this to the value of some variables.
	for _, path := range requestPaths {
		if strings.HasSuffix(address, path) {
			return fmt.Sprintf("%s ends in %s, but fx adds the path of a request itself, so remove that part",
				addressOrigin(connection), path)
		}
	}
	return ""
}

// addressOrigin names the place where the user can change a provider's address.
func addressOrigin(connection config.Connection) string {
	return cmp.Or(connection.URLVariable, `the "base_url" of provider `+connection.Name)
}

// Package credentials finds the secret that a provider is called with. It is not an API.
package credentials

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/storage"
)

// gatewayVariables hold a Gateway credential, best first. In lower case, each is
// also a value of the credential_source setting.
var gatewayVariables = []string{"VERCEL_OIDC_TOKEN", "AI_GATEWAY_API_KEY"}

const waysToAModel = `no model provider is set up. The shortest ways to get one:

  Choose one step by step   fx
  A local server, no key    fx ask --provider ollama --model MODEL "..."
                            (or --provider llamacpp, or --provider lmstudio)
  Vercel AI Gateway         export AI_GATEWAY_API_KEY=...
  OpenRouter                export OPENROUTER_API_KEY=...
                            fx ask --provider openrouter --model MODEL "..."

To keep a choice, put {"provider": "ollama", "models": {"ollama": "MODEL"}} in ~/.fx/settings.json.`

// Find returns the credential of a connection, which is empty if it takes none.
// Source is the credential_source setting; if set, no other source is tried.
func Find(connection config.Connection, source string, env storage.Environment) (config.Credential, error) {
	variables := gatewayVariables
	missing := waysToAModel
	switch {
	case connection.Name != config.Gateway && connection.KeyVariable == "":
		return config.Credential{}, nil
	case connection.Name != config.Gateway:
		variables = []string{connection.KeyVariable}
		missing = fmt.Sprintf("provider %s takes its key from %s, which is not set; export it, or run fx and enter the key there", connection.Name, connection.KeyVariable)
	case source != "":
		variables = nil
		missing = fmt.Sprintf("the setting credential_source is %q, and fx has no credential from that source; remove the setting to use AI_GATEWAY_API_KEY or VERCEL_OIDC_TOKEN, whichever is set", source)
		for _, variable := range gatewayVariables {
			if strings.ToLower(variable) == source {
				variables = []string{variable}
			}
		}
	}
	for _, variable := range variables {
		secret := env.Get(variable)
		if strings.ContainsFunc(secret, unicode.IsControl) {
			return config.Credential{}, &messages.Error{Code: "MissingCredentials", Message: variable + " holds a line break or another control character; set it to the key alone"}
		}
		if secret != "" {
			return config.Credential{Source: variable, Secret: secret}, nil
		}
	}
	if secret := stored(connection, env); secret != "" && (connection.Name != config.Gateway || source == "" || source == "stored_key") {
		return config.Credential{Source: "stored API key (file)", Secret: secret}, nil
	}
	return config.Credential{}, &messages.Error{Code: "MissingCredentials", Message: missing}
}

// All returns every secret that fx could use, so that it can mask them.
func All(connections []config.Connection, env storage.Environment) []string {
	var secrets []string
	add := func(variable string) {
		if secret := env.Get(variable); variable != "" && secret != "" {
			secrets = append(secrets, secret)
		}
	}
	for _, variable := range gatewayVariables {
		add(variable)
	}
	for _, connection := range append(slices.Clip(connections), config.Connection{Name: config.Gateway}) {
		if add(connection.KeyVariable); stored(connection, env) != "" {
			secrets = append(secrets, stored(connection, env))
		}
	}
	return secrets
}

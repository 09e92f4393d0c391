package settings

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/storage"
)

const (
	gatewayOrigin       = "https://ai-gateway.vercel.sh"
	gatewayCatalogPath  = "/coding-agent/v1/models"
	gatewayReviewer     = "openai/gpt-5.4"
	defaultGatewayModel = "spacexai/grok-4.7"

	mostProviders = 32
	apiKeyHeader  = "x-api-key"
)

var reservedNames = []string{config.Gateway, config.Codex, config.Grok}

// presets need no entry in the settings.
var presets = []config.Connection{
	{
		Name: "anthropic", Protocol: config.AnthropicProtocol, KeyVariable: "ANTHROPIC_API_KEY", KeyHeader: apiKeyHeader,
		URL: "https://api.anthropic.com/v1", CatalogURL: "https://api.anthropic.com/v1/models?limit=1000",
	},
	{Name: "openai", Protocol: config.ResponsesProtocol, KeyVariable: "OPENAI_API_KEY", URL: "https://api.openai.com/v1", CatalogURL: "https://api.openai.com/v1/models"},
	preset("openrouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
	preset("ollama", "http://127.0.0.1:11434/v1", ""),
	preset("llamacpp", "http://127.0.0.1:8080/v1", ""),
	preset("lmstudio", "http://127.0.0.1:1234/v1", ""),
}

func preset(name, url, keyVariable string) config.Connection {
	return config.Connection{Name: name, Protocol: config.ChatProtocol, URL: url, CatalogURL: url + "/models", KeyVariable: keyVariable}
}

func defaultModel(provider string) string {
	switch provider {
	case config.Gateway:
		return defaultGatewayModel
	case "llamacpp":
		return "default" // it serves the one model that it was started with
	}
	return ""
}

// ModelOf returns the model that the files choose for a provider, or its default.
func (s *Loaded) ModelOf(provider string) string {
	return cmp.Or(s.models[provider], defaultModel(provider))
}

// Connections returns every connection but the built-in ones. An entry in the settings
// comes before the preset of its name.
func (s *Loaded) Connections() []config.Connection { return slices.Concat(s.configured, presets) }

// Connect returns the connection of a name.
func (s *Loaded) Connect(name string, env storage.Environment) (config.Connection, error) {
	if slices.Contains(reservedNames, name) {
		return builtIn(name, env)
	}
	for _, connection := range s.Connections() {
		if connection.Name == name {
			return connection, nil
		}
	}
	names := s.ProviderNames()
	return config.Connection{}, &messages.Error{
		Code: "UnknownConfiguredProvider",
		Message: fmt.Sprintf(`there is no provider %q%s; choose one of %s, or add it under "providers" in ~/.fx/settings.json`,
			name, config.Suggest(name, names), strings.Join(names, ", ")),
	}
}

// ProviderNames has each once, the built-in ones first.
func (s *Loaded) ProviderNames() []string {
	names := slices.Clone(reservedNames)
	for _, connection := range s.Connections() {
		if !slices.Contains(names, connection.Name) {
			names = append(names, connection.Name)
		}
	}
	return names
}

// BuiltInProviders need no entry in the settings.
func BuiltInProviders() []string { return Defaults().ProviderNames() }

// Provider is the one that the files choose.
func (s *Loaded) Provider() string { return s.provider }

func builtIn(name string, env storage.Environment) (config.Connection, error) {
	at, connection := storage.Overrides{Env: env}, config.Connection{Name: name, Protocol: config.ResponsesProtocol}
	switch name {
	case config.Codex:
		const base = "https://chatgpt.com/backend-api/codex"
		connection.URL, connection.CatalogURL = at.Of("OPENAI_CODEX_RESPONSES_URL", base+"/responses"), at.Of("OPENAI_CODEX_MODELS_URL", base+"/models")
	case config.Grok:
		const base = "https://cli-chat-proxy.grok.com/v1"
		connection.URL, connection.CatalogURL = at.Of("XAI_GROK_RESPONSES_URL", base+"/responses"), at.Of("XAI_GROK_MODELS_URL", base+"/models")
		if connection.ModalitiesURL = at.Of("XAI_GROK_MODALITIES_URL", ""); strings.HasPrefix(connection.CatalogURL, base) { // a mock's token stays with the mock
			connection.ModalitiesURL = cmp.Or(connection.ModalitiesURL, "https://api.x.ai/v1/language-models")
		}
	default:
		origin := strings.TrimSuffix(at.Named("FX_GATEWAY_BASE_URL", gatewayOrigin), "/")
		connection = config.Connection{
			Name: name, Protocol: config.GatewayProtocol, ReviewerModel: gatewayReviewer, SendToolChoice: true,
			URL:        at.Named("FX_GATEWAY_CHAT_URL", at.Of("GATEWAY_CHAT_URL", gatewayOrigin+"/v4/ai/language-model")),
			CatalogURL: at.Of("GATEWAY_MODELS_URL", origin+gatewayCatalogPath), CreditsURL: at.Of("GATEWAY_CREDITS_URL", origin+"/coding-agent/v1/credits"),
		}
	}
	return connection, at.Err
}

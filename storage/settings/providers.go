package settings

import (
	"cmp"
	"fmt"
	"net/url"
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
	names := s.providerNames()
	return config.Connection{}, &messages.Error{
		Code: "UnknownConfiguredProvider",
		Message: fmt.Sprintf(`there is no provider %q%s; choose one of %s, or add it under "providers" in ~/.fx/settings.json`,
			name, config.Suggest(name, names), strings.Join(names, ", ")),
	}
}

func (s *Loaded) providerNames() []string {
	names := slices.Clone(reservedNames)
	for _, connection := range s.Connections() {
		if !slices.Contains(names, connection.Name) {
			names = append(names, connection.Name)
		}
	}
	return names
}

// BuiltInProviders need no entry in the settings.
func BuiltInProviders() []string { return Defaults().providerNames() }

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

func readProviders(s *Loaded, v value) error {
	return v.each(mostProviders, func(entry value) error {
		name := entry.name
		if !madeOf(name, letters+digits+"_-") || !madeOf(name[:1], letters) || len(name) > 64 || slices.Contains(reservedNames, strings.ToLower(name)) {
			return entry.fail("needs another name: a letter, then up to 63 letters, digits, _ or -, and none of %s", strings.Join(reservedNames, ", "))
		}
		connection, err := readConnection(entry)
		s.configured = append(s.configured, connection)
		return err
	})
}

func readConnection(entry value) (config.Connection, error) {
	connection := config.Connection{Name: entry.name}
	required := []string{"protocol", "base_url", "auth"}
	err := entry.each(unbounded, func(field value) (err error) {
		required = slices.DeleteFunc(required, func(name string) bool { return name == field.name })
		var word string
		switch field.name {
		case "protocol":
			err = field.choice(&word, string(config.ChatProtocol), string(config.ResponsesProtocol), string(config.AnthropicProtocol))
			connection.Protocol = config.Protocol(word)
		case "base_url":
			connection.URL, err = readBaseURL(field)
		case "auth":
			connection.KeyVariable, connection.KeyHeader, err = readAuth(field)
		case "tool_choice_mode":
			err = field.choice(&word, "omit", "send")
			connection.SendToolChoice = word == "send"
		case "reviewer_model":
			err = field.text(&connection.ReviewerModel)
		case "model_metadata":
			err = field.each(256, func(model value) error {
				info, err := readModelInfo(model)
				connection.Models = append(connection.Models, info)
				return err
			})
		default:
			err = field.fail("is unknown; a provider has protocol, base_url, auth, tool_choice_mode, reviewer_model and model_metadata")
		}
		return err
	})
	if err == nil && len(required) > 0 {
		err = entry.fail("lacks %s", strings.Join(required, " and "))
	}
	if connection.Local() {
		connection.CatalogURL = connection.URL + "/models"
	}
	return connection, err
}

func readBaseURL(v value) (string, error) {
	var address string
	if err := v.text(&address); err != nil {
		return "", err
	}
	address = strings.TrimSpace(address)
	u, err := url.Parse(address)
	if err != nil || len(address) > 2048 || u.Hostname() == "" || u.User != nil || strings.ContainsAny(address, "?#") {
		return "", v.fail("must be an address such as https://host/v1, without a user, a query or a fragment")
	}
	if u.Scheme != "https" && (u.Scheme != "http" || !config.IsLoopback(u)) {
		return "", v.fail("must use https, or http on 127.0.0.1, localhost or [::1]")
	}
	return strings.TrimSuffix(address, "/"), nil
}

func readAuth(v value) (variable, header string, err error) {
	var kind string
	err = v.each(unbounded, func(field value) error {
		switch field.name {
		case "type":
			return field.choice(&kind, "none", "bearer", apiKeyHeader)
		case "env":
			return field.text(&variable)
		}
		return field.fail("is unknown; auth has type and env")
	})
	named := madeOf(variable, letters+digits+"_") && !madeOf(variable[:1], digits) && len(variable) <= 128
	if valid := kind == "none" && variable == "" || kind != "none" && kind != "" && named; err == nil && !valid {
		err = v.fail(`must be {"type": "none"} or {"type": "bearer", "env": "NAME_OF_A_VARIABLE"}, or the same with the type "x-api-key"`)
	}
	if kind == apiKeyHeader {
		header = kind
	}
	return variable, header, err
}

func readModelInfo(v value) (config.ModelInfo, error) {
	info, tools, vision := config.ModelInfo{ID: v.name}, true, true
	if !validModelID(v.name) {
		return info, because(badModel, v.fail("is not a model id"))
	}
	err := v.each(unbounded, func(field value) error {
		switch field.name {
		case "context_window":
			return field.number(&info.ContextWindow, 1, unbounded)
		case "max_output_tokens":
			return field.number(&info.MaxOutputTokens, 1, unbounded)
		case "supports_tool_use":
			return field.flag(&tools)
		case "supports_vision":
			return field.flag(&vision)
		}
		return field.fail("is unknown; a model has context_window, max_output_tokens, supports_tool_use and supports_vision")
	})
	if err == nil && info.ContextWindow > 0 && info.MaxOutputTokens >= info.ContextWindow {
		err = v.fail("needs a max_output_tokens below its context_window")
	}
	info.NoTools, info.NoImages = !tools, !vision
	return info, err
}

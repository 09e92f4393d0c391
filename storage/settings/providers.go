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
)

var reservedNames = []string{config.Gateway, "codex", "grok"}

// presets need no entry in the settings.
var presets = []config.Connection{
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

// Connections returns every connection but the Gateway. An entry in the settings
// comes before the preset of its name.
func (s *Loaded) Connections() []config.Connection { return slices.Concat(s.configured, presets) }

// Connect returns the connection of a name.
func (s *Loaded) Connect(name string, env storage.Environment) (config.Connection, error) {
	if name == config.Gateway {
		return gateway(env)
	}
	names := []string{config.Gateway}
	for _, connection := range s.Connections() {
		if connection.Name == name {
			return connection, nil
		}
		if !slices.Contains(names, connection.Name) {
			names = append(names, connection.Name)
		}
	}
	return config.Connection{}, &messages.Error{
		Code:    "UnknownConfiguredProvider",
		Message: fmt.Sprintf(`there is no provider %q; choose one of %s, or add it under "providers" in ~/.fx/settings.json`, name, strings.Join(names, ", ")),
	}
}

func gateway(env storage.Environment) (config.Connection, error) {
	chat, chatErr := override(env, "FX_GATEWAY_CHAT_URL", "FX_TEST_GATEWAY_CHAT_URL", "FX_E2E_GATEWAY_CHAT_URL")
	models, modelsErr := override(env, "FX_TEST_GATEWAY_MODELS_URL", "FX_E2E_GATEWAY_MODELS_URL")
	origin, originErr := override(env, "FX_GATEWAY_BASE_URL")
	return config.Connection{
		Name: config.Gateway, Protocol: config.GatewayProtocol, ReviewerModel: gatewayReviewer, SendToolChoice: true,
		URL:        cmp.Or(chat, gatewayOrigin+"/v4/ai/language-model"),
		CatalogURL: cmp.Or(models, strings.TrimSuffix(cmp.Or(origin, gatewayOrigin), "/")+gatewayCatalogPath),
	}, cmp.Or(chatErr, modelsErr, originErr)
}

// override returns the first of the variables that is set. Requests carry the
// Gateway's key, so it may point only at this machine.
func override(env storage.Environment, variables ...string) (string, error) {
	for _, variable := range variables {
		address := env.Get(variable)
		if address == "" {
			continue
		}
		if u, err := url.Parse(address); err != nil || u.Scheme != "http" || !isLoopback(u) || u.Port() == "" || u.User != nil {
			return "", invalid("%s must be an http:// address with a port, on 127.0.0.1, localhost or [::1]; correct or unset it", variable)
		}
		return address, nil
	}
	return "", nil
}

func isLoopback(u *url.URL) bool {
	return slices.Contains([]string{"127.0.0.1", "localhost", "::1"}, u.Hostname())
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
			err = field.choice(&word, string(config.ChatProtocol))
			connection.Protocol = config.Protocol(word)
		case "base_url":
			connection.URL, err = readBaseURL(field)
		case "auth":
			connection.KeyVariable, err = readAuth(field)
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
	if u.Scheme != "https" && (u.Scheme != "http" || !isLoopback(u)) {
		return "", v.fail("must use https, or http on 127.0.0.1, localhost or [::1]")
	}
	return strings.TrimSuffix(address, "/"), nil
}

func readAuth(v value) (variable string, err error) {
	var kind string
	err = v.each(unbounded, func(field value) error {
		switch field.name {
		case "type":
			return field.choice(&kind, "none", "bearer")
		case "env":
			return field.text(&variable)
		}
		return field.fail("is unknown; auth has type and env")
	})
	named := madeOf(variable, letters+digits+"_") && !madeOf(variable[:1], digits) && len(variable) <= 128
	if valid := kind == "none" && variable == "" || kind == "bearer" && named; err == nil && !valid {
		err = v.fail(`must be {"type": "none"} or {"type": "bearer", "env": "NAME_OF_A_VARIABLE"}`)
	}
	return variable, err
}

func readModelInfo(v value) (config.ModelInfo, error) {
	info, tools := config.ModelInfo{ID: v.name}, true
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
			return field.flag(new(bool))
		}
		return field.fail("is unknown; a model has context_window, max_output_tokens, supports_tool_use and supports_vision")
	})
	if err == nil && info.ContextWindow > 0 && info.MaxOutputTokens >= info.ContextWindow {
		err = v.fail("needs a max_output_tokens below its context_window")
	}
	info.NoTools = !tools
	return info, err
}

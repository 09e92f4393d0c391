package repl

import (
	"context"
	"strings"

	"github.com/fx/fx/messages/config"
)

// providerNotes say what the built-in providers are.
var providerNotes = map[string]string{
	config.Gateway: "Vercel AI Gateway: many models, one key", "openrouter": "OpenRouter: many models, one key",
	"ollama": "Ollama on this machine", "llamacpp": "llama.cpp on this machine", "lmstudio": "LM Studio on this machine",
}

// welcome is for a conversation that cannot be opened until there is a way to a model.
func (s *shell) welcome(cause error) {
	if strings.HasPrefix(cause.Error(), "no model provider is set up") {
		s.story.Notice("Welcome", "fx needs a model. Choose where it comes from; /provider changes that later")
	} else {
		s.story.Warn("", cause.Error())
	}
	if s.Getenv("FX_SKIP_ONBOARDING") == "" {
		s.provider("")
	}
}

func (s *shell) provider(name string) {
	if s.refuseWhileActive("Changing the provider") {
		return
	}
	p := &picker{title: "Providers", tabHint: "Tab new key", impatient: name != ""}
	p.query.Set(name)
	p.tab = func(selected item) {
		if selected.tabbed != nil {
			selected.tabbed()
		}
	}
	s.load(p, func(context.Context) (func(), error) {
		providers, err := s.host.Providers()
		return func() {
			for _, provider := range providers {
				p.items = append(p.items, s.providerItem(provider))
			}
			p.items = append(p.items, item{label: "other", detail: "Any server that speaks OpenAI's Chat Completions", do: s.askAddress})
		}, err
	})
}

func (s *shell) providerItem(provider Provider) item {
	it := item{label: provider.Name, detail: provider.Address, do: func() { s.pickModel(provider, "") }}
	if note := providerNotes[provider.Name]; note != "" {
		it.detail = note
	}
	if provider.TakesKey {
		it.tabbed = func() {
			s.askKey("API key for "+provider.Name, false, func(key string) {
				s.chore("Key", func() error { return s.host.StoreKey(provider.Name, key) }, func() { s.pickModel(provider, "") })
			})
		}
	}
	if provider.TakesKey && !provider.HasKey {
		it.do, it.tag = it.tabbed, "needs a key"
	} else if s.conversation != nil && provider.Name == s.setup.Connection.Name {
		it.tag = "current"
	}
	return it
}

func (s *shell) askKey(title string, optional bool, then func(key string)) {
	p := &picker{title: title, secret: true, enter: "go on", cancelled: func() { s.provider("") }}
	p.typed = func(key string) item {
		switch {
		case key != "":
			return item{label: "Save it in a private file in " + s.homely(s.setup.Place.Profile), do: func() { then(key) }}
		case optional:
			return item{label: "Paste it, or go on without one", do: func() { then("") }}
		}
		return item{label: "Paste it here", do: func() { s.offer(p) }}
	}
	s.offer(p)
}

func (s *shell) askAddress() {
	p := &picker{title: "The server's address", empty: "such as http://127.0.0.1:8000/v1", enter: "go on", cancelled: func() { s.provider("") }}
	p.typed = func(address string) item {
		return item{label: address, do: func() {
			s.askKey("Its API key", true, func(key string) {
				s.enqueue(&s.chores, func() func() {
					added, err := s.host.AddProvider(address, key)
					if err != nil {
						return func() { s.story.Warn("Provider", err.Error()); s.offer(p) }
					}
					return func() { s.pickModel(added, "") }
				})
			})
		}}
	}
	s.offer(p)
}

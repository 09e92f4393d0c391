package tui

import (
	"context"
	"strings"

	"github.com/fx/fx/cli/internal/tui/picker"
	"github.com/fx/fx/cli/internal/tui/signin"
	"github.com/fx/fx/messages/config"
)

// This file has /provider and /logout. Package signin decides the steps of setting up a provider,
// and this file carries out the plan of each step.
//
// Each type with a handle method is a message, which runs on the interface's goroutine. App.prepare
// runs slow work, such as a sign-in, on another goroutine. Prompts that are submitted meanwhile wait in
// the outbox, and while that is held they stay there after the work has ended.

// noProviderPrefix starts the error of a user who has set nothing up; see storage/credentials. Only
// the text tells that from a key that has gone missing, since both have the released error code
// MissingCredentials.
const noProviderPrefix = "no model provider is set up"

// welcome says why no conversation can be opened without a provider or a model, and lists the
// providers.
func welcome(a *App, cause error) {
	if strings.HasPrefix(cause.Error(), noProviderPrefix) {
		a.notice("Welcome", "fx needs a model. Choose where it comes from; /provider changes that later")
	} else {
		a.warn("", cause.Error())
	}

	if a.launch.Getenv("FX_SKIP_ONBOARDING") == "" {
		pickProvider(a, "")
	}
}

func signinEnv(a *App) signin.Env {
	env := signin.Env{Service: a.services.Providers}
	if a.conv.isOpen() {
		env.Provider = a.setup.Connection.Name
		env.Model = a.setup.Model.ID
	}
	return env
}

// pickProvider is /provider.
func pickProvider(a *App, name string) {
	// A sign-in that is still under way gives way to the new choice.
	a.cancelPreparation()
	if a.active() {
		a.refuseDuringWork("Changing the provider")
		return
	}

	env := signinEnv(a)
	if env.Service == nil {
		a.warn("Providers", errUnavailable.Error())
		return
	}

	config := pickerConfig{Title: "Providers", Query: name, TabHint: "Tab new key or sign-in · ↓ or type for more"}
	isFirstChoice := name == "" && !a.conv.isOpen()
	p := a.loadPicker(config, func(context.Context) (message, error) {
		providers, err := env.Service.List()
		items := signin.ProviderItems(providers, name, env.Provider)
		result := sequence{fillPicker{picker.ConvertItems(items, stepMessage)}}

		if isFirstChoice {
			result = append(result, keysFound(providers))
		}
		return result, err
	})
	if name != "" {
		p.PickWhenLoaded()
	}
}

// keysFound returns a notice that names the keys in the environment, or nil. Their providers are at the top of
// the list, and none is used until the user picks it.
func keysFound(providers []signin.Provider) message {
	var found []string
	for _, provider := range providers {
		if provider.Connected && provider.KeyVariable != "" {
			found = append(found, provider.KeyVariable+" is set; pick "+provider.Name+" to use it")
		}
	}

	if len(found) == 0 {
		return nil
	}
	return notice{topic: "Found a key", text: found[0], lines: found[1:]}
}

type signinStep struct{ step signin.Step }

func stepMessage(step signin.Step) message { return signinStep{step} }

func (m signinStep) handle(a *App) {
	plan := signin.Next(m.step, signinEnv(a))

	if plan.Warning != nil {
		a.warn(plan.Warning.Topic, plan.Warning.Text)
	}
	// Both keep the prompts that were submitted during the set-up from being sent. Abandon, for a
	// set-up that has ended without a model, also tells the user so.
	if plan.Hold {
		a.outbox.hold()
	}
	if plan.Abandon {
		a.holdPrompts()
	}

	switch {
	case plan.Picker != nil:
		a.openPicker(picker.Convert(*plan.Picker, stepMessage))

	case plan.Work != nil:
		a.closePicker()
		a.prepare(plan.Work.What, func(ctx context.Context, invite signin.Invite) (message, error) {
			next, err := plan.Work.Run(ctx, invite)
			return signinStep{next}, err
		})

	case plan.ListProviders:
		pickProvider(a, "")
	case plan.PickModel != nil:
		pickModel(a, *plan.PickModel, "")
	case plan.Use != nil:
		useProvider(a, *plan.Use)
	}
}

// useProvider moves the conversation to a provider. The prompts that are waiting in the outbox are
// held, and go out only if that works.
func useProvider(a *App, choice config.Choice) {
	a.outbox.hold()

	changed := providerChanged{choice.Provider}
	if a.conv.isOpen() {
		a.handle(reconfigure{topic: "Provider", choice: choice, then: changed})
	} else {
		// retryID is the conversation that could not be opened, or empty for a new one.
		a.handle(openConversation{id: a.retryID, choice: choice, then: changed})
	}
}

type providerChanged struct{ provider string }

func (m providerChanged) handle(a *App) {
	a.outbox.held = false
	a.notice("Provider", m.provider+", with "+a.setup.Model.ID)
}

// logout is /logout.
func logout(a *App, provider string) {
	if provider == "" || provider == "vercel" {
		// The Gateway is Vercel's AI Gateway.
		provider = config.Gateway
	}

	active := a.setup.Connection.Name
	if provider == active && a.active() {
		a.refuseDuringWork("Signing out of " + provider)
		return
	}

	a.prepare("the sign-out", func(ctx context.Context, _ signin.Invite) (message, error) {
		if a.services.Providers == nil {
			return nil, errUnavailable
		}

		lines, movedTo, err := a.services.Providers.SignOut(ctx, provider, active)
		return signedOut{provider: provider, wasActive: provider == active, lines: lines, movedTo: movedTo}, err
	})
}

type signedOut struct {
	provider string
	// wasActive says that the provider was the one in use.
	wasActive bool
	lines     []string
	// movedTo is the provider that has been selected in its place, if any.
	movedTo string
}

func (m signedOut) handle(a *App) {
	a.notice("Sign out", m.lines[0], m.lines[1:]...)

	switch {
	case m.movedTo != "":
		useProvider(a, config.Choice{Provider: m.movedTo})
	case m.wasActive && a.conv.isOpen() && !signin.IsSubscription(m.provider):
		// Another of the provider's credentials may take over.
		a.handle(reconfigure{topic: "Provider"})
	}
}

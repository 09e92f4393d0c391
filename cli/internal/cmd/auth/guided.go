package auth

// This file is `fx acp --login`, which an editor runs in a terminal when fx has no credential. It asks
// for all that a conversation needs: a provider, its sign-in or key, and a model.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/fx/fx/cli/internal/accounts"
	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/supervisor/providers"
)

// maxListedModels keeps the question on one screen. Any other model can be typed.
const maxListedModels = 15

// Guide succeeds only if a conversation can start afterwards. It does not ask for the provider or the
// model if the editor starts fx with one, in a flag or a variable.
func Guide(provider, model string) error {
	return withOwnCredentials(func(ctx context.Context, user accounts.Accounts) error {
		name, err := chooseProvider(user, cmp.Or(provider, user.Env.Get("FX_PROVIDER")))
		if err != nil {
			return err
		}
		if err := addCredential(ctx, user, name); err != nil {
			return err
		}

		if cmp.Or(model, user.Env.Get("FX_MODEL")) != "" {
			return nil
		}
		return chooseModel(ctx, user, accounts.CanonicalName(name))
	})
}

func chooseProvider(user accounts.Accounts, given string) (string, error) {
	if given != "" {
		return given, nil
	}
	loaded, err := user.Load()
	if err != nil {
		return "", err
	}

	say("codex and grok are subscriptions. gateway is Vercel AI Gateway with a key, and vercel with a sign-in.")
	names := []string{config.Codex, config.Grok, config.Gateway, "vercel"}
	for _, name := range loaded.ProviderNames() {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return choose("provider", names)
}

// addCredential signs in or asks for a key, as the provider needs, and selects the provider.
func addCredential(ctx context.Context, user accounts.Accounts, name string) error {
	if name == "vercel" || providers.IsSubscription(name) {
		return (&Login{Provider: name}).login(ctx, user)
	}

	provider, err := user.Find(name)
	if err != nil {
		return err
	}
	if provider.CredentialErr == nil {
		return selectProvider(ctx, user, name)
	}
	return (&Setup{Provider: name}).setup(ctx, user)
}

// chooseModel asks for a model unless the provider has one.
func chooseModel(ctx context.Context, user accounts.Accounts, provider string) error {
	loaded, err := user.Load()
	if err != nil || loaded.ModelOf(provider) != "" {
		return err
	}

	models, err := user.Models(ctx, provider)
	if err != nil {
		output.Complain("acp", "its models cannot be listed: "+err.Error())
	}
	var ids []string
	for _, model := range models[:min(len(models), maxListedModels)] {
		ids = append(ids, model.ID)
	}

	id, err := choose("model", ids)
	if err != nil {
		return err
	}
	if err := saveModel(ctx, user, provider, id); err != nil {
		return err
	}
	say("Now using %s on %s.", id, provider)
	return nil
}

// choose lists some names, and returns the one whose number the user types, or else what was typed.
func choose(what string, names []string) (string, error) {
	for i, name := range names {
		say("%3d  %s", i+1, name)
	}
	fmt.Printf("Which %s? Type a number or a name: ", what)

	answer := strings.TrimSpace(readLine())
	number, err := strconv.Atoi(answer)
	isNumber := err == nil

	switch {
	case answer == "":
		return "", errors.New("no " + what + " was chosen")
	case !isNumber:
		return answer, nil
	case number < 1 || number > len(names):
		return "", fmt.Errorf("there is no %s with the number %d", what, number)
	}
	return names[number-1], nil
}

// readLine reads no further than the line's end, since the next question has a reader of its own.
func readLine() string {
	var line []byte
	var next [1]byte
	for {
		if n, _ := os.Stdin.Read(next[:]); n == 0 || next[0] == '\n' {
			return string(line)
		}
		line = append(line, next[0])
	}
}

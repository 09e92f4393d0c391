// Package login has the commands that sign in and out and choose a provider. It is not an API.
package login

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/term"

	"github.com/fx/fx/actors/text"
	"github.com/fx/fx/cli/internal/accounts"
	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/storage/credentials"
)

func say(format string, arguments ...any) {
	fmt.Println(text.Printable(fmt.Sprintf(format, arguments...)))
}

// locally runs a command that is about a credential of fx's own.
func locally(work func(context.Context, accounts.Accounts) error) error {
	a, err := accounts.At("")
	if err = cmp.Or(err, a.Local()); errors.Is(err, accounts.ErrHostManaged) {
		say("%v", err)
		return nil
	} else if err != nil {
		return err
	}
	return work(context.Background(), a)
}

func use(ctx context.Context, a accounts.Accounts, provider string) error {
	id, err := a.Select(ctx, provider)
	switch {
	case err != nil:
		return err
	case id == "":
		say("Now using %s. Choose its model with /model in fx, or with `fx provider %[1]s MODEL`; `fx models` lists them.", provider)
	default:
		say("Now using %s on %s.", id, provider)
	}
	return nil
}

// Login is `fx login`.
type Login struct {
	Provider string `arg:"" optional:"" default:"vercel" enum:"vercel,gateway,codex,grok" help:"vercel (the default), codex or grok."`
}

// Run signs in, and then uses that provider.
func (c *Login) Run() error {
	return locally(func(ctx context.Context, a accounts.Accounts) error {
		provider, pasted := accounts.Named(c.Provider), make(chan string, 1)
		if provider != config.Gateway {
			go accounts.ReadCode(pasted)
		}
		if err := a.SignIn(provider).Start(ctx, func(invitation credentials.Invitation) { invite(a, invitation) }, pasted); err != nil {
			return err
		}
		if say("Signed in to %s.", provider); provider == config.Gateway {
			if err := chooseTeam(ctx, a, "", false); err != nil {
				output.Complain("login", err.Error()+". `fx teams` chooses one later")
			}
		}
		if err := use(ctx, a, provider); err != nil {
			return fmt.Errorf("the sign-in is saved, but %s is not selected: %w. `fx provider %[1]s` tries that again", provider, err)
		} else if provider == config.Gateway {
			return a.Prefer(credentials.FromLogin, "credential_source")
		}
		return nil
	})
}

func invite(a accounts.Accounts, invitation credentials.Invitation) {
	if invitation.Notice != "" {
		say("%s\n", invitation.Notice)
	}
	if say("Open this address to sign in:\n\n%s\n", invitation.URL); invitation.Code != "" {
		say("It should show the code %s.", invitation.Code)
	} else {
		say("If the browser is on another machine, paste the code or the address of its last page here.")
	}
	a.Browse(invitation.URL)
}

// Logout is `fx logout`.
type Logout struct {
	Provider string `arg:"" optional:"" help:"vercel (the default), codex or grok; or a provider whose key is stored."`
}

// Run signs out.
func (c *Logout) Run() error {
	return locally(func(ctx context.Context, a accounts.Accounts) error {
		loaded, err := a.Load()
		if err != nil {
			return err
		}
		lines, _, err := a.Logout(ctx, accounts.Named(c.Provider), loaded.Provider())
		for i := 0; i < len(lines) && err == nil; i++ {
			say("%s", lines[i])
		}
		return err
	})
}

// Setup is `fx setup`.
type Setup struct {
	Provider string `arg:"" optional:"" help:"The provider whose key it is. By default, the Gateway."`
}

// Run asks for a key without showing it, and then uses that provider.
func (c *Setup) Run() error {
	return locally(func(ctx context.Context, a accounts.Accounts) error {
		provider := accounts.Named(c.Provider)
		switch client, err := a.Connect(provider); {
		case client == nil:
			return err
		case provider != config.Gateway && client.Connection.KeyVariable == "":
			return fmt.Errorf("%s takes no API key; `fx provider %[1]s` selects it", provider)
		case !term.IsTerminal(syscall.Stdin):
			return fmt.Errorf("it needs a terminal to ask for the key; without one, export %s", cmp.Or(client.Connection.KeyVariable, "AI_GATEWAY_API_KEY"))
		}
		key, err := readSecret("API key for " + provider + " (not shown): ")
		if err != nil {
			return err
		}
		unchecked, err := a.StoreKey(ctx, provider, strings.TrimSpace(key))
		if err != nil {
			return err
		} else if say("The key is saved."); unchecked != nil {
			output.Complain("setup", "it could not be checked: "+unchecked.Error())
		}
		return use(ctx, a, provider)
	})
}

// readSecret reads in raw mode, so that Ctrl+C leaves the terminal as it was.
func readSecret(prompt string) (string, error) {
	before, err := term.MakeRaw(syscall.Stdin)
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(syscall.Stdin, before) }()
	secret, err := term.NewTerminal(console{}, "").ReadPassword(prompt)
	if err != nil && !errors.Is(err, term.ErrPasteIndicator) {
		return "", errors.New("no key was entered")
	}
	return secret, nil
}

type console struct{}

func (console) Read(keys []byte) (int, error)   { return os.Stdin.Read(keys) }
func (console) Write(shown []byte) (int, error) { return os.Stderr.Write(shown) }

// Teams is `fx teams`.
type Teams struct {
	Team string `arg:"" optional:"" help:"Its slug or id. Without one, you are asked."`
}

// Run chooses the team of the Vercel sign-in.
func (c *Teams) Run() error {
	return locally(func(ctx context.Context, a accounts.Accounts) error {
		if err := chooseTeam(ctx, a, c.Team, true); err != nil {
			return err
		}
		return a.Prefer(credentials.FromLogin, "credential_source")
	})
}

func chooseTeam(ctx context.Context, a accounts.Accounts, answer string, needed bool) error {
	signIn := a.SignIn(config.Gateway)
	teams, err := signIn.Teams(ctx)
	switch {
	case err != nil || len(teams) == 0 && !needed:
		return err
	case len(teams) == 0:
		return errors.New("this Vercel account has no team")
	case len(teams) == 1 && answer == "":
		answer = "1"
	case answer == "":
		for i, team := range teams {
			say("%2d. %s (%s)", i+1, team.Name, team.Slug)
		}
		fmt.Print("Which team? ")
		answer, _ = bufio.NewReader(os.Stdin).ReadString('\n') // no answer is a wrong one
		answer = strings.TrimSpace(answer)
	}
	i := slices.IndexFunc(teams, func(t credentials.Team) bool { return answer != "" && (t.Slug == answer || t.ID == answer) })
	if number, _ := strconv.Atoi(answer); i < 0 && number >= 1 && number <= len(teams) {
		i = number - 1
	} else if i < 0 {
		return fmt.Errorf("%q is none of your teams", answer)
	}
	if err := signIn.UseTeam(teams[i]); err != nil {
		return err
	}
	say("Requests go to the team %s.", cmp.Or(teams[i].Name, teams[i].Slug))
	return nil
}

// Provider is `fx provider`.
type Provider struct {
	Name  string `arg:"" help:"gateway, codex, grok, a preset such as anthropic or ollama, or one from the settings."`
	Model string `arg:"" optional:"" help:"Its model, to save too."`
}

// Run saves the choice.
func (c *Provider) Run() error {
	a, err := accounts.At("")
	if err != nil {
		return err
	}
	provider := accounts.Named(c.Name)
	client, noCredential := a.Connect(provider)
	switch {
	case client == nil:
		return noCredential
	case c.Model != "" && text.Line(c.Model, 1024) != c.Model:
		return fmt.Errorf("%q is not a model id; `fx models --provider %s` lists them", c.Model, provider)
	case c.Model != "":
		if provider == config.Codex || provider == config.Grok {
			models, _ := a.Models(context.Background(), provider) // selecting it reports a failure
			if len(models) > 0 && !slices.ContainsFunc(models, func(m config.ModelInfo) bool { return m.ID == c.Model }) {
				return fmt.Errorf("%s has no model %q; `fx models --provider %[1]s` lists them", provider, c.Model)
			}
		}
		err = a.Prefer(c.Model, "models", provider)
	}
	if err == nil {
		err = use(context.Background(), a, provider)
	}
	if err == nil && noCredential != nil {
		output.Complain("provider", noCredential.Error())
	}
	return err
}

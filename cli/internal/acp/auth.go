package acp

// This file is how a client of the Agent Client Protocol (ACP), such as an editor, signs its user in.
// fx refuses to open a session without a credential, with ACP's code for that. The client then runs
// `fx acp --login` in a terminal of its own, and asks for the session again.

import (
	"cmp"
	"os"
	"slices"

	"github.com/fx/fx/cli/internal/accounts"
)

// LoginFlag starts the sign-in. The protocol has a client add it to the arguments with which it starts
// fx, but the registry of agents has it replace them. So `fx --login` must work as well.
const LoginFlag = "--login"

const terminalMethodID = "terminal"

type authMethod struct {
	ID          string          `json:"id"`
	Type        string          `json:"type"`
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Args        []string        `json:"args"`
	Meta        *authMethodMeta `json:"_meta,omitzero"`
}

// authMethodMeta is how a method named its program before ACP had the type "terminal".
type authMethodMeta struct {
	Program authProgram `json:"terminal-auth"`
}

type authProgram struct {
	Label   string   `json:"label"`
	Command string   `json:"command"`
	Args    []string `json:"args"`
}

type authenticateParams struct {
	MethodID string `json:"methodId"`
}

// authMethods returns the ways to sign in. ACP allows a terminal's only if the client can open one.
func authMethods(client clientCapabilities) []authMethod {
	if !client.opensTerminals() {
		return nil
	}

	method := authMethod{
		ID:          terminalMethodID,
		Type:        "terminal",
		Name:        "Set up fx",
		Description: "Sign in to a subscription, store an API key, or choose a local server",
		Args:        []string{LoginFlag},
	}

	program, err := os.Executable()
	if client.wantsLoginProgram() && err == nil {
		arguments := append(slices.Clone(os.Args[1:]), LoginFlag)
		method.Meta = &authMethodMeta{Program: authProgram{Label: method.Name, Command: program, Args: arguments}}
	}
	return []authMethod{method}
}

// authenticate succeeds if the provider that sessions start with has a credential by now. Some clients
// call it once their terminal has closed.
func (s *server) authenticate(m message) error {
	params, err := decodeParams[authenticateParams](m)
	if err != nil {
		return err
	}
	if params.MethodID != terminalMethodID {
		return errorf(codeInvalidParams, "fx has no way to sign in named %.80q", params.MethodID)
	}

	user, err := accounts.InCurrentFolder()
	if err != nil {
		return err
	}
	settings, err := user.Load()
	if err != nil {
		return err
	}

	_, err = user.Connect(cmp.Or(s.options.Provider, user.Env.Get("FX_PROVIDER"), settings.Provider()))
	respond(s.conn, m.ID, empty{}, err)
	return nil
}

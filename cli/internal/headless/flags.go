package headless

// This file has the flags that say how an agent works, which `fx ask` shares with `fx batch`.

import (
	"cmp"
	"time"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/supervisor"
)

// maxTimeoutSeconds is a year, which keeps --timeout from overflowing a time.Duration.
const maxTimeoutSeconds = 365 * 24 * 3600

// Flags choose an agent's model, permissions and limits. A pointer is nil if its flag was not given.
// "The Gateway" is Vercel's AI Gateway, which passes requests on to other providers.
type Flags struct {
	Mode `embed:""`

	Timeout *int `group:"Permissions" placeholder:"SECONDS" help:"Stop any one shell command after this long."`

	Terms  `embed:""`
	Limits `embed:""`

	Provider       string   `group:"Model" placeholder:"NAME" help:"gateway, codex, grok, a preset such as anthropic or ollama, or one from the settings."`
	Model          string   `group:"Model" short:"m" placeholder:"ID" help:"The model to use."`
	Agent          string   `group:"Model" placeholder:"NAME" help:"Run as this agent from .fx/agents or .claude/agents, such as explore."`
	Effort         string   `group:"Model" placeholder:"LEVEL" help:"How hard it reasons."`
	Fast           *bool    `group:"Model" negatable:"" help:"Use the faster, more expensive tier."`
	Ultrafast      *bool    `group:"Model" negatable:"" hidden:""` // ignored; Vercel's fx has it
	ProviderOrder  []string `group:"Model" placeholder:"A,B" help:"Providers for the Gateway to try first."`
	ProviderStrict *bool    `group:"Model" negatable:"" help:"Let the Gateway use only those."`
	System         string   `group:"Model" placeholder:"TEXT" help:"Replace the base prompt. Project instructions stay."`
	AppendSystem   string   `group:"Model" placeholder:"TEXT" help:"Add to the base prompt, for the rest of the conversation."`
}

// Apply adds the flags to the options.
func (f *Flags) Apply(options *supervisor.Options) error {
	options.Provider = f.Provider
	options.Model = f.Model
	options.Agent = f.Agent
	options.Effort = f.Effort
	options.Fast = f.Fast
	options.ProviderOrder = f.ProviderOrder
	options.ProviderStrict = f.ProviderStrict
	options.System = f.System
	options.Append = f.AppendSystem

	if f.Timeout != nil {
		if *f.Timeout < 1 || *f.Timeout > maxTimeoutSeconds {
			return invalidArgs("--timeout takes a number of seconds, at least 1")
		}
		options.CommandTimeout = time.Duration(*f.Timeout) * time.Second
	}
	return cmp.Or(f.Limits.Apply(options), f.apply(options), f.Mode.Apply(options))
}

// Mode has the flags that choose the permission mode.
type Mode struct {
	Auto           bool    `group:"Permissions" xor:"mode" help:"Run routine calls and have a model review the rest (the default)."`
	FullAccess     bool    `group:"Permissions" xor:"mode" aliases:"yolo" help:"Run every call unchecked."`
	PermissionMode *string `group:"Permissions" xor:"mode" placeholder:"MODE" help:"ask, auto or full-access."`
}

// Apply leaves the mode as it is if no flag names one.
func (m *Mode) Apply(options *supervisor.Options) (err error) {
	switch {
	case m.Auto:
		options.Mode = messages.ModeAuto
	case m.FullAccess:
		options.Mode = messages.ModeFullAccess
	case m.PermissionMode != nil:
		options.Mode, err = parseMode(*m.PermissionMode)
	}
	return err
}

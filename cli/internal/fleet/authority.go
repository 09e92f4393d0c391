package fleet

// This file decides what a task may do on a worker. That is what both the worker and the task allow.

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/fx/fx/actors/reviewer/policy"
	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/wire"
	"github.com/fx/fx/storage"
	"github.com/fx/fx/storage/settings"
	"github.com/fx/fx/storage/worktree"
	"github.com/fx/fx/supervisor"
	"github.com/fx/fx/supervisor/tools"
)

const shellTool = "shell"

// Request has those of a batch's options that can be asked of a worker. The fields are those of [supervisor.Options].
type Request struct {
	Provider       string   `json:"provider,omitempty"`
	Model          string   `json:"model,omitempty"`
	Effort         string   `json:"effort,omitempty"`
	Fast           *bool    `json:"fast,omitzero"`
	ProviderOrder  []string `json:"provider_order,omitempty"`
	ProviderStrict *bool    `json:"provider_strict,omitzero"`
	System         string   `json:"system,omitempty"`
	Append         string   `json:"append,omitempty"`
	Agent          string   `json:"agent,omitempty"`
	ContextLimits  []string `json:"context_limits,omitempty"`

	Mode               messages.Mode  `json:"mode,omitempty"`
	ReadOnly           bool           `json:"read_only,omitzero"`
	NoSavedDirectories bool           `json:"no_saved_directories,omitzero"`
	CommandTimeout     time.Duration  `json:"command_timeout_ns,omitzero"`
	Terms              messages.Terms `json:"terms,omitzero"`
}

// requestOf refuses the options that no worker would follow.
func requestOf(options supervisor.Options) (Request, error) {
	const format = "%s would give a task more than its worker allows; leave it out, and %s"

	switch sandbox := options.Terms.Sandbox; {
	case len(options.AddDirectories) > 0:
		return Request{}, invalidArgs(format, "--add-dir", "give it to `fx worker`")
	case len(options.ServerFiles) > 0:
		return Request{}, invalidArgs(format, "--mcp-config", "use `fx mcp add` on the workers")
	case sandbox != nil && !*sandbox:
		return Request{}, invalidArgs(format, "--no-sandbox", "give it to `fx worker`")
	}

	return Request{
		Provider:           options.Provider,
		Model:              options.Model,
		Effort:             options.Effort,
		Fast:               options.Fast,
		ProviderOrder:      options.ProviderOrder,
		ProviderStrict:     options.ProviderStrict,
		System:             options.System,
		Append:             options.Append,
		Agent:              options.Agent,
		ContextLimits:      options.ContextLimits,
		Mode:               options.Mode,
		ReadOnly:           options.ReadOnly,
		NoSavedDirectories: options.NoSavedDirectories,
		CommandTimeout:     options.CommandTimeout,
		Terms:              options.Terms,
	}, nil
}

// authority is what a worker allows in one workspace.
type authority struct {
	// own has the worker's flags, and settings has those laid over its files and variables.
	own      supervisor.Options
	settings config.Settings
	paths    config.Paths
}

// authorityIn reads the settings anew, as every conversation does.
func authorityIn(workspace string, own supervisor.Options) (authority, error) {
	env := storage.Environment(os.Environ())
	paths, err := env.Paths(workspace)
	if err != nil {
		return authority{}, err
	}
	if !worktree.IsInStore(paths.Profile, paths.Workspace) {
		return authority{}, fmt.Errorf("the task's folder %s is a link that leads out of its worktree", workspace)
	}

	loaded, err := settings.Load(paths.Profile, paths.Workspace)
	if err != nil {
		return authority{}, err
	}
	err = loaded.Resolve(env, settings.Flags{
		Provider:           own.Provider,
		Model:              own.Model,
		Mode:               own.Mode,
		ReadOnly:           own.ReadOnly,
		Sandbox:            own.Terms.Sandbox,
		AddDirectories:     own.AddDirectories,
		NoSavedDirectories: own.NoSavedDirectories,
	}, nil)
	return authority{own: own, settings: loaded.Under(own.Terms), paths: paths}, err
}

// grant returns the options under which a request runs.
func (a authority) grant(request Request) supervisor.Options {
	own := a.own
	granted := own

	// The worker's model belongs to the worker's provider.
	if request.Provider != "" && request.Provider != own.Provider {
		granted.Provider = request.Provider
		granted.Model = ""
	}
	granted.Model = cmp.Or(request.Model, granted.Model)
	granted.Effort = request.Effort
	granted.Fast = request.Fast
	granted.ProviderOrder = request.ProviderOrder
	granted.ProviderStrict = request.ProviderStrict
	granted.System = request.System
	granted.Append = request.Append
	granted.Agent = request.Agent
	granted.ContextLimits = slices.Concat(request.ContextLimits, own.ContextLimits)

	granted.Mode = stricterMode(a.settings.Mode, request.Mode)
	granted.ReadOnly = own.ReadOnly || request.ReadOnly
	granted.NoSavedDirectories = own.NoSavedDirectories || request.NoSavedDirectories
	granted.CommandTimeout = lowerLimit(own.CommandTimeout, request.CommandTimeout)
	granted.Terms = a.grantTerms(request.Terms)

	// The worker may have been restarted with less authority since the task began.
	granted.NoSavedGrants = true
	return granted
}

func (a authority) grantTerms(asked messages.Terms) messages.Terms {
	own := a.own.Terms
	granted := messages.Terms{
		OutputSchema:  asked.OutputSchema,
		Check:         asked.Check,
		CheckAttempts: asked.CheckAttempts,
		Tools:         commonTools(own.Tools, asked.Tools),
		Allow:         own.Allow,
		Deny:          slices.Concat(own.Deny, asked.Deny),
		Sandbox:       new(a.settings.Sandbox || asked.Sandbox != nil && *asked.Sandbox),
	}

	// Only a worker that allows everything cannot be widened by a rule.
	if a.settings.Mode == messages.ModeFullAccess {
		granted.Allow = slices.Concat(own.Allow, asked.Allow)
	}
	if asked.MaxSteps != nil {
		granted.MaxSteps = new(lowerLimit(a.settings.MaxSteps, *asked.MaxSteps))
	}
	return granted
}

// stricterMode passes over a mode that it does not know.
func stricterMode(own, asked messages.Mode) messages.Mode {
	byStrictness := []messages.Mode{messages.ModeFullAccess, messages.ModeAuto, messages.ModeAsk}
	if slices.Index(byStrictness, asked) > slices.Index(byStrictness, own) {
		return asked
	}
	return own
}

// lowerLimit is for limits of which zero is none.
func lowerLimit[T int | time.Duration](own, asked T) T {
	if asked > 0 && (own == 0 || asked < own) {
		return asked
	}
	return own
}

// commonTools returns the names that both lists allow. A nil list allows all, and a name may end in "*".
func commonTools(own, asked []string) []string {
	switch {
	case own == nil:
		return asked
	case asked == nil:
		return own
	}

	common := []string{}
	for _, name := range slices.Concat(own, asked) {
		if allowsTool(own, name) && allowsTool(asked, name) && !slices.Contains(common, name) {
			common = append(common, name)
		}
	}
	return common
}

func allowsTool(list []string, name string) bool {
	return list == nil || slices.ContainsFunc(list, func(allowed string) bool {
		prefix, isPattern := strings.CutSuffix(allowed, "*")
		return allowed == name || isPattern && strings.HasPrefix(name, prefix)
	})
}

// vet refuses a check or a setup that the worker's own agent could not run without a review or an approval. In a
// local batch these are the user's own commands, and no rule applies to them. Here they are somebody else's.
func (a authority) vet(role, command string) error {
	if command == "" {
		return nil
	}

	reason := "its --tools leave out the shell"
	if allowsTool(a.own.Terms.Tools, shellTool) {
		arguments := wire.Marshal(struct {
			Action  string `json:"action"`
			Command string `json:"command"`
		}{Action: "run", Command: command})

		action, err := tools.Action(tools.LocalWorkspace(a.paths, os.Getenv), a.settings, shellTool, string(arguments))
		if err != nil {
			return fmt.Errorf("the %s cannot be run: %w", role, err)
		}

		decision := policy.NewPolicy(a.settings, a.paths, nil).Decide(action)
		if decision.Step == policy.Allow {
			return nil
		}
		reason = decision.Reason
	}

	const format = "the %s %.200q is not allowed (%s); start the workers with a rule for it, " +
		"as in --allow 'bash:./test.sh', and resume the batch"
	return &messages.Error{Code: output.CodeRefusedByWorker, Message: fmt.Sprintf(format, role, command, reason)}
}

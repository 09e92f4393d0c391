//go:build linux || darwin

package native

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/cli/internal/accounts"
	"github.com/fx/fx/cli/internal/cmd/mcp"
	"github.com/fx/fx/cli/internal/cmd/usage"
	"github.com/fx/fx/cli/internal/tui"
	"github.com/fx/fx/cli/internal/tui/signin"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/pty"
	"github.com/fx/fx/storage"
	"github.com/fx/fx/storage/history"
	"github.com/fx/fx/storage/settings"
	"github.com/fx/fx/supervisor/tools"
)

// This file assembles the interface's services, and has those that only pass calls on to other
// packages. Their methods are documented at the interfaces of package tui.

// newServices returns the services of this machine. The pane reports what fx is doing to Herdr, a
// terminal multiplexer, and is nil if fx does not run in one of its panes.
func newServices(
	user accounts.Accounts, env storage.Environment, saved conversations, tty *terminal, pane *herdr,
) tui.Services {
	// Paths.Profile is fx's own folder, which is usually ~/.fx.
	paths := user.Paths

	changes := func(ctx context.Context, base string) (string, []string, error) {
		// This does nothing unless fx was built for the tests of faults.
		injectFault()
		return pty.GitChanges(ctx, paths.Workspace, env, base)
	}

	return tui.Services{
		Open:        saved.open,
		Workspace:   tools.LocalWorkspace(paths, env.Get),
		Catalog:     saved,
		History:     historyFile{paths},
		Settings:    settingsFile{paths},
		Providers:   providers{accounts: user, env: env},
		Billing:     billing{user},
		Extensions:  extensions{user},
		Terminals:   terminals{saved.catalog},
		Desktop:     desktop{accounts: user, env: env, terminal: tty},
		Changes:     changes,
		Review:      saved.review,
		SaveTrace:   func(report string) (string, error) { return saveTrace(user, env, report) },
		ReportState: pane.report,
	}
}

type historyFile struct{ paths config.Paths }

func (h historyFile) Load() []string {
	return history.Load(h.paths.Profile, h.paths.Workspace)
}

func (h historyFile) Add(entry string) error {
	return history.Add(h.paths.Profile, h.paths.Workspace, entry)
}

type settingsFile struct{ paths config.Paths }

func (s settingsFile) Prefer(value jsontext.Value, keys ...string) error {
	return settings.SavePreference(s.paths.Profile, s.paths.Workspace, value, keys...)
}

func (s settingsFile) SaveLocal(value jsontext.Value, keys ...string) error {
	return settings.SaveLocal(s.paths.Profile, s.paths.Workspace, value, keys...)
}

func (s settingsFile) ChangeRules(local bool, change func([]config.Rule) ([]config.Rule, error)) error {
	return settings.ChangeRules(s.paths.Profile, s.paths.Workspace, local, change)
}

func (s settingsFile) ChangeDirectories(action, path string) error {
	_, _, err := settings.ChangeDirectories(s.paths.Profile, s.paths.Workspace, action, path)
	return err
}

type billing struct{ accounts accounts.Accounts }

func (b billing) Usage(ctx context.Context, period string) ([]string, error) {
	report, err := usage.Gather(ctx, b.accounts, period)
	return report.Lines(), err
}

func (b billing) Credits(ctx context.Context, provider string) (string, error) {
	balance, err := usage.AskBalance(ctx, b.accounts, provider)
	return balance.Line(), err
}

type extensions struct{ accounts accounts.Accounts }

func (e extensions) ManageServers(ctx context.Context, words []string, invite signin.Invite) ([]string, error) {
	pasted := make(chan string, 1)

	manager := mcp.Manager{
		Accounts: e.accounts,
		Pasted:   pasted,
		Invite:   func(address string) { invite(address, "", pasted) },
	}
	return manager.Run(ctx, words)
}

func (e extensions) InstallSkills(ctx context.Context, source string) ([]string, error) {
	// The empty name installs every skill that the source has.
	return e.accounts.SkillStore(e.accounts.Paths).Install(ctx, source, "")
}

func (e extensions) CreateSkill(name string) (string, error) {
	return e.accounts.SkillStore(e.accounts.Paths).Create(name)
}

func (e extensions) RemoveSkill(folder string) error {
	return e.accounts.SkillStore(e.accounts.Paths).Remove(folder)
}

//go:build linux || darwin

package interactive

import (
	"context"

	"github.com/fx/fx/cli/internal/servers"
	"github.com/fx/fx/cli/repl"
)

func (h *host) ManageServers(ctx context.Context, words []string, invite repl.Invite) ([]string, error) {
	pasted := make(chan string, 1)
	return servers.Manager{Accounts: h.accounts, Pasted: pasted, Invite: func(address string) { invite(address, "", pasted) }}.Run(ctx, words)
}

func (h *host) InstallSkills(ctx context.Context, source string) ([]string, error) {
	return h.accounts.SkillStore(h.place).Install(ctx, source, "")
}

func (h *host) CreateSkill(name string) (string, error) {
	return h.accounts.SkillStore(h.place).Create(name)
}

func (h *host) RemoveSkill(folder string) error { return h.accounts.SkillStore(h.place).Remove(folder) }

func (h *host) Browse(address string) bool { return h.accounts.Browse(address) }

//go:build linux || darwin

package supervisor

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fx/fx/actors/skills"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/storage/settings"
	"github.com/fx/fx/supervisor/providers"
)

// extend finds the MCP servers and skills, and starts none.
func (o *opener) extend() error {
	site := providers.Site{Env: o.env, Transport: o.transport}
	o.servers.Host = site.ServerHost(o.place, Version)
	o.servers.Inputs = o.options.Inputs
	swept := make(chan struct{})
	go func() {
		defer close(swept)
		site.Launcher(o.place).Sweep()
	}()
	o.cleanUp = append(o.cleanUp, func(context.Context) error { <-swept; return nil })

	found := o.loaded.LoadServers(o.place.Profile, o.env)
	o.servers.Use(found.List)
	for _, issue := range append(found.Issues, pending(found.List)...) {
		o.notify("config", issue)
	}
	o.loadServers = func() ([]config.Server, []string, error) {
		loaded, err := settings.Load(o.place.Profile, o.place.Workspace)
		if err != nil {
			return nil, nil, err
		}
		found := loaded.LoadServers(o.place.Profile, o.env)
		return found.List, found.Issues, found.Broken
	}

	authorities := slices.Concat(o.loaded.SkillAuthorities, filepath.SplitList(o.env.Get("FX_SKILL_SYMLINK_AUTHORITIES")))
	o.skills = &skills.Library{Place: o.place, Authorities: slices.DeleteFunc(authorities, func(dir string) bool { return !filepath.IsAbs(dir) })}
	if o.place.Profile != "" {
		o.installSkill = site.SkillStore(o.place).Install
	}
	_, warnings := o.skills.All()
	for _, warning := range warnings {
		o.notify("config", warning)
	}
	return nil
}

func pending(servers []config.Server) []string {
	var names []string
	for _, server := range servers {
		if server.Admission == config.Pending && !server.Disabled {
			names = append(names, server.Name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("this project's MCP servers wait for your approval, and are not started: %s. /mcp in the shell, or `fx mcp trust`, shows and decides them", strings.Join(names, ", "))}
}

package mcp

// This file has the commands that list, add and remove MCP servers. A server is defined either in
// the profile, which is the user's ~/.fx, or in a project's .mcp.json. These commands change only
// the profile.

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/fx/fx/cli/internal/present"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/mcpdata"
	"github.com/fx/fx/storage/settings"
)

// list shows the servers of the profile and the project. It also shows the issues, which say what
// is wrong with the entries that could not be used.
type list struct {
	// Connect tries each server, to show whether it works.
	Connect bool
}

func (c *list) run(ctx context.Context, m Manager, servers settings.Servers) ([]string, error) {
	// To say that there is no server would mislead, when there are only broken ones.
	if len(servers.List) == 0 && len(servers.Issues) > 0 {
		return servers.Issues, nil
	}

	statuses := make([]mcpdata.Status, len(servers.List))
	var probes sync.WaitGroup
	for i, server := range servers.List {
		if c.Connect {
			probes.Go(func() { statuses[i] = m.client().Probe(ctx, server) })
		} else {
			statuses[i] = mcpdata.Unstarted(server)
		}
	}
	probes.Wait()

	return append(present.Servers(statuses, present.ServerCode), servers.Issues...), nil
}

// add saves a server in the profile.
type add struct {
	Transport string `enum:"stdio,http,sse" default:"stdio"`
	Name      string `arg:""`
	// Command is a program with its arguments, or the URL of a remote server.
	Command []string `arg:"" passthrough:"partial" sep:"none"`
}

// target returns Command without the "--" that may precede it, which kong passes through.
func (c *add) target() []string {
	if len(c.Command) > 0 && c.Command[0] == "--" {
		return c.Command[1:]
	}
	return c.Command
}

// CheckArguments is called once the arguments have been parsed.
func (c *add) CheckArguments() error {
	target := c.target()
	isLocal := c.Transport == config.Stdio

	switch {
	case len(target) == 0 || strings.HasPrefix(c.Name, "-") || strings.HasPrefix(target[0], "-"):
		return errors.New("give a name, and then a command or a URL")
	case isLocal && strings.Contains(target[0], "://"):
		return errors.New("a URL needs --transport http or --transport sse")
	case !isLocal && len(target) > 1:
		return errors.New("a remote server takes one URL and nothing more")
	}
	return nil
}

func (c *add) run(_ context.Context, m Manager, _ settings.Servers) ([]string, error) {
	if err := settings.AddServer(m.profile(), c.Name, c.Transport, c.target()); err != nil {
		return nil, err
	}
	return []string{"saved " + c.Name + " in " + settings.ServerFile(m.profile())}, nil
}

// remove deletes a server from the profile.
type remove struct {
	Name string `arg:""`
}

func (c *remove) run(_ context.Context, m Manager, _ settings.Servers) ([]string, error) {
	if err := settings.RemoveServer(m.profile(), c.Name); err != nil {
		return nil, err
	}
	return []string{"removed " + c.Name}, nil
}

// path shows where the profile's servers are saved.
type path struct{}

func (*path) run(_ context.Context, m Manager, _ settings.Servers) ([]string, error) {
	return []string{settings.ServerFile(m.profile())}, nil
}

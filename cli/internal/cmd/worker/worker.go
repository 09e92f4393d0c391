// Package worker is `fx worker`, which runs the tasks of other machines' batches. It is not an API.
package worker

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/fx/fx/cli/internal/fleet"
	"github.com/fx/fx/cli/internal/headless"
	"github.com/fx/fx/supervisor"
)

const maxJobs = 256

// Command is `fx worker`. Its permissions are the most that a task can have.
type Command struct {
	Connection `embed:""`

	Remote []string `group:"Fleet" placeholder:"GIT_URL" sep:"none" help:"Where code and results are. It may be repeated."`
	Jobs   int      `short:"j" default:"4" placeholder:"N" help:"Run this many tasks at once (4)."`

	headless.Mode        `embed:""`
	headless.Permissions `embed:""`

	Provider string `group:"Model" placeholder:"NAME" help:"The provider for tasks that name none."`
	Model    string `group:"Model" short:"m" placeholder:"ID" help:"The model for tasks that name none."`
}

// Serve works until a signal, and then finishes the tasks that it has. The options have the global flags.
func (c *Command) Serve(options supervisor.Options, service fleet.Service) error {
	server, err := c.Server()
	if err != nil {
		return err
	}
	if err := c.apply(&options); err != nil {
		return err
	}

	// A reader of the log that goes away must not kill the tasks.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	// The second signal has its usual effect. That loses nothing, since a worker survives any kill.
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	draining, drain := context.WithCancel(context.Background())
	defer drain()
	context.AfterFunc(ctx, func() {
		stop()
		drain()
	})

	w, err := fleet.NewWorker(ctx, fleet.WorkerConfig{Remotes: c.Remote, Jobs: c.Jobs, Options: options})
	if err != nil {
		return err
	}
	return errors.Join(service.Serve(draining, server, w), w.Close())
}

func (c *Command) apply(options *supervisor.Options) (err error) {
	switch {
	case len(c.Remote) == 0:
		return invalidArgs("--remote must name the git repository that the batches use")
	case c.Jobs < 1 || c.Jobs > maxJobs:
		return invalidArgs("--jobs takes a number from 1 to %d", maxJobs)
	case options.ResumeLatest:
		return invalidArgs("a worker continues its own conversations, so leave out -c")
	}

	options.Provider = c.Provider
	options.Model = c.Model

	// A relative path would otherwise be taken from each task's worktree.
	for i, dir := range options.AddDirectories {
		if dir == "" || strings.HasPrefix(dir, "~") {
			continue
		}
		if options.AddDirectories[i], err = filepath.Abs(dir); err != nil {
			return err
		}
	}
	return errors.Join(c.Mode.Apply(options), c.Permissions.Apply(options))
}

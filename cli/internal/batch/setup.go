package batch

// This file runs the setup command. A keeper does that, as it does for the agent's commands, so the command
// outlives a kill of fx and never starts twice in one worktree.

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/process"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/pty/keeper"
	"github.com/fx/fx/storage/worktree"
)

const (
	codeSetupFailed = "SetupFailed"

	setupID = "setup"
	// maxSetupOutputBytes is how much of the end of its output an error has.
	maxSetupOutputBytes = 2 << 10
)

// runSetup sees that the command has succeeded in dir. Folder is the keeper's, and guard may be nil.
func runSetup(ctx context.Context, folder, command, dir string, guard Guard) error {
	environ := worktree.Environ(os.Environ())
	client := keeper.NewClient(keeper.Options{Dir: folder, Shell: keeper.LoginShell(environ), Environ: environ})
	client.Reap()

	if guard != nil {
		confinement, err := guard.Setup(dir)
		if err != nil {
			return err
		}
		client.Confine(confinement)
	}

	var status process.Status
	_, err := client.Start(ctx, process.Spec{ID: setupID, Command: command, Dir: dir})
	if err == nil {
		status, err = client.Await(ctx, setupID, process.UntilEnd)
	}
	if err := errors.Join(err, client.StopAll(context.WithoutCancel(ctx))); err != nil {
		return fmt.Errorf("cannot run the setup: %w", err)
	}

	if status.State == process.Completed && status.ExitCode != nil && *status.ExitCode == 0 {
		return nil
	}

	const format = "the setup has not succeeded (%s); `fx batch resume` tries again, and takes another --setup\n%s"
	message := fmt.Sprintf(format, status.Describe(), endOfOutput(client))
	return &messages.Error{Code: codeSetupFailed, Message: strings.TrimSpace(message)}
}

func endOfOutput(client *keeper.Client) string {
	output, err := client.Output(setupID)
	if err != nil {
		return ""
	}
	defer output.Close()

	start := max(0, output.Size()-maxSetupOutputBytes)
	end, _ := io.ReadAll(io.NewSectionReader(output, start, maxSetupOutputBytes)) // A part is better than none.
	return text.Valid(string(end))
}

// stopCommands ends all that runs under the keeper with this folder, terminals included.
func stopCommands(ctx context.Context, folder string) error {
	if !keeper.MayHaveLive(folder) {
		return nil
	}
	return keeper.NewClient(keeper.Options{Dir: folder}).StopAll(ctx)
}

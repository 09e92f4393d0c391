package batches

// This file is `fx batch run`, up to the point where the batch is saved.

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fx/fx/cli/internal/batch"
	worktreecmd "github.com/fx/fx/cli/internal/cmd/worktree"
	"github.com/fx/fx/cli/internal/headless"
	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/storage/batches"
	"github.com/fx/fx/storage/worktree"
	"github.com/fx/fx/supervisor"
)

const (
	defaultJobs = 4
	maxJobs     = 256
)

// Start is `fx batch run`.
type Start struct {
	File     string  `arg:"" help:"A prompt or a JSON object on each line, or - for standard input."`
	Attempts int     `default:"1" placeholder:"N" help:"Start a task afresh if it fails its check, up to this many times in all (1)."`
	Dir      *string `short:"C" name:"cd" placeholder:"DIR" help:"Work in this folder."`
	JSON     bool    `group:"Output" name:"json" help:"Print one JSON object at the end."`

	Image    []string `placeholder:"PATH" sep:"none" help:"Attach an image to every task. It may be repeated."`
	Stdin    bool     `help:"Append standard input to every prompt."`
	Worktree *string  `placeholder:"NAME" help:"Start from this worktree of your project, and apply the results to it."`

	Work           `embed:""`
	headless.Flags `embed:""`
	Destination    `embed:""`
}

// Work has the flags that `fx batch run` and `fx batch resume` share. A pointer is nil if its flag was not given.
type Work struct {
	Jobs  *int    `short:"j" placeholder:"N" help:"Run this many tasks at once (4)."`
	Setup *string `placeholder:"COMMAND" help:"Run this once in each worktree, before its first task."`

	PromptPermissions bool `group:"Permissions" help:"Ask for approvals on the terminal, instead of pausing the task."`

	Detach bool `help:"Print the batch's id, and leave it running in the background."`

	Output  `embed:""`
	Absence `embed:""`
}

func (w *Work) apply(plan *batches.Plan) error {
	if err := w.applyToFleet(plan.Fleet); err != nil {
		return err
	}
	if w.Jobs != nil {
		plan.Jobs = *w.Jobs
	}
	if w.Setup != nil {
		plan.Setup = strings.TrimSpace(*w.Setup)
	}

	switch {
	case plan.Jobs < 1 || plan.Jobs > maxJobs && plan.Fleet == nil:
		return invalidArgs("--jobs takes a number from 1 to %d", maxJobs)
	case w.Setup != nil && plan.Setup == "":
		return invalidArgs("--setup needs a command")
	case plan.MaxTokens < 0:
		return invalidArgs("--max-tokens-total takes a number of tokens, or 0 for no limit")
	case w.Detach && (w.PromptPermissions || w.StreamJSON):
		return invalidArgs("--detach cannot be combined with --prompt-permissions or --stream-json; leave one out")
	case w.PromptPermissions && !isTerminal(os.Stdin):
		return invalidArgs("--prompt-permissions needs a terminal; without one, give --allow RULE or --auto")
	}
	return nil
}

// Run saves a new batch and runs it. Until the flags and the whole file are found good, nothing is saved.
func (s *Start) Run(options supervisor.Options, backend batch.Backend) error {
	ctx := context.Background()

	if err := cmp.Or(s.Apply(&options), headless.ChooseFolder(&options, s.Dir)); err != nil {
		return err
	}
	tasks, err := s.readTasks()
	if err != nil {
		return err
	}
	images, err := headless.ReadImages(s.Image)
	if err != nil {
		return err
	}

	profile, err := findProfile()
	if err != nil {
		return err
	}
	repository, err := s.enterRepository(ctx, options.Workspace, profile)
	if err != nil {
		return err
	}

	plan, err := s.plan(options, repository, tasks)
	if err != nil {
		return err
	}
	if plan.Base, err = repository.Snapshot(ctx); err != nil {
		return err
	}
	if err := backend.Prepare(ctx, &plan, tasks); err != nil {
		return err
	}

	b, err := batches.In(profile).Create(plan, tasks, images...)
	if err != nil {
		return err
	}
	return s.carryOut(b, backend, s.JSON)
}

// enterRepository returns the working tree that the tasks start from. With --worktree, it may make that.
func (s *Start) enterRepository(ctx context.Context, folder, profile string) (*worktree.Repository, error) {
	if s.Worktree != nil {
		workspace, notice, err := worktreecmd.Enter(folder, *s.Worktree)
		if err != nil {
			return nil, err
		}
		if notice != "" {
			output.Complain("batch", notice)
		}
		folder = workspace
	}

	repository, err := findRepository(ctx, folder, profile)
	if err != nil {
		return nil, err
	}
	return repository, repository.CheckSubfolder(ctx)
}

// readTasks returns those of the file, with the text of --stdin.
func (s *Start) readTasks() ([]batches.Task, error) {
	if s.Stdin && s.File == "-" {
		return nil, invalidArgs("standard input cannot be both the task file and the text of --stdin; name a file")
	}

	tasks, err := s.readFile()
	if err != nil || !s.Stdin {
		return tasks, err
	}

	appendix, err := headless.ReadInput(os.Stdin)
	if err != nil {
		return nil, err
	}
	return tasks, batch.AppendToPrompts(tasks, appendix)
}

func (s *Start) readFile() ([]batches.Task, error) {
	if s.File == "-" {
		return batch.ReadTasks("standard input", os.Stdin)
	}

	file, err := os.Open(s.File)
	if err != nil {
		return nil, &messages.Error{Code: batch.CodeInvalidTaskFile, Message: "cannot read the tasks: " + err.Error()}
	}
	defer file.Close()

	return batch.ReadTasks(s.File, file)
}

func (s *Start) plan(
	options supervisor.Options, repository *worktree.Repository, tasks []batches.Task,
) (batches.Plan, error) {
	plan := batches.Plan{
		ID:         batches.NewID(),
		CreatedMS:  time.Now().UnixMilli(),
		File:       s.File,
		Repository: repository.Root,
		Folder:     repository.Subfolder,
		Jobs:       defaultJobs,
		Attempts:   s.Attempts,
	}

	hasCheck := s.Check != nil || slices.ContainsFunc(tasks, func(task batches.Task) bool { return task.Check != "" })
	switch {
	case options.ResumeLatest:
		return plan, invalidArgs("each task is a new conversation, so leave out -c; `fx batch resume last` goes on")
	case len(s.Image) > 0 && s.isGiven():
		return plan, invalidArgs("--image cannot be sent to workers; put the file in the repository, and name it there")
	case s.Attempts < 1:
		return plan, invalidArgs("--attempts takes a number, at least 1")
	case !hasCheck && (s.Attempts > 1 || s.CheckAttempts != nil):
		return plan, invalidArgs(`--attempts and --check-attempts need --check, or a task with a "check"`)
	}

	anchorDirectories(options.AddDirectories, &plan)

	if err := batch.SetOptions(&plan, options); err != nil {
		return plan, err
	}
	if err := s.addTo(&plan, len(tasks)); err != nil {
		return plan, err
	}
	err := s.apply(&plan)
	return plan, err
}

// anchorDirectories makes the paths of --add-dir absolute. They would otherwise be taken from each task's worktree.
func anchorDirectories(dirs []string, plan *batches.Plan) {
	for i, dir := range dirs {
		if dir != "" && !filepath.IsAbs(dir) && !strings.HasPrefix(dir, "~") {
			dirs[i] = filepath.Join(plan.Repository, plan.Folder, dir)
		}
	}
}

package headless

import (
	"cmp"
	"context"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/cli/internal/review"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/supervisor"
)

// Review is `fx review`.
type Review struct {
	Base *string `arg:"" optional:"" help:"The branch to compare with. Without one, the uncommitted changes are reviewed."`
	JSON bool    `name:"json" help:"Print the findings as one JSON object."`
	Dir  *string `short:"C" name:"cd" placeholder:"DIR" help:"Review the changes in this folder."`

	Provider     string `group:"Model" placeholder:"NAME" help:"The provider to use."`
	Model        string `group:"Model" short:"m" placeholder:"ID" help:"The model to use."`
	Effort       string `group:"Model" placeholder:"LEVEL" help:"How hard it reasons."`
	AppendSystem string `group:"Model" placeholder:"TEXT" help:"Add to the base prompt, such as what to look for."`

	Limits `embed:""`
}

// Run prints the progress on standard error, and the findings on standard output.
func (r *Review) Run(options supervisor.Options) error {
	switch {
	case options.ResumeLatest:
		return &messages.Error{Code: messages.CodeInvalidArgs, Message: "a review is a new conversation; leave out -c"}
	case r.Base != nil && *r.Base == "":
		// An unset variable in a script must not pass for a branch without changes.
		return &messages.Error{Code: messages.CodeInvalidArgs, Message: "the base is empty; name a branch, or leave it out"}
	}

	options.Provider = r.Provider
	options.Model = r.Model
	options.Effort = r.Effort
	options.Append = r.AppendSystem
	if err := cmp.Or(r.Apply(&options), ChooseFolder(&options, r.Dir)); err != nil {
		return err
	}

	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()

	progress := newPlainDisplay(&stdout{writer: io.Discard}, os.Stderr)
	report, err := review.Run(ctx, options, *cmp.Or(r.Base, new("")), progress.show)
	progress.endLine()
	if err != nil {
		return err
	}
	return output.Report(r.JSON, report, append(report.Lines(), report.Summary()+".")...)
}

package sessions

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/cli/internal/present"
	"github.com/fx/fx/pty/keeper"
	"github.com/fx/fx/storage/catalog"
)

const (
	day  = 24 * time.Hour
	week = 7 * day
	// maxAge is about 146 years. A larger age is cut to it, so that it cannot overflow.
	maxAge = time.Duration(1 << 62)
)

// prune is `fx sessions prune`.
type prune struct {
	OlderThan string `required:"" placeholder:"AGE" help:"Remove those unused for this long, such as 12h, 30d or 8w."`
	All       bool   `help:"Include every workspace."`
	DryRun    bool   `help:"Only say what would be removed."`
	JSON      bool   `name:"json" help:"Print one JSON object."`
}

// pruneReport lists ids. Skipped are the old conversations that could not be removed.
type pruneReport struct {
	Kind    string   `json:"kind"`
	DryRun  bool     `json:"dry_run"`
	Count   int      `json:"count"`
	Removed []string `json:"removed"`
	Skipped []string `json:"skipped"`
}

func (c *prune) Run() error {
	age, err := parseAge(c.OlderThan)
	if err != nil {
		return err
	}
	saved, err := openStore()
	if err != nil {
		return err
	}
	listing, err := saved.catalog.List(context.Background())
	if err != nil {
		return err
	}

	report := pruneReport{Kind: "sessions_prune", DryRun: c.DryRun}
	var lines []string
	// This counts the old conversations that are kept because they belong to other workspaces.
	elsewhere := 0
	belongs := saved.catalog.Of(saved.workspace)
	for _, s := range listing.Summaries {
		if time.Since(time.UnixMilli(s.UpdatedMS)) < age {
			continue
		}
		if !c.All && !belongs(s.Workspace) {
			elsewhere++
			continue
		}

		if err := c.remove(saved.catalog, s.ID); err != nil {
			output.Complain("sessions", "kept "+s.ID+": "+err.Error())
			report.Skipped = append(report.Skipped, s.ID)
			continue
		}
		report.Removed = append(report.Removed, s.ID)
		lines = append(lines, summaryLine(s, c.All))
	}
	report.Count = len(report.Removed)

	if elsewhere > 0 {
		count := present.Count(elsewhere, "conversation")
		output.Complain("sessions", fmt.Sprintf("other workspaces have %s as old; --all includes them", count))
	}
	return output.Report(c.JSON, report, append(lines, report.total())...)
}

func (r pruneReport) total() string {
	count := present.Count(r.Count, "conversation")
	if r.DryRun {
		return "would remove " + count
	}
	return "removed " + count
}

// errDryRun stops a removal at the last moment, so that a dry run makes all the checks of a real one.
var errDryRun = errors.New("this is a dry run")

// remove deletes a conversation, unless it has a running terminal, which is a command that its
// agent has left running. A keeper is the process that owns those commands.
func (c *prune) remove(saved catalog.Catalog, id string) error {
	_, err := saved.Remove(id, func() error {
		terminals := saved.Terminals(id)
		// If the keeper was killed, this stops what it has left behind, which then does not count
		// as running.
		keeper.NewClient(keeper.Options{Dir: terminals}).Reap()

		switch {
		case keeper.IsRunning(terminals):
			return errors.New("one of its terminals is still running")
		case c.DryRun:
			return errDryRun
		}
		return removeWorktrees(saved.Profile, id)
	})
	if errors.Is(err, errDryRun) {
		return nil
	}
	return err
}

// parseAge parses the value of --older-than. It requires a unit even for 0, because a bare number
// is ambiguous and a mistake deletes conversations.
func parseAge(age string) (time.Duration, error) {
	age = strings.ToLower(strings.TrimSpace(age))

	duration, err := parseDuration(age)
	if err != nil || duration < 0 || age == "0" {
		const message = "--older-than is %q; give a number and a unit: s, m (minutes), h, d or w, as in 30d"
		return 0, invalidArgs(message, age)
	}
	return duration, nil
}

// parseDuration adds whole days and weeks to what [time.ParseDuration] accepts.
func parseDuration(s string) (time.Duration, error) {
	var unit time.Duration
	switch {
	case strings.HasSuffix(s, "d"):
		unit = day
	case strings.HasSuffix(s, "w"):
		unit = week
	default:
		return time.ParseDuration(s)
	}

	count, err := strconv.ParseUint(s[:len(s)-1], 10, 32)
	return min(time.Duration(count), maxAge/unit) * unit, err
}

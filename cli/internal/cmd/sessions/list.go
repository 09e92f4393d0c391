package sessions

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/storage/catalog"
)

const maxPageSize = 100

// list is `fx sessions list`.
type list struct {
	All    bool   `help:"Include every workspace."`
	Search string `placeholder:"TEXT" help:"List only those with this text in their title or content."`
	Limit  int    `default:"100" help:"How many to show, from 1 to 100."`
	Cursor string `help:"Continue from where an earlier page ended."`
	JSON   bool   `name:"json" help:"Print one JSON object."`
}

type page struct {
	Kind     string    `json:"kind"`
	Count    int       `json:"count"`
	Skipped  int       `json:"skipped_invalid,omitzero"`
	More     bool      `json:"has_more,omitzero"`
	Cursor   string    `json:"next_cursor,omitzero"`
	Sessions []summary `json:"sessions"`
}

func (c *list) Run() error {
	if c.Limit < 1 || c.Limit > maxPageSize {
		return invalidArgs("--limit is %d, and must be from 1 to %d", c.Limit, maxPageSize)
	}
	// previous is the last conversation of the page before, or nil for the first page.
	previous, err := parseCursor(c.Cursor)
	if err != nil {
		return err
	}

	saved, err := openStore()
	if err != nil {
		return err
	}

	belongs := saved.catalog.Of(saved.workspace)
	isWanted := func(s catalog.Summary) bool {
		isElsewhere := !c.All && !belongs(s.Workspace)
		wasShown := previous != nil && catalog.NewestFirst(s, *previous) <= 0
		return !isElsewhere && !wasShown
	}

	// One more than fits shows whether there is another page. A search may have to look at them all.
	needed := c.Limit + 1
	candidates := needed
	if c.Search != "" {
		candidates = math.MaxInt
	}

	listing, err := saved.catalog.ListNewest(context.Background(), candidates, isWanted)
	if err != nil {
		return err
	}
	for _, unreadable := range listing.Unreadable {
		output.Complain("sessions", unreadable.Err.Error())
	}

	found := listing.Summaries
	if c.Search != "" {
		found = saved.catalog.Search(found, c.Search, needed)
	}
	return c.printPage(found, saved.workspace, len(listing.Unreadable))
}

// printPage prints the first of the conversations, as many as the limit allows. The number
// unreadable counts the conversations that were left out because they could not be read.
func (c *list) printPage(found []catalog.Summary, workspace string, unreadable int) error {
	shown := found[:min(len(found), c.Limit)]
	report := page{Kind: "sessions", Count: len(shown), Skipped: unreadable}
	if len(found) > len(shown) {
		report.More = true
		report.Cursor = cursorAfter(shown[len(shown)-1])
	}

	var lines []string
	for _, s := range shown {
		report.Sessions = append(report.Sessions, newSummary(s))
		lines = append(lines, summaryLine(s, c.All || s.Workspace != workspace))
	}
	if err := output.Report(c.JSON, report, lines...); err != nil {
		return err
	}
	if c.JSON {
		return nil // The hints below are for a person.
	}

	switch {
	case report.More:
		output.Complain("sessions", "there are more; add --cursor "+report.Cursor)
	case report.Count == 0 && c.All:
		output.Complain("sessions", "found no conversation")
	case report.Count == 0:
		output.Complain("sessions", "found no conversation in this workspace; --all looks in every one")
	}
	return nil
}

// cursorAfter names a position by the keys that the list is sorted on, so that the cursor still
// works after that conversation has been removed.
func cursorAfter(s catalog.Summary) string {
	return fmt.Sprintf("v1:%d:%s", s.UpdatedMS, s.ID)
}

// parseCursor reverses cursorAfter. It returns nil for an empty cursor.
func parseCursor(cursor string) (*catalog.Summary, error) {
	if cursor == "" {
		return nil, nil
	}

	rest, hasVersion := strings.CutPrefix(cursor, "v1:")
	updated, id, _ := strings.Cut(rest, ":")
	updatedMS, err := strconv.ParseInt(updated, 10, 64)
	if !hasVersion || id == "" || err != nil {
		return nil, invalidArgs("%q is not a cursor; give the one that the previous page ended with", cursor)
	}
	return &catalog.Summary{ID: id, UpdatedMS: updatedMS}, nil
}

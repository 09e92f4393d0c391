package catalog

// This file lists the conversations. The legacy ones are those that Vercel's original fx saved, and
// that have not been imported.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/text"
)

// namesAtOnce is how many names of folders are read at a time. A list of them all would be copied often as it grew.
const namesAtOnce = 256

// Listing is the conversations of a catalog, or the newest of them.
type Listing struct {
	// Summaries are in the order of NewestFirst.
	Summaries []Summary
	// Unreadable are the conversations of which not even the summary is known.
	Unreadable []Unreadable
}

// Unreadable is a conversation that cannot be listed.
type Unreadable struct {
	ID  string
	Err error
}

// List reads the summaries of all conversations, legacy ones included. If ctx ends, it
// returns those that it has, with the context's error.
func (c Catalog) List(ctx context.Context) (Listing, error) {
	return c.ListNewest(ctx, math.MaxInt, func(Summary) bool { return true })
}

// ListNewest is like List, but returns only the newest of the wanted summaries, up to a limit. It still
// reports every conversation that is unreadable.
func (c Catalog) ListNewest(ctx context.Context, limit int, isWanted func(Summary) bool) (Listing, error) {
	index, err := c.consultIndex()
	if err != nil {
		return Listing{}, err
	}
	ids := slices.Concat(index.missing, c.legacyIDs())

	summaries := make([]Summary, len(ids))
	isComplete := make([]bool, len(ids))
	errs := make([]error, len(ids))
	parallelFor(len(ids), func(i int) {
		if ctx.Err() != nil {
			return
		}

		if i < len(index.missing) {
			summaries[i], isComplete[i] = completeSummary(c.Dir(ids[i]))
		}
		if !isComplete[i] {
			summaries[i], errs[i] = c.Summary(ids[i])
		}
	})

	var listing Listing
	var read, complete []Summary
	for i, summary := range summaries {
		summary.ID = ids[i]
		if isComplete[i] {
			complete = append(complete, summary)
		}

		switch {
		// A conversation with any summary is listed, even if it is damaged. One with neither a
		// summary nor an error has no records, or was skipped because ctx ended.
		case summary.Records > 0:
			read = append(read, summary)
		case errs[i] != nil:
			listing.Unreadable = append(listing.Unreadable, Unreadable{ID: ids[i], Err: explain(ids[i], errs[i])})
		}
	}
	c.updateIndex(index, complete)

	// What the index lacks is usually the newest, and then the second sort only has to look.
	found := slices.DeleteFunc(read, func(s Summary) bool { return !isWanted(s) })
	slices.SortFunc(found, NewestFirst)
	found = appendWanted(found, index.known, limit, isWanted)
	slices.SortFunc(found, NewestFirst)

	listing.Summaries = found[:min(len(found), limit)]
	return listing, ctx.Err()
}

// appendWanted adds the first of the entries' summaries that are wanted, up to a limit.
func appendWanted(summaries []Summary, entries []indexEntry, limit int, isWanted func(Summary) bool) []Summary {
	summaries = slices.Grow(summaries, min(len(entries), limit))

	for _, entry := range entries {
		if limit == 0 {
			break
		}
		if summary := entry.summary(); isWanted(summary) {
			summaries = append(summaries, summary)
			limit--
		}
	}
	return summaries
}

// NewestFirst is the order of a listing. Ids break ties, so that a listing can be paged.
func NewestFirst(a, b Summary) int {
	return cmp.Or(cmp.Compare(b.UpdatedMS, a.UpdatedMS), cmp.Compare(b.ID, a.ID))
}

// IDs returns the ids of the conversations that have a folder in the catalog, in no order.
// That leaves out the legacy ones.
func (c Catalog) IDs() ([]string, error) {
	var ids []string
	err := c.eachID(func(id string) { ids = append(ids, id) })
	return ids, err
}

// eachID calls found with each of the ids that IDs returns.
func (c Catalog) eachID(found func(id string)) error {
	if c.Profile == "" {
		return nil
	}
	root, err := os.Open(c.root())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("cannot list the conversations: %w", err)
	}
	defer root.Close()

	for {
		entries, err := root.ReadDir(namesAtOnce)
		for _, entry := range entries {
			if entry.IsDir() && validID(entry.Name()) {
				found(entry.Name())
			}
		}

		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// Latest returns the summary of a workspace's most recent conversation. It never falls back to
// an older one because a newer one cannot be read.
func (c Catalog) Latest(workspace string) (Summary, error) {
	listing, err := c.List(context.Background())
	if err != nil {
		return Summary{}, err
	}

	var latest Summary
	belongs := c.Of(workspace)
	for _, summary := range listing.Summaries {
		if belongs(summary.Workspace) {
			latest = summary
			break
		}
	}

	// The workspace of an unreadable conversation is unknown, so any newer one may be meant.
	for _, unreadable := range listing.Unreadable {
		dir := cmp.Or(string(c.legacyFolder(unreadable.ID)), c.Dir(unreadable.ID))
		if lastModifiedMS(dir) > latest.UpdatedMS {
			return Summary{}, unreadable.Err
		}
	}

	if latest.ID == "" {
		return Summary{}, &messages.Error{
			Code:    messages.CodeNoSavedSessions,
			Message: noneSavedIn(workspace, listing.Summaries),
		}
	}
	return latest, nil
}

// noneSavedIn is the message for a workspace without conversations. Its folder may have been renamed or
// moved, so it names the newest conversation whose folder is gone and had the same parent or the same name.
func noneSavedIn(workspace string, others []Summary) string {
	start := "no conversation has been saved in " + workspace

	for _, other := range others {
		wasBeside := filepath.Dir(other.Workspace) == filepath.Dir(workspace)
		hadSameName := filepath.Base(other.Workspace) == filepath.Base(workspace)
		if (wasBeside || hadSameName) && !exists(other.Workspace) {
			return fmt.Sprintf("%s; if this folder used to be %s, `fx --resume %s` goes on with %q. "+
				"`fx sessions --all` lists every conversation", start, other.Workspace, other.ID, other.Title)
		}
	}

	if len(others) > 0 {
		return start + "; start one with `fx` or `fx ask`. `fx sessions --all` lists those of other folders"
	}
	return start + "; start one with `fx` or `fx ask`"
}

// Expand returns the id that starts with an abbreviation, and fails if there are several. If there is none,
// it returns the abbreviation, for whoever opens it to report. Unsaved are further ids to consider.
func (c Catalog) Expand(abbreviation string, unsaved ...string) (string, error) {
	if c.Profile == "" || abbreviation == "" || c.has(abbreviation) {
		return abbreviation, nil
	}

	own, err := c.IDs()
	if err != nil {
		return "", err
	}

	matches := text.Abbreviated(abbreviation, slices.Concat(own, c.legacyIDs(), unsaved))
	switch len(matches) {
	case 0:
		return abbreviation, nil
	case 1:
		return matches[0], nil
	}

	title := func(id string) string {
		summary, _ := c.Summary(id) // The id will do without a title.
		return summary.Title
	}
	message := text.Ambiguous(abbreviation, "conversations", matches, title)
	return "", &messages.Error{Code: messages.CodeInvalidArgs, Message: message}
}

// lastModifiedMS returns the latest modification time among the entries of a folder.
func lastModifiedMS(dir string) int64 {
	var latest int64
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			latest = max(latest, info.ModTime().UnixMilli())
		}
	}
	return latest
}

// parallelFor calls work for each index below count, on a goroutine for each processor.
func parallelFor(count int, work func(i int)) {
	var claimed atomic.Int64
	var workers sync.WaitGroup
	for range min(count, runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for {
				i := int(claimed.Add(1)) - 1
				if i >= count {
					return
				}
				work(i)
			}
		})
	}
	workers.Wait()
}

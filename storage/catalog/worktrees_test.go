package catalog

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/fx/fx/messages/record"
)

func TestAResumeWithoutASummaryReadsTheRecordsOnce(t *testing.T) {
	c := newCatalog(t)
	save(t, c, "one", 1, oneTurn("/project", "hello", "hi")...)
	must(t, os.RemoveAll(filepath.Join(c.Dir("one"), summaryName)))

	// A read of the records would have saved a summary.
	folder, err := c.WorktreeOf("one")
	must(t, err)
	equal(t, folder, "")
	equal(t, loadSummary(c.Dir("one")).Records, record.Seq(0))

	resumed, err := c.Resume("one", new(summaryFold))
	must(t, err)
	equal(t, loadSummary(c.Dir("one")).Workspace, "/project")
	must(t, resumed.Close(t.Context(), new(summaryFold)))
}

func TestAConversationWithoutASummaryReturnsToItsWorktree(t *testing.T) {
	c := newCatalog(t)
	c.Profile = filepath.Join(c.Profile, "profile")
	tree := c.Profile + "-worktrees/project/name"
	must(t, os.MkdirAll(tree, 0o700))

	save(t, c, "one", 1, oneTurn(tree, "hello", "hi")...)
	must(t, os.RemoveAll(filepath.Join(c.Dir("one"), summaryName)))

	folder, err := c.WorktreeOf("one")
	must(t, err)
	equal(t, folder, tree)
}

package acp

// This file is session/list of the Agent Client Protocol, which returns the saved conversations a page
// at a time. The protocol calls a conversation a session.

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/fx/fx/cli/internal/accounts"
	"github.com/fx/fx/storage/catalog"
)

const (
	pageSize = 100

	// cursorFormat holds the time and the id of a page's last session. Unlike an offset, that does
	// not shift when a session is added.
	cursorFormat = "%d %s"
)

// listParams may leave Dir empty to list every workspace, and Cursor to get the first page.
type listParams struct {
	Dir    string `json:"cwd"`
	Cursor string `json:"cursor"`
}

type listResult struct {
	Sessions   []sessionInfo `json:"sessions"`
	NextCursor string        `json:"nextCursor,omitzero"`
}

type sessionInfo struct {
	SessionID string `json:"sessionId"`
	Dir       string `json:"cwd"`
	Title     string `json:"title"`
	UpdatedAt string `json:"updatedAt"`
}

func listSessions(m message) (listResult, error) {
	params, err := decodeParams[listParams](m)
	if err != nil {
		return listResult{}, err
	}

	// A workspace's path is saved with its symbolic links resolved. If the folder is gone, its path
	// is compared as it was given.
	resolved, err := filepath.EvalSymlinks(params.Dir)
	if err == nil && params.Dir != "" {
		params.Dir = resolved
	}

	user, err := accounts.InCurrentFolder()
	if err != nil {
		return listResult{}, err
	}

	saved := catalog.Catalog{Profile: user.Paths.Profile, Log: zap.NewNop()}
	listing, err := saved.List(context.Background())
	if err != nil {
		return listResult{}, err
	}
	return pageOf(listing.Summaries, params)
}

// pageOf returns the page that params ask for, newest first.
func pageOf(all []catalog.Summary, params listParams) (listResult, error) {
	var cursor catalog.Summary
	if params.Cursor != "" {
		if _, err := fmt.Sscanf(params.Cursor, cursorFormat, &cursor.UpdatedMS, &cursor.ID); err != nil {
			return listResult{}, errorf(codeInvalidParams, "the cursor is not one that session/list has returned")
		}
	}

	matches := make([]catalog.Summary, 0, len(all))
	for _, summary := range all {
		inWorkspace := params.Dir == "" || summary.Workspace == params.Dir
		pastCursor := params.Cursor == "" || newestFirst(summary, cursor) > 0
		if inWorkspace && pastCursor {
			matches = append(matches, summary)
		}
	}
	slices.SortFunc(matches, newestFirst)

	var page listResult
	if len(matches) > pageSize {
		matches = matches[:pageSize]
		last := matches[pageSize-1]
		page.NextCursor = fmt.Sprintf(cursorFormat, last.UpdatedMS, last.ID)
	}

	for _, summary := range matches {
		page.Sessions = append(page.Sessions, sessionInfo{
			SessionID: summary.ID,
			Dir:       summary.Workspace,
			Title:     summary.Title,
			UpdatedAt: timestamp(time.UnixMilli(summary.UpdatedMS)),
		})
	}
	return page, nil
}

func newestFirst(a, b catalog.Summary) int {
	return cmp.Or(cmp.Compare(b.UpdatedMS, a.UpdatedMS), cmp.Compare(a.ID, b.ID))
}

package sessions

// This file lists the files that a turn's calls were about, for the JSON of a whole conversation.

import (
	"path/filepath"

	"github.com/go-json-experiment/json"

	"github.com/fx/fx/messages/view"
	"github.com/fx/fx/supervisor/tools"
)

// fileAction is what a call did, or tried to do, with a file.
type fileAction string

const (
	actionRead   fileAction = "read"
	actionSearch fileAction = "search"
	actionWrite  fileAction = "write"
	actionEdit   fileAction = "edit"
	actionDelete fileAction = "delete"
	actionRename fileAction = "rename"
)

type detailFile struct {
	Path string `json:"path"`
	// NewPath is set for a file that was renamed.
	NewPath *string    `json:"new_path"`
	Call    string     `json:"tool_call_id"`
	Tool    string     `json:"tool_name"`
	Action  fileAction `json:"action"`
	Status  string     `json:"status"`
	// SeenWhole says that a read showed all of the file, and Stale that the turn has changed it since.
	SeenWhole bool `json:"model_view_covers_full_file"`
	Stale     bool `json:"stale"`
}

// filesOfTurn has an entry for each file of each call that has a result, in order.
func filesOfTurn(turn *view.Turn) []detailFile {
	var files []detailFile
	for _, entry := range turn.Entries {
		for _, call := range entry.Calls {
			if call.Result == nil || call.Result.Deferred {
				continue
			}

			for _, file := range filesOfCall(call) {
				file.Call = newDetailCall(call).ID
				file.Tool = call.Name
				file.Status = statusOf(call.Result)

				if call.Result.Error == nil && file.Action != actionRead && file.Action != actionSearch {
					markStale(files, file.Path)
				}
				files = append(files, file)
			}
		}
	}
	return files
}

func markStale(files []detailFile, changed string) {
	for i, file := range files {
		if file.Action == actionRead && filepath.Clean(file.Path) == filepath.Clean(changed) {
			files[i].Stale = true
		}
	}
}

// filesOfCall fills in only the paths, the action and SeenWhole.
func filesOfCall(call *view.Call) []detailFile {
	var arguments struct {
		Path    string
		Pattern string
		Content *string
	}
	// The call's result reports bad arguments.
	_ = json.Unmarshal(tools.Arguments(call.Arguments), &arguments, json.MatchCaseInsensitiveNames(true))

	kind := tools.Info(call.Name).Kind
	file := detailFile{Path: arguments.Path}
	switch {
	case kind == view.KindEdit && arguments.Path == "":
		return filesOfDiff(call.Result.Diff)
	case arguments.Path == "":
		return nil
	case kind == view.KindEdit && arguments.Content != nil:
		file.Action = actionWrite
	case kind == view.KindEdit:
		file.Action = actionEdit
	case kind != view.KindRead && kind != view.KindSearch:
		return nil
	case arguments.Pattern != "":
		file.Action = actionSearch
	default:
		file.Action = actionRead
		file.SeenWhole = call.Result.Seen != nil && !call.Result.PartialRead
	}
	return []detailFile{file}
}

// filesOfDiff is for a patch, whose arguments have no path.
func filesOfDiff(diff string) []detailFile {
	var files []detailFile
	for _, changed := range view.SplitDiff(diff) {
		file := detailFile{Path: changed.Path(), Action: actionEdit}
		switch {
		case changed.Old == view.NoFile:
			file.Action = actionWrite
		case changed.New == view.NoFile:
			file.Action = actionDelete
		case changed.Old != changed.New:
			file = detailFile{Path: changed.Old, NewPath: &changed.New, Action: actionRename}
		}
		files = append(files, file)
	}
	return files
}

package files

// This file has what write_file and edit_file share: planning a change, making it, and finding out
// after a crash whether it was made.
//
// A change is computed before it is reviewed, and is written only if the file is then still the
// same. In between, the runner saves an intent, which is a record of the change to come, with the
// file's hashes before and after.

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/fx/fx/actors/reviewer/policy"
	"github.com/fx/fx/actors/tool"
	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/text"
)

const (
	// maxShownDiffBytes is how much of a diff is kept to show to the user.
	maxShownDiffBytes = 16 << 10
	// maxShownFileBytes is the size of the largest file that a front end is given whole.
	maxShownFileBytes = 1 << 20
)

var errTooLarge = errors.New("the file would be larger than the 16 MiB that the file tools take")

// changeKind says what a change replaces.
type changeKind int

const (
	wholeFile   changeKind = iota // write_file
	matchedText                   // edit_file
)

// rewritten is the new content of a file, with what the result says of it after the file's name.
type rewritten struct {
	content string
	note    string
}

// rewriteFunc returns the new content of a file, which may not exist yet.
type rewriteFunc func(before workspace.File) (rewritten, error)

// replayFunc works out again what an interrupted call was to make of a file that held before.
type replayFunc func(before string) rewritten

// change is new content for one file.
type change struct {
	kind   changeKind
	path   workspace.Path
	before workspace.File

	after     rewritten
	afterHash string
	diff      string
}

// planChange plans the change that rewrite describes. If that cannot be made, the plan fails only
// when it is run, since the error could reveal the content of a file that the rules deny.
func (f *Files) planChange(call *tool.Call, path workspace.Path, kind changeKind, rewrite rewriteFunc) *tool.Plan {
	plan := &tool.Plan{
		Action: policy.Action{
			Paths: []workspace.Path{path},
			// Whether an edit finds its text tells the model what the file holds.
			ProbesContent: kind == matchedText,
		},
		Dir: filepath.Dir(path.Real),
	}

	c, err := f.newChange(call.Workspace, path, kind, rewrite)
	if err != nil {
		plan.Action.Fails = true
		plan.Run = func(context.Context) (*record.Result, error) { return nil, f.explain(call, err) }
		return plan
	}

	plan.Action.Paths = append(plan.Action.Paths, missingFolders(call.Workspace, plan.Dir)...)
	plan.Action.Change = &policy.Change{
		Exists:   c.before.Exists(),
		Diff:     c.diff,
		Versions: c.before.Hash + " " + c.afterHash,
		File:     c.bothVersions(),
	}
	plan.BuildIntent = func() (*record.Intent, error) { return c.buildIntent(call.Workspace, f.Blobs) }
	plan.Run = func(ctx context.Context) (*record.Result, error) { return c.apply(ctx, call) }
	return plan
}

func (f *Files) newChange(
	w *workspace.Workspace, path workspace.Path, kind changeKind, rewrite rewriteFunc,
) (*change, error) {
	before, err := load(w, path)
	if err != nil {
		return nil, err
	}

	// A UTF-16 file is changed as the model has read it, and then encoded again.
	oldText, order := decodeUTF16(before.Content)
	after, err := rewrite(workspace.File{Info: before.Info, Content: oldText, Hash: before.Hash})
	if err != nil {
		return nil, err
	}
	newText := after.content
	if err := f.checkContent(path, oldText, newText); err != nil {
		return nil, err
	}

	after.content = encodeUTF16(newText, order)
	if len(after.content) > workspace.MaxFileBytes {
		return nil, errTooLarge
	}

	return &change{
		kind:      kind,
		path:      path,
		before:    before,
		after:     after,
		afterHash: workspace.Hash([]byte(after.content)),
		diff:      unifiedDiff(path.Shown, oldText, newText),
	}, nil
}

// checkContent returns an error if no tool may give a file that new content.
func (f *Files) checkContent(path workspace.Path, before, after string) error {
	if len(after) > workspace.MaxFileBytes {
		return errTooLarge
	}
	if f.masksSecret(before, after) {
		return secretError(path)
	}
	return checkOneEncoding(before, after, path.Shown)
}

func unifiedDiff(name, before, after string) string {
	diff, err := udiff.ToUnified(name, name, before, udiff.Lines(before, after), udiff.DefaultContextLines)
	if err != nil {
		// A review must still see all that would be written.
		diff = fmt.Sprintf("--- %s\n+++ %[1]s\n@@\n+", name) + strings.ReplaceAll(after, "\n", "\n+")
	}
	return text.Printable(diff)
}

// missingFolders returns the folders, from dir upwards, that a write into dir would create.
func missingFolders(w *workspace.Workspace, dir string) []workspace.Path {
	var missing []workspace.Path
	for _, folder := range slices.Backward(w.MissingFolders(dir)) {
		missing = append(missing, workspace.Of(w.Paths, folder))
	}
	return missing
}

// bothVersions returns the old and the new content for a front end, or nil if either is too large.
func (c *change) bothVersions() *messages.FileChange {
	if max(len(c.before.Content), len(c.after.content)) > maxShownFileBytes {
		return nil
	}

	versions := &messages.FileChange{Path: c.path.Real, After: asText(c.after.content)}
	if c.before.Exists() {
		versions.Before = new(asText(c.before.Content))
	}
	return versions
}

// buildIntent returns the intent to make the change. It first stores both versions of the file, which a
// rewind finds by the hashes in the intent.
func (c *change) buildIntent(w *workspace.Workspace, blobs tool.Blobs) (*record.Intent, error) {
	// The recorder notes what shell commands change, for an undo. Their changes so far must be saved before
	// this one, to keep the order.
	if w.Recorder != nil {
		w.Recorder.Checkpoint(context.Background())
	}

	// Past the limit on stored versions the change is still made, but cannot be taken back.
	err := c.keepVersions(blobs)
	isOverLimit := errors.Is(err, record.ErrVersionsFull)
	if err != nil && !isOverLimit {
		return nil, err
	}
	if isOverLimit && w.Recorder != nil {
		w.Recorder.ReportGap(record.Gap{Path: c.path.Real, Cause: record.GapNoRoom})
	}

	return &record.Intent{Change: &record.Change{
		Path:    c.path.Real,
		Before:  c.before.Hash,
		After:   c.afterHash,
		Folders: w.MissingFolders(filepath.Dir(c.path.Real)),
	}}, nil
}

func (c *change) keepVersions(blobs tool.Blobs) error {
	if c.before.Exists() {
		if _, err := blobs.Keep([]byte(c.before.Content)); err != nil {
			return err
		}
	}
	if _, err := blobs.Keep([]byte(c.after.content)); err != nil {
		return err
	}
	return blobs.Sync()
}

// apply writes the new content, unless the file has changed since the plan was made.
func (c *change) apply(ctx context.Context, call *tool.Call) (*record.Result, error) {
	done := announceWriting(call)
	defer done()

	err := call.Workspace.Replace(ctx, workspace.Change{
		Operation: call.Intent.Operation,
		Path:      c.path.Real,
		Before:    c.before.Hash,
		Content:   c.after.content,
	})

	if conflict, ok := errors.AsType[*workspace.ConflictError](err); ok {
		// An edit names the text that it is about, so it can be made again on someone else's change.
		// But a person who has approved it may have made that change because of what they saw.
		if c.kind == matchedText && (conflict.ByAgent || !call.Approved) {
			return nil, tool.ErrOvertaken
		}
		const format = "%s changed while this call waited, so it was left as it is"
		return nil, tool.Advised("Read it again.", format, c.path.Shown)
	}
	if errors.Is(err, workspace.ErrTorn) {
		return nil, tornError(call, err)
	}
	if err != nil {
		return nil, err
	}

	result := changeResult(call, c.kind, c.before.Content, c.after)
	if c.kind == matchedText && hasChangedUnseen(call.Agent, c.path, c.before) {
		result.Seen = nil // An edit has not shown the model what someone else has changed.
	}
	result.Diff = text.Shorten(c.diff, maxShownDiffBytes)
	result.Change = c.bothVersions()
	return result, nil
}

// announceWriting keeps the recorder from taking the changes in a call's intent for the work of a running
// command, until done is called.
func announceWriting(call *tool.Call) (done func()) {
	if recorder := call.Workspace.Recorder; recorder != nil {
		return recorder.Writing(call.Intent.FileChanges()...)
	}
	return func() {}
}

// recoverChange tells from the file's content whether an interrupted change was made. It returns
// nil and no error if it was not, and the runner then starts the call again.
func (f *Files) recoverChange(call *tool.Call, kind changeKind, replay replayFunc) (*record.Result, error) {
	intended := call.Intent.Change

	// Abandon cleans up after the interrupted write, and returns the file as that has left it.
	current, err := call.Workspace.Abandon(intended.Path, call.Intent.Operation)
	if err != nil {
		return nil, tool.ErrUnknownOutcome
	}
	// A new file has no old content, and a lost blob only makes the result say less.
	before, beforeErr := f.Blobs.Get(intended.Before)

	if current.Hash == intended.Before && current.Hash != intended.After {
		return nil, nil
	}

	oldText, order := decodeUTF16(string(before))
	after := replay(oldText)
	after.content = encodeUTF16(after.content, order)
	hasBothVersions := beforeErr == nil && workspace.Hash([]byte(after.content)) == intended.After

	if current.Hash == intended.After {
		if !hasBothVersions {
			after = rewritten{content: current.Content}
		}
		return changeResult(call, kind, string(before), after), nil
	}
	if !hasBothVersions || !workspace.IsTorn(current.Content, string(before), after.content) {
		return nil, tool.ErrUnknownOutcome
	}

	// The write was in place, and stopped half way. It is finished even if the turn is being stopped.
	// Each byte of the file is from one of the two versions, so this destroys no one's work.
	done := announceWriting(call)
	defer done()

	err = call.Workspace.Replace(context.Background(), workspace.Change{
		Operation: call.Intent.Operation,
		Path:      intended.Path,
		Before:    current.Hash,
		Content:   after.content,
	})
	if err != nil {
		return nil, tornError(call, fmt.Errorf("%s is only partly written: %w", intended.Path, err))
	}
	return changeResult(call, kind, string(before), after), nil
}

// tornError returns the error of a change that has left its file with parts of both versions.
func tornError(call *tool.Call, cause error) error {
	const format = "%v. Tell the user. read_tool_result has the old content under the handle %s."
	return &tool.Error{
		Category: record.CategoryRuntimeFailed,
		Code:     record.CodeInterrupted,
		Output:   fmt.Sprintf(format, cause, record.BlobHandle+call.Intent.Change.Before),
	}
}

// changeResult reports that the change in the call's intent has been made.
func changeResult(call *tool.Call, kind changeKind, before string, after rewritten) *record.Result {
	made := call.Intent.Change
	path := workspace.Of(call.Workspace.Paths, made.Path)
	newVersion := &record.Fact{Name: made.Path, Value: made.After}

	if kind == wholeFile {
		output := fmt.Sprintf("wrote %s (%d bytes)", path.Shown, len(after.content))
		result := &record.Result{Output: output, Seen: newVersion}
		if before != "" && coverageOf(call.Agent, made.Path) == tool.NeverRead {
			result.Output += fmt.Sprintf("; replaced %s that you had not read", linesIn(asText(before)))
		}
		return result
	}

	// The model knows the new version as well as it knew the one that it has edited.
	return &record.Result{
		Output:     fmt.Sprintf("edited %s (%d bytes)%s", path.Shown, len(after.content), after.note),
		Seen:       newVersion,
		EditedFrom: made.Before,
	}
}

func linesIn(content string) string { return plural(countLines(content), "line") }

package tui

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fx/fx/cli/internal/present"
	"github.com/fx/fx/cli/internal/tui/dialog"
	"github.com/fx/fx/cli/internal/tui/transcript"
	"github.com/fx/fx/cli/internal/tui/widget"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/messages/view"
)

// This file has /undo, /redo and /rewind. The first two act at once. A rewind goes from a picker of the
// turns to a dialog, which shows a dry run and asks what to take back.
//
// An undo takes back one turn's file changes, a rewind returns to the end of a turn, and a redo
// reverses either. A report has a Cut if the conversation loses turns or gets them back.
//
// Each type with a handle method is a message, which runs on the interface's goroutine. The slow work
// runs on another goroutine, in the queue App.changes, and returns the next message.

// maxPreviewBytes limits the patch in the preview of a rewind.
const maxPreviewBytes = 400_000

const (
	// rewindPreviewID identifies the preview's dialog, in place of the id of a tool call.
	rewindPreviewID = "rewind"
	// maxNamedFiles is how many of a turn's files its row in the picker names.
	maxNamedFiles = 2
	// maxDoneFiles is how many restored or removed files a report names, so that it fits a small window.
	maxDoneFiles = 8
	// maxQuotedPromptBytes keeps the prompt in a preview to about one row.
	maxQuotedPromptBytes = 60
)

var rewindTopics = map[record.RewindKind]string{record.Undo: "Undo", record.Redo: "Redo", record.Rewind: "Rewind"}

// undo is /undo.
func undo(a *App, _ string) { a.handle(startRewind{view.RewindRequest{Action: record.Undo}}) }

// redo is /redo.
func redo(a *App, _ string) { a.handle(startRewind{view.RewindRequest{Action: record.Redo}}) }

// rewind is /rewind. Its argument is the turn to whose end it returns, as for `fx session rewind --to`.
func rewind(a *App, argument string) {
	if argument == "" {
		pickTurn(a)
		return
	}

	to, err := strconv.Atoi(argument)
	if err != nil {
		a.showUsage("rewind")
		return
	}
	a.handle(previewRewind{to: messages.TurnID(to)})
}

func pickTurn(a *App) {
	controls := a.conv.controls
	config := pickerConfig{Title: "Rewind to before", Empty: "there is no turn yet", EnterHint: "preview"}

	a.loadPicker(config, func(context.Context) (message, error) {
		turns, err := controls.Turns()

		var items []item
		for _, turn := range slices.Backward(turns) {
			items = append(items, turnItem(turn))
		}
		return fillPicker{items}, err
	})
}

func turnItem(turn view.TurnFiles) item {
	detail := fmt.Sprint("turn ", turn.Turn)

	switch count := len(turn.Files); {
	case count > maxNamedFiles:
		detail += " · " + present.Count(count, "file") + ": " + strings.Join(turn.Files[:maxNamedFiles], ", ") + ", …"
	case count > 0:
		detail += " · " + strings.Join(turn.Files, ", ")
	}

	return item{
		Label:    text.Line(turn.Prompt, maxLabelBytes),
		Detail:   detail,
		Keywords: strings.Join(turn.Files, " "),
		Enter:    previewRewind{to: turn.Turn - 1},
	}
}

// previewRewind makes a dry run of a rewind to the end of a turn.
type previewRewind struct{ to messages.TurnID }

func (m previewRewind) handle(a *App) {
	controls := a.conv.controls

	a.inOrder("Rewind", func() (message, error) {
		report, err := controls.Rewind(view.RewindRequest{Action: record.Rewind, To: m.to, DryRun: true})
		return rewindPreviewed{report}, err
	})
}

type rewindPreviewed struct{ report *view.RewindReport }

func (m rewindPreviewed) handle(a *App) {
	report := m.report
	wording := present.Rewind{Report: report, Root: a.setup.Paths.Workspace, DryRun: true, MaxDone: maxDoneFiles}
	dropRewindPreview(a.conv)

	options := rewindOptions(report)
	if len(options) == 0 {
		a.notice("Rewind", wording.Heading(), wording.Lines()...)
		return
	}

	var body []string
	if report.Prompt != "" {
		body = append(body, "That is before: "+text.Line(report.Prompt, maxQuotedPromptBytes))
	}
	body = append(body, wording.Lines()...)

	patch := text.Head(report.Patch, maxPreviewBytes)
	if len(patch) < len(report.Patch) {
		body = append(body, "Only the start of the diff is shown.")
	}

	// The user has just asked for this dialog, so it needs no sound.
	a.conv.dialogs.Add(dialog.NewChoice(dialog.Choice[message]{
		ID:      rewindPreviewID,
		Title:   "Go " + wording.Heading() + "?",
		Body:    strings.Join(body, "\n"),
		Patch:   patch,
		Options: options,
	}), time.Now())
}

// rewindOptions returns the choices that would make a difference, given a dry run of the whole rewind.
func rewindOptions(report *view.RewindReport) []dialog.Option[message] {
	option := func(label string, request view.RewindRequest) dialog.Option[message] {
		request.Action = record.Rewind
		request.To = report.Turn
		return dialog.Option[message]{Label: label, Action: startRewind{request}}
	}
	both := option("Rewind the files and the conversation", view.RewindRequest{})
	files := option("Rewind only the files", view.RewindRequest{OnlyFiles: true})
	conversation := option("Rewind only the conversation", view.RewindRequest{OnlyConversation: true})

	hasFiles := len(report.Files) > 0
	switch {
	case hasFiles && report.Cut != nil:
		return []dialog.Option[message]{both, files, conversation}
	case hasFiles:
		return []dialog.Option[message]{files}
	case report.Cut != nil:
		return []dialog.Option[message]{conversation}
	}
	return nil
}

// dropRewindPreview closes a preview that is out of date, so that nobody agrees to more than they saw.
func dropRewindPreview(c *conversation) { c.dialogs.DropCall(rewindPreviewID) }

// rewinding is an undo, a redo or a rewind, while it is under way.
type rewinding struct {
	// held are the events that have arrived meanwhile, as when another process has sent a prompt. They
	// belong to the transcript that comes after the rewind.
	held sequence
}

// startRewind carries out an undo, a redo or a rewind.
type startRewind struct{ request view.RewindRequest }

func (m startRewind) handle(a *App) {
	// The user may have started something else while the preview was waiting to appear.
	if a.active() || !a.changes.idle() {
		a.refuseDuringWork("/" + string(m.request.Action))
		return
	}

	c := a.conv
	c.rewinding = &rewinding{}
	dropRewindPreview(c)

	look := a.look()
	a.runner.enqueue(&a.changes, func() message {
		ended := rewindEnded{action: m.request.Action}
		ended.report, ended.err = c.controls.Rewind(m.request)

		if ended.err == nil && ended.report != nil && ended.report.Cut != nil {
			ended.view = &transcript.View{Look: look}
			ended.view.Replay(record.MainAgent, ended.report.Past)
			ended.status = view.StatusOf(record.MainAgent, ended.report.Past)
		}
		return ended
	})
}

type rewindEnded struct {
	action record.RewindKind
	// report is nil if there was nothing to undo or to redo.
	report *view.RewindReport
	err    error

	// view and status are those of the conversation as it is now. They are set only if its turns have changed.
	view   *transcript.View
	status view.Status
}

func (m rewindEnded) handle(a *App) {
	held := a.conv.rewinding.held
	a.conv.rewinding = nil

	if m.view != nil {
		m.replaceTranscript(a)
	}
	m.show(a)

	a.handle(held)
	refreshStatus(a)
}

func (m rewindEnded) replaceTranscript(a *App) {
	// Rows in the scrollback cannot be erased. So the old transcript is moved out of sight, and the new
	// one starts under a heading.
	a.pager = nil
	a.screen.painter.ScrollAway(a.takeFinishedRows())

	heading := widget.Clip("── The conversation as it is now ──", a.screen.width())
	a.carriedRows = []string{a.screen.palette.Dim(heading)}

	a.conv.view = m.view
	a.conv.tracker.Rewound(m.status)
	refreshTerminals(a)

	// The first prompt that was taken out goes back into the input field, for the user to change.
	if prompt := m.report.Prompt; prompt != "" {
		// The prompt may have held a paste, so its @files are attached only from inside the workspace.
		a.markUnread(prompt)
		returnToDraft(&a.draft, prompt)
	}
}

func (m rewindEnded) show(a *App) {
	topic := rewindTopics[m.action]

	switch {
	case m.err != nil:
		a.warn(topic, m.err.Error())
	case m.report == nil && m.action == record.Redo:
		a.notice(topic, "no undo or rewind is left to reverse")
	case m.report == nil:
		a.notice(topic, "no change is left to undo")

	default:
		wording := present.Rewind{Report: m.report, Root: a.setup.Paths.Workspace, MaxDone: maxDoneFiles}
		a.notice(topic, wording.Heading(), wording.Lines()...)

		if failure := wording.Failure(m.command()); failure != "" {
			a.warn(topic, failure)
		}
	}
}

// command returns the slash command that repeats the request.
func (m rewindEnded) command() string {
	if m.action == record.Rewind {
		return fmt.Sprint("/rewind ", m.report.Turn)
	}
	return "/" + string(m.action)
}

package transcript

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/fx/fx/cli/internal/present"
	"github.com/fx/fx/cli/internal/tui/widget"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/messages/view"
	"github.com/fx/fx/supervisor/tools"
)

// This file applies a conversation's events to the View, both live and from saved records. Finished
// rows go to the terminal's scrollback and cannot be changed. Entries are kept for the full
// transcript of Ctrl+O.

const (
	// maxReplayedRecords is how much of a resumed conversation goes to the scrollback.
	maxReplayedRecords = view.RecentRecords
	// bytesPerToken estimates the tokens of a reply that is still arriving.
	bytesPerToken = 4
)

// NotFinished is the note for a call of which it is not known how it ends.
const NotFinished = "not finished"

// Progress is when a turn started, and how many tokens it and its subagents have taken.
type Progress struct {
	ID      messages.TurnID
	Started time.Time

	input  int64
	output int64
	// streamedBytes is the text of the current request, whose tokens the provider has not reported
	// yet.
	streamedBytes int64
	// changedFiles is known only just before the turn ends.
	changedFiles int
}

// Tokens returns a text such as " (↑10k ↓1.2k)", or "" if there are none yet.
func (p Progress) Tokens() string {
	output := p.output + p.streamedBytes/bytesPerToken

	switch {
	case p.input > 0:
		return fmt.Sprintf(" (↑%s ↓%s)", present.Tokens(p.input), present.Tokens(output))
	case output > 0:
		return fmt.Sprintf(" (↓%s)", present.Tokens(output))
	}
	return ""
}

func (p *Progress) add(usage messages.Usage) {
	p.input += tokens(usage.Input)
	p.output += tokens(usage.Output)
}

func (p *Progress) subtract(usage messages.Usage) {
	p.input -= tokens(usage.Input)
	p.output -= tokens(usage.Output)
}

// tokens takes a count that the provider has not reported for zero.
func tokens(count *int64) int64 {
	if count == nil {
		return 0
	}
	return *count
}

// TokensOf is [Progress.Tokens] for any usage.
func TokensOf(usage messages.Usage) string {
	var p Progress
	p.add(usage)
	return p.Tokens()
}

// Turn returns the progress of the running turn, or false if none is running.
func (v *View) Turn() (Progress, bool) { return v.turn, v.turnRunning }

// Writing reports whether a reply is arriving.
func (v *View) Writing() bool { return v.reply != nil || v.arriving != nil }

// Retrying reports whether a request has failed, and nothing has come yet of the next attempt.
func (v *View) Retrying() bool { return v.retry != nil }

// Replay shows the saved records of an agent, as the events that they were. The start of a long
// conversation goes only to the full transcript.
func (v *View) Replay(agent string, records []record.Record) {
	v.replay(agent, records, tools.Replay(agent, records), firstShownRecord(agent, records))
}

// ReplayRecent is Replay for the main agent, except that the full transcript lacks the start too.
func (v *View) ReplayRecent(recent *view.Recent) {
	if earlier := recent.Earlier; earlier != nil {
		v.start = Start{seq: recent.Records[0].Seq}
		v.turn = Progress{ID: earlier.Turn, Started: time.UnixMilli(earlier.StartedMS)}
		v.turn.add(earlier.Usage)
		v.turnRunning = earlier.Running
	}
	v.replay(record.MainAgent, recent.Records, tools.ReplayRecent(recent), v.start.seq)
}

// replay hides the events of the records before firstShown.
func (v *View) replay(
	agent string, records []record.Record, events iter.Seq2[record.Record, messages.Event], firstShown record.Seq,
) {
	v.hidden = firstShown > 0

	// Of a subagent's records, only the tokens count here.
	uncounted := records
	for saved, event := range events {
		for ; len(uncounted) > 0 && uncounted[0].Seq < saved.Seq; uncounted = uncounted[1:] {
			reply, isReply := uncounted[0].Body.(*record.Reply)
			if isReply && agent == record.MainAgent && uncounted[0].Agent != agent {
				v.turn.add(reply.Usage)
			}
		}

		v.replayTime = time.UnixMilli(saved.TimeMS)
		if v.hidden && saved.Seq >= firstShown {
			v.endHiding()
		}
		v.Apply(event)
	}

	// A call without a result may still be running. It stays in the live rows, so that it has only one
	// row if its turn goes on.
	v.endReply()
	v.closeGroup()
	for _, c := range v.group {
		c.note = NotFinished
	}

	if v.hidden {
		v.endHiding()
	}
	v.replayTime = time.Time{}
	v.turnRunning = false
}

// firstShownRecord returns where the scrollback starts, or zero if it has room for all records.
func firstShownRecord(agent string, records []record.Record) record.Seq {
	var oldest record.Seq
	count := 0

	for _, r := range slices.Backward(records) {
		if r.Agent != agent {
			continue
		}
		if count == maxReplayedRecords {
			return oldest
		}
		oldest = r.Seq
		count++
	}
	return 0
}

// endHiding is the point of a long replay from which rows go to the scrollback.
func (v *View) endHiding() {
	v.closeGroup()
	v.hidden = false
	v.Rows(v.Look.Palette.Dim(widget.Clip("… Ctrl+O has the start of this conversation", v.Look.Width)))
}

// Apply shows an event, whether it is live or replayed.
func (v *View) Apply(event messages.Event) {
	switch event := event.(type) {
	case messages.TurnStarted:
		v.takeUpCalls(event)
		v.turn = Progress{ID: event.Turn, Started: v.now()}
		v.turnRunning = true
		// Prompts counts those that the turn starts with. A turn that is only resumed has none.
		v.awaitsOpening = event.Prompts > 0
	case messages.PromptTaken:
		v.takePrompt(event)
	case messages.Withdrawn:
		v.withdrawPrompt(event)
	case messages.FilesChanged:
		v.turn.changedFiles = len(event.Files)
	case messages.TurnEnded:
		v.endTurn(event)

	case messages.Reasoning:
		v.addReasoning(event.Text)
	case messages.Text:
		v.addText(event.Text)
	case messages.ToolArriving:
		v.followArrival(event)
	case messages.Replied:
		v.turn.add(event.Usage)
		v.endRequest()
		// A reply that the output limit has cut is continued by the next request.
		if !event.Continued {
			v.endReply()
		}
	case messages.Retrying:
		v.startRetry(event)
	case messages.Retracted:
		// What was shown as a reply has turned out to be reasoning.
		if v.discardReply() {
			v.Notice("", present.Retracted)
		}

	case messages.ToolStarted:
		v.startCall(event)
	case messages.ToolOutput:
		if c, ok := v.runningCall(event.Call); ok {
			c.addOutput(cmp.Or(event.Styled, event.Text))
		}
	case messages.ToolFinished:
		v.finishCall(event)
	case messages.SubagentProgress:
		v.followSubagent(event)
	case messages.ApprovalNeeded, messages.QuestionsAsked, messages.InputNeeded:
		// A dialog is about to take the place of the rows that are still repainted, so the group of
		// calls shown there moves to the scrollback.
		if !v.Look.Collapse {
			v.closeGroup()
		}

	case view.UserCommand:
		v.replayUserCommand(event)
	case messages.Compacted:
		v.endRequest()
		v.Notice("Context", present.Compaction(event))
	case messages.Notice:
		// These topics only say what is going on. The others are about problems.
		if event.Topic == "skills" || event.Topic == "hook_status" {
			v.Notice("", event.Text)
		} else {
			v.Warn("", event.Text)
		}
	}
}

// takeUpCalls deals with the calls that an earlier process has left open. They run on if their own turn
// is resumed, and get no result if a new one starts.
func (v *View) takeUpCalls(event messages.TurnStarted) {
	if event.Prompts > 0 && v.CallRunning() {
		v.LeaveCalls(NotFinished)
	}
	for _, c := range v.running {
		c.note = ""
	}
}

func (v *View) takePrompt(event messages.PromptTaken) {
	v.TypedPrompt(event.Prompt, event.Text, event.Shown)

	if v.awaitsOpening {
		v.prompts[event.Prompt].opens = event.Turn
		v.awaitsOpening = false
	}
}

// withdrawPrompt says that a prompt no longer counts, since its rows have to stay in the scrollback.
func (v *View) withdrawPrompt(event messages.Withdrawn) {
	shown, ok := v.prompts[event.Prompt]
	if !ok {
		return
	}

	delete(v.prompts, event.Prompt)
	v.removeEntry(shown)
	v.Notice("Taken back", text.Line(event.Text, 60))
}

func (v *View) followArrival(event messages.ToolArriving) {
	v.retry = nil
	v.endReasoning()

	// A smaller count is that of the next call.
	grown := event.Bytes
	if v.arriving != nil && v.arriving.Bytes <= event.Bytes {
		grown -= v.arriving.Bytes
	}
	v.turn.streamedBytes += int64(grown)
	v.arriving = &event
}

// endRequest forgets what is shown only while the model is being waited for.
func (v *View) endRequest() {
	v.arriving = nil
	v.retry = nil
	v.turn.streamedBytes = 0
}

func (v *View) addReasoning(piece string) {
	v.retry = nil
	if v.reasoning == nil {
		v.reasoning = v.addEntry(kindReasoning, "")
	}

	v.reasoning.text = append(v.reasoning.text, piece...)
	v.turn.streamedBytes += int64(len(piece))
}

// endReasoning leaves one row of the reasoning. So as not to split a collapsed group of calls, the rows of
// the reasoning between those stand under the group's heading.
func (v *View) endReasoning() {
	reasoning := v.reasoning
	v.reasoning = nil
	if reasoning == nil {
		return
	}

	gist := text.Line(strings.ReplaceAll(string(reasoning.text), "**", ""), 4*maxProseWidth)
	switch {
	case gist == "":
	case v.Look.Collapse && len(v.group) > 0:
		v.group[len(v.group)-1].thoughtAfter = gist
	default:
		v.continueBlock(kindCall, v.Look.thoughtRow(gist))
	}
}

func (l Look) thoughtRow(gist string) string {
	row := widget.Clip("∴ "+gist, min(l.Width, maxProseWidth))
	return l.Palette.Dim(l.Palette.Italic(row))
}

func (v *View) addText(piece string) {
	v.retry = nil
	if v.reply == nil {
		// Models pad their tool calls with white space, which must not split a group.
		if strings.TrimSpace(piece) == "" {
			return
		}

		v.endReasoning()
		v.closeGroup()
		v.reply = v.addEntry(kindReply, "")
		// A new reply does not join the rows of the one before.
		v.lastBlock = kindNone
	}

	v.reply.text = append(v.reply.text, piece...)
	v.turn.streamedBytes += int64(len(piece))
	if v.hidden {
		return
	}

	v.stream.Width = v.Look.proseWidth()
	v.stream.Palette = v.Look.Palette
	v.stream.Rewraps = v.Look.Rewraps
	v.finishReplyRows(v.stream.Write(piece))
}

// finishReplyRows gives a tab the same width as it had in the live rows.
func (v *View) finishReplyRows(rows []string) {
	v.continueBlock(kindReply, widget.Each(rows, widget.ExpandTabs)...)
}

func (v *View) endReply() {
	v.endReasoning()
	v.finishReplyRows(v.stream.Flush())
	v.reply = nil
}

// discardReply forgets the reply that is arriving. It reports whether some of it is already in the
// scrollback, in which case the user has to be told that those rows no longer count.
func (v *View) discardReply() bool {
	printed := v.reply != nil && v.lastBlock == kindReply

	v.stream.Flush()
	v.removeEntry(v.reply)
	v.reply = nil
	return printed
}

// startRetry shows a failure in the live rows until the next attempt gets through. It is left in the
// scrollback only if rows there no longer count.
func (v *View) startRetry(event messages.Retrying) {
	printed := v.discardReply()
	v.removeEntry(v.reasoning)
	v.reasoning = nil
	v.endRequest()

	if printed {
		v.Warn("Retrying", present.Retry(event)+"; the reply starts again")
		return
	}
	v.addEntry(kindNotice, "Retrying: "+present.Retry(event))
	v.retry = &event
}

// LeaveCalls ends the reply and the calls that are still open, when no more events will come for them.
// The note says what becomes of the calls. They are not shown as failed, since they may be running well.
func (v *View) LeaveCalls(note string) {
	v.endReply()
	v.arriving = nil
	v.retry = nil

	for _, c := range v.running {
		c.note = note
		c.left = true
	}
	v.running = nil
	v.closeGroup()
}

func (v *View) endTurn(event messages.TurnEnded) {
	v.LeaveCalls(NotFinished)
	if event.Error != nil {
		v.fail("Stopped", event.Error.Message)
	}

	if !v.turnRunning {
		return
	}
	v.turnRunning = false

	summary := present.Duration(v.now().Sub(v.turn.Started)) + v.turn.Tokens()
	switch event.Outcome {
	case messages.Completed:
	case messages.Interrupted:
		// Such a turn is closed long after it stopped, so its duration means nothing.
		summary = "interrupted"
	default:
		summary = string(event.Outcome) + " · " + summary
	}
	if v.turn.changedFiles > 0 {
		summary += " · " + present.Count(v.turn.changedFiles, "file") + " changed"
	}

	v.addEntry(kindTurnEnd, summary)
	v.startBlock(kindTurnEnd, v.Look.Palette.Dim(widget.Clip(summary, v.Look.Width)))
}

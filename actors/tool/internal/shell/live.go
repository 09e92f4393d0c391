package shell

// This file shows the user a command's output while a call waits for it. That is separate from the
// result which the model gets at the end of the call. Offsets count bytes of the command's output:
// command.Read is how far earlier calls have reported it, and status.Written is its end.

import (
	"fmt"
	"strings"
	"time"

	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/messages/process"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/text"
)

const (
	// A command may show liveBurstBytes at once, and liveBytesPerSecond after that.
	liveBurstBytes     = 256 << 10
	liveBytesPerSecond = 64 << 10

	// liveChunkBytes is how much of a line is held back to wait for its end. It is also how much is
	// shown of output that comes too fast.
	liveChunkBytes = 4 << 10
)

// liveOutput shows a person what a command prints while a call waits for it. It goes by whole lines,
// so that no secret or character is split, and it skips what nobody could read in time.
type liveOutput struct {
	commands workspace.Commands
	command  record.Terminal
	secrets  text.Secrets
	emit     func(string)
	// burst is how many bytes may be shown before the limit on the rate applies.
	burst int64

	// started is when the first status was shown. It is zero until then.
	started time.Time
	// offset is how far the output has been shown or skipped, and shown is how much of it was shown.
	offset int64
	shown  int64
	// hasDrawn says that the command has drawn on its screen. Nothing is shown from then on,
	// because pieces of a screen would tell a person nothing.
	hasDrawn bool
}

func (in *invocation) newLiveOutput(command record.Terminal) *liveOutput {
	return &liveOutput{
		commands: in.commands,
		command:  command,
		secrets:  in.config.Secrets,
		emit:     in.call.Print,
		burst:    int64(max(liveBurstBytes, in.config.UnsampledOutput)),
		offset:   command.Read,
	}
}

// allowance returns how many bytes may be shown now.
func (l *liveOutput) allowance() int64 {
	if l.started.IsZero() {
		l.started = time.Now()
	}

	earned := int64(time.Since(l.started).Seconds() * liveBytesPerSecond)
	return min(l.burst, l.burst+earned-l.shown)
}

// show prints the output that is new in a status. If final is set, this is the last status of the
// wait, so nothing is held back for later.
func (l *liveOutput) show(status process.Status, final bool) {
	allowance := l.allowance()
	isThrottled := allowance < liveChunkBytes && !final
	if status.Written <= l.offset || isThrottled {
		return
	}

	output, err := l.commands.Output(l.command.ID)
	if err != nil {
		return
	}
	defer output.Close()

	var fresh, skipNote string
	if status.Written-l.offset <= max(allowance, liveChunkBytes) {
		fresh = readRange(output, l.offset, status.Written)
	} else {
		// There is too much, so only the end is shown. Asking Tail for one byte less than it is
		// given makes it cut, which it does at the start of a line if it can.
		fresh = readRange(output, status.Written-liveChunkBytes, status.Written)
		fresh = text.Tail(fresh, len(fresh)-1)

		resumeAt := status.Written - int64(len(fresh))
		skipNote = fmt.Sprintf("[... %d bytes not shown ...]\n", resumeAt-l.offset)
		l.offset = resumeAt
	}

	if !final {
		fresh = withoutUnfinishedLine(fresh)
	}
	l.offset += int64(len(fresh))
	l.shown += int64(len(fresh))

	lines, showsScreen := readable(fresh, status.Screen, l.command.Alternate)
	l.hasDrawn = l.hasDrawn || showsScreen
	if !l.hasDrawn && skipNote+lines != "" {
		l.emit(skipNote + forDisplay(fresh, lines, l.secrets))
	}
}

// withoutUnfinishedLine drops a last line that has no end yet, unless it is too long to wait for.
func withoutUnfinishedLine(output string) string {
	lineStart := strings.LastIndexByte(output, '\n') + 1
	if len(output)-lineStart >= liveChunkBytes {
		return output
	}
	return output[:lineStart]
}

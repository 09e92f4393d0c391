package rewind

// This file folds a conversation's records into a timeline of all that fx did to files. It takes every
// record, also those that a rewind has cut out, since their changes may still be on disk.

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"

	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/text"
)

// maxCommandBytes is how much of a command a report quotes.
const maxCommandBytes = 60

// version is what a path holds before or after a step.
type version struct {
	record.Version
	// anyMode says that the permissions are not known. The file tools keep them as they are, and
	// record them only for a file that is removed or moved.
	anyMode bool
}

// step is one entry of the timeline. It is a change of one path, or, if gap or note is set,
// something that cannot be taken back and that the user must be told of.
type step struct {
	seq record.Seq
	// batch is the same for the steps that were made at once. It is the number of their first record.
	batch record.Seq
	// turn is the main agent's, also for a subagent's step. It is nil for a step that a rewind made.
	turn *turn
	// root is the workspace's folder at the time.
	root string
	// operation is the id that the call which made the change saved beforehand, in its Intent record.
	operation string

	path   string
	before version
	after  version
	// command is empty unless a command made the change. Head is the commit that was checked out then.
	command string
	head    string

	// gap says why the path's versions were not kept. A note is a sentence for the user, and has no path.
	gap  record.GapCause
	note string
	// movedHead says that the note is about a command that moved git's HEAD.
	movedHead bool

	// uncertain says that the change may not have been made, since its call has no result or was
	// interrupted. void says that it surely was not.
	uncertain bool
	void      bool

	// flips are the records at which the step was taken back or brought back, alternately.
	flips []record.Seq
}

func (s *step) isChange() bool { return s.gap == "" && s.note == "" }

// stands reports whether a turn's step has not been taken back.
func (s *step) stands() bool { return s.turn != nil && !s.void && len(s.flips)%2 == 0 }

// stoodAt reports whether the step stood just after a record.
func (s *step) stoodAt(seq record.Seq) bool {
	flipsBy, _ := slices.BinarySearch(s.flips, seq+1)
	return s.turn != nil && !s.void && s.seq <= seq && flipsBy%2 == 0
}

// turn is a turn of the main agent. Its id may be used again after a rewind, so start identifies it.
type turn struct {
	id    messages.TurnID
	start record.Seq
	// ranCommands says that it ran a command, or called another tool, whose effects may reach further
	// than fx can see.
	ranCommands bool
}

// pastRewind is an undo or a rewind that a redo could reverse.
type pastRewind struct {
	started *record.RewindStarted
	// start is the number of that record.
	start record.Seq

	// made are its own changes, and flipped the turns' steps that it took back or brought back.
	made    []*step
	flipped []*step
	// cut says that it rewound the conversation, and failed that some of its changes are left to make.
	cut    bool
	failed bool
}

// history is all that the records say about files.
type history struct {
	steps []*step
	// turn is the latest. Before the first one it is a stand-in with the id 0.
	turn *turn
	root string

	// redoable has the undos and rewinds that have not been reversed, oldest first.
	redoable []*pastRewind
	// interrupted is the one whose Rewound record is missing, or nil.
	interrupted *pastRewind
	// lastWork is the latest record that gave an agent something to do.
	lastWork record.Seq

	// attempts has the steps of each file tool's call that has no result yet.
	attempts map[messages.CallID][]*step
	// commands has the text of each command that may change files, by its call, until that has a result.
	commands map[messages.CallID]string

	tasks tasks
	// worktrees has the subagents that work in one, and merges has the steps of each one's unfinished merge.
	worktrees record.InWorktrees
	merges    map[string][]*step
}

func newHistory() *history {
	return &history{
		turn:     &turn{},
		attempts: map[messages.CallID][]*step{},
		commands: map[messages.CallID]string{},
		tasks:    tasks{},

		worktrees: record.InWorktrees{},
		merges:    map[string][]*step{},
	}
}

func historyOf(records []record.Record) *history {
	h := newHistory()
	for _, r := range records {
		h.apply(r)
	}
	return h
}

func (h *history) apply(r record.Record) {
	h.tasks.apply(r)
	h.worktrees.Apply(r)

	switch body := r.Body.(type) {
	case *record.ModelSelected:
		h.root = body.Workspace
	case *record.Prompt, *record.TurnResumed, *record.UserCommand:
		h.lastWork = r.Seq
	case *record.TurnStarted:
		if r.Agent == record.MainAgent {
			h.turn = &turn{id: body.Turn, start: r.Seq}
		}

	case *record.Intent:
		h.applyIntent(r.Seq, body, h.worktrees[r.Agent])
	case *record.Result:
		h.applyResult(r.Seq, body)
	case *record.FilesChanged:
		h.applyFilesChanged(r.Seq, body)
	case *record.MergeStarted:
		h.applyMergeStarted(r, body)
	case *record.WorktreeClosed:
		h.applyWorktreeClosed(r.Agent, body)

	case *record.Undone:
		h.applyUndone(r.Seq, body)
	case *record.RewindStarted:
		h.interrupted = &pastRewind{started: body, start: r.Seq}
	case *record.Rewound:
		h.applyRewound(r.Seq, body)
	}
}

// add puts a step of the current turn at the end of the timeline.
func (h *history) add(seq record.Seq, s step) *step {
	s.seq = seq
	s.batch = cmp.Or(s.batch, seq)
	s.turn = h.turn
	s.root = h.root
	h.steps = append(h.steps, &s)
	return &s
}

// applyIntent takes the top folder of the worktree that the agent is in, or "". Changes there are no steps.
func (h *history) applyIntent(seq record.Seq, intent *record.Intent, worktree string) {
	// A call saves a second intent only if its first attempt had no effect.
	for _, earlier := range h.attempts[intent.Call] {
		earlier.void = true
	}
	delete(h.attempts, intent.Call)

	switch {
	case len(intent.FileChanges()) > 0:
		for _, change := range intent.FileChanges() {
			if worktree == "" || !workspace.Within(worktree, change.Path) {
				h.attempts[intent.Call] = append(h.attempts[intent.Call], h.addIntended(seq, change)...)
			}
		}
	case intent.Command != nil && worktree != "":
		h.turn.ranCommands = h.turn.ranCommands || !intent.Command.OnlyReads
	case intent.Command != nil && !intent.Command.OnlyReads:
		h.commands[intent.Call] = intent.Command.Text
		h.turn.ranCommands = true
	case intent.Command == nil && intent.Subagent == "":
		h.turn.ranCommands = true
	}

	for _, s := range h.attempts[intent.Call] {
		s.operation = intent.Operation
	}
}

// addIntended adds the steps of a file tool's change.
func (h *history) addIntended(seq record.Seq, change record.Change) []*step {
	var steps []*step

	folder := version{Version: record.Version{Hash: workspace.Hash(nil), Mode: fs.ModeDir}, anyMode: true}
	for _, path := range change.Folders {
		steps = append(steps, h.add(seq, step{path: path, after: folder, uncertain: true}))
	}

	return append(steps, h.add(seq, step{
		path:      change.Path,
		before:    intendedVersion(change.Before, change.BeforeMode),
		after:     intendedVersion(change.After, change.AfterMode),
		uncertain: true,
	}))
}

func intendedVersion(hash string, mode fs.FileMode) version {
	return version{Version: record.Version{Hash: hash, Mode: mode}, anyMode: mode == 0}
}

func (h *history) applyResult(seq record.Seq, result *record.Result) {
	interrupted := result.Error != nil && result.Error.Code == record.CodeInterrupted
	for _, s := range h.attempts[result.Call] {
		s.uncertain = interrupted
		s.void = result.Error != nil && !interrupted
	}
	delete(h.attempts, result.Call)

	command, mayChange := h.commands[result.Call]
	delete(h.commands, result.Call)

	if mayChange && result.Terminal != nil && !result.Terminal.Ended {
		const format = "%s went on in the background. What it changed while no call was waiting for it is not taken back."
		h.add(seq, step{note: fmt.Sprintf(format, quote(command))})
	}
}

func (h *history) applyFilesChanged(seq record.Seq, changed *record.FilesChanged) {
	command := text.Line(changed.Command, maxCommandBytes)

	// The changes of one command may be spread over several records in a row.
	batch := seq
	if n := len(h.steps); n > 0 && h.steps[n-1].seq == seq-1 && h.steps[n-1].command == command {
		batch = h.steps[n-1].batch
	}

	for _, change := range changed.Changes {
		h.add(seq, step{
			batch:     batch,
			path:      change.Path,
			before:    version{Version: change.Before},
			after:     version{Version: change.After},
			command:   command,
			head:      changed.Head,
			operation: changed.Source,
		})
	}
	for _, gap := range changed.Gaps {
		h.add(seq, step{path: gap.Path, gap: gap.Cause, command: command, operation: changed.Source})
	}

	if changed.Problem != "" {
		h.add(seq, step{note: fmt.Sprintf("%s cannot be rewound: %s.", quote(command), changed.Problem)})
	}
	if changed.StillRunning {
		const format = "%s is still running, and what it changes from now on is not taken back. " +
			"`fx terminal stop %s` ends it."
		h.add(seq, step{note: fmt.Sprintf(format, quote(command), changed.Operation)})
	}
	if changed.HeadMoved {
		const format = "%s moved git's HEAD%s. Commits and branches are left as they are."
		h.add(seq, step{note: fmt.Sprintf(format, quote(command), fromCommit(changed.Head)), movedHead: true})
	} else if changed.Staged {
		const format = "%s changed git's index, which is left as it is. `git reset` unstages everything."
		h.add(seq, step{note: fmt.Sprintf(format, quote(command))})
	}
}

func (h *history) applyMergeStarted(r record.Record, merge *record.MergeStarted) {
	for _, change := range merge.Changes {
		h.merges[r.Agent] = append(h.merges[r.Agent], h.add(r.Seq, step{
			path:      change.Path,
			before:    version{Version: change.Before},
			after:     version{Version: change.After},
			uncertain: true,
		}))
	}
}

func (h *history) applyWorktreeClosed(agent string, closed *record.WorktreeClosed) {
	for _, s := range h.merges[agent] {
		s.uncertain = false
		s.void = closed.Problem != ""
	}
	delete(h.merges, agent)
}

func quote(command string) string { return "`" + text.Line(command, maxCommandBytes) + "`" }

// fromCommit returns the words that say where HEAD was, which are none if it had no commit.
func fromCommit(commit string) string {
	const shortBytes = 12
	if commit == "" {
		return ""
	}
	return " from " + text.Prefix(commit, shortBytes)
}

// applyUndone takes an undo that fx's first release has recorded. That kept no plan, so it cannot be redone.
func (h *history) applyUndone(seq record.Seq, undone *record.Undone) {
	for _, s := range h.steps {
		if s.stands() && s.turn.id == undone.Turn {
			s.flips = append(s.flips, seq)
		}
	}
}

// scope returns the steps whose effects a request takes back, and the turns' steps that stand
// differently afterwards.
func (h *history) scope(request *record.RewindStarted) (reverted, flipped []*step) {
	switch {
	case request.KeepsFiles:
		return nil, nil

	case request.Action == record.Redo:
		if len(h.redoable) == 0 {
			return nil, nil
		}
		latest := h.redoable[len(h.redoable)-1]
		return latest.made, latest.flipped

	case request.Action == record.Undo:
		steps := h.filter(func(s *step) bool { return s.stands() && s.turn.start == request.From })
		return steps, steps
	}

	// A rewind takes back earlier undos and rewinds too, so the files become what they were at that
	// point. Where a step and its undo are both taken back, they cancel out.
	reverted = h.filter(func(s *step) bool { return s.seq > request.From && (s.isChange() || s.stands()) })
	return reverted, h.flippedSince(request.From)
}

// flippedSince returns the turns' steps that have been made, taken back or brought back since a record.
func (h *history) flippedSince(seq record.Seq) []*step {
	return h.filter(func(s *step) bool { return s.stands() != s.stoodAt(seq) })
}

// filter returns the steps that are wanted, in order, without those that are void.
func (h *history) filter(wanted func(*step) bool) []*step {
	var steps []*step
	for _, s := range h.steps {
		if !s.void && wanted(s) {
			steps = append(steps, s)
		}
	}
	return steps
}

func (h *history) applyRewound(seq record.Seq, rewound *record.Rewound) {
	done := h.interrupted
	h.interrupted = nil
	if done == nil || rewound.Abandoned {
		return
	}

	actions := map[string]string{}
	for _, file := range rewound.Files {
		actions[file.Path] = file.Action
	}
	hasFailed := func(s *step) bool { return actions[s.path] == record.Failed }

	_, flipped := h.scope(done.started)
	done.flipped = slices.DeleteFunc(slices.Clone(flipped), hasFailed)
	for _, s := range done.flipped {
		s.flips = append(s.flips, seq)
	}

	for _, change := range done.started.Changes {
		if action := actions[change.Path]; action == record.Failed || action == record.Skipped {
			continue
		}
		made := &step{
			seq:    seq,
			batch:  seq,
			root:   h.root,
			path:   change.Path,
			before: version{Version: change.Before},
			after:  version{Version: change.After},
		}
		h.steps = append(h.steps, made)
		done.made = append(done.made, made)
	}

	done.cut = rewound.Cut != nil
	done.failed = rewound.Failed()
	if done.started.Action == record.Redo {
		h.dropRedone(done.failed, hasFailed)
	} else {
		h.addRedoable(done)
	}
}

// dropRedone takes the latest rewind off the list, except for what its redo has failed to do.
func (h *history) dropRedone(failed bool, hasFailed func(*step) bool) {
	last := len(h.redoable) - 1
	if last < 0 {
		return
	}
	if !failed {
		h.redoable = h.redoable[:last]
		return
	}

	isDone := func(s *step) bool { return !hasFailed(s) }
	latest := h.redoable[last]
	latest.made = slices.DeleteFunc(latest.made, isDone)
	latest.flipped = slices.DeleteFunc(latest.flipped, isDone)
}

// addRedoable joins a request that was tried again to its failed attempt, so that one redo reverses both.
func (h *history) addRedoable(done *pastRewind) {
	if n := len(h.redoable); n > 0 {
		previous := h.redoable[n-1]
		isSame := previous.started.Action == done.started.Action && previous.started.From == done.started.From

		if previous.failed && isSame && h.lastWork < previous.start {
			done.made = slices.Concat(previous.made, done.made)
			done.flipped = slices.Concat(previous.flipped, done.flipped)
			h.redoable = h.redoable[:n-1]
		}
	}

	if len(done.made) > 0 || len(done.flipped) > 0 || done.cut {
		h.redoable = append(h.redoable, done)
	}
}

// latestChangedTurn returns the newest turn that has a step left to take back, or nil.
func (h *history) latestChangedTurn() *turn {
	for _, s := range slices.Backward(h.steps) {
		if s.stands() {
			return s.turn
		}
	}
	return nil
}

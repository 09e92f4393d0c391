package state

import (
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
)

const (
	// maxResultsForReview is how many of a turn's latest results a permission review may be shown.
	maxResultsForReview = 16
	// maxRemarks is how many replies in a row the provider may mark as interim, that is, as not
	// ending the turn. The next is taken as the answer.
	maxRemarks = 8
)

// Turn is the open turn, or the last one.
type Turn struct {
	ID   messages.TurnID
	Open bool
	// OpenedFor is the last of the prompts that the turn started with. Later ones steer it.
	OpenedFor record.Seq
	// Resumed says that the user's Finish command has taken the turn up again.
	Resumed bool
	// Stopping is set once it is decided that the turn ends without an answer.
	Stopping *record.TurnStopping

	// Model and Effort are what a slash command has chosen for the turn, or else empty.
	Model  string
	Effort string
	// limits are those of the slash commands among the prompts that have joined the turn.
	limits []record.ToolLimits

	// Steps counts the turn's replies.
	Steps int
	// Calls are those of the last reply, until all of them have a result. The next record may
	// change them in place.
	Calls []Call
	// positions has the index of each of those calls, of which a reply may have thousands.
	// firstOpen is the index of the first one without a result.
	positions map[messages.CallID]int
	firstOpen int
	// Answer is the text of the last reply, and Answered says that no other need follow it.
	Answer   string
	Answered bool
	// Verification says how the answer stands with the terms of the turn.
	Verification Verification

	// activatedAt is the record with which a process began to work on the turn, and suspendedAt is
	// the one that set the turn aside. At most one of them is set.
	activatedAt record.Seq
	suspendedAt record.Seq
	// outcome is set once the turn has ended.
	outcome messages.Outcome

	// stepsBeforeResume do not count against the limit on steps.
	stepsBeforeResume int
	// partialReply is the saved text of a reply that is not complete.
	partialReply []byte
	// accepted says that the hooks have seen the answer, and want no more.
	accepted bool
	// results are the outputs of the latest calls that were not denied.
	results []string
	guard   loopGuard
}

// Call is a tool call, with what has become of it.
type Call struct {
	ID        messages.CallID
	Name      string
	Arguments string

	// Intent says what the call was about to do, and is nil until an attempt has saved one.
	// IntendedMS is when it did, in Unix milliseconds.
	Intent     *record.Intent
	IntendedMS int64
	Result     *record.Result
	// Misplaced says that the conversation has moved to another workspace since the call was made.
	Misplaced bool

	// failures is how often in a row this very call has failed, this time included.
	failures int
}

// MustStop reports whether the loop guard has found that the turn will get nowhere.
func (t Turn) MustStop() bool { return t.guard.fault != nil }

// AwaitsReply reports whether nothing but a reply of the model can take the turn further.
func (t Turn) AwaitsReply() bool { return len(t.Calls) == 0 && !t.Answered && t.Stopping == nil }

// FromFirstOpenCall returns the calls from the first one that has no result. Some later ones may have theirs.
func (t Turn) FromFirstOpenCall() []Call { return t.Calls[t.firstOpen:] }

// AllowsRemark reports whether the next reply may be an interim one.
func (t Turn) AllowsRemark() bool { return t.guard.remarks < maxRemarks }

// AsksAboutStrayCall reports whether the model is to be asked if it meant the call that its last
// reply holds as text. It is not asked twice in a row.
func (t Turn) AsksAboutStrayCall() bool { return t.guard.strayCalls == 1 }

// unfinished is true unless the turn is complete or the user has cancelled it.
func (t *Turn) unfinished() bool {
	over := t.outcome == messages.Completed || t.outcome == messages.Cancelled
	return t.Open || !over
}

func (t *Turn) find(id messages.CallID) *Call {
	i, ok := t.positions[id]
	if !ok {
		return nil
	}
	return &t.Calls[i]
}

func (t *Turn) addCall(call record.Call) {
	if t.positions == nil {
		t.positions = map[messages.CallID]int{}
	}

	t.positions[call.ID] = len(t.Calls)
	t.Calls = append(t.Calls, Call{ID: call.ID, Name: call.Name, Arguments: call.Arguments})
}

func (t *Turn) takePartial(partial *record.Partial) {
	if partial.Restart {
		t.partialReply = nil
	}
	t.partialReply = append(t.partialReply, partial.Text...)
}

func (t *Turn) takeReply(reply *record.Reply) {
	t.Steps++
	t.Verification.takeReply()
	t.partialReply = nil
	t.accepted = false

	// A reply that the output limit has cut goes on in the next one.
	if t.guard.cutReplies == 0 {
		t.Answer = ""
	}
	t.Answer += reply.Text()
	t.Answered = reply.Finish == record.FinishStop && !reply.EndsWithSearch() && !reply.IsCommentary()

	if reply.Finish == record.FinishCalls {
		for _, call := range reply.Calls {
			t.addCall(call)
		}
	}
	t.guard.checkReply(reply)
}

func (t *Turn) takeIntent(intent *record.Intent, timeMS int64) {
	call := t.find(intent.Call)
	if call != nil {
		call.Intent = intent
		call.IntendedMS = timeMS
	}
}

// takeResult gives one of the turn's calls its result. If that was the last one missing, it
// returns all the calls of the step.
func (t *Turn) takeResult(call *Call, result *record.Result) []Call {
	call.Result = result
	t.guard.checkResult(*call)

	for t.firstOpen < len(t.Calls) && t.Calls[t.firstOpen].Result != nil {
		t.firstOpen++
	}
	if t.firstOpen < len(t.Calls) {
		return nil
	}

	step := t.Calls
	t.Calls = nil
	t.positions = nil
	t.firstOpen = 0
	t.guard.checkStep(step)

	for _, finished := range step {
		if !record.IsDenial(finished.Result.Error) {
			t.results = appendBounded(t.results, finished.Result.Output, maxResultsForReview)
		}
	}
	return step
}

package state

// This file decides when the user's hooks must run ("be heard") before the agent's next move.
//
// Records are numbered in order, so "A came after B" is a comparison of two record.Seq values. An
// occasion for hooks is identified by the number of the record that caused it, and each run of hooks
// leaves a HooksHeard record. The hooks are due if no such record has come after the occasion. That
// answer is the same after a kill, so they do not run twice.
//
// Two more numbers appear throughout. Inputs.ResumedAfter is the last record that an earlier process
// wrote, so anything greater has happened in this one. Turn.OpenedFor is the prompt that began the
// latest turn.

import (
	"slices"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/text"
)

// These are the subjects of SessionStart.
const (
	sourceStartup = "startup"
	sourceResume  = "resume"
	sourceFork    = "fork"
	sourceCompact = "compact"
)

// RaiseHooks runs the user's hooks for an event.
type RaiseHooks struct {
	Event config.HookEvent
	// Occasion is the record that gives rise to it.
	Occasion record.Seq
	// Subject is the source of a SessionStart, or the cause of a compaction.
	Subject string
	// Prompt is set if a waiting prompt depends on the hooks.
	Prompt *Prompt
}

func (RaiseHooks) isMove() {}

// hookLog is what the records say about the occasions for hooks.
type hookLog struct {
	// heardAt has the latest HooksHeard record of each event.
	heardAt map[config.HookEvent]record.Seq
	// accepted is the latest prompt that the hooks have let through.
	accepted record.Seq
	// continuations counts how often the hooks have had the turn go on after an answer.
	continuations int

	// These are the latest records of their kinds. copiedAt marks a fork of the conversation, and
	// compactionEndedAt also counts a compaction that came to nothing.
	repliedAt         record.Seq
	copiedAt          record.Seq
	compactedAt       record.Seq
	compactionEndedAt record.Seq
	// compactionCause is that of compactedAt.
	compactionCause string
}

func (s *State) applyForHooks(r record.Record) {
	log := &s.hooks

	switch body := r.Body.(type) {
	case *record.HooksHeard:
		s.takeHooks(body, r.Seq)
	case *record.TurnStarted:
		log.continuations = 0
	case *record.Reply:
		log.repliedAt = r.Seq
	case *record.Copied:
		log.copiedAt = r.Seq
	case *record.Compacted:
		log.compactedAt = r.Seq
		log.compactionEndedAt = r.Seq
		log.compactionCause = body.Cause
	case *record.NotCompacted:
		log.compactionEndedAt = r.Seq
	}
}

func (s *State) takeHooks(heard *record.HooksHeard, seq record.Seq) {
	log := &s.hooks
	if log.heardAt == nil {
		log.heardAt = map[config.HookEvent]record.Seq{}
	}
	log.heardAt[heard.Event] = seq
	log.accepted = max(log.accepted, heard.Prompt)

	if heard.Context == "" {
		return
	}
	note := "From the user's hooks:\n" + heard.Context
	waiting := slices.IndexFunc(s.waiting, func(p Prompt) bool { return p.Seq == heard.Prompt })

	switch {
	case heard.Event == config.Stop || heard.Event == config.SubagentStop:
		log.continuations++
		s.takeFollowUp("The user's hooks do not let you stop yet:\n" + heard.Context)
	case waiting >= 0:
		s.waiting = slices.Clone(s.waiting)
		s.waiting[waiting].attachments += "\n\n" + Note(text.EscapeTags(note))
	default:
		s.pendingNotes = append(s.pendingNotes, text.EscapeTags(note))
	}
}

// hooksBefore returns the hooks that must be heard before a move, or else that move.
func (s *State) hooksBefore(move Move, in Inputs) Move {
	if in.HasHooks == nil {
		return move
	}

	var occasions []RaiseHooks
	switch move := move.(type) {
	case StartTurn:
		occasions = slices.Concat(s.afterCompaction(in), s.atSessionStart(in), s.atPrompt(in))
	case Request:
		occasions = slices.Concat(s.afterCompaction(in), s.atSubagentStart(in), s.atPrompt(in))
	case Compact:
		occasions = s.beforeCompaction(in, move.Cause)
	case RunCheck:
		// The check must judge the files as the hooks leave them.
		occasions = s.atAnswer(in)
	case EndTurn:
		if move.Outcome == messages.Completed {
			occasions = s.atAnswer(in)
		}
	case Rest:
		// A compaction that the user has asked for needs no turn.
		if !in.Quitting && s.hooks.compactedAt > in.ResumedAfter && !s.turn.Open {
			occasions = s.afterCompaction(in)
		}
	case ResumeTurn, RefuseFinish, LookUp, AwaitLookup, RunTools, FollowUp, SubmitAnswer, ValidateAnswer,
		RaiseHooks, Stop, Suspend:
	}

	for _, occasion := range occasions {
		if in.HasHooks(occasion.Event) {
			return occasion
		}
	}
	return move
}

// unlessHeard returns an occasion whose hooks have not been heard since its record.
func (s *State) unlessHeard(occasion RaiseHooks) []RaiseHooks {
	if s.hooks.heardAt[occasion.Event] > occasion.Occasion {
		return nil
	}
	return []RaiseHooks{occasion}
}

// atSessionStart raises SessionStart before the first turn that this process starts. It is not called
// for a turn that is resumed after a kill, because that is no new turn.
func (s *State) atSessionStart(in Inputs) []RaiseHooks {
	heardAt := s.hooks.heardAt[config.SessionStart]
	if in.IsSubagent || heardAt > in.ResumedAfter {
		return nil
	}

	source := sourceResume
	switch {
	case s.turn.ID == 0 && heardAt == 0:
		source = sourceStartup
	case s.hooks.copiedAt > max(heardAt, s.turn.OpenedFor):
		// Neither a session nor a turn has started since the fork.
		source = sourceFork
	}

	first := s.waiting[0]
	return s.unlessHeard(RaiseHooks{Event: config.SessionStart, Occasion: first.Seq, Subject: source, Prompt: &first})
}

func (s *State) atSubagentStart(in Inputs) []RaiseHooks {
	if !in.IsSubagent || s.turn.Steps > 0 {
		return nil
	}
	return s.unlessHeard(RaiseHooks{Event: config.SubagentStart, Occasion: s.turn.OpenedFor})
}

// atPrompt is for the oldest prompt that the hooks have not seen.
func (s *State) atPrompt(in Inputs) []RaiseHooks {
	if in.IsSubagent {
		return nil
	}

	for _, prompt := range s.waiting {
		if prompt.Seq > max(s.hooks.accepted, s.turn.OpenedFor) && !prompt.fromHook {
			return []RaiseHooks{{Event: config.UserPromptSubmit, Occasion: prompt.Seq, Prompt: &prompt}}
		}
	}
	return nil
}

// PromptAwaitsHooks reports whether a waiting prompt must not reach the model yet.
func (s *State) PromptAwaitsHooks(in Inputs) bool {
	return in.HasHooks != nil && in.HasHooks(config.UserPromptSubmit) && len(s.atPrompt(in)) > 0
}

func (s *State) beforeCompaction(in Inputs, cause string) []RaiseHooks {
	if !in.HasHooks(config.PreCompact) {
		return nil
	}
	if _, worthwhile := s.PlanCompaction(in, cause); !worthwhile {
		return nil
	}

	// A compaction has no record until it ends. So the occasion is the latest thing that can have made
	// it due: a reply, an earlier compaction that was not enough, the user's request, or a new turn.
	due := max(s.hooks.repliedAt, s.hooks.compactionEndedAt, s.compactionRequestedAt, s.turn.OpenedFor)
	return s.unlessHeard(RaiseHooks{Event: config.PreCompact, Occasion: due, Subject: cause})
}

// afterCompaction also starts the session again, which is how hooks put back what a summary may have lost.
func (s *State) afterCompaction(in Inputs) []RaiseHooks {
	log := s.hooks
	if log.compactedAt <= log.repliedAt {
		return nil
	}

	ended := RaiseHooks{Event: config.PostCompact, Occasion: log.compactedAt, Subject: log.compactionCause}
	occasions := s.unlessHeard(ended)
	if in.IsSubagent {
		return occasions
	}
	restart := RaiseHooks{Event: config.SessionStart, Occasion: log.compactedAt, Subject: sourceCompact}
	return append(occasions, s.unlessHeard(restart)...)
}

// atAnswer raises Stop once the model has given its answer. It does not for a turn that an earlier
// process left open, and that this one ends without having worked on it.
func (s *State) atAnswer(in Inputs) []RaiseHooks {
	if !s.Running(in.ResumedAfter) {
		return nil
	}

	event := config.Stop
	if in.IsSubagent {
		event = config.SubagentStop
	}
	return s.unlessHeard(RaiseHooks{Event: event, Occasion: s.hooks.repliedAt})
}

// HookContinuations returns how often the hooks have had the turn go on after an answer.
func (s *State) HookContinuations() int { return s.hooks.continuations }

// RepliedAt returns the record of the latest reply, or 0.
func (s *State) RepliedAt() record.Seq { return s.hooks.repliedAt }

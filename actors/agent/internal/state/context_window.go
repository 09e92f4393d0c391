package state

// This file measures the model's context, and plans a compaction of it. Sizes are in bytes unless
// they are called tokens. An epoch holds the system prompt and the tools of the requests.

import (
	"cmp"
	"slices"

	"github.com/fx/fx/actors/agent/internal/compact"
	"github.com/fx/fx/actors/model"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/view"
)

// These are the causes of a compaction, as records and events name them.
const (
	CauseRequested = "requested"
	CauseThreshold = "threshold"
	// CauseTooLong means that the provider has refused a request for its length.
	CauseTooLong = "too_long"
)

// epochSize returns the part of a request that no compaction makes smaller.
func epochSize(epoch *record.Epoch) int {
	if epoch == nil {
		return 0
	}

	size := len(epoch.System)
	for _, t := range epoch.Tools {
		size += len(t.Name) + len(t.Description) + len(t.Schema)
	}
	return size
}

// ContextTokens estimates the next request, with the prompts that are waiting.
func (s *State) ContextTokens() int {
	size := epochSize(s.epoch) + s.history.size
	for _, prompt := range s.waiting {
		size += len(prompt.Text) + len(prompt.attachments)
	}
	return s.gauge.Tokens(size)
}

// ContextUsage shares the estimate for a request in an epoch among its parts, by their sizes. The
// first baseBytes of the system prompt are the base prompt, and the rest counts as instructions.
func (s *State) ContextUsage(m Model, epoch *record.Epoch, baseBytes int) view.ContextUsage {
	baseBytes = min(baseBytes, len(epoch.System))

	resultBytes := 0
	for _, message := range s.history.messages {
		if message.Results != nil {
			resultBytes += message.Size()
		}
	}

	size := epochSize(epoch) + s.history.size
	tokens := s.gauge.Tokens(size)
	share := func(bytes int) int { return int(int64(tokens) * int64(bytes) / int64(size)) }

	facts := m.Facts()
	return view.ContextUsage{
		Prompt:       share(baseBytes),
		Instructions: share(len(epoch.System) - baseBytes),
		Tools:        share(epochSize(epoch) - len(epoch.System)),
		Messages:     share(s.history.size - resultBytes),
		Results:      share(resultBytes),
		Usable:       m.UsableInput(),
		NoEffort:     facts.NoEffort || model.OmitsEffort(m.repairs, m.choice.Effort),
		NoFast:       facts.NoFast,
	}
}

// CompactedFor returns the cause of a compaction since the last reply, or "" if there was none.
func (s *State) CompactedFor() string { return s.compactedFor }

// CompactionRequested reports whether the user has asked this process for a compaction, and has
// had no answer yet.
func (s *State) CompactionRequested(resumedAfter record.Seq) bool {
	return s.compactionRequestedAt > resumedAfter
}

// CompactionFocus returns what the user wants the next summary to dwell on, or "".
func (s *State) CompactionFocus() string { return s.compactionFocus }

// compactionDue returns the cause for a compaction before the next request, or "". Each cause
// counts once between two replies, so compacting can never loop.
func (s *State) compactionDue(in Inputs) string {
	switch {
	case in.Setbacks.TooLong != nil:
		return CauseTooLong
	case s.CompactionRequested(in.ResumedAfter):
		return CauseRequested
	case s.compactedFor != "" || in.Setbacks.CompactionFailed || s.history.size == 0:
		return ""
	}

	budget := s.budget(in)
	if budget.HasRoom() && s.ContextTokens() >= budget.Threshold() {
		return CauseThreshold
	}
	return ""
}

func (s *State) budget(in Inputs) compact.Budget {
	return compact.Budget{
		Gauge:   s.gauge,
		Usable:  s.modelOf(in).UsableInput(),
		Percent: in.Settings.AutoCompactPercent,
		Fixed:   epochSize(s.epoch),
	}
}

// CompactionPlan says how to compact the context.
type CompactionPlan struct {
	Budget compact.Budget
	Job    compact.Job
	// Record lacks only the summary and its cost.
	Record record.Compacted
}

// PlanCompaction divides the context. It returns false if there is nothing to summarise.
func (s *State) PlanCompaction(in Inputs, cause string) (CompactionPlan, bool) {
	budget := s.budget(in)
	job := compact.Job{Focus: s.compactionFocus, Window: budget.Usable}

	// A provider that has just refused the conversation for its length would refuse it again.
	if cause != CauseTooLong {
		job.Conversation = s.extensibleMessages(in)
		job.Answered = s.history.lastReply()
	}

	// All that is known of an unknown window, or of one that the provider has just contradicted,
	// is how much is in it now.
	if budget.Usable == 0 || cause == CauseTooLong {
		tokens := s.ContextTokens()
		budget.Usable = min(cmp.Or(budget.Usable, tokens), tokens)
	}

	items := s.history.items()

	// The newest results may take more room if the provider has refused nothing, and the user has
	// not asked for a small context.
	generous := cause == CauseThreshold
	cut := budget.Cut(items, generous)
	keep := s.history.seqAt(cut.Index)

	job.Kept = items[cut.Index:]
	job.ResultBytes = cut.ResultBytes

	// Results that stay in part are summarised too, so that the summary may hold what they lose.
	if cut.ResultBytes == 0 {
		items = items[:cut.Index]
	}
	job.Items = items

	prompts := s.promptsToKeep(budget, keep)
	plan := CompactionPlan{
		Budget: budget,
		Job:    job,
		Record: record.Compacted{Cause: cause, UserMessages: prompts, Keep: keep, ResultBytes: cut.ResultBytes},
	}
	// If every item is a prompt that stays word for word, a summary would gain nothing.
	return plan, len(items) > len(prompts)
}

// IsUnwanted reports whether the user has asked for a compaction only if it makes the context shorter, and
// this one would not. The summary of a short conversation is often longer than the conversation.
func (s *State) IsUnwanted(compacted *record.Compacted) bool {
	if compacted.Cause != CauseRequested || !s.onlyIfShorter {
		return false
	}

	gain := -model.Message{User: compacted.Handoff}.Size()
	for _, prompt := range compacted.UserMessages {
		gain -= model.Message{User: prompt}.Size()
	}

	for i, message := range s.history.messages {
		if s.history.marks[i].seq < compacted.Keep {
			gain += message.Size()
		}
	}
	return gain <= 0 && compacted.ResultBytes == 0
}

// extensibleMessages returns the messages that the last request had and those since, if a message of the user's
// may follow them in the same epoch. That is not so for another model, nor right after a compaction.
func (s *State) extensibleMessages(in Inputs) []model.Message {
	all := s.Messages()
	if len(all) == 0 || s.epoch == nil || s.epochEnded || s.epoch.Origin != s.modelOf(in).Origin {
		return nil
	}

	// Only results may follow calls, and a turn that was killed may still lack them.
	last := len(all) - 1
	if reply := all[last].Reply; reply != nil && len(reply.Calls) > 0 {
		return all[:last]
	}
	return all
}

// promptsToKeep picks those of the user's prompts before the record keep that stay word for word.
func (s *State) promptsToKeep(budget compact.Budget, keep record.Seq) []string {
	older := slices.DeleteFunc(slices.Clone(s.requestMarks), func(m mark) bool { return m.seq >= keep })

	current := slices.IndexFunc(older, func(m mark) bool { return s.turn.Open && m.turn == s.turn.ID })
	if current < 0 {
		current = len(older)
	}
	return budget.KeepPrompts(s.requests[:len(older)], current)
}

// items returns the messages for a compaction. It may not cut between a call and its result, nor
// between two messages from one record, since its own record names the cut by a record's number.
func (h *history) items() []compact.Item {
	items := make([]compact.Item, len(h.messages))

	for i, message := range h.messages {
		startsRecord := i == 0 || h.marks[i].seq != h.marks[i-1].seq
		items[i] = compact.Item{
			Message:  message,
			Turn:     int(h.marks[i].turn),
			Boundary: startsRecord && message.Results == nil,
		}
	}
	return items
}

// lastReply returns the index of the model's last reply, or 0 if there is none.
func (h *history) lastReply() int {
	for i, message := range slices.Backward(h.messages) {
		if message.Reply != nil {
			return i
		}
	}
	return 0
}

// seqAt returns the record from which the messages from an index on come.
func (h *history) seqAt(index int) record.Seq {
	switch {
	case index < len(h.marks):
		return h.marks[index].seq
	case index > 0:
		return h.marks[index-1].seq + 1
	}
	return 0
}

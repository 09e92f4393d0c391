package agent

import (
	"slices"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
)

// state is all that an agent knows. Only apply changes it.
type state struct {
	loadedThrough record.Seq
	waiting       []waitingPrompt
	turn          turn
	history       history

	epoch *record.Epoch
	// told is what the model knows of its surroundings in this epoch, by fact name.
	told map[string]string
	// scopes are the folders below the workspace whose instructions are in play.
	scopes []string
	// versions are the hashes of the files that the model has seen, by path.
	versions map[string]string
	// requests are all of the user's words that have reached the model.
	requests []string
}

type waitingPrompt struct {
	Seq  record.Seq
	Text string
}

func fold(agent string, records []record.Record) *state {
	s := &state{loadedThrough: record.Seq(len(records)), told: map[string]string{}, versions: map[string]string{}}
	for _, r := range records {
		if r.Agent == agent {
			s.apply(r)
		}
	}
	return s
}

func (s *state) apply(r record.Record) {
	switch body := r.Body.(type) {
	case *record.Prompt:
		s.waiting = append(s.waiting, waitingPrompt{r.Seq, body.Text})
	case *record.TurnStarted:
		s.turn = turn{id: body.Turn, open: true, takenUp: r.Seq, openedFor: body.Through}
	case *record.Joined:
		s.join(body.Through)
	case *record.Epoch:
		if s.epoch != nil && s.epoch.Origin != body.Origin {
			s.history.makePortable()
		}
		s.epoch = body
		clear(s.told)
		s.learn(body.Told)
	case *record.Note:
		s.history.addUser(body.Text)
		s.learn(body.Told)
	case *record.Partial:
		if body.Restart {
			s.turn.partial = nil
		}
		s.turn.partial = append(s.turn.partial, body.Text...)
	case *record.Reply:
		s.history.addReply(body)
		s.turn.replied(body)
	case *record.Intent:
		if call := s.turn.find(body.Call); call != nil {
			call.intent, call.intendedMS = body, r.TimeMS
		}
	case *record.Result:
		s.takeResult(body)
	case *record.TurnStopping:
		s.turn.stopping = body
	case *record.TurnEnded:
		s.join(s.turn.openedFor) // a turn that was stopped at once still keeps its prompt
		if body.Outcome != messages.Completed {
			s.history.addAbort(string(s.turn.partial), body.Outcome)
		}
		s.turn.open, s.turn.partial = false, nil
	}
}

func (s *state) join(through record.Seq) {
	for len(s.waiting) > 0 && s.waiting[0].Seq <= through {
		s.history.addUser(s.waiting[0].Text)
		s.requests = append(s.requests, s.waiting[0].Text)
		s.waiting = s.waiting[1:]
		s.turn.answered = false
	}
}

func (s *state) learn(facts []record.Fact) {
	for _, fact := range facts {
		s.told[fact.Name] = fact.Value
	}
}

func (s *state) takeResult(result *record.Result) {
	if result.Seen != nil {
		s.versions[result.Seen.Name] = result.Seen.Value
	}
	for _, dir := range result.Scopes {
		if !slices.Contains(s.scopes, dir) {
			s.scopes = append(s.scopes, dir)
		}
	}
	if step := s.turn.finished(result); step != nil {
		s.history.addResults(step)
	}
}

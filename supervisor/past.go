package supervisor

import (
	"time"

	"github.com/fx/fx/actors/conversation"
	"github.com/fx/fx/actors/hooks"
	"github.com/fx/fx/actors/rewind"
	"github.com/fx/fx/actors/workspace/local/recorder"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/view"
	"github.com/fx/fx/supervisor/control"
)

// past is all that opening a conversation gets to know of its records. It is a journal.Fold, so a long
// conversation's is restored from a checkpoint, with every field that it leads to, and no record is read.
// To know something more at the start, add a field to one of the parts and set it in that part's Add.
type past struct {
	conversation conversation.Past
	rewinds      rewind.Past
	hooks        hooks.Past
	commands     recorder.Past
	terms        termsLog
}

func pastOf(records []record.Record) *past {
	p := new(past)
	p.Add(records)
	return p
}

// Add takes the next records. A cut among them must come with all the records before it.
func (p *past) Add(records []record.Record) {
	visible := record.Visible(records)

	p.conversation.Add(records, visible)
	p.rewinds.Add(records, visible)
	p.hooks.Add(visible)
	p.commands.Add(records)
	p.terms.add(visible)
}

func (p *past) recent() *view.Recent {
	recent := p.conversation.Recent
	recent.Changed = p.rewinds.ChangedAtEnds()
	return &recent
}

// termsLog follows the terms of the last turn.
type termsLog struct {
	// selected come from the last ModelSelected record.
	selected control.PastTerms
	// validated says that an answer has been held to a schema since the main agent's last turn began. A later
	// ModelSelected record may lack that schema.
	validated bool
}

func (l *termsLog) add(visible []record.Record) {
	for _, r := range visible {
		switch body := r.Body.(type) {
		case *record.ModelSelected:
			l.selected = control.PastTerms{}
			if terms := body.Terms; terms != nil {
				l.selected.HasSchema = terms.OutputSchema != ""
				l.selected.TimeLimit = time.Duration(terms.TimeLimitMS) * time.Millisecond
			}
		case *record.TurnStarted:
			if r.Agent == record.MainAgent {
				l.validated = false
			}
		case *record.AnswerValidated:
			l.validated = true
		}
	}
}

func (l *termsLog) last() control.PastTerms {
	terms := l.selected
	terms.HasSchema = terms.HasSchema || l.validated
	return terms
}

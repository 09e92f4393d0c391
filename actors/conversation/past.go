package conversation

// This file sums up the records that a conversation is opened with. A long conversation is resumed from a
// saved copy of that sum, so whatever the conversation needs of its records at the start must be in it.

import (
	"slices"

	"github.com/fx/fx/actors/agent"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/view"
)

// Past is what a conversation knows of its records when it is opened. The zero value is that of a new one.
type Past struct {
	// Count is the number of records, with those that a rewind has cut out.
	Count record.Seq
	// Selected is the last choice of model, or nil.
	Selected *record.ModelSelected
	// FreshImport is set if the conversation has not been used since its import.
	FreshImport *record.Imported
	Recent      view.Recent

	agent agent.History
	work  workLog
	// ruleChanges are the Remembered and Revoked records.
	ruleChanges []record.Record
	// toolNames are those that MCP tools have had, the latest last. The model's history uses them.
	toolNames []toolName
}

type toolName struct {
	name   string
	server string
	remote string
}

// Add takes the next records, and those of them that no rewind has cut out.
func (p *Past) Add(all, visible []record.Record) {
	for _, r := range all {
		p.Count++

		switch body := r.Body.(type) {
		case *record.ModelSelected:
			p.FreshImport = nil
			if r.Agent == record.MainAgent {
				p.Selected = body
			}
		case *record.TurnEnded:
			p.FreshImport = nil
		case *record.Imported:
			p.FreshImport = body
		case *record.Remembered, *record.Revoked:
			p.ruleChanges = append(p.ruleChanges, r)
		case *record.Result:
			p.addToolNames(body.Selected)
		}
	}

	for _, r := range visible {
		p.Recent.Add(r)
		p.agent.Add(r)
		p.work.apply(r)
	}
}

func (p *Past) addToolNames(tools []record.Selected) {
	for _, selected := range tools {
		latest := toolName{name: selected.Tool.Name, server: selected.Server, remote: selected.Remote}
		p.toolNames = slices.DeleteFunc(p.toolNames, func(old toolName) bool { return old == latest })
		p.toolNames = append(p.toolNames, latest)
	}
}

// UnfinishedLimits returns the record that has the limits of the work which is left unfinished. It is zero if
// there is no such work.
func (p *Past) UnfinishedLimits() record.ModelSelected {
	if limits := p.work.pending().limits; limits != nil {
		return *limits
	}
	return record.ModelSelected{}
}

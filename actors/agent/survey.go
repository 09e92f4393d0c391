package agent

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fx/fx/actors"
	"github.com/fx/fx/actors/agent/internal/instructions"
	"github.com/fx/fx/actors/agent/internal/surroundings"
	"github.com/fx/fx/actors/model"
	"github.com/fx/fx/actors/place"
	"github.com/fx/fx/actors/reviewer"
	"github.com/fx/fx/actors/text"
	"github.com/fx/fx/actors/tool"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
)

// surveyed is what the model must be told before the next request: a new epoch,
// a note about what has changed within this one, or nothing.
type surveyed struct {
	epoch     *record.Epoch
	note      *record.Note
	terminals *record.TerminalNews
	notices   []string
	offer     tool.Offer
	failure   error
	crash     error
}

// startSurvey looks at the surroundings, which takes files and so a goroutine.
func (a *agent) startSurvey() {
	config, scopes, told := a.Config, slices.Clip(a.scopes), maps.Clone(a.told)
	current, own := a.epoch, a.System
	if own == "" && a.turn.resumed && current != nil {
		own = current.Own // a turn is finished as it was begun
	}
	if a.epochEnded {
		current = nil
	}
	terminals, resumed, blind := a.terminals, !a.surveyedOnce, a.blind()
	selected, window := a.selected, a.usableInput()
	a.spawn("survey", func(ctx context.Context) actors.Message {
		offer, err := config.Tools.Extensions.Offer(ctx, selected, window)
		var survey surveyed
		if err != nil {
			return surveyed{failure: err}
		} else if epoch := config.blankEpoch(own, blind, offer); current == nil || current.Basis != epoch.Basis {
			survey = config.beginEpoch(ctx, epoch, scopes)
		} else {
			survey = config.findChanges(scopes, told)
		}
		survey.offer, survey.terminals = offer, config.terminalNews(ctx, terminals, resumed || survey.epoch != nil)
		return survey
	}, func(err error) actors.Message { return surveyed{crash: err} })
	a.phase = a.surveying
}

func (a *agent) surveying(message actors.Message) {
	survey, ok := message.(surveyed)
	if !ok {
		return
	}
	if survey.crash != nil {
		panic(survey.crash) // the agent's restart tries again
	} else if a.rest(); a.turn.stopping != nil {
		return
	} else if survey.failure != nil {
		a.stop(messages.Paused, &messages.Error{Code: "RequiredServerFailed", Message: survey.failure.Error()})
		return
	}
	a.alwaysOffered = survey.offer.Selected
	for _, notice := range survey.notices {
		a.Publish(messages.Notice{Text: notice})
	}
	if survey.epoch != nil {
		a.commit(survey.epoch)
		a.transcript = model.Transcript{}
	} else if survey.note != nil {
		a.commit(survey.note)
	}
	if a.surveyedOnce = true; survey.terminals != nil {
		a.commit(survey.terminals)
	}
	a.startRequest()
}

func (c *Config) origin() string { return c.Client.Connection.Name + " " + c.Settings.Model.ID }

// blankEpoch has everything of an epoch that does not depend on the moment.
func (c *Config) blankEpoch(own string, blind bool, offer tool.Offer) *record.Epoch {
	connection := c.Client.Connection
	epoch := &record.Epoch{Origin: c.origin(), System: cmp.Or(own, basePrompt), Own: own}
	if c.Bare {
		epoch.System = cmp.Or(own, barePrompt)
	}
	if c.Append != "" {
		epoch.System += "\n\n" + c.Append
	}
	if c.Child != nil {
		epoch.System += childPrompt
		if c.Child.Instructions != "" {
			epoch.System += "\n\nThat agent has set you this role, which grants no permission:\n" + text.Defuse(c.Child.Instructions)
		}
	}
	epoch.System += offer.Prompt
	basis := sha256.New()
	_, _ = fmt.Fprintln(basis, epoch.Origin, epoch.System, c.Place, c.Settings.Instructions, c.Settings.Limits)
	if blind {
		basis.Write([]byte("blind"))
	}
	tools := slices.Clip(c.Tools.Tools)
	for _, extra := range offer.Tools {
		tools = append(tools, tool.Tool{Tool: extra, Category: c.Tools.Find(extra.Name).Category})
	}
	for _, t := range tools {
		hidden := t.Unlisted || t.ForTheBlind && !blind || t.RunByProvider && c.Settings.Mode != messages.ModeFullAccess && reviewer.Checked(c.Settings.Rules, t.Name) ||
			c.Settings.Mode != messages.ModeFullAccess && reviewer.Hidden(c.Settings.Rules, t.Name, t.Category) ||
			c.Settings.ReadOnly && (t.Category == reviewer.CategoryEdit || t.Name == "install_skill")
		if !hidden && !connection.Info(c.Settings.Model.ID).NoTools {
			epoch.Tools = append(epoch.Tools, t.Tool)
			_, _ = fmt.Fprintf(basis, "%s %s %s\n", t.Name, t.Description, t.Schema)
		}
	}
	epoch.Basis = hex.EncodeToString(basis.Sum(nil)[:16])
	return epoch
}

// beginEpoch orders the system prompt from the most shared part to the least.
func (c *Config) beginEpoch(ctx context.Context, epoch *record.Epoch, scopes []string) surveyed {
	if c.Bare {
		return surveyed{epoch: epoch}
	}
	rules := c.source().News(scopes, nil)
	repository := place.FindRepository(c.Place.Workspace)
	facts := surroundings.Changing(repository, c.Settings)
	lines := surroundings.Lines(append(surroundings.Fixed(ctx, c.Place, repository, c.GitStatus), facts...))
	epoch.System = strings.Join(slices.Concat([]string{epoch.System}, rules.Blocks, []string{"<fx-context>\n" + lines + "</fx-context>", closingPrompt}), "\n\n")
	epoch.Told = slices.Concat(facts, rules.Told)
	return surveyed{epoch: epoch, notices: rules.Notices}
}

func (c *Config) findChanges(scopes []string, told map[string]string) surveyed {
	if c.Bare {
		return surveyed{}
	}
	rules := c.source().News(scopes, told)
	facts := surroundings.Changing(place.FindRepository(c.Place.Workspace), c.Settings)
	facts = slices.DeleteFunc(facts, func(fact record.Fact) bool { return told[fact.Name] == fact.Value })
	blocks := rules.Blocks
	if len(facts) > 0 {
		blocks = append(blocks, "<fx-context-update>\n"+surroundings.Lines(facts)+"</fx-context-update>")
	}
	if len(blocks) == 0 {
		return surveyed{}
	}
	return surveyed{note: &record.Note{Text: strings.Join(blocks, "\n\n"), Told: slices.Concat(facts, rules.Told)}, notices: rules.Notices}
}

func (c *Config) source() instructions.Source {
	return instructions.Source{Place: c.Place, Limits: c.Settings.Limits, Off: !c.Settings.Instructions}
}

// unseenScopes returns a function for tool.Call.Unseen. It goes by what the model
// knew when it made the call, so a read in the same reply does not clear a write.
func (a *agent) unseenScopes() func(dir string) []string {
	source, told := a.source(), maps.Clone(a.told)
	return func(dir string) []string { return source.Unseen(dir, told) }
}

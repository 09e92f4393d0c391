package providers

// This file tries a provider with real requests, for `fx doctor --connect`: one that offers a tool, and
// one review. They go through the same client as those of a conversation, with its repairs but without
// its retries. diagnosis.go explains a failure.

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fx/fx/actors/model"
	"github.com/fx/fx/actors/reviewer"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/storage/usage"
)

const (
	trialTimeout = 2 * time.Minute
	// A local server may first have to load its model.
	localTrialTimeout  = 10 * time.Minute
	trialLookupTimeout = 10 * time.Second

	// trialOutputTokens is for a protocol that needs a limit. It leaves a model room to think first.
	trialOutputTokens = 8192
)

var trialTool = record.Tool{
	Name:        "ping",
	Description: "Show that you can call a tool.",
	Schema:      []byte(`{"type":"object","properties":{"word":{"type":"string"}},"required":["word"]}`),
}

// Finding is the result of a trial.
type Finding struct {
	// Problem is empty if all is well.
	Problem Problem
	// Works says that fx can do its work, with or without a problem.
	Works bool
	// Detail says what happened, and what to do about a problem. It holds no credential.
	Detail string
}

// Trial makes real requests with the provider and the model of some settings. They are billed, and count
// in the user's usage.
type Trial struct {
	settings config.Settings
	client   *model.Client
	network  *networkWatcher
}

// Trial fails if the provider needs a credential and has none. Source is the credential_source setting.
func (f Factory) Trial(settings config.Settings, source string) (*Trial, error) {
	network := &networkWatcher{next: f.Transport}
	client, err := f.Client(settings.Connection, source)
	if err != nil {
		return nil, err
	}

	client.Transport = network
	client.Protocol = ProtocolOf(settings.Connection, "doctor")
	client.OnUsage = func(id string, used messages.Usage) {
		usage.Add(f.Profile, usage.Entry{Provider: settings.Connection.Name, Model: id, Usage: used})
	}
	return &Trial{settings: settings, client: client, network: network}, nil
}

// Request asks the model to call a tool.
func (t *Trial) Request(ctx context.Context) Finding {
	request := t.newRequest(ctx)
	id := request.Model.ID

	timeout := trialTimeout
	if t.client.Connection.Local() {
		timeout = localTrialTimeout
	}
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	var notices []string
	textTools := request.TextTools
	response, failure := t.client.Once(limited, request, model.Observer{Repaired: func(repaired model.Repaired) {
		if repaired.Notice != "" {
			notices = append(notices, repaired.Notice)
		}
		textTools = textTools || slices.ContainsFunc(repaired.Repairs, func(repair record.Repair) bool {
			return repair.Kind == record.UseTextTools
		})
	}})

	switch {
	case failure != nil && limited.Err() != nil:
		const format = "%s gave no answer within %v; try again, or choose another model"
		return Finding{Problem: ProviderUnavailable, Detail: fmt.Sprintf(format, id, timeout)}

	case failure != nil:
		return t.diagnose(ctx, failure)

	case !slices.ContainsFunc(response.Calls, func(call record.Call) bool { return call.Name == trialTool.Name }):
		const format = "%s answered, but did not call the tool that it was asked to, so it may be unable to " +
			"read or change files; choose a model that supports tools"
		return Finding{Problem: NoToolCall, Detail: fmt.Sprintf(format, id)}

	case textTools:
		const format = "%s has no tool support, so fx describes the tools in the prompt. It made its call " +
			"that way, but a model that supports tools is more reliable"
		return Finding{Problem: NoToolSupport, Works: true, Detail: fmt.Sprintf(format, id)}
	}

	called := fmt.Sprintf("%s on %s answered, and called a tool", id, t.client.Connection.Name)
	return Finding{Works: true, Detail: strings.Join(append([]string{called}, notices...), "; ")}
}

// newRequest has the options that a conversation would send, since a provider may refuse any of them.
func (t *Trial) newRequest(ctx context.Context) model.Request {
	ctx, cancel := context.WithTimeout(ctx, trialLookupTimeout)
	defer cancel()

	connection := t.client.Connection
	id := t.settings.Model.ID
	facts := connection.Override(t.client.Describe(ctx, id))

	request := model.Request{
		Model:      t.settings.Model,
		System:     "You are a coding agent. The user is checking the connection to you.",
		Tools:      []record.Tool{trialTool},
		ToolChoice: model.ToolChoiceAuto,
		Messages:   []model.Message{{User: `Call the tool ping with the word "ready".`, Prompt: true}},
		MaxOutput:  connection.Info(id).MaxOutputTokens,
		TextTools:  facts.TextTools,
		Sampling:   facts.Sampling,
	}

	if facts.NoEffort {
		request.Model.Effort = ""
	}
	if facts.NoFast {
		request.Model.Fast = false
	}
	if connection.Protocol == config.AnthropicProtocol {
		request.MaxOutput = cmp.Or(facts.MaxOutputTokens, trialOutputTokens)
	}
	return request
}

// Review has a harmless command reviewed, as auto mode would.
func (t *Trial) Review(ctx context.Context) Finding {
	connection := t.client.Connection
	selected := t.settings.Model.ID

	verdict, id := reviewer.ModelReviewer{
		Client:   t.client,
		Selected: selected,
		Timeout:  time.Duration(t.settings.ReviewTimeoutMS) * time.Millisecond,
		Memory:   &reviewer.Memory{},
	}.Try(ctx)

	advice := `set the provider's "reviewer_model" to a model that works, or use the permission mode ask`
	if connection.BuiltIn() {
		advice = "choose another model, or use the permission mode ask"
	}

	switch {
	case verdict.Reason == reviewer.Caution:
		const format = "%s held a harmless command (%s), so it may hold much of the work; %s"
		detail := fmt.Sprintf(format, id, verdict.Detail, advice)
		return Finding{Problem: ReviewTooStrict, Works: true, Detail: detail}

	case !verdict.Allowed:
		const format = "%s could not review a command (%s), so auto mode holds every call that is not routine; %s"
		return Finding{Problem: ReviewFailed, Detail: fmt.Sprintf(format, id, verdict.Detail, advice)}

	case id != cmp.Or(connection.ReviewerModel, selected):
		const format = "%s is refused for this account, so %s reviews in its place, and cleared a harmless command"
		return Finding{Problem: ReviewerRefused, Works: true, Detail: fmt.Sprintf(format, connection.ReviewerModel, id)}
	}
	return Finding{Works: true, Detail: id + " reviewed a harmless command, and cleared it"}
}

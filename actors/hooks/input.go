package hooks

// This file makes the JSON object that a hook reads from its standard input.

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/wire"
)

// DefaultAgentType is the type of a subagent that has no definition.
const DefaultAgentType = "general-purpose"

// Details are the members of the input that only some events have. A pointer is for a member that is sent
// even if it is empty.
type Details struct {
	Source string `json:"source,omitzero"`
	Prompt string `json:"prompt,omitzero"`
	Reason string `json:"reason,omitzero"`

	StopHookActive       *bool  `json:"stop_hook_active,omitzero"`
	LastAssistantMessage string `json:"last_assistant_message,omitzero"`

	Trigger            string  `json:"trigger,omitzero"`
	CustomInstructions *string `json:"custom_instructions,omitzero"`

	Message          string `json:"message,omitzero"`
	Title            string `json:"title,omitzero"`
	NotificationType string `json:"notification_type,omitzero"`
}

type input struct {
	SessionID      string           `json:"session_id"`
	TranscriptPath string           `json:"transcript_path"`
	Dir            string           `json:"cwd"`
	PermissionMode string           `json:"permission_mode"`
	Event          config.HookEvent `json:"hook_event_name"`
	Model          string           `json:"model"`

	AgentID             string `json:"agent_id,omitzero"`
	AgentType           string `json:"agent_type,omitzero"`
	AgentTranscriptPath string `json:"agent_transcript_path,omitzero"`

	ToolName     string          `json:"tool_name,omitzero"`
	ToolInput    object          `json:"tool_input,omitzero"`
	ToolUseID    messages.CallID `json:"tool_use_id,omitzero"`
	ToolResponse jsontext.Value  `json:"tool_response,omitzero"`
	DurationMS   *int64          `json:"duration_ms,omitzero"`
	Error        string          `json:"error,omitzero"`
	IsInterrupt  *bool           `json:"is_interrupt,omitzero"`

	Details Details `json:",embed"`
}

// input also brings the transcripts that it names up to date.
func (r *Runner) input(j job) ([]byte, error) {
	setup := r.conversation.Setup()
	agent := j.occasion.Agent

	in := input{
		SessionID:      r.deps.ConversationID,
		Dir:            r.workspaceOf(j.occasion).Root(),
		PermissionMode: permissionMode(setup.Settings),
		Event:          j.occasion.Event,
		Model:          setup.Model.ID,
		AgentType:      agent.Type,
		Details:        j.occasion.Details,
	}
	if agent.Subagent != "" {
		in.AgentID = agent.Subagent
		in.AgentType = cmp.Or(agent.Type, DefaultAgentType)
	}
	if j.call != nil {
		in.addCall(j)
	}

	var err error
	in.TranscriptPath, err = r.mainTranscript(j.occasion)
	if err == nil && in.Event == config.SubagentStop {
		in.AgentTranscriptPath, err = r.writeTranscript(agent.Subagent)
	}
	return wire.Line(in), err
}

func (in *input) addCall(j job) {
	call := j.call
	in.ToolName = call.nameFor(j.hook)
	in.ToolInput = call.input
	in.ToolUseID = call.ID

	if command := call.Action.Command; command != nil {
		in.Dir = cmp.Or(command.Dir, in.Dir)
	}
	if call.Result == nil {
		return
	}

	in.DurationMS = new(call.Duration.Milliseconds())
	if call.Result.Error == nil {
		in.ToolResponse = call.response()
	} else {
		in.Error = call.failure()
		in.IsInterrupt = new(false) // No hook runs after a cancel.
	}
}

// permissionMode returns the mode of Claude Code that is most like fx's.
func permissionMode(settings config.Settings) string {
	switch {
	case settings.ReadOnly:
		return "plan"
	case settings.Mode == messages.ModeFullAccess:
		return "bypassPermissions"
	case settings.Mode == messages.ModeAsk:
		return "default"
	}
	return "auto"
}

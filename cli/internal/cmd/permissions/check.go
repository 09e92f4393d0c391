package permissions

// This file is `fx permissions check`, which says what the permission rules would decide about a
// tool call, without running it.

import (
	"fmt"
	"os"

	"github.com/fx/fx/actors/reviewer/policy"
	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/pty/sandbox"
	"github.com/fx/fx/storage/settings"
	"github.com/fx/fx/supervisor/rewinds"
	"github.com/fx/fx/supervisor/tools"
)

// call is a tool call as it is given on the command line.
type call struct {
	Tool      string `arg:"" help:"A tool, such as shell or write_file."`
	Arguments string `arg:"" name:"args-json" help:"Its arguments, as a JSON object."`
}

// action returns what the call would do. Working that out may read files, but changes none.
func (c call) action(paths config.Paths, resolved config.Settings) (policy.Action, error) {
	w := tools.LocalWorkspace(paths, os.Getenv)
	w.CanConfine = sandbox.CanConfine

	// The decision may depend on whether the user could undo the call. No conversation is open here, so
	// Forecast says which changes a saved conversation could take back.
	release := rewinds.Forecast(w, os.Environ())
	defer release()

	action, err := tools.Action(w, resolved, c.Tool, c.Arguments)
	if err != nil {
		return policy.Action{}, &messages.Error{
			Code:    output.CodeInvalidToolCall,
			Message: "that call would be refused before any permission is checked: " + err.Error(),
		}
	}
	return action, nil
}

// check is `fx permissions check`.
type check struct {
	Call       call      `embed:""`
	Flags      readFlags `embed:""`
	Auto       bool      `xor:"mode" help:"Decide as fx ask --auto would."`
	FullAccess bool      `xor:"mode" aliases:"yolo" help:"Decide as fx ask --full-access would."`
}

// checkReport is the JSON. The policy is the permission mode together with the rules.
type checkReport struct {
	Kind string `json:"kind"`
	// Decision is what would happen next, and Source is the part of the policy that says so.
	Decision policy.Step `json:"decision"`
	Source   string      `json:"source"`
	Reason   string      `json:"reason"`
	// Rule is nil unless a rule of the settings has decided.
	Rule *rule         `json:"rule"`
	Tool string        `json:"tool"`
	Mode messages.Mode `json:"mode"`
}

func (c *check) Run(flags settings.Flags) error {
	switch {
	case c.Auto:
		flags.Mode = messages.ModeAuto
	case c.FullAccess:
		flags.Mode = messages.ModeFullAccess
	}

	current, resolved, err := loadPolicy(c.Flags.Session, flags)
	if err != nil {
		return err
	}
	action, err := c.Call.action(current.Paths, resolved)
	if err != nil {
		return err
	}
	decision := current.Decide(action).IfConfined()

	report := checkReport{
		Kind:     "permissions_check",
		Decision: decision.Step,
		Source:   decision.Source,
		Reason:   decision.Reason,
		Tool:     c.Call.Tool,
		Mode:     current.Mode,
	}
	if decision.Rule != nil {
		report.Rule = new(newRule(*decision.Rule))
	}
	return output.Report(c.Flags.JSON, report, fmt.Sprintf("%s: %s", decision.Step, decision.Reason))
}

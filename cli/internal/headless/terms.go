package headless

// This file has the flags with which a script bounds a run, and says what it wants of the answer. They
// become options of the conversation, which checks and enforces them.

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/supervisor"
)

// maxSchemaFileBytes is more than the engine takes, so that a file which is cut here is refused there.
const maxSchemaFileBytes = 4 << 20

// Limits are the flags for a run's time and money. A pointer is nil if its flag was not given.
type Limits struct {
	Deadline *time.Duration `group:"Limits" placeholder:"10m" help:"Pause the turn when the run has taken this long."`
	MaxCost  *float64       `group:"Limits" placeholder:"USD" help:"Pause the turn once all of its requests have cost this much."`
	MaxSteps *int           `group:"Limits" placeholder:"N" help:"Stop the turn after this many requests to the model."`
}

// Apply starts the clock of the deadline.
func (l *Limits) Apply(options *supervisor.Options) error {
	options.Terms.MaxSteps = l.MaxSteps

	if l.Deadline != nil {
		if *l.Deadline <= 0 {
			return invalidArgs("--deadline takes a time above 0, such as 90s or 10m")
		}
		options.Deadline = time.Now().Add(*l.Deadline)
		options.Terms.TimeLimitMS = max(l.Deadline.Milliseconds(), 1)
	}

	if l.MaxCost != nil {
		if *l.MaxCost <= 0 {
			return invalidArgs("--max-cost takes an amount in US dollars, above 0")
		}
		options.Terms.MaxCostUSD = *l.MaxCost
	}
	return nil
}

// Terms are the flags for what a run may use, and for what its answer must satisfy.
type Terms struct {
	OutputSchema  *string `group:"Answer" placeholder:"FILE" help:"Require an answer in JSON that matches this JSON Schema."`
	Check         *string `group:"Answer" placeholder:"COMMAND" help:"Run this when the agent is done, and have it go on if that fails."`
	CheckAttempts *int    `group:"Answer" placeholder:"N" help:"Give up after this many runs of the check (5)."`

	Permissions `embed:""`
}

// Permissions are the flags for what a run may use.
type Permissions struct {
	Tools     []string `group:"Permissions" placeholder:"A,B" sep:"none" help:"Allow only these tools."`
	Allow     []string `group:"Permissions" placeholder:"RULE" sep:"none" help:"Allow what a rule such as 'bash:make *' matches."`
	Deny      []string `group:"Permissions" placeholder:"RULE" sep:"none" help:"Refuse what a rule matches, in any mode."`
	Sandbox   *bool    `group:"Permissions" negatable:"" help:"Run commands in the sandbox."`
	MCPConfig []string `group:"Permissions" name:"mcp-config" placeholder:"FILE" sep:"none" help:"Add the MCP servers of this file."`
}

// Apply adds the flags to the options.
func (p *Permissions) Apply(options *supervisor.Options) error {
	terms := &options.Terms
	terms.Tools = splitNames(p.Tools)
	terms.Allow = p.Allow
	terms.Deny = p.Deny
	terms.Sandbox = p.Sandbox

	for _, path := range p.MCPConfig {
		absolute, err := filepath.Abs(path)
		if err != nil {
			return err
		}
		options.ServerFiles = append(options.ServerFiles, absolute)
	}
	return nil
}

func (t *Terms) apply(options *supervisor.Options) error {
	if err := t.Apply(options); err != nil {
		return err
	}
	terms := &options.Terms

	// An unset variable in a script must not turn a check off.
	if t.Check != nil {
		terms.Check = strings.TrimSpace(*t.Check)
		if terms.Check == "" {
			return invalidArgs("--check needs a command")
		}
	}
	if t.CheckAttempts != nil {
		terms.CheckAttempts = *t.CheckAttempts
		if terms.CheckAttempts < 1 {
			return invalidArgs("--check-attempts takes a number, at least 1")
		}
	}

	var err error
	if t.OutputSchema != nil {
		terms.OutputSchema, err = readSchema(*t.OutputSchema)
	}
	return err
}

// splitNames returns nil only if there is no list. An empty list names no tool.
func splitNames(lists []string) []string {
	if lists == nil {
		return nil
	}
	return append([]string{}, strings.Fields(strings.ReplaceAll(strings.Join(lists, ","), ",", " "))...)
}

// readSchema also takes a pipe, such as the shell's <(...).
func readSchema(path string) (string, error) {
	var raw []byte
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		raw, err = io.ReadAll(io.LimitReader(file, maxSchemaFileBytes))
	}
	if err != nil {
		return "", invalidArgs(fmt.Sprintf("--output-schema takes a file with a JSON Schema: %v", err))
	}

	schema := strings.TrimSpace(strings.ReplaceAll(string(text.Decode(raw)), "\r\n", "\n"))
	if schema == "" {
		return "", invalidArgs(fmt.Sprintf("--output-schema: %s is empty; put a JSON Schema in it", path))
	}
	return schema, nil
}

// parseMode takes the words of the setting permission_mode.
func parseMode(word string) (messages.Mode, error) {
	switch mode := messages.Mode(word); mode {
	case messages.ModeAsk, messages.ModeAuto, messages.ModeFullAccess:
		return mode, nil
	case "full-access":
		return messages.ModeFullAccess, nil
	}
	return "", invalidArgs(fmt.Sprintf("--permission-mode is %.40q, and must be ask, auto or full-access", word))
}

package supervisor

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"github.com/fx/fx/actors/mcp"
	"github.com/fx/fx/actors/model"
	"github.com/fx/fx/actors/reviewer"
	"github.com/fx/fx/actors/tool"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
)

// Host is what a program supplies in place of fx's own ways. All of it is optional. Its
// functions may block, and are called from several goroutines.
type Host struct {
	// Transport carries all HTTP. With it, keeping web_fetch from private addresses is the host's job.
	Transport http.RoundTripper
	// Journal keeps the conversation, and nothing is written to the user's home.
	Journal Journal
	// Settings is a document in the form of settings.json. It replaces that file, .fx.json
	// and the profile's MCP servers. Keys come from [Options.Environ].
	Settings []byte

	// Approve answers each [messages.ApprovalNeeded]. Its answer need not name the call.
	// The context ends with the turn, and a panic denies.
	Approve func(context.Context, messages.ApprovalNeeded) messages.Approve

	// Tools replace any built-in ones of their names.
	Tools []Tool
	// OnlyTools leaves out the built-in tools, skills, and all that the model is told of a workspace.
	OnlyTools bool
	// Servers replace any of their names.
	Servers          []Server
	NoProfileServers bool

	// BeforeTool sees each valid call before the permission rules do. An error refuses it, and goes to the model.
	BeforeTool func(ctx context.Context, name, arguments string) error
	// AtAnswer sees each final reply. Unless it returns "", the turn goes on with those words.
	AtAnswer func(ctx context.Context, answer string) string
}

// Journal is a host's store for one conversation. An entry is a line of JSON, which later
// releases can read too. Its methods are called one at a time.
type Journal interface {
	// Load returns all entries, in order.
	Load() ([]string, error)
	// Append returns once entries are safe, and stores all or none. Stored is how many fx
	// believes to be there; a store that has more can refuse a stale writer. After an error
	// the turn pauses, and the same entries come again.
	Append(stored int, entries []string) error
}

// Tool is one of the host's.
type Tool struct {
	Name, Description string
	// Schema describes its arguments, as JSON Schema for an object.
	Schema string
	// ReadOnly tools need no permission, and may run together. Any other is asked about
	// or reviewed, and is never repeated after a crash.
	ReadOnly bool
	// Run gets a JSON object. An error is a failed call, and the turn goes on.
	Run func(ctx context.Context, arguments json.RawMessage) (string, error)
}

// Server is an MCP server: a program, or an address.
type Server struct {
	Name        string
	Command     []string
	Environment map[string]string
	URL         string
	Headers     map[string]string
	LegacySSE   bool
	// OnDemand has the model search for its tools, which otherwise are always offered.
	OnDemand bool
}

func (o *opener) checkTools() error {
	tools := o.options.Host.Tools
	for i, t := range tools {
		_, isObject := model.ArgumentsObject(t.Schema)
		if t.Name == "" || len(t.Name) > 64 || mcp.Plain(t.Name) != t.Name || !isObject || t.Run == nil || slices.ContainsFunc(tools[:i], func(other Tool) bool { return other.Name == t.Name }) {
			return &messages.Error{Code: "InvalidSettings", Message: fmt.Sprintf("the tool %.80q needs a name of its own, of up to 64 letters, digits, _ and -, a JSON object as its schema, and a function", t.Name)}
		}
	}
	return nil
}

// withHostTools always keeps the tool that reads the rest of a long result.
func (w *world) withHostTools(builtIn []tool.Tool) []tool.Tool {
	host := w.options.Host
	tools := slices.DeleteFunc(builtIn, func(t tool.Tool) bool {
		return host.OnlyTools && t.Name != "read_tool_result" || slices.ContainsFunc(host.Tools, func(own Tool) bool { return own.Name == t.Name })
	})
	for _, t := range host.Tools {
		schema, _ := model.ArgumentsObject(cmp.Or(t.Schema, `{"type":"object","properties":{}}`))
		tools = append(tools, tool.Tool{
			Tool: record.Tool{Name: t.Name, Description: t.Description, Schema: []byte(schema)}, Category: "host", ReadOnly: t.ReadOnly, Prepare: t.prepare,
		})
	}
	return tools
}

func (t Tool) prepare(call *tool.Call) (*tool.Plan, error) {
	plan := &tool.Plan{Action: reviewer.Action{Arguments: call.Arguments}, Run: func(ctx context.Context) (*record.Result, error) {
		output, err := t.Run(ctx, json.RawMessage(call.Arguments))
		if err != nil && ctx.Err() != nil {
			return nil, tool.ErrUnknownOutcome
		}
		return &record.Result{Output: cmp.Or(output, "[The result is empty]")}, err
	}}
	if !t.ReadOnly {
		plan.Action.Opaque = &reviewer.Opaque{Concern: "it is a tool of the program that runs fx", Definition: t.Description + "\n" + t.Schema}
		plan.Intend = func() (*record.Intent, error) { return &record.Intent{}, nil }
	}
	return plan, nil
}

func (w *world) beforeTool(ctx context.Context, call *tool.Call) error {
	if hook := w.options.Host.BeforeTool; hook != nil {
		return hook(ctx, call.Name, call.Arguments)
	}
	return nil
}

func (c *Conversation) consultHost(event messages.Event) {
	if question, asked := event.(messages.ApprovalNeeded); asked && c.world.options.Host.Approve != nil {
		ctx := c.turns.within(c.open)
		go func() {
			var answer messages.Approve
			defer func() {
				_ = recover() // a bug of the host's is a no
				answer.Call = question.Call
				_ = c.Send(answer) // it fails only once nobody waits
			}()
			answer = c.world.options.Host.Approve(ctx, question)
		}()
	}
}

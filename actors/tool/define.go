package tool

import (
	"context"
	"reflect"

	"github.com/go-json-experiment/json"

	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/view"
	"github.com/fx/fx/messages/wire"
)

// Definition describes a tool whose arguments are the struct Args. The schema that the model gets
// is derived from that struct, with the arguments in the order of its fields:
//
//	type arguments struct {
//		// An argument is required unless its json tag has omitzero.
//		Path string `json:"path"`
//		// The jsonschema tag is the description, and the enum tag lists the allowed values.
//		Mode string `json:"mode,omitzero" enum:"lines,words" jsonschema:"What to count"`
//		// A hidden argument is accepted, but the model is not told of it.
//		File string `json:"file,omitzero" hidden:"true"`
//	}
//
// The schema only informs the model. Decoding checks the names and the types of the arguments,
// and Prepare checks the rest, so that each error can say how to fix the call.
type Definition[Args any] struct {
	Name        string
	Description string
	// Omit names arguments to leave out of the schema in this configuration. They are still decoded.
	Omit []string
	// Brief, if set, is the form of the tool for a model with a small context window.
	Brief *Brief

	// These fields are copied to the Tool, which explains them.
	Category          string
	ReadOnly          bool
	WritesFiles       bool
	Optional          bool
	Essential         bool
	LeadsTo           string
	Unlisted          bool
	OnlyWithoutVision bool
	RunByProvider     bool
	Kind              view.ToolKind
	CountedAs         view.ToolKind
	Internal          bool
	Verbs             view.Verbs
	ActionVerbs       map[string]view.Verbs

	// Decode, if set, is used in place of the function Decode to get the arguments for Prepare and
	// Recover. It is for a tool with its own form of errors or its own repairs.
	Decode func(call *Call) (Args, error)

	// These are the functions of Tool, with decoded arguments. Prepare plans a call, Recover finds out
	// after a crash what became of it, Summarize describes it to a person, and SerialKey says which calls
	// must not overlap. Only Prepare is required.
	// Summarize and SerialKey are also called for a call that Prepare will reject.
	Prepare   func(call *Call, args Args) (*Plan, error)
	Recover   func(ctx context.Context, call *Call, args Args) (*record.Result, error)
	Summarize func(args Args, terminals record.Terminals) view.CallSummary
	SerialKey func(args Args) string
}

// Brief is a short form of a tool. Its schema has only the named arguments, without their
// descriptions.
type Brief struct {
	Description string
	Required    []string
	Optional    []string
}

// Define returns the tool that a definition describes. It panics if Args has no JSON schema, or if
// the brief form names an argument that Args does not have.
func Define[Args any](d Definition[Args]) Tool {
	properties := argumentProperties(reflect.TypeFor[Args]())
	if d.Decode == nil {
		d.Decode = Decode[Args]
	}

	t := Tool{
		Tool: record.Tool{
			Name:        d.Name,
			Description: d.Description,
			Schema:      fullSchema(properties, d.Omit),
		},
		Category:          d.Category,
		ReadOnly:          d.ReadOnly,
		WritesFiles:       d.WritesFiles,
		Optional:          d.Optional,
		Essential:         d.Essential,
		LeadsTo:           d.LeadsTo,
		Unlisted:          d.Unlisted,
		OnlyWithoutVision: d.OnlyWithoutVision,
		RunByProvider:     d.RunByProvider,
		Kind:              d.Kind,
		CountedAs:         d.CountedAs,
		Internal:          d.Internal,
		Verbs:             d.Verbs,
		ActionVerbs:       d.ActionVerbs,
		Prepare:           d.prepare,
		FlatSchema:        true,
	}

	if d.Brief != nil {
		t.Brief = &record.Tool{
			Name:        d.Name,
			Description: d.Brief.Description,
			Schema:      briefSchema(properties, d.Brief),
		}
	}
	if d.Recover != nil {
		t.Recover = d.recover
	}
	if d.Summarize != nil {
		t.Summarize = d.summarize
	}
	if d.SerialKey != nil {
		t.SerialKey = d.serialKey
	}
	return t
}

func (d *Definition[Args]) prepare(call *Call) (*Plan, error) {
	args, err := d.Decode(call)
	if err != nil {
		return nil, err
	}
	return d.Prepare(call, args)
}

func (d *Definition[Args]) recover(ctx context.Context, call *Call) (*record.Result, error) {
	// The arguments were accepted when the call began. If this version of fx is stricter, the call
	// may still have had its effect, so an error must not report it as rejected.
	args, _ := d.Decode(call)
	return d.Recover(ctx, call, args)
}

// summarize runs for every call when a conversation is replayed, so it decodes in one plain pass.
func (d *Definition[Args]) summarize(arguments string, terminals record.Terminals) view.CallSummary {
	object, _ := Unwrap(arguments) // The call's result reports a conflict.

	var args Args
	if err := json.Unmarshal(object, &args); err != nil {
		return view.CallSummary{}
	}
	return d.Summarize(args, terminals)
}

func (d *Definition[Args]) serialKey(call *Call) string {
	// The runner has not seen the call yet. One with bad arguments runs nothing, so any key will do.
	repaired, _ := wire.ArgumentsObject(call.Arguments)
	args, _ := Decode[Args](&Call{Arguments: repaired})
	return d.SerialKey(args)
}

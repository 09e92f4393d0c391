package chat

import (
	"cmp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/actors/model"
	"github.com/fx/fx/messages/record"
)

type callFragment struct {
	Index    *int   `json:"index"`
	ID       string `json:"id"`
	Function struct {
		Name      string         `json:"name"`
		Arguments jsontext.Value `json:"arguments"`
	} `json:"function"`
	ExtraContent jsontext.Value `json:"extra_content"`
}

type openCall struct {
	index     *int
	id, name  string
	arguments []byte
	extra     jsontext.Value
}

// callList puts tool calls together from their fragments. The index may be
// missing, start at 1 or always be 0, so the id counts for more.
type callList []*openCall

func (l *callList) add(fragment callFragment) {
	call := l.continuedBy(fragment)
	if call == nil {
		call = &openCall{index: fragment.Index}
		*l = append(*l, call)
	}
	call.id = cmp.Or(call.id, fragment.ID)
	call.name = cmp.Or(call.name, fragment.Function.Name)
	call.arguments = append(call.arguments, model.StringOrJSON(fragment.Function.Arguments)...)
	if fragment.ExtraContent.Kind() == '{' {
		call.extra = fragment.ExtraContent
	}
}

// continuedBy returns the call that a fragment belongs to, or nil if it starts one.
func (l callList) continuedBy(fragment callFragment) *openCall {
	for _, call := range slices.Backward(l) {
		otherIndex := fragment.Index != nil && call.index != nil && *fragment.Index != *call.index
		otherID := fragment.ID != "" && call.id != "" && fragment.ID != call.id
		if otherIndex || otherID {
			continue
		}
		// Without ids, a name and fresh arguments after a whole call are the next call.
		starts := fragment.Function.Name != "" && model.StringOrJSON(fragment.Function.Arguments) != ""
		if starts && fragment.ID == "" && jsontext.Value(call.arguments).IsValid() {
			return nil
		}
		return call
	}
	return nil
}

func (l callList) whole() bool {
	return !slices.ContainsFunc(l, func(call *openCall) bool { return !jsontext.Value(call.arguments).IsValid() })
}

func (l callList) build() []record.Call {
	var calls []record.Call
	for _, call := range l {
		if call.name != "" || len(call.arguments) > 0 {
			calls = append(calls, record.Call{WireID: call.id, Name: call.name, Arguments: string(call.arguments), Replay: []byte(call.extra)})
		}
	}
	return calls
}

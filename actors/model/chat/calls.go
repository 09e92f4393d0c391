package chat

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/wire"
)

// callFragment is a piece of a tool call, as it comes in one event of a streamed reply. Any field may be missing.
type callFragment struct {
	Index    *int   `json:"index"`
	ID       string `json:"id"`
	Function struct {
		Name string `json:"name"`
		// Arguments is a piece of JSON in a string or, from some servers, a whole object.
		Arguments jsontext.Value `json:"arguments"`
	} `json:"function"`
	// ExtraContent carries Gemini's signature of the call, which must be sent back with it.
	ExtraContent jsontext.Value `json:"extra_content"`
}

func (f callFragment) headBytes() int { return len(f.ID) + len(f.Function.Name) + len(f.ExtraContent) }

// openCall is a tool call whose fragments are still arriving.
type openCall struct {
	index        *int
	id           string
	name         string
	arguments    []byte
	extraContent jsontext.Value
}

// callList puts tool calls together from their fragments. Depending on the server, the index
// may be missing, start at 1 or always be 0, so the index alone does not identify a call.
type callList struct {
	all []*openCall

	// byID and byIndex spare each new call a search through all the others. The first is of no use once
	// a call has started without an id, since that call may be continued under any. The same holds for the second.
	byID         map[string][]*openCall
	byIndex      map[int][]*openCall
	idMissing    bool
	indexMissing bool
}

func (l *callList) add(fragment callFragment) {
	call := l.callOf(fragment)
	if call == nil {
		call = l.start(fragment)
	}

	call.id = cmp.Or(call.id, fragment.ID)
	call.name = cmp.Or(call.name, fragment.Function.Name)
	call.arguments = append(call.arguments, wire.StringOrJSON(fragment.Function.Arguments)...)
	if fragment.ExtraContent.Kind() == '{' {
		call.extraContent = fragment.ExtraContent
	}
}

func (l *callList) start(fragment callFragment) *openCall {
	if l.all == nil {
		l.byID = map[string][]*openCall{}
		l.byIndex = map[int][]*openCall{}
	}

	call := &openCall{index: fragment.Index}
	l.all = append(l.all, call)

	if fragment.ID == "" {
		l.idMissing = true
	} else {
		l.byID[fragment.ID] = append(l.byID[fragment.ID], call)
	}
	if fragment.Index == nil {
		l.indexMissing = true
	} else {
		l.byIndex[*fragment.Index] = append(l.byIndex[*fragment.Index], call)
	}
	return call
}

// candidates returns, in order, at least the calls that a fragment may belong to.
func (l *callList) candidates(fragment callFragment) []*openCall {
	switch {
	// Some servers give all calls one id, and then the index narrows them down better.
	case fragment.ID != "" && !l.idMissing && len(l.byID[fragment.ID]) <= 1:
		return l.byID[fragment.ID]
	case fragment.Index != nil && !l.indexMissing:
		return l.byIndex[*fragment.Index]
	}
	return l.all
}

// callOf returns the call that a fragment belongs to, or nil if it starts one. That is the
// latest call whose index and id do not contradict the fragment's.
func (l *callList) callOf(fragment callFragment) *openCall {
	for _, call := range slices.Backward(l.candidates(fragment)) {
		idsDiffer := fragment.ID != "" && call.id != "" && fragment.ID != call.id
		if idsDiffer || indexesDiffer(fragment.Index, call.index) {
			continue
		}

		if fragment.ID == "" && call.isFollowedBy(fragment) {
			return nil
		}
		return call
	}
	return nil
}

// indexesDiffer reports false if either index is missing.
func indexesDiffer(a, b *int) bool {
	return a != nil && b != nil && *a != *b
}

// isFollowedBy reports whether a fragment without an id starts the next call, rather than
// continuing this one. It must have a name, and this call's arguments must be complete. That is not
// always enough, because some servers repeat the name within one call: they send "{}" ahead of the
// real arguments, or all of the arguments once more at the end.
func (c *openCall) isFollowedBy(fragment callFragment) bool {
	name := fragment.Function.Name
	if name == "" || c.name == "" {
		return false
	}
	if name != c.name {
		return c.whole()
	}

	arguments := strings.TrimSpace(wire.StringOrJSON(fragment.Function.Arguments))
	if !strings.HasPrefix(arguments, "{") || !c.whole() {
		return false
	}

	known, _ := wire.ArgumentsObject(string(c.arguments))
	if known == "{}" && arguments != "{}" {
		return false
	}

	// Equal arguments are a repetition only if an id or an index ties them to this call. Otherwise
	// the model may have made the same call twice.
	isIdentified := c.id != "" || fragment.Index != nil
	return !isIdentified || !wire.SameArguments(known, arguments)
}

// whole reports whether the arguments so far are a complete object.
func (c *openCall) whole() bool {
	_, valid := wire.ArgumentsObject(string(c.arguments))
	return valid && len(bytes.TrimSpace(c.arguments)) > 0
}

// whole reports whether every call is whole.
func (l *callList) whole() bool {
	return !slices.ContainsFunc(l.all, func(call *openCall) bool { return !call.whole() })
}

// build returns the calls, except for those that have neither a name nor arguments.
func (l *callList) build() []record.Call {
	var calls []record.Call
	for _, call := range l.all {
		if call.name == "" && len(call.arguments) == 0 {
			continue
		}
		calls = append(calls, record.Call{
			WireID:    call.id,
			Name:      call.name,
			Arguments: string(call.arguments),
			Replay:    []byte(call.extraContent),
		})
	}
	return calls
}

package model

// This file reads the markups in which models write tool calls as text. Whether such a call
// counts, or is only being talked about, is decided in text_calls.go.

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/wire"
)

// maxTextCalls is how many calls are read of one reply. What follows them counts as text.
const maxTextCalls = 256

// markup is one way in which models write tool calls as text.
type markup struct {
	open string
	// close is empty if a call runs to the next opening tag.
	close string
	// parse reads what stands between the two. It returns nil if that is no call.
	parse func(body string, tools []record.Tool) []record.Call
}

// markups lists the known markups, with the families that use them.
var markups = []markup{
	{callOpen, callClose, parseTaggedCall},              // Hermes, Qwen, SmolLM, GLM
	{"<function=", "</function>", parseFunctionTag},     // Llama 3.1, Qwen Coder
	{"<|python_tag|>", "", parseJSONCalls},              // Llama 3
	{"<|tool_call|>", "<|/tool_call|>", parseJSONCalls}, // Granite, Phi
	{"[TOOL_CALLS]", "", parseMistralCall},
	{"<|tool_calls_section_begin|>", "<|tool_calls_section_end|>", parseKimiCalls},
	{"<｜tool▁calls▁begin｜>", "<｜tool▁calls▁end｜>", parseDeepSeekCalls},
	{"<function_calls>", "</function_calls>", parseInvokeTags},
	{"<minimax:tool_call>", "</minimax:tool_call>", parseInvokeTags},
}

// IndexOfCallMarkup returns where the first opening tag of a call starts, or -1.
func IndexOfCallMarkup(text string) int {
	first := -1
	for _, m := range markups {
		i := strings.Index(text, m.open)
		if i >= 0 && (first < 0 || i < first) {
			first = i
		}
	}
	return first
}

// readCalls reads the run of calls at the start of a text, and returns what follows it.
func readCalls(text string, tools []record.Tool) (calls []record.Call, rest string) {
	for {
		text = strings.TrimSpace(text)
		i := slices.IndexFunc(markups, func(m markup) bool { return strings.HasPrefix(text, m.open) })
		if i < 0 || len(calls) == maxTextCalls {
			return calls, text
		}

		body, after := markups[i].cut(text)
		found := markups[i].parse(strings.TrimSpace(body), tools)
		if len(found) == 0 || len(calls)+len(found) > maxTextCalls {
			return calls, text
		}
		calls = append(calls, found...)
		text = after
	}
}

// cut divides a text that starts with the opening tag into the tag's content and the rest.
func (m markup) cut(text string) (body, rest string) {
	text = text[len(m.open):]

	// A tag inside a JSON string, as in a file that is being written, ends nothing.
	skip := 0
	decoder := jsontext.NewDecoder(strings.NewReader(text), wire.Lenient)
	kind := decoder.PeekKind()
	if kind == '{' || kind == '[' {
		if err := decoder.SkipValue(); err == nil {
			skip = int(decoder.InputOffset())
		}
	}

	end := strings.Index(text[skip:], cmp.Or(m.close, m.open))
	if end < 0 && skip > 0 {
		// Servers often cut the closing tag off, as a stop word.
		return text[:skip], text[skip:]
	}
	if end < 0 {
		return text, ""
	}
	end += skip
	return text[:end], text[end+len(m.close):]
}

// parseJSONCalls reads {"name":…,"arguments":…}, or a list of those.
func parseJSONCalls(body string, _ []record.Tool) []record.Call {
	objects := []jsontext.Value{jsontext.Value(body)}
	if strings.HasPrefix(body, "[") {
		if err := wire.Unmarshal([]byte(body), &objects); err != nil || len(objects) > maxTextCalls {
			return nil
		}
	}

	var calls []record.Call
	for _, object := range objects {
		call, ok := parseJSONCall(object, mayBeWrapped)
		if !ok {
			return nil
		}
		calls = append(calls, call)
	}
	return calls
}

// A call may stand in the member "function" of another object, as in OpenAI's protocol, but only once.
const (
	mayBeWrapped = true
	isUnwrapped  = false
)

func parseJSONCall(written jsontext.Value, wrapped bool) (record.Call, bool) {
	if written.Kind() != '{' {
		return record.Call{}, false
	}
	object, valid := wire.ArgumentsObject(string(written))
	if !valid {
		return record.Call{}, false
	}

	var call record.Call
	for _, m := range membersOf(jsontext.Value(object)) {
		switch m.name {
		case "function":
			if m.value.Kind() == '{' && wrapped {
				return parseJSONCall(m.value, isUnwrapped)
			}
			if m.value.Kind() == '{' {
				return record.Call{}, false
			}
			call.Name = wire.StringOrJSON(m.value)
		case "name":
			call.Name = wire.StringOrJSON(m.value)
		case "arguments", "parameters":
			call.Arguments = wire.StringOrJSON(m.value)
		case "type", "id":
			// A call may have these, but fx has no use for them.
		default:
			// With a description, for example, it is a tool's definition and not a call.
			return record.Call{}, false
		}
	}
	return call, call.Name != "" && call.Arguments != ""
}

// markupPatterns match the parts of calls. Those for an argument or a whole call capture a name and
// then its value or body.
type markupPatterns struct {
	callStart      *regexp.Regexp
	name           *regexp.Regexp
	parameter      *regexp.Regexp
	namedParameter *regexp.Regexp
	glmArgument    *regexp.Regexp
	invoke         *regexp.Regexp
	kimi           *regexp.Regexp
	deepSeek       *regexp.Regexp
}

// patterns are compiled at their first use, which most runs never reach.
var patterns = sync.OnceValue(func() markupPatterns {
	return markupPatterns{
		callStart:      regexp.MustCompile(`\{\s*"name"`),
		name:           regexp.MustCompile(`"name"\s*:\s*"([^"]+)"`),
		parameter:      regexp.MustCompile(`(?s)<parameter=([^>]+)>\n?(.*?)\n?</parameter>`),
		namedParameter: regexp.MustCompile(`(?s)<parameter name="([^"]+)">(.*?)</parameter>`),
		glmArgument:    regexp.MustCompile(`(?s)<arg_key>(.*?)</arg_key>\s*<arg_value>(.*?)</arg_value>`),
		invoke:         regexp.MustCompile(`(?s)<invoke name="([^"]+)">(.*?)</invoke>`),
		kimi: regexp.MustCompile(`(?s)<\|tool_call_begin\|>\s*(?:functions\.)?([\w-]+)(?::\d+)?\s*` +
			`<\|tool_call_argument_begin\|>(.*?)<\|tool_call_end\|>`),
		deepSeek: regexp.MustCompile(`(?s)<｜tool▁call▁begin｜>(?:function<｜tool▁sep｜>)?([\w-]+)` +
			`(?:<｜tool▁sep｜>)?(.*?)<｜tool▁call▁end｜>`),
	}
})

// parseTaggedCall reads the content of <tool_call>, which each family fills in its own way.
func parseTaggedCall(body string, tools []record.Tool) []record.Call {
	body = unfence(body)

	if inner, ok := strings.CutPrefix(body, "<function="); ok {
		return parseFunctionTag(strings.TrimSuffix(inner, "</function>"), tools)
	}

	if strings.HasPrefix(body, "{") || strings.HasPrefix(body, "[") {
		calls := parseJSONCalls(body, tools)
		if calls != nil {
			return calls
		}
		return []record.Call{brokenCall(body)}
	}

	// The rest start with the tool's name.
	arguments := strings.TrimLeftFunc(body, isNameRune)
	name := strings.TrimSuffix(body, arguments)
	arguments = strings.TrimSpace(arguments)

	switch {
	case strings.HasPrefix(arguments, "<arg_key>"):
		return []record.Call{taggedArguments(name, arguments, patterns().glmArgument, tools)}
	case findTool(tools, name) != nil:
		return []record.Call{{Name: name, Arguments: arguments}}
	}
	return nil
}

// brokenCall stands for an attempt at a call that cannot be read. It never runs, and
// its result tells the model what is wrong, so that the turn does not end in silence.
func brokenCall(body string) record.Call {
	// The tag in front makes sure that the arguments are not valid JSON.
	call := record.Call{Name: "unnamed", Arguments: callOpen + body}
	match := patterns().name.FindStringSubmatch(body)
	if match != nil {
		call.Name = match[1]
	}
	return call
}

// parseFunctionTag reads what follows "<function=": a name, and then JSON or parameter tags.
func parseFunctionTag(body string, tools []record.Tool) []record.Call {
	name, arguments, found := strings.Cut(body, ">")
	if !found {
		return nil
	}

	arguments = strings.TrimSpace(arguments)
	if strings.HasPrefix(arguments, "{") {
		return []record.Call{{Name: name, Arguments: arguments}}
	}
	if arguments != "" && !strings.HasPrefix(arguments, "<parameter") {
		return nil
	}
	return []record.Call{taggedArguments(name, arguments, patterns().parameter, tools)}
}

// parseMistralCall reads either NAME[ARGS]{...}, which may have a [CALL_ID] after the name, or
// JSON.
func parseMistralCall(body string, tools []record.Tool) []record.Call {
	name, arguments, found := strings.Cut(body, "[ARGS]")
	if !found || strings.HasPrefix(body, "[") {
		return parseJSONCalls(body, tools)
	}

	name, _, _ = strings.Cut(name, "[CALL_ID]")
	return []record.Call{{Name: strings.TrimSpace(name), Arguments: arguments}}
}

func parseKimiCalls(body string, _ []record.Tool) []record.Call {
	return namesAndJSON(patterns().kimi, body)
}

func parseDeepSeekCalls(body string, _ []record.Tool) []record.Call {
	return namesAndJSON(patterns().deepSeek, body)
}

// namesAndJSON returns a call for each match of a pattern that captures a name and JSON arguments.
func namesAndJSON(pattern *regexp.Regexp, body string) []record.Call {
	var calls []record.Call
	for _, match := range pattern.FindAllStringSubmatch(body, -1) {
		calls = append(calls, record.Call{Name: match[1], Arguments: unfence(match[2])})
	}
	return calls
}

func parseInvokeTags(body string, tools []record.Tool) []record.Call {
	var calls []record.Call
	for _, match := range patterns().invoke.FindAllStringSubmatch(body, -1) {
		calls = append(calls, taggedArguments(match[1], match[2], patterns().namedParameter, tools))
	}
	return calls
}

// taggedArguments makes a call from arguments that each stand in their own tag. Such
// values have no quotes, so the tool's schema has to say which of them are strings.
func taggedArguments(name, body string, argument *regexp.Regexp, tools []record.Tool) record.Call {
	// Anything beside whole tags means that the call was cut short. Its arguments are then left as
	// they are. They are not JSON, so the call is rejected, and the model is told.
	if !isBlank(argument.ReplaceAllString(body, "")) {
		return record.Call{Name: name, Arguments: body}
	}

	var properties jsontext.Value
	tool := findTool(tools, name)
	if tool != nil {
		properties = valueAt(jsontext.Value(tool.Schema), "properties")
	}

	var members []member
	for _, match := range argument.FindAllStringSubmatch(body, -1) {
		key := match[1]
		value := jsontext.Value(match[2])
		if wire.StringOrJSON(valueAt(properties, key+".type")) == "string" || !value.IsValid() {
			value = wire.Marshal(match[2])
		}
		members = append(members, member{name: key, value: value})
	}
	return record.Call{Name: name, Arguments: string(objectOf(members))}
}

func findTool(tools []record.Tool, name string) *record.Tool {
	for i := range tools {
		if tools[i].Name == name {
			return &tools[i]
		}
	}
	return nil
}

package tool

import (
	"cmp"
	"errors"
	"reflect"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/actors/model"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
)

// Unwrap returns the fields of arguments that may be wrapped as {"request": ...},
// with an object or a string that holds one. Beside is what stood next to the wrapper.
func Unwrap(arguments string) (fields, beside jsontext.Value) {
	var wrapper struct {
		Request jsontext.Value `json:"request"`
		Beside  jsontext.Value `json:",embed"`
	}
	if json.Unmarshal([]byte(arguments), &wrapper) == nil && len(wrapper.Request) > 0 && wrapper.Request.Kind() != 'n' {
		if inner, valid := model.ArgumentsObject(model.StringOrJSON(wrapper.Request)); valid {
			return jsontext.Value(inner), wrapper.Beside
		}
	}
	return jsontext.Value(arguments), nil
}

// quotedScalars takes "10" for 10 and "true" for true, as small models write them.
var quotedScalars = json.WithUnmarshalers(json.JoinUnmarshalers(
	json.UnmarshalFunc(func(raw []byte, into *int) (err error) {
		if word := model.StringOrJSON(raw); word != "" {
			*into, err = strconv.Atoi(strings.TrimSuffix(word, ".0"))
		}
		return err
	}),
	json.UnmarshalFunc(func(raw []byte, into *bool) (err error) {
		if word := model.StringOrJSON(raw); word != "" {
			*into, err = strconv.ParseBool(word)
		}
		return err
	}),
))

// Decode fills a struct from a call's arguments. An unknown field is an error,
// since ignoring it would do something other than what was asked.
func Decode[T any](call *Call) (T, error) {
	var arguments T
	fields, _ := Unwrap(call.Arguments)
	err := json.Unmarshal(fields, &arguments, json.RejectUnknownMembers(true), quotedScalars)
	wrong, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return arguments, err
	}
	name := wrong.JSONPointer.LastToken()
	var names []string
	for field := range reflect.TypeFor[T]().Fields() {
		names = append(names, field.Tag.Get("json"))
		if field.Tag.Get("json") == name {
			kind := strings.NewReplacer("*", "", "[]", "list of ", "int", "whole number", "bool", "boolean").Replace(field.Type.String())
			return arguments, Invalid("%s: %q must be a %s.", call.Name, name, kind)
		}
	}
	return arguments, Invalid("%s has no argument %q. It takes: %s.", call.Name, name, strings.Join(names, ", "))
}

// Describe returns the operation and the subject of a call, to show to a person.
// For a terminal among the given ones, that is its command.
func Describe(arguments string, terminals ...record.Terminal) (action, subject string) {
	var known struct {
		Action    string `json:"action"`
		Command   string `json:"command"`
		Pattern   string `json:"pattern"`
		Path      string `json:"path"`
		Handle    string `json:"handle"`
		Session   string `json:"session_id"`
		URL       string `json:"url"`
		Query     string `json:"query"`
		Focus     string `json:"focus"`
		Location  string `json:"location"`
		Source    string `json:"source"`
		Name      string `json:"name"`
		Server    string `json:"server"`
		Agent     string `json:"agent"`
		Task      string `json:"task"`
		Message   string `json:"message"`
		Questions []struct {
			Question string `json:"question"`
		} `json:"questions"`
	}
	fields, _ := Unwrap(arguments)
	_ = json.Unmarshal(fields, &known) // bad arguments are reported by the call's result
	if known.Agent+known.Task != "" {
		return known.Action, strings.Trim(known.Agent+": "+known.Task+known.Message, ": ")
	} else if len(known.Questions) > 0 {
		return "", known.Questions[0].Question
	}
	t, _ := record.Terminals(terminals).Find(known.Session)
	return known.Action, cmp.Or(known.Command, known.Pattern, known.Path, known.Handle, known.URL, known.Query, known.Focus, known.Location, known.Source, known.Name, known.Server, t.Command, known.Session)
}

// Searched returns the events of a search that the provider has run.
func Searched(turn messages.TurnID, id messages.CallID, search *record.Search) (messages.ToolStarted, messages.ToolFinished) {
	_, subject := Describe(search.Input)
	finished := messages.ToolFinished{Turn: turn, Call: id, Name: record.WebSearch, Output: string(search.Result)}
	if search.Failed {
		finished.Error = &messages.ToolError{Category: toolFailed, Code: toolFailed}
	}
	return messages.ToolStarted{Turn: turn, Call: id, Name: record.WebSearch, Arguments: search.Input, Subject: subject}, finished
}

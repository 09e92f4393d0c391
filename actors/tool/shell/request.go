package shell

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/actors/model"
	"github.com/fx/fx/actors/tool"
)

const (
	longestCommand = 64 << 10
	longestPattern = 4096
	longestTimeout = 365 * 24 * 60 * 60 * 1000
	// largestRepair keeps an error from repeating a huge request.
	largestRepair = 16 << 10
)

// request is a valid call.
type request struct {
	Action  string `json:"action"`
	Command string `json:"command"`
	Dir     string `json:"cwd"`
	Profile string `json:"profile"`
	TTY     bool   `json:"tty"`
	Reload  bool   `json:"reload"`
	Shell   struct {
		Kind  string `json:"kind"`
		Path  string `json:"path"`
		Clean bool   `json:"clean_start"`
	} `json:"shell"`
	TimeoutMS int64  `json:"timeout_ms"`
	YieldMS   *int64 `json:"yield_time_ms"`
	WaitFor   string `json:"wait_for"`
	Session   string `json:"session_id"`
	Chars     string `json:"chars"`
	Force     bool   `json:"force"`

	pattern *regexp.Regexp // WaitFor, compiled
}

// fields are the arguments by name.
type fields map[string]jsontext.Value

// fieldKinds are the JSON kind of each field; 't' stands for both booleans.
var fieldKinds = map[string]jsontext.Kind{
	"action": '"', "command": '"', "cwd": '"', "profile": '"', "wait_for": '"', "session_id": '"', "chars": '"',
	"timeout_ms": '0', "yield_time_ms": '0', "tty": 't', "reload": 't', "force": 't', "shell": '{',
}

var kindNames = map[jsontext.Kind]string{'"': "a string", 't': "true or false", '{': "an object"}

// actionFields are the fields that each action takes.
var actionFields = map[string][]string{
	"run":      {"command", "cwd", "profile", "tty", "shell", "reload", "timeout_ms", "yield_time_ms", "wait_for"},
	"interact": {"session_id", "chars", "yield_time_ms", "wait_for"},
	"stop":     {"session_id", "force"},
	"list":     {},
}

// review is what is wrong with a call.
type review struct {
	problems []string
	hopeless bool // at least one problem has no sure repair
}

func (v *review) repaired(format string, arguments ...any) {
	v.problems = append(v.problems, fmt.Sprintf(format, arguments...))
}

func (v *review) wrong(format string, arguments ...any) {
	v.repaired(format, arguments...)
	v.hopeless = true
}

// parse names every problem of a call at once. Where the intent is beyond doubt it
// offers the repaired request, which the model must send itself.
func parse(arguments string) (request, error) {
	var v review
	given := gather(arguments, &v)
	if given["action"] == nil && given["command"] != nil {
		given["action"] = jsontext.Value(`"run"`)
		v.repaired(`"action" is missing`)
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		given.check(name, &v)
	}
	var r request
	if !v.hopeless {
		if json.Unmarshal(model.Marshal(given), &r, json.RejectUnknownMembers(true)) != nil { // the other fields have been checked
			v.wrong(`"shell" takes kind, path and clean_start`)
		}
		r.check(given, &v)
	}
	if len(v.problems) == 0 {
		return r, nil
	}
	type retry struct {
		Request fields `json:"request"`
	}
	report := struct {
		Code        string   `json:"code"`
		Executed    bool     `json:"executed"`
		Problems    []string `json:"problems"`
		Instruction string   `json:"instruction,omitzero"`
		RetryWith   *retry   `json:"retry_with,omitzero"`
	}{Code: tool.CodeInvalidShell, Problems: v.problems}
	if !v.hopeless && len(arguments) <= largestRepair {
		report.Instruction, report.RetryWith = "Call shell again with retry_with as its arguments.", &retry{given}
	}
	return r, tool.Rejected(tool.CodeInvalidShell, tool.ErrorJSON(report))
}

// gather collects the fields from inside and beside the wrapper, less the known
// ones that say nothing: some models fill in every field of a schema.
func gather(arguments string, v *review) fields {
	given, outside := fields{}, fields{}
	inner, beside := tool.Unwrap(arguments)
	_, _ = json.Unmarshal(inner, &given), json.Unmarshal(beside, &outside) // valid objects, or absent
	for _, name := range slices.Sorted(maps.Keys(outside)) {
		switch value := outside[name]; {
		case value.Kind() == 'n':
		case given[name] != nil && string(given[name]) != string(value):
			v.wrong("%q is given both inside and outside request", name)
		default:
			given[name] = value
			v.repaired("%q belongs inside request", name)
		}
	}
	maps.DeleteFunc(given, func(name string, value jsontext.Value) bool {
		return (fieldKinds[name] != 0 || name == "request") && slices.Contains([]string{"null", "false", `""`, "{}"}, string(value))
	})
	return given
}

func (f fields) check(name string, v *review) {
	value, kind := f[name], fieldKinds[name]
	number, notNumber := strconv.ParseInt(model.StringOrJSON(value), 10, 64)
	switch {
	case kind == 0 && value.Kind() == 'n':
		delete(f, name)
		v.repaired("%q is not a field", name)
	case kind == 0:
		v.wrong("%q is not a field; they are %s", name, strings.Join(slices.Sorted(maps.Keys(fieldKinds)), ", "))
	case kind == '0' && notNumber != nil:
		v.wrong("%q must be a whole number", name)
	case kind == '0' && value.Kind() == '"':
		f[name] = model.Marshal(number)
		v.repaired("%q must be a number, not a string", name)
	case kind == 't' && (string(value) == `"true"` || string(value) == `"false"`):
		f[name] = value[1 : len(value)-1]
		v.repaired("%q must be a boolean, not a string", name)
	case kind != value.Kind():
		v.wrong("%q must be %s", name, kindNames[kind])
	}
}

func (r *request) check(given fields, v *review) {
	allowed, known := actionFields[r.Action]
	if !known {
		v.wrong(`"action" must be run, interact, stop or list`)
		return
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if name != "action" && !slices.Contains(allowed, name) && string(given[name]) != "0" {
			v.wrong("%s does not take %q", r.Action, name)
		}
	}
	if slices.Contains(allowed, "session_id") && r.Session == "" {
		v.wrong(`%s needs "session_id"`, r.Action)
	}
	if r.YieldMS != nil && *r.YieldMS < 0 {
		v.wrong(`"yield_time_ms" cannot be negative`)
	}
	if len(r.Chars) > longestCommand || len(r.WaitFor) > longestPattern {
		v.wrong(`"chars" may have 65536 bytes, and "wait_for" 4096`)
	} else if r.WaitFor != "" {
		var err error
		if r.pattern, err = regexp.Compile("(?m)" + r.WaitFor); err != nil {
			v.wrong(`"wait_for": %v`, err)
		}
	}
	if r.Action == "run" {
		r.checkRun(given, v)
	}
}

func (r *request) checkRun(given fields, v *review) {
	if strings.TrimSpace(r.Command) == "" || len(r.Command) > longestCommand || strings.ContainsRune(r.Command, 0) {
		v.wrong(`"command" must be 1 to 65536 bytes, without NUL`)
	}
	if !slices.Contains([]string{"", "user", "clean"}, r.Profile) {
		v.wrong(`"profile" must be "user" or "clean"`)
	}
	if given["timeout_ms"] != nil && (r.TimeoutMS < 1 || r.TimeoutMS > longestTimeout) {
		v.wrong(`"timeout_ms" must be at least 1, and at most a year`)
	}
	if given["shell"] == nil {
		return
	}
	if name := filepath.Base(r.Shell.Path); r.Shell.Kind != "executable" || !filepath.IsAbs(r.Shell.Path) || name != "bash" && name != "zsh" {
		v.wrong(`"shell" needs the kind "executable" and the absolute path of a bash or zsh`)
	}
	if !r.TTY || r.Profile != "" {
		v.wrong(`"shell" needs tty, and excludes profile`)
	}
}

package settings

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/storage"
)

// A fixture is a profile and a workspace on disk. In the files that it writes and the text that it
// returns, WORKSPACE and PROFILE stand for their paths.
type fixture struct {
	t         *testing.T
	profile   string
	workspace string
}

func newFixture(t *testing.T) fixture {
	t.Helper()
	workspace, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return fixture{t: t, profile: t.TempDir(), workspace: workspace}
}

// path returns where one of fx's files belongs. Those that start with a dot are the project's.
func (f fixture) path(name string) string {
	if strings.HasPrefix(name, ".") {
		return filepath.Join(f.workspace, name)
	}
	return filepath.Join(f.profile, name)
}

// write creates a file, unless its content is empty.
func (f fixture) write(name, content string) {
	f.t.Helper()
	if content != "" {
		content = strings.ReplaceAll(content, "WORKSPACE", f.workspace)
		f.must(os.WriteFile(f.path(name), []byte(content), 0o600))
	}
}

func (f fixture) read(name string) string {
	f.t.Helper()
	content, err := os.ReadFile(f.path(name))
	f.must(err)
	return f.abbreviate(string(content))
}

func (f fixture) abbreviate(s string) string {
	return strings.NewReplacer(f.workspace, "WORKSPACE", f.profile, "PROFILE").Replace(s)
}

func (f fixture) load() *Loaded {
	f.t.Helper()
	loaded, err := Load(f.profile, f.workspace)
	f.must(err)
	return loaded
}

func (f fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

func TestEachLayerOverridesTheOneBefore(t *testing.T) {
	const (
		project = `{"max_agent_steps": 1}`
		top     = `{"max_agent_steps": 2}`
	)
	withEntry := func(key, steps string) string {
		return `{"workspaces": {"` + key + `": {"max_agent_steps": ` + steps + `}}, "max_agent_steps": 2}`
	}

	tests := []struct {
		name     string
		project  string
		profile  string
		variable string
		want     int
	}{
		{name: "the default", want: 0},
		{name: "the project", project: project, want: 1},
		{name: "the profile", project: project, profile: top, want: 2},
		{name: "the workspace's entry", project: project, profile: withEntry("WORKSPACE", "3"), want: 3},
		{name: "an entry with a slash at its end", profile: withEntry("WORKSPACE/", "3"), want: 3},
		{name: "another workspace's entry", profile: withEntry("/elsewhere", "3"), want: 2},
		{name: "null sets nothing", profile: withEntry("WORKSPACE", "null"), want: 2},
		{name: "a variable", profile: withEntry("WORKSPACE", "3"), variable: "4", want: 4},
		{name: "a bad variable is ignored", profile: top, variable: "many", want: 2},
	}
	for _, test := range tests {
		f := newFixture(t)
		f.write(projectFileName, test.project)
		f.write(profileFileName, test.profile)

		loaded := f.load()
		f.must(loaded.Resolve(storage.Environment{"FX_MAX_AGENT_STEPS=" + test.variable}, Flags{}, nil))
		if loaded.MaxSteps != test.want {
			t.Errorf("%s: got %d, want %d", test.name, loaded.MaxSteps, test.want)
		}
	}
}

func TestWhichModelIsChosen(t *testing.T) {
	const files = `{"model": "old-spelling", "models": {"gateway": "saved", "ollama": "local"}}`
	resumed := &record.ModelSelected{Provider: config.Gateway, Model: "resumed"}

	tests := []struct {
		files    string
		resumed  *record.ModelSelected
		variable string
		flags    Flags
		want     string
	}{
		{files: `{}`, want: defaultGatewayModel + " from default"},
		{files: `{"provider": " OpenAI "}`, want: " from default"},
		{files: files, want: "saved from settings"},
		{files: files, resumed: resumed, want: "resumed from conversation"},
		{files: files, resumed: resumed, variable: "FX_MODEL=set", want: "set from FX_MODEL"},
		{files: files, variable: "FX_MODEL=set", flags: Flags{Model: "given"}, want: "given from flag"},
		{files: files, resumed: resumed, variable: "FX_PROVIDER=ollama", want: "local from settings"},
	}
	for _, test := range tests {
		loaded, err := Parse([]byte(test.files), "/w")
		if err != nil {
			t.Fatal(err)
		}

		err = loaded.Resolve(storage.Environment{test.variable}, test.flags, test.resumed)
		if got := loaded.Model.ID + " from " + loaded.ModelOrigin; err != nil || got != test.want {
			t.Errorf("got %q and %v, want %q", got, err, test.want)
		}
	}
}

func TestOnlyTheFlagResumesAtAProviderThatHasMoved(t *testing.T) {
	resumed := &record.ModelSelected{Provider: "ollama", Model: "m", Binding: "another"}
	env := storage.Environment{"FX_PROVIDER=ollama"}

	err := Defaults().Resolve(env, Flags{}, resumed)
	if !reflect.DeepEqual(err, providerChangedError("ollama")) {
		t.Errorf("without the flag: got %v", err)
	}
	if err := Defaults().Resolve(env, Flags{Provider: "ollama"}, resumed); err != nil {
		t.Errorf("with the flag: got %v", err)
	}
}

func TestFlagsOverrideVariablesAndFiles(t *testing.T) {
	loaded, err := Parse([]byte(`{"effort": "high", "fast_mode": true, "max_tokens_total": 9}`), "/w")
	if err != nil {
		t.Fatal(err)
	}

	env := storage.Environment{"FX_PERMISSION_MODE=ask", "FX_PROVIDER_ORDER=a, b", "FX_PROVIDER_STRICT=1"}
	flags := Flags{
		Model:          "m",
		Effort:         "Auto",
		Fast:           new(false),
		ProviderOrder:  []string{"c"},
		ProviderStrict: new(false),
		Mode:           "full-access",
		MaxTokensTotal: new(0),
		ContextLimits:  []string{"skill_file_bytes=off"},
	}
	if err := loaded.Resolve(env, flags, nil); err != nil {
		t.Fatal(err)
	}

	want := Defaults().Settings
	want.Connection = loaded.Connection
	want.Model = config.Model{ID: "m", ProviderOrder: []string{"c"}}
	want.Mode = messages.ModeFullAccess
	want.Limits.SkillFile = config.Limit{Bytes: maxLimitBytes, Set: true}
	if !reflect.DeepEqual(loaded.Settings, want) {
		t.Errorf("got %+v, want %+v", loaded.Settings, want)
	}
}

func TestMistakesThatStopARun(t *testing.T) {
	tests := []struct {
		content  string
		cause    cause
		location string
		message  string
	}{
		{"{\n  \"é\": 1,\n}", causeMalformed, ":2:9", "JSON allows no comma after the last item"},
		{`{"a": [1, ]}`, causeMalformed, ":1:9", "JSON allows no comma after the last item"},
		{"{\r\n  // note\r\n}", causeMalformed, ":2:3", "JSON has no comments"},
		{`{"a": "b`, causeMalformed, ":1:9", "the file ends before a bracket or a quote is closed"},
		{`{} {}`, causeMalformed, ":1:4", "there is more after the settings object"},
		{`[]`, causeMalformed, ":1:1", "the file must be an object, in braces"},
		{`{"context": "true"}`, causeMalformed, ":1:13", `"context" must be true or false, without quotes`},
		{`{"max_agent_steps": 1.5}`, causeMalformed, ":1:21", `"max_agent_steps" must be a whole number, at least 0`},
		{
			`{"auto_compact_percent": 90}`, causeMalformed, ":1:26",
			`"auto_compact_percent" must be a whole number from 10 to 80`,
		},
		{
			`{"permission": {"bash": {"ls": "yes"}}}`, causeMalformed, ":1:32",
			`"permission.bash.ls" is "yes", and must be one of: allow, ask, deny`,
		},
		{`{"models": {"a": "x", "a": "y"}}`, causeMalformed, ":1:28", `"models.a" is given twice`},
		{`{"model": " "}`, causeBadModel, ":1:11", `"model" must be a model id, such as "openai/gpt-5.4"`},
		{
			`{"context_limits": {"skill_file_bytes": -1}}`, causeBadLimits, ":1:41",
			`"context_limits.skill_file_bytes" is -1, and must be a number of bytes or off`,
		},
		{
			"{\"workspaces\": {\"WORKSPACE\": {\"additional_directories\":\n[\"x\"]}}}", causeBadDirectories, ":2:2",
			`"workspaces.WORKSPACE.additional_directories" must hold absolute paths`,
		},
		{strings.Repeat(" ", maxFileBytes+1), causeTooLarge, "", "it is larger than 1024 KiB"},
	}
	for _, test := range tests {
		f := newFixture(t)
		f.write(profileFileName, test.content)

		_, err := Load(f.profile, f.workspace)
		want := "config user: " + string(test.cause) + ": PROFILE/settings.json" + test.location + ": " +
			test.message + ". Fix the file and try again; fx has not changed it"
		if got := f.abbreviate(errorText(err)); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestMistakesThatAreOnlyReported(t *testing.T) {
	const (
		ignored     = ". It is ignored until that is fixed"
		fileIgnored = ". The file is ignored until that is fixed"
	)
	tests := []struct{ file, content, want string }{
		{profileFileName, `{"another_programs_key": 1}`, ""},
		{
			profileFileName, `{"mdoel": "m"}`,
			`config user: unknown_setting: PROFILE/settings.json:1:11: "mdoel" is no setting, but "model" is` + ignored,
		},
		{
			profileFileName, `{"theme": 1}`,
			`config user: malformed_settings: PROFILE/settings.json:1:11: ` +
				`"theme" must be a string, in double quotes` + ignored,
		},
		{
			profileFileName, `{"permission": {"routine": {"rm": "deny"}}}`,
			`config user: malformed_settings: PROFILE/settings.json:1:35: ` +
				`"permission.routine.rm" must be "allow"; a rule that asks or denies belongs under "bash"` + ignored,
		},
		{
			profileFileName, `{"permission": {"bsah": "ask"}}`,
			`config user: malformed_settings: PROFILE/settings.json:1:25: ` +
				`"permission.bsah" is no category, but "bash" is` + ignored,
		},
		{
			profileFileName, `{"workspaces": {"~/w": {}}}`,
			`config user: malformed_settings: PROFILE/settings.json:1:24: ` +
				`"workspaces.~/w" must be named by an absolute path, without ~` + ignored,
		},
		{
			profileFileName, `{"additional_directories": []}`,
			`config user: misplaced_setting: PROFILE/settings.json:1:28: ` +
				`"additional_directories" is ignored: it belongs in an entry of "workspaces"`,
		},
		{
			profileFileName, "{\"workspaces\": {\"WORKSPACE\": {\"providers\":\n{}}}}",
			`config user: misplaced_setting: PROFILE/settings.json:2:1: ` +
				`"workspaces.WORKSPACE.providers" is ignored: it belongs at the top level`,
		},
		{
			projectFileName, `{"permission_mode": "yolo"}`,
			`config project: ignored_project_user_only_setting: WORKSPACE/.fx.json:1:21: ` +
				`"permission_mode" is ignored: a project cannot set it, so put it in ~/.fx/settings.json`,
		},
		{
			projectFileName, `{"context": 1}`,
			`config project: malformed_settings: WORKSPACE/.fx.json:1:13: ` +
				`"context" must be true or false, without quotes` + fileIgnored,
		},
	}
	for _, test := range tests {
		f := newFixture(t)
		f.write(test.file, test.content)

		if got := f.abbreviate(strings.Join(f.load().Diagnostics, "\n")); got != test.want {
			t.Errorf("got  %s\nwant %s", got, test.want)
		}
	}
}

func TestAFolderInPlaceOfAFileIsUnreadable(t *testing.T) {
	f := newFixture(t)
	f.must(os.Mkdir(f.path(projectFileName), 0o700))

	want := "config project: settings_unreadable: WORKSPACE/.fx.json: it is not a regular file. " +
		"The file is ignored until that is fixed"
	if got := f.abbreviate(strings.Join(f.load().Diagnostics, "\n")); got != want {
		t.Errorf("got %s", got)
	}
}

func TestABrokenProjectFileKeepsOnlyItsSandbox(t *testing.T) {
	f := newFixture(t)
	f.write(projectFileName, `{"max_agent_steps": 5, "context": "no", "sandbox": "os"}`)

	want := Defaults().Settings
	want.Sandbox = true
	if got := f.load().Settings; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestTheSandboxOfARepositoryHoldsInItsSubfolders(t *testing.T) {
	f := newFixture(t)
	f.write(projectFileName, `{"max_agent_steps": 5, "sandbox": "os"}`)
	top := f.workspace

	f.workspace = filepath.Join(top, "a", "b")
	f.must(os.MkdirAll(f.workspace, 0o700))
	f.write(projectFileName, `{"sandbox": "none"}`)
	if f.load().Sandbox {
		t.Error("a file above applies outside a repository")
	}

	f.must(os.Mkdir(filepath.Join(top, ".git"), 0o700))
	if got := f.load(); !got.Sandbox || got.MaxSteps != 0 {
		t.Errorf("the sandbox is %t and the limit on steps is %d, want only the sandbox", got.Sandbox, got.MaxSteps)
	}

	f.write(profileFileName, `{"sandbox": "none"}`)
	if f.load().Sandbox {
		t.Error("the user's own setting does not decide")
	}
}

func TestAMistakeInTheInterfaceLeavesTheLayerBelow(t *testing.T) {
	loaded, err := Parse([]byte(`{"input_appearance": "lines", "theme": "Dark", "workspaces": {"/w":
		{"input_appearance": "box", "theme": 1, "statusLine": {"session": 1, "context": true}}}}`), "/w")
	if err != nil {
		t.Fatal(err)
	}

	want := defaultInterface
	want.RuledInput = true
	want.Theme = "dark"
	want.ShowContext = true
	if loaded.Interface != want {
		t.Errorf("got %+v", loaded.Interface)
	}
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	const plain = "{\n  \"model\": \"modèle\",\n  \"permission_mode\": \"ask\",\n  \"max_agent_steps\": 20\n}\n"
	encodeUTF16 := func(order binary.AppendByteOrder) string {
		var encoded []byte
		for _, unit := range utf16.Encode([]rune("\ufeff" + plain)) {
			encoded = order.AppendUint16(encoded, unit)
		}
		return string(encoded)
	}

	for name, content := range map[string]string{
		"CRLF":                strings.ReplaceAll(plain, "\n", "\r\n"),
		"CR":                  strings.ReplaceAll(plain, "\n", "\r"),
		"tabs":                strings.ReplaceAll(plain, " ", "\t"),
		"blank lines":         "\n\n" + plain + "\n\n",
		"a byte order mark":   "\ufeff" + plain,
		"UTF-16LE":            encodeUTF16(binary.LittleEndian),
		"UTF-16BE":            encodeUTF16(binary.BigEndian),
		"an escape":           strings.ReplaceAll(plain, "è", `\u00e8`),
		"a word in capitals":  strings.ReplaceAll(plain, `"ask"`, `" ASK "`),
		"a number with a dot": strings.ReplaceAll(plain, "20", "20.0"),
	} {
		f := newFixture(t)
		f.write(profileFileName, content)

		got := f.load()
		same := got.ModelOf(config.Gateway) == "modèle" && got.Mode == messages.ModeAsk && got.MaxSteps == 20
		if !same || got.Diagnostics != nil {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestTheFormsOfPermissionRules(t *testing.T) {
	for content, want := range map[string][]config.Rule{
		`"ask"`:            {rule("*", "*", config.Ask)},
		`{"bash": "DENY"}`: {rule("bash", "*", config.Deny)},
		`{"edit": {"z": "deny", "a": "allow"}, "bash": "ask"}`: {
			rule("edit", "z", config.Deny), rule("edit", "a", config.Allow), rule("bash", "*", config.Ask),
		},
	} {
		loaded, err := Parse([]byte(`{"permission": `+content+`}`), "/w")
		if err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(loaded.Rules.Active, want) {
			t.Errorf("%s: got %v", content, loaded.Rules.Active)
		}
	}
}

func TestAWorkspacesRulesReplaceTheGlobalOnes(t *testing.T) {
	loaded, err := Parse([]byte(`{"permission": "deny", "workspaces": {"/w": {"permission": "ask"}}}`), "/w")
	if err != nil {
		t.Fatal(err)
	}

	want := config.Rules{
		Active:   []config.Rule{rule("*", "*", config.Ask)},
		Replaced: []config.Rule{rule("*", "*", config.Deny)},
		Local:    true,
	}
	if !reflect.DeepEqual(loaded.Rules, want) {
		t.Errorf("got %+v", loaded.Rules)
	}
}

func rule(category, pattern string, effect config.Effect) config.Rule {
	return config.Rule{Category: category, Pattern: pattern, Effect: effect}
}

package settings

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/messages/config"
)

func TestSetKeepsTheRestOfTheText(t *testing.T) {
	tests := []struct{ before, path, want string }{
		{"", "a.b", "{\n  \"a\": {\"b\": 7}\n}\n"},
		{`{ "a" :1 ,"z":2.50 }`, "a", `{ "a" :7 ,"z":2.50 }`},
		{`{"z":1}`, "a", `{"z":1, "a": 7}`},
		{"{\r\n\t\"z\": 1\r\n}", "a", "{\r\n\t\"z\": 1,\r\n\t\"a\": 7\r\n}"},
		{`{"a": {"z": 1}}`, "a.b.c", `{"a": {"z": 1, "b": {"c": 7}}}`},
		{`{"a": null}`, "a.b", `{"a": {"b": 7}}`},
		{`{"a": { }}`, "a.b", `{"a": {"b": 7}}`},
		{`{"a": 1, "a": 2}`, "a", `{"a": 1, "a": 7}`},
	}
	for _, test := range tests {
		doc := parseDocument(t, test.before)
		err := doc.set(7, strings.Split(test.path, ".")...)
		if err != nil || string(doc.text) != test.want {
			t.Errorf("%s in %q: got %q and %v", test.path, test.before, doc.text, err)
		}
	}
}

func TestRemoveKeepsTheRestOfTheText(t *testing.T) {
	const three = "{\n  \"a\": 1,\n  \"b\": {\"x\": 2},\n  \"c\": 3\n}"
	for path, want := range map[string]string{
		"a":   "{\n  \"b\": {\"x\": 2},\n  \"c\": 3\n}",
		"b":   "{\n  \"a\": 1,\n  \"c\": 3\n}",
		"c":   "{\n  \"a\": 1,\n  \"b\": {\"x\": 2}\n}",
		"b.x": "{\n  \"a\": 1,\n  \"b\": {},\n  \"c\": 3\n}",
		"a.x": three,
		"z":   three,
	} {
		doc := parseDocument(t, three)
		err := doc.remove(strings.Split(path, ".")...)
		if err != nil || string(doc.text) != want {
			t.Errorf("%s: got %q and %v", path, doc.text, err)
		}
	}
}

func parseDocument(t *testing.T, content string) *document {
	t.Helper()
	doc := newDocument(userLayer, profileFileName)
	if err := doc.parse([]byte(content)); err != nil {
		t.Fatal(err)
	}
	return doc
}

func TestPreferRemovesEverySpellingFromTheWorkspace(t *testing.T) {
	f := newFixture(t)
	f.write(profileFileName, `{"workspaces": {"WORKSPACE/": {"model": "a", "models": {"gateway": "b"}, "x": 1}}}`)

	f.must(SavePreference(f.profile, f.workspace, jsontext.Value(`"c"`), "models", config.Gateway))

	want := `{"workspaces": {"WORKSPACE/": { "models": {}, "x": 1}}, "models": {"gateway": "c"}}`
	if got := f.read(profileFileName); got != want {
		t.Errorf("got %s", got)
	}
}

func TestASubscriptionsModelIsAlsoSavedWhereTheOriginalReadsIt(t *testing.T) {
	f := newFixture(t)
	f.write(profileFileName, `{"codex_model": "a", "grok_model": "b"}`)

	f.must(SavePreference(f.profile, f.workspace, jsontext.Value(`"c"`), "models", config.Codex))
	f.must(SavePreference(f.profile, f.workspace, jsontext.Value(`null`), "models", config.Grok))

	want := `{"codex_model": "c", "models": {"codex": "c", "grok": null}}`
	if got := f.read(profileFileName); got != want {
		t.Errorf("got %s", got)
	}
}

func TestABrokenFileIsNeverSaved(t *testing.T) {
	const broken = `{"a": 1,}`
	f := newFixture(t)
	f.write(profileFileName, broken)

	err := Save(f.profile, "b", true)
	if got := f.read(profileFileName); err == nil || got != broken {
		t.Errorf("got %s and %v", got, err)
	}
}

func TestChangeRules(t *testing.T) {
	add := func(rules []config.Rule) ([]config.Rule, error) {
		return append(rules, rule("bash", "ls", config.Allow)), nil
	}
	removeAll := func([]config.Rule) ([]config.Rule, error) { return nil, nil }
	const entry = `"workspaces": {"WORKSPACE": {"permission": "ask"}}`

	tests := []struct {
		name   string
		before string
		local  bool
		change func([]config.Rule) ([]config.Rule, error)
		want   string
	}{
		{
			name:   "a global rule joins its category",
			before: `{"permission": {"bash": "deny", "edit": "ask"}, ` + entry + `}`,
			change: add,
			want:   `{"permission": {"bash": {"*": "deny", "ls": "allow"}, "edit": {"*": "ask"}}, ` + entry + `}`,
		},
		{
			name:   "the first local rule copies the global ones",
			before: `{"permission": "deny"}`,
			local:  true,
			change: add,
			want: `{"permission": "deny", ` +
				`"workspaces": {"WORKSPACE": {"permission": {"*": {"*": "deny"}, "bash": {"ls": "allow"}}}}}`,
		},
		{
			name:   "an empty local list goes",
			before: `{` + entry + `}`,
			local:  true,
			change: removeAll,
			want:   `{"workspaces": {"WORKSPACE": {}}}`,
		},
		{
			name:   "unless it overrides global rules",
			before: `{"permission": "allow", ` + entry + `}`,
			local:  true,
			change: removeAll,
			want:   `{"permission": "allow", "workspaces": {"WORKSPACE": {"permission": {}}}}`,
		},
	}
	for _, test := range tests {
		f := newFixture(t)
		f.write(profileFileName, test.before)

		f.must(ChangeRules(f.profile, f.workspace, test.local, test.change))
		if got := f.read(profileFileName); got != test.want {
			t.Errorf("%s: got %s", test.name, got)
		}
	}
}

func TestARelativePathToAMissingDirectoryStartsAtTheWorkspace(t *testing.T) {
	f := newFixture(t)
	gone := filepath.Join(f.workspace, "gone")
	if err := os.MkdirAll(gone, 0o700); err != nil {
		t.Fatal(err)
	}
	if _, _, err := ChangeDirectories(f.profile, f.workspace, "add", "gone"); err != nil {
		t.Fatal(err)
	}
	if err := os.Remove(gone); err != nil {
		t.Fatal(err)
	}

	dir, changed, err := ChangeDirectories(f.profile, f.workspace, "remove", "gone")
	if dir != gone || !changed || err != nil {
		t.Errorf("got %q, %v and %v, want %q to be removed", dir, changed, err, gone)
	}
}

func TestAMissingDirectoryIsRemovedUnderEverySpelling(t *testing.T) {
	for _, named := range []string{"real/gone", "link/gone", "dangling"} {
		f := newFixture(t)
		f.must(os.Mkdir(filepath.Join(f.workspace, "real"), 0o700))
		for link, target := range map[string]string{"link": "real", "dangling": "link/gone", "loop": "loop"} {
			f.must(os.Symlink(target, filepath.Join(f.workspace, link)))
		}
		f.write(profileFileName, `{"workspaces": {"WORKSPACE": {"additional_directories":
			["WORKSPACE/real/gone/", "WORKSPACE/link/gone", "WORKSPACE/dangling", "WORKSPACE/loop"]}}}`)

		_, _, err := ChangeDirectories(f.profile, f.workspace, "remove", named)

		saved := f.abbreviate(strings.Join(f.load().SavedDirectories, " "))
		if err != nil || saved != "WORKSPACE/loop" {
			t.Errorf("%s: got %v, and saved %s", named, err, saved)
		}
	}
}

func TestChangeDirectories(t *testing.T) {
	tests := []struct {
		action    string
		path      string
		wantSaved string
		wantError string
	}{
		{action: "add", path: "b", wantSaved: "WORKSPACE/a /gone WORKSPACE/b"},
		{action: "add", path: "b/../a", wantSaved: "WORKSPACE/a /gone"},
		{action: "remove", path: "a", wantSaved: "/gone"},
		{action: "remove", path: "/gone/", wantSaved: "WORKSPACE/a"},
		{action: "clear", wantSaved: ""},
		{action: "add", path: ".", wantError: `cannot add "." to the workspace: it is the workspace itself`},
		{action: "add", path: "c", wantError: `cannot add "c" to the workspace: there is no such folder`},
		{
			action:    "remove",
			path:      "b",
			wantError: "WORKSPACE/b is not a saved additional directory; `fx workspace` lists them",
		},
	}
	for _, test := range tests {
		f := newFixture(t)
		f.must(os.Mkdir(filepath.Join(f.workspace, "a"), 0o700))
		f.must(os.Mkdir(filepath.Join(f.workspace, "b"), 0o700))
		f.write(profileFileName, `{"workspaces": {"WORKSPACE": {"additional_directories": ["WORKSPACE/a", "/gone"]}}}`)

		_, _, err := ChangeDirectories(f.profile, f.workspace, test.action, test.path)
		if f.abbreviate(errorText(err)) != test.wantError {
			t.Errorf("%s %s: got %v", test.action, test.path, err)
		}

		saved := f.abbreviate(strings.Join(f.load().SavedDirectories, " "))
		if err == nil && saved != test.wantSaved {
			t.Errorf("%s %s: saved %s", test.action, test.path, saved)
		}
	}
}

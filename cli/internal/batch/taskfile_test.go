package batch

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/wire"
	"github.com/fx/fx/storage/batches"
	"github.com/fx/fx/storage/worktree"
)

const (
	plainFile = "fix the café\n[urgent] rename {name}\n{x} stays a prompt\n"
	jsonFile  = `{"id":"a b","prompt":"two\nlines é","check":"make","model":"m"}` + "\n" +
		`{"id":70,"prompt":"x","check":null}` + "\n" + `{"prompt":"y"}` + "\n"
)

func TestAFileAsPeopleSaveItHasTheSameTasks(t *testing.T) {
	wanted := map[string][]batches.Task{
		plainFile: {
			{Number: 1, ID: "1", Prompt: "fix the café"},
			{Number: 2, ID: "2", Prompt: "[urgent] rename {name}"},
			{Number: 3, ID: "3", Prompt: "{x} stays a prompt"},
		},
		jsonFile: {
			{Number: 1, ID: "a b", Prompt: "two\nlines é", Check: "make", Model: "m"},
			{Number: 2, ID: "70", Prompt: "x"},
			{Number: 3, ID: "3", Prompt: "y"},
		},
	}

	for clean, want := range wanted {
		crlf := strings.ReplaceAll(clean, "\n", "\r\n")
		little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
		big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(clean)

		for _, saved := range []string{
			clean, crlf, little, big, "\ufeff" + clean, strings.TrimSpace(clean),
			strings.ReplaceAll(clean, "\n", "\r"),
			strings.ReplaceAll(clean, "\n", "\n\ufeff"),
			"\n" + strings.ReplaceAll(clean, "\n", " \t\n \n  "),
		} {
			got, err := ReadTasks("tasks", strings.NewReader(saved))
			if err != nil || !slices.Equal(got, want) {
				t.Errorf("%q gives %+v, %v", saved, got, err)
			}
		}
	}
}

var badFiles = []struct{ content, complaint string }{
	{" \n\n", "tasks has no tasks"},
	{"a\ncaf\xe9", "line 2: this is not text"},
	{"a\x00\n\x00", "line 1: this is not text"},
	{`{"id":"a"}`, `line 1: the task has no "prompt"`},
	{`{"prompt":" "}`, `"prompt" is empty`},
	{`{"prompt":"a","check":""}`, `"check" is empty`},
	{`{"prompt":["a"]}`, `"prompt" must be a string`},
	{`{"prompt":"a","model":4}`, `"model" must be a string`},
	{`{"prompt":"a","chek":"b"}`, `"chek" is unknown (did you mean "check"?)`},
	{`{"prompt":"a","prompt":"b"}`, "given twice"},
	{`{"prompt":"a\u0000"}`, "line 1: "},
	{`{"prompt":"a","check":"\u0000"}`, "NUL"},
	{`{"prompt":"a","id":"\u001b[2J"}`, "control character"},
	{`{"prompt":"a","id":"` + strings.Repeat("x", maxIDBytes+1) + `"}`, "longer than 200"},
	{`{"prompt":"a"}` + "\n\n" + `{"id":1,"prompt":"b"}`, `line 3: line 1 already has the id "1"`},
	{`{"prompt":"a"} {"prompt":"b"}`, "something follows"},
	{`{"prompt":"a"},`, "something follows"},
	{`{"prompt":"a"`, "broken"},
	{`{"prompt":"a",}`, "broken"},
	{`{'prompt':'a'}`, "broken"},
	{`{prompt:"a"}`, "broken"},
	{`{“prompt”:“a”}`, "broken"},
	{"{\n" + `"prompt":"a"` + "\n}", "line 1: the JSON is broken"},
	{`[{"prompt":"a"}]`, "line 1: this is not a JSON object"},
	{"[\n" + `{"prompt":"a"}` + "\n]", "line 1: this is not a JSON object"},
	{"a title\n" + `{"prompt":"a"}`, "line 1: this is not a JSON object"},
}

func TestABadFileIsRefusedWithItsLine(t *testing.T) {
	for _, bad := range badFiles {
		_, err := ReadTasks("tasks", strings.NewReader(bad.content))
		if err == nil || wire.Coded(err).Code != CodeInvalidTaskFile || !strings.Contains(err.Error(), bad.complaint) {
			t.Errorf("%q gives %v, want %q", bad.content, err, bad.complaint)
		}
	}
}

type endless struct{}

func (endless) Read(buffer []byte) (int, error) { return len(buffer), nil }

func TestTheLimitsOfAFile(t *testing.T) {
	for complaint, file := range map[string]io.Reader{
		"larger than 32 MiB":     endless{},
		"more than 100000 tasks": strings.NewReader(strings.Repeat("a\n", maxTasks+1)),
	} {
		if _, err := ReadTasks("tasks", file); err == nil || !strings.Contains(err.Error(), complaint) {
			t.Errorf("got %v, want %q", err, complaint)
		}
	}
}

func FuzzReadTasks(f *testing.F) {
	f.Add([]byte(plainFile))
	f.Add([]byte(jsonFile))
	for _, bad := range badFiles {
		f.Add([]byte(bad.content))
	}

	f.Fuzz(func(t *testing.T, content []byte) {
		tasks, _ := ReadTasks("tasks", bytes.NewReader(content))

		ids := map[string]bool{}
		for i, task := range tasks {
			name := strings.TrimPrefix(Branch("b", task), branchPrefix("b"))
			canRun := config.CheckPrompt(task.Prompt) == nil && worktree.CheckName(name) == nil
			if !canRun || task.Number != i+1 || task.ID == "" || ids[task.ID] {
				t.Errorf("accepted %+v", task)
			}
			ids[task.ID] = true
		}
	})
}

//go:build linux

package main

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/fx/fx/test/scripted"
)

// newMeter returns a model with one step, whose result must have "proof".
func newMeter() *meter {
	steps := []step{{scripted.Shell("ls"), []string{"proof"}}}
	return &meter{path: scripted.ChatPath, summaryWords: "Summarise", steps: steps}
}

func post(m *meter, body string) *httptest.ResponseRecorder {
	recorder := httptest.NewRecorder()
	m.ServeHTTP(recorder, httptest.NewRequest(http.MethodPost, m.path, strings.NewReader(body)))
	return recorder
}

// withTools returns a request whose prompt is "t\n", the text and "\n".
func withTools(text string) string {
	return fmt.Sprintf(`{"tools": [{"name": "t"}], "messages": [{"content": %q}]}`, text)
}

func TestATaskFailsUnlessTheAgentDidTheWork(t *testing.T) {
	long := strings.Repeat("x", 1000)
	tests := []struct {
		name        string
		requests    []string
		mustCompact bool
		want        string
	}{
		{"done", []string{"go", "go proof"}, false, "<nil>"},
		{"stopped early", []string{"go"}, false, "stopped at step 1"},
		{"lost a result", []string{"go", "go error"}, false, `lacks "proof"`},
		{"compacted", []string{long, long + "proof Summarise", summaryMark}, true, "<nil>"},
		{"never asked for a summary", []string{long, "proof " + summaryMark}, true, "did not compact"},
		{"dropped the summary", []string{long, "Summarise", "proof"}, true, "did not compact"},
		{"kept everything", []string{long, "Summarise", long + "proof" + summaryMark}, true, "did not compact"},
	}
	for _, test := range tests {
		m := newMeter()
		for _, text := range test.requests {
			post(m, withTools(text))
		}

		if got := fmt.Sprint(m.check(test.mustCompact)); !strings.Contains(got, test.want) {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestTheMeterBillsEveryKindOfRequestButARefusedOne(t *testing.T) {
	m := newMeter()
	start := strings.Repeat("x", 397)

	if got := post(m, withTools(start)).Body.String(); !strings.Contains(got, `"prompt_tokens":100,`) {
		t.Errorf("a prompt of 400 bytes got %s", got)
	}
	if got := post(m, `{"messages": [{"content": "Name this"}]}`).Body.String(); !strings.Contains(got, "title") {
		t.Errorf("a request for a title got %s", got)
	}
	if got := post(m, withTools(strings.Repeat("x", taskWindowTokens*bytesPerToken+1))); got.Code != 400 {
		t.Errorf("a prompt beyond the window got status %d", got.Code)
	}
	post(m, withTools(start+"\nSummarise"))

	want := sample{"requests": 3, "input": 0.82, "uncached": 0.42}
	if got := m.totals(); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAProjectMustEndUpAsTheScriptLeavesIt(t *testing.T) {
	dir := t.TempDir()
	s := &script{tools: fxTools(dir), files: project{"a/b.txt": "one two\n"}}
	s.files.writeTo(dir)

	s.edit(change{"a/b.txt", "two", "three"})
	if s.err != nil || s.files.checkIn(dir) == nil {
		t.Errorf("a file that was not edited passed, with the script's error %v", s.err)
	}

	writeFile(dir+"/a/b.txt", "one three\n")
	if err := s.files.checkIn(dir); err != nil {
		t.Error(err)
	}

	s.write("new.txt", "")
	if s.files.checkIn(dir) == nil {
		t.Error("a file that was not written passed")
	}
}

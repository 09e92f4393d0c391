//go:build linux

package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/fx/fx/test/scripted"
)

// Every agent is told of the same model for the tasks.
const (
	taskWindowTokens = 128_000
	taskOutputTokens = 16_000
	bytesPerToken    = 4
)

// summaryMark is in the model's summaries, and nowhere else.
const summaryMark = "Summary of the work so far."

// summary has 3 KB, which is a usual length for one.
var summary = summaryMark + strings.Repeat(" These files have been read, and nothing is wrong in them.", 52)

// A step is one reply of the model in a task.
type step struct {
	call scripted.Call
	// proofs are texts that the call's result must bring to the model.
	proofs []string
}

// A meter is the model for a task. It gives the agent the task's steps in turn, answers the requests for
// a title or a summary, and bills every request. The usage that it reports follows the request's size.
type meter struct {
	// path is that of the agent's protocol, and summaryWords are in its requests for a summary alone.
	path         string
	summaryWords string
	steps        []step

	// mu guards all that follows.
	mu   sync.Mutex
	bill bill
	// given is the number of replies that the agent has had, of which the last is the final answer.
	given int
	// awaited are the proofs of the last step that no request has had yet.
	awaited []string
	// previousBytes is the size of the agent's last request before a summary.
	previousBytes int
	summarised    bool
	compacted     bool
	problems      []error
	// kinds has the kind of each prompt of the bill.
	kinds []string
}

func (m *meter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path != m.path {
		http.NotFound(w, r)
		return
	}

	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // The agent has given up on the request.
	}
	p, err := parsePrompt(body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}

	// A provider charges nothing for a request that it refuses. The message has the words of two vendors.
	tokens := len(p.text) / bytesPerToken
	if tokens > taskWindowTokens {
		const refusal = `{"type":"error","error":{"type":"invalid_request_error","code":"context_length_exceeded",` +
			`"message":"prompt is too long: %d tokens > %d maximum. Your input exceeds the context window."}}`
		http.Error(w, fmt.Sprintf(refusal, tokens, taskWindowTokens), http.StatusBadRequest)
		return
	}

	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = w.Write(scripted.Encode(m.path, m.reply(p), tokens))
}

// reply bills a prompt and answers it.
func (m *meter) reply(p prompt) scripted.Reply {
	m.mu.Lock()
	defer m.mu.Unlock()

	m.bill.add(p.text)

	// An agent that compacts may show the newest result to the model only in its request for a summary.
	var missing []string
	for _, proof := range m.awaited {
		if !p.has(proof) {
			missing = append(missing, proof)
		}
	}
	m.awaited = missing

	switch {
	case p.has(m.summaryWords):
		m.kinds = append(m.kinds, "summary")
		m.summarised = true
		return summaryFor(p)
	case !p.hasTools:
		m.kinds = append(m.kinds, "title")
		return scripted.Say(scripted.Title)
	default:
		m.kinds = append(m.kinds, "step")
		return m.nextStep(p)
	}
}

// has reports whether the prompt has a text, either as it is or within the JSON of a result.
func (p prompt) has(text string) bool {
	var quoted bytes.Buffer
	writeJSON(&quoted, text)
	escaped := quoted.Bytes()[1 : quoted.Len()-2]

	return bytes.Contains(p.text, []byte(text)) || bytes.Contains(p.text, escaped)
}

// summaryFor puts the summary between the tags that the agent asks for, if it asks for any.
func summaryFor(p prompt) scripted.Reply {
	for _, tag := range []string{"handoff", "summary"} {
		if p.has("<" + tag + ">") {
			return scripted.Say("<" + tag + ">" + summary + "</" + tag + ">")
		}
	}
	return scripted.Say(summary)
}

func (m *meter) nextStep(p prompt) scripted.Reply {
	if len(m.awaited) > 0 {
		const format = "the result of step %d lacks %q, in a request that ends %q"
		m.problems = append(m.problems, fmt.Errorf(format, m.given, m.awaited[0], lastBytes(string(p.text), 400)))
		m.awaited = nil
	}

	if m.summarised && p.has(summaryMark) && len(p.text) < m.previousBytes/2 {
		m.compacted = true
	}
	m.summarised = false
	m.previousBytes = len(p.text)

	m.given++
	if m.given > len(m.steps) {
		return finalAnswer
	}

	next := m.steps[m.given-1]
	m.awaited = next.proofs
	next.call.ID = fmt.Sprintf("call_%d", m.given)
	return scripted.Do(next.call)
}

// check returns an error unless the agent has taken every step and shown each result to the model. To
// have compacted, it must have gone on with the model's summary, in a request of less than half the size.
func (m *meter) check(mustCompact bool) error {
	m.mu.Lock()
	defer m.mu.Unlock()

	switch {
	case len(m.problems) > 0:
		return m.problems[0]
	case m.given <= len(m.steps):
		return fmt.Errorf("it stopped at step %d of %d", m.given, len(m.steps))
	case mustCompact && !m.compacted:
		return errors.New("it did not compact")
	}
	return nil
}

// totals returns the bill as a sample.
func (m *meter) totals() sample {
	m.mu.Lock()
	defer m.mu.Unlock()

	return sample{
		"requests": float64(len(m.bill.prompts)),
		"input":    float64(m.bill.inputBytes) / 1e3,
		"uncached": float64(m.bill.uncachedBytes) / 1e3,
	}
}

// savePrompts writes each prompt to a folder, in a file that is named by its number and kind.
func (m *meter) savePrompts(dir string) {
	m.mu.Lock()
	defer m.mu.Unlock()

	for i, text := range m.bill.prompts {
		writeFile(fmt.Sprintf("%s/%03d-%s.txt", dir, i+1, m.kinds[i]), string(text))
	}
}

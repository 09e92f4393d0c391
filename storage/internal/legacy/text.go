package legacy

// This file decodes the strings and the compaction summaries that the original fx, Vercel's program
// of the same name, stored.

import (
	"cmp"
	"encoding/base64"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// storedBytes is a string as the original stored it: a JSON string, null, or an object with the
// bytes in base64.
type storedBytes string

// UnmarshalJSON implements json.Unmarshaler.
func (b *storedBytes) UnmarshalJSON(data []byte) error {
	if jsontext.Value(data).Kind() != '{' {
		return unmarshal(data, (*string)(b))
	}

	var encoded struct {
		Data string `json:"data"`
	}
	if err := unmarshal(data, &encoded); err != nil {
		return err
	}
	decoded, err := base64.StdEncoding.DecodeString(encoded.Data)
	*b = storedBytes(decoded)
	return err
}

// text is a storedBytes that is meant to be read.
type text string

// UnmarshalJSON replaces bytes that are not UTF-8.
func (t *text) UnmarshalJSON(data []byte) error {
	var stored storedBytes
	err := stored.UnmarshalJSON(data)
	*t = text(validUTF8([]byte(stored)))
	return err
}

func validUTF8(content []byte) string {
	return strings.ToValidUTF8(string(content), "\ufffd")
}

const (
	// noSummary stands in for the summary of a compaction that has none.
	noSummary = "No summary was kept."
	// structuredSummaryPrefix starts a stored summary whose rest is a structuredSummary.
	structuredSummaryPrefix = "fx-compactor-v1\n"
)

// structuredSummary has a text for the oldest part of a conversation, a summary of each later turn
// and of the one that was still open, and notes, which are passed on as JSON.
type structuredSummary struct {
	Earlier string         `json:"earlier"`
	Turns   []turnSummary  `json:"turns"`
	Open    turnSummary    `json:"open"`
	Notes   jsontext.Value `json:"entries"`
}

type turnSummary struct {
	Prompts []string `json:"users"`
	Work    string   `json:"work"`
	Answer  string   `json:"final"`
}

// summaryText returns the stored summary of a compaction as plain text, which is never empty.
func summaryText(stored string) string {
	content, isStructured := strings.CutPrefix(stored, structuredSummaryPrefix)
	var summary structuredSummary
	if !isStructured || unmarshal([]byte(content), &summary) != nil {
		return cmp.Or(content, noSummary)
	}

	var out strings.Builder
	add := func(label, value string) {
		if value != "" {
			out.WriteString(label + ": " + value + "\n")
		}
	}

	add("Earlier", summary.Earlier)
	for _, t := range append(summary.Turns, summary.Open) {
		add("User", strings.Join(t.Prompts, "\n"))
		add("Work", t.Work)
		add("Answer", t.Answer)
	}
	// Anything as short as null, such as [], has no notes in it.
	if len(summary.Notes) > len("null") {
		add("Notes", string(summary.Notes))
	}
	return cmp.Or(out.String(), noSummary)
}

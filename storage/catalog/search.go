package catalog

import (
	"runtime"
	"slices"
	"strings"

	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/view"
	"github.com/fx/fx/storage/journal"
)

// searchesPerProcessor sets the size of a batch of conversations, which are searched in parallel. A search
// stops after the batch that reaches its limit.
const searchesPerProcessor = 8

// Search returns the first conversations, up to limit, that have text in their title, their
// messages, or their tool calls and results. It ignores letter case.
func (c Catalog) Search(among []Summary, text string, limit int) []Summary {
	text = strings.ToLower(text)
	hasText := func(s string) bool { return strings.Contains(strings.ToLower(s), text) }

	var found []Summary
	for batch := range slices.Chunk(among, searchesPerProcessor*runtime.GOMAXPROCS(0)) {
		matches := make([]bool, len(batch))
		parallelFor(len(batch), func(i int) {
			matches[i] = hasText(batch[i].Title) || hasText(c.plainText(batch[i].ID))
		})

		for i, summary := range batch {
			if matches[i] {
				found = append(found, summary)
			}
		}
		if len(found) >= limit {
			return found[:limit]
		}
	}
	return found
}

// Passage returns the words around the first place where a conversation has a text, in any letter case. It
// returns "" if there is none.
func (c Catalog) Passage(id, text string) string {
	const bytesBefore = 40

	whole := c.plainText(id)
	lower := strings.ToLower(whole)
	at := strings.Index(lower, strings.ToLower(text))
	if at < 0 {
		return ""
	}

	// A few letters change their length with their case, and the position is then that in lower case.
	if len(lower) != len(whole) {
		whole = lower
	}
	lineStart := strings.LastIndexByte(whole[:at], '\n') + 1
	return oneLine(whole[max(lineStart, at-bytesBefore):])
}

// LastReply returns the start of the model's latest words in a conversation, on one line.
func (c Catalog) LastReply(id string) string {
	for _, turn := range slices.Backward(c.transcript(id).Turns) {
		for _, entry := range slices.Backward(turn.Entries) {
			if reply := oneLine(entry.Text); reply != "" {
				return reply
			}
		}
	}
	return ""
}

func (c Catalog) plainText(id string) string {
	const withLabels = false // A label such as "assistant" must not match a search.
	return c.transcript(id).Plain(withLabels)
}

// transcript returns as much of a conversation as can be read.
func (c Catalog) transcript(id string) view.Transcript {
	// Salvage picks the records out of the raw files. That is far quicker than opening the database,
	// which takes a child process.
	dir := c.Dir(id)
	records := journal.Salvage(dir)

	// Salvage finds nothing of a conversation in the original fx's formats, and may miss committed
	// records. The slower read is then tried too.
	if len(records) == 0 || record.Seq(len(records)) < journal.Count(dir) {
		read, _ := c.read(id)
		if len(read) > len(records) {
			records = read
		}
	}
	return view.Of(record.MainAgent, records)
}

package transcript

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// This file finds the words in which a removed line of a diff differs from the added line that
// replaces it.

const (
	// maxPairDistance is how many added lines are tried for each removed one.
	maxPairDistance = 4
	// A line of more than maxWords gets no marks, since the work grows with the square of its length.
	maxWords = 120
)

// span is a range of bytes in a line, after its sign.
type span struct {
	from int
	to   int
}

// changedWords returns the spans to mark in each line of some hunks. A line has none unless there is a
// similar one on the other side.
func changedWords(lines []string) [][]span {
	spans := make([][]span, len(lines))
	endOfRun := func(at int, sign string) int {
		for at < len(lines) && strings.HasPrefix(lines[at], sign) {
			at++
		}
		return at
	}

	for at := 0; at < len(lines); {
		firstAdded := endOfRun(at, "-")
		end := endOfRun(firstAdded, "+")

		// Pairs keep their order, so the search goes on after the last added line that was taken.
		next := firstAdded
		for removed := at; removed < firstAdded; removed++ {
			for added := next; added < min(end, next+maxPairDistance); added++ {
				if before, after, similar := compareLines(lines[removed][1:], lines[added][1:]); similar {
					spans[removed] = before
					spans[added] = after
					next = added + 1
					break
				}
			}
		}
		at = max(end, at+1)
	}
	return spans
}

// compareLines returns the parts of two lines that are outside their longest common sequence of words.
// They are similar if that sequence is more than half of the shorter one, not counting white space.
func compareLines(a, b string) (inA, inB []span, similar bool) {
	wordsA := splitWords(a)
	wordsB := splitWords(b)
	if len(wordsA) > maxWords || len(wordsB) > maxWords {
		return nil, nil, false
	}

	// shared[i][j] is how many bytes wordsA[i:] and wordsB[j:] have in common.
	shared := make([][]int, len(wordsA)+1)
	for i := range shared {
		shared[i] = make([]int, len(wordsB)+1)
	}
	for i, wordA := range slices.Backward(wordsA) {
		for j, wordB := range slices.Backward(wordsB) {
			shared[i][j] = max(shared[i+1][j], shared[i][j+1])
			if wordA.of(a) == wordB.of(b) {
				shared[i][j] = max(shared[i][j], shared[i+1][j+1]+len(wordA.of(a)))
			}
		}
	}

	for i, j := 0, 0; i < len(wordsA) || j < len(wordsB); {
		switch {
		case i < len(wordsA) && j < len(wordsB) && wordsA[i].of(a) == wordsB[j].of(b):
			i++
			j++
		case j == len(wordsB) || (i < len(wordsA) && shared[i+1][j] >= shared[i][j+1]):
			inA = addSpan(inA, wordsA[i], a)
			i++
		default:
			inB = addSpan(inB, wordsB[j], b)
			j++
		}
	}
	return inA, inB, 2*shared[0][0] > min(totalLength(wordsA), totalLength(wordsB))
}

func (s span) of(line string) string { return line[s.from:s.to] }

func totalLength(spans []span) int {
	total := 0
	for _, s := range spans {
		total += s.to - s.from
	}
	return total
}

// addSpan joins a span to the one before it if only white space is between them.
func addSpan(spans []span, next span, line string) []span {
	last := len(spans) - 1
	if last >= 0 && strings.TrimSpace(line[spans[last].to:next.from]) == "" {
		spans[last].to = next.to
		return spans
	}
	return append(spans, next)
}

// splitWords returns each name, number and sign of a line. It stops once there are more than maxWords.
func splitWords(line string) []span {
	var words []span
	for at := 0; at < len(line) && len(words) <= maxWords; {
		end := at + 1
		for isInsideWord(line, end) {
			end++
		}

		if line[at] != ' ' && line[at] != '\t' {
			words = append(words, span{from: at, to: end})
		}
		at = end
	}
	return words
}

// isInsideWord reports whether an offset is between two bytes of one word. Every character outside
// ASCII counts as a letter, so none is split.
func isInsideWord(line string, at int) bool {
	isLetter := func(b byte) bool {
		return b >= utf8.RuneSelf || b == '_' || ('0' <= b && b <= '9') || ('a' <= b|0x20 && b|0x20 <= 'z')
	}
	return at < len(line) && isLetter(line[at-1]) && isLetter(line[at])
}

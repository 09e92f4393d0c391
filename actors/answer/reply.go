package answer

// This file finds the JSON in a reply, and validates it.

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/messages/text"
)

const (
	maxNameBytes = 200
	// maxProblemBytes bounds an error, in which the library quotes the offending value whole.
	maxProblemBytes = 2 << 10
)

// Validate returns the JSON of a reply on one line, or an error that tells the model what to correct.
// The JSON is the whole reply, or else its last code block.
func (s *Schema) Validate(reply string) (string, error) {
	value := jsontext.Value(strings.TrimSpace(reply))
	if block, found := lastCodeBlock(reply); found && !value.IsValid() {
		value = jsontext.Value(block)
	}

	var instance any
	if err := json.Unmarshal(value, &instance); err != nil {
		return "", fmt.Errorf("it is not JSON: %s", describeSyntax(err))
	}
	if depthOf(instance) > maxDepth {
		return "", errTooDeep
	}
	if s.index.isTooMuchWork(instance) {
		return "", errTooMuchWork
	}
	if err := s.resolved.Validate(instance); err != nil {
		problem := strings.TrimPrefix(err.Error(), "validating root: ")
		return "", errors.New(text.Shorten(problem, maxProblemBytes))
	}

	// The reply's own text is kept, so that large numbers and the order of members survive.
	err := value.Compact()
	return string(value), err
}

// lastCodeBlock returns the content of a reply's last fenced block. No line of JSON starts with a
// backtick, so a fence inside a string cannot end the block.
func lastCodeBlock(reply string) (block string, found bool) {
	const fence = "```"

	var content strings.Builder
	isOpen := false

	for line := range strings.Lines(reply) {
		line = strings.TrimSpace(line)
		isFence := strings.HasPrefix(line, fence)

		switch {
		case isFence && isOpen:
			isOpen = false
		case isFence:
			found = true
			content.Reset()

			// What follows the fence is a language's name, unless the whole block is on this line.
			rest, isClosed := strings.CutSuffix(strings.TrimLeft(line, "`"), fence)
			isOpen = !isClosed
			if isClosed {
				content.WriteString(strings.TrimPrefix(rest, "json"))
			}
		case isOpen:
			rest, isClosed := strings.CutSuffix(line, fence)
			isOpen = !isClosed
			content.WriteString(rest + "\n")
		}
	}
	return content.String(), found
}

func describeSyntax(err error) string {
	return text.Line(strings.TrimPrefix(err.Error(), "jsontext: "), maxProblemBytes)
}

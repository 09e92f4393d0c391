package question

import (
	"context"
	"testing"

	"github.com/fx/fx/actors/tool/internal/tooltest"
	"github.com/fx/fx/messages"
)

// answers is a person who always says the same.
type answers []string

func (a answers) Ask(context.Context, messages.QuestionsAsked) ([]string, error) { return a, nil }

func TestAsking(t *testing.T) {
	const (
		options  = `[{"label":"a"},{"label":"b"}]`
		valid    = `{"questions":[{"question":"Which?","options":` + options + `}]}`
		extended = `{"questions":[{"question":"Which?","header":"h","options":` + options + `}]}`
		answered = `[{"question":"Which?","answer":"b"}]`
		invalid  = `ask_user_question takes "questions": 1 to 20 objects, ` +
			`each with a "question" and 2 to 6 "options" that have a "label".`
	)

	tests := []struct {
		name      string
		asker     Asker
		arguments string
		want      string
	}{
		{"an answer", answers{"b"}, valid, answered},
		{"a refusal to answer", answers{}, valid, noAnswerOutput},
		{"nobody to ask", nil, valid, noAnswerOutput},
		{"a wrapper", answers{"b"}, `{"request":` + valid + `}`, answered},
		{"other members", answers{"b"}, extended, answered},
		{"no questions", nil, `{"questions":[]}`, invalid},
		{"a blank question", nil, `{"questions":[{"question":" ","options":` + options + `}]}`, invalid},
		{"one option", nil, `{"questions":[{"question":"Which?","options":[{"label":"a"}]}]}`, invalid},
		{"no label", nil, `{"questions":[{"question":"Which?","options":[{"label":"a"},{}]}]}`, invalid},
	}
	for _, test := range tests {
		if got := tooltest.New(nil).Run(Tool(test.asker), test.arguments).ForPrograms(); got != test.want {
			t.Errorf("%s: got %s", test.name, got)
		}
	}
}

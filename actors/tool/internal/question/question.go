// Package question has ask_user_question, with which the model asks the user.
package question

import (
	"context"
	"slices"
	"strings"

	"github.com/fx/fx/actors/model/schema"
	"github.com/fx/fx/actors/tool"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/view"
	"github.com/fx/fx/messages/wire"
)

const (
	toolName = "ask_user_question"

	maxQuestions = 20
	minOptions   = 2
	maxOptions   = 6

	noAnswerOutput = "The user gave no answer. " +
		"Take the most sensible course and say which, or stop if a wrong guess would be costly."
)

// Asker puts questions to a person. It returns an answer for each, or none if they decline.
type Asker interface {
	Ask(context.Context, messages.QuestionsAsked) ([]string, error)
}

type arguments struct {
	Questions []messages.Question `json:"questions"`
}

// Tool returns ask_user_question. Without an asker the tool is not offered, and a call of it gets
// no answer.
func Tool(asker Asker) tool.Tool {
	return tool.Define(tool.Definition[arguments]{
		Name: toolName,
		Description: "Ask the user to decide what you cannot find out and should not guess. " +
			"Give 2 to 6 options for each question; the user can also write another answer.",
		Category:  toolName,
		Unlisted:  asker == nil,
		Optional:  true,
		Kind:      view.KindQuestion,
		Verbs:     view.Verbs{Doing: "Asking", Done: "Asked", Do: "Ask"},
		Summarize: summarize,
		Decode:    decode,
		Prepare: func(call *tool.Call, args arguments) (*tool.Plan, error) {
			asked := messages.QuestionsAsked{Turn: call.Turn, Call: call.ID, Questions: args.Questions}
			run := func(ctx context.Context) (*record.Result, error) { return ask(ctx, asker, asked) }
			return &tool.Plan{Run: run}, nil
		},
	})
}

func summarize(args arguments, _ record.Terminals) view.CallSummary {
	if len(args.Questions) == 0 {
		return view.CallSummary{}
	}
	return view.CallSummary{Subject: args.Questions[0].Question}
}

// decode is more forgiving than tool.Decode, since a misread question can do no harm. It converts
// values at any depth to the types of the schema, and ignores unknown members, such as those that
// the tools of other coding agents have.
func decode(call *tool.Call) (arguments, error) {
	object, _ := tool.Unwrap(call.Arguments)
	converted := schema.Convert(tool.Schema[arguments](), string(object))

	var args arguments
	err := wire.Unmarshal([]byte(converted), &args)
	if err != nil || !args.isValid() {
		const format = `%s takes "questions": 1 to %d objects, ` +
			`each with a "question" and %d to %d "options" that have a "label".`
		return args, tool.Invalid(format, toolName, maxQuestions, minOptions, maxOptions)
	}
	return args, nil
}

func (a arguments) isValid() bool {
	count := len(a.Questions)
	return count > 0 && count <= maxQuestions && !slices.ContainsFunc(a.Questions, isIncomplete)
}

func isIncomplete(q messages.Question) bool {
	if isBlank(q.Question) || len(q.Options) < minOptions || len(q.Options) > maxOptions {
		return true
	}
	return slices.ContainsFunc(q.Options, func(option messages.Option) bool { return isBlank(option.Label) })
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

func ask(ctx context.Context, asker Asker, asked messages.QuestionsAsked) (*record.Result, error) {
	if asker == nil {
		return &record.Result{Output: noAnswerOutput}, nil
	}

	answers, err := asker.Ask(ctx, asked)
	if err != nil {
		return nil, err
	}
	if len(answers) != len(asked.Questions) {
		return &record.Result{Output: noAnswerOutput}, nil
	}

	items := make([]view.QuestionAnswer, len(answers))
	facts := make([]record.Fact, len(answers))
	pairs := make([]string, len(answers))
	for i, answer := range answers {
		pairs[i] = "Question: " + asked.Questions[i].Question + "\nAnswer: " + answer
		items[i] = view.QuestionAnswer{Question: asked.Questions[i].Question, Answer: answer}
		facts[i] = record.Fact{Name: asked.Questions[i].Question, Value: answer}
	}

	report := &record.Report{JSON: string(wire.Marshal(items))}
	return &record.Result{Output: strings.Join(pairs, "\n\n"), Report: report, Answers: facts}, nil
}

package batch

// This file reads a task file, which has a JSON object or a plain prompt on each line.

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/storage/batches"
)

// CodeInvalidTaskFile refuses a task file.
const CodeInvalidTaskFile = "InvalidTaskFile"

const (
	maxFileBytes = 32 << 20
	maxTasks     = 100_000
	maxIDBytes   = 200
)

var taskKeys = []string{"id", "prompt", "check", "model"}

// ReadTasks reads and validates a whole task file. The name is for errors.
func ReadTasks(name string, file io.Reader) ([]batches.Task, error) {
	raw, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err != nil {
		return nil, invalidFile("cannot read %s: %v", name, err)
	}
	if len(raw) > maxFileBytes {
		return nil, invalidFile("%s is larger than 32 MiB; split it, or have the prompts name files", name)
	}

	var tasks []batches.Task
	lineOfID := map[string]int{}
	lines := splitLines(raw)
	isJSON := holdsJSON(name, lines)

	for i, line := range lines {
		if line == "" {
			continue
		}
		if len(tasks) == maxTasks {
			return nil, invalidFile("%s has more than %d tasks; split it", name, maxTasks)
		}

		task, err := parseTask(line, len(tasks)+1, isJSON)
		if earlier, taken := lineOfID[task.ID]; err == nil && taken {
			err = fmt.Errorf("line %d already has the id %q; give each task its own", earlier, task.ID)
		}
		if err != nil {
			return nil, invalidFile("%s, line %d: %v", name, i+1, err)
		}

		lineOfID[task.ID] = i + 1
		tasks = append(tasks, task)
	}

	if len(tasks) == 0 {
		return nil, invalidFile("%s has no tasks; write a prompt or a JSON object on each line", name)
	}
	return tasks, nil
}

// AppendToPrompts adds a text to each prompt, after a blank line. The limit on the size of a task file holds for
// the copies of that text too.
func AppendToPrompts(tasks []batches.Task, appendix string) error {
	if appendix == "" {
		return nil
	}
	if len(appendix) > maxFileBytes/len(tasks) {
		return invalidFile("with standard input, the tasks are larger than 32 MiB; have the prompts name a file")
	}

	for i := range tasks {
		tasks[i].Prompt += "\n\n" + appendix
		if err := config.CheckPrompt(tasks[i].Prompt); err != nil {
			return invalidFile("task %s, with standard input: %v", tasks[i].ID, err)
		}
	}
	return nil
}

// splitLines returns the lines without the white space around them. Files that were joined have a byte order
// mark in the middle, which counts as white space too.
func splitLines(raw []byte) []string {
	content := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text.Decode(raw)))

	lines := strings.Split(content, "\n")
	for i, line := range lines {
		lines[i] = strings.TrimSpace(strings.TrimPrefix(line, "\ufeff"))
	}
	return lines
}

// holdsJSON tells the two forms apart. Broken JSON must not pass for prompts, so the name, an array or a
// single line that looks like an object is enough. A prompt may still start with a word in brackets.
func holdsJSON(name string, lines []string) bool {
	if strings.HasSuffix(name, ".jsonl") || strings.HasSuffix(name, ".ndjson") {
		return true
	}

	return slices.ContainsFunc(lines, func(line string) bool {
		line = strings.TrimLeft(line, "[ \t")
		members, isObject := strings.CutPrefix(line, "{")
		members = strings.TrimSpace(members)

		startsWithKey := slices.ContainsFunc(taskKeys, func(key string) bool { return strings.HasPrefix(members, key) })
		first, _ := utf8.DecodeRuneInString(members)
		return isObject && (members == "" || startsWithKey || strings.ContainsRune(`"'“}`, first))
	})
}

// parseTask reads the task with the given number, which is also its id unless it names one.
func parseTask(line string, number int, isJSON bool) (batches.Task, error) {
	task := batches.Task{Number: number, ID: strconv.Itoa(number), Prompt: line}
	if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
		return task, errors.New("this is not text; save the file as UTF-8")
	}

	if isJSON {
		task.Prompt = ""
		if err := parseObject(line, &task); err != nil {
			return task, err
		}
	}

	switch {
	case task.Prompt == "":
		return task, errors.New(`the task has no "prompt"`)
	case len(task.ID) > maxIDBytes:
		return task, fmt.Errorf("the id is longer than %d bytes; shorten it", maxIDBytes)
	case strings.ContainsAny(task.ID, "\n\t") || text.Printable(task.ID) != task.ID:
		return task, fmt.Errorf("the id %q has a control character; take that out", task.ID)
	case strings.ContainsRune(task.Check+task.Model, 0):
		return task, errors.New("the check or the model has a NUL; take that out")
	}
	return task, config.CheckPrompt(task.Prompt)
}

func parseObject(line string, task *batches.Task) error {
	const advice = `each line must be one object, such as {"id":"a","prompt":"..."}`

	if line[0] != '{' {
		return errors.New("this is not a JSON object; in a file of JSON, " + advice)
	}

	decoder := jsontext.NewDecoder(bytes.NewBufferString(line))
	_, _ = decoder.ReadToken() // This is the brace.

	for decoder.PeekKind() != '}' {
		token, err := decoder.ReadToken()
		key := token.String()
		if err == nil {
			token, err = decoder.ReadToken()
		}
		if errors.Is(err, jsontext.ErrDuplicateName) {
			return errors.New("a key is given twice; take one out")
		}
		if err != nil {
			return fmt.Errorf("the JSON is broken after byte %d; %s", decoder.InputOffset(), advice)
		}

		if err := setMember(task, key, token); err != nil {
			return err
		}
	}

	_, _ = decoder.ReadToken() // This is the other brace.
	if int(decoder.InputOffset()) != len(line) {
		return errors.New("something follows the object; " + advice)
	}
	return nil
}

// setMember takes null for a member that was left out, since programs that write tables give it for an empty cell.
func setMember(task *batches.Task, key string, value jsontext.Token) error {
	var field *string
	switch key {
	case "id":
		field = &task.ID
	case "prompt":
		field = &task.Prompt
	case "check":
		field = &task.Check
	case "model":
		field = &task.Model
	default:
		return fmt.Errorf("the key %.80q is unknown%s; the keys are id, prompt, check and model",
			key, text.Suggest(key, taskKeys))
	}

	kind := value.Kind()
	if kind == 'n' {
		return nil
	}
	isNumericID := key == "id" && kind == '0'
	if kind != '"' && !isNumericID {
		return fmt.Errorf("%q must be a string", key)
	}

	// An unset variable in the script that wrote the file must not turn a check off.
	*field = strings.TrimSpace(value.String())
	if *field == "" {
		return fmt.Errorf("%q is empty; give it a value", key)
	}
	return nil
}

func invalidFile(format string, arguments ...any) error {
	return &messages.Error{Code: CodeInvalidTaskFile, Message: fmt.Sprintf(format, arguments...)}
}

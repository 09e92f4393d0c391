package ask

import (
	"bufio"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"github.com/fx/fx/actors/picture"
	"github.com/fx/fx/actors/text"
	"github.com/fx/fx/cli/internal/wording"
	"github.com/fx/fx/messages"
)

const largestPrompt = 8 << 20

// prompt reads standard input only if there are no words or --stdin says so. A
// script that loops over lines must not have fx swallow the rest of them.
func (c *Command) prompt() (string, error) {
	prompt := strings.Join(c.Words, " ")
	if c.Stdin || len(c.Words) == 0 && !isTerminal(os.Stdin) {
		piped, err := io.ReadAll(io.LimitReader(os.Stdin, largestPrompt+1))
		if err != nil {
			return "", &messages.Error{Code: "PromptInputReadFailed", Message: "cannot read standard input: " + err.Error()}
		}
		input := strings.Trim(strings.TrimPrefix(string(piped), "\ufeff"), " \t\r\n")
		if prompt != "" && input != "" {
			prompt += "\n\n"
		}
		if prompt += input; len(piped) > largestPrompt || len(prompt) > largestPrompt {
			return "", &messages.Error{Code: "PromptResourceLimitExceeded", Message: "the prompt is larger than 8 MiB; put the text in a file and name that instead"}
		}
	}
	if strings.TrimSpace(prompt) == "" {
		return "", &messages.Error{Code: "MissingPrompt", Message: `there is no prompt; give one, as in: fx ask "explain this project"`}
	}
	if !utf8.ValidString(prompt) || strings.ContainsRune(prompt, 0) {
		return "", &messages.Error{Code: "InvalidPromptText", Message: "the prompt must be UTF-8 text without NUL bytes; convert it, or name the file instead"}
	}
	return prompt, nil
}

// inputIsWaiting reports whether a read of standard input would return data now.
func inputIsWaiting() bool {
	info, err := os.Stdin.Stat()
	if err != nil || info.Mode().IsRegular() {
		return err == nil && info.Size() > 0
	}
	if info.Mode().Type() != fs.ModeNamedPipe && !isTerminal(os.Stdin) {
		return false
	}
	poll := []unix.PollFd{{Fd: 0, Events: unix.POLLIN}}
	_, err = unix.Poll(poll, 0)
	return err == nil && poll[0].Revents&unix.POLLIN != 0
}

// discardTypeAhead keeps what was typed before a question from answering it.
func discardTypeAhead() {
	for discard := make([]byte, 4096); inputIsWaiting(); {
		if n, _ := os.Stdin.Read(discard); n == 0 {
			break
		}
	}
}

// approve asks the person at the terminal. Only y or Y is a yes, and the whole word always.
func approve(question messages.ApprovalNeeded) messages.Approve {
	discardTypeAhead()
	if question.Subagent != "" {
		question.Name += ", by " + wording.Subagent(question.Subagent)
	}
	fmt.Fprintf(os.Stderr, "%s%s: %s\nType always to allow the like of it for the rest of this run.\nAllow? [y/N] ", question.Diff, question.Name, text.Printable(question.Subject))
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n')
	answer = strings.ToLower(strings.TrimSpace(answer))
	return messages.Approve{Call: question.Call, Allowed: answer == "y" || answer == "always", Always: answer == "always"}
}

// illustrated checks every image before anything is sent.
func (c *Command) illustrated() (prompt messages.Prompt, err error) {
	for _, path := range c.Image {
		image, err := picture.Read(path, path)
		if err != nil {
			return prompt, err
		}
		prompt.Images = append(prompt.Images, image)
	}
	prompt.Text, err = c.prompt()
	return prompt, err
}

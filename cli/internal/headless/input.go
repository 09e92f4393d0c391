package headless

// This file reads the prompt of `fx ask` from the arguments and standard input.

import (
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/fx/fx/actors/tool/images"
	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/supervisor/tools"
)

// readPromptBy is readPrompt that gives up at a deadline, if that is set. Standard input may never end.
func (c *Command) readPromptBy(deadline time.Time) (messages.Prompt, error) {
	if deadline.IsZero() || len(c.Words) > 0 && !c.Stdin {
		return c.readPrompt()
	}

	var prompt messages.Prompt
	done := make(chan error, 1)
	go func() {
		var err error
		prompt, err = c.readPrompt()
		done <- err
	}()

	select {
	case err := <-done:
		return prompt, err
	case <-time.After(time.Until(deadline)):
		const message = "the deadline has passed while standard input was still open; nothing was sent"
		return messages.Prompt{}, &messages.Error{Code: messages.CodeDeadlineExceeded, Message: message}
	}
}

// readPrompt returns the prompt with its images. It checks all of them, so that a bad one is refused
// before a conversation is opened.
func (c *Command) readPrompt() (messages.Prompt, error) {
	attached, err := ReadImages(c.Image)
	if err != nil {
		return messages.Prompt{}, err
	}

	// If the prompt is given as arguments, standard input is read only with --stdin. Otherwise fx
	// would swallow the input of a shell loop that runs it once for each line.
	var input io.Reader
	if c.Stdin || (len(c.Words) == 0 && !isTerminal(os.Stdin)) {
		input = os.Stdin
	}

	prompt := messages.Prompt{Images: attached}
	prompt.Text, err = promptText(c.Words, input)
	return prompt, err
}

// ReadImages reads and checks the files of --image.
func ReadImages(paths []string) ([]messages.Image, error) {
	var attached []messages.Image
	for _, path := range paths {
		// The path is also the image's name in the prompt and in errors.
		image, err := images.Read(tools.LocalWorkspace(config.Paths{}, os.Getenv), path, path)
		if err != nil {
			return nil, err
		}
		attached = append(attached, image)
	}
	return attached, nil
}

// promptText joins the words and the input, which may be nil, with a blank line.
func promptText(words []string, input io.Reader) (string, error) {
	prompt := strings.Join(words, " ")

	if input != nil {
		piped, err := ReadInput(input)
		if err != nil {
			return "", err
		}
		if prompt != "" && piped != "" {
			prompt += "\n\n"
		}
		prompt += piped
	}

	if strings.TrimSpace(prompt) == "" {
		return "", &messages.Error{
			Code:    messages.CodeMissingPrompt,
			Message: `there is no prompt; give one, as in: fx ask "explain this project"`,
		}
	}
	return prompt, config.CheckPrompt(prompt)
}

// ReadInput returns the input without a byte order mark or surrounding white space.
func ReadInput(input io.Reader) (string, error) {
	raw, err := io.ReadAll(io.LimitReader(input, config.MaxPromptBytes+1))
	if err != nil {
		return "", &messages.Error{
			Code:    output.CodePromptInputReadFailed,
			Message: "cannot read standard input: " + err.Error(),
		}
	}

	// The size is checked before trimming, which could hide that the input was cut. CheckPrompt
	// supplies the error for a prompt that is too large.
	if len(raw) > config.MaxPromptBytes {
		return "", config.CheckPrompt(string(raw))
	}
	return strings.Trim(strings.TrimPrefix(string(raw), "\ufeff"), " \t\r\n"), nil
}

// leftInputUnread reports whether data was piped in that the prompt does not include.
func (c *Command) leftInputUnread() bool {
	onlyWords := len(c.Words) > 0 && !c.Stdin
	return onlyWords && !isTerminal(os.Stdin) && inputIsWaiting()
}

// inputIsWaiting reports whether a read of standard input would return data at once.
func inputIsWaiting() bool {
	info, err := os.Stdin.Stat()
	if err != nil {
		return false
	}
	if info.Mode().IsRegular() {
		return info.Size() > 0
	}

	// A device such as /dev/null is always ready, though it has no data.
	if info.Mode().Type() != fs.ModeNamedPipe && !isTerminal(os.Stdin) {
		return false
	}

	poll := []unix.PollFd{{Fd: int32(unix.Stdin), Events: unix.POLLIN}}
	_, err = unix.Poll(poll, 0)
	return err == nil && poll[0].Revents&unix.POLLIN != 0
}

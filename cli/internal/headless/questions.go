package headless

// This file puts questions to the user of `fx ask` at the terminal: whether a tool call may run,
// and what an MCP server wants to know.

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/fx/fx/cli/internal/accounts"
	"github.com/fx/fx/cli/internal/present"
	"github.com/fx/fx/cli/internal/present/form"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/text"
)

// user is a person who answers questions a line at a time.
type user struct {
	answers   *bufio.Scanner
	questions io.Writer
	openURL   func(url string)
}

// userAtTerminal returns the user for one request. It discards what has been typed so far, so that
// nothing can answer a question before the question is shown. At the deadline, if that is set, their input
// counts as ended.
func userAtTerminal(deadline time.Time) user {
	discarded := make([]byte, 4096)
	for inputIsWaiting() {
		n, _ := os.Stdin.Read(discarded) // A failed read returns no bytes.
		if n == 0 {
			break
		}
	}
	return user{answers: bufio.NewScanner(timedInput{deadline}), questions: os.Stderr, openURL: openInBrowser}
}

// Approve asks the person at the terminal whether a call may run. At the deadline, if that is set, the answer is no.
func Approve(request messages.ApprovalNeeded, deadline time.Time) messages.Approve {
	return userAtTerminal(deadline).approve(request)
}

// timedInput is standard input up to a deadline, or for ever if that is zero.
type timedInput struct{ deadline time.Time }

func (in timedInput) Read(buffer []byte) (int, error) {
	poll := []unix.PollFd{{Fd: int32(unix.Stdin), Events: unix.POLLIN}}

	for !in.deadline.IsZero() {
		left := time.Until(in.deadline)
		if left <= 0 {
			return 0, io.EOF
		}

		ready, err := unix.Poll(poll, int(min(left, time.Hour).Milliseconds())+1)
		if ready > 0 || err != nil && !errors.Is(err, unix.EINTR) {
			break
		}
	}
	return os.Stdin.Read(buffer)
}

func openInBrowser(url string) {
	// If there is no browser, the user still has the address from the question.
	if account, err := accounts.InCurrentFolder(); err == nil {
		account.Browse(url)
	}
}

func (u user) tell(message string) {
	_, _ = io.WriteString(u.questions, text.Printable(message)) // There is nowhere to report a failure.
}

// ask shows a question, and returns the answer without surrounding space. It returns false at the
// end of input.
func (u user) ask(question string) (string, bool) {
	u.tell(question)

	if !u.answers.Scan() {
		return "", false
	}
	return strings.TrimSpace(u.answers.Text()), true
}

// approve asks whether a call may run. Only "y" and "always", in either case, allow it.
func (u user) approve(request messages.ApprovalNeeded) messages.Approve {
	answer, _ := u.ask(approvalQuestion(request)) // The end of input is a no.

	always := strings.EqualFold(answer, "always")
	return messages.Approve{
		Call:    request.Call,
		Allowed: always || strings.EqualFold(answer, "y"),
		Always:  always,
	}
}

func approvalQuestion(request messages.ApprovalNeeded) string {
	approval := present.Approval(request)

	// The subject, such as a command, comes from the model and may have several lines. Those after
	// the first are marked, so that none can pass for one of the details that fx prints below.
	subject := strings.ReplaceAll(strings.TrimSuffix(approval.Subject, "\n"), "\n", "\n  > ")

	var question strings.Builder
	question.WriteString(request.Diff)
	fmt.Fprintf(&question, "%s: %s\n", approval.Tool, subject)
	for _, detail := range approval.Details {
		fmt.Fprintf(&question, "  %s\n", detail)
	}
	fmt.Fprintf(&question, "Type always to allow %s for the rest of this run.\n", approval.Always)
	question.WriteString("Allow? [y/N] ")
	return question.String()
}

// provide asks for what an MCP server wants: a filled-in form, or a visit to an address. The end of
// input cancels the request, and so does a form that cannot be read.
func (u user) provide(request messages.InputNeeded) messages.Provide {
	cancel := messages.Provide{Call: request.Call, Action: "cancel"}

	fields, err := form.Fields(request.Schema)
	if err != nil {
		return cancel
	}

	answer, ok := u.ask(consentQuestion(request))
	if !ok {
		return cancel
	}
	if !strings.EqualFold(answer, "y") {
		return messages.Provide{Call: request.Call, Action: "decline"}
	}

	// Waiting is set in a second request, which asks whether the user has finished at an address
	// that is already open.
	if request.URL != "" && !request.Waiting {
		u.openURL(request.URL)
	}

	values := form.Values{}
	for _, field := range fields {
		if !u.fillIn(field, values) {
			return cancel
		}
	}
	return messages.Provide{Call: request.Call, Action: "accept", Content: values.JSON()}
}

func consentQuestion(request messages.InputNeeded) string {
	opening := fmt.Sprintf("MCP server %s asks: %s\n", request.Server, request.Message)

	switch {
	case request.Waiting:
		return "Have you finished there? [y/N] "
	case request.URL != "":
		return opening + request.URL + "\nOpen it? [y/N] "
	}
	return opening + "Answer it? [y/N] "
}

// fillIn asks for a field until the answer is valid. It returns false at the end of input.
func (u user) fillIn(field form.Field, values form.Values) bool {
	for {
		answer, ok := u.ask(field.Question() + "\n> ")
		if !ok {
			return false
		}

		err := values.Take(field, answer)
		if err == nil {
			return true
		}
		u.tell(err.Error() + "\n")
	}
}

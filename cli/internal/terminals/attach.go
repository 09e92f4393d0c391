package terminals

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"golang.org/x/term"

	"github.com/fx/fx/actors/text"
	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/process"
	"github.com/fx/fx/pty/keeper"
)

// detachKeys are Ctrl+\ as it is sent plainly, and after a program has asked for
// the keyboard protocol of kitty or of xterm.
var detachKeys = []string{"\x1c", "\x1b[92;5u", "\x1b[27;5;92~"}

type attach struct {
	ID string `arg:"" help:"The terminal's id."`
}

func (c *attach) Run() error {
	t, err := find(c.ID)
	switch {
	case err != nil:
		return err
	case !t.running():
		return unattachable("%s is not running (%s); `fx terminal logs %[1]s` prints its output", t.ID, t.Status.InWords())
	case !t.TTY:
		return unattachable("%s has no terminal; `fx terminal logs %[1]s --follow` shows its output", t.ID)
	case !term.IsTerminal(syscall.Stdin) || !term.IsTerminal(syscall.Stdout):
		return unattachable("attach needs a terminal for its input and output; without one, use `fx terminal logs %s --follow`", t.ID)
	}
	if err := t.visit(); err != nil && !errors.Is(err, process.ErrEnded) {
		return err
	}
	status, err := t.host.Await(context.Background(), t.ID, process.AtOnce)
	if fmt.Println(); err == nil && status.State == process.Running {
		output.Complain("terminal", "detached; "+t.ID+" is still running")
	} else if err == nil {
		output.Complain("terminal", t.ID+" "+status.InWords())
	}
	return err
}

func unattachable(format string, arguments ...any) error {
	return &messages.Error{Code: "NotAttachable", Message: fmt.Sprintf(format, arguments...)}
}

func windowSize() keeper.Size {
	columns, rows, err := term.GetSize(syscall.Stdout)
	if err != nil || columns == 0 || rows == 0 {
		return keeper.Size{Columns: 80, Rows: 24}
	}
	return keeper.Size{Columns: columns, Rows: rows}
}

// visit joins the person's terminal to the program's until one of them leaves.
func (t terminal) visit() error {
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGWINCH, syscall.SIGTERM, syscall.SIGINT, syscall.SIGQUIT)
	defer signal.Stop(signals)
	size := windowSize()
	attachment, err := t.host.Attach(context.Background(), t.ID, size)
	if err != nil {
		return err
	}
	defer attachment.Close()
	before, err := term.MakeRaw(syscall.Stdin)
	if err != nil {
		return err
	}
	defer func() { _ = term.Restore(syscall.Stdin, before) }()
	// The blank lines push the person's own screen into their scrollback.
	fmt.Printf("[attached to %s; Ctrl+\\ detaches]\r%s", text.Line(t.Command, 60), strings.Repeat("\n", size.Rows))
	go forwardKeys(attachment)
	go func() {
		for arrived := range signals {
			if arrived == syscall.SIGWINCH {
				attachment.Resize(windowSize())
			} else {
				attachment.Detach()
			}
		}
	}()
	if _, err = io.Copy(os.Stdout, attachment); errors.Is(err, syscall.ECONNRESET) {
		return nil // the program ended while keys were on their way
	}
	return err
}

func forwardKeys(attachment *keeper.Attachment) {
	defer attachment.Detach()
	buffer := make([]byte, 4096)
	for {
		n, err := os.Stdin.Read(buffer)
		keys, leaving := buffer[:n], err != nil
		for _, key := range detachKeys {
			if before, _, found := bytes.Cut(keys, []byte(key)); found {
				keys, leaving = before, true
			}
		}
		if attachment.Type(keys); leaving {
			return
		}
	}
}

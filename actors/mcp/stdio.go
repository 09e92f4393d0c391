package mcp

// This file connects to a local server, which is a program that exchanges one JSON message a line
// on its standard input and output. "The SDK" is the MCP library for Go, which reads those messages.

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fx/fx/messages/text"
)

const (
	maxDiagnosticBytes = 2 << 10

	// drainTimeout is how long the output of a program that has exited is still read. Its end cannot
	// be awaited, because a child of the program may hold the pipe open.
	drainTimeout = 200 * time.Millisecond
)

var errExited = errors.New("its program has ended")

// A program is the process of a local server.
type program struct {
	// stop ends the process if it still runs, and says how it has ended.
	stop func() string
	// diagnostics has the last of its standard error, and of any output that was not a message.
	diagnostics *tailBuffer
}

// describeExit stops the program, and returns what to add to the report of a failure.
func (p *program) describeExit() string {
	description := " (" + p.stop() + ")"
	if printed := p.diagnostics.String(); printed != "" {
		description += ". It printed: " + printed
	}
	return description
}

// startProgram starts the server's program, which then ends together with the connection.
func (c *connection) startProgram() (sdk.Transport, error) {
	if c.dialer.Launch == nil {
		return nil, errors.New("no program can be started here")
	}

	var variables []string
	for name, value := range c.server.Environment {
		variables = append(variables, name+"="+value)
	}

	diagnostics := &tailBuffer{}
	piped, err := c.dialer.Launch(c.server.Command, variables, diagnostics)
	if err != nil {
		return nil, err
	}
	c.program = &program{stop: piped.Stop, diagnostics: diagnostics}

	reader, writer := io.Pipe()
	go func() {
		c.end(c.forwardMessages(piped.Output, writer))
		_ = writer.Close() // It cannot fail.
	}()

	go func() {
		select {
		case <-piped.Exited:
			time.AfterFunc(drainTimeout, func() { c.end(errExited) })
		case <-c.life.Done():
			// Nothing else ends a write to a program that does not read.
			piped.Stop()
		}
	}()

	return &sdk.IOTransport{Reader: reader, Writer: piped.Input, MaxLineLength: sdkMessageBytes}, nil
}

// forwardMessages copies a program's messages to the SDK, and returns why there are no more. Any
// other line, such as a banner, would make the SDK end the connection. It is kept as a diagnostic.
func (c *connection) forwardMessages(output io.Reader, toSDK io.Writer) error {
	lines := bufio.NewScanner(output)
	lines.Buffer(nil, maxMessageBytes)

	for lines.Scan() {
		// Some programs start their output with a byte order mark.
		line := bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff"))
		line = slices.Concat(bytes.TrimSpace(line), []byte("\n"))

		if !isMessage(line) {
			_, _ = c.program.diagnostics.Write(line) // It cannot fail.
			continue
		}

		if changed := c.inspect(line); changed != nil {
			line = slices.Concat(changed, []byte("\n"))
		}
		if _, err := toSDK.Write(line); err != nil {
			return errEnded
		}
	}

	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return errTooLarge
	}
	return errExited
}

// isMessage reports whether a line is a JSON-RPC message, or a batch of them.
func isMessage(line []byte) bool {
	_, err := jsonrpc.DecodeMessage(line)
	return err == nil || bytes.HasPrefix(line, []byte(`[{"jsonrpc"`))
}

// tailBuffer keeps the last maxDiagnosticBytes that are written to it. Any goroutine may use it.
type tailBuffer struct {
	mu   sync.Mutex
	tail string
}

func (b *tailBuffer) Write(more []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()

	b.tail = text.Tail(b.tail+string(more), maxDiagnosticBytes)
	return len(more), nil
}

func (b *tailBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()

	return strings.TrimSpace(b.tail)
}

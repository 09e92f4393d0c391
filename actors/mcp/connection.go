package mcp

// This file opens and closes the link to one MCP server, and words its failures so that they reveal
// no secret. The protocol itself is left to the MCP library for Go, here called the SDK.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fx/fx/actors/model"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/mcpdata"
	"github.com/fx/fx/messages/text"
)

const (
	maxMessageBytes = 16 << 20
	// sdkMessageBytes is the SDK's own limit. It is higher than maxMessageBytes, so that fx's check
	// fails first and gives the clearer error.
	sdkMessageBytes = 2 * maxMessageBytes

	// closeTimeout is how long a remote server gets to hear that the connection is over.
	closeTimeout = 500 * time.Millisecond
)

var (
	errEnded    = errors.New("the connection has ended")
	errTooLarge = errors.New("it sent a message of over 16 MiB, which is the limit")
)

// A connection is one link to a server. Once it is open, any goroutine may use it.
type connection struct {
	dialer  *Dialer
	server  config.Server
	options dialOptions
	client  *sdk.ClientSession

	// life is cancelled, by a call of end, when the connection is of no more use. Its cause is the
	// error that was passed in the first such call.
	life context.Context
	end  context.CancelCauseFunc

	// At most one of these is set: program for a local server, and remote for one reached by HTTP.
	program *program
	remote  *remoteTransport

	// tools is the last list that was read in full, and toolsStale says that it must be read again.
	tools      atomic.Pointer[[]mcpdata.Tool]
	toolsStale atomic.Bool
	// toolsExpireMS is the Unix time at which the list becomes stale, or 0 if the server has set none.
	toolsExpireMS atomic.Int64
	// unauthorized says that the server has refused the latest request's credentials.
	unauthorized atomic.Bool

	// rawResults keeps structured results as the server wrote them, and operations lists the requests
	// that are in flight.
	rawResults rawResults
	operations operationList
}

func newConnection(ctx context.Context, dialer *Dialer, server config.Server, options dialOptions) *connection {
	c := &connection{dialer: dialer, server: server, options: options}
	c.life, c.end = context.WithCancelCause(ctx)
	c.tools.Store(&[]mcpdata.Tool{})
	return c
}

// open does the handshake, in which it offers a version of the protocol, and lists the tools. The
// connection must be closed even if that fails.
func (c *connection) open(version string) error {
	// Only a sign-in sets authorize. It has no deadline, because it waits for a person.
	if c.options.authorize == nil {
		timeout := c.server.StartupTimeout
		timer := time.AfterFunc(timeout, func() {
			const format = "it was not ready within %s; raise its startup_timeout_ms if it needs longer"
			c.end(fmt.Errorf(format, timeout))
		})
		defer timer.Stop()
	}

	transport, err := c.startTransport()
	if err != nil {
		return err
	}

	client := sdk.NewClient(&sdk.Implementation{Name: model.App, Version: c.dialer.Version}, c.clientOptions())
	client.AddReceivingMiddleware(recoverPanics)
	client.AddSendingMiddleware(recoverPanics, restoreCursor)

	c.client, err = client.Connect(c.life, transport, &sdk.ClientSessionOptions{ProtocolVersion: version})
	if err != nil {
		return err
	}
	if err := c.refreshTools(c.life); err != nil {
		return err
	}

	go func() {
		_ = c.client.Wait() // If the transport knew a better cause, it has already called end.
		c.end(errEnded)
	}()
	return nil
}

func (c *connection) startTransport() (sdk.Transport, error) {
	if c.server.Transport == config.Stdio {
		return c.startProgram()
	}

	c.remote = newRemoteTransport(c)
	client := &http.Client{Transport: c.remote}
	endpoint := c.server.URL

	if c.server.Transport == config.SSE {
		return &sdk.SSEClientTransport{Endpoint: endpoint, HTTPClient: client, MaxEventSize: sdkMessageBytes}, nil
	}
	return &sdk.StreamableClientTransport{Endpoint: endpoint, HTTPClient: client, MaxEventSize: sdkMessageBytes}, nil
}

func (c *connection) clientOptions() *sdk.ClientOptions {
	options := &sdk.ClientOptions{
		Capabilities:                &sdk.ClientCapabilities{},
		ProgressNotificationHandler: c.onProgress,
		ElicitationCompleteHandler:  c.onVisitComplete,
		ToolListChangedHandler:      func(context.Context, *sdk.ToolListChangedRequest) { c.toolsStale.Store(true) },

		// The SDK drops its cached copy of a list only if there is a handler for its change.
		PromptListChangedHandler:   func(context.Context, *sdk.PromptListChangedRequest) {},
		ResourceListChangedHandler: func(context.Context, *sdk.ResourceListChangedRequest) {},
	}

	options.Capabilities.Elicitation = elicitationCapabilities(c.dialer.Inputs)
	if options.Capabilities.Elicitation != nil {
		options.ElicitationHandler = c.onElicit
	}
	return options
}

// recoverPanics keeps a malformed message from ending fx on one of the SDK's goroutines, which no
// actor supervises.
func recoverPanics(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (result sdk.Result, err error) {
		defer func() {
			if recover() != nil {
				err = errors.New("a message of " + method + " is malformed")
			}
		}()
		return next(ctx, method, request)
	}
}

// inspect sees each message on its way to the SDK. It returns the message that the SDK is to get instead,
// or nil if it needs no change.
func (c *connection) inspect(message []byte) []byte {
	c.rawResults.remember(message)

	// No result has both content and a cursor.
	if changed := withKnownItems(message); changed != nil {
		return changed
	}
	return withVisibleCursor(message)
}

func (c *connection) hasEnded() bool { return c.life.Err() != nil }

// close ends the connection, and releases its program or its HTTP requests. It blocks.
func (c *connection) close() {
	c.end(errEnded)

	if c.program != nil {
		c.program.stop()
	}
	if c.remote != nil {
		timer := time.AfterFunc(closeTimeout, c.remote.abortRequests)
		defer timer.Stop()
		defer c.remote.abortRequests()
	}
	if c.client != nil {
		_ = c.client.Close() // The connection is over either way.
	}
}

func (c *connection) status() mcpdata.Status {
	if c.unauthorized.Load() {
		return failedStatus(c.server, needsAuthError(c.server))
	}
	return mcpdata.Status{Server: c.server, State: mcpdata.Ready, Tools: *c.tools.Load()}
}

func failedStatus(server config.Server, err error) mcpdata.Status {
	state := mcpdata.Failed
	if errors.Is(err, ErrNeedsAuth) {
		state = mcpdata.NeedsAuth
	}
	return mcpdata.Status{Server: server, State: state, Problem: err.Error()}
}

// explainEnd explains why a connection has ended.
func (c *connection) explainEnd() error { return c.explain(context.Cause(c.life)) }

// explain turns a failure into an error that a person or a model may see. It may block.
func (c *connection) explain(err error) error {
	if errors.Is(err, ErrNeedsAuth) {
		return needsAuthError(c.server)
	}

	message := describeFailure(err)
	if c.program != nil && c.hasEnded() {
		message += c.program.describeExit()
	}
	return fmt.Errorf("MCP server %s: %s", c.server.Name, redact(message, c.secrets()))
}

// describeFailure leaves out the host that an error of the network names.
func describeFailure(err error) string {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return "it cannot be reached: " + lookup.Err
	}
	if dial, ok := errors.AsType[*net.OpError](err); ok {
		return "it cannot be reached: " + dial.Err.Error()
	}
	return err.Error()
}

// secrets returns every value that the server has been given, and so might repeat.
func (c *connection) secrets() text.Secrets {
	secrets := text.Secrets(slices.Clone(c.server.Secrets))
	for _, values := range []map[string]string{c.server.Environment, c.server.Headers} {
		for _, value := range values {
			secrets = append(secrets, strings.TrimPrefix(value, "Bearer "))
		}
	}

	if c.server.Login != "" {
		login, _ := c.dialer.Logins.Get(c.server) // A login that cannot be read was not sent.
		secrets = append(secrets, login.AccessToken, login.RefreshToken)
	}
	return secrets
}

var urlPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[a-z]+://[^\s"]+`) })

// redact makes a message one short line without secrets. URLs go too, since they may hold a key.
func redact(message string, secrets text.Secrets) string {
	const (
		excerptBytes = 1200
		lineBytes    = 1300 // This is higher, so that the excerpt is not cut a second time.
	)

	message = urlPattern().ReplaceAllString(secrets.Mask(message), "[address]")
	message = cmp.Or(message, "it failed")
	return text.Line(text.Shorten(message, excerptBytes), lineBytes)
}

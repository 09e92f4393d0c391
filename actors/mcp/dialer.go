package mcp

// This file makes connections to MCP servers, and chooses the version of the protocol for each.

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fx/fx/actors"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/mcpdata"
	"github.com/fx/fx/messages/process"
)

// These are the versions of the protocol that fx may offer to a server.
const (
	defaultVersion = "2025-11-25"
	// sseVersion is the last one with the old transport of server-sent events.
	sseVersion = "2024-11-05"
	// statelessVersion has no session, and opens with another request than the earlier ones.
	statelessVersion = "2026-07-28"
)

// Dialer holds what it takes to connect to a server.
type Dialer struct {
	// Launch starts the program of a local server. It is nil where no program can run.
	Launch func(words, variables []string, stderr io.Writer) (*process.Piped, error)
	// Transport reaches the servers that the user has configured.
	Transport http.RoundTripper
	// Public reaches only the public internet. It is for addresses that a server has chosen.
	Public http.RoundTripper
	Logins Logins
	// Version is the version of fx.
	Version string
	// Inputs are the kinds of input that a person can give: "form" and "url". If it is nil, nobody
	// is there, and a call that needs input fails with [InputRequired].
	Inputs []string
}

// Logins stores the results of sign-ins. Its methods may block.
type Logins interface {
	Get(server config.Server) (config.Login, error)
	// Change lets a function edit a login while no other process can. The edit is saved even if
	// the function returns an error.
	Change(server config.Server, change func(*config.Login) error) error
	// Remove returns the logins that had a token. There are two if the original fx had one as well.
	Remove(server config.Server) ([]config.Login, error)
}

// dialOptions say on whose behalf a connection is made.
type dialOptions struct {
	// hub passes the server's questions to a person. It is unset outside a conversation.
	hub actors.Ref[hubMessage]
	// authorize is set during a sign-in. It is given each response that refuses a request, and the
	// request is sent again if it returns nil.
	authorize func(refusal *http.Response) error
}

// Probe connects to a server to learn its status, and closes the connection.
func (d *Dialer) Probe(ctx context.Context, server config.Server) mcpdata.Status {
	if !server.Usable() {
		// The status says whether the server is unapproved, disabled or misconfigured.
		return mcpdata.Unstarted(server)
	}

	conn, err := d.connect(ctx, server, dialOptions{})
	if err != nil {
		return failedStatus(server, err)
	}
	defer conn.close()

	return conn.status()
}

// connect returns a connection whose tools have been listed. It lasts at most as long as ctx.
//
// It offers the default version first, because some older servers never answer the opening request
// of the stateless one. A server that has only the stateless version says so, and gets a second
// connection.
func (d *Dialer) connect(ctx context.Context, server config.Server, options dialOptions) (*connection, error) {
	version := firstVersion(server)
	for {
		conn := newConnection(ctx, d, server, options)
		err := conn.open(version)
		if err == nil {
			return conn, nil
		}

		// Outside a sign-in, a refusal of the credentials is the cause, whatever error it led to.
		// During one, the error of the sign-in says more.
		if conn.unauthorized.Load() && options.authorize == nil {
			err = ErrNeedsAuth
		}
		conn.end(err)
		conn.close()

		if version != defaultVersion || !refusesVersion(err) {
			return nil, conn.explainEnd()
		}
		version = statelessVersion
	}
}

// firstVersion returns the version to offer first. The user can choose the stateless one with a
// variable in the server's settings.
func firstVersion(server config.Server) string {
	switch {
	case server.Transport == config.SSE:
		return sseVersion
	case strings.TrimSpace(server.Environment["FX_MCP_PROTOCOL_VERSION"]) == statelessVersion:
		return statelessVersion
	}
	return defaultVersion
}

func refusesVersion(err error) bool {
	refusal, ok := errors.AsType[*jsonrpc.Error](err)
	return ok && refusal.Code == sdk.CodeUnsupportedProtocolVersion
}

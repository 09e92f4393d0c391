package mcp

// This file lists and calls the tools of a server. A tool has two names: the "remote" one that its
// server uses, and the one that the model sees, such as mcp_github_search. record.Selected has both.

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fx/fx/messages/mcpdata"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/messages/wire"
)

// A description that is over its limit is cut. A tool that is over any other limit is left out.
const (
	maxTools            = 2048
	maxRemoteNameBytes  = 256
	maxDescriptionBytes = 64 << 10
	maxSchemaBytes      = 256 << 10
	maxSchemaDepth      = 64
	maxSchemaNodes      = 4096
)

// maxListAge keeps a huge ttlMs from overflowing.
const maxListAge = 365 * 24 * time.Hour

var errReloaded = errors.New(
	"the MCP servers were reloaded while this call waited, so it did not run; make it again")

// Listing is the tools of a server, under the names that the model uses.
type Listing struct {
	Tools []record.Selected
	// Instructions are what the server says about itself. They are not trusted.
	Instructions string
}

// List returns a server's tools, and connects to it if need be. A remote server that has failed is
// tried again only if retryFailed is set.
func (h Hub) List(ctx context.Context, server string, retryFailed bool) (Listing, error) {
	conn, err := h.connection(ctx, server, retryFailed)
	if err != nil {
		return Listing{}, err
	}
	return conn.listing(ctx, &h.config.Names), nil
}

// Call calls a tool once. Generation is what [Hub.Generation] returned before the call was reviewed.
// If the servers have been swapped since, the call does not run, because another server might get it.
// Call also returns the tool as its server describes it now.
func (h Hub) Call(
	ctx context.Context, caller Caller, tool record.Selected, arguments string, generation int,
) (mcpdata.Content, record.Selected, error) {
	conn, err := h.connection(ctx, tool.Server, retryIfFailed)
	if err != nil {
		return mcpdata.Content{}, tool, err
	}

	tools := conn.listing(ctx, &h.config.Names).Tools
	i := slices.IndexFunc(tools, func(listed record.Selected) bool { return listed.Remote == tool.Remote })
	if i < 0 {
		return mcpdata.Content{}, tool, fmt.Errorf("MCP server %s no longer has this tool", tool.Server)
	}
	if h.Generation() != generation {
		return mcpdata.Content{}, tool, errReloaded
	}

	content, err := conn.callTool(ctx, caller, tool.Remote, arguments)
	if err != nil {
		return mcpdata.Content{}, tool, err
	}
	return content, tools[i], nil
}

func (c *connection) callTool(ctx context.Context, caller Caller, name, arguments string) (mcpdata.Content, error) {
	var result *sdk.CallToolResult
	err := c.run(ctx, caller, func(ctx context.Context) error {
		params := &sdk.CallToolParams{Name: name, Arguments: json.RawMessage(arguments)}
		params.SetProgressToken(string(caller.Call))

		var err error
		result, err = c.client.CallTool(ctx, params)
		return err
	})
	if err != nil {
		return mcpdata.Content{}, err
	}
	return contentOf(result, &c.rawResults), nil
}

// listing reads the tools again if they have changed or expired, and gives them their names.
func (c *connection) listing(ctx context.Context, names *Names) Listing {
	expiry := c.toolsExpireMS.Load()
	hasExpired := expiry != 0 && time.Now().UnixMilli() >= expiry
	if c.toolsStale.Load() || hasExpired {
		ctx, cancel := context.WithTimeout(ctx, c.server.OperationTimeout)
		defer cancel()
		_ = c.refreshTools(ctx) // After a failure, the last good list stands.
	}

	listing := Listing{Instructions: c.client.InitializeResult().Instructions}
	for _, tool := range *c.tools.Load() {
		name := names.assign(c.server.Name, tool.Name)
		listing.Tools = append(listing.Tools, record.Selected{
			Tool:   record.Tool{Name: name, Description: tool.Description, Schema: tool.Schema},
			Server: c.server.Name,
			Remote: tool.Name,
		})
	}
	return listing
}

// refreshTools reads the server's tools. If that fails, the old list stays, and stays stale.
func (c *connection) refreshTools(ctx context.Context) error {
	// This comes first, so that a change during the listing is not missed.
	c.toolsStale.Store(false)
	if !mayHaveTools(c.client.InitializeResult().Capabilities) {
		return nil
	}

	// The list expires with the first of its pages to do so.
	var expiry int64
	listed, err := collectPages(maxTools, func(cursor string) ([]*sdk.Tool, string, error) {
		page, err := c.client.ListTools(ctx, &sdk.ListToolsParams{Cursor: cursor})
		if err != nil {
			return nil, "", err
		}

		if expires(page.TTLMs, c.client.InitializeResult()) {
			pageExpiry := time.Now().UnixMilli() + min(int64(page.TTLMs), maxListAge.Milliseconds())
			expiry = min(cmp.Or(expiry, pageExpiry), pageExpiry)
		}
		return page.Tools, page.NextCursor, nil
	})
	if err != nil {
		c.toolsStale.Store(true)
		return err
	}

	tools := usableTools(listed)
	c.tools.Store(&tools)
	c.toolsExpireMS.Store(expiry)
	return nil
}

// expires reports whether a page of tools goes stale after its ttlMs. A time of 0 means at once, but the SDK
// also gives 0 for none, and servers' libraries send it by default. So it counts only in the version of MCP
// that demands a time, and only from a server that has no other way to tell of a change.
func expires(ttlMS int, server *sdk.InitializeResult) bool {
	declared := server.Capabilities
	announcesChanges := declared != nil && declared.Tools != nil && declared.Tools.ListChanged
	return ttlMS > 0 || server.ProtocolVersion == statelessVersion && !announcesChanges
}

// mayHaveTools is false only for a server that declares resources or prompts, and no tools. One that
// declares nothing may have forgotten to.
func mayHaveTools(declared *sdk.ServerCapabilities) bool {
	if declared == nil || declared.Tools != nil {
		return true
	}
	return declared.Resources == nil && declared.Prompts == nil
}

// usableTools drops the tools that a model cannot be offered, and all but the first of one name.
func usableTools(listed []*sdk.Tool) []mcpdata.Tool {
	tools := []mcpdata.Tool{}
	seen := map[string]bool{}

	for _, tool := range listed {
		if tool.Name == "" || len(tool.Name) > maxRemoteNameBytes || seen[tool.Name] {
			continue
		}
		schema := objectSchema(tool.InputSchema)
		if schema == nil {
			continue
		}

		seen[tool.Name] = true
		description := text.Prefix(tool.Description, maxDescriptionBytes)
		tools = append(tools, mcpdata.Tool{Name: tool.Name, Description: description, Schema: schema})
	}
	return tools
}

// objectSchema encodes a tool's schema. It returns nil for one that does not describe an object,
// or that is over the limits.
func objectSchema(schema any) []byte {
	root, ok := schema.(map[string]any)
	if !ok {
		return nil
	}

	describesObject := root["type"] == nil || root["type"] == "object"
	if !describesObject || countNodes(root, 0) > maxSchemaNodes {
		return nil
	}

	// Some providers need both of these keys.
	root = maps.Clone(root)
	root["type"] = "object"
	if root["properties"] == nil {
		root["properties"] = struct{}{}
	}

	encoded := wire.Marshal(root)
	if len(encoded) > maxSchemaBytes {
		return nil
	}
	return encoded
}

// countNodes counts the values in decoded JSON. One that is nested too deeply counts as too many.
func countNodes(value any, depth int) int {
	if depth > maxSchemaDepth {
		return maxSchemaNodes
	}

	count := 1
	switch value := value.(type) {
	case map[string]any:
		for _, inner := range value {
			count += countNodes(inner, depth+1)
		}
	case []any:
		for _, inner := range value {
			count += countNodes(inner, depth+1)
		}
	}
	return count
}

package mcp

// This file reads a list that a server sends in pages.
//
// In MCP only a missing cursor ends a list, and "" is a cursor like any other. The MCP library (the SDK)
// cannot tell the two apart, so between the wire and the SDK the empty cursor is spelled emptyCursor.

import (
	"bytes"
	"context"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fx/fx/messages/wire"
)

const (
	maxPages    = 64
	emptyCursor = "fx-go:empty-cursor"
)

// collectPages returns the first maxItems of a list. The function fetch returns the page at a cursor,
// and the next cursor. The list ends at a cursor that has been seen before. The SDK's "", which marks
// the last page, is one of those because the list also starts with it. The same check stops a server
// that loops.
func collectPages[T any](maxItems int, fetch func(cursor string) ([]T, string, error)) ([]T, error) {
	var (
		all       []T
		firstPage []T
		seen      []string
		cursor    string
	)

	for len(seen) < maxPages && len(all) < maxItems && !slices.Contains(seen, cursor) {
		items, next, err := fetch(cursor)

		// Some servers mean the end by an empty cursor. They refuse it, or start their list again.
		if cursor == emptyCursor && (err != nil || reflect.DeepEqual(items, firstPage)) {
			return firstN(all, maxItems), nil //nolint:nilerr // The refusal only marks the end.
		}
		if err != nil {
			return nil, err
		}

		if cursor == "" {
			firstPage = items
		}
		all = append(all, items...)
		seen = append(seen, cursor)
		cursor = next
	}
	return firstN(all, maxItems), nil
}

// firstN returns at most n items.
func firstN[T any](items []T, n int) []T { return items[:min(len(items), n)] }

// withVisibleCursor returns a server's message with emptyCursor in place of an empty one. It returns nil
// if the message needs no change.
func withVisibleCursor(message []byte) []byte {
	if !bytes.Contains(message, []byte(`"nextCursor"`)) {
		return nil
	}

	return changeMember(message, "result", func(result jsontext.Value) jsontext.Value {
		return changeMember(result, "nextCursor", replaceString("", emptyCursor))
	})
}

// restoreCursor turns emptyCursor back into "" in the request for a page.
func restoreCursor(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		session, fromClient := request.GetSession().(*sdk.ClientSession)
		if !fromClient || !strings.HasSuffix(method, "/list") {
			return next(ctx, method, request)
		}

		params := request.GetParams()
		if encoded := changeMember(encodeSDK(params), "cursor", replaceString(emptyCursor, "")); encoded != nil {
			request = &sdk.ClientRequest[encodedParams]{Session: session, Params: encodedParams{params, encoded}}
		}
		return next(ctx, method, request)
	}
}

// encodedParams are parameters whose JSON is not the one that the SDK would write.
type encodedParams struct {
	sdk.Params
	encoded jsontext.Value
}

// MarshalJSON implements json.Marshaler.
func (p encodedParams) MarshalJSON() ([]byte, error) { return p.encoded, nil }

// replaceString returns a change of one string, which leaves every other value as it is.
func replaceString(old, replacement string) changeFunc {
	return func(value jsontext.Value) jsontext.Value {
		if !bytes.Equal(value, wire.Marshal(old)) {
			return nil
		}
		return wire.Marshal(replacement)
	}
}

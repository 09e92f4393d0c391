package mcp

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fx/fx/messages/config"
)

// connectToLister connects to a server that answers on event streams whose lines end in lineEnd. The
// function list returns the members of its page of tools at a cursor, which is nil for the first page.
func connectToLister(t *testing.T, lineEnd string, list func(cursor *string) string) *connection {
	t.Helper()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			ID     json.RawMessage
			Method string
			Params struct{ Cursor *string }
		}
		if json.NewDecoder(r.Body).Decode(&request) != nil {
			w.WriteHeader(http.StatusMethodNotAllowed)
			return
		}

		var result string
		switch request.Method {
		case "initialize":
			result = `"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"s"}`
		case "tools/list":
			result = list(request.Params.Cursor)
		default:
			w.WriteHeader(http.StatusAccepted)
			return
		}

		event := fmt.Sprintf("event: message\ndata: {\"jsonrpc\":\"2.0\",\ndata: \"id\":%s,\"result\":{%s}}\n\n",
			request.ID, result)
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, strings.ReplaceAll(event, "\n", lineEnd)) // A failed write fails the connection.
	}))
	t.Cleanup(site.Close)

	server := config.NewServer("s", config.FromHost)
	server.Transport = config.HTTP
	server.URL = site.URL

	dialer := &Dialer{Transport: site.Client().Transport}
	conn, err := dialer.connect(t.Context(), server, dialOptions{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.close)
	return conn
}

func pageWith(tool string) string { return `"tools":[{"name":"` + tool + `","inputSchema":{}}]` }

func expectTools(t *testing.T, conn *connection, want ...string) {
	t.Helper()
	var got []string
	for _, tool := range conn.listing(t.Context(), new(Names)).Tools {
		got = append(got, tool.Remote)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got the tools %q, want %q", got, want)
	}
}

func TestAnEventsLinesMayEndInAnyWay(t *testing.T) {
	for _, lineEnd := range []string{"\n", "\r\n", "\r"} {
		conn := connectToLister(t, lineEnd, func(*string) string { return pageWith("a") })
		expectTools(t, conn, "a")
	}

	// A CR and its LF may arrive apart.
	got, err := io.ReadAll(&newlineReader{source: iotest.OneByteReader(strings.NewReader("a\r\nb\r\r\n\nc"))})
	if err != nil || string(got) != "a\nb\n\n\nc" {
		t.Errorf("got %q and %v", got, err)
	}
}

func TestThePageAtAnEmptyCursorIsFetchedOnce(t *testing.T) {
	var requests atomic.Int32
	conn := connectToLister(t, "\n", func(cursor *string) string {
		requests.Add(1)
		if cursor == nil {
			return pageWith("first") + `,"nextCursor":""`
		}
		return pageWith("second"+*cursor) + `,"nextCursor":""`
	})

	expectTools(t, conn, "first", "second")
	if requests.Load() != 2 {
		t.Errorf("the server got %d requests for its list, want 2", requests.Load())
	}
}

func TestToolsAreListedAgainWhenTheirTimeIsUp(t *testing.T) {
	var requests atomic.Int32
	conn := connectToLister(t, "\n", func(*string) string {
		return pageWith(fmt.Sprint("v", requests.Add(1))) + `,"ttlMs":3600000`
	})
	expectTools(t, conn, "v1")

	// An hour passes.
	conn.toolsExpireMS.Add(-time.Hour.Milliseconds())
	expectTools(t, conn, "v2")
	expectTools(t, conn, "v2")
}

func TestATimeOfZeroExpiresAListWhoseChangesAreNotAnnounced(t *testing.T) {
	announcing := &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{ListChanged: true}}

	for server, want := range map[*sdk.InitializeResult]bool{
		{ProtocolVersion: statelessVersion}:                           true,
		{ProtocolVersion: statelessVersion, Capabilities: announcing}: false,
		{ProtocolVersion: "2025-11-25"}:                               false,
	} {
		if expires(0, server) != want {
			t.Errorf("%+v: want %v", server, want)
		}
	}
}

func TestAFormThatAsksForASecretIsRefused(t *testing.T) {
	tests := map[string]bool{
		`"accessToken":{"type":"string"}`:                   true,
		`"GITHUB_API_KEY":{"type":"string"}`:                true,
		`"value":{"type":"string","title":"Your password"}`: true,
		`"DBPassword":{"type":"string"}`:                    true,
		`"AWSSecretKey":{"type":"string"}`:                  true,
		`"pin":{"type":"integer"}`:                          true,
		`"maxTokens":{"type":"integer"}`:                    false,
		`"token_name":{"type":"string"}`:                    false,
		`"shipping":{"type":"string","title":"Secretary"}`:  false,
		`"rotateSecret":{"type":"boolean"}`:                 false,
		`"credential":{"type":"string","enum":["a","b"]}`:   false,
	}
	for field, want := range tests {
		// Nobody is there to ask, so a form that may be shown is kept for the call's result.
		conn := &connection{dialer: &Dialer{}}
		op := &operation{unanswered: map[string]*sdk.ElicitParams{}}
		form := &sdk.ElicitParams{RequestedSchema: map[string]json.RawMessage{"properties": []byte("{" + field + "}")}}

		_, err := conn.ask(t.Context(), op, form, firstAsking)
		if refused := err != nil && len(op.unanswered) == 0; refused != want {
			t.Errorf("%s: got %v", field, err)
		}
	}
}

package acp

import (
	"errors"
	"strings"
	"testing"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/wire"
)

func TestABadLineIsRefusedAndTheNextIsRead(t *testing.T) {
	const (
		notRPC   = `"error":{"code":-32600,"message":"the line is not one JSON-RPC message"}`
		noMethod = `"error":{"code":-32600,"message":"the message has no method"}`
		tooLong  = `"error":{"code":-32602,"message":"a message may have 8 MiB"}`
	)
	padding := strings.Repeat("x", maxLineBytes)

	for _, test := range []struct{ name, line, want string }{
		{"not JSON", `nonsense`, `"id":null,"error":{"code":-32700,"message":"the line is not JSON"}`},
		{"a batch", `[{"method":"a"}]`, `"id":null,` + notRPC},
		{"an object as the id", `{"id":{},"method":"a"}`, `"id":null,` + notRPC},
		{"no method and no id", `{}`, `"id":null,` + noMethod},
		{"no method and no result", `{"id":4}`, `"id":4,` + noMethod},
		{"too long, with the id first", `{"id":4,"method":"a","params":"` + padding + `"}`, `"id":4,` + tooLong},
		{"too long, with the id last", `{"method":"a","params":"` + padding + `","id":4}`, `"id":null,` + tooLong},
	} {
		t.Run(test.name, func(t *testing.T) {
			f := newFixture(t)

			var methods []string
			input := strings.NewReader(test.line + "\n \n" + `{"method":"next"}`)
			f.client.conn.read(input, func(m message) { methods = append(methods, m.Method) })

			f.expect(test.want)
			assertEqual(t, methods, []string{"next"})
		})
	}
}

func TestALinesEndDoesNotCountTowardsItsSize(t *testing.T) {
	const start, end = `{"method":"a","params":"`, `"}`
	line := start + strings.Repeat("x", maxLineBytes-len(start+end)) + end
	f := newFixture(t)

	handled := 0
	f.client.conn.read(strings.NewReader(line+"\r\n"+line+" \n"), func(message) { handled++ })

	assertEqual(t, handled, 1)
	f.expect(`"id":null,"error":{"code":-32602,"message":"a message may have 8 MiB"}`)
}

func TestASignInIsOfferedOnlyToAClientWithATerminal(t *testing.T) {
	for capabilities, want := range map[string][]string{
		`{}`:                                    nil,
		`{"_meta":{"terminal-auth":{"odd":1}}}`: nil,
		`{"auth":{"terminal":true}}`:            {"terminal"},
		`{"_meta":{"terminal-auth":true}}`:      {"terminal", LoginFlag},
	} {
		client, err := decodeParams[clientCapabilities](message{Params: []byte(capabilities)})
		assertEqual(t, err, nil)

		var got []string
		for _, method := range authMethods(client) {
			got = append(got, method.Type)
			if method.Meta != nil {
				got = append(got, method.Meta.Program.Args[len(method.Meta.Program.Args)-1])
			}
		}
		assertEqual(t, got, want)
	}
}

func TestAnEngineErrorKeepsItsCode(t *testing.T) {
	for _, test := range []struct {
		err  error
		want string
	}{
		{
			err:  &messages.Error{Code: messages.CodeSessionNotFound, Message: "m"},
			want: `{"code":-32602,"message":"m","data":{"code":"SessionNotFound"}}`,
		},
		{
			err:  &messages.Error{Code: messages.CodeSessionBusy, Message: "m"},
			want: `{"code":-32603,"message":"m","data":{"code":"SessionBusy"}}`,
		},
		{
			err:  errors.New("m"),
			want: `{"code":-32603,"message":"m","data":{"code":"Unexpected"}}`,
		},
	} {
		assertEqual(t, string(wire.Marshal(toRPCError(test.err))), test.want)
	}
}

func TestTheAgentDescribesItself(t *testing.T) {
	agent := describeAgent(clientCapabilities{})
	agent.Info.Version = "v"

	assertEqual(t, string(wire.Marshal(agent)),
		`{"protocolVersion":1,"authMethods":[],"agentInfo":{"name":"fx","title":"fx","version":"v"},`+
			`"agentCapabilities":{"loadSession":true,`+
			`"promptCapabilities":{"image":true,"audio":false,"embeddedContext":true},`+
			`"mcpCapabilities":{"http":true,"sse":true},`+
			`"sessionCapabilities":{"list":{},"resume":{},"close":{},"systemPrompt":{}},`+
			`"_meta":{"fx":{"steering":true}}}}`)
}

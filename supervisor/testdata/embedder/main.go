// Command embedder is a host with its own transport, journal, settings, tool and permission decisions.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"strings"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/supervisor"
)

type file string

func (f file) Load() ([]string, error) {
	content, _ := os.ReadFile(string(f))
	return strings.FieldsFunc(string(content), func(r rune) bool { return r == '\n' }), nil
}

func (f file) Append(_ int, entries []string) error {
	out, err := os.OpenFile(string(f), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = out.WriteString(strings.Join(entries, "\n") + "\n")
	return errors.Join(err, out.Sync(), out.Close())
}

type counter struct{ requests int }

func (c *counter) RoundTrip(request *http.Request) (*http.Response, error) {
	c.requests++
	return http.DefaultTransport.RoundTrip(request)
}

func main() {
	supervisor.Init()
	transport := new(counter)
	conversation, err := supervisor.Open(supervisor.Options{Host: supervisor.Host{
		Transport: transport, Journal: file("journal"),
		Settings: fmt.Appendf(nil, `{"permission_mode": "ask", "provider": "own", "models": {"own": "m"},
			"providers": {"own": {"protocol": "openai-chat-completions", "base_url": "%s/v1", "auth": {"type": "none"}}}}`, os.Args[1]),
		Tools: []supervisor.Tool{{Name: "stamp", Run: func(_ context.Context, arguments json.RawMessage) (string, error) {
			fmt.Println("stamped", string(arguments))
			return "a stamp", nil
		}}},
		Approve: func(_ context.Context, call messages.ApprovalNeeded) messages.Approve {
			return messages.Approve{Allowed: strings.Contains(call.Arguments, "yes")}
		},
	}})
	if err != nil {
		log.Fatal(err)
	}
	answer, err := conversation.Ask(context.Background(), os.Args[2])
	if err = errors.Join(err, conversation.Close()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(answer, transport.requests)
}

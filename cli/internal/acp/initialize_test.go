package acp

import (
	"testing"

	"github.com/fx/fx/messages/wire"
)

func TestACapabilityInAnyFormLetsAClientIn(t *testing.T) {
	type offers struct{ terminal, notices bool }

	for capabilities, want := range map[string]offers{
		`{"auth":{"terminal":true},"session":{"notices":{}}}`:    {true, true},
		`{"auth":{"terminal":{}},"session":{"notices":true}}`:    {},
		`{"auth":{"terminal":false},"session":{"notices":null}}`: {},
		`{"auth":true,"session":[],"_meta":7}`:                   {},
		`{"auth":null,"_meta":{"terminal-auth":true}}`:           {terminal: true},
	} {
		var client clientCapabilities
		err := wire.Unmarshal([]byte(capabilities), &client)

		got := offers{terminal: len(authMethods(client)) > 0, notices: client.takesNotices()}
		if err != nil || got != want {
			t.Errorf("%s: got %+v and %v, want %+v", capabilities, got, err, want)
		}
	}
}

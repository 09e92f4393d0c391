package wire

import (
	"os"
	"reflect"
	"regexp"
	"testing"

	"github.com/fx/fx/messages"
)

func TestEveryCommandSurvivesTheCodec(t *testing.T) {
	for _, command := range []messages.Command{
		messages.Prompt{
			ID:     "p",
			Text:   "a \"b\"\n",
			Files:  []messages.File{{Path: "f", Content: "c"}},
			Images: []messages.Image{{Name: "i", Data: []byte{0, 0xff}}},
			Paths:  []string{"/p"},
		},
		messages.Withdraw{},
		messages.Cancel{Turn: 2},
		messages.Finish{},
		messages.Compact{},
		messages.Compact{Focus: "the tests", OnlyIfShorter: true},
		messages.Prompt{Text: "a long paste", Shown: "a label"},
		messages.Approve{Call: "c", Allowed: true, Always: true},
		messages.Answer{Call: "c", Answers: []string{"a"}},
		messages.Provide{Call: "c", Action: "accept", Content: "{}"},
	} {
		got, err := DecodeCommand(EncodeCommand(command))
		if !reflect.DeepEqual(got, command) {
			t.Errorf("got %#v, %v; want %#v", got, err, command)
		}
	}
}

func TestAnUnknownOrDamagedCommandIsAnError(t *testing.T) {
	for _, line := range []string{`{"type":"later"}`, `{}`, `{"type":"prompt"`, `{"type":"cancel","turn":"x"}`} {
		if command, err := DecodeCommand([]byte(line)); err == nil {
			t.Errorf("%s is read as %#v", line, command)
		}
	}
}

func TestAnEventIsOneLineThatStartsWithItsType(t *testing.T) {
	for want, event := range map[string]messages.Event{
		`{"type":"text","turn":1,"text":"a\nb"}`: messages.Text{Turn: 1, Text: "a\nb"},
		`{"type":"idle"}`:                        messages.Idle{},
	} {
		line := EncodeEvent(event)
		if string(line) != want+"\n" || DecodeEvent(line) != event {
			t.Errorf("got %s, which is read as %#v; want %s", line, DecodeEvent(line), want)
		}
	}
}

// A new event that is missing from eventDecoders would vanish on its way to `fx watch`.
func TestEveryEventHasADecoder(t *testing.T) {
	source, err := os.ReadFile("../events.go")
	if err != nil {
		t.Fatal(err)
	}

	declared := regexp.MustCompile(`Type\(\) string +\{ return "(\w+)" \}`).FindAllSubmatch(source, -1)
	if len(declared) != len(eventDecoders) {
		t.Errorf("there are %d events and %d decoders", len(declared), len(eventDecoders))
	}
	for _, match := range declared {
		if DecodeEvent([]byte(`{"type":"`+string(match[1])+`"}`)) == nil {
			t.Errorf("%s cannot be decoded", match[1])
		}
	}
}

func TestAnUnknownOrDamagedEventIsSkipped(t *testing.T) {
	for _, line := range []string{`{"type":"later"}`, `{"type":"text"`, `{"type":"text","turn":"x"}`, ``} {
		if event := DecodeEvent([]byte(line)); event != nil {
			t.Errorf("%s is read as %#v", line, event)
		}
	}
}

package keys

import (
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

// decodeInPieces feeds input to a new decoder, and lets the rest expire.
func decodeInPieces(t *testing.T, input []byte, size int) []Key {
	t.Helper()

	var decoder Decoder
	var keys []Key
	for piece := range slices.Chunk(input, size) {
		keys = append(keys, decoder.Feed(piece)...)
	}
	keys = append(keys, decoder.Expire()...)

	if decoder.Timeout() != 0 {
		t.Fatalf("after %q in pieces of %d, the decoder still waits for input", input, size)
	}
	return keys
}

// describe writes typed text as it is, a paste in angle brackets, and any other key by its name.
func describe(keys []Key) string {
	var out strings.Builder
	for _, key := range keys {
		switch key.Name {
		case Typed:
			out.WriteString(key.Text)
		case Pasted:
			out.WriteString(" <" + key.Text + ">")
		default:
			out.WriteString(" " + key.Name)
		}
	}
	return strings.TrimSpace(out.String())
}

func TestKeysDoNotDependOnHowTheyArrive(t *testing.T) {
	tests := []struct{ name, input, want string }{
		{"text and control keys", "a日\r\n\t\x7f\x08\x1f", "a日 enter ctrl+j tab backspace backspace ctrl+_"},
		{"Ctrl+C on a Cyrillic layout", "\x1b[1089::99;5u", "ctrl+c"},
		{"Ctrl+C on Dvorak", "\x1b[99::105;5u", "ctrl+c"},
		{"forms of Enter", "\x1b[13;2u\x1b[27;2;13~\x1b\r\x1b[13;5u", "shift+enter shift+enter alt+enter enter"},
		{"Caps Lock and Num Lock", "\x1b[99;69u\x1b[97;133u\x1b[1;129A\x1b[27;193u", "ctrl+c ctrl+a up esc"},
		{
			"modifiers",
			"\x1bb\x1b[1;3D\x1b[1;6C\x1b\x7f\x1bOH\x1b[Z",
			"alt+b alt+left ctrl+shift+right alt+backspace home shift+tab",
		},
		{"Super", "\x1b[122;10u\x1b[97;9u", "shift+super+z super+a"},
		{"unknown input", "a\x1b[?99;1xb\x1b[I\x1bP>|term\x1b\\\xffc", "abc"},
		{"the background colour", "\x1b]11;rgb:0000/0000/0000\x1b\\", "background"},
		{"a paste", "\x1b[200~a\rb\x1b[A\x00\x1b[201~\r", "<a\nb\x1b[A> enter"},
		{"a paste with no end", "\x1b[200~never ended", "<never ended>"},
		{"Alt with a key that opens a string", "\x1b_hello\x1b] there", "hello there"},
		{"Esc twice", "\x1b\x1b", "esc esc"},
	}

	for _, test := range tests {
		for size := 1; size <= len(test.input); size++ {
			if got := describe(decodeInPieces(t, []byte(test.input), size)); got != test.want {
				t.Fatalf("%s, in pieces of %d: got %q, want %q", test.name, size, got, test.want)
			}
		}
	}
}

func TestOnlyALoneEscapeExpiresQuickly(t *testing.T) {
	for input, want := range map[string]time.Duration{
		"a":        0,
		"\x1b":     escapeTimeout,
		"\x1b[1;":  sequenceTimeout,
		"\xe6\x97": sequenceTimeout,
		pasteStart: pasteTimeout,
	} {
		var decoder Decoder
		decoder.Feed([]byte(input))

		if got := decoder.Timeout(); got != want {
			t.Errorf("after %q: got %v, want %v", input, got, want)
		}
	}
}

func FuzzKeys(f *testing.F) {
	f.Add([]byte("a日\x1b[13;2u\x1b]11;rgb:0/0/0\x1b\\\x1b[200~x\r\x1b[201~\x1bOH\x1b"), uint8(3))

	f.Fuzz(func(t *testing.T, input []byte, size uint8) {
		for _, key := range decodeInPieces(t, input, int(size)+1) {
			isText := utf8.ValidString(key.Text) && !strings.ContainsRune(key.Text, escape)
			if key.Name == Typed && !isText {
				t.Fatalf("%q was typed", key.Text)
			}
		}
	})
}

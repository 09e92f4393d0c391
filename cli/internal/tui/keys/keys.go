// Package keys turns the bytes that a terminal sends into keys, pastes and the terminal's replies.
//
// The ultraviolet library decodes each escape sequence. This package adds what a read of the
// terminal needs around that: it waits for the rest of a sequence that has arrived in part, collects
// a bracketed paste, and gives each key one name, however the terminal encodes it.
package keys

import (
	"bytes"
	"image/color"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	uv "github.com/charmbracelet/ultraviolet"

	"github.com/fx/fx/messages/config"
)

// maxPasteBytes is the size limit of a prompt. Of a larger paste, one byte more than this is kept,
// so that the caller can tell and refuse it.
const maxPasteBytes = config.MaxPromptBytes

const (
	escape     = 0x1b
	pasteStart = "\x1b[200~"
	pasteEnd   = "\x1b[201~"
)

// These are how long the decoder waits for the rest of its input.
const (
	// escapeTimeout is short, because an escape byte alone is the Esc key.
	escapeTimeout   = 40 * time.Millisecond
	sequenceTimeout = 500 * time.Millisecond
	pasteTimeout    = 10 * time.Second
)

// These are the names of input that is not a single key.
const (
	// Typed is a run of printable characters.
	Typed = "typed"
	// Pasted is a whole bracketed paste.
	Pasted = "pasted"
	// Background is the terminal's reply to a query for its background colour.
	Background = "background"
)

// Key is one piece of input.
type Key struct {
	// Name is that of a key, such as "enter" or "ctrl+alt+shift+left", or one of the constants.
	Name string
	// Text is set for Typed and Pasted.
	Text string
	// Colour is set for Background.
	Colour color.Color
}

// Decoder holds input that is not complete yet. Its zero value is ready for use.
type Decoder struct {
	sequences uv.EventDecoder
	buffer    []byte

	// pasting says that a paste has started, and paste is its content so far.
	pasting bool
	paste   []byte
}

// Feed takes more input, and returns the keys that are complete.
func (d *Decoder) Feed(input []byte) []Key {
	d.buffer = append(d.buffer, input...)
	return d.decode(false)
}

// Timeout returns how long the caller should wait for more input before it calls Expire. That is
// zero if the decoder holds nothing.
func (d *Decoder) Timeout() time.Duration {
	switch {
	case d.pasting:
		return pasteTimeout
	case len(d.buffer) == 0:
		return 0
	case len(bytes.Trim(d.buffer, "\x1b")) == 0:
		return escapeTimeout
	}
	return sequenceTimeout
}

// Expire decodes the held input as it is, because its rest never came.
func (d *Decoder) Expire() []Key { return d.decode(true) }

// decode returns the keys in the buffer. With expired, it does not wait for the rest of a sequence
// or a paste.
func (d *Decoder) decode(expired bool) []Key {
	var keys []Key

	// An expired paste ends even if the buffer is empty.
	for len(d.buffer) > 0 || (d.pasting && expired) {
		key, size := d.next(expired)
		d.buffer = d.buffer[size:]

		if key.Name != "" {
			keys = append(keys, key)
		} else if size == 0 {
			break
		}
	}
	return keys
}

// next returns the first key in the buffer, and the number of bytes to remove. A key without a name
// means that those bytes are skipped or, if there are none, that more input is needed.
func (d *Decoder) next(expired bool) (Key, int) {
	if d.pasting {
		return d.nextInPaste(expired)
	}

	input := d.buffer
	if size := printableLength(input); size > 0 {
		return Key{Name: Typed, Text: string(input[:size])}, size
	}

	switch {
	case !expired && isIncomplete(input):
		return Key{}, 0
	case input[0] >= utf8.RuneSelf:
		// This byte is not valid UTF-8, or it starts a control character.
		return Key{}, 1
	case bytes.HasPrefix(input, []byte(pasteStart)):
		d.pasting = true
		return Key{}, len(pasteStart)
	case isAltWithStringOpener(input):
		return Key{}, 2
	case isFirstOfTwoEscapes(input):
		return Key{Name: "esc"}, 1
	}

	size, event := d.sequences.Decode(input)
	switch event := event.(type) {
	case uv.KeyPressEvent:
		return keyOf(uv.Key(event)), size
	case uv.BackgroundColorEvent:
		return Key{Name: Background, Colour: event.Color}, size
	}
	return Key{}, max(size, 1)
}

// nextInPaste is next while a paste is arriving.
func (d *Decoder) nextInPaste(expired bool) (Key, int) {
	content, _, hasEnd := bytes.Cut(d.buffer, []byte(pasteEnd))

	if !hasEnd && !expired {
		// The last bytes stay in the buffer, since they may be the start of the end marker.
		size := max(0, len(content)-len(pasteEnd))
		d.addToPaste(content[:size])
		return Key{}, size
	}

	d.addToPaste(content)
	key := Key{Name: Pasted, Text: cleanPaste(string(d.paste))}
	d.pasting = false
	d.paste = nil

	if hasEnd {
		return key, len(content) + len(pasteEnd)
	}
	return key, len(content)
}

func (d *Decoder) addToPaste(content []byte) {
	room := maxPasteBytes + 1 - len(d.paste)
	d.paste = append(d.paste, content[:min(len(content), room)]...)
}

// cleanPaste makes a paste valid as a prompt, with newlines for its line ends. One that is too large
// stays as it is, since cleaning could shorten it and hide that it was cut.
func cleanPaste(paste string) string {
	if len(paste) > maxPasteBytes {
		return paste
	}

	paste = strings.ToValidUTF8(paste, "\uFFFD")
	return strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "").Replace(paste)
}

// printableLength returns the length of the text at the start of the input.
func printableLength(input []byte) int {
	length := 0
	for length < len(input) {
		r, size := utf8.DecodeRune(input[length:])
		invalid := r == utf8.RuneError && size == 1
		if invalid || unicode.IsControl(r) {
			break
		}
		length += size
	}
	return length
}

// isIncomplete reports whether the input is only the start of a character or an escape sequence.
func isIncomplete(input []byte) bool {
	if input[0] != escape {
		return !utf8.FullRune(input)
	}

	rest := bytes.TrimLeft(input, "\x1b")
	switch {
	case len(rest) == 0:
		// Of several escapes, the first is the Esc key.
		return len(input) == 1
	case rest[0] == '[' || rest[0] == 'O':
		return !bytes.ContainsFunc(rest[1:], endsSequence)
	case startsReply(rest):
		terminated := bytes.ContainsAny(rest, "\a\r") || bytes.Contains(rest, []byte("\x1b\\"))
		return !terminated
	}
	return !utf8.FullRune(rest)
}

// endsSequence reports whether a character is the last of a key's sequence. rxvt ends some with $.
func endsSequence(r rune) bool { return r < ' ' || r >= '@' || r == '$' }

// startsReply reports whether the bytes after an escape are, or may become, an OSC or DCS string
// with which the terminal answers a query.
func startsReply(rest []byte) bool {
	if rest[0] != ']' && rest[0] != 'P' {
		return false
	}
	return len(rest) == 1 || strings.IndexByte("0123456789>!", rest[1]) >= 0
}

// isAltWithStringOpener reports whether the input is Alt with a key such as ] or _, which looks like
// the start of a control string. The library would swallow whatever is typed after it.
func isAltWithStringOpener(input []byte) bool {
	if len(input) < 2 || input[0] != escape {
		return false
	}
	return strings.IndexByte("]P_^X", input[1]) >= 0 && !startsReply(input[1:])
}

// isFirstOfTwoEscapes reports whether the input is the Esc key with another escape after it. The
// exception is Alt with an arrow, which some terminals send as an escape before the arrow's sequence.
func isFirstOfTwoEscapes(input []byte) bool {
	rest, ok := bytes.CutPrefix(input, []byte("\x1b\x1b"))
	if !ok {
		return false
	}

	isArrow := len(rest) >= 2 && rest[0] == '[' && 'A' <= rest[1] && rest[1] <= 'D'
	return !isArrow
}

func keyOf(key uv.Key) Key {
	key.Mod &^= uv.ModCapsLock | uv.ModNumLock | uv.ModScrollLock

	// Some keyboard protocols encode ordinary characters as sequences too.
	atMostShift := key.Mod&^uv.ModShift == 0
	isText := key.Text != "" && printableLength([]byte(key.Text)) == len(key.Text)
	switch {
	case atMostShift && isText:
		return Key{Name: Typed, Text: key.Text}
	case atMostShift && key.Code == uv.KeySpace:
		return Key{Name: Typed, Text: " "}
	}

	// The library names a key by its place on the US layout, if the terminal reports that. This is wanted
	// only for other scripts: on Dvorak or AZERTY, Ctrl+C is the key that types a c.
	if key.Code <= unicode.MaxASCII {
		key.BaseCode = 0
	}

	key.Code = unicode.ToLower(key.Code)
	return Key{Name: canonicalName(key.Keystroke())}
}

// canonicalName gives one name to keys that terminals report differently, or cannot all tell apart.
func canonicalName(name string) string {
	switch name {
	case "ctrl+h", "shift+backspace":
		return "backspace"
	case "ctrl+alt+h", "ctrl+backspace":
		return "alt+backspace"
	case "ctrl+enter", "kpenter", "ctrl+m":
		return "enter"
	case "ctrl+i":
		return "tab"
	case "ctrl+[":
		return "esc"
	// These are the VT220's names for the keys that some terminals send as Home and End.
	case "find":
		return "home"
	case "select":
		return "end"
	case "ctrl+shift+-", "ctrl+shift+_", "ctrl+-", "ctrl+/":
		return "ctrl+_"
	}
	return name
}

package text

import "testing"

func TestEscapes(t *testing.T) {
	tests := []struct{ name, got, want string }{
		{"Valid", Valid("caf\xe9 \x1b é"), "caf\\xE9 \x1b é"},
		{"Valid keeps a real U+FFFD", Valid("\ufffd\xff"), "\ufffd\\xFF"},
		{"Printable", Printable("a\tb\r\n\r\x07\u009b\u202e"), "a\tb\n\\x0D\\x07\\u009B\\u202E"},
		{"Printable with DEL and an isolate", Printable("\x7f\u2066日"), "\\x7F\\u2066日"},
		{"Plain", Plain("\x1b[1;31mred\x1b[0m\r50%\x1b[K\x1b[H"), "red\n50%\\x1B[H"},
		{"Plain with an unfinished sequence", Plain("a\x1b[3"), "a\\x1B[3"},
		{"Line that is cut", Line(" two\n lines é", 12), "two lines…"},
		{"Line that fits", Line(" a\tb \n", 3), "a b"},
		{"EscapeTags", EscapeTags("<b></fx-context-update>"), "<b>&lt;/fx-context-update>"},
		{"EscapeTags after other brackets", EscapeTags("a < b <<turn_aborted> <"), "a < b <&lt;turn_aborted> <"},
		{"EscapeTags without a tag", EscapeTags("fx-context <//fx-context </"), "fx-context <//fx-context </"},
		{"UnescapeTags", UnescapeTags("&lt;b>&lt;turn_aborted>"), "&lt;b><turn_aborted>"},
	}
	for _, test := range tests {
		if test.got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, test.got, test.want)
		}
	}
}

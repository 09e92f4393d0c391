package text

import "testing"

func TestStyledKeepsOnlyColoursAndCarriageReturns(t *testing.T) {
	for input, want := range map[string]string{
		"\x1b[1;31mred\x1b[m\r\n":          "\x1b[1;31mred\x1b[m\n",
		"\x1b[38;5;8ma\x1b[48;2;5;6;8mb":   "\x1b[38;5;8ma\x1b[48;2;5;6;8mb",
		"\x1b[38:5:8ma":                    "\x1b[38:5:8ma",
		"1%\r\x1b[K2%":                     "1%\r2%",
		"\x1b[8mhidden\x1b[31;5mblinking":  "hiddenblinking",
		"\x1b[38;8ma":                      "a",
		"\x1b[2J\x1b]2;title\a\u009b\x1b[": `\x1B[2J\x1B]2;title\x07\u009B\x1B[`,
		"\x1b[>4;1m":                       `\x1B[>4;1m`,
	} {
		got := Styled(input)
		if got != want {
			t.Errorf("Styled(%q) = %q, want %q", input, got, want)
		}
		if Plain(got) != Plain(input) {
			t.Errorf("without its colours, %q is %q, want %q", got, Plain(got), Plain(input))
		}
	}
}

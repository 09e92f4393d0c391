package markdown

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/fx/fx/messages/text"
)

const source = "# Title\n\n" +
	"Some *long* text that has to wrap, `code` &amp; a [link](x).\n\n" +
	"1. one\n   - nested\n2. two\n\n" +
	"- [x] done\n\n" +
	"> quoted\n\n" +
	"```go\n\tcode \x1b[2J\n```\n\n" +
	"| name | n |\n|---|--:|\n| a cell that is far too wide to fit | 7 |\n| `a || b` | 8 |\n\n" +
	"| h |\n|-|\n| x | y |\n"

const rendered = `# Title

Some long text that has to
wrap, ` + "`code`" + ` & a link (x).

1. one
   • nested
2. two

• [x] done

│ quoted

── go ────────────────────────
	code \x1B[2J
──────────────────────────────

name                         n
───────────────────────────  ─
a cell that is far too wide  7
to fit
` + "`a || b`" + `                     8

h
─────
x | y`

func TestTheRowsDoNotDependOnHowTheTextArrives(t *testing.T) {
	for size := 1; size <= len(source); size++ {
		stream := Stream{Width: 30}

		var rows []string
		for piece := range slices.Chunk([]byte(source), size) {
			rows = append(rows, stream.Write(string(piece))...)
		}
		rows = append(rows, stream.Flush()...)

		if got := strings.Join(rows, "\n"); got != rendered {
			t.Fatalf("in pieces of %d bytes:\n%s", size, got)
		}
	}
}

func TestRendering(t *testing.T) {
	const rule = "────────────────────"

	tests := []struct{ name, source, want string }{
		{"a soft break is kept", "a\nb", "a\nb"},
		{"blank lines at the start are dropped", "\n\na\n\n\nb", "a\n\nb"},
		{"a list keeps its numbers", "7. a\n8. b", "7. a\n8. b"},
		{"an open task", "- [ ] a", "• [ ] a"},
		{"a label cannot hide an address", "[http://a](http://b)", "http://a (http://b)"},
		{"an entity cannot make a control character", "&#27;[2J", `\x1B[2J`},
		{"struck text keeps its marks without colours", "~~a~~", "~~a~~"},
		{"a fence that is left open is closed", "```\na", rule + "\na\n" + rule},
		{"a shorter fence is code", "````\n```\n````", rule + "\n```\n" + rule},
		{"a line break in a cell", "|a|b|\n|-|-|\n|x<br>yy<BR />z|1|", "a   b\n──  ─\nx   1\nyy\nz"},
		{"an alert has a title", "> [!WARNING]\n> Hot.", "│ Warning\n│ Hot."},
		{"an unknown alert is text", "> [!OTHER]", "│ [!OTHER]"},
		{"a centred column", "|abc|\n|:-:|\n|x|", "abc\n───\n x"},
		{
			"a fence in a list item",
			"- a\n  ```\n  b\n  ```",
			"• a\n  ──────────────────\n  b\n  ──────────────────",
		},
	}

	for _, test := range tests {
		stream := Stream{Width: 20}
		rows := append(stream.Write(test.source), stream.Flush()...)

		if got := strings.Join(rows, "\n"); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestWhenRowsBecomeFinal(t *testing.T) {
	tests := []struct {
		name    string
		source  string
		final   []string
		preview []string
	}{
		{"a paragraph may go on", "a\nb", nil, []string{"a", "b"}},
		{"an indented line may follow a blank one", "a\n\n", nil, []string{"a"}},
		{"the next block ends it", "a\n\nb", []string{"a"}, []string{"", "b"}},
		{"the next item ends an item", "- a\n- b\n", []string{"• a"}, []string{"• b"}},
		{"code comes a line at a time", "```\na\nb", []string{"──────────", "a"}, []string{"b"}},
	}

	for _, test := range tests {
		stream := Stream{Width: 10}

		if got := stream.Write(test.source); !slices.Equal(got, test.final) {
			t.Errorf("%s: the final rows are %q, want %q", test.name, got, test.final)
		}
		if got := stream.Preview(); !slices.Equal(got, test.preview) {
			t.Errorf("%s: the preview is %q, want %q", test.name, got, test.preview)
		}
	}
}

func TestOnlyProseIsLeftForTheTerminalToWrap(t *testing.T) {
	stream := Stream{Width: 12, Rewraps: true}
	rows := stream.Write("one two three four\nfive\n\n- six seven eight\n\n> nine ten eleven\n\nthe very last")

	want := []string{"one two     three four", "five", "", "• six seven   eight", "", "│ nine ten", "│ eleven"}
	if !slices.Equal(rows, want) {
		t.Errorf("got %q, want %q", rows, want)
	}
	if got, want := stream.Preview(), []string{"", "the very", "last"}; !slices.Equal(got, want) {
		t.Errorf("the preview is %q, want %q", got, want)
	}
}

func FuzzMarkdown(f *testing.F) {
	f.Add(source, uint8(30))
	f.Add("```python\n'a\\' # b\n\"\"\"c\n```\n&#27;[2J <b>x</b> ![i](u \"t\")", uint8(2))
	colourOrLink := regexp.MustCompile(`\x1b\[[0-9;]*m|\x1b]8;;[^\x00-\x1f]*\x1b\\`)

	f.Fuzz(func(t *testing.T, input string, width uint8) {
		stream := Stream{Width: int(width) + 1, Palette: true, Rewraps: width%2 == 0}

		for _, row := range append(stream.Write(input), stream.Flush()...) {
			bare := colourOrLink.ReplaceAllString(row, "")
			if bare != text.Printable(bare) {
				t.Fatalf("%q would act on a terminal", row)
			}
		}
	})
}

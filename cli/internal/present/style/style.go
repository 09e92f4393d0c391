// Package style has the few text attributes that fx uses. Text has the terminal's own colours, so
// it reads well on any background. Only tints depend on the background.
package style

// Palette applies attributes, or does nothing if it is false.
type Palette bool

func (p Palette) apply(on, text, off string) string {
	if !p || text == "" {
		return text
	}
	return "\x1b[" + on + "m" + text + "\x1b[" + off + "m"
}

// Heading is for the headings of a reply.
func (p Palette) Heading(text string) string { return p.apply("1;35", text, "22;39") }

// Bold is for titles and strong text.
func (p Palette) Bold(text string) string { return p.apply("1", text, "22") }

// Dim is for what supports the main text.
func (p Palette) Dim(text string) string { return p.apply("2", text, "22") }

// Italic is for emphasis.
func (p Palette) Italic(text string) string { return p.apply("3", text, "23") }

// Struck is for text that is struck through.
func (p Palette) Struck(text string) string { return p.apply("9", text, "29") }

// Bad is for failures and removed lines.
func (p Palette) Bad(text string) string { return p.apply("31", text, "39") }

// Good is for success and added lines.
func (p Palette) Good(text string) string { return p.apply("32", text, "39") }

// Caution is for notices.
func (p Palette) Caution(text string) string { return p.apply("33", text, "39") }

// Code is for code within text.
func (p Palette) Code(text string) string { return p.apply("36", text, "39") }

// Link makes text clickable. The address must hold no control character.
func (p Palette) Link(text, address string) string {
	if !p {
		return text
	}
	return "\x1b]8;;" + address + "\x1b\\" + p.apply("4", text, "24") + "\x1b]8;;\x1b\\"
}

// Keyword is for the reserved words of a programming language.
func (p Palette) Keyword(text string) string { return p.apply("35", text, "39") }

// Inverse is for a selection or a drawn cursor, which must show without colours too.
func Inverse(text string) string { return Palette(true).apply("7", text, "27") }

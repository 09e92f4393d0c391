package text

import (
	"strconv"
	"strings"
)

// maxParameterBytes is more than any real sequence needs to set two colours and all attributes.
const maxParameterBytes = 64

// Styled is like [Plain], but keeps carriage returns, and the colours and attributes with which
// text can still be read. A sequence that would hide text or make it blink is dropped.
func Styled(s string) string {
	const introducer = "\x1b["
	mustEscape := func(r rune) bool { return r != '\r' && isUnsafe(r) }

	var out strings.Builder
	s = strings.ReplaceAll(s, "\r\n", "\n")
	for {
		before, after, found := strings.Cut(s, introducer)
		out.WriteString(escape(before, mustEscape))
		if !found {
			return out.String()
		}

		command := strings.TrimLeft(after, "0123456789;:")
		parameters := after[:len(after)-len(command)]

		switch {
		case strings.HasPrefix(command, "m"):
			if isHarmless(parameters) {
				out.WriteString(introducer + parameters + "m")
			}
			s = command[1:]
		case strings.HasPrefix(command, "K"):
			s = command[1:]
		default:
			out.WriteString(escape(introducer, mustEscape))
			s = after
		}
	}
}

// isHarmless reports whether the parameters of a sequence set or reset only colours, weight, slant,
// underlining and inverse video.
func isHarmless(parameters string) bool {
	if len(parameters) > maxParameterBytes {
		return false
	}

	fields := strings.Split(parameters, ";")
	for i := 0; i < len(fields); i++ {
		// A colon introduces details of the same parameter, and an empty one means zero.
		first, _, hasDetails := strings.Cut(fields[i], ":")
		number, _ := strconv.Atoi(first)

		isColour := (number >= 30 && number <= 49) || (number >= 90 && number <= 107)
		isAttribute := number <= 4 || number == 7 || (number >= 22 && number <= 29)
		if !isColour && !isAttribute {
			return false
		}

		// These two are followed by 5 and the number of a colour, or by 2 and its three components.
		if (number == 38 || number == 48) && !hasDetails {
			switch {
			case i+2 < len(fields) && fields[i+1] == "5":
				i += 2
			case i+4 < len(fields) && fields[i+1] == "2":
				i += 4
			default:
				return false
			}
		}
	}
	return true
}

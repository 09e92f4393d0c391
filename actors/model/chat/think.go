package chat

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fx/fx/actors/model"
)

const (
	thinkOpen  = "<think>"
	thinkClose = "</think>"
)

// thinkSplitter separates the thought that some servers leave in a reply's content
// from the answer. The thought ends with </think>. It may lack its opening tag,
// because some chat templates write that themselves. A tag may be split across the events of the stream.
type thinkSplitter struct {
	out *model.Builder
	// expectThought says that the model is known to leave out the opening tag. Its
	// content is held until the closing one, so that no thought is shown as the answer.
	expectThought bool
	// serverSplits says that reasoning has come in a field of its own, so content without an
	// opening tag is the answer. The decoder sets it.
	serverSplits bool

	phase thinkPhase
	// held is text that may be the start of a tag.
	held string
	// unsorted is all content so far, while it may still turn out to be a thought.
	unsorted strings.Builder
}

// thinkPhase says where in the content the splitter is.
type thinkPhase int

const (
	// atStart lasts until it is clear whether the content starts with the opening tag.
	atStart thinkPhase = iota
	inThought
	// inThoughtOrAnswer is content without an opening tag, before any closing one.
	inThoughtOrAnswer
	// afterThought skips the white space between the closing tag and the answer.
	afterThought
	inAnswer
)

func (s *thinkSplitter) write(text string) {
	// What is held is read again with each piece, so endless white space counts many times over.
	s.out.Count(len(s.held))
	text = s.held + text
	s.held = ""

	switch s.phase {
	case atStart:
		s.start(text)
	case inThought:
		s.think(text)
	case inThoughtOrAnswer:
		s.watch(text, moreMayCome)
	case afterThought:
		text = strings.TrimLeft(text, " \r\n")
		if text != "" {
			s.enter(inAnswer, text)
		}
	case inAnswer:
		s.out.Write(partID, model.TextPart, text)
	}
}

func (s *thinkSplitter) enter(phase thinkPhase, text string) {
	s.phase = phase
	s.write(text)
}

func (s *thinkSplitter) start(text string) {
	trimmed := strings.TrimLeft(text, " \n")

	switch {
	case strings.HasPrefix(trimmed, thinkOpen):
		s.enter(inThought, trimmed[len(thinkOpen):])
	case strings.HasPrefix(thinkOpen, trimmed):
		s.held = text
	case s.serverSplits:
		s.enter(inAnswer, text)
	default:
		s.enter(inThoughtOrAnswer, text)
	}
}

func (s *thinkSplitter) think(text string) {
	thought, rest, closed := strings.Cut(text, thinkClose)
	if !closed {
		thought, s.held = cutPartialTag(text)
	}

	s.out.Write(partID, model.ReasoningPart, thought)
	if closed {
		s.enter(afterThought, rest)
	}
}

// These are the values of watch's argument last.
const (
	moreMayCome = false
	streamEnded = true
)

// watch passes text on as the answer until a closing tag shows that it was a thought.
// If last is true, no more text will come, so none is held.
func (s *thinkSplitter) watch(text string, last bool) {
	before, after, found := strings.Cut(text, thinkClose)
	if !found {
		if !last {
			text, s.held = cutPartialTag(text)
		}
		s.keep(text)
		return
	}

	s.keep(before)

	// What follows the tag helps to tell whether the model is only talking about it.
	if !utf8.FullRuneInString(after) && !last {
		s.held = thinkClose + after
		return
	}

	if !s.endsThought(s.unsorted.String(), after) {
		s.release()
		s.enter(inAnswer, thinkClose+after)
		return
	}

	if s.expectThought {
		s.out.Write(partID, model.ReasoningPart, s.unsorted.String())
	} else {
		// The thought has been shown as the answer, so that is taken back.
		s.out.Retract()
	}
	s.enter(afterThought, after)
}

// keep records content that may be a thought, and shows it unless a thought is expected.
func (s *thinkSplitter) keep(text string) {
	s.unsorted.WriteString(text)
	if s.expectThought {
		s.out.Count(len(text))
	} else {
		s.out.Write(partID, model.TextPart, text)
	}
}

// release passes on, as the answer, what was held in case it was a thought.
func (s *thinkSplitter) release() {
	if s.expectThought {
		s.out.Write(partID, model.TextPart, s.unsorted.String())
	}
}

// flush passes on whatever is held when the stream ends.
func (s *thinkSplitter) flush() {
	held := s.held
	s.held = ""

	switch s.phase {
	case inThought:
		s.out.Write(partID, model.ReasoningPart, held)
	case inThoughtOrAnswer:
		s.watch(held, streamEnded)
		if s.phase == inThoughtOrAnswer {
			s.release()
		}
	default:
		s.out.Write(partID, model.TextPart, held)
	}
}

// cutPartialTag splits off the end of a text if that may be the start of a closing tag.
func cutPartialTag(text string) (before, partial string) {
	i := strings.LastIndexByte(text, '<')
	if i >= 0 && strings.HasPrefix(thinkClose, text[i:]) {
		return text[:i], text[i:]
	}
	return text, ""
}

// endsThought reports whether a closing tag between two texts ends a thought. It does
// not where it is part of an answer: in code, in a tool call, after its opening tag,
// or as a word in a sentence.
func (s *thinkSplitter) endsThought(before, after string) bool {
	if model.InCode(before) || strings.Contains(before, thinkOpen) {
		return false
	}

	inCall := model.IndexOfCallMarkup(before) >= 0 || strings.HasPrefix(strings.TrimSpace(before), "{")
	if inCall && !s.expectThought {
		return false
	}

	before = strings.TrimRight(before, " ")
	if before == "" || strings.HasSuffix(before, "\n") || strings.HasPrefix(after, "\n") {
		return true
	}

	// Within a line the tag must stand between the end of one text and the start of another.
	last, _ := utf8.DecodeLastRuneInString(before)
	first, _ := utf8.DecodeRuneInString(after)
	endsSentence := strings.ContainsRune(".!?。", last)
	endsWord := unicode.IsLetter(last) || unicode.IsDigit(last)
	startsText := unicode.IsLetter(first) || unicode.IsDigit(first) || strings.ContainsRune("<{[#", first)
	return endsSentence || (endsWord && startsText)
}

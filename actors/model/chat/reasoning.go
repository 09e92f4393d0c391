package chat

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/actors/model"
)

// detail is a block of OpenRouter's reasoning_details, or a fragment of one.
type detail struct {
	Type      string         `json:"type"`
	Index     *int           `json:"index,omitzero"`
	Text      string         `json:"text,omitzero"`
	Summary   string         `json:"summary,omitzero"`
	Signature string         `json:"signature,omitzero"`
	Rest      jsontext.Value `json:",embed"`
}

type openDetail struct {
	detail
	text, summary strings.Builder
}

// detailList joins fragments, since a signature holds only for the whole text.
type detailList []*openDetail

func (l *detailList) add(fragment detail) {
	if len(*l) == 0 || !(*l)[len(*l)-1].continuedBy(fragment) {
		*l = append(*l, &openDetail{detail: fragment})
	}
	last := (*l)[len(*l)-1]
	last.text.WriteString(fragment.Text)
	last.summary.WriteString(fragment.Summary)
	last.Signature = cmp.Or(last.Signature, fragment.Signature)
}

func (d *openDetail) continuedBy(fragment detail) bool {
	streamed := d.Type == "reasoning.text" || d.Type == "reasoning.summary"
	sameIndex := d.Index == nil || fragment.Index == nil || *d.Index == *fragment.Index
	return streamed && d.Type == fragment.Type && sameIndex && d.Signature == ""
}

func (l detailList) build() []detail {
	var details []detail
	for _, d := range l {
		d.Text, d.Summary = d.text.String(), d.summary.String()
		details = append(details, d.detail)
	}
	return details
}

const thinkOpen, thinkClose = "<think>", "</think>"

// thinkSplitter takes a leading <think> block, which some local servers leave in
// the content, as reasoning. A tag may be split across deltas.
type thinkSplitter struct {
	out   *model.Builder
	phase thinkPhase
	held  string // may be the start of a tag
}

type thinkPhase int

const (
	undecided thinkPhase = iota
	thinking
	afterThinking
	answering
)

func (s *thinkSplitter) write(text string) {
	text, s.held = s.held+text, ""
	switch s.phase {
	case undecided:
		start := strings.TrimLeft(text, " \n")
		if rest, opens := strings.CutPrefix(start, thinkOpen); opens {
			s.phase = thinking
			s.write(rest)
		} else if strings.HasPrefix(thinkOpen, start) {
			s.held = text
		} else {
			s.phase = answering
			s.write(text)
		}
	case thinking:
		thought, rest, closes := strings.Cut(text, thinkClose)
		if tag := strings.LastIndexByte(text, '<'); !closes && tag >= 0 && strings.HasPrefix(thinkClose, text[tag:]) {
			thought, s.held = text[:tag], text[tag:]
		}
		s.out.Write("", true, thought)
		if closes {
			s.phase = afterThinking
			s.write(rest)
		}
	case afterThinking:
		if text = strings.TrimLeft(text, "\n"); text != "" {
			s.phase = answering
			s.write(text)
		}
	case answering:
		s.out.Write("", false, text)
	}
}

func (s *thinkSplitter) flush() { s.out.Write("", s.phase == thinking, s.held) }

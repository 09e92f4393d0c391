package chat

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Servers send reasoning in one of these two fields, and expect it back in the same one.
const (
	fieldReasoningContent = "reasoning_content"
	fieldReasoning        = "reasoning"
)

// replay is saved with a reply, so that later requests can send its reasoning back in the form in
// which it came.
type replay struct {
	// Field names the field in which the reasoning came.
	Field   string   `json:"field,omitzero"`
	Details []detail `json:"details,omitempty"`
}

// detail is a block of OpenRouter's reasoning_details, or a fragment of one.
type detail struct {
	Type      string `json:"type"`
	Index     *int   `json:"index,omitzero"`
	Text      string `json:"text,omitzero"`
	Summary   string `json:"summary,omitzero"`
	Signature string `json:"signature,omitzero"`
	// Rest holds all other members, which go back to the server unchanged.
	Rest jsontext.Value `json:",embed"`
}

func (d detail) headBytes() int { return len(d.Signature) + len(d.Rest) }

// detailList joins fragments into blocks, since a signature holds only for the whole text.
type detailList []*openDetail

// openDetail is a block whose fragments are still arriving.
type openDetail struct {
	// head is the first fragment, with the block's signature once that has come.
	head    detail
	text    strings.Builder
	summary strings.Builder
}

func (l *detailList) add(fragment detail) {
	block := l.last()
	if block == nil || !block.isContinuedBy(fragment) {
		block = &openDetail{head: fragment}
		*l = append(*l, block)
	}

	block.text.WriteString(fragment.Text)
	block.summary.WriteString(fragment.Summary)
	block.head.Signature = cmp.Or(block.head.Signature, fragment.Signature)
}

func (l detailList) last() *openDetail {
	if len(l) == 0 {
		return nil
	}
	return l[len(l)-1]
}

// isContinuedBy reports whether a fragment belongs to this block. Only text and summaries come in
// several fragments, and a signature ends its block.
func (d *openDetail) isContinuedBy(fragment detail) bool {
	head := &d.head
	isStreamed := head.Type == "reasoning.text" || head.Type == "reasoning.summary"
	if !isStreamed || head.Signature != "" {
		return false
	}
	return head.Type == fragment.Type && !indexesDiffer(head.Index, fragment.Index)
}

func (l detailList) build() []detail {
	var details []detail
	for _, block := range l {
		whole := block.head
		whole.Text = block.text.String()
		whole.Summary = block.summary.String()
		details = append(details, whole)
	}
	return details
}

package acp

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/actors/model"
	"github.com/fx/fx/actors/picture"
	"github.com/fx/fx/actors/text"
	"github.com/fx/fx/messages"
)

const (
	largestSteer = 64 << 10
	titleTime    = time.Minute
)

// block is a piece of content.
type block struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitzero"`
	Data     []byte `json:"data,omitzero"`
	Name     string `json:"name,omitzero"`
	URI      string `json:"uri,omitzero"`
	Resource struct {
		URI  string `json:"uri"`
		Text string `json:"text"`
		Blob []byte `json:"blob"`
	} `json:"resource,omitzero"`
}

// waiter is a prompt that has not been answered.
type waiter struct {
	request message
	text    string
	steers  bool
	// taken says that the model has it, and dropped that it never will.
	taken, dropped bool
}

// turn is what a session knows of the work that is going on.
type turn struct {
	waiters   []*waiter
	cancelled bool
	// held is a prompt that waits for a cancelled turn to end.
	held  *message
	usage messages.Usage
	stream
}

func promptOf(blocks []block) (prompt messages.Prompt, _ error) {
	var texts []string
	for _, b := range blocks {
		address := cmp.Or(b.Resource.URI, b.URI)
		if u, err := url.Parse(address); err == nil && u.Scheme == "file" && (u.Host == "" || u.Host == "localhost") {
			address, prompt.Paths = u.Path, append(prompt.Paths, u.Path)
		}
		switch {
		case b.Type == "text":
			texts = append(texts, b.Text)
		case b.Type == "image" || b.Type == "resource" && picture.MediaType(b.Resource.Blob) != "":
			prompt.Images = append(prompt.Images, messages.Image{Name: cmp.Or(text.Line(address, 400), "image"), Data: append(b.Data, b.Resource.Blob...)})
		case b.Type == "resource" && b.Resource.Blob == nil:
			prompt.Files = append(prompt.Files, messages.File{Path: address, Content: b.Resource.Text})
		case b.Type == "resource_link" || b.Type == "resource":
			texts = append(texts, "@"+address)
		default:
			return prompt, fail(codeParams, "fx takes no content of the type %.40q", b.Type)
		}
	}
	if prompt.Text = strings.Join(texts, "\n"); strings.TrimSpace(prompt.Text) == "" && len(prompt.Images)+len(prompt.Files) > 0 {
		prompt.Text = "See what is attached."
	}
	return prompt, nil
}

// prompt leaves the answer to the end of the turn.
func (s *session) prompt(m message) error {
	params, err := decode[struct {
		Prompt []block `json:"prompt"`
		Meta   meta    `json:"_meta"`
	}](m)
	prompt, unfit := promptOf(params.Prompt)
	w := &waiter{request: m, text: prompt.Text, steers: params.Meta.FX.Steer && len(s.waiters) > 0}
	switch w.request.Params = nil; {
	case err != nil || unfit != nil:
		return cmp.Or(err, unfit)
	case s.cancelled && !w.steers && s.held == nil:
		s.held = &m
		return nil
	case len(s.waiters) > 0 && !w.steers:
		return fail(codeRequest, "a prompt is running in this session; wait, cancel it, or steer it with _meta.fx.steer")
	case w.steers && (len(prompt.Text) > largestSteer || len(prompt.Images)+len(prompt.Files) > 0):
		return fail(codeParams, "a prompt that steers must be text of up to 64 KiB")
	case w.steers && s.cancelled:
		w.dropped = true
	default:
		if err := s.conversation.Send(prompt); err != nil {
			return &failure{Code: codeParams, Message: err.Error()}
		}
	}
	s.waiters, s.title = append(s.waiters, w), cmp.Or(s.title, prompt.Text)
	return nil
}

// takeIn marks the prompts that have reached the model, and echoes those that steer.
func (s *session) takeIn(matches func(*waiter) bool) {
	for _, w := range s.waiters {
		if !w.taken && !w.dropped && matches(w) {
			if w.taken = true; w.steers {
				s.say("user_message_chunk", s.newMessage(), w.text, fmt.Appendf(nil, `{"fx":{"steering":{"requestId":%s}}}`, model.Marshal(w.request.ID)))
			}
		}
	}
}

// withdraw takes back the steering that waits, which would otherwise start the next turn.
func (s *session) withdraw() {
	for _, w := range s.waiters {
		if w.steers && !w.taken && !w.dropped {
			_ = s.conversation.Send(messages.Withdraw{}) // once it is closed, none is taken
		}
	}
}

func (s *session) withdrawn(prompt string) {
	for _, w := range slices.Backward(s.waiters) {
		if !w.taken && !w.dropped && w.text == prompt {
			w.dropped = true
			return
		}
	}
}

func (s *session) cancel() {
	if s.held != nil {
		respond(s.server.wire, *s.held, jsontext.Value(`{"stopReason":"cancelled"}`), nil)
		s.held = nil
	}
	s.withdraw()
	s.cancelled = len(s.waiters) > 0
	_ = s.conversation.Send(messages.Cancel{})
}

// cancelRequest can take back only the newest of the prompts that steer.
func (s *session) cancelRequest(id jsontext.Value) {
	switch i := slices.IndexFunc(s.waiters, func(w *waiter) bool { return bytes.Equal(w.request.ID, id) }); {
	case s.closing:
	case s.held != nil && bytes.Equal(s.held.ID, id), i >= 0 && !s.waiters[i].steers:
		s.cancel()
	case i >= 0 && i == len(s.waiters)-1 && !s.waiters[i].taken && !s.waiters[i].dropped:
		_ = s.conversation.Send(messages.Withdraw{})
	}
}

type turnUsage struct {
	Input       int64  `json:"inputTokens"`
	Output      int64  `json:"outputTokens"`
	Total       int64  `json:"totalTokens"`
	Thought     *int64 `json:"thoughtTokens,omitzero"`
	CachedRead  *int64 `json:"cachedReadTokens,omitzero"`
	CachedWrite *int64 `json:"cachedWriteTokens,omitzero"`
	// The original fx's spellings, which its clients read.
	Reasoning  *int64 `json:"reasoningTokens,omitzero"`
	CacheRead  *int64 `json:"cacheReadTokens,omitzero"`
	CacheWrite *int64 `json:"cacheWriteTokens,omitzero"`
}

func usageOf(u messages.Usage) *turnUsage {
	if u.Input == nil && u.Output == nil {
		return nil
	}
	input, output := *cmp.Or(u.Input, new(int64)), *cmp.Or(u.Output, new(int64))
	return &turnUsage{input, output, input + output, u.Reasoning, u.CacheRead, u.CacheWrite, u.Reasoning, u.CacheRead, u.CacheWrite}
}

func stopReason(ended messages.TurnEnded, cancelled bool) (string, error) {
	switch {
	case cancelled || ended.Outcome == messages.Cancelled:
		return "cancelled", nil
	case ended.Error == nil:
		return "end_turn", nil
	}
	reasons := map[string]string{"StepLimitReached": "max_turn_requests", "BudgetExceeded": "max_tokens", "OutputLimitReached": "max_tokens", "ContentFiltered": "refusal"}
	if reason := reasons[ended.Error.Code]; reason != "" {
		return reason, nil
	}
	return "", ended.Error
}

// end answers the prompts of a turn. One that has come too late for it starts the next, and waits for that.
func (s *session) end(ended messages.TurnEnded) {
	s.settleCalls()
	reason, err := stopReason(ended, s.cancelled)
	noNext := s.closing || ended.Turn == 0 || ended.Error != nil && ended.Error.Code == "BudgetExceeded"
	if noNext && !s.closing {
		s.withdraw()
	}
	if s.nextMode != "" && !s.closing {
		if err := s.useMode(s.nextMode); err != nil {
			warn(err.Error())
		}
	}
	s.announce(ended)
	s.waiters = slices.DeleteFunc(s.waiters, func(w *waiter) bool {
		if !w.taken && !w.dropped && !noNext {
			return false
		}
		answer := struct {
			Reason string         `json:"stopReason"`
			Usage  *turnUsage     `json:"usage,omitzero"`
			Meta   jsontext.Value `json:"_meta,omitzero"`
		}{reason, usageOf(s.usage), nil}
		if w.steers {
			answer.Usage, answer.Meta = nil, jsontext.Value(`{"fx":{"steering":"`+map[bool]string{true: "absorbed", false: "dropped"}[w.taken]+`"}}`)
		}
		respond(s.server.wire, w.request, answer, err)
		return true
	})
	s.usage, s.cancelled = messages.Usage{}, s.cancelled && len(s.waiters) > 0
	if held := s.held; held != nil && len(s.waiters) == 0 {
		s.held = nil
		s.handle(*held)
	}
}

// announce gives a new session its first words as a title, and then the model's.
func (s *session) announce(ended messages.TurnEnded) {
	if s.closing || s.titled {
		s.inform("", nil)
		return
	}
	s.inform(text.Line(s.title, 80), nil)
	if s.titled = ended.Outcome == messages.Completed; s.titled && s.controls.Setup().Interface.SessionTitles {
		request := s.title
		go func() {
			ctx, cancel := context.WithTimeout(s.life, titleTime)
			defer cancel()
			if title, err := s.controls.SuggestTitle(ctx, request); err == nil && s.controls.Rename(title) == nil {
				s.post(func() { s.inform(title, nil) })
			}
		}()
	}
}

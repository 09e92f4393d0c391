// Package model makes one model request, with its retries. Its subpackages are
// the wire protocols. It is not an API.
package model

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"

	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/record"
)

// Message is one entry of the conversation, valid for every provider. Exactly one
// of User, Reply and Results is set.
type Message struct {
	User string
	// Reply has usable call ids and arguments, and only such replay data as the
	// provider at hand gave.
	Reply *record.Reply
	// Results answer the calls of the message before, one each and in order.
	Results []Result

	// Images go with User. A protocol sends Pictures, which are their content.
	Images   []record.Image
	Pictures []Picture
}

// Picture is the content of an image.
type Picture struct {
	MediaType string
	Data      []byte
}

// URL returns it as a data URL.
func (p Picture) URL() string {
	return "data:" + p.MediaType + ";base64," + base64.StdEncoding.EncodeToString(p.Data)
}

// Size is about how many bytes the message takes in a request.
func (m Message) Size() int {
	const frame, image = 32, 6000 // an image costs about as many tokens as so much text
	size := frame + len(m.User) + image*len(m.Images)
	if m.Reply != nil {
		for _, part := range m.Reply.Parts {
			if size += len(part.Text); part.Search != nil {
				size += len(part.Search.Result)
			}
		}
		for _, call := range m.Reply.Calls {
			size += frame + len(call.Name) + len(call.Arguments)
		}
	}
	for _, result := range m.Results {
		size += frame + len(result.Output)
	}
	return size
}

// Result is what a tool call gave.
type Result struct {
	WireID string
	Name   string
	Output string
	Failed bool
	Denied bool
}

// ToolChoice says whether the model may call a tool.
type ToolChoice string

// The tool choices, as most protocols spell them.
const (
	AnyOrNone ToolChoice = "auto"
	NoTool    ToolChoice = "none"
	MustCall  ToolChoice = "required"
)

// Request is one question to a model.
type Request struct {
	Model      config.Model
	System     string
	Tools      []record.Tool
	ToolChoice ToolChoice
	MaxOutput  int // tokens; 0 leaves it to the provider
	Messages   Transcript
}

// Protocol is a way of talking to a provider.
type Protocol interface {
	// Encode returns the JSON of a message, as one or more array elements.
	Encode(model string, message Message) []byte
	// Envelope returns all of the HTTP request but the transcript.
	Envelope(request Request) Envelope
	// Decoder returns a decoder for one response, which writes to reply.
	Decoder(reply *Builder) Decoder
}

// Envelope is what surrounds a transcript. The body is Head, the transcript and Tail.
type Envelope struct {
	URL        string
	Header     http.Header
	Head, Tail []byte
	// bare says that the array has nothing before the transcript.
	bare bool
}

// NewEnvelope builds a body from fields, which must encode to a JSON object with
// at least one member, and an array named key that starts with first. The array
// comes last, so that a longer conversation changes only the end of the body.
func NewEnvelope[F, M any](url string, fields F, key string, first M) Envelope {
	envelope := NewBareEnvelope(url, fields, key)
	envelope.Head, envelope.bare = append(envelope.Head, Marshal(first)...), false
	return envelope
}

// NewBareEnvelope is NewEnvelope for an array that holds only the transcript.
func NewBareEnvelope[F any](url string, fields F, key string) Envelope {
	head := Marshal(fields)
	return Envelope{URL: url, Header: http.Header{}, Head: append(head[:len(head)-1], `,"`+key+`":[`...), Tail: []byte("]}"), bare: true}
}

// Decoder reads the events of one response.
type Decoder interface {
	// Event takes the data of one event. It reports whether that was the last.
	Event(data []byte) (last bool, failure *Failure)
	// End completes the reply. It returns false if the stream was cut short.
	End() bool
}

// IsGPTFrom reports whether an id is that of a GPT model of some version or a later one.
func IsGPTFrom(id string, fromMajor, fromMinor int) bool {
	var major, minor int
	_, _ = fmt.Sscanf(strings.TrimPrefix(id, "openai/"), "gpt-%d.%d", &major, &minor) // what does not scan stays 0
	return major > fromMajor || major == fromMajor && minor >= fromMinor
}

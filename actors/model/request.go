package model

import (
	"encoding/base64"

	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/record"
)

// Request is one question to a model.
type Request struct {
	Model      config.Model
	System     string
	Tools      []record.Tool
	ToolChoice ToolChoice
	// MaxOutput is the output limit in tokens. Zero leaves it to the provider.
	MaxOutput int
	Messages  []Message

	// TextTools says that the model has no native tool calls, according to the provider's catalog
	// or the user. The tools are then described in the system prompt.
	TextTools bool
	// Sampling, if set, is a JSON object of parameters such as the temperature.
	Sampling string
	// ForeignTools names the tools whose schemas fx did not write, oldest first. They are
	// the suspects when a provider refuses a schema without saying which.
	ForeignTools []string
	// RefusedBefore says that the previous turn failed on a refusal, with no reply since.
	RefusedBefore bool
	// Repairs are the changes that the provider's refusals of earlier requests to this model have
	// called for. Those that change messages must have been applied to Messages already.
	Repairs []record.Repair
	// NoRepairs makes a refusal final, for a caller that has another request to fall back on.
	NoRepairs bool

	// EnvelopeOf, if set, has the request's other fields (its Envelope) chosen as for only the first so
	// many of Messages. The request for a summary sets it to repeat those of an earlier one, and so keep
	// the cache.
	EnvelopeOf int
	// Encoded, if set, holds a prefix of Messages as an earlier request sent it.
	Encoded Transcript
	// LoadImages, if set, loads the images of the messages that are about to be encoded.
	// It must return copies, and leave its argument as it is.
	LoadImages func([]Message) []Message

	// ready is the request as [Client.Encode] has prepared it, or nil.
	ready *prepared
}

// ToolChoice says whether the model may call a tool.
type ToolChoice string

// The tool choices, as most protocols spell them.
const (
	ToolChoiceAuto     ToolChoice = "auto"
	ToolChoiceNone     ToolChoice = "none"
	ToolChoiceRequired ToolChoice = "required"
)

// Message is one entry of the conversation, valid for every provider. Exactly one
// of User, Reply and Results is set.
type Message struct {
	// User is the text of a message in the user's role.
	User string
	// Prompt says that User is the user's own message, and not a note from fx.
	Prompt bool
	// Images refer to the images that go with User.
	Images []record.Image
	// LoadedImages holds the content of those images, which is what a protocol sends.
	LoadedImages []Image

	// Reply is a message from the model. The caller makes sure that its calls have ids and valid
	// JSON arguments. It also removes the replay data, such as signatures, that another provider
	// gave.
	Reply *record.Reply
	// Key is a number that is unique to a reply and the same in every request. A protocol that
	// needs an id for the reply derives one from it.
	Key uint64

	// Results answer the calls of the previous message, one each and in order.
	Results []Result
}

// Size estimates how many bytes the message takes in a request.
func (m Message) Size() int {
	const (
		// frameBytes stands for the JSON around a message, a call or a result.
		frameBytes = 32
		// An image costs about as many tokens as imageBytes of text.
		imageBytes = 6000
	)

	size := frameBytes + len(m.User) + imageBytes*len(m.Images)
	for _, result := range m.Results {
		size += frameBytes + len(result.Output)
	}
	if m.Reply == nil {
		return size
	}

	for _, part := range m.Reply.Parts {
		size += len(part.Text)
		if part.Search != nil {
			size += len(part.Search.Result)
		}
	}
	for _, call := range m.Reply.Calls {
		size += frameBytes + len(call.Name) + len(call.Arguments)
	}
	return size
}

// Result is the outcome of one tool call.
type Result struct {
	// WireID is the id by which the provider knows the call.
	WireID string
	Name   string
	Output string
	Failed bool
	// Denied says that the call was not allowed to run.
	Denied bool
}

// Image is the content of an image.
type Image struct {
	MediaType string
	Data      []byte
}

// URL returns the image as a data URL.
func (i Image) URL() string {
	return "data:" + i.MediaType + ";base64," + base64.StdEncoding.EncodeToString(i.Data)
}

package model

import (
	"bytes"
	"context"
	"net"
	"runtime"
	"slices"

	"github.com/fx/fx/actors"
	"github.com/fx/fx/actors/model/family"
)

const (
	// At this size or number, a transcript joins its latest messages into one block. That keeps the
	// number of pieces small, and copies each message only once.
	maxTailBytes    = 64 << 10
	maxTailMessages = 32
	// batchSize is how many messages one goroutine encodes at a time.
	batchSize = 64
)

var comma = []byte(",")

// Transcript is the messages of a request in a protocol's encoding. It lets each message be
// encoded only once, and each request extend the one before it byte for byte.
//
// A Transcript is immutable: extending a copy leaves the original valid. The zero value is empty.
type Transcript struct {
	// blocks hold the older messages, many in each, with commas between them.
	blocks [][]byte
	// tail holds the messages after those, one in each element.
	tail [][]byte
	// count is how many of the request's messages are covered. Adapting them to the traits may
	// have made them more or fewer on the wire.
	count int
	// traits are the rules of the model's family by which the messages were encoded.
	traits family.Traits
}

// encodeMessages returns the transcript of a request. It reuses request.Encoded if it can.
func encodeMessages(protocol Protocol, request Request, traits family.Traits) Transcript {
	transcript := request.Encoded
	if !transcript.canExtend(request.Messages, traits) {
		transcript = Transcript{traits: traits}
	}

	added := request.Messages[transcript.count:]
	if request.LoadImages != nil {
		added = request.LoadImages(added)
	}
	added = adapt(added, traits)

	if len(added) <= batchSize {
		transcript.appendToTail(protocol, added)
	} else {
		transcript.appendInParallel(protocol, added)
	}
	transcript.count = len(request.Messages)
	return transcript
}

// canExtend reports whether the transcript can be the start of these messages. It cannot if it was
// encoded under other traits. It does not compare the messages: whoever sets Request.Encoded
// guarantees that those which it covers have not changed.
func (t *Transcript) canExtend(messages []Message, traits family.Traits) bool {
	if t.traits != traits || t.count > len(messages) {
		return false
	}
	if !traits.StrictRoles || t.count == len(messages) {
		return true
	}

	// Where roles must alternate, a new message may have to be joined with the one
	// before it. Only a reply never is.
	return messages[t.count].Reply != nil
}

// appendToTail adds a few messages. It always makes new slices, because copies of t share the old.
func (t *Transcript) appendToTail(protocol Protocol, messages []Message) {
	t.tail = slices.Concat(t.tail, encodeEach(protocol, messages, t.traits))

	if len(t.tail) >= maxTailMessages || sizeOf(t.tail) >= maxTailBytes {
		t.blocks = append(slices.Clip(t.blocks), bytes.Join(t.tail, comma))
		t.tail = nil
	}
}

// appendInParallel adds many messages, using all cores. After a resume, the whole conversation
// has to be encoded before the first request can start.
func (t *Transcript) appendInParallel(protocol Protocol, messages []Message) {
	traits := t.traits
	batches := slices.Collect(slices.Chunk(messages, batchSize))
	blocks := make([][]byte, len(batches))
	actors.ParallelFor(context.Background(), len(batches), runtime.GOMAXPROCS(0), func(_, i int) {
		blocks[i] = bytes.Join(encodeEach(protocol, batches[i], traits), comma)
	})

	t.blocks = slices.Concat(t.blocks, t.tail, blocks)
	t.tail = nil
}

func encodeEach(protocol Protocol, messages []Message, traits family.Traits) [][]byte {
	encoded := make([][]byte, len(messages))
	for i, message := range messages {
		encoded[i] = protocol.Encode(message, traits)
	}
	return encoded
}

// body returns the pieces of a request's body. The array of messages comes last,
// so that a longer conversation changes only the end.
func (t *Transcript) body(envelope Envelope) net.Buffers {
	unclosedFields := []byte(envelope.Fields[:len(envelope.Fields)-1])
	arrayStart := []byte(`,"` + envelope.Array + `":[`)
	elements := slices.Concat(t.blocks, t.tail)

	// There is room for the first three pieces, each element with its comma, and the closing brackets.
	pieces := make(net.Buffers, 0, 3+2*len(elements)+1)
	pieces = append(pieces, unclosedFields, arrayStart, envelope.First)
	for i, element := range elements {
		if i > 0 || len(envelope.First) > 0 {
			pieces = append(pieces, comma)
		}
		pieces = append(pieces, element)
	}
	return append(pieces, []byte("]}"))
}

func sizeOf(pieces [][]byte) int {
	size := 0
	for _, piece := range pieces {
		size += len(piece)
	}
	return size
}

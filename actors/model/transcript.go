package model

import (
	"bytes"
	"context"
	"net"
	"runtime"
	"slices"

	"github.com/fx/fx/actors"
)

// blockSize is about the most that a transcript keeps in small pieces.
const blockSize = 64 << 10

var comma = []byte(",")

// Transcript is the messages of a request in a protocol's encoding. It only
// grows: a copy stays valid while the original is extended, each message is
// encoded once, and each request extends the one before byte for byte.
type Transcript struct {
	// blocks are many messages each, with their commas. After them come the loose ones.
	blocks, loose [][]byte
	count         int
}

// Len is how many messages it holds.
func (t Transcript) Len() int { return t.count }

// Extend returns the transcript with more messages. After a resume that is a lot of work,
// so it is spread out.
func (t Transcript) Extend(protocol Protocol, model string, messages []Message) Transcript {
	const share = 64
	encode := func(messages []Message) (encoded [][]byte) {
		for _, message := range messages {
			encoded = append(encoded, protocol.Encode(model, message))
		}
		return encoded
	}
	if t.count += len(messages); len(messages) > share {
		blocks := make([][]byte, (len(messages)+share-1)/share)
		actors.Spread(context.Background(), len(blocks), runtime.GOMAXPROCS(0), func(_, i int) {
			blocks[i] = bytes.Join(encode(messages[i*share:min((i+1)*share, len(messages))]), comma)
		})
		t.blocks, t.loose = slices.Concat(t.blocks, t.loose, blocks), nil
	} else if t.loose = slices.Concat(t.loose, encode(messages)); sizeOf(t.loose) >= blockSize {
		t.blocks, t.loose = append(slices.Clip(t.blocks), bytes.Join(t.loose, comma)), nil
	}
	return t
}

// within returns the pieces of a request's body.
func (t Transcript) within(envelope Envelope) net.Buffers {
	pieces := append(make(net.Buffers, 0, 2*(len(t.blocks)+len(t.loose)+1)), envelope.Head)
	for i, piece := range slices.Concat(t.blocks, t.loose) {
		if i > 0 || !envelope.bare {
			pieces = append(pieces, comma)
		}
		pieces = append(pieces, piece)
	}
	return append(pieces, envelope.Tail)
}

func sizeOf(pieces [][]byte) (size int) {
	for _, piece := range pieces {
		size += len(piece)
	}
	return size
}

package pack

// This file reads and writes frames. A frame stores one version of a file, as a header and a payload.
// That is a released format, which docs/storage.md describes.

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"sync"

	"github.com/klauspost/compress/zstd"
)

const (
	// magic starts every frame, so that the one after some damage can be found.
	magic = "fxv1"
	// fieldsOffset is where the header's fields begin, after the magic and their checksum.
	fieldsOffset = len(magic) + 4
	headerSize   = fieldsOffset + 72

	scanBufferSize = 16 << 10
)

var errDamaged = errors.New("it is damaged")

// castagnoli returns the table of CRC-32C, which package crc32 makes only once.
func castagnoli() *crc32.Table {
	return crc32.MakeTable(crc32.Castagnoli)
}

// header has the fields of a frame in the order in which they are stored, big-endian.
type header struct {
	Name Name
	// StoredSize is the payload's length. If PlainSize is greater, the payload is Zstandard data that
	// expands to that size.
	StoredSize      uint32
	PlainSize       uint32
	PayloadChecksum uint32
	// BaseDistance is 0 if the payload is the content. Otherwise the payload is a delta from the
	// content of the frame that starts this many bytes earlier.
	BaseDistance uint64
	// Generation and Sketch only serve to choose the frame from which a later one is a delta. The first
	// counts the similar versions that led to this one, and the second is a few hashes of the content.
	Generation uint32
	Sketch     sketch
}

type frame struct {
	header
	offset int64
	// payload is nil in a frame of which only the header has been read.
	payload []byte
}

func (f *frame) end() int64 {
	return f.offset + int64(headerSize) + int64(f.StoredSize)
}

// The pools let the collector free the compressor's tables while no version is being stored.
var (
	encoders = sync.Pool{New: func() any {
		encoder, _ := zstd.NewWriter(nil, // These options are valid.
			zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
			zstd.WithWindowSize(1<<20), zstd.WithEncoderCRC(false))
		return encoder
	}}
	decoders = sync.Pool{New: func() any {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true))
		return decoder
	}}
)

// setPayload compresses plain, unless that would not make it smaller.
func (f *frame) setPayload(plain []byte) {
	encoder, _ := encoders.Get().(*zstd.Encoder)
	defer encoders.Put(encoder)

	f.payload = encoder.EncodeAll(plain, nil)
	if len(f.payload) >= len(plain) {
		f.payload = plain
	}

	f.StoredSize = uint32(len(f.payload))
	f.PlainSize = uint32(len(plain))
	f.PayloadChecksum = crc32.Checksum(f.payload, castagnoli())
}

// plainPayload returns what setPayload was given.
func (f *frame) plainPayload() ([]byte, error) {
	if f.PlainSize == f.StoredSize {
		return f.payload, nil
	}

	decoder, _ := decoders.Get().(*zstd.Decoder)
	defer decoders.Put(decoder)

	plain, err := decoder.DecodeAll(f.payload, make([]byte, 0, f.PlainSize))
	if err != nil {
		return nil, errDamaged
	}
	return plain, nil
}

func (f *frame) encode() []byte {
	encoded := make([]byte, headerSize, headerSize+len(f.payload))
	copy(encoded, magic)

	fields := encoded[fieldsOffset:]
	_, _ = binary.Encode(fields, binary.BigEndian, &f.header) // The fields fit exactly.
	binary.BigEndian.PutUint32(encoded[len(magic):], headerChecksum(f.offset, fields))
	return append(encoded, f.payload...)
}

// headerChecksum covers the frame's offset too. A user's file may itself be a pack, and its frames
// must not pass for those of this one.
func headerChecksum(offset int64, fields []byte) uint32 {
	sum := crc32.Checksum(binary.BigEndian.AppendUint64(nil, uint64(offset)), castagnoli())
	return crc32.Update(sum, castagnoli(), fields)
}

// parseHeader reads the headerSize bytes that were found at an offset, if they are a header.
func parseHeader(encoded []byte, offset int64) (frame, bool) {
	if !bytes.HasPrefix(encoded, []byte(magic)) {
		return frame{}, false
	}
	fields := encoded[fieldsOffset:]
	if binary.BigEndian.Uint32(encoded[len(magic):]) != headerChecksum(offset, fields) {
		return frame{}, false
	}

	f := frame{offset: offset}
	_, err := binary.Decode(fields, binary.BigEndian, &f.header)

	// A delta can be a little longer than its content.
	hasPossibleSize := f.StoredSize <= f.PlainSize && f.PlainSize <= 2*maxContentBytes
	return f, err == nil && hasPossibleSize && f.BaseDistance <= uint64(offset)
}

// readFrame returns the frame at an offset, with a payload that has passed its checksum.
func readFrame(file io.ReaderAt, offset int64) (frame, error) {
	encoded := make([]byte, headerSize)
	if _, err := file.ReadAt(encoded, offset); err != nil {
		return frame{}, err
	}
	f, ok := parseHeader(encoded, offset)
	if !ok {
		return frame{}, errDamaged
	}

	f.payload = make([]byte, f.StoredSize)
	if _, err := file.ReadAt(f.payload, offset+int64(headerSize)); err != nil {
		return frame{}, err
	}
	if crc32.Checksum(f.payload, castagnoli()) != f.PayloadChecksum {
		return frame{}, errDamaged
	}
	return f, nil
}

// scanFrames visits the header of each frame that lies wholly between an offset and the file's size.
// It steps over whatever is not a frame, so that damage hides nothing that follows it.
func scanFrames(file io.ReaderAt, offset, size int64, visit func(frame)) error {
	if offset >= size {
		return nil
	}
	reader := bufio.NewReaderSize(io.NewSectionReader(file, offset, size-offset), scanBufferSize)

	for {
		encoded, err := reader.Peek(headerSize)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}

		next := offset + 1
		if f, ok := parseHeader(encoded, offset); ok {
			if f.end() > size {
				return nil // The frame is torn, or is still being written.
			}
			visit(f)
			next = f.end()
		}

		// A long payload is stepped over without being read.
		if next-offset <= int64(reader.Buffered()) {
			_, _ = reader.Discard(int(next - offset))
		} else {
			reader.Reset(io.NewSectionReader(file, next, size-next))
		}
		offset = next
	}
}

// Package spool keeps a command's output in a file of bounded size.
//
// Its first third stays for good. The rest of the output goes round and round in the
// other two thirds. Until that ring wraps, the file is simply the output. From then
// on a second file, with the suffix ".size", holds the number of bytes that were
// printed in all, as 8 bytes in big-endian order.
//
// A trimmed spool is one file with the suffix ".ends": the start of the output, its
// end, and that number.
package spool

import (
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"os"
)

const (
	// Large is one of the two capacities that a spool may have.
	Large = 12 << 20
	// Small is the other.
	Small = Large / 8
	// ChunkSize is the most that a Write may take. A reader stays that far ahead
	// of the writer, which records the size only after the data.
	ChunkSize = 64 << 10

	sizeSuffix = ".size"
)

// shape is the layout of a file. RingFrom is an offset that lies at the ring's start.
type shape struct{ head, ring, ringFrom int64 }

func shapeOf(capacity int64) shape { return shape{capacity / 3, capacity / 3 * 2, capacity / 3} }

// locate returns where an offset of the output lies in the file, and how many
// bytes follow it there.
func (s shape) locate(offset int64) (position, room int64) {
	if offset >= s.head {
		offset = s.head + (offset-s.ringFrom)%s.ring
	}
	return offset, s.head + s.ring - offset
}

// Writer appends to a spool. It creates the file with the first byte.
type Writer struct {
	Path       string
	Capacity   int64
	data, size *os.File
	written    int64
}

// Write appends at most ChunkSize bytes.
func (w *Writer) Write(chunk []byte) (n int, err error) {
	if w.data == nil {
		if w.data, err = create(w.Path); err != nil {
			return 0, err
		}
	}
	for n < len(chunk) {
		position, room := shapeOf(w.Capacity).locate(w.written)
		count, err := w.data.WriteAt(chunk[n:n+int(min(room, int64(len(chunk)-n)))], position)
		n, w.written = n+count, w.written+int64(count)
		if err != nil {
			return n, err
		}
	}
	if w.written <= w.Capacity {
		return n, nil
	}
	if w.size == nil {
		if w.size, err = create(w.Path + sizeSuffix); err != nil {
			return n, err
		}
	}
	_, err = w.size.WriteAt(binary.BigEndian.AppendUint64(nil, uint64(w.written)), 0)
	return n, err
}

// Close releases the files.
func (w *Writer) Close() {
	_ = w.data.Close() // both accept nil
	_ = w.size.Close()
}

func create(path string) (*os.File, error) { return os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600) }

// Reader is a spool as it was when it was opened. It implements process.Output.
type Reader struct {
	file *os.File // nil if nothing was printed
	size int64
	shape
	gapTo int64 // 0 if nothing is lost
}

// Open opens a spool. One that does not exist is empty.
func Open(path string) (*Reader, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return openTrimmed(path)
	} else if err != nil {
		return nil, err
	}
	reader := &Reader{file: file}
	if reader.size, err = file.Seek(0, io.SeekEnd); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	reader.shape = shape{head: reader.size}
	if reader.size == Large || reader.size == Small {
		if size, _ := os.ReadFile(path + sizeSuffix); len(size) == 8 {
			reader.shape, reader.size = shapeOf(reader.size), int64(binary.BigEndian.Uint64(size))
			reader.gapTo = reader.size - reader.ring + ChunkSize
		}
	}
	return reader, nil
}

// Size is how much was printed.
func (r *Reader) Size() int64 { return r.size }

// Gap is the part that has been overwritten, or is about to be.
func (r *Reader) Gap() (from, to int64) {
	return min(r.head, r.gapTo), r.gapTo
}

// File is the path of the spool while that is a plain copy of the output.
func (r *Reader) File() string {
	if r.file == nil || r.gapTo > 0 {
		return ""
	}
	return r.file.Name()
}

// ReadAt reads up to the end of the output or the start of the gap, and returns
// io.EOF there.
func (r *Reader) ReadAt(buffer []byte, offset int64) (n int, err error) {
	end := r.size
	if from, to := r.Gap(); offset < to {
		end = from
	}
	for n < len(buffer) {
		if offset >= end {
			return n, io.EOF
		}
		position, room := r.locate(offset)
		count, err := r.file.ReadAt(buffer[n:n+int(min(room, end-offset, int64(len(buffer)-n)))], position)
		n, offset = n+count, offset+int64(count)
		if err != nil {
			return n, err
		}
	}
	return n, nil
}

// Close releases the file.
func (r *Reader) Close() error {
	if r.file == nil {
		return nil
	}
	return r.file.Close()
}

// Package spool keeps a command's output in a file of bounded size.
//
// The first headSize bytes stay for good. The rest goes round and round in the
// ringSize bytes after them. Until that ring wraps, the file is simply the output.
// From then on a second file, with the suffix ".size", holds the number of bytes
// that were printed in all, as 8 bytes in big-endian order.
package spool

import (
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"os"
)

const (
	headSize = 4 << 20
	ringSize = 8 << 20
	// Capacity is the most that a spool takes on disk.
	Capacity = headSize + ringSize
	// ChunkSize is the most that a Write may take. A reader stays that far ahead
	// of the writer, which records the size only after the data.
	ChunkSize = 64 << 10

	sizeSuffix = ".size"
)

// locate returns where an offset of the output lies in the file, and how many
// bytes follow it there.
func locate(offset int64) (position, room int64) {
	if offset >= Capacity {
		offset = headSize + (offset-headSize)%ringSize
	}
	return offset, Capacity - offset
}

// Writer appends to a spool. It creates the file with the first byte.
type Writer struct {
	Path       string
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
		position, room := locate(w.written)
		count, err := w.data.WriteAt(chunk[n:n+int(min(room, int64(len(chunk)-n)))], position)
		n, w.written = n+count, w.written+int64(count)
		if err != nil {
			return n, err
		}
	}
	if w.written <= Capacity {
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
}

// Open opens a spool. One that does not exist is empty.
func Open(path string) (*Reader, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return &Reader{}, nil
	} else if err != nil {
		return nil, err
	}
	reader := &Reader{file: file}
	if reader.size, err = file.Seek(0, io.SeekEnd); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	if reader.size == Capacity {
		if size, _ := os.ReadFile(path + sizeSuffix); len(size) == 8 {
			reader.size = int64(binary.BigEndian.Uint64(size))
		}
	}
	return reader, nil
}

// Size is how much was printed.
func (r *Reader) Size() int64 { return r.size }

// Gap is the part that has been overwritten, or is about to be.
func (r *Reader) Gap() (from, to int64) {
	if r.size <= Capacity {
		return 0, 0
	}
	return headSize, r.size - ringSize + ChunkSize
}

// File is the path of the spool while that is a plain copy of the output.
func (r *Reader) File() string {
	if r.file == nil || r.size > Capacity {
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
		position, room := locate(offset)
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

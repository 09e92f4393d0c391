package model

import (
	"bufio"
	"bytes"
	"io"
	"iter"
	"sync"
)

const (
	initialLineBytes = 16 << 10
	maxLineBytes     = 32 << 20

	byteOrderMark = "\ufeff"
)

// lineBuffers spares each request a new buffer.
var lineBuffers = sync.Pool{New: func() any { return new([initialLineBytes]byte) }}

// event is a server-sent event.
type event struct {
	data []byte
	// isError says that the event is named "error", or that it came in a field of that name,
	// as from llama.cpp.
	isError bool
}

// events yields each event of a stream, and then the read error, if any. An event's data is
// valid only until the next one. The last event needs no blank line after it.
func events(stream io.Reader) iter.Seq2[event, error] {
	return func(yield func(event, error) bool) {
		buffer, _ := lineBuffers.Get().(*[initialLineBytes]byte)
		defer lineBuffers.Put(buffer)

		lines := bufio.NewScanner(stream)
		lines.Buffer(buffer[:], maxLineBytes)

		var current event
		for lines.Scan() {
			line := bytes.TrimPrefix(lines.Bytes(), []byte(byteOrderMark))
			if len(line) > 0 {
				current.addLine(line)
				if len(current.data) > maxLineBytes {
					yield(event{}, bufio.ErrTooLong)
					return
				}
				continue
			}

			// A blank line ends an event. The next one reuses its buffer.
			if len(current.data) > 0 && !yield(current, nil) {
				return
			}
			current = event{data: current.data[:0]}
		}

		err := lines.Err()
		if err != nil || len(current.data) > 0 {
			yield(current, err)
		}
	}
}

// addLine adds one "field: value" line to the event. It ignores comments and other fields.
func (e *event) addLine(line []byte) {
	field, value, _ := bytes.Cut(line, []byte(":"))
	value = bytes.TrimPrefix(value, []byte(" "))

	switch string(field) {
	case "data":
		e.addData(value)
	case "error":
		e.addData(value)
		e.isError = true
	case "event":
		e.isError = string(value) == "error"
	}
}

func (e *event) addData(value []byte) {
	if len(e.data) > 0 {
		e.data = append(e.data, '\n')
	}
	e.data = append(e.data, value...)
}

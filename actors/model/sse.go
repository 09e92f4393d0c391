package model

import (
	"bufio"
	"bytes"
	"io"
	"iter"
)

const longestLine = 32 << 20

// event is a server-sent event.
type event struct {
	data    []byte
	isError bool // by its name, or because it came in a field named error, as from llama.cpp
}

// events yields each event, valid until the next. A last event needs no blank line
// after it. Then it yields the read error, if any.
func events(stream io.Reader) iter.Seq2[event, error] {
	return func(yield func(event, error) bool) {
		lines := bufio.NewScanner(stream)
		lines.Buffer(make([]byte, 16<<10), longestLine)
		var e event
		for lines.Scan() {
			line := bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff"))
			field, value, _ := bytes.Cut(line, []byte(":"))
			value = bytes.TrimPrefix(value, []byte(" "))
			switch {
			case string(field) == "data" || string(field) == "error":
				if len(e.data) > 0 {
					e.data = append(e.data, '\n')
				}
				e.data, e.isError = append(e.data, value...), e.isError || string(field) == "error"
			case string(field) == "event":
				e.isError = string(value) == "error"
			case len(line) == 0:
				if len(e.data) > 0 && !yield(e, nil) {
					return
				}
				e = event{data: e.data[:0]}
			}
		}
		if err := lines.Err(); err != nil || len(e.data) > 0 {
			yield(e, err)
		}
	}
}

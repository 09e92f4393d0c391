package model

import (
	"bufio"
	"bytes"
	"io"
	"iter"
)

const longestLine = 32 << 20

// events yields the data of each server-sent event, valid until the next. A last
// event needs no blank line after it. Then it yields the read error, if any.
func events(stream io.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		lines := bufio.NewScanner(stream)
		lines.Buffer(make([]byte, 32<<10), longestLine)
		var data []byte
		for lines.Scan() {
			line := bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff"))
			if value, ok := bytes.CutPrefix(line, []byte("data:")); ok {
				if len(data) > 0 {
					data = append(data, '\n')
				}
				data = append(data, bytes.TrimPrefix(value, []byte(" "))...)
			} else if len(line) == 0 && len(data) > 0 {
				if !yield(data, nil) {
					return
				}
				data = data[:0]
			}
		}
		if len(data) > 0 && lines.Err() == nil && !yield(data, nil) {
			return
		}
		if lines.Err() != nil {
			yield(nil, lines.Err())
		}
	}
}

package model

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

// FuzzEvents checks that events do not depend on how the bytes arrive.
func FuzzEvents(f *testing.F) {
	f.Add("\ufeffdata: a\r\ndata:b\r\n\r\n: comment\nevent: error\ndata: c\n\nerror: d")
	f.Fuzz(func(t *testing.T, stream string) {
		read := func(from io.Reader) (all string) {
			for e, err := range events(from) {
				all += fmt.Sprintf("%q %v %v\n", e.data, e.isError, err)
			}
			return all
		}
		if whole, bytewise := read(strings.NewReader(stream)), read(iotest.OneByteReader(strings.NewReader(stream))); whole != bytewise {
			t.Fatalf("whole:\n%sbytewise:\n%s", whole, bytewise)
		}
	})
}

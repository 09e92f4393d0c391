package spool

import (
	"bytes"
	"io"
	"math/rand/v2"
	"os"
	"testing"
)

func TestASpoolKeepsTheStartAndTheEnd(t *testing.T) {
	printed := make([]byte, Capacity+2*ringSize+12345)
	_, _ = rand.NewChaCha8([32]byte{}).Read(printed)
	for _, size := range []int{0, 10, Capacity, Capacity + 1, len(printed)} {
		w := Writer{Path: t.TempDir() + "/out"}
		for rest := printed[:size]; len(rest) > 0; {
			n, err := w.Write(rest[:min(len(rest), ChunkSize-7)])
			if err != nil {
				t.Fatal(err)
			}
			rest = rest[n:]
		}
		w.Close()
		r, err := Open(w.Path)
		if err != nil {
			t.Fatal(err)
		}
		from, to := r.Gap()
		head, _ := io.ReadAll(io.NewSectionReader(r, 0, from))
		tail, _ := io.ReadAll(io.NewSectionReader(r, to, r.Size()))
		if !bytes.Equal(head, printed[:from]) || !bytes.Equal(tail, printed[to:size]) || len(head)+len(tail) < min(size, Capacity-ChunkSize) {
			t.Errorf("of %d bytes, %d before the gap and %d after it are wrong or too few", size, len(head), len(tail))
		}
		if info, err := os.Stat(w.Path); err == nil && info.Size() > Capacity {
			t.Errorf("%d bytes take %d on disk", size, info.Size())
		}
		_ = r.Close()
	}
}

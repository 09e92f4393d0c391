package spool

import (
	"bytes"
	"io"
	"math/rand/v2"
	"os"
	"testing"
)

func TestASpoolKeepsTheStartAndTheEnd(t *testing.T) {
	printed := make([]byte, 3*Small+12345)
	_, _ = rand.NewChaCha8([32]byte{}).Read(printed)
	for _, size := range []int{0, 10, Small, Small + 1, len(printed)} {
		w := Writer{Path: t.TempDir() + "/out", Capacity: Small}
		for rest := printed[:size]; len(rest) > 0; {
			n, err := w.Write(rest[:min(len(rest), ChunkSize-7)])
			if err != nil {
				t.Fatal(err)
			}
			rest = rest[n:]
		}
		w.Close()
		checkEnds(t, w.Path, printed[:size], Small-ChunkSize)
		if info, err := os.Stat(w.Path); err == nil && info.Size() > Small {
			t.Errorf("%d bytes take %d on disk", size, info.Size())
		}
		if size > Trimmed {
			if err := Trim(w.Path); err != nil {
				t.Fatal(err)
			}
			checkEnds(t, w.Path, printed[:size], Trimmed)
		}
	}
}

func checkEnds(t *testing.T, path string, printed []byte, least int) {
	t.Helper()
	r, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	from, to := r.Gap()
	head, _ := io.ReadAll(io.NewSectionReader(r, 0, from))
	tail, _ := io.ReadAll(io.NewSectionReader(r, to, r.Size()))
	if !bytes.Equal(head, printed[:from]) || !bytes.Equal(tail, printed[to:]) || len(head)+len(tail) < min(len(printed), least) {
		t.Errorf("of %d bytes, %d before the gap and %d after it are wrong or too few", len(printed), len(head), len(tail))
	}
	_ = r.Close()
}

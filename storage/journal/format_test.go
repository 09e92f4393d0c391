package journal

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
	"testing"
)

func FuzzRecord(f *testing.F) {
	f.Add([]byte(`{"kind":"prompt","at":1,"agent":"main","body":{"text":"go"}}`))
	f.Add([]byte(`{"kind":"reply","at":1,"agent":"main","body":{"parts":[{"text":"a"}],"calls":[{"id":"c","name":"n","arguments":"{}"}]}}`))
	blobs := BlobsOf(f.TempDir())
	f.Fuzz(func(t *testing.T, payload []byte) {
		value := slices.Concat([]byte{0, 0, 0, 0, formatVersion, inline}, key(1), payload)
		binary.BigEndian.PutUint32(value, crc32.Checksum(value[4:], castagnoli))
		for _, found := range candidates(value) {
			if len(found) < headerSize {
				t.Fatalf("%q has no header", found)
			}
		}
		r, err := decode(1, value, blobs)
		if err != nil {
			return
		}
		// What could be read can be copied, as a fork does.
		if value, err = encode(r, blobs); err == nil {
			_, err = decode(1, value, blobs)
		}
		if err != nil {
			t.Fatal(err)
		}
	})
}

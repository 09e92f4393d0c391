package journal

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/messages/record"
)

// Salvage returns the records before the first that is missing, without Badger.
// Badger stores values as they are and each proves itself by its checksum, so they
// can be picked out of its files whatever has happened to the rest.
func Salvage(dir string) []record.Record {
	found, blobs := map[record.Seq]record.Record{}, BlobsOf(dir)
	entries, _ := os.ReadDir(filepath.Join(dir, databaseName))
	for _, entry := range entries {
		if !slices.Contains([]string{".sst", ".vlog", ".mem"}, filepath.Ext(entry.Name())) {
			continue
		}
		content, _ := os.ReadFile(filepath.Join(dir, databaseName, entry.Name())) // what can be read of it
		for _, value := range candidates(content) {
			seq := record.Seq(binary.BigEndian.Uint64(value[6:]))
			// A kill can leave a value that was never committed, whose number was then used again.
			if r, err := decode(seq, value, blobs); err == nil && r.TimeMS >= found[seq].TimeMS {
				found[seq] = r
			}
		}
	}
	var records []record.Record
	for seq := record.Seq(1); found[seq].Body != nil; seq++ {
		records = append(records, found[seq])
	}
	return records
}

// candidates returns the stretches of a file that look like stored values.
func candidates(content []byte) (values [][]byte) {
	find := func(sign []byte, offset int, length func(payload []byte) int) {
		for at := 0; ; at++ {
			i := bytes.Index(content[at:], sign)
			if at += i; i < 0 {
				return
			}
			if start := at - offset; start >= 0 && start+headerSize < len(content) {
				values = append(values, content[start:min(len(content), start+headerSize+length(content[start+headerSize:]))])
			}
		}
	}
	var decoder jsontext.Decoder
	find([]byte(payloadStart), headerSize, func(payload []byte) int {
		decoder.Reset(bytes.NewBuffer(payload), anyBytes)
		value, _ := decoder.ReadValue()
		return len(value)
	})
	find([]byte{formatVersion, spilled, 0, 0, 0, 0}, 4, func([]byte) int { return 2 * sha256.Size })
	return values
}

// Package journal keeps a conversation's records in a Badger database of its own.
// It is not an API. docs/storage.md describes the format.
package journal

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/storage/internal/disk"
)

// formatVersion is in the format file and in every record.
const formatVersion = 1

// The names in a conversation's folder.
const (
	formatName   = "format"
	databaseName = "db"
	countName    = "count"
	blobsName    = "blobs"
)

// A stored value is a header and a payload:
//
//	4 bytes  CRC-32C of all that follows
//	1 byte   formatVersion
//	1 byte   inline or spilled
//	8 bytes  sequence number
//
// The payload is the record as JSON or, if spilled, the name of the blob with it.
const (
	headerSize = 14
	inline     = 0
	spilled    = 1
	// largestInline is far below what Badger takes, and keeps its logs small.
	largestInline = 4 << 20
	payloadStart  = `{"kind":"`
)

var (
	// ErrDamaged says that records are missing or unreadable.
	ErrDamaged = errors.New("it is damaged")
	// ErrNewer says that a later release of fx wrote the conversation.
	ErrNewer = errors.New("a newer fx wrote it")

	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	anyBytes   = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
)

type envelope[Body any] struct {
	Kind   string `json:"kind"`
	TimeMS int64  `json:"at"`
	Agent  string `json:"agent"`
	Body   Body   `json:"body"`
}

func key(seq record.Seq) []byte { return binary.BigEndian.AppendUint64(nil, uint64(seq)) }

func encode(r record.Record, blobs Blobs) ([]byte, error) {
	payload, err := json.Marshal(envelope[record.Body]{r.Body.Kind(), r.TimeMS, r.Agent, r.Body}, anyBytes)
	if err != nil {
		return nil, err
	}
	placement := byte(inline)
	if len(payload) > largestInline {
		name, err := blobs.Put(payload)
		if err != nil {
			return nil, err
		}
		placement, payload = spilled, []byte(name)
	}
	value := append(make([]byte, 4, headerSize+len(payload)), formatVersion, placement)
	value = append(append(value, key(r.Seq)...), payload...)
	binary.BigEndian.PutUint32(value, crc32.Checksum(value[4:], castagnoli))
	return value, nil
}

// decode reads the value that should hold record seq.
func decode(seq record.Seq, value []byte, blobs Blobs) (record.Record, error) {
	damage := func(what string) (record.Record, error) {
		return record.Record{}, fmt.Errorf("%w: record %d %s", ErrDamaged, seq, what)
	}
	switch {
	case len(value) < headerSize || binary.BigEndian.Uint32(value) != crc32.Checksum(value[4:], castagnoli):
		return damage("fails its checksum")
	case value[4] > formatVersion:
		return record.Record{}, ErrNewer
	case binary.BigEndian.Uint64(value[6:]) != uint64(seq):
		return damage("is missing")
	}
	payload := value[headerSize:]
	if value[5] == spilled {
		var err error
		if payload, err = blobs.Get(string(payload)); err != nil {
			return damage("is in a file that cannot be read")
		}
	}
	// The kind comes first, so the body can be decoded in the same pass.
	kind, _, _ := strings.Cut(strings.TrimPrefix(string(payload[:min(len(payload), 64)]), payloadStart), `"`)
	stored := envelope[record.Body]{Body: record.New(kind)}
	if stored.Body == nil {
		return record.Record{}, ErrNewer
	}
	if err := json.Unmarshal(payload, &stored, anyBytes); err != nil {
		return damage("cannot be decoded")
	}
	return record.Record{Seq: seq, TimeMS: stored.TimeMS, Agent: stored.Agent, Body: stored.Body}, nil
}

// CheckFormat refuses a folder that this release would misread. A format file
// that is missing or garbled proves nothing, and the records will tell.
func CheckFormat(dir string) error {
	content, _ := os.ReadFile(filepath.Join(dir, formatName))
	if version, _ := strconv.Atoi(strings.TrimSpace(string(content))); version > formatVersion {
		return ErrNewer
	}
	return nil
}

// Count returns how many records the conversation in dir has acknowledged,
// without opening its database. Badger can lose the end of a damaged file in
// silence; finding fewer records than this is how that shows.
func Count(dir string) record.Seq {
	var count [8]byte
	disk.ReadSmall(dir+"/"+countName, count[:]) // what is missing stays zero
	return record.Seq(binary.BigEndian.Uint64(count[:]))
}

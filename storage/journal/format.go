package journal

// This file defines how a record is stored as a key and a value of Badger, the database, and the
// small files beside that. All of it is a released format. A blob is a file outside the database,
// for content that is too large for it.

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/wire"
	"github.com/fx/fx/storage/internal/disk"
)

// formatVersion is in the format file and in every record.
const formatVersion = 1

// These are the names in a conversation's folder.
const (
	formatName   = "format"
	databaseName = "db"
	countName    = "count"
	blobsName    = "blobs"
	versionsName = "versions"
)

// A record's key is its number. Its value is a header and a payload. The header has:
//
//	4 bytes  CRC-32C of all that follows
//	1 byte   formatVersion
//	1 byte   placement: inline or spilled
//	8 bytes  the record's number
//
// Numbers are big-endian, so keys sort in the order of the records.
const (
	versionOffset   = 4
	placementOffset = 5
	seqOffset       = 6
	headerSize      = 14
)

// The placement says what the payload is.
const (
	inline  = 0 // the record's envelope, as JSON
	spilled = 1 // the name of a blob that holds the envelope
)

const (
	// maxInlineBytes keeps a value within valueLogSize, as Badger demands. The first release stored
	// payloads of up to maxStoredBytes inline.
	maxInlineBytes = 1 << 20
	maxStoredBytes = 4 << 20
	// envelopePrefix starts every envelope. The kind that follows it ends within the first
	// maxKindEnd bytes.
	envelopePrefix = `{"kind":"`
	maxKindEnd     = 64
)

var (
	// ErrDamaged says that records are missing or unreadable.
	ErrDamaged = errors.New("it is damaged")
	// ErrNewer says that a later release of fx wrote the conversation.
	ErrNewer = errors.New("a newer fx wrote it")
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// envelope is the JSON of a record. Kind must stay the first field.
type envelope struct {
	Kind   string      `json:"kind"`
	TimeMS int64       `json:"at"`
	Agent  string      `json:"agent"`
	Body   record.Body `json:"body"`
}

func key(seq record.Seq) []byte {
	return binary.BigEndian.AppendUint64(nil, uint64(seq))
}

// encode returns the value that stores r. It puts a very large record in blobs.
func encode(r record.Record, blobs blobFolder) ([]byte, error) {
	stored := envelope{Kind: r.Body.Kind(), TimeMS: r.TimeMS, Agent: r.Agent, Body: r.Body}
	payload, err := wire.MarshalExact(stored)
	if err != nil {
		return nil, err
	}
	if len(payload) <= maxInlineBytes {
		return newValue(r.Seq, inline, payload), nil
	}

	name, err := blobs.put(payload)
	if err != nil {
		return nil, err
	}
	return newValue(r.Seq, spilled, []byte(name)), nil
}

// newValue puts a header before a payload.
func newValue(seq record.Seq, placement byte, payload []byte) []byte {
	value := make([]byte, headerSize+len(payload))
	value[versionOffset] = formatVersion
	value[placementOffset] = placement
	binary.BigEndian.PutUint64(value[seqOffset:], uint64(seq))
	copy(value[headerSize:], payload)
	binary.BigEndian.PutUint32(value, checksum(value))
	return value
}

func checksum(value []byte) uint32 {
	return crc32.Checksum(value[versionOffset:], castagnoli)
}

// seqOf returns the number in a value's header.
func seqOf(value []byte) record.Seq {
	return record.Seq(binary.BigEndian.Uint64(value[seqOffset:]))
}

// decode reads the value that should hold record seq. The record shares no memory with it.
func decode(seq record.Seq, value []byte, blobs blobFolder) (record.Record, error) {
	switch {
	case len(value) < headerSize || binary.BigEndian.Uint32(value) != checksum(value):
		return record.Record{}, damaged(seq, "fails its checksum")
	case value[versionOffset] > formatVersion:
		return record.Record{}, ErrNewer
	case seqOf(value) != seq:
		return record.Record{}, damaged(seq, "is missing")
	}

	payload := value[headerSize:]
	if value[placementOffset] == spilled {
		blob, err := blobs.get(string(payload))
		if err != nil {
			return record.Record{}, damaged(seq, "is in a file that cannot be read")
		}
		payload = blob
	}

	stored := envelope{Body: record.New(peekKind(payload))}
	// A kind that this release does not know must come from a later one.
	if stored.Body == nil {
		return record.Record{}, ErrNewer
	}
	if err := wire.UnmarshalExact(payload, &stored); err != nil || stored.Body == nil {
		return record.Record{}, damaged(seq, "cannot be decoded")
	}
	return record.Record{Seq: seq, TimeMS: stored.TimeMS, Agent: stored.Agent, Body: stored.Body}, nil
}

// peekKind returns an envelope's kind without parsing it, so that one pass can decode
// the envelope and its body.
func peekKind(payload []byte) string {
	start := string(payload[:min(len(payload), maxKindEnd)])
	kind, _, _ := strings.Cut(strings.TrimPrefix(start, envelopePrefix), `"`)
	return kind
}

func damaged(seq record.Seq, problem string) error {
	return fmt.Errorf("%w: record %d %s", ErrDamaged, seq, problem)
}

// CheckFormat returns ErrNewer for a folder that this release would misread. A format file
// that is missing or garbled proves nothing, since each record has the version too.
func CheckFormat(dir string) error {
	content, _ := os.ReadFile(filepath.Join(dir, formatName))
	version, _ := strconv.Atoi(strings.TrimSpace(string(content)))
	if version > formatVersion {
		return ErrNewer
	}
	return nil
}

func writeFormat(dir string) error {
	return os.WriteFile(filepath.Join(dir, formatName), []byte(strconv.Itoa(formatVersion)+"\n"), 0o600)
}

// CountName is the file in a conversation's folder that each commit writes. The catalog's index relies on that.
const CountName = countName

// Count returns how many records the conversation in dir has committed, without opening its
// database. It may be too low, and is 0 if the file is missing, but it is never too high.
func Count(dir string) record.Seq {
	var count [8]byte
	disk.ReadSmall(dir+"/"+countName, count[:])
	return record.Seq(binary.BigEndian.Uint64(count[:]))
}

// writeCount does not sync and ignores a failure, because a count that is too low does no harm.
func writeCount(file *os.File, count record.Seq) {
	_, _ = file.WriteAt(binary.BigEndian.AppendUint64(nil, uint64(count)), 0)
}

// checkCount returns ErrDamaged if there are fewer records than were committed. That is
// the only sign that Badger has dropped the end of a damaged file.
func checkCount(records []record.Record, committed record.Seq) error {
	if record.Seq(len(records)) < committed {
		return fmt.Errorf("%w: only %d of its %d records are there", ErrDamaged, len(records), committed)
	}
	return nil
}

package catalog

// This file has the format of the index. It is binary, because decoding 10,000 summaries from JSON takes longer
// than a whole listing may. A file that is damaged, or has another header, counts as empty.
//
// The header is followed by the number of entries, the entries in the order of NewestFirst, and a CRC-32 of all
// that. An entry is a stamp, an id and the rest of a summary. Numbers are varints, and each text follows its length.

import (
	"encoding/binary"
	"hash/crc32"
	"io"
	"os"
	"strings"

	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/storage/internal/disk"
)

const (
	// indexHeader must change with the members of an entry.
	indexHeader = "fx index 2\n"
	// maxIndexBytes has room for about half a million conversations.
	maxIndexBytes = 256 << 20
)

// These are the bits of an entry's flags.
const (
	flagUnfinished = 1 << iota
	flagOnlyAsked
)

// indexFile is the content of the index. The checksum tells one content from another.
type indexFile struct {
	entries  []indexEntry
	checksum uint32
}

// indexEntry is what the index has of one conversation. A page needs the stamps of all entries but the summaries
// of few, so those stay encoded.
type indexEntry struct {
	stamp   stamp
	id      string
	encoded string
}

func newIndexEntry(s Summary, stamp stamp) indexEntry {
	var flags int64
	if s.Unfinished {
		flags |= flagUnfinished
	}
	if s.OnlyAsked {
		flags |= flagOnlyAsked
	}

	data := appendNumbers(nil, flags, s.CreatedMS, s.UpdatedMS, int64(s.Turns), int64(s.Records))
	data = appendPair(data, s.Preview, s.Title)
	data = appendPair(data, s.Workspace, s.Origin)
	data = appendText(data, s.Language)
	return indexEntry{stamp: stamp, id: s.ID, encoded: string(data)}
}

func (e indexEntry) summary() Summary {
	d := indexDecoder{rest: e.encoded}
	flags := d.number()

	s := Summary{
		ID:         e.id,
		Unfinished: flags&flagUnfinished != 0,
		OnlyAsked:  flags&flagOnlyAsked != 0,
		CreatedMS:  d.number(),
		UpdatedMS:  d.number(),
		Turns:      int(d.number()),
		Records:    record.Seq(d.number()),
	}
	s.Preview, s.Title = d.pair()
	s.Workspace, s.Origin = d.pair()
	s.Language = d.text()
	return s
}

func encodeIndex(entries []indexEntry) []byte {
	data := appendNumbers([]byte(indexHeader), int64(len(entries)))

	for _, e := range entries {
		data = appendStamp(data, e.stamp)
		data = appendText(data, e.id)
		data = appendText(data, e.encoded)
	}
	return appendChecksum(data)
}

func appendChecksum(data []byte) []byte {
	return binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
}

func appendStamp(data []byte, s stamp) []byte {
	return appendNumbers(data, int64(s.inode), s.changedNS, s.modifiedNS)
}

func appendNumbers(data []byte, numbers ...int64) []byte {
	for _, number := range numbers {
		data = binary.AppendVarint(data, number)
	}
	return data
}

func appendText(data []byte, text string) []byte {
	return append(appendNumbers(data, int64(len(text))), text...)
}

// appendPair adds two texts, of which the second is usually the start of the first. It is then given only by its
// length, which nearly halves the file.
func appendPair(data []byte, first, second string) []byte {
	shared := 0
	if strings.HasPrefix(first, second) {
		shared = len(second)
	}

	data = appendText(data, first)
	data = appendNumbers(data, int64(shared))
	return appendText(data, second[shared:])
}

func readIndexFile(path string) indexFile {
	content, checksum := readChecked(path)
	body, isOurs := strings.CutPrefix(content, indexHeader)
	if !isOurs {
		return indexFile{}
	}
	d := indexDecoder{rest: body}

	entries := make([]indexEntry, d.length(len(body)))
	for i := range entries {
		entries[i] = indexEntry{
			stamp:   stamp{inode: uint64(d.number()), changedNS: d.number(), modifiedNS: d.number()},
			id:      d.text(),
			encoded: d.text(),
		}
	}

	if d.failed {
		return indexFile{}
	}
	return indexFile{entries: entries, checksum: checksum}
}

// readChecked returns what precedes the checksum at the end of a file, and that checksum. It returns "" if the two
// do not match.
func readChecked(path string) (string, uint32) {
	file, err := os.OpenFile(path, os.O_RDONLY|disk.NoWait, 0)
	if err != nil {
		return "", 0
	}
	defer file.Close()

	info, err := file.Stat()
	if err != nil || info.Size() < crc32.Size || info.Size() > maxIndexBytes {
		return "", 0
	}
	size := info.Size() - crc32.Size

	var content strings.Builder
	content.Grow(int(size))
	hash := crc32.NewIEEE()
	if _, err := io.CopyN(io.MultiWriter(&content, hash), file, size); err != nil {
		return "", 0
	}

	var checksum [crc32.Size]byte
	if _, err := io.ReadFull(file, checksum[:]); err != nil || binary.BigEndian.Uint32(checksum[:]) != hash.Sum32() {
		return "", 0
	}
	return content.String(), hash.Sum32()
}

// indexDecoder reads from a string, of which the texts that it returns are parts.
type indexDecoder struct {
	rest   string
	failed bool
}

func (d *indexDecoder) number() int64 {
	number, size := binary.Varint([]byte(d.rest[:min(len(d.rest), binary.MaxVarintLen64)]))
	if size <= 0 {
		d.failed = true
		return 0
	}

	d.rest = d.rest[size:]
	return number
}

// length reads a number from 0 to limit.
func (d *indexDecoder) length(limit int) int {
	length := d.number()
	if length < 0 || length > int64(limit) {
		d.failed = true
		return 0
	}
	return int(length)
}

func (d *indexDecoder) text() string {
	length := d.number()
	if length < 0 || length > int64(len(d.rest)) {
		d.failed = true
		return ""
	}

	text := d.rest[:length]
	d.rest = d.rest[length:]
	return text
}

// pair reverses appendPair.
func (d *indexDecoder) pair() (first, second string) {
	first = d.text()
	shared := d.length(len(first))
	return first, first[:shared] + d.text()
}

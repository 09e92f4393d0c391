package catalog

// This file has the format of the index. It is binary, because decoding 10,000 summaries from JSON takes longer
// than a whole listing may. A file that is damaged, or has another header, counts as empty.
//
// The header is followed by the number of entries, the entries, and a CRC-32 of all that. An entry is its
// numbers as varints and then its texts, each after its length.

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
	indexHeader = "fx index 1\n"
	// maxIndexBytes has room for about half a million conversations.
	maxIndexBytes = 256 << 20
)

// These are the bits of an entry's flags.
const (
	flagUnfinished = 1 << iota
	flagOnlyAsked
)

// indexFile has a stamp for each summary.
type indexFile struct {
	summaries []Summary
	stamps    []stamp
}

func (f *indexFile) add(summary Summary, stamp stamp) {
	f.summaries = append(f.summaries, summary)
	f.stamps = append(f.stamps, stamp)
}

func (f *indexFile) encode() []byte {
	data := binary.AppendVarint([]byte(indexHeader), int64(len(f.summaries)))

	for i, s := range f.summaries {
		var flags int64
		if s.Unfinished {
			flags |= flagUnfinished
		}
		if s.OnlyAsked {
			flags |= flagOnlyAsked
		}

		stamp := f.stamps[i]
		for _, number := range []int64{
			int64(stamp.inode), stamp.changedNS, stamp.modifiedNS,
			flags, s.CreatedMS, s.UpdatedMS, int64(s.Turns), int64(s.Records),
		} {
			data = binary.AppendVarint(data, number)
		}
		for _, text := range []string{s.ID, s.Title, s.Preview, s.Workspace, s.Origin, s.Language} {
			data = binary.AppendVarint(data, int64(len(text)))
			data = append(data, text...)
		}
	}
	return binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
}

func readIndexFile(path string) indexFile {
	body, isOurs := strings.CutPrefix(readChecked(path), indexHeader)
	if !isOurs {
		return indexFile{}
	}
	d := indexDecoder{rest: body}
	count := d.length()

	// The spare room lets a listing add the few summaries that the file lacks, without moving to a new slice.
	f := indexFile{summaries: make([]Summary, count, count+2*maxUnindexed), stamps: make([]stamp, count)}
	for i := range count {
		f.stamps[i] = stamp{inode: uint64(d.number()), changedNS: d.number(), modifiedNS: d.number()}

		flags := d.number()
		f.summaries[i] = Summary{
			Unfinished: flags&flagUnfinished != 0,
			OnlyAsked:  flags&flagOnlyAsked != 0,
			CreatedMS:  d.number(),
			UpdatedMS:  d.number(),
			Turns:      int(d.number()),
			Records:    record.Seq(d.number()),
			ID:         d.text(),
			Title:      d.text(),
			Preview:    d.text(),
			Workspace:  d.text(),
			Origin:     d.text(),
			Language:   d.text(),
		}
	}

	if d.failed {
		return indexFile{}
	}
	return f
}

// readChecked returns what precedes the checksum at the end of a file, or "" if that does not match.
func readChecked(path string) string {
	file, err := os.OpenFile(path, os.O_RDONLY|disk.NoWait, 0)
	if err != nil {
		return ""
	}
	defer file.Close()

	info, err := file.Stat()
	if err != nil || info.Size() < crc32.Size || info.Size() > maxIndexBytes {
		return ""
	}
	size := info.Size() - crc32.Size

	var content strings.Builder
	content.Grow(int(size))
	hash := crc32.NewIEEE()
	if _, err := io.CopyN(io.MultiWriter(&content, hash), file, size); err != nil {
		return ""
	}

	var checksum [crc32.Size]byte
	if _, err := io.ReadFull(file, checksum[:]); err != nil || binary.BigEndian.Uint32(checksum[:]) != hash.Sum32() {
		return ""
	}
	return content.String()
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

// length reads a number that cannot exceed that of the bytes after it.
func (d *indexDecoder) length() int {
	length := d.number()
	if length < 0 || length > int64(len(d.rest)) {
		d.failed = true
		return 0
	}
	return int(length)
}

func (d *indexDecoder) text() string {
	length := d.length()
	text := d.rest[:length]
	d.rest = d.rest[length:]
	return text
}

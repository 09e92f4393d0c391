package journal

import (
	"encoding/binary"
	"io"
	"runtime"
	"slices"
	"sync"

	"github.com/fx/fx/messages/record"
)

const batchBytes = 256 << 10

// collector decodes values that should be records 1, 2, 3 and so on. Decoding is
// most of the cost of a resume, so batches are decoded side by side.
type collector struct {
	blobs   Blobs
	count   record.Seq
	batches []*batch
	filling *batch
	// buffers are those that no batch is using, which also bounds the goroutines.
	buffers chan []byte
	working sync.WaitGroup
}

type batch struct {
	first   record.Seq
	values  []byte
	ends    []int
	records []record.Record
	err     error
}

func newCollector(dir string) *collector {
	c := &collector{blobs: BlobsOf(dir), buffers: make(chan []byte, runtime.GOMAXPROCS(0)+1)}
	for range cap(c.buffers) {
		c.buffers <- nil
	}
	return c
}

// add copies the next value.
func (c *collector) add(value []byte) {
	if c.count++; c.filling == nil {
		c.filling = &batch{first: c.count, values: <-c.buffers}
	}
	b := c.filling
	b.values = append(b.values, value...)
	if b.ends = append(b.ends, len(b.values)); len(b.values) >= batchBytes {
		c.decodeBatch()
	}
}

func (c *collector) decodeBatch() {
	b := c.filling
	c.batches, c.filling = append(c.batches, b), nil
	c.working.Go(func() {
		for i, start := 0, 0; i < len(b.ends) && b.err == nil; i, start = i+1, b.ends[i] {
			var r record.Record
			if r, b.err = decode(b.first+record.Seq(i), b.values[start:b.ends[i]], c.blobs); b.err == nil {
				b.records = append(b.records, r)
			}
		}
		c.buffers <- b.values[:0]
		b.values = nil
	})
}

// finish returns the records before the first bad value.
func (c *collector) finish() ([]record.Record, error) {
	if c.filling != nil {
		c.decodeBatch()
	}
	c.working.Wait()
	records := make([]record.Record, 0, c.count)
	for _, b := range c.batches {
		if records = append(records, b.records...); b.err != nil {
			return records, b.err
		}
	}
	return records, nil
}

// readFrames takes values, each after its length in 4 bytes, for as long as they come.
func (c *collector) readFrames(frames io.Reader) {
	var length [4]byte
	var value []byte
	for {
		if _, err := io.ReadFull(frames, length[:]); err != nil {
			return
		}
		size := min(int(binary.BigEndian.Uint32(length[:])), largestInline+headerSize)
		value = slices.Grow(value[:0], size)[:size]
		if _, err := io.ReadFull(frames, value); err != nil {
			return
		}
		c.add(value)
	}
}

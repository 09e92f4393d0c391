package journal

// This file turns the values that the database stores into records, in parallel.

import (
	"runtime"
	"sync"

	"github.com/fx/fx/messages/record"
)

// batchBytes is about how much one goroutine decodes.
const batchBytes = 256 << 10

// decoder decodes the values of records that should follow each other. Decoding is most of
// the cost of a resume, so it works on several batches in parallel.
type decoder struct {
	// blobs has the records that were too large for the database, whose values only name them.
	blobs blobFolder
	// first is the number of the first record, and count is how many values have been added.
	first record.Seq
	count record.Seq
	// filling is the batch that takes the next value, or nil. The others are in started.
	filling *batch
	started []*batch
	// freeBuffers has the buffers that no batch is using. Their number bounds the goroutines.
	freeBuffers chan []byte
	workers     sync.WaitGroup
}

// batch is a run of values, and later their records.
type batch struct {
	first record.Seq
	// buffer has the values back to back, and ends has the offset at which each ends.
	buffer []byte
	ends   []int

	// records are those before the value that caused err.
	records []record.Record
	err     error
}

func newDecoder(blobs blobFolder, first record.Seq) *decoder {
	freeBuffers := make(chan []byte, runtime.GOMAXPROCS(0)+1)
	for range cap(freeBuffers) {
		freeBuffers <- nil // A buffer is allocated only when a batch first appends to it.
	}
	return &decoder{blobs: blobs, first: first, freeBuffers: freeBuffers}
}

// add copies the next value. It blocks while all buffers are in use.
func (d *decoder) add(value []byte) {
	if d.filling == nil {
		d.filling = &batch{first: d.first + d.count, buffer: <-d.freeBuffers}
	}
	d.count++

	b := d.filling
	b.buffer = append(b.buffer, value...)
	b.ends = append(b.ends, len(b.buffer))
	if len(b.buffer) >= batchBytes {
		d.startBatch()
	}
}

func (d *decoder) startBatch() {
	b := d.filling
	d.filling = nil
	d.started = append(d.started, b)

	d.workers.Go(func() {
		b.decode(d.blobs)
		d.freeBuffers <- b.buffer[:0]
		b.buffer = nil
	})
}

func (b *batch) decode(blobs blobFolder) {
	start := 0
	for i, end := range b.ends {
		r, err := decode(b.first+record.Seq(i), b.buffer[start:end], blobs)
		if err != nil {
			b.err = err
			return
		}
		b.records = append(b.records, r)
		start = end
	}
}

// finish returns the records before the first bad value, and what is wrong with that value.
func (d *decoder) finish() ([]record.Record, error) {
	if d.filling != nil {
		d.startBatch()
	}
	d.workers.Wait()

	records := make([]record.Record, 0, d.count)
	for _, b := range d.started {
		records = append(records, b.records...)
		if b.err != nil {
			return records, b.err
		}
	}
	return records, nil
}

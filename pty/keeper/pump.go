package keeper

import (
	"errors"
	"io"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/fx/fx/messages/process"
	"github.com/fx/fx/pty/internal/spool"
)

var chunks = sync.Pool{New: func() any { return new([spool.ChunkSize]byte) }}

// pump copies output to the spool. It calls drained once it has everything that
// was printed before the read deadline, and goes on for the sake of background
// jobs, which would die of a closed pipe.
func (c *command) pump(file *spool.Writer, drained func()) {
	defer file.Close()
	defer func() {
		if c.console != nil {
			<-c.ended // closing a terminal hangs up on a program that has only closed its output
		}
		_ = c.output.Close()
	}()
	defer drained()
	chunk, _ := chunks.Get().(*[spool.ChunkSize]byte)
	defer chunks.Put(chunk)
	var failure error
	keep := func(data []byte) {
		if c.console != nil && len(data) > 0 {
			c.console.show(data)
		}
		if failure != nil || len(data) == 0 {
			return
		}
		var n int
		n, failure = file.Write(data)
		c.update(func(status *process.Status) {
			status.Written += int64(n)
			if failure != nil {
				status.Problem = "the rest of its output could not be saved: " + failure.Error()
			}
		})
	}
	for {
		n, err := c.output.Read(chunk[:])
		keep(chunk[:n])
		if errors.Is(err, os.ErrDeadlineExceeded) {
			_ = c.output.SetReadDeadline(time.Time{})
			for left := pipeCapacity; left > 0 && !errors.Is(err, io.EOF); left -= n {
				n, err = readWaiting(c.output, chunk[:])
				keep(chunk[:n])
			}
			drained()
		} else if err != nil {
			return
		}
	}
}

// readWaiting reads without blocking. It returns io.EOF if nothing is there.
func readWaiting(file *os.File, buffer []byte) (n int, err error) {
	control(file, func(fd int) { n, _ = syscall.Read(fd, buffer) })
	if n <= 0 {
		return 0, io.EOF
	}
	return n, nil
}

package keeper

import (
	"bytes"
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"github.com/fx/fx/messages/process"
	"github.com/fx/fx/pty/internal/screen"
)

const (
	usualColumns, usualRows = 80, 24
	mostColumns, mostRows   = 500, 200
	// typingTime is how long a program that reads nothing may hold up input.
	typingTime = 2 * time.Second
)

// console is the terminal of a command that has one.
type console struct {
	master *os.File
	typing sync.Mutex
	// attended is set while there are viewers.
	attended atomic.Bool

	mu      sync.Mutex
	screen  *screen.Screen // nil once the command has ended
	viewers map[*viewer]bool
}

// openConsole returns the console and the device for the command.
func openConsole(screens *screen.Pool) (*console, *os.File, error) {
	opened, device, err := pty.Open()
	if err != nil {
		return nil, nil, err
	}
	defer opened.Close()
	// As opened it blocks, which would cost a thread and ignore deadlines.
	fd, err := unix.FcntlInt(opened.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, nil, errors.Join(err, device.Close())
	}
	_ = syscall.SetNonblock(fd, true)
	c := &console{master: os.NewFile(uintptr(fd), "terminal"), viewers: map[*viewer]bool{}}
	c.screen = screens.Take(usualColumns, usualRows, c.answer)
	c.resize(usualColumns, usualRows)
	return c, device, nil
}

// answer writes without waiting: a program that asks and never reads must not
// stall its own output.
func (c *console) answer(reply []byte) {
	if c.attended.Load() {
		return // the person's terminal gets the query too, and answers it
	}
	control(c.master, func(fd int) { _, _ = syscall.Write(fd, reply) })
}

func control(file syscall.Conn, use func(fd int)) {
	if raw, err := file.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { use(int(fd)) }) // fails once the file is closed
	}
}

// press types keys, and returns how many bytes the terminal took.
func (c *console) press(keys []byte) int {
	c.typing.Lock()
	defer c.typing.Unlock()
	_ = c.master.SetWriteDeadline(time.Now().Add(typingTime))
	n, _ := c.master.Write(keys)
	return n
}

// resize needs the lock.
func (c *console) resize(columns, rows int) {
	columns, rows = min(max(columns, 2), mostColumns), min(max(rows, 1), mostRows)
	c.screen.Resize(columns, rows)
	control(c.master, func(fd int) {
		_ = unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Col: uint16(columns), Row: uint16(rows)})
	})
}

// whileOpen runs under the lock, unless the command has ended.
func (c *console) whileOpen(work func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.screen != nil {
		work()
	}
}

func (c *console) show(output []byte) {
	c.whileOpen(func() {
		c.screen.Write(output)
		for v := range c.viewers {
			v.offer(bytes.Clone(output))
		}
	})
}

func (c *console) view() (view *process.Screen) {
	c.whileOpen(func() { view = c.screen.View() })
	return view
}

// close sends the viewers away and gives the screen back.
func (c *console) close(screens *screen.Pool) {
	c.whileOpen(func() {
		for v := range c.viewers {
			c.dismiss(v)
		}
		screens.Return(c.screen)
		c.screen = nil
	})
}

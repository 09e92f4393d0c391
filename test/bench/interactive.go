//go:build linux

package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

const (
	// settleTime lets an agent finish its background work before the next measurement.
	settleTime = 5 * time.Second
	// idleTime is how long an idle agent's CPU use is measured.
	idleTime = 5 * time.Second

	screenTimeout = time.Minute
	pollInterval  = 2 * time.Millisecond

	screenColumns = 120
	screenRows    = 40
)

// measureInteractive starts the agent's interface, types until the typing shows, runs one turn, and
// then leaves the agent idle. The stage has the agent's folders, and the tape is a model that gives
// prepared replies.
func measureInteractive(s *stage) (sample, error) {
	tape := s.play(finalAnswer)
	defer tape.Stop()
	terminal := openTerminal()
	defer terminal.close()

	command := s.command(s.agent.program...)
	command.Stdin = terminal.device
	command.Stdout = terminal.device
	command.Stderr = terminal.device
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}

	started := time.Now()
	must(command.Start())
	defer killDescendants()
	if err := terminal.waitFor("zzz", "z"); err != nil {
		return nil, err
	}
	untilTyping := time.Since(started)

	time.Sleep(settleTime)
	entered := time.Now()
	terminal.press("\r")
	if err := terminal.waitFor(finalAnswer.Text, ""); err != nil {
		return nil, err
	}

	time.Sleep(settleTime)
	processes := descendantsOf(os.Getpid())
	cpuBefore := totalCPU(processes)
	time.Sleep(idleTime)
	idleCPU := max(0, totalCPU(processes)-cpuBefore) // The total falls if a process ends meanwhile.

	arrivals := tape.Stop().Arrivals
	if len(arrivals) == 0 {
		return nil, errors.New("it made no request")
	}

	return sample{
		"typing": milliseconds(untilTyping),
		"enter":  milliseconds(arrivals[0].Sub(entered)),
		"cpu":    100 * float64(idleCPU) / float64(idleTime),
		"memory": totalMemoryMB("VmRSS", processes),
	}, nil
}

// A terminal is a pseudo-terminal with an emulated screen.
type terminal struct {
	// device is the agent's end, and keyboard is the benchmark's.
	device   *os.File
	keyboard *os.File
	screen   *vt.SafeEmulator
}

func openTerminal() *terminal {
	keyboard, device, err := pty.Open()
	must(err)
	must(pty.Setsize(keyboard, &pty.Winsize{Cols: screenColumns, Rows: screenRows}))

	// Echo is off, so a key shows only once the agent has drawn it.
	modes, err := unix.IoctlGetTermios(int(device.Fd()), unix.TCGETS)
	must(err)
	modes.Lflag &^= unix.ECHO
	must(unix.IoctlSetTermios(int(device.Fd()), unix.TCSETS, modes))

	// The second copy carries the emulator's answers to the agent's queries.
	screen := vt.NewSafeEmulator(screenColumns, screenRows)
	go func() { _, _ = io.Copy(screen, keyboard) }()
	go func() { _, _ = io.Copy(keyboard, screen) }()

	return &terminal{device: device, keyboard: keyboard, screen: screen}
}

func (t *terminal) close() {
	t.device.Close()
	t.keyboard.Close()
}

// press types keys. If that fails, so does the wait for their effect.
func (t *terminal) press(keys string) {
	_, _ = t.keyboard.WriteString(keys)
}

// waitFor types the keys, if there are any, again and again until the screen shows a text.
func (t *terminal) waitFor(text, keys string) error {
	start := time.Now()
	for !strings.Contains(t.screen.Render(), text) {
		if time.Since(start) > screenTimeout {
			return fmt.Errorf("it never showed %q:\n%s", text, t.screen.Render())
		}
		t.press(keys)

		// The pauses grow with the wait, so that an agent that starts slowly has no thousands of keys to read.
		time.Sleep(max(pollInterval, time.Since(start)/50))
	}
	return nil
}

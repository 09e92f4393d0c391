//go:build linux

package main

import (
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
	settling = 5 * time.Second
	idling   = 5 * time.Second
)

// interactive starts the agent on an emulated terminal, types until that shows, has one
// turn, and leaves it alone.
func interactive(s *stage) (sample, error) {
	tape, screen := s.play(answer), vt.NewSafeEmulator(120, 40)
	defer tape.Stop()
	keyboard, terminal, err := pty.Open()
	must(err)
	defer keyboard.Close()
	defer terminal.Close()
	must(pty.Setsize(keyboard, &pty.Winsize{Cols: 120, Rows: 40}))
	modes, err := unix.IoctlGetTermios(int(terminal.Fd()), unix.TCGETS)
	must(err)
	modes.Lflag &^= unix.ECHO // only the agent may show a key
	must(unix.IoctlSetTermios(int(terminal.Fd()), unix.TCSETS, modes))
	go func() { _, _ = io.Copy(screen, keyboard) }()
	go func() { _, _ = io.Copy(keyboard, screen) }()

	await := func(text, keys string) error {
		for start := time.Now(); !strings.Contains(screen.Render(), text); time.Sleep(2 * time.Millisecond) {
			if _, _ = keyboard.WriteString(keys); time.Since(start) > time.Minute {
				return fmt.Errorf("it never showed %q:\n%s", text, screen.Render())
			}
		}
		return nil
	}
	command := s.command(s.program...)
	command.Stdin, command.Stdout, command.Stderr = terminal, terminal, terminal
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	start := time.Now()
	must(command.Start())
	defer sweep()
	if err := await("zzz", "z"); err != nil {
		return nil, err
	}
	typing := time.Since(start)
	time.Sleep(settling)
	entered := time.Now()
	_, _ = keyboard.WriteString("\r")
	if err := await(answer.Text, ""); err != nil {
		return nil, err
	}
	time.Sleep(settling)
	all := descendantsOf(os.Getpid())
	before := cpuOf(all)
	time.Sleep(idling)
	return sample{
		"typing": ms(typing), "enter": ms(tape.Stop().Arrivals[0].Sub(entered)),
		"cpu": 100 * float64(max(0, cpuOf(all)-before)) / float64(idling), "memory": megabytes("VmRSS", all),
	}, nil
}

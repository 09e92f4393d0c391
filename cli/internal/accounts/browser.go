package accounts

import (
	"bufio"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/fx/fx/storage"
)

// Browse opens an address if it may and can. It does not wait, since the opener may be the browser itself.
func (a Accounts) Browse(address string) bool {
	for _, entry := range a.Env {
		if strings.HasPrefix(entry, "FX_NO_OPEN_BROWSER=") {
			return false
		}
	}
	opener := "open"
	if runtime.GOOS != "darwin" {
		if opener = "xdg-open"; a.Env.Get("DISPLAY")+a.Env.Get("WAYLAND_DISPLAY") == "" {
			return false
		}
	}
	command := exec.Command(opener, address)
	if !strings.HasPrefix(address, "https://") && !storage.IsLocalAddress(address) || command.Start() != nil {
		return false
	}
	go func() { _ = command.Wait() }()
	return true
}

// ReadCode passes on the first line of standard input that is not blank.
func ReadCode(into chan<- string) {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		if code := strings.TrimSpace(lines.Text()); code != "" {
			into <- code
			return
		}
	}
}

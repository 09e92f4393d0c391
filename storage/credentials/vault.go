package credentials

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/storage"
	"github.com/fx/fx/storage/internal/disk"
)

const (
	maxFileBytes = 1 << 20
	// lockTimeout outlasts another process's renewal, which takes up to two requests.
	lockTimeout = 2*requestTimeout + time.Second
	// keychainTimeout is long because the Keychain may be asking the user.
	keychainTimeout = 30 * time.Second
	// keychainNotFound is the exit status of security(1) for an item that does not exist.
	keychainNotFound = 44
	// noKeychainItem is the service of a secret that is kept in a file even on macOS.
	noKeychainItem = ""
)

// securityProgram is the Keychain's command-line tool. Tests put another in its place.
var securityProgram = "/usr/bin/security"

// A vault is where one secret is stored: a private file, or an item in the macOS Keychain.
type vault struct {
	// path is the file. It is empty if there is no profile, the folder ~/.fx, as when HOME is unset.
	path string
	// service and account name the Keychain item. If service is empty, the file is used.
	service string
	account string
}

// newVault returns the vault for a file in the profile, ~/.fx. Where the Keychain is available, the
// secret goes into the item that service names instead, unless that is noKeychainItem.
func newVault(env storage.Environment, fileName, service string) vault {
	var v vault

	profile, _ := env.Profile() // A bad FX_HOME counts as no profile.
	if profile != "" {
		v.path = filepath.Join(profile, fileName)
	}

	disabled, _ := strconv.ParseBool(env.Get("FX_DISABLE_KEYCHAIN"))
	user := env.Get("USER")
	if runtime.GOOS == "darwin" && !disabled && user != "" {
		v.service = service
		v.account = user
	}
	return v
}

func (v vault) usesKeychain() bool { return v.service != "" }

// backend names the kind of storage for the user.
func (v vault) backend() string {
	if v.usesKeychain() {
		return "Keychain"
	}
	return "file"
}

// errorf returns an error whose message starts with the file or the Keychain item.
func (v vault) errorf(format string, args ...any) error {
	subject := v.path
	if v.usesKeychain() {
		subject = "the Keychain item " + v.service
	}
	return codedError(messages.CodeCredentialStorageFailed, "%s %s", subject, fmt.Sprintf(format, args...))
}

// read returns nil if nothing is stored. It refuses a file that other users can read.
func (v vault) read() ([]byte, error) {
	if v.usesKeychain() {
		return v.runSecurity("", "find-generic-password", "-s", v.service, "-a", v.account, "-w")
	}
	if v.path == "" {
		return nil, nil
	}

	info, err := os.Stat(v.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, v.errorf("cannot be read: %v", errors.Unwrap(err))
	case !info.Mode().IsRegular() || info.Size() > maxFileBytes:
		return nil, v.errorf("is not a credential file; remove it and sign in again")
	case info.Mode().Perm()&0o077 != 0:
		return nil, v.errorf("is open to other users; run chmod 600 on it")
	}

	// A logout in another process may have removed the file meanwhile.
	content, err := os.ReadFile(v.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, v.errorf("cannot be read: %v", errors.Unwrap(err))
	}
	return content, nil
}

// write replaces the secret atomically.
func (v vault) write(content []byte) error {
	if v.usesKeychain() {
		// The secret goes through standard input, because anyone can read a process's arguments.
		command, fits := keychainCommand(v.service, v.account, content)
		if !fits {
			const format = "cannot hold a secret of %d bytes; set FX_DISABLE_KEYCHAIN=1 to keep it in a private file"
			return v.errorf(format, len(content))
		}
		_, err := v.runSecurity(command, "-i")
		return err
	}
	if v.path == "" {
		return codedError(messages.CodeCredentialStorageFailed,
			"there is nowhere to save a credential; set HOME or FX_HOME")
	}

	if err := os.MkdirAll(filepath.Dir(v.path), 0o700); err != nil {
		return v.errorf("cannot be saved: %v", err)
	}
	if err := disk.Replace(v.path, content, disk.Synced); err != nil {
		return v.errorf("cannot be saved: %v", err)
	}
	return nil
}

// keychainCommand returns the line with which `security -i` stores a secret, and whether that program can
// read it whole. It would cut a longer line, and store the first part in the place of the old secret.
func keychainCommand(service, account string, secret []byte) (line string, fits bool) {
	// Its buffer also has to hold a NUL.
	const bufferBytes = 4096

	// -U replaces an existing item, and -X takes the secret in hexadecimal.
	line = fmt.Sprintf("add-generic-password -U -s %s -a %q -X %x\n", service, account, secret)
	return line, len(line) < bufferBytes
}

// remove deletes the secret, which need not exist.
func (v vault) remove() error {
	if v.usesKeychain() {
		_, err := v.runSecurity("", "delete-generic-password", "-s", v.service, "-a", v.account)
		return err
	}

	err := os.Remove(v.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return v.errorf("cannot be removed: %v", errors.Unwrap(err))
	}
	return nil
}

// withLock runs work while it holds the lock on a file that is beside the vault's. The file is used
// even if the secret is in the Keychain. Without a profile there is no place for it, so work runs
// unlocked.
func (v vault) withLock(lockName string, work func() error) error {
	if v.path == "" {
		return work()
	}

	dir := filepath.Dir(v.path)
	_ = os.MkdirAll(dir, 0o700) // If this fails, so does OpenFile.
	lock, err := os.OpenFile(filepath.Join(dir, lockName), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return v.errorf("cannot be locked: %v", err)
	}
	defer lock.Close()

	if err := disk.Lock(lock, lockTimeout); err != nil {
		return v.errorf("cannot be locked: %v", err)
	}
	return work()
}

// runSecurity runs the Keychain's command-line tool, and returns what it prints. An item that does
// not exist is not an error.
func (v vault) runSecurity(input string, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), keychainTimeout)
	defer cancel()

	command := exec.CommandContext(ctx, securityProgram, args...)
	command.Stdin = strings.NewReader(input)
	output, err := command.Output()

	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == keychainNotFound {
		return nil, nil
	}
	if err != nil {
		return nil, v.errorf("cannot be used (%v); unlock the Keychain, or set FX_DISABLE_KEYCHAIN=1", err)
	}
	return output, nil
}

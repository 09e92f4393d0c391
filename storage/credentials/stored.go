package credentials

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/storage"
	"github.com/fx/fx/storage/internal/disk"
)

const longestKey = 8 << 10

// keyFile returns "" for a connection that can have no stored key. The name depends on
// the address, so a key does not follow a provider's name to another server.
func keyFile(connection config.Connection, env storage.Environment) string {
	switch profile, _ := env.Profile(); {
	case profile == "":
	case connection.Name == config.Gateway:
		return filepath.Join(profile, "api-key")
	case connection.KeyVariable != "":
		return filepath.Join(profile, "keys", connection.Name+"-"+connection.Binding()[:16])
	}
	return ""
}

func isKey(secret string) bool {
	return secret != "" && len(secret) < longestKey && !strings.ContainsFunc(secret, func(r rune) bool { return r > unicode.MaxASCII || r <= ' ' || r == 0x7f })
}

func stored(connection config.Connection, env storage.Environment) string {
	if path := keyFile(connection, env); path != "" {
		if secret := strings.TrimSpace(string(disk.ReadSmall(path, make([]byte, longestKey)))); isKey(secret) {
			return secret
		}
	}
	return ""
}

// Store keeps the key of a connection in a private file.
func Store(connection config.Connection, env storage.Environment, secret string) error {
	path := keyFile(connection, env)
	if secret = strings.TrimSpace(secret); !isKey(secret) {
		return errors.New("that is not a key: it is empty, or has spaces or other odd characters; paste the key alone")
	} else if path == "" {
		return errors.New("there is nowhere to save the key; set HOME or FX_HOME")
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return disk.Replace(path, []byte(secret), disk.Synced)
}

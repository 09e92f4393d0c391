package credentials

import (
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/storage"
)

// Logins are the sign-ins to MCP servers. Any goroutine and any number of processes may use them.
type Logins struct{ vault vault }

type loginFile struct {
	Logins map[string]config.Login `json:"logins"`
	// Others are kept for the program that wrote them.
	Others jsontext.Value `json:",embed"`
}

// LoginsOf returns the user's.
func LoginsOf(env storage.Environment) Logins {
	return Logins{vaultOf(env, filepath.Join("mcp-credentials", "credentials.json"), "FX_GO_MCP_LOGINS")}
}

// read falls back on the file where there is no Keychain, and says which it has used.
func (l Logins) read() (file loginFile, from vault, err error) {
	from = l.vault
	content, err := from.read()
	if err != nil && from.service != "" {
		from.service = ""
		content, err = from.read()
	}
	if content != nil && json.Unmarshal(content, &file) != nil { // the error would quote it
		err = from.fail("is damaged; remove it and sign in again")
	}
	return file, from, err
}

// Get returns the zero value if there is none.
func (l Logins) Get(name string) (config.Login, error) {
	file, _, err := l.read()
	return file.Logins[name], err
}

// Change saves what a function makes of a login, also beside an error. No other process gets in
// between. The zero value removes it.
func (l Logins) Change(name string, change func(*config.Login) error) error {
	return l.vault.locked("credentials.lock", func() error {
		file, from, err := l.read()
		if err != nil {
			return err
		}
		login := file.Logins[name]
		if err = change(&login); login == file.Logins[name] {
			return err
		} else if file.Logins == nil {
			file.Logins = map[string]config.Login{}
		}
		if file.Logins[name] = login; login == (config.Login{}) {
			delete(file.Logins, name)
		}
		content, _ := json.Marshal(file, jsontext.AllowInvalidUTF8(true)) // plain values cannot fail
		if unsaved := from.write(content); unsaved != nil {
			return unsaved
		}
		return err
	})
}

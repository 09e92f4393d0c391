package credentials

import (
	"maps"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/storage"
)

const (
	loginsFolder = "mcp-credentials"
	// loginsLock guards both files of that folder. The original fx takes it too.
	loginsLock = "credentials.lock"
)

// Logins stores the sign-ins to MCP servers. They all share one private file, since a Keychain item
// holds only 2 KB. A server that has no token there gets the sign-in of the original fx, if that has one.
// Any number of goroutines and processes may use it at once.
type Logins struct {
	vault vault
	// keychain is the item in which the first release kept them on macOS. It is unused elsewhere.
	keychain vault
	// original is the file of the original fx. It cannot hold this fx's sign-ins, because the original
	// drops whatever it does not know each time that it saves.
	original vault
}

// loginFile is the stored form of all sign-ins.
type loginFile struct {
	Logins map[string]config.Login `json:"logins"`
	// Unknown holds the members that another release wrote, so that saving keeps them.
	Unknown jsontext.Value `json:",embed"`
}

// NewLogins returns the sign-ins of the user whose environment is given.
func NewLogins(env storage.Environment) Logins {
	const keychainItem = "FX_GO_MCP_LOGINS"
	return Logins{
		vault:    newVault(env, filepath.Join(loginsFolder, "logins.json"), noKeychainItem),
		keychain: newVault(env, "", keychainItem),
		original: newVault(env, filepath.Join(loginsFolder, "credentials.json"), noKeychainItem),
	}
}

// Get returns a server's sign-in, or the zero value if there is none.
func (l Logins) Get(server config.Server) (config.Login, error) {
	saved, err := l.load()
	if err == nil && saved.original.needsRepair() {
		// The sign-ins are usable where they are, so a repair that fails is left to the next time.
		_ = l.update(func(*savedLogins) {})
	}

	login, _ := saved.find(server)
	return login, err
}

// Change lets a function edit a sign-in while no other process can, and saves the result.
//
// The result is saved even if the function returns an error, which is then passed on. That lets a
// function keep new tokens although a later step of it has failed.
func (l Logins) Change(server config.Server, change func(*config.Login) error) error {
	var changeErr error
	err := l.update(func(saved *savedLogins) {
		before, entry := saved.find(server)
		login := before
		changeErr = change(&login)

		switch {
		case login == before:
			return
		case entry == noEntry:
		case login.AccessToken == "":
			// The issuer has refused the tokens, so they are of no use to the original either.
			saved.original.remove(entry)
		case isSameGrant(before, login):
			// A refresh token may work only once, so the original must get the new one.
			saved.original.renew(entry, login)
			login = config.Login{Challenge: login.Challenge}
		}
		saved.own.set(server.Login, login)
	})

	if err != nil {
		return err
	}
	return changeErr
}

func isSameGrant(a, b config.Login) bool {
	return a.ClientID == b.ClientID && a.TokenURL == b.TokenURL && a.Resource == b.Resource
}

// Remove removes a server's sign-in, and also that of the original fx, which would otherwise take its
// place. It returns those that had a token.
func (l Logins) Remove(server config.Server) ([]config.Login, error) {
	var removed []config.Login
	err := l.update(func(saved *savedLogins) {
		if own := saved.own.Logins[server.Login]; own.AccessToken != "" {
			removed = append(removed, own)
		}
		saved.own.set(server.Login, config.Login{})

		if login, entry := saved.original.find(server); entry != noEntry {
			removed = append(removed, login)
			saved.original.remove(entry)
		}
	})
	return removed, err
}

// savedLogins is the content of both stores.
type savedLogins struct {
	own loginFile
	// source is the vault that own came from.
	source vault
	// stored is what that vault has, which lacks the sign-ins that are yet to be moved there.
	stored   map[string]config.Login
	original originalLogins
}

// find returns a server's sign-in. If that is the original's, it also returns the index of its entry.
func (s *savedLogins) find(server config.Server) (login config.Login, entry int) {
	own := s.own.Logins[server.Login]
	login, entry = s.original.find(server)
	if own.AccessToken != "" || entry == noEntry {
		return own, noEntry
	}

	// The original's entries have no place for a challenge.
	login.Challenge = own.Challenge
	return login, entry
}

func (l Logins) load() (savedLogins, error) {
	own, source, err := l.read()
	saved := savedLogins{own: own, source: source, stored: maps.Clone(own.Logins)}

	saved.original = readOriginalLogins(l.original)
	for name, login := range saved.original.Misplaced {
		saved.own.set(name, login)
	}
	return saved, err
}

// update edits both stores under the lock, and saves those that have changed.
func (l Logins) update(edit func(*savedLogins)) error {
	return l.vault.withLock(loginsLock, func() error {
		saved, err := l.load()
		if err != nil {
			return err
		}
		edit(&saved)

		// A sign-in that is being moved reaches its new place before it leaves the old one.
		if !maps.Equal(saved.own.Logins, saved.stored) {
			content, _ := json.Marshal(saved.own, jsontext.AllowInvalidUTF8(true)) // These types cannot fail.
			if err := l.vault.write(content); err != nil {
				return err
			}
			if saved.source.usesKeychain() {
				_ = saved.source.remove() // The file counts from now on, even if the item stays.
			}
		}
		return saved.original.saveTo(l.original)
	})
}

// read returns all sign-ins, and the vault that they came from. Until the file exists, that may be the
// Keychain item.
func (l Logins) read() (loginFile, vault, error) {
	source := l.vault
	content, err := source.read()
	if content == nil && err == nil && l.keychain.usesKeychain() {
		// An item that was cut, or a locked Keychain, must not stand in the way of a new sign-in.
		if item, _ := l.keychain.read(); jsontext.Value(item).IsValid() {
			source = l.keychain
			content = item
		}
	}

	var file loginFile
	if content != nil && json.Unmarshal(content, &file) != nil {
		// The decoder's error is left out, because it could quote a token.
		err = source.errorf("is damaged; remove it and sign in again")
	}
	return file, source, err
}

func (f *loginFile) set(name string, login config.Login) {
	if login == (config.Login{}) {
		delete(f.Logins, name)
		return
	}

	if f.Logins == nil {
		f.Logins = map[string]config.Login{}
	}
	f.Logins[name] = login
}

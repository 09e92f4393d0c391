package credentials

// This file reads and updates the MCP sign-ins of the original fx, Vercel's program of the same name,
// which shares ~/.fx with this one.

import (
	"cmp"
	"math"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/oauth2"

	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/wire"
)

const (
	originalVersion = 1
	// neverExpires is the expiry of an entry whose token has none.
	neverExpires = math.MaxInt64
	noEntry      = -1
)

// originalLogins is the original's file. The original reaches no remote server at all if the file
// lacks Version or Entries.
type originalLogins struct {
	Version int `json:"version"`
	// Entries stay as they were written, since any of them may be malformed.
	Entries []jsontext.Value `json:"credentials"`
	// Misplaced has the sign-ins that the first release of this fx kept in this file.
	Misplaced map[string]config.Login `json:"logins,omitzero"`
	Unknown   jsontext.Value          `json:",embed"`

	changed bool
}

// originalEntry is one sign-in. The original writes null, and never "", for a text that is absent.
type originalEntry struct {
	Server       string  `json:"server_identity"`
	Endpoint     string  `json:"endpoint"`
	Resource     string  `json:"resource"`
	Issuer       string  `json:"issuer"`
	ClientID     string  `json:"client_id"`
	ClientSecret *string `json:"client_secret"`
	AccessToken  string  `json:"access_token"`
	RefreshToken *string `json:"refresh_token"`
	Scope        string  `json:"scope"`
	AuthMethod   string  `json:"token_endpoint_auth_method"`
	ExpiresMS    int64   `json:"expires_at_ms"`
	TokenURL     string  `json:"token_endpoint"`
	RevokeURL    *string `json:"revocation_endpoint"`

	Unknown jsontext.Value `json:",embed"`
}

// readOriginalLogins returns the zero value for a file that cannot be used. Such a file is the
// original's to report, and is never written.
func readOriginalLogins(source vault) originalLogins {
	var file originalLogins
	content, err := source.read()
	if err != nil || json.Unmarshal(content, &file) != nil || file.Version > originalVersion {
		return originalLogins{}
	}
	return file
}

// needsRepair reports whether the first release of this fx has written the file.
func (f *originalLogins) needsRepair() bool { return f.Misplaced != nil }

// saveTo writes the file if it has changed or needs repair. The caller has saved Misplaced elsewhere.
func (f *originalLogins) saveTo(target vault) error {
	if !f.changed && !f.needsRepair() {
		return nil
	}

	f.Version = originalVersion
	f.Misplaced = nil
	return target.write(wire.Marshal(f))
}

// find returns a server's sign-in and the index of its entry, or noEntry. Like the original, it does
// not choose between two entries that both fit.
func (f *originalLogins) find(server config.Server) (login config.Login, index int) {
	index = noEntry
	for i, encoded := range f.Entries {
		var entry originalEntry
		if json.Unmarshal(encoded, &entry) != nil || !entry.isFor(server) {
			continue
		}
		if index != noEntry {
			return config.Login{}, noEntry
		}

		login = entry.login()
		index = i
	}
	return login, index
}

// renew gives an entry the tokens of a login, and keeps its other members.
func (f *originalLogins) renew(index int, login config.Login) {
	var entry originalEntry
	_ = json.Unmarshal(f.Entries[index], &entry) // It was decoded when it was found.

	entry.AccessToken = login.AccessToken
	entry.Scope = login.Scope
	entry.ExpiresMS = cmp.Or(login.ExpiresMS, neverExpires)
	entry.RefreshToken = nil
	if login.RefreshToken != "" {
		entry.RefreshToken = &login.RefreshToken
	}

	f.Entries[index] = wire.Marshal(entry)
	f.changed = true
}

func (f *originalLogins) remove(index int) {
	f.Entries = slices.Delete(f.Entries, index, index+1)
	f.changed = true
}

// isFor compares the address as well as the name, so that a token cannot reach another server.
func (e originalEntry) isFor(server config.Server) bool {
	wanted := server.OAuth
	return e.AccessToken != "" &&
		e.Server == server.Name &&
		e.Endpoint == canonicalAddress(server.URL) &&
		(wanted.Resource == "" || e.Resource == canonicalAddress(wanted.Resource)) &&
		(wanted.Issuer == "" || e.Issuer == wanted.Issuer)
}

func (e originalEntry) login() config.Login {
	none := new("")
	login := config.Login{
		AccessToken:  e.AccessToken,
		RefreshToken: *cmp.Or(e.RefreshToken, none),
		ClientID:     e.ClientID,
		ClientSecret: *cmp.Or(e.ClientSecret, none),
		AuthStyle:    int(oauth2.AuthStyleInParams),
		TokenURL:     e.TokenURL,
		RevokeURL:    *cmp.Or(e.RevokeURL, none),
		Resource:     e.Resource,
		Scope:        e.Scope,
	}

	if e.AuthMethod == "client_secret_basic" {
		login.AuthStyle = int(oauth2.AuthStyleInHeader)
	}
	if e.ExpiresMS != neverExpires {
		login.ExpiresMS = e.ExpiresMS
	}
	return login
}

// canonicalAddress spells an address as the original stores it: with its host in lower case, with a
// path, and without a default port or a query.
func canonicalAddress(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return address
	}

	defaultPort := ":443"
	if parsed.Scheme == "http" {
		defaultPort = ":80"
	}
	host := strings.TrimSuffix(strings.ToLower(parsed.Host), defaultPort)
	return parsed.Scheme + "://" + host + cmp.Or(parsed.Path, "/")
}

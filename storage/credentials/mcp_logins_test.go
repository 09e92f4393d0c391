package credentials

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fx/fx/messages/config"
)

var docsServer = config.Server{Name: "docs", URL: "https://Docs.test:443/mcp?team=1", Login: "docs-1"}

// docsEntry is a sign-in as the original fx writes it.
const docsEntry = `{"server_identity":"docs","endpoint":"https://docs.test/mcp","resource":"https://docs.test/",` +
	`"issuer":"https://id.test","client_id":"c","client_secret":null,"access_token":"a1","refresh_token":"r1",` +
	`"scope":"read","token_type":"Bearer","token_endpoint_auth_method":"none","expires_at_ms":5,` +
	`"authorization_endpoint":"https://id.test/a","token_endpoint":"https://id.test/t","revocation_endpoint":null}`

const emptyOriginal = `{"version":1,"credentials":[]}`

func originalWith(entries ...string) string {
	return `{"version":1,"credentials":[` + strings.Join(entries, ",") + `]}`
}

func loginsBeside(t *testing.T, original string) Logins {
	t.Helper()
	logins := NewLogins(testEnv(t))
	if err := logins.original.write([]byte(original)); err != nil {
		t.Fatal(err)
	}
	return logins
}

func contentOf(v vault) string {
	content, _ := v.read() // The caller notices a missing content.
	return string(content)
}

func editDocsLogin(t *testing.T, logins Logins, edit func(*config.Login)) {
	t.Helper()
	err := logins.Change(docsServer, func(login *config.Login) error {
		edit(login)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestChangingAnMCPLoginSavesDespiteAnErrorAndKeepsOtherMembers(t *testing.T) {
	logins := NewLogins(testEnv(t))
	if err := logins.vault.write([]byte(`{"other": [1]}`)); err != nil {
		t.Fatal(err)
	}

	failure := errors.New("refused")
	err := logins.Change(docsServer, func(login *config.Login) error {
		login.Challenge = "c"
		return failure
	})

	content := contentOf(logins.vault)
	if !errors.Is(err, failure) || content != `{"logins":{"docs-1":{"challenge":"c"}},"other":[1]}` {
		t.Errorf("got %v and saved %s", err, content)
	}
	if original := contentOf(logins.original); original != "" {
		t.Errorf("the original's file was written: %s", original)
	}
}

func TestTheFirstReleasesLoginsMoveOutOfTheOriginalsFile(t *testing.T) {
	const released = `"logins":{"docs-1":{"access_token":"mine"}}`

	for before, want := range map[string]string{
		`{` + released + `}`: emptyOriginal,
		`{` + released + `,"version":1,"credentials":[{},` + docsEntry + `]}`: originalWith("{}", docsEntry),
	} {
		logins := loginsBeside(t, before)

		// The second look finds the sign-in at its new place.
		for range 2 {
			if login, err := logins.Get(docsServer); err != nil || login.AccessToken != "mine" {
				t.Errorf("got %+v and %v", login, err)
			}
		}
		if got := contentOf(logins.original); got != want {
			t.Errorf("the original's file is %s, want %s", got, want)
		}
	}
}

func TestAnOriginalsLoginIsOnlyForItsOwnServer(t *testing.T) {
	tests := []struct {
		name     string
		original string
		oauth    config.OAuth
		want     string
	}{
		{name: "beside a malformed entry", original: originalWith("7", docsEntry), want: "a1"},
		{
			name:     "with its resource and issuer",
			original: originalWith(docsEntry),
			oauth:    config.OAuth{Resource: "https://docs.test", Issuer: "https://id.test"},
			want:     "a1",
		},
		{name: "another name", original: originalWith(strings.Replace(docsEntry, `"docs"`, `"wiki"`, 1))},
		{name: "another address", original: originalWith(strings.Replace(docsEntry, "/mcp", "/old", 1))},
		{name: "another issuer", original: originalWith(docsEntry), oauth: config.OAuth{Issuer: "https://b.test"}},
		{name: "two that fit", original: originalWith(docsEntry, docsEntry)},
		{name: "a later format", original: strings.Replace(originalWith(docsEntry), ":1,", ":2,", 1)},
		{name: "a damaged file", original: `{"version":1,`},
	}
	for _, test := range tests {
		logins := loginsBeside(t, test.original)
		server := docsServer
		server.OAuth = test.oauth

		login, err := logins.Get(server)
		if err != nil || login.AccessToken != test.want || contentOf(logins.original) != test.original {
			t.Errorf("%s: got %+v and %v", test.name, login, err)
		}
	}
}

func TestRenewingAnOriginalsLoginUpdatesItsEntry(t *testing.T) {
	logins := loginsBeside(t, originalWith(docsEntry))

	editDocsLogin(t, logins, func(login *config.Login) {
		login.AccessToken = "a2"
		login.RefreshToken = "r2"
		login.ExpiresMS = 0
		login.Challenge = "more"
	})

	renewed := strings.NewReplacer(`"a1"`, `"a2"`, `"r1"`, `"r2"`, ":5,", ":9223372036854775807,").Replace(docsEntry)
	content := contentOf(logins.original)
	for member := range strings.SplitSeq(strings.Trim(renewed, "{}"), ",") {
		if !strings.Contains(content, member) {
			t.Errorf("%s lacks %s", content, member)
		}
	}

	login, err := logins.Get(docsServer)
	if err != nil || login.AccessToken != "a2" || login.ExpiresMS != 0 || login.Challenge != "more" {
		t.Errorf("got %+v and %v", login, err)
	}
}

func TestANewSignInLeavesTheOriginalsAndSigningOutRemovesBoth(t *testing.T) {
	logins := loginsBeside(t, originalWith(docsEntry))
	mine := config.Login{AccessToken: "mine", ClientID: "another"}

	editDocsLogin(t, logins, func(login *config.Login) { *login = mine })
	if login, _ := logins.Get(docsServer); login != mine || contentOf(logins.original) != originalWith(docsEntry) {
		t.Errorf("got %+v beside %s", login, contentOf(logins.original))
	}

	removed, err := logins.Remove(docsServer)
	login, _ := logins.Get(docsServer)
	if err != nil || len(removed) != 2 || login != (config.Login{}) || contentOf(logins.original) != emptyOriginal {
		t.Errorf("removed %+v with %v, and left %+v", removed, err, login)
	}
}

// The first release wrote this fixture as credentials.json, and logins.json has the same format.
func TestStoredLoginsOpenFromEitherFile(t *testing.T) {
	fixture, err := os.ReadFile("testdata/mcp-logins-1.json")
	if err != nil {
		t.Fatal(err)
	}
	server := config.Server{Login: "s-123eef8c7926046d0af2f20061e1e00f"}

	for _, name := range []string{"credentials.json", "logins.json"} {
		logins := NewLogins(testEnv(t))
		file := vault{path: filepath.Join(filepath.Dir(logins.vault.path), name)}
		if err := file.write(fixture); err != nil {
			t.Fatal(err)
		}

		login, err := logins.Get(server)
		if err != nil || login.RefreshToken != "rt1" || contentOf(logins.vault) != string(fixture) {
			t.Errorf("%s: got %+v and %v, and saved %s", name, login, err, contentOf(logins.vault))
		}
	}
}

// loginsWithKeychain has a script play the Keychain, whose one item is the file that is returned. While
// the item reads "locked", the script fails.
func loginsWithKeychain(t *testing.T, content string) (logins Logins, item vault) {
	t.Helper()
	const script = `#!/bin/sh
test -e "$0.item" || exit 44
grep -q locked "$0.item" && exit 36
case $1 in
find-generic-password) cat "$0.item"; echo ;;
delete-generic-password) rm "$0.item" ;;
*) exit 1 ;;
esac
`
	realProgram := securityProgram
	securityProgram = filepath.Join(t.TempDir(), "security")
	t.Cleanup(func() { securityProgram = realProgram })

	item = vault{path: securityProgram + ".item"}
	err := errors.Join(os.WriteFile(securityProgram, []byte(script), 0o700), item.write([]byte(content)))
	if err != nil {
		t.Fatal(err)
	}

	logins = NewLogins(testEnv(t))
	logins.keychain = vault{service: "FX", account: "ann"}
	return logins, item
}

func TestLoginsLeaveTheKeychainAtTheirFirstChange(t *testing.T) {
	logins, item := loginsWithKeychain(t, `{"logins":{"docs-1":{"access_token":"a1"},"wiki-1":{"access_token":"w1"}}}`)
	if login, err := logins.Get(docsServer); err != nil || login.AccessToken != "a1" {
		t.Errorf("got %+v and %v", login, err)
	}

	// No Keychain item could hold this token.
	long := strings.Repeat("a", 5000)
	editDocsLogin(t, logins, func(login *config.Login) { login.AccessToken = long })

	docs, _ := logins.Get(docsServer)
	wiki, _ := logins.Get(config.Server{Login: "wiki-1"})
	if docs.AccessToken != long || wiki.AccessToken != "w1" || contentOf(item) != "" {
		t.Errorf("the file has %.200s, and the Keychain %s", contentOf(logins.vault), contentOf(item))
	}
}

func TestAnUnusableKeychainItemIsLeftAndDoesNotStopASignIn(t *testing.T) {
	for _, content := range []string{"locked", `{"logins":{"docs-1":{"access_tok`} {
		logins, item := loginsWithKeychain(t, content)
		editDocsLogin(t, logins, func(login *config.Login) { login.AccessToken = "new" })

		login, err := logins.Get(docsServer)
		if err != nil || login.AccessToken != "new" || contentOf(item) != content {
			t.Errorf("%s: got %+v and %v, and left %s", content, login, err, contentOf(item))
		}
	}
}

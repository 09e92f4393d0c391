package credentials

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/storage"
)

// testEnv returns an environment with an empty profile.
func testEnv(t *testing.T, variables ...string) storage.Environment {
	t.Helper()
	return append(storage.Environment{"FX_HOME=" + t.TempDir(), "FX_DISABLE_KEYCHAIN=1"}, variables...)
}

func writeProfileFile(t *testing.T, env storage.Environment, name, content string) string {
	t.Helper()
	path := filepath.Join(env.Get("FX_HOME"), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func errorCode(err error) string {
	if coded, ok := errors.AsType[*messages.Error](err); ok {
		return coded.Code
	}
	return ""
}

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

func TestWhichCredentialTheGatewayUses(t *testing.T) {
	const (
		signIn = `{"version": 1, "access_token": "login"}`
		oidc   = "VERCEL_OIDC_TOKEN=oidc"
		apiKey = "AI_GATEWAY_API_KEY=key"
	)
	tests := []struct {
		name       string
		variables  []string
		signIn     string
		storedKey  string
		source     string
		wantSecret string
		wantCode   string
	}{
		{name: "OIDC comes first", variables: []string{oidc, apiKey}, signIn: signIn, wantSecret: "oidc"},
		{name: "then the key", variables: []string{apiKey}, signIn: signIn, wantSecret: "key"},
		{name: "then the sign-in", signIn: signIn, storedKey: "stored", wantSecret: "login"},
		{name: "a damaged sign-in is skipped", signIn: "{", storedKey: "stored", wantSecret: "stored"},
		{name: "or reported", signIn: "{", wantCode: messages.CodeCredentialStorageFailed},
		{name: "a key file from Notepad", storedKey: "\ufeffstored\r\n", wantSecret: "stored"},
		{name: "a key file from PowerShell", storedKey: "\xff\xfek\x00\r\x00\n\x00", wantSecret: "k"},
		{name: "a chosen source", variables: []string{oidc}, signIn: signIn, source: FromLogin, wantSecret: "login"},
		{name: "and no other", variables: []string{oidc}, source: FromLogin, wantCode: messages.CodeMissingCredentials},
		{name: "nothing", wantCode: messages.CodeMissingCredentials},
		{name: "a host", variables: []string{apiKey, "FX_AUTH_MODE=host-managed"}},
		{name: "an empty mode", variables: []string{"FX_AUTH_MODE="}, wantCode: messages.CodeInvalidSettings},
	}
	for _, test := range tests {
		env := testEnv(t, test.variables...)
		if test.signIn != "" {
			writeProfileFile(t, env, "auth.json", test.signIn)
		}
		if test.storedKey != "" {
			writeProfileFile(t, env, "api-key", test.storedKey)
		}

		got, err := Find(config.Connection{Name: config.Gateway}, test.source, env)
		if got.Secret != test.wantSecret || errorCode(err) != test.wantCode {
			t.Errorf("%s: got %+v and %v", test.name, got, err)
		}
	}
}

func TestAStoredKeyStaysWithItsAddress(t *testing.T) {
	env := testEnv(t)
	connection := config.Connection{Name: "work", URL: "https://one.test", KeyVariable: "WORK_KEY"}
	if err := StoreKey(connection, env, "secret"); err != nil {
		t.Fatal(err)
	}

	got, err := Find(connection, "", env)
	if err != nil || got.Secret != "secret" {
		t.Errorf("at its address: got %+v and %v", got, err)
	}

	connection.URL = "https://two.test"
	got, err = Find(connection, "", env)
	if errorCode(err) != messages.CodeMissingCredentials {
		t.Errorf("at another address: got %+v and %v", got, err)
	}
}

func TestAFileThatOthersCanReadIsRefused(t *testing.T) {
	env := testEnv(t)
	path := writeProfileFile(t, env, "api-key", "secret")
	if err := os.Chmod(path, 0o640); err != nil {
		t.Fatal(err)
	}

	_, err := Find(config.Connection{Name: config.Gateway}, "", env)
	if errorText(err) != path+" is open to other users; run chmod 600 on it" {
		t.Errorf("got %v", err)
	}
}

func TestCheckKey(t *testing.T) {
	for key, valid := range map[string]bool{"sk-1_a.B": true, "": false, "a b": false, "a\n": false, "é": false} {
		if err := CheckKey(key); (err == nil) != valid {
			t.Errorf("%q: got %v", key, err)
		}
	}
}

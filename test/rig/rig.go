package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fx/fx/test/scripted"
)

// Key is the credential that fx is given.
const Key = "test-key-0123456789"

// The providers that a rig sets up. Chat is selected.
const (
	Chat      = "local"
	Gateway   = "gateway"
	Responses = "responses"
	Anthropic = "messages"
)

// Rig is one user's machine. When its test ends, it fails the test if the model
// refused a request or a process was left behind.
type Rig struct {
	testing.TB
	Model *scripted.Model
	// Root holds Home, the project Dir and TMPDIR.
	Root, Home, Dir string
	Env             []string

	binary func() (string, error)
}

// New makes a rig, and lets its test run beside others.
func New(t *testing.T) *Rig {
	t.Helper()
	t.Parallel()
	return Serial(t)
}

// Serial is New for a benchmark, or for a test that is already parallel.
func Serial(t testing.TB) *Rig {
	t.Helper()
	root, err := os.MkdirTemp("", "fx-test-")
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	r := &Rig{TB: t, Model: scripted.Start(), Root: root, Home: root + "/home", Dir: root + "/home/project", binary: release}
	r.Must(err)
	r.Must(os.MkdirAll(r.Dir, 0o700))
	r.Must(os.Mkdir(root+"/tmp", 0o700))
	r.Env = []string{
		"HOME=" + r.Home, "PATH=" + os.Getenv("PATH"), "TMPDIR=" + root + "/tmp", "GORACE=atexit_sleep_ms=0 halt_on_error=1",
		"FX_GATEWAY_BASE_URL=" + r.Model.URL, "FX_GATEWAY_CHAT_URL=" + r.Model.URL + scripted.GatewayPath, "AI_GATEWAY_API_KEY=" + Key,
		// The model refuses to be a proxy, so a test that would leave this machine fails.
		"HTTPS_PROXY=" + r.Model.URL, "FX_DISABLE_KEYCHAIN=1", "FX_NO_OPEN_BROWSER=1",
	}
	r.Settings("")
	t.Cleanup(func() {
		r.checkForLeaks()
		r.Model.Close()
		for _, problem := range r.Model.Problems() {
			t.Errorf("the model refused: %s", problem)
		}
		r.Must(os.RemoveAll(root))
	})
	return r
}

// EachProtocol runs a test once for each wire protocol.
func EachProtocol(t *testing.T, test func(*Rig)) {
	t.Helper()
	t.Parallel()
	for _, provider := range []string{Chat, Gateway, Responses, Anthropic} {
		t.Run(provider, func(t *testing.T) {
			r := New(t)
			r.Setenv("FX_PROVIDER", provider)
			test(r)
		})
	}
}

// WithFaults switches to the build of fx that can be made to fail.
func (r *Rig) WithFaults() { r.binary = withFaults }

// Use switches to another program.
func (r *Rig) Use(path string) { r.binary = func() (string, error) { return path, nil } }

// Binary returns the path of fx.
func (r *Rig) Binary() string {
	path, err := r.binary()
	r.Must(err)
	return path
}

// Setenv sets a variable for fx, and not for the test.
func (r *Rig) Setenv(name, value string) { r.Env = append(r.Env, name+"="+value) }

// Settings writes the user's settings: a provider for each protocol, and then the given members.
func (r *Rig) Settings(members string) { r.SettingsWithModel("{}", members) }

// SettingsWithModel is Settings with the metadata of their model.
func (r *Rig) SettingsWithModel(metadata, members string) {
	if members != "" {
		members = ",\n" + members
	}
	provider := func(name, protocol string) string {
		return fmt.Sprintf(`%q: {"protocol": %q, "base_url": %q, "auth": {"type": "none"}, "model_metadata": {"small": %s}}`, name, protocol, r.Model.URL+"/v1", metadata)
	}
	r.Write("~/.fx/settings.json", fmt.Sprintf(`{"provider": %[1]q, "models": {%[1]q: "small", %q: "small", %q: "small"},
"providers": {%s, %s, %s}%s}
`, Chat, Responses, Anthropic, provider(Responses, "openai-responses"), provider(Anthropic, "anthropic-messages"), provider(Chat, "openai-chat-completions"), members))
}

// Path resolves a name in the project, or in the home folder if it starts with ~/.
func (r *Rig) Path(name string) string {
	if rest, inHome := strings.CutPrefix(name, "~/"); inHome {
		return filepath.Join(r.Home, rest)
	} else if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(r.Dir, name)
}

// Write creates a file with its folders.
func (r *Rig) Write(name, content string) {
	r.Helper()
	r.Must(os.MkdirAll(filepath.Dir(r.Path(name)), 0o700))
	r.Must(os.WriteFile(r.Path(name), []byte(content), 0o644))
}

// Read returns the content of a file.
func (r *Rig) Read(name string) string {
	r.Helper()
	content, err := os.ReadFile(r.Path(name))
	r.Must(err)
	return string(content)
}

// Exists reports whether there is anything of that name.
func (r *Rig) Exists(name string) bool {
	_, err := os.Lstat(r.Path(name))
	return err == nil
}

// Bash runs a script in the project and returns what it printed.
func (r *Rig) Bash(script string) string {
	r.Helper()
	command := exec.Command("bash", "-ec", script)
	command.Dir, command.Env = r.Dir, append(r.Env, "FX="+r.Binary()) //nolint:gocritic // r.Env stays as it is
	output, err := command.CombinedOutput()
	if err != nil {
		r.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

// GitInit makes the project a repository with one commit of what it holds.
func (r *Rig) GitInit() {
	r.Helper()
	r.Bash(`git init -q; git symbolic-ref HEAD refs/heads/main; git config user.name test; git config user.email test@example.invalid; git add .; git commit -qm start --allow-empty`)
}

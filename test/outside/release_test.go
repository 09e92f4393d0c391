//go:build outside

package outside

import (
	"net/http"
	"net/http/httptest"
	"os/exec"
	"testing"

	"github.com/fx/fx/supervisor"
	"github.com/fx/fx/test/rig"
	"github.com/fx/fx/test/scripted"
)

// TestARelease builds a release for every system, and installs it as a user would. It runs beside the
// other tests, because linking and compressing keep only one core busy.
func TestARelease(t *testing.T) {
	r := rig.New(t)
	site := httptest.NewServer(http.FileServer(http.Dir(r.Path("site"))))
	defer site.Close()

	buildRelease(r, site.URL, "site/stable")
	r.Contains(r.Bash("cd site/stable; sha256sum -c SHA256SUMS"),
		"darwin-amd64.tar.gz: OK", "darwin-arm64.tar.gz: OK", "linux-amd64.tar.gz: OK", "linux-arm64.tar.gz: OK")

	// Two builds give the same bytes. One platform is enough to show that.
	buildRelease(r, site.URL, "again", "-native")
	r.Contains(r.Bash("cd site/stable; sha256sum -c ../../again/SHA256SUMS"), ".tar.gz: OK", "install.sh: OK")

	// The script installs fx with the licences of what it includes.
	installed := r.Bash("curl -fsS " + site.URL + "/stable/install.sh | sh")
	r.Contains(installed, "Installed fx "+supervisor.Version, "to your PATH")
	r.Contains(r.Read("~/.local/share/doc/fx/THIRD-PARTY-NOTICES"),
		"Go: LICENSE", "protoactor-go", "Apache License", "go.temporal.io/sdk", "go.uber.org/zap")

	// The installed fx knows its channel, and can run a turn.
	r.Use(r.Path("~/.local/bin/fx"))
	r.Contains(r.Succeed("upgrade"), "up to date")
	r.Model.Script(scripted.Do(scripted.Shell("echo it works")), scripted.Say("done"))
	r.Ask("go")
	r.Contains(r.Model.Last().Results()[0], "it works")

	// It accepts the fx-fleet beside it, which gets as far as looking for the server.
	r.Bash("git init -q")
	r.Contains(r.Run("worker", "--temporal", freeAddress(r), "--remote", r.Dir).Stderr, "temporal server start-dev")

	// A damaged archive is not installed.
	r.Bash("echo | tee -a again/*.gz")
	r.Contains(r.Bash(`PREFIX="$PWD/a b" sh again/install.sh again 2>&1 || true`), "checksum")
	rig.Equal(r, "installed", r.Exists("a b"), false)
}

// buildRelease builds a release that is to be served below an address, into a folder of the rig.
func buildRelease(r *rig.Rig, address, folder string, flags ...string) {
	r.Helper()
	dist := exec.Command("go", "run", "./cli/dist", "-address", address, "-out", r.Path(folder))
	dist.Args = append(dist.Args, flags...)
	dist.Dir = here("../..")
	if output, err := dist.CombinedOutput(); err != nil {
		r.Fatalf("cannot build the release: %v\n%s", err, output)
	}
}

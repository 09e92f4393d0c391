package e2e

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"

	"github.com/fx/fx/supervisor"
	"github.com/fx/fx/test/rig"
)

func TestASourceBuildSaysHowToUpgrade(t *testing.T) {
	r := rig.New(t)
	r.Contains(r.Run("upgrade").Stderr, "from source", "make install")
}

func TestUpgrading(t *testing.T) {
	r := rig.New(t)
	files := http.FileServer(http.Dir(r.Path("site")))
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, q *http.Request) {
		if r.Exists("redirect") {
			http.Redirect(w, q, "http://releases.example.test/", http.StatusFound)
			return
		}
		files.ServeHTTP(w, q)
	}))
	defer site.Close()
	built, err := rig.Release(site.URL)
	r.Must(err)
	install := func() {
		r.Bash(fmt.Sprintf("rm -rf bin link ~/.fx/upgrade-checked; mkdir bin; cp %q bin/fx; ln -s bin/fx link", built))
		r.Use(r.Path("link"))
	}
	// publish offers a script that says a version.
	publish := func(channel, version, says string) {
		archive := fmt.Sprintf("fx-%s-%s-%s.tar.gz", version, runtime.GOOS, runtime.GOARCH)
		r.Write("site/"+channel+"/fx", "#!/bin/sh\necho "+says+"\n")
		r.Bash(fmt.Sprintf("cd site/%s; tar -czf %s fx", channel, archive))
		r.Write("site/"+channel+"/SHA256SUMS", fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(r.Read("site/"+channel+"/"+archive))), archive))
	}
	installed := func() string { return strings.TrimSpace(r.Bash("./link --version; ls -A bin")) }
	refused := func(parts ...string) {
		r.Contains(r.Run("upgrade", "--json").Stdout, append(parts, "UpgradeFailed")...)
		rig.Equal(r, "installed", installed(), supervisor.Version+"\nfx")
	}

	install()
	refused("404")
	r.Run("upgrade", "--channel", "dev")
	r.Lacks(r.Read("~/.fx/settings.json"), "update_channel")
	for _, version := range []string{"0.0.1", supervisor.Version} {
		publish("stable", version, version)
		r.Contains(r.Succeed("upgrade", "--json"), fmt.Sprintf(`{"kind":"upgrade","current":%q,"latest":%q,"status":"up_to_date"}`, supervisor.Version, version))
	}
	publish("stable", "99.0.0", "98.0.0")
	refused("holds version")
	publish("stable", "99.0.0", "99.0.0; exit 1")
	refused("does not start")
	publish("stable", "99.0.0", "99.0.0")
	r.Bash("echo >> site/stable/fx-99*")
	refused("checksum")
	r.Write("redirect", "")
	refused("not an https address")
	r.Bash("rm redirect")
	publish("stable", "99.0.0", "99.0.0")
	r.Contains(r.Succeed("update"), "upgraded", "to 99.0.0")
	rig.Equal(r, "installed", installed(), "99.0.0\nfx")

	install()
	publish("dev", "99.1.0-dev.abc", "99.1.0")
	r.Contains(r.Succeed("upgrade", "--channel", "dev", "--json"), `"latest":"99.1.0-dev.abc","status":"upgraded"`)
	install()
	r.Contains(r.Succeed("status", "--json"), `"update_channel":"dev","build_channel":"stable"`)

	echo(r)
	r.Ask("a headless run looks for nothing")
	r.Setenv("FX_AUTO_UPGRADE", "0")
	off := r.Shell()
	off.Say("hello", "answer")
	off.Quit()
	rig.Equal(r, "checked", r.Exists("~/.fx/upgrade-checked"), false)
	r.Setenv("FX_AUTO_UPGRADE", "")
	w := r.Shell()
	r.Until("it has been fetched", func() bool { return r.Exists("~/.fx/upgrade-checked") })
	r.Contains(installed(), supervisor.Version)
	w.Quit()
	r.Contains(w.Output(), "upgraded from")
	rig.Equal(r, "installed", installed(), "99.1.0\nfx")

	// A shell that is open keeps its own helpers, and leaves a later upgrade alone.
	r.NeedProc()
	install()
	w = r.Shell()
	r.Until("it has been fetched", func() bool { return r.Exists("~/.fx/upgrade-checked") })
	publish("dev", "99.2.0", "99.2.0")
	r.Succeed("upgrade")
	w.Say("!expr 6000 + 1", "6001")
	w.Quit()
	rig.Equal(r, "installed", installed(), "99.2.0\nfx")
}

package e2e

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/fx/fx/supervisor"
	"github.com/fx/fx/test/rig"
)

// upgradeStamp is the file in which fx notes that it has looked for a release and fetched it.
const upgradeStamp = "~/.fx/upgrade-checked"

func TestASourceBuildSaysHowToUpgrade(t *testing.T) {
	r := rig.New(t)

	r.Contains(r.Run("upgrade").Stderr, "from source", "make install")
}

// A release has the address of its site built in. To need only one build, the subtests share a
// site and run one after another.
func TestUpgrading(t *testing.T) {
	t.Parallel()
	siteDir := filepath.Join(t.TempDir(), "site")
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, q *http.Request) {
		if _, err := os.Stat(filepath.Join(siteDir, "redirect")); err == nil {
			http.Redirect(w, q, "http://releases.example.test/", http.StatusFound)
			return
		}
		http.FileServer(http.Dir(siteDir)).ServeHTTP(w, q)
	}))
	defer site.Close()

	release, err := rig.Release(site.URL)
	if err != nil {
		t.Fatal(err)
	}

	for _, test := range []struct {
		name string
		run  func(upgradeRig)
	}{
		{"an empty site changes nothing", checkUpgradeFromAnEmptySite},
		{"only a newer version is installed", checkUpgradeToANewerVersion},
		{"a faulty release is refused", checkUpgradeToAFaultyRelease},
		{"fx-fleet is kept in step", checkUpgradeOfTheFleetProgram},
		{"the channel is saved", checkUpgradeSavesTheChannel},
		{"the interface upgrades as it exits", checkAutomaticUpgrade},
		{"an open interface survives an upgrade", checkUpgradeBesideTheInterface},
	} {
		t.Run(test.name, func(t *testing.T) {
			r := upgradeRig{Rig: rig.Serial(t), siteDir: siteDir, release: release}
			r.Must(os.RemoveAll(siteDir))
			r.install()

			test.run(r)
		})
	}
}

// upgradeRig is a machine on which a release of fx is installed.
type upgradeRig struct {
	*rig.Rig

	// siteDir has the files that the site serves. While it has a file named "redirect", the site
	// redirects every request to an address that fx must refuse.
	siteDir string
	// release is the binary that install copies.
	release string
}

// install puts the release in bin, and has the rig run it through a link.
func (r upgradeRig) install() {
	r.Helper()
	r.Bash(fmt.Sprintf(`
		rm -rf bin link
		mkdir bin
		cp %q bin/fx
		ln -s bin/fx link`, r.release))
	r.Use(r.Path("link"))
}

// publish offers a version on a channel. In place of fx, the archive holds a shell script. A second
// script takes the place of fx-fleet.
func (r upgradeRig) publish(channel, version string, scripts ...string) {
	r.Helper()
	dir := filepath.Join(r.siteDir, channel)
	archive := fmt.Sprintf("fx-%s-%s-%s.tar.gz", version, runtime.GOOS, runtime.GOARCH)
	programs := []string{"fx", "fx-fleet"}[:len(scripts)]
	for i, name := range programs {
		r.Write(dir+"/"+name, "#!/bin/sh\n"+scripts[i]+"\n")
	}
	r.Bash(fmt.Sprintf("cd %q; tar -czf %s %s", dir, archive, strings.Join(programs, " ")))

	sum := sha256.Sum256([]byte(r.Read(dir + "/" + archive)))
	r.Write(dir+"/SHA256SUMS", fmt.Sprintf("%x  %s\n", sum, archive))
}

// checkInstalled fails unless fx has the version, and no other file is left beside it.
func (r upgradeRig) checkInstalled(version string) {
	r.Helper()
	rig.Equal(r.Rig, "the installed version", r.Bash("./link --version"), version+"\n")
	rig.Equal(r.Rig, "the files in bin", r.Bash("ls -A bin"), "fx\n")
}

// checkRefused fails unless `fx upgrade` gives the reason and leaves the release in place.
func (r upgradeRig) checkRefused(reason string) {
	r.Helper()
	r.Contains(r.Run("upgrade", "--json").Stdout, reason, "UpgradeFailed")
	r.checkInstalled(supervisor.Version)
}

func checkUpgradeFromAnEmptySite(r upgradeRig) {
	r.checkRefused("404")

	r.Run("upgrade", "--channel", "dev")
	r.Lacks(r.Read("~/.fx/settings.json"), "update_channel")
}

func checkUpgradeToANewerVersion(r upgradeRig) {
	const upToDate = `{"kind":"upgrade","current":%q,"latest":%q,"status":"up_to_date"}`
	for _, version := range []string{"0.0.1", supervisor.Version} {
		r.publish("stable", version, "echo "+version)
		r.Contains(r.Succeed("upgrade", "--json"), fmt.Sprintf(upToDate, supervisor.Version, version))
	}

	// `fx update` is another name for the command.
	r.publish("stable", "99.0.0", "echo 99.0.0")
	r.Contains(r.Succeed("update"), "upgraded", "to 99.0.0")
	r.checkInstalled("99.0.0")
}

func checkUpgradeToAFaultyRelease(r upgradeRig) {
	r.publish("stable", "99.0.0", "echo 98.0.0")
	r.checkRefused("holds version")

	r.publish("stable", "99.0.0", "echo 99.0.0; exit 1")
	r.checkRefused("does not start")

	r.publish("stable", "99.0.0", "echo 99.0.0")
	r.Bash(fmt.Sprintf("echo >> %q/stable/fx-99*", r.siteDir))
	r.checkRefused("checksum")

	r.Write(r.siteDir+"/redirect", "")
	r.checkRefused("not an https address")

	// The failures leave nothing behind that would stop a sound release.
	r.Must(os.Remove(r.siteDir + "/redirect"))
	r.publish("stable", "99.0.0", "echo 99.0.0")
	r.Succeed("upgrade")
	r.checkInstalled("99.0.0")
}

func checkUpgradeOfTheFleetProgram(r upgradeRig) {
	worker := []string{"worker", "--temporal", "127.0.0.1:1", "--remote", r.Path("remote.git")}
	r.Contains(r.Run(worker...).Stderr, r.Path("bin/fx-fleet"), "is missing", "fx upgrade")

	// Neither program is installed if one of them is faulty.
	r.publish("stable", "99.0.0", "echo 99.0.0", "echo 98.0.0 abc")
	r.checkRefused("fx-fleet 99.0.0 holds version")

	// An fx that is up to date fetches the fx-fleet that it lacks, and then hands its arguments to it.
	r.publish("stable", supervisor.Version, "echo "+supervisor.Version, "echo "+supervisor.Version+" unknown ${2:+$1}")
	r.Contains(r.Succeed("upgrade"), "up to date", "installed its fx-fleet")
	r.Lacks(r.Succeed("upgrade"), "fx-fleet")
	r.Contains(r.Succeed(worker...), "unknown worker")

	r.Write("bin/fx-fleet", "#!/bin/sh\necho 0.0.1 abc\n")
	r.Contains(r.Run(worker...).Stderr, "0.0.1 abc", supervisor.Version, "fx upgrade")

	r.publish("stable", "99.0.0", "echo 99.0.0", "echo 99.0.0 abc")
	r.Succeed("upgrade")
	installed := r.Bash("ls -A bin; bin/fx; bin/fx-fleet")
	rig.Equal(r.Rig, "what is installed", installed, "fx\nfx-fleet\n99.0.0\n99.0.0 abc\n")
}

func checkUpgradeSavesTheChannel(r upgradeRig) {
	r.publish("stable", "99.0.0", "echo 99.0.0")
	r.publish("dev", "99.1.0-dev.abc", "echo 99.1.0")

	output := r.Succeed("upgrade", "--channel", "dev", "--json")
	r.Contains(output, `"latest":"99.1.0-dev.abc","status":"upgraded"`)

	// What is installed now is only a script, so the release reads the settings.
	r.install()
	r.Contains(r.Succeed("status", "--json"), `"update_channel":"dev","build_channel":"stable"`)
}

func checkAutomaticUpgrade(r upgradeRig) {
	echo(r.Rig)
	r.Settings(`"update_channel": "dev"`)
	r.publish("stable", "99.0.0", "echo 99.0.0")
	r.publish("dev", "99.1.0-dev.abc", "echo 99.1.0")

	// Neither a headless run nor an interface with the feature off looks for a release.
	r.Ask("hello")
	r.Setenv("FX_AUTO_UPGRADE", "0")
	w := r.Shell()
	w.Say("hello", "answer")
	w.Quit()
	rig.Equal(r.Rig, "fx has looked", r.Exists(upgradeStamp), false)

	// Otherwise the interface fetches the release of the saved channel, and installs it as it exits.
	r.Setenv("FX_AUTO_UPGRADE", "")
	w = r.Shell()
	r.AwaitFile(upgradeStamp)
	r.Contains(r.Bash("./link --version"), supervisor.Version)

	w.Quit()
	r.Contains(w.Output(), "upgraded from")
	r.checkInstalled("99.1.0")
}

func checkUpgradeBesideTheInterface(r upgradeRig) {
	r.NeedProc()
	echo(r.Rig)
	r.Settings(`"update_channel": "dev"`)
	r.publish("dev", "99.1.0-dev.abc", "echo 99.1.0")
	w := r.Shell()
	r.AwaitFile(upgradeStamp)

	r.publish("dev", "99.2.0", "echo 99.2.0")
	r.Succeed("upgrade")

	// A command needs the keeper, which the interface must start from its own, replaced binary.
	w.Say("!expr 6000 + 1", "6001")

	// The interface does not install the older release that it has fetched.
	w.Quit()
	r.checkInstalled("99.2.0")
}

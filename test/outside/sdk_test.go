//go:build outside

package outside

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/fx/fx/test/rig"
	"github.com/fx/fx/test/scripted"
)

// withSDK installs what `make wasm` built in the project, as npm would from a registry.
func withSDK(t *testing.T) *rig.Rig {
	r := rig.New(t)
	r.Write("package.json", `{"private":true}`)
	r.Write("~/.npmrc", "offline=true\nupdate-notifier=false\naudit=false\n")
	r.Bash(`npm install "$(npm pack --silent '` + here("../../bin/wasm") + `')"`)
	return r
}

func TestTheSDKInNode(t *testing.T) {
	r := withSDK(t)
	r.Model.Script(scripted.Do(scripted.Tool("stamp", "on", "yes"), scripted.Tool("stamp", "on", "no"), scripted.Tool("fail")), scripted.Say("Stamped it."),
		scripted.Do(scripted.Tool("wait")), scripted.Say("Brief."), scripted.Do(scripted.Tool("wait")), scripted.Say("Restored."), scripted.Say("Restored again."))
	rig.Equal(r, "the script's output, and what is in its home", r.Bash(fmt.Sprintf(`cp '%s' .; mkdir empty; HOME=$PWD/empty timeout 120 node sdk_agent.mjs %s; ls -A empty`, here("sdk_agent.mjs"), r.Model.URL)), "done\n")
	rig.Equal(r, "the system prompt", r.Model.Last().System, "You stamp.")
	r.Contains(r.Model.Last().Said(), "stamp it", `{"stamp":7}`, "user said no", "out of ink", "waited", "be brief", "wait again", "from the store", "from the checkpoint")
	r.Lacks(r.Model.Last().Said(), "too late")
}

func TestTheShellInChromium(t *testing.T) {
	r := withSDK(t)
	browser, err := exec.LookPath(cmp.Or(os.Getenv("FX_TEST_BROWSER"), "chromium"))
	r.Must(err)
	r.Model.Script(scripted.Do(scripted.Tool("stamp", "on", "paper")), scripted.Say("**Stamped in the browser.**\n\n```go\nfunc main() {}\n```"))
	rig.Equal(r, "the script's output", r.Bash(fmt.Sprintf(`unset HTTPS_PROXY; node '%s' %s '%s' '%s'`, here("sdk_terminal.mjs"), r.Model.URL, browser, here("../../bin/terminal.png"))), "done\n")
	r.Contains(r.Model.Last().Said(), "stamp it", "a stamp")
}

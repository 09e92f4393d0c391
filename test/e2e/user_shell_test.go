package e2e

// These tests are about the shell in which commands run. pty/internal/usershell tests more kinds of start-up files.

import (
	"os"
	"os/exec"
	"runtime"
	"testing"

	"github.com/fx/fx/test/rig"
)

// useShell names a shell in $SHELL, and returns its path. It skips the test if the shell is not installed.
func useShell(r *rig.Rig, name string) string {
	path, err := exec.LookPath(name)
	if err != nil {
		r.Skipf("%s is not installed", name)
	}

	r.Setenv("SHELL", path)
	return path
}

func TestCommandsRunAsInTheUsersTerminal(t *testing.T) {
	t.Parallel()
	const startUp = `case $- in *i*) ;; *) return;; esac
export CLOUD_PROFILE=base
alias rm='rm -i'
word=OK
_greet() { echo "$1"; }
hello() { _greet "$word"; }
`

	for name, version := range map[string]string{"bash": "$BASH_VERSION", "zsh": "$ZSH_VERSION"} {
		t.Run(name, func(t *testing.T) {
			r := rig.New(t)
			path := useShell(r, name)
			r.Setenv("CLOUD_PROFILE", "project")
			r.Write("~/."+name+"rc", startUp)
			r.Write("a.go", "X\n")
			r.Write("b", "")

			got := reports(r, carryOut(r,
				shell(`test -n "`+version+`" && hello; echo $CLOUD_PROFILE`),
				shell("rm b"),
				shell("grep -r X --include=*.go ."),
				shell("grep -r X --include=*.go .").With("profile", `"clean"`),
			))

			found := printed("./a.go:X\n")
			rig.Equal(r, "results", got, []report{printed("OK\nproject\n"), printed(""), found, found})
			rig.Equal(r, "the removed file exists", r.Exists("b"), false)
			r.Contains(r.Model.Last().Said(), "shell: "+path)
		})
	}
}

func TestCommandsGetBytesThatAreNotUTF8(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "darwin" {
		t.Skip("macOS refuses such a name")
	}

	for _, name := range []string{"bash", "zsh"} {
		t.Run(name, func(t *testing.T) {
			r := rig.New(t)
			useShell(r, name)
			r.Dir = r.Path("caf\xe9")
			r.Must(os.Mkdir(r.Dir, 0o700))
			r.Setenv("INHERITED", "i\xe9")
			r.Write("~/."+name+"rc", "export EXPORTED=e\xe9; plain=p\xe9; f() { echo f\xe9; }")

			carryOut(r, shell(`echo "${PWD##*/} $INHERITED $EXPORTED $plain $(f)" > out`))

			rig.Equal(r, "what the command saw", r.Read("out"), "caf\xe9 i\xe9 e\xe9 p\xe9 f\xe9\n")
		})
	}
}

func TestZshCanUseAHereDocumentInTheSandbox(t *testing.T) {
	r := sandboxed(t)
	useShell(r, "zsh")

	got := reports(r, carryOut(r, shell("cat <<END\ntext\nEND")))

	rig.Equal(r, "results", got, []report{printed("text\n")})
}

package settings

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/storage/worktree"
)

func TestAWorktreeHasTheSettingsAndApprovalsOfItsProject(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}

	home, err := filepath.EvalSymlinks(t.TempDir())
	check(err)
	profile := filepath.Join(home, ".fx")
	project := filepath.Join(home, "project")
	environ := []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}

	git := exec.Command("git", "init", "-q", project)
	git.Env = environ
	check(git.Run())
	repo, err := worktree.Find(t.Context(), project, profile, environ)
	check(err)
	base, err := repo.Snapshot(t.Context())
	check(err)
	tree, err := repo.Ensure(t.Context(), worktree.Spec{Name: "one", Commit: base})
	check(err)

	// The worktree has neither of these files.
	check(os.WriteFile(filepath.Join(project, ".fx.json"), []byte(`{"sandbox":"os"}`), 0o600))
	check(os.WriteFile(filepath.Join(project, ".mcp.json"), []byte(`{"mcpServers":{"a":{"command":"a"}}}`), 0o600))

	loaded, err := Load(profile, tree.Dir)
	check(err)
	server, err := loaded.LoadServers(profile, environ).Find("a")
	check(err)
	check(Trust(profile, tree.Dir, true, server))

	for _, dir := range []string{project, tree.Dir} {
		loaded, err := Load(profile, dir)
		check(err)
		if approval := loaded.ServerApproval(server); !loaded.Sandbox || approval != config.Approved {
			t.Errorf("in %s, the sandbox is %t and the server is %s", dir, loaded.Sandbox, approval)
		}
	}
}

// Command demo has the fx binary named by its argument fix a failing test in a
// temporary project. The model is scripted; everything else is real.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/fx/fx/test/sample"
	"github.com/fx/fx/test/scripted"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run() error {
	if len(os.Args) != 2 {
		return errors.New("name the fx binary, or run `make demo`")
	}
	binary, err := filepath.Abs(os.Args[1])
	if err != nil {
		return err
	}
	home, err := os.MkdirTemp("", "fx-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)
	project := filepath.Join(home, "stats")
	env, err := sample.GoEnvironment()
	err = errors.Join(err, os.Mkdir(project, 0o755))
	for name, content := range sample.Files {
		err = errors.Join(err, os.WriteFile(filepath.Join(project, name), []byte(content), 0o644))
	}
	if err != nil {
		return err
	}
	model := scripted.Start()
	defer model.Close()
	model.Script(sample.Script()...)
	env = append(env, "HOME="+home, "PATH="+os.Getenv("PATH"), "TERM="+os.Getenv("TERM"), "NO_COLOR="+os.Getenv("NO_COLOR"),
		"AI_GATEWAY_API_KEY=no-key-needed", "FX_GATEWAY_BASE_URL="+model.URL, "FX_GATEWAY_CHAT_URL="+model.URL+scripted.GatewayPath)
	inProject := func(program string, arguments ...string) error {
		command := exec.Command(program, arguments...)
		command.Dir, command.Env, command.Stdout, command.Stderr = project, env, os.Stdout, os.Stderr
		return command.Run()
	}

	fmt.Printf("The model is scripted, so no key is needed. fx, its tools and the project are real.\n\n$ fx ask %q\n\n", sample.Prompt)
	if err := inProject(binary, "ask", sample.Prompt); err != nil {
		return fmt.Errorf("fx failed: %w", err)
	}
	fmt.Print("\n$ go test -count=1 ./...\n")
	if err := inProject("go", "test", "-count=1", "./..."); err != nil {
		return fmt.Errorf("the test still fails: %w", err)
	}
	return nil
}

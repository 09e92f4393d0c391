//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/fx/fx/test/scripted"
)

const fxName = "fx"

// An agent says how to run one coding agent: with full access, with saving on, and without updates or
// telemetry.
type agent struct {
	name string
	// program is the command that starts the interactive interface.
	program []string
	// headlessArgs follow program, and precede the prompt, for a run without the interface.
	headlessArgs []string
	env          []string
	// files are its settings, by their path in its home folder. In them, $URL stands for the scripted model's
	// address and $WORK for the workspace.
	files map[string]string

	// checkout is the source tree of a build of fx, and is empty for any other agent.
	checkout string

	// modelPath is the path of the protocol that it speaks.
	modelPath string
	// shellCall and readCall return calls of its own tools.
	shellCall func(command string) scripted.Call
	readCall  func(path string) scripted.Call
}

// installFx copies the programs that `make build` has built in a checkout, as `make install` does, and
// returns the path of fx. How a file was written decides in how large pieces Linux maps it: the same
// binary takes up to 2 MB more memory straight from the linker.
func installFx(checkout string) string {
	dir, err := os.MkdirTemp(scratchDir, "bin-")
	must(err)

	programs, err := filepath.Glob(checkout + "/bin/fx*")
	must(err)
	if output, err := exec.Command("install", append(programs, dir)...).CombinedOutput(); err != nil {
		must(fmt.Errorf("cannot install fx from %s; run make build there: %w\n%s", checkout, err, output))
	}
	return dir + "/fx"
}

// fxAgent returns the fx that `make build` has built in a checkout.
func fxAgent(name, checkout string) agent {
	binary := installFx(checkout)

	const settings = `{
		"provider": "tape",
		"models": {"tape": "small"},
		"max_agent_steps": 0,
		"providers": {"tape": {
			"protocol": "openai-chat-completions",
			"base_url": "$URL",
			"auth": {"type": "none"},
			"model_metadata": {"small": {"context_window": 10000000}}
		}}
	}`
	return agent{
		name:         name,
		checkout:     checkout,
		program:      []string{binary},
		headlessArgs: []string{"ask", "--full-access", "--json"},
		env:          []string{"FX_AUTO_UPGRADE=0", "FX_SOUND=0"},
		files:        map[string]string{".fx/settings.json": settings},
		modelPath:    scripted.ChatPath,
		shellCall:    scripted.Shell,
		readCall:     scripted.Read,
	}
}

// installedPeers returns the peers, or agents to compare fx with, that the script install-peers has installed.
func installedPeers() []agent {
	cache, _ := os.UserCacheDir() // Without one, no peer is found.
	dir := cache + "/fx-peers"

	var peers []agent
	for _, peer := range []agent{codexAgent(dir), piAgent(dir), crushAgent(dir)} {
		if peer.isInstalled() {
			peers = append(peers, peer)
		}
	}
	return peers
}

// isInstalled reports whether every word of the agent's program is a file.
func (a agent) isInstalled() bool {
	for _, path := range a.program {
		if _, err := os.Stat(path); err != nil {
			return false
		}
	}
	return true
}

func codexAgent(dir string) agent {
	// The native binary is run directly, without the Node script that npm puts in front of it.
	binary := ""
	matches, _ := filepath.Glob(dir + "/node_modules/@openai/codex-linux-*/vendor/*/bin/codex")
	if len(matches) > 0 {
		binary = matches[0]
	}

	shellCall := func(command string) scripted.Call {
		return scripted.Tool("exec_command", "cmd", command).With("yield_time_ms", "30000")
	}

	const config = `model = "small"
		model_provider = "tape"
		model_context_window = 1000000
		approval_policy = "never"
		sandbox_mode = "danger-full-access"
		check_for_update_on_startup = false
		analytics = {enabled = false}
		feedback = {enabled = false}
		otel = {metrics_exporter = "none"}
		features = {daemon_updates = false, apps = false, plugins = false}
		model_providers.tape = {name = "tape", base_url = "$URL"}
		projects."$WORK" = {trust_level = "trusted"}`
	return agent{
		name:         "Codex",
		program:      []string{binary},
		headlessArgs: []string{"exec", "--json"},
		files: map[string]string{
			".codex/app-server-daemon/settings.json": `{"updater": {"autoUpdateEnabled": false}}`,
			".codex/config.toml":                     config,
		},
		modelPath: scripted.ResponsesPath,
		shellCall: shellCall,
		// Codex has no tool that reads a file.
		readCall: func(path string) scripted.Call { return shellCall(fmt.Sprintf("cat %q", path)) },
	}
}

func piAgent(dir string) agent {
	node, _ := exec.LookPath("node") // Without it, pi does not count as installed.

	const models = `{"providers": {"tape": {
		"api": "openai-completions",
		"baseUrl": "$URL",
		"apiKey": "none",
		"models": [{"id": "small", "contextWindow": 1000000}]
	}}}`
	return agent{
		name:         "pi",
		program:      []string{node, dir + "/node_modules/@mariozechner/pi-coding-agent/dist/cli.js"},
		headlessArgs: []string{"--print"},
		env:          []string{"PI_OFFLINE=1", "PI_TELEMETRY=0"},
		files: map[string]string{
			".pi/agent/settings.json": `{"defaultProvider": "tape", "defaultModel": "small"}`,
			".pi/agent/models.json":   models,
		},
		modelPath: scripted.ChatPath,
		shellCall: func(command string) scripted.Call { return scripted.Tool("bash", "command", command) },
		readCall:  func(path string) scripted.Call { return scripted.Tool("read", "path", path) },
	}
}

func crushAgent(dir string) agent {
	const config = `{
		"providers": {"tape": {
			"type": "openai-compat",
			"base_url": "$URL",
			"api_key": "none",
			"models": [{"id": "small", "name": "small", "context_window": 1000000, "default_max_tokens": 128000}]
		}},
		"models": {
			"large": {"provider": "tape", "model": "small"},
			"small": {"provider": "tape", "model": "small"}
		},
		"permissions": {"allowed_tools": ["bash", "view"]},
		"options": {
			"data_directory": "$WORK/../crush",
			"disable_metrics": true,
			"disable_default_providers": true,
			"disable_provider_auto_update": true
		}
	}`
	return agent{
		name:         "Crush",
		program:      []string{dir + "/crush/bin/crush"},
		headlessArgs: []string{"run", "--quiet"},
		env:          []string{"DO_NOT_TRACK=1"},
		files:        map[string]string{".config/crush/crush.json": config},
		modelPath:    scripted.ChatPath,
		shellCall: func(command string) scripted.Call {
			return scripted.Tool("bash", "command", command, "description", "a step")
		},
		readCall: func(path string) scripted.Call { return scripted.Tool("view", "file_path", path) },
	}
}

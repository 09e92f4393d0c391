//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/fx/fx/test/scripted"
)

// agent is how to run one program: with full access, saving on, and no updates or telemetry.
type agent struct {
	name string
	// program alone starts its interactive interface.
	program  []string
	headless []string
	path     string
	env      []string
	// files are in its home. In them, $URL is the model and $WORK the project.
	files map[string]string
	shell func(command string) scripted.Call
	read  func(path string) scripted.Call
}

// installed returns fx first.
func installed(alone bool) []agent {
	binary, err := filepath.Abs("bin/fx")
	must(err)
	agents := []agent{{
		name: "fx", program: []string{binary}, headless: []string{"ask", "--full-access", "--json"}, path: scripted.ChatPath,
		env: []string{"FX_AUTO_UPGRADE=0", "FX_SOUND=0"}, shell: scripted.Shell, read: scripted.Read,
		files: map[string]string{".fx/settings.json": `{"provider": "tape", "models": {"tape": "small"}, "max_agent_steps": 0, "providers": {"tape": {
			"protocol": "openai-chat-completions", "base_url": "$URL", "auth": {"type": "none"}, "model_metadata": {"small": {"context_window": 10000000}}}}}`},
	}}
	cache, _ := os.UserCacheDir()
	for _, peer := range peers(cache + "/fx-peers") {
		if !alone && !slices.ContainsFunc(peer.program, func(path string) bool { _, err := os.Stat(path); return err != nil }) {
			agents = append(agents, peer)
		}
	}
	return agents
}

// peers are what install-peers puts in dir.
func peers(dir string) []agent {
	codex, _ := filepath.Glob(dir + "/node_modules/@openai/codex-linux-*/vendor/*/bin/codex")
	node, _ := exec.LookPath("node")
	execute := func(command string) scripted.Call {
		return scripted.Tool("exec_command", "cmd", command).With("yield_time_ms", "30000")
	}
	return []agent{{
		name: "Codex", program: append(codex, "")[:1], headless: []string{"exec", "--json"}, path: scripted.ResponsesPath,
		shell: execute, read: func(path string) scripted.Call { return execute(fmt.Sprintf("cat %q", path)) }, // it has no tool for that
		files: map[string]string{
			".codex/app-server-daemon/settings.json": `{"updater": {"autoUpdateEnabled": false}}`,
			".codex/config.toml": `model = "small"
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
				projects."$WORK" = {trust_level = "trusted"}`,
		},
	}, {
		name: "pi", program: []string{node, dir + "/node_modules/@mariozechner/pi-coding-agent/dist/cli.js"}, headless: []string{"--print"}, path: scripted.ChatPath,
		env:   []string{"PI_OFFLINE=1", "PI_TELEMETRY=0"},
		shell: func(command string) scripted.Call { return scripted.Tool("bash", "command", command) },
		read:  func(path string) scripted.Call { return scripted.Tool("read", "path", path) },
		files: map[string]string{
			".pi/agent/settings.json": `{"defaultProvider": "tape", "defaultModel": "small"}`,
			".pi/agent/models.json":   `{"providers": {"tape": {"api": "openai-completions", "baseUrl": "$URL", "apiKey": "none", "models": [{"id": "small", "contextWindow": 1000000}]}}}`,
		},
	}, {
		name: "Crush", program: []string{dir + "/crush/bin/crush"}, headless: []string{"run", "--quiet"}, path: scripted.ChatPath,
		env: []string{"DO_NOT_TRACK=1"},
		shell: func(command string) scripted.Call {
			return scripted.Tool("bash", "command", command, "description", "a step")
		},
		read: func(path string) scripted.Call { return scripted.Tool("view", "file_path", path) },
		files: map[string]string{".config/crush/crush.json": `{
			"providers": {"tape": {"type": "openai-compat", "base_url": "$URL", "api_key": "none",
				"models": [{"id": "small", "name": "small", "context_window": 1000000, "default_max_tokens": 128000}]}},
			"models": {"large": {"provider": "tape", "model": "small"}, "small": {"provider": "tape", "model": "small"}},
			"permissions": {"allowed_tools": ["bash", "view"]},
			"options": {"data_directory": "$WORK/../crush", "disable_metrics": true, "disable_default_providers": true, "disable_provider_auto_update": true}}`},
	}}
}

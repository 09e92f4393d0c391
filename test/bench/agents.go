//go:build linux

package main

import (
	"fmt"
	"log"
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
	// address, $ORIGIN for that address without /v1, $WORK for the workspace, and $WINDOW and $OUTPUT for
	// the tokens that the model can read and write.
	files map[string]string
	// links are symbolic links in its home folder, with their targets.
	links map[string]string

	// checkout is the source tree of a build of fx, and is empty for any other agent.
	checkout string

	// modelPath is the path of the protocol that it speaks.
	modelPath string
	tools     func(workspace string) tools
	// summaryWords are in its requests for a summary, and in no others.
	summaryWords string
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
			"model_metadata": {"small": {"context_window": $WINDOW, "max_output_tokens": $OUTPUT}}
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
		tools:        fxTools,
		summaryWords: "being compacted",
	}
}

// installedPeers returns the peers, or agents to compare fx with, that the script install-peers has installed.
func installedPeers() []agent {
	cache, _ := os.UserCacheDir() // Without one, no peer is found.
	dir := cache + "/fx-peers"

	var peers []agent
	for _, peer := range []agent{codexAgent(dir), piAgent(dir), crushAgent(dir), opencodeAgent(dir), claudeAgent(dir)} {
		if peer.isInstalled() {
			peers = append(peers, peer)
		} else {
			log.Printf("%s is left out; make bench-peers installs it", peer.name)
		}
	}
	return peers
}

// isPeer reports whether the agent is one of those that fx is compared with, and not a build of fx.
func (a agent) isPeer() bool { return a.checkout == "" }

// isInstalled reports whether every word of the agent's program is a file.
func (a agent) isInstalled() bool {
	for _, path := range a.program {
		if _, err := os.Stat(path); err != nil {
			return false
		}
	}
	return true
}

// nativeBinary returns the first file that matches a pattern below npm's packages, or "". Such a binary
// is run directly, without the Node script that npm may put in front of it.
func nativeBinary(dir, pattern string) string {
	matches, _ := filepath.Glob(dir + "/node_modules/" + pattern)
	if len(matches) == 0 {
		return ""
	}
	return matches[0]
}

func codexAgent(dir string) agent {
	const config = `model = "small"
		model_provider = "tape"
		model_context_window = $WINDOW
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
		program:      []string{nativeBinary(dir, "@openai/codex-linux-*/vendor/*/bin/codex")},
		headlessArgs: []string{"exec", "--json"},
		files: map[string]string{
			".codex/app-server-daemon/settings.json": `{"updater": {"autoUpdateEnabled": false}}`,
			".codex/config.toml":                     config,
		},
		modelPath:    scripted.ResponsesPath,
		tools:        codexTools,
		summaryWords: "CONTEXT CHECKPOINT COMPACTION",
	}
}

func piAgent(dir string) agent {
	const models = `{"providers": {"tape": {
		"api": "openai-completions",
		"baseUrl": "$URL",
		"apiKey": "none",
		"models": [{"id": "small", "contextWindow": $WINDOW, "maxTokens": $OUTPUT}]
	}}}`
	return agent{
		name:         "pi",
		program:      []string{dir + "/node/bin/node", dir + "/node_modules/.bin/pi"},
		headlessArgs: []string{"--print"},
		env:          []string{"PI_OFFLINE=1", "PI_TELEMETRY=0"},
		files: map[string]string{
			".pi/agent/settings.json": `{"defaultProvider": "tape", "defaultModel": "small"}`,
			".pi/agent/models.json":   models,
		},
		modelPath:    scripted.ChatPath,
		tools:        piTools,
		summaryWords: "context summarization assistant",
	}
}

func crushAgent(dir string) agent {
	const config = `{
		"providers": {"tape": {
			"type": "openai-compat",
			"base_url": "$URL",
			"api_key": "none",
			"models": [{"id": "small", "name": "small", "context_window": $WINDOW, "default_max_tokens": $OUTPUT}]
		}},
		"models": {
			"large": {"provider": "tape", "model": "small"},
			"small": {"provider": "tape", "model": "small"}
		},
		"permissions": {"allowed_tools": ["bash", "view", "grep", "edit", "write"]},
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
		tools:        crushTools,
		summaryWords: "You are summarizing a conversation",
	}
}

func opencodeAgent(dir string) agent {
	const config = `{
		"model": "tape/small",
		"provider": {"tape": {
			"npm": "@ai-sdk/openai-compatible",
			"options": {"baseURL": "$URL", "apiKey": "none"},
			"models": {"small": {"limit": {"context": $WINDOW, "output": $OUTPUT}}}
		}},
		"enabled_providers": ["tape"],
		"permission": "allow",
		"autoupdate": false,
		"share": "disabled"
	}`

	// Without its plugin package, it would try to download that at every start.
	links := map[string]string{}
	for _, name := range []string{"package.json", "package-lock.json", "node_modules"} {
		links[".config/opencode/"+name] = dir + "/opencode-plugin/" + name
	}

	return agent{
		name:         "opencode",
		program:      []string{nativeBinary(dir, "opencode-linux-*/bin/opencode")},
		headlessArgs: []string{"run", "--format", "json"},
		env: []string{
			"OPENCODE_DISABLE_AUTOUPDATE=1",
			"OPENCODE_DISABLE_MODELS_FETCH=1",
			"OPENCODE_DISABLE_DEFAULT_PLUGINS=1",
			"OPENCODE_DISABLE_LSP_DOWNLOAD=1",
			"OPENCODE_PURE=1",
		},
		files:        map[string]string{".config/opencode/opencode.json": config},
		links:        links,
		modelPath:    scripted.ChatPath,
		tools:        opencodeTools,
		summaryWords: "context summarization",
	}
}

func claudeAgent(dir string) agent {
	// The attribution header is a first line of the system prompt that Anthropic's servers remove. It is
	// turned off, so that it cannot count against the cache.
	const settings = `{
		"env": {
			"ANTHROPIC_BASE_URL": "$ORIGIN",
			"ANTHROPIC_AUTH_TOKEN": "none",
			"ANTHROPIC_MODEL": "small",
			"CLAUDE_CODE_MAX_CONTEXT_TOKENS": "$WINDOW",
			"CLAUDE_CODE_MAX_OUTPUT_TOKENS": "$OUTPUT",
			"CLAUDE_CODE_ATTRIBUTION_HEADER": "0"
		},
		"permissions": {"defaultMode": "acceptEdits", "allow": ["Bash", "Read", "Edit", "Write"]}
	}`
	const state = `{"hasCompletedOnboarding": true, "projects": {"$WORK": {"hasTrustDialogAccepted": true}}}`

	return agent{
		name:         "Claude Code",
		program:      []string{nativeBinary(dir, "@anthropic-ai/claude-code-linux-*/claude")},
		headlessArgs: []string{"--print"},
		env:          []string{"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"},
		files:        map[string]string{".claude/settings.json": settings, ".claude.json": state},
		modelPath:    scripted.AnthropicPath,
		tools:        claudeTools,
		summaryWords: "Your task is to create a detailed summary",
	}
}

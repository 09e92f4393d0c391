package reviewer

import (
	"slices"
	"strings"

	"github.com/fx/fx/messages/config"
)

// routineCommands run without a review in auto mode.
var routineCommands = []string{
	"pwd", "which *", "git status", "git status *", "git remote -v", "git worktree list",
	"node -v", "node --version", "npm -v", "npm --version",
	"npm ci", "npm install", "npm test", "npm run *", "zig build", "zig build *",
	"bun install", "bun test", "bun run *", "pnpm install", "pnpm test", "pnpm run *",
	"yarn install", "yarn test", "yarn run *",
}

func isRoutine(command string) bool {
	stages := strings.Split(strings.TrimSuffix(command, " 2>&1"), " && ")
	return !slices.ContainsFunc(stages, func(stage string) bool {
		reaches := strings.Contains(stage, " -g") || strings.Contains(stage, "--prefix") || strings.Contains(stage, "--location")
		return reaches || !isStatic(stage) || !slices.ContainsFunc(routineCommands, func(pattern string) bool { return wildcard(pattern, stage) })
	})
}

// isStatic reports whether a command is one program with literal arguments.
func isStatic(command string) bool {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./,:+=%@- "
	pieces := strings.Split(command, "'")
	for i := 0; i < len(pieces); i += 2 {
		if strings.Trim(pieces[i], plain) != "" {
			return false
		}
	}
	program, _, _ := strings.Cut(strings.TrimSpace(command), " ")
	return len(pieces)%2 == 1 && !strings.Contains(program, "=")
}

// matchCommand is strict about what it allows and generous about what it stops.
func matchCommand(rule config.Rule, command string) bool {
	if rule.Pattern == "*" || rule.Pattern == command {
		return true
	}
	if rule.Effect == config.Allow {
		return isStatic(command) && wildcard(rule.Pattern, command)
	}
	pieces := strings.FieldsFunc(command, func(r rune) bool { return strings.ContainsRune(";&|\n()`", r) })
	return slices.ContainsFunc(append(pieces, command), func(piece string) bool { return wildcard(rule.Pattern, strings.TrimSpace(piece)) })
}

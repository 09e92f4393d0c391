// Package sandbox confines a command, and all that it starts, to writing in a few folders, and
// hides fx's own files from it. It is not an API.
//
// A [Config] describes a conversation. [Config.Policy] works out the paths that its commands may
// touch, and [Policy.Wrap] turns a command's arguments into ones that enforce that: with Landlock on
// Linux, and with sandbox-exec on macOS. If the policy cannot be enforced, the command does not run.
//
// [Confine] is a far stricter form, for one command that only has to compute and print (confine.go).
package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/fx/fx/messages/config"
)

// Flag is the first argument of a process that is to confine itself and become a command. That
// process must call Main.
const Flag = "--fx-internal-sandbox"

// devices is always writable. Commands need it for /dev/null and for their terminal.
const devices = "/dev"

var errMisused = errors.New(Flag + " is for fx's own use")

// Policy is what a command may touch. On Linux it is passed as JSON to the binary of the keeper,
// the process that runs commands. That can be of another version of fx, so the JSON must stay
// compatible.
type Policy struct {
	// Writable are the only files and folders that can be written. They have no symlinks.
	Writable []string `json:"writable"`
	// Hidden is a folder that can be neither read nor written, or empty. It has no symlinks.
	Hidden string `json:"hidden,omitempty"`
	// Shown are the paths in Hidden that can be read all the same.
	Shown []string `json:"shown,omitempty"`
	// Temp is the folder for TMPDIR.
	Temp string `json:"temp"`
}

// Config describes the conversation whose commands are to be confined.
type Config struct {
	// Roots are the workspace and the additional directories, as absolute paths without symlinks.
	Roots []string
	// GitPaths are the folders in which git may write, if the workspace is in a worktree that fx has made.
	GitPaths []string
	// Home is the user's home folder.
	Home string
	// Profile is fx's own folder, or empty if there is none.
	Profile string
	// Getenv returns a variable of the user's environment.
	Getenv func(name string) string
}

// NewConfig returns the Config for a conversation with these additional directories.
func NewConfig(paths config.Paths, directories []string, getenv func(string) string) *Config {
	return &Config{
		Roots:    append([]string{paths.Workspace}, directories...),
		GitPaths: gitPaths(paths),
		Home:     paths.Home,
		Profile:  paths.Profile,
		Getenv:   getenv,
	}
}

// toolCaches are the folders, below the home folder, where build tools keep what they download and
// compile. Their programs and settings are left out, since those would run later, outside the
// sandbox. A cache is created if its tool is installed.
var toolCaches = []struct {
	tool  string
	paths []string
}{
	{tool: "go", paths: []string{"go/pkg"}},
	{tool: "npm", paths: []string{".npm"}},
	{tool: "pnpm", paths: []string{".local/share/pnpm/store"}},
	{tool: "yarn", paths: []string{".yarn/berry/cache", ".yarn/berry/metadata", ".yarn/berry/index"}},
	{tool: "bun", paths: []string{".bun/install/cache"}},
	{tool: "cargo", paths: []string{".cargo/registry", ".cargo/git"}},
	{tool: "java", paths: []string{
		".m2/repository", ".m2/wrapper", ".gradle/caches", ".gradle/wrapper", ".gradle/daemon",
		".gradle/native", ".gradle/notifications", ".gradle/.tmp",
	}},
	{tool: "dotnet", paths: []string{".nuget/packages", ".local/share/NuGet"}},
	{tool: "bundle", paths: []string{".bundle/cache"}},
	{tool: "ccache", paths: []string{".ccache"}},
}

// optionalCaches, also below the home folder, are granted only if they exist.
var optionalCaches = []string{
	"Library/Caches", ".cargo/.package-cache", ".cargo/.package-cache-mutate", ".cargo/.global-cache",
}

// cacheVariables name caches that the user has moved.
var cacheVariables = []string{
	"XDG_CACHE_HOME", "GOCACHE", "GOMODCACHE", "npm_config_cache", "PIP_CACHE_DIR", "UV_CACHE_DIR",
	"CARGO_TARGET_DIR", "CCACHE_DIR",
}

// Check says why the sandbox cannot be enforced, or returns nil.
func (c Config) Check() error {
	if err := checkProfile(resolve(c.Profile), c.Roots); err != nil {
		return err
	}
	return checkSystem()
}

// checkProfile fails if fx's own folder overlaps one which every policy makes writable. The paths
// have no symlinks.
func checkProfile(profile string, roots []string) error {
	const problem = "commands could write in %s, and so in fx's own folder %s; "

	if overlap(devices, profile) {
		return fmt.Errorf(problem+"move FX_HOME", devices, profile)
	}
	for _, root := range roots {
		if overlap(root, profile) {
			return fmt.Errorf(problem+"work in a narrower folder, or move FX_HOME", root, profile)
		}
	}
	return nil
}

// Policy works out the policy, and creates the folders that it grants.
func (c Config) Policy() (*Policy, error) {
	if err := c.Check(); err != nil {
		return nil, err
	}
	return c.buildPolicy(), nil
}

func (c Config) buildPolicy() *Policy {
	b := policyBuilder{config: c}
	b.policy.Writable = append(slices.Clone(c.Roots), devices)
	b.policy.Hidden = resolve(c.Profile)
	if b.policy.Hidden != "" {
		// Skills may have scripts and files that commands use.
		b.policy.Shown = []string{filepath.Join(b.policy.Hidden, "skills")}
	}

	b.grantGit()
	b.grantTemp()
	b.grantCaches()
	return &b.policy
}

// policyBuilder adds to a policy the folders that commands share with other programs.
type policyBuilder struct {
	config Config
	policy Policy
}

// grantGit also makes the folders that git has tidied away. It passes over a symlink, with which one command
// could have the next one granted another folder.
func (b *policyBuilder) grantGit() {
	for _, dir := range b.config.GitPaths {
		if resolve(dir) == dir {
			b.createAndGrant(dir)
		}
	}
}

// grantTemp grants the temporary folders. The first that can be granted becomes TMPDIR.
func (b *policyBuilder) grantTemp() {
	for _, dir := range []string{b.config.Getenv("TMPDIR"), "/tmp", "/var/tmp"} {
		granted := b.grant(dir)
		if granted && b.policy.Temp == "" {
			b.policy.Temp = dir
		}
	}

	if b.policy.Temp == "" {
		b.policy.Temp = b.inHome(".cache/fx-tmp")
		b.createAndGrant(b.policy.Temp)
	}
}

func (b *policyBuilder) grantCaches() {
	b.createAndGrant(b.inHome(".cache"))

	for _, cache := range toolCaches {
		installed := b.isInstalled(cache.tool)
		for _, path := range cache.paths {
			if installed {
				b.createAndGrant(b.inHome(path))
			} else {
				b.grant(b.inHome(path))
			}
		}
	}
	for _, path := range optionalCaches {
		b.grant(b.inHome(path))
	}

	for _, name := range cacheVariables {
		b.createAndGrant(b.config.Getenv(name))
	}
	for _, dir := range filepath.SplitList(b.config.Getenv("GOPATH")) {
		b.createAndGrant(filepath.Join(dir, "pkg"))
	}
}

// grant makes a path writable if it exists and is safe to grant. It reports whether it did.
func (b *policyBuilder) grant(path string) bool {
	path = resolve(path)
	if !b.isSafe(path) {
		return false
	}
	if _, err := os.Stat(path); err != nil {
		return false
	}

	b.policy.Writable = append(b.policy.Writable, path)
	return true
}

// createAndGrant is grant for a folder that may be missing. A confined tool could not create it.
func (b *policyBuilder) createAndGrant(dir string) {
	dir = resolve(dir)
	if b.isSafe(dir) {
		_ = os.MkdirAll(dir, 0o700) // If this fails, the tool could not use the folder anyway.
		b.grant(dir)
	}
}

// isSafe reports whether a resolved path can be made writable without also granting the whole home
// folder, or any part of fx's own folder. A cache or temporary folder that is not safe is left out,
// which is no error.
func (b *policyBuilder) isSafe(path string) bool {
	return path != "" && !contains(path, b.config.Home) && !overlap(path, b.policy.Hidden)
}

func (b *policyBuilder) inHome(path string) string {
	return filepath.Join(b.config.Home, path)
}

func (b *policyBuilder) isInstalled(tool string) bool {
	return slices.ContainsFunc(filepath.SplitList(b.config.Getenv("PATH")), func(dir string) bool {
		return unix.Access(filepath.Join(dir, tool), unix.X_OK) == nil
	})
}

// contains reports whether path is dir or lies below it. An empty path is nowhere.
func contains(dir, path string) bool {
	if dir == "" || path == "" {
		return false
	}
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}

// overlap reports whether either path contains the other.
func overlap(a, b string) bool {
	return contains(a, b) || contains(b, a)
}

// resolve follows the symlinks in as much of a path as exists. It returns "" for a relative path.
func resolve(path string) string {
	if !filepath.IsAbs(path) {
		return ""
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return filepath.Join(resolve(filepath.Dir(path)), filepath.Base(path))
}

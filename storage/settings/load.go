package settings

// This file reads the settings in layers, each of which overrides the ones before it: the defaults,
// the project's .fx.json, the top level of the user's settings.json, and that file's entry for the
// workspace. That file is in the profile, ~/.fx. A host is a program that embeds fx, and passes its
// settings as text.

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/storage/worktree"
)

const (
	profileFileName = "settings.json"
	projectFileName = ".fx.json"
	workspacesKey   = "workspaces"
)

// Loaded is the settings of a workspace: those that the engine gets, and those that only front ends
// need. [Load] fills in what the files say, and [Loaded.Resolve] completes it.
type Loaded struct {
	config.Settings

	// ModelOrigin says what chose the model: "flag", "FX_MODEL", "conversation", "settings" or "default".
	ModelOrigin string
	// CredentialSource, if it is set, is the only place where fx looks for the credential of the
	// default provider, Vercel AI Gateway.
	CredentialSource string
	// UpdateChannel is "stable", "dev" or empty.
	UpdateChannel string
	AutoUpgrade   bool
	// IgnoredReviewModel is the review_model setting. It has no effect, and is kept so that the
	// user can be told that.
	IgnoredReviewModel string
	// FullAccessAcknowledged says that the user has seen the warning about full access.
	FullAccessAcknowledged bool
	// SavedDirectories are the additional directories as the file has them. Directories has those
	// that are in effect.
	SavedDirectories []string
	// SkillAuthorities are the folders that a skill may link into.
	SkillAuthorities []string
	// Diagnostics tell the user about settings that had no effect.
	Diagnostics []string

	workspace string
	// workspaceKey is the workspace's key under "workspaces", as the file spells it. It is empty if
	// the workspace has no entry.
	workspaceKey string
	// provider is the one that the files choose, and models has their model for each provider.
	provider string
	models   map[string]string
	// configured are the entries of "providers".
	configured []providerEntry
	// trust says which of the project's MCP servers the user has approved.
	trust projectTrust
	hooks hookSettings
	// fromHost says that the settings come from a host, and not from the user's own file.
	fromHost bool
	// warnings are the mistakes in the file being read that do not stop it from being used.
	warnings []error
}

// Defaults returns the settings of a user who has no files.
func Defaults() *Loaded {
	return &Loaded{
		Settings: config.Settings{
			MaxToolResultBytes: 64 << 10,
			AutoCompactPercent: maxAutoCompactPercent,
			Instructions:       true,
			Limits:             defaultLimits(),
			Mode:               messages.ModeAuto,
			Interface:          defaultInterface,
		},
		AutoUpgrade: true,
		provider:    config.Gateway,
		models:      map[string]string{},
	}
}

// Load reads the project's file, then the profile, then the profile's entry for the workspace. The
// profile is a folder, or "" if there is none.
//
// A broken project file is only a diagnostic. A broken profile is an error, because without it fx
// knows neither the provider nor the permission rules.
//
// A worktree that fx has made has the settings, the servers and the hooks of its project's own folder,
// with the user's decisions about them. Its copies of those files may be older, or the work of an agent.
func Load(profile, workspace string) (*Loaded, error) {
	workspace = worktree.ProjectFolder(profile, workspace)

	s := loadProject(workspace)
	s.workspace = workspace
	s.Sandbox = s.Sandbox || isSandboxedAbove(workspace)
	if profile == "" {
		return s, nil
	}

	doc := newDocument(userLayer, filepath.Join(profile, profileFileName))
	if err := doc.load(); err != nil {
		return nil, brokenProfileError(doc, err)
	}
	if err := s.applyProfile(doc); err != nil {
		return nil, brokenProfileError(doc, err)
	}
	return s, nil
}

func brokenProfileError(doc *document, err error) error {
	return invalidSettings("%s. Fix the file and try again; fx has not changed it", doc.diagnose(err))
}

// Parse is [Load] for a host, which gives one document in the form of a profile. It reads no file.
func Parse(content []byte, workspace string) (*Loaded, error) {
	s := Defaults()
	s.workspace = workspace
	s.fromHost = true

	doc := newDocument(hostLayer, "settings")
	if err := doc.parse(text.Decode(content)); err != nil {
		return nil, invalidSettings("%s", doc.diagnose(err))
	}
	if err := s.applyProfile(doc); err != nil {
		return nil, invalidSettings("%s", doc.diagnose(err))
	}
	return s, nil
}

// loadProject returns the defaults with the project's file applied.
func loadProject(workspace string) *Loaded {
	doc := newDocument(projectLayer, filepath.Join(workspace, projectFileName))
	if err := doc.load(); err != nil {
		return withBrokenProject(doc, err)
	}

	s := Defaults()
	if err := s.applyLayer(doc, doc.root, inProject); err != nil {
		return withBrokenProject(doc, err)
	}
	s.reportWarnings(doc)
	return s
}

// isSandboxedAbove reports whether a project file between a workspace and the top of its repository turns the
// sandbox on. Starting fx in a subfolder must not lift that. The other keys of such a file do not apply.
func isSandboxedAbove(workspace string) bool {
	var above []string
	for dir := workspace; !isRepositoryTop(dir); {
		if dir == filepath.Dir(dir) {
			return false
		}
		dir = filepath.Dir(dir)
		above = append(above, dir)
	}
	return slices.ContainsFunc(above, func(dir string) bool { return loadProject(dir).Sandbox })
}

func isRepositoryTop(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ".git"))
	return err == nil
}

// withBrokenProject returns the settings for a project file that cannot be used. They are the
// defaults, except that a mistake in another key must not turn the sandbox off.
func withBrokenProject(doc *document, err error) *Loaded {
	s := Defaults()
	_ = s.readSandbox(doc.root.member("sandbox")) // It stays off if the key is missing or wrong.

	diagnostic := doc.diagnose(err) + ". The file is ignored until that is fixed"
	if s.Sandbox {
		diagnostic += ", but for its sandbox"
	}
	s.Diagnostics = []string{diagnostic}
	return s
}

// applyProfile applies the top level of a profile, and then its entry for the workspace.
func (s *Loaded) applyProfile(doc *document) error {
	s.hooks.doc = doc
	if err := s.applyLayer(doc, doc.root, atTop); err != nil {
		return err
	}

	for _, member := range doc.root.members() {
		if member.name == workspacesKey && !member.isNull() {
			if err := s.applyWorkspaceEntry(doc, member); err != nil {
				return err
			}
			break
		}
	}

	s.reportWarnings(doc)
	return nil
}

// applyWorkspaceEntry applies the member of "workspaces" that is for this workspace, if any.
func (s *Loaded) applyWorkspaceEntry(doc *document, workspaces value) error {
	return workspaces.eachMember(unbounded, func(entry value) error {
		if !filepath.IsAbs(entry.name) {
			s.warn(entry.errorf("must be named by an absolute path, without ~"))
			return nil
		}
		if !leadsTo(entry.name, s.workspace) {
			return nil
		}

		s.workspaceKey = entry.name
		return s.applyLayer(doc, entry, inWorkspace)
	})
}

// leadsTo reports whether a path names the workspace as a person might type it, which may be with a
// slash at the end or through a symlink.
func leadsTo(path, workspace string) bool {
	if path == workspace {
		return true
	}
	resolved, err := filepath.EvalSymlinks(path)
	return err == nil && resolved == workspace
}

// applyLayer reads the keys of one object. It reports those that belong in another scope, and
// those that look misspelt.
func (s *Loaded) applyLayer(doc *document, object value, where scope) error {
	if err := object.requireObject(); err != nil {
		return err
	}
	members := object.members()
	if len(members) == 0 {
		return nil
	}

	var known []string
	for _, key := range s.keys() {
		known = append(known, key.name)

		for _, member := range members {
			if member.name != key.name {
				continue
			}
			if key.scope&where == 0 {
				s.Diagnostics = append(s.Diagnostics, doc.diagnose(misplacedError(member, where)))
				continue
			}
			if err := s.applyKey(key, member); err != nil {
				return err
			}
		}
	}

	s.warn(findMisspellings(members, known)...)
	return nil
}

// applyKey reads one member. A null leaves a setting as the layers below have it, except that a null
// effort hands the choice back to the model.
func (s *Loaded) applyKey(key key, member value) error {
	if !member.isNull() {
		return key.read(member)
	}

	if key.name == "effort" {
		s.Model.Effort = ""
	}
	return nil
}

// misplacedError says where a key belongs that was found in a scope which may not have it.
func misplacedError(member value, found scope) error {
	switch found {
	case inProject:
		return withCause(causeProfileOnly,
			member.errorf("is ignored: a project cannot set it, so put it in ~/.fx/settings.json"))
	case atTop:
		return withCause(causeMisplaced, member.errorf(`is ignored: it belongs in an entry of "workspaces"`))
	default:
		return withCause(causeMisplaced, member.errorf("is ignored: it belongs at the top level"))
	}
}

func (s *Loaded) warn(errs ...error) {
	s.warnings = append(s.warnings, errs...)
}

// reportWarnings turns the warnings about a document into diagnostics.
func (s *Loaded) reportWarnings(doc *document) {
	for _, warning := range s.warnings {
		s.Diagnostics = append(s.Diagnostics, doc.diagnose(warning)+". It is ignored until that is fixed")
	}
	s.warnings = nil
}

package prompt

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/text"
)

// Surroundings is the [Source] that says where the model works, and what it may do there.
type Surroundings struct {
	Workspace *workspace.Workspace
	Settings  config.Settings
	Now       time.Time
	// Earlier has the facts of the conversation's previous epoch, by name. It is nil in the first. An epoch
	// is a run of requests with the same system prompt.
	Earlier map[string]string
}

// All returns one block with every fact.
func (s Surroundings) All(ctx context.Context) Update {
	repository := s.Workspace.Repository(s.Workspace.Root())
	changing := s.changingFacts(repository)
	told := s.fixedFacts(repository)
	saved := changing

	if status := s.statusAtStart(ctx, repository); status != "" {
		told = append(told, record.Fact{Name: "git status at the start", Value: status})
		saved = append(slices.Clip(saved), record.Fact{Name: s.statusFactName(), Value: status})
	}
	return Update{Blocks: []string{factBlock("fx-context", append(told, changing...))}, Facts: saved}
}

// Changes returns one block with the facts that have changed, if any has.
func (s Surroundings) Changes(known map[string]string) Update {
	facts := s.changingFacts(s.Workspace.Repository(s.Workspace.Root()))
	facts = slices.DeleteFunc(facts, func(fact record.Fact) bool { return known[fact.Name] == fact.Value })

	if len(facts) == 0 {
		return Update{}
	}
	return Update{Blocks: []string{factBlock("fx-context-update", facts)}, Facts: facts}
}

// fixedFacts are told once, in the system prompt. They are looked at again only when that is
// replaced.
func (s Surroundings) fixedFacts(repository workspace.Repository) []record.Fact {
	paths := s.Workspace.Paths
	facts := []record.Fact{
		{Name: "workspace and current directory", Value: paths.Workspace},
		{Name: "os", Value: runtime.GOOS + "/" + runtime.GOARCH},
		{Name: "shell", Value: cmp.Or(paths.Shell, "none")},
		{Name: "home", Value: cmp.Or(paths.Home, "none")},
	}

	name := gitHubName(repository.Config())
	if name != "" {
		facts = append(facts, record.Fact{Name: "GitHub repository", Value: name})
	}
	return facts
}

// statusAtStart says whether the workspace had uncommitted changes when the conversation began, or returns "".
// Git is asked only for the first epoch. Later, the model would take its own changes for the user's.
func (s Surroundings) statusAtStart(ctx context.Context, repository workspace.Repository) string {
	if s.Earlier != nil {
		return s.Earlier[s.statusFactName()]
	}
	if s.Workspace.GitStatus == nil || repository.GitDir == "" || mayRunFilters(repository.Config()) {
		return ""
	}

	dirty, known := s.Workspace.GitStatus(ctx)
	switch {
	case !known:
		return ""
	case dirty:
		return "dirty"
	}
	return "clean"
}

// statusFactName has the folder, since a conversation can be resumed in another one.
func (s Surroundings) statusFactName() string { return "git status of " + s.Workspace.Root() }

// changingFacts are looked at before every request.
func (s Surroundings) changingFacts(repository workspace.Repository) []record.Fact {
	sandbox := "off"
	if s.Settings.Sandbox {
		sandbox = "on (commands can write only in the workspace, additional directories, $TMPDIR and build caches)"
	}

	return []record.Fact{
		{Name: "sandbox", Value: sandbox},
		{Name: "additional directories", Value: cmp.Or(strings.Join(s.Settings.Directories, ", "), "none")},
		{Name: "git branch", Value: repository.Head().Describe()},
		{Name: "permission mode", Value: s.permissionMode()},
		{Name: "date (UTC)", Value: s.Now.UTC().Format(time.DateOnly)},
	}
}

func (s Surroundings) permissionMode() string {
	switch {
	case s.Settings.ReadOnly:
		return "read-only (you may read, search and run commands that only read; " +
			"every change is refused, so if the user wants one, study the code and answer with a plan: " +
			"the steps in order, the files that each touches, how to check the result, and what is still open)"
	case s.Settings.Mode == messages.ModeAsk:
		return "ask (the user approves each change, and each command that does more than read)"
	case s.Settings.Mode == messages.ModeFullAccess:
		return "full access (nothing is checked, so take care)"
	}
	return "auto (edits, tests and plain commands run at once; inline code, scripts and risky calls are reviewed)"
}

// factBlock writes one fact on each line, between a pair of tags.
func factBlock(tag string, facts []record.Fact) string {
	var block strings.Builder
	block.WriteString("<" + tag + ">\n")

	for _, fact := range facts {
		value := strings.ReplaceAll(text.Printable(fact.Value), "\n", `\n`)
		block.WriteString(fact.Name + ": " + text.EscapeTags(value) + "\n")
	}

	block.WriteString("</" + tag + ">")
	return block.String()
}

// mayRunFilters reports whether a repository's configuration names a filter, or another file that
// might. "git status" would run that filter, and nobody has agreed to that.
func mayRunFilters(gitConfig string) bool {
	lower := strings.ToLower(gitConfig)
	return strings.Contains(lower, "filter") ||
		strings.Contains(lower, "include") ||
		strings.Contains(lower, "worktreeconfig")
}

// gitHubName returns owner/name of the first remote on GitHub, without any credential that its
// address may hold.
func gitHubName(gitConfig string) string {
	for line := range strings.Lines(gitConfig) {
		line = strings.TrimSpace(line)

		_, path, onGitHub := strings.Cut(line, "github.com")
		if onGitHub && strings.HasPrefix(line, "url") {
			return strings.TrimSuffix(strings.Trim(path, ":/"), ".git")
		}
	}
	return ""
}

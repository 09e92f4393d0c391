package headless

import (
	"errors"
	"os"
	"os/exec"
	"strings"

	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/supervisor"
	"github.com/fx/fx/supervisor/tools"
)

const (
	pullRequestPrompt = "Draft a pull request for the current branch. " +
		"Read its commits and its diff against the base branch, " +
		"and follow the repository's template if it has one. " +
		"Say what changes and why, and claim only the checks that you have evidence of."

	issuePrompt = "Draft an issue for this project. " +
		"Look at the code that it concerns, and follow the repository's template if it has one. " +
		"For a bug, give the steps, what happens and what should; say what you could not confirm."

	// draftFormat follows either prompt, and asks for what splitDraft reads.
	draftFormat = " Change nothing, and publish nothing. Your final reply must be the draft alone: " +
		"its title on the first line, a blank line, and its body in Markdown."
)

// Draft is `fx pr` and `fx issue`, which run `fx ask` with a fixed prompt.
type Draft struct {
	Words  []string `arg:"" optional:"" name:"context" sep:"none" help:"What it is about, or what to stress."`
	Auto   bool     `help:"Run routine calls and have a model review the rest."`
	Create bool     `help:"Create it with gh."`
}

// Execute has the model write a draft, and returns the exit status. The kind is "pr" or "issue",
// which is the name of the command both in fx and in gh, GitHub's command-line tool.
func (d *Draft) Execute(kind string, global supervisor.Options) int {
	if err := d.checkRequirements(kind); err != nil {
		output.Complain(kind, err.Error())
		return 1
	}

	ask := Command{Words: []string{d.prompt(kind)}, Flags: Flags{Mode: Mode{Auto: d.Auto}}}
	// The draft is printed as any reply is. FinalOutput is the model's last reply.
	drafted := ask.execute(global)
	if drafted.ExitCode != 0 || !d.Create {
		return drafted.ExitCode
	}

	if err := createOnGitHub(kind, drafted.FinalOutput); err != nil {
		output.Complain(kind, err.Error())
		return 1
	}
	return 0
}

// checkRequirements finds what would fail later, before any tokens are spent.
func (d *Draft) checkRequirements(kind string) error {
	if kind == "pr" && !inRepository() {
		return errors.New("this folder is not in a git repository, so there is no branch to describe")
	}

	if d.Create {
		if _, err := exec.LookPath("gh"); err != nil {
			return errors.New("--create needs GitHub's gh, which is not installed; without the flag, the draft is printed")
		}
	}
	return nil
}

func inRepository() bool {
	dir, err := os.Getwd()
	return err == nil && tools.LocalWorkspace(config.Paths{}, os.Getenv).Repository(dir).Root != ""
}

func (d *Draft) prompt(kind string) string {
	prompt := issuePrompt
	if kind == "pr" {
		prompt = pullRequestPrompt
	}
	prompt += draftFormat

	if len(d.Words) > 0 {
		prompt += "\n\n" + strings.Join(d.Words, " ")
	}
	return prompt
}

func createOnGitHub(kind, draft string) error {
	title, body := splitDraft(draft)
	if title == "" {
		return errors.New("the model gave no draft, so nothing is created")
	}

	gh := exec.Command("gh", kind, "create", "--title", title, "--body", body)
	gh.Stdin = os.Stdin
	gh.Stdout = os.Stdout
	gh.Stderr = os.Stderr

	// gh prints the cause of a failure itself.
	if err := gh.Run(); err != nil {
		return errors.New("gh could not create it; the draft is above, and in `fx session last`")
	}
	return nil
}

// splitDraft separates the first line from the rest. Models often put the draft in a code fence, or
// write its title as a heading, and neither belongs to it.
func splitDraft(draft string) (title, body string) {
	draft = strings.TrimSpace(draft)
	if strings.HasPrefix(draft, "```") {
		_, fenced, _ := strings.Cut(draft, "\n")
		draft = strings.TrimSpace(strings.TrimRight(fenced, "`"))
	}

	title, body, _ = strings.Cut(draft, "\n")
	return strings.TrimSpace(strings.TrimLeft(title, "# ")), strings.TrimSpace(body)
}

package status

// This file is `fx doctor`, which checks what a run in the current folder needs, and says what to
// fix.

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/cli/internal/present"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/pty/keeper"
	"github.com/fx/fx/pty/sandbox"
	"github.com/fx/fx/storage/catalog"
	"github.com/fx/fx/storage/credentials"
	"github.com/fx/fx/storage/settings"
	"github.com/fx/fx/supervisor/providers"
)

// Doctor is `fx doctor`.
type Doctor struct {
	Flags   flags  `embed:""`
	Model   string `placeholder:"ID" help:"Check this model instead of the selected one."`
	Connect bool   `help:"Also send the provider one small request with a tool, and one review. Both are billed."`
	Strict  bool   `help:"Exit with 1 if a check fails."`
}

type doctorReport struct {
	Kind            string        `json:"kind"`
	OK              int           `json:"ok_count"`
	Warn            int           `json:"warn_count"`
	Fail            int           `json:"fail_count"`
	Workspace       string        `json:"workspace"`
	Model           string        `json:"model"`
	ModelSource     string        `json:"model_source,omitzero"`
	Auth            string        `json:"auth"`
	AuthRefreshable bool          `json:"auth_refreshable"`
	AuthExpired     bool          `json:"auth_expired,omitzero"`
	Team            string        `json:"team,omitzero"`
	PermissionMode  messages.Mode `json:"permission_mode"`
	AgentStepLimit  int           `json:"agent_step_limit"`
	Checks          []check       `json:"checks"`
	Servers         *serverReport `json:"mcp,omitzero"`
}

type check struct {
	Name    string  `json:"name"`
	Finding finding `json:",embed"`
}

// finding is the result of one check. Its detail says what to do about a problem.
type finding struct {
	Status severity `json:"status"`
	// Code names the problem that a real request has met.
	Code   providers.Problem `json:"code,omitzero"`
	Detail string            `json:"detail"`
}

type severity string

const (
	severityOK   severity = "ok"
	severityWarn severity = "warn"
	severityFail severity = "fail"
)

func passed(detail string) finding  { return finding{Status: severityOK, Detail: detail} }
func warning(detail string) finding { return finding{Status: severityWarn, Detail: detail} }
func failed(detail string) finding  { return finding{Status: severityFail, Detail: detail} }

// Run prints the checks. Without --strict it succeeds even if some of them fail, since finding that is
// its job.
func (c *Doctor) Run(global settings.Flags) error {
	global.Model = c.Model
	s := loadSetup(global, c.Flags.Provider)
	s.connects = c.Connect

	// The requests may take a while, so the other checks are shown first.
	report := newDoctorReport(s)
	c.print(report.Checks)

	if c.Connect {
		shown := len(report.Checks)
		request, review := checkConnection(context.Background(), s)
		report.add("request", request)
		report.add("review", review)
		c.print(report.Checks[shown:])
	}

	totals := fmt.Sprintf("[doctor] ok=%d warn=%d fail=%d", report.OK, report.Warn, report.Fail)
	if err := output.Report(c.Flags.JSON, report, totals); err != nil {
		return err
	}
	if c.Strict && report.Fail > 0 {
		return output.ErrReported
	}
	return nil
}

func (c *Doctor) print(checks []check) {
	if c.Flags.JSON {
		return
	}
	for _, check := range checks {
		fmt.Printf("[%s] %s: %s\n", check.Finding.Status, check.Name, text.Printable(check.Finding.Detail))
	}
}

func newDoctorReport(s setup) doctorReport {
	report := doctorReport{
		Kind:            "doctor",
		Workspace:       s.paths.Workspace,
		Model:           s.settings.Model.ID,
		ModelSource:     s.modelSource(),
		Auth:            s.auth(),
		AuthRefreshable: credentials.Renewable(s.credential),
		AuthExpired:     s.authExpired(),
		Team:            s.credential.Team,
		PermissionMode:  s.settings.Mode,
		AgentStepLimit:  s.settings.MaxSteps,
		Servers:         newServerReport(s.servers()),
	}

	report.add("workspace", checkWorkspace(s.paths.Workspace))
	report.add("config", checkSettings(s))
	report.add("mcp_config", checkServers(report.Servers))
	report.add("auth", checkAuth(s))
	report.add("startup", checkStartup(s))
	report.add("state", checkProfile(s.paths.Profile))
	report.add("sessions", checkConversations(s.paths.Profile))
	report.add("sandbox", checkSandbox(s))
	report.add("shell", checkProgram(keeper.LoginShell(os.Environ()), severityFail, "commands cannot run"))
	report.add("git", checkProgram("git", severityWarn, "the agent cannot see the history"))
	report.add("gh", checkProgram("gh", severityWarn, "only work with GitHub needs it"))
	if others, ok := checkOtherProviders(s); ok {
		report.add("other_providers", others)
	}
	return report
}

func (r *doctorReport) add(name string, result finding) {
	r.Checks = append(r.Checks, check{Name: name, Finding: result})

	switch result.Status {
	case severityOK:
		r.OK++
	case severityWarn:
		r.Warn++
	case severityFail:
		r.Fail++
	}
}

func checkWorkspace(workspace string) finding {
	switch {
	case workspace == "":
		return failed("the current directory is gone")
	case !isWritable(workspace):
		return warning(workspace + " is read-only")
	}
	return passed(workspace)
}

func checkSettings(s setup) finding {
	if s.settingsErr != nil {
		return failed(s.settingsErr.Error())
	}

	problems := slices.Clone(s.settings.Diagnostics)
	// The reviewer is the model that judges tool calls in auto mode. The setting review_model is
	// accepted, but has no effect.
	if s.settings.IgnoredReviewModel != "" {
		reviewer := cmp.Or(s.connection().ReviewerModel, "the selected model")
		problems = append(problems, "review_model is ignored; the reviewer is "+reviewer)
	}
	mistake := addressMistake(s.connection())
	if mistake != "" {
		problems = append(problems, mistake)
	}

	if len(problems) > 0 {
		return warning(strings.Join(problems, "; "))
	}
	return passed("the settings are valid")
}

func checkStartup(s setup) finding {
	model := s.settings.Model.ID
	provider := s.connection().Name

	switch {
	case s.settingsErr != nil:
		return failed("fx ask will not start until the settings are fixed")
	case model == "":
		return failed("no model is chosen for " + provider + `; set one under "models" in the settings`)
	}
	return passed(fmt.Sprintf("%s on %s, permission mode %s", model, provider, present.Mode(s.settings.Mode)))
}

// checkProfile checks the profile, the user's ~/.fx: that conversations can be saved there, and
// that other users cannot read them. The path is empty if the environment names no home.
func checkProfile(profile string) finding {
	if profile == "" {
		return failed("there is nowhere to save conversations; set HOME or FX_HOME")
	}

	existing, info := nearestExisting(profile)
	switch {
	case info == nil || !info.IsDir() || !isWritable(existing):
		return failed(existing + " is not a writable folder; fix that, or set FX_HOME")
	case existing != profile:
		return passed(profile + " will be created on first use")
	case info.Mode().Perm()&0o077 != 0:
		return warning(fmt.Sprintf("other users can look into %[1]s; run: chmod 700 %[1]s", profile))
	}
	return passed(profile)
}

// nearestExisting returns a path, or else its nearest ancestor that exists. The information is nil
// if not even the root can be read.
func nearestExisting(path string) (string, os.FileInfo) {
	for {
		info, err := os.Stat(path)
		parent := filepath.Dir(path)
		if err == nil || parent == path {
			return path, info
		}
		path = parent
	}
}

func isWritable(path string) bool {
	return unix.Access(path, unix.W_OK) == nil
}

func checkConversations(profile string) finding {
	listing, err := catalog.Catalog{Profile: profile}.List(context.Background())
	if err != nil {
		return failed(err.Error())
	}

	saved := fmt.Sprintf("%d saved", len(listing.Summaries))
	unreadable := listing.Unreadable
	if len(unreadable) > 0 {
		return warning(fmt.Sprintf("%s, and %d unreadable: %v", saved, len(unreadable), unreadable[0].Err))
	}
	return passed(saved)
}

// checkSandbox checks that the operating system can confine the agent's commands. That is a problem
// only if the settings ask for it.
func checkSandbox(s setup) finding {
	isOn := s.settings.Sandbox
	err := sandbox.NewConfig(s.paths, s.settings.Directories, os.Getenv).Check()

	switch {
	case isOn && err != nil:
		return failed("it is on and cannot be enforced, so commands are refused: " + err.Error())
	case isOn:
		return passed("it is on, and " + sandbox.Mechanism + " enforces it")
	case err != nil:
		return passed("it is off, and could not be enforced: " + err.Error())
	}
	return passed(`it is off; with "sandbox": "os", ` + sandbox.Mechanism + " can enforce it")
}

func checkProgram(program string, ifMissing severity, consequence string) finding {
	path, err := exec.LookPath(program)
	if err != nil {
		return finding{Status: ifMissing, Detail: program + " is not installed; " + consequence}
	}
	return passed(path)
}

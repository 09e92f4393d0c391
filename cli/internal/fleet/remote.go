package fleet

// This file moves code and results through the git remote. A batch has these refs there, which are no branches:
//
//	refs/fx/BATCH/base                the commit that every task starts from
//	refs/fx/BATCH/reports/TASK.ROUND  a report, which is written once
//
// A report is a commit without files. Its message is a [report] as JSON, and its parent is the task's
// result, if it has one.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/messages/wire"
	"github.com/fx/fx/storage/batches"
	"github.com/fx/fx/storage/worktree"
)

func refsOf(batch string) string    { return "refs/fx/" + batch + "/" }
func baseRef(batch string) string   { return refsOf(batch) + "base" }
func reportsOf(batch string) string { return refsOf(batch) + "reports/" }

func (r Round) reportRef() string {
	return fmt.Sprintf("%s%d.%d", reportsOf(r.Batch), r.Task, r.Number)
}

// remote is a git remote, as seen from one repository. Its address may hold a password. So it is given to git
// each time, and is neither written in a repository nor left in an error.
type remote struct {
	address string
	repo    *worktree.Repository
}

// remoteAddress checks the value of --remote, and makes a path absolute.
func remoteAddress(given string) (string, error) {
	if strings.TrimSpace(given) == "" || strings.HasPrefix(given, "-") {
		return "", invalidArgs("--remote takes the URL or the path of a git repository that all machines can push to")
	}
	if _, err := os.Stat(given); err == nil {
		return filepath.Abs(given)
	}
	return given, nil
}

// withoutCredentials returns an address without the user and the password of a URL, and returns those too.
func withoutCredentials(address string) (string, text.Secrets) {
	scheme, rest, isURL := strings.Cut(address, "://")
	at := strings.LastIndex(rest, "@")
	if !isURL || at < 0 {
		return address, nil
	}

	// A token may stand in the place of either.
	user, password, _ := strings.Cut(rest[:at], ":")
	decoded, _ := url.PathUnescape(password)
	return scheme + "://" + rest[at+1:], text.Secrets{rest[:at], password, decoded, user}
}

// git runs a command whose last option is followed by the remote's address and some refs.
func (r remote) git(ctx context.Context, command []string, refs ...string) (string, error) {
	printed, err := r.repo.Git(ctx, slices.Concat(command, []string{"--", r.address}, refs)...)
	if err == nil || ctx.Err() != nil {
		return printed, err
	}

	shown, secrets := withoutCredentials(r.address)
	cause := secrets.Mask(strings.ReplaceAll(err.Error(), r.address, shown))
	return "", &messages.Error{
		Code:    output.CodeFleetUnavailable,
		Message: fmt.Sprintf("cannot use the remote %s: %s; check --remote, and that git may push there", shown, cause),
	}
}

// lookUp returns the commit of a ref on the remote, or "".
func (r remote) lookUp(ctx context.Context, ref string) (string, error) {
	listed, err := r.git(ctx, []string{"ls-remote"}, ref)
	for line := range strings.Lines(listed) {
		if commit, name, _ := strings.Cut(strings.TrimSpace(line), "\t"); name == ref {
			return commit, nil
		}
	}
	return "", err
}

// fetch copies the refs that match a pattern, under the same names. Nobody else may write those meanwhile.
func (r remote) fetch(ctx context.Context, pattern string) error {
	// A git that was killed leaves its locks.
	stale, _ := filepath.Glob(filepath.Join(r.repo.CommonDir, pattern+".lock"))
	for _, lock := range stale {
		_ = os.Remove(lock) // Git reports one that stays.
	}

	command := []string{
		"fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head", "--no-recurse-submodules",
	}
	_, err := r.git(ctx, command, "+"+pattern+":"+pattern)
	return err
}

var pushCommand = []string{"push", "--quiet", "--no-follow-tags", "--no-signed", "--recurse-submodules=no"}

// create sets a ref of the remote, unless it exists.
func (r remote) create(ctx context.Context, ref, commit string) error {
	_, err := r.git(ctx, append(slices.Clone(pushCommand), "--force-with-lease="+ref+":"), commit+":"+ref)
	if err != nil {
		if existing, _ := r.lookUp(ctx, ref); existing != "" {
			return nil
		}
	}
	return err
}

// forget deletes the refs of a batch, here and on the remote.
func (r remote) forget(ctx context.Context, batch string) error {
	if err := deleteRefs(ctx, r.repo, batch); err != nil {
		return err
	}

	// Pruning deletes there what is missing here.
	pattern := refsOf(batch) + "*"
	_, err := r.git(ctx, append(slices.Clone(pushCommand), "--prune"), pattern+":"+pattern)
	return err
}

// deleteRefs deletes the refs of a batch in a repository.
func deleteRefs(ctx context.Context, repo *worktree.Repository, batch string) error {
	refs, err := repo.Git(ctx, "for-each-ref", "--format=delete %(refname)", refsOf(batch))
	if err != nil || refs == "" {
		return err
	}
	_, err = repo.GitWithInput(ctx, refs+"\n", "update-ref", "--stdin")
	return err
}

// report is what a worker has to say of a task at the end of a round.
type report struct {
	Progress batches.Progress `json:"progress"`
	// Obstacle is what has stopped the task, if the other tasks would meet it too.
	Obstacle *messages.Error `json:"obstacle,omitempty"`

	// result is the commit with the task's changes, or "".
	result string
}

func (r report) String() string {
	if cause := cmp.Or(r.Obstacle, r.Progress.Error); cause != nil {
		return fmt.Sprintf("%s: %s", r.Progress.State, cause.Message)
	}
	return string(r.Progress.State)
}

// sendReport puts a report on the remote. If the round has one already, that one stands.
func (r remote) sendReport(ctx context.Context, round Round, sent report) error {
	tree, err := r.repo.Git(ctx, "mktree")
	if err != nil {
		return err
	}

	args := []string{"-c", "user.name=fx", "-c", "user.email=fx@localhost", "commit-tree", "--no-gpg-sign", tree}
	if sent.result != "" {
		args = append(args, "-p", sent.result)
	}
	commit, err := r.repo.GitWithInput(ctx, string(wire.Line(sent)), args...)
	if err != nil {
		return err
	}
	return r.create(ctx, round.reportRef(), commit)
}

var errNoReport = errors.New("there is no report")

// readReport returns a report that has been fetched, or errNoReport.
func readReport(ctx context.Context, repo *worktree.Repository, round Round) (report, error) {
	printed, err := repo.Git(ctx, "for-each-ref", "--format=%(parent)%0a%(contents)", round.reportRef())
	if err != nil {
		return report{}, err
	}
	if printed == "" {
		return report{}, errNoReport
	}

	parent, message, _ := strings.Cut(printed, "\n")
	read := report{result: parent}
	if err := wire.Unmarshal([]byte(message), &read); err != nil {
		return report{}, fmt.Errorf("%s is not a worker's report: %w", round.reportRef(), err)
	}
	return read, nil
}

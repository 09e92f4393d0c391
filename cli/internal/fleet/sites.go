package fleet

// This file has a worker's clones, and opens, closes and deletes its records of batches.

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/fx/fx/cli/internal/batch"
	"github.com/fx/fx/messages/wire"
	"github.com/fx/fx/storage/batches"
	"github.com/fx/fx/storage/worktree"
	"github.com/fx/fx/supervisor"
)

const (
	// idleInterval is how long a site without tasks keeps its worktrees, at least. It is at most twice that.
	idleInterval  = time.Minute
	sweepInterval = time.Hour

	// latestBranch keeps the last base, so that the next fetch brings only what is new.
	latestBranch = "latest"
)

var errNoCode = errors.New("cannot get its code")

// sites has the batches that are open on a worker.
type sites struct {
	worker  *Worker
	remotes []remote

	stopTidying func()
	tidying     sync.WaitGroup

	// changing is held while a site is opened, closed or deleted, and while its users are counted.
	changing sync.Mutex
	// mu guards open, which is changed under both locks. So a heartbeat does not wait for a fetch.
	mu   sync.Mutex
	open map[string]*site
}

func newSites(ctx context.Context, w *Worker, profile string) (*sites, error) {
	s := &sites{worker: w, open: map[string]*site{}}

	for _, given := range w.config.Remotes {
		r, err := openClone(ctx, given, w.home.Clones, profile)
		if err != nil {
			return nil, err
		}
		s.remotes = append(s.remotes, r)
	}

	// A worker without a model would take every task, and do none.
	options := w.config.Options
	options.Workspace = w.home.Clones
	if err := supervisor.Check(options); err != nil {
		return nil, err
	}

	ctx, s.stopTidying = context.WithCancel(context.Background())
	s.tidying.Go(func() { s.tidy(ctx) })
	return s, nil
}

// openClone returns a remote with the worker's repository for it, once it has answered.
func openClone(ctx context.Context, given, clones, profile string) (remote, error) {
	address, err := remoteAddress(given)
	if err != nil {
		return remote{}, err
	}

	// A new password does not make it another remote.
	shown, _ := withoutCredentials(address)
	hash := sha256.Sum256([]byte(shown))
	dir := filepath.Join(clones, fmt.Sprintf("%x.git", hash[:6]))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return remote{}, err
	}

	// Nobody is there to type a password. Initialising a repository again changes nothing.
	environ := append(worktree.Environ(os.Environ()), "GIT_TERMINAL_PROMPT=0")
	create := exec.CommandContext(ctx, "git", "init", "--quiet", "--bare", dir)
	create.Env = environ
	if printed, err := create.CombinedOutput(); err != nil {
		return remote{}, fmt.Errorf("git cannot make the repository %s: %w %s", dir, err, printed)
	}

	repo, err := worktree.Find(ctx, dir, profile, environ)
	if err != nil {
		return remote{}, err
	}
	r := remote{address: address, repo: repo}
	_, err = r.lookUp(ctx, "HEAD")
	return r, err
}

// enter returns the site of an order's batch. The caller leaves it.
func (s *sites) enter(order Order) (*site, error) {
	if err := order.check(); err != nil {
		return nil, err
	}

	s.changing.Lock()
	defer s.changing.Unlock()

	current := s.open[order.Round.Batch]
	if current != nil && current.users == 0 && current.isOutdatedBy(order) {
		s.closeSite(current)
		current = nil
	}

	if current == nil {
		var err error
		if current, err = s.openSite(context.Background(), order); err != nil {
			return nil, err
		}

		s.mu.Lock()
		s.open[order.Round.Batch] = current
		s.mu.Unlock()
	}

	current.users++
	return current, nil
}

func (s *sites) leave(left *site) {
	s.changing.Lock()
	defer s.changing.Unlock()

	left.users--
	left.lastUsed = time.Now()
}

func (s *sites) spent(order Order) batches.Spent {
	s.mu.Lock()
	defer s.mu.Unlock()

	if current := s.open[order.Round.Batch]; current != nil {
		return current.batch.Progress(order.Task.ID).Spent
	}
	return batches.Spent{}
}

func (s *sites) openSite(ctx context.Context, order Order) (*site, error) {
	store := s.worker.home.Batches

	b, err := store.Open(order.Round.Batch)
	if err != nil && wire.Coded(err).Code == batches.CodeNotFound {
		var plan batches.Plan
		if plan, err = s.fetch(ctx, order); err != nil {
			return nil, fmt.Errorf("%w: %w", errNoCode, err)
		}
		b, err = store.Create(plan, nil)
	}
	if err != nil {
		return nil, err
	}

	r, ok := s.remoteOf(b.Plan)
	if !ok {
		return nil, errors.Join(errors.New("it came from a remote that this worker no longer has"), b.Close())
	}
	opened, err := newSite(ctx, s.worker, r, b, order)
	if err != nil {
		return nil, errors.Join(err, b.Close())
	}
	return opened, nil
}

func (s *sites) remoteOf(plan batches.Plan) (remote, bool) {
	i := slices.IndexFunc(s.remotes, func(r remote) bool { return r.repo.CommonDir == plan.Repository })
	if i < 0 {
		return remote{}, false
	}
	return s.remotes[i], true
}

// fetch gets the base of a batch from the first remote that has it, and returns the plan for a record of the batch.
// An order names no remote. So it holds no password, and each machine can reach the remote in its own way.
func (s *sites) fetch(ctx context.Context, order Order) (batches.Plan, error) {
	ref := baseRef(order.Round.Batch)
	problems := []error{errors.New("no remote of this worker has the batch")}

	for _, r := range s.remotes {
		var found bool
		err := persistently(ctx, func() error {
			commit, err := r.lookUp(ctx, ref)
			if found = commit == order.Base; !found {
				return err
			}
			return r.fetch(ctx, ref)
		})
		if err != nil || !found {
			problems = append(problems, err)
			continue
		}

		if err := checkFolder(ctx, r.repo, order); err != nil {
			return batches.Plan{}, err
		}
		return batches.Plan{
			ID:         order.Round.Batch,
			CreatedMS:  time.Now().UnixMilli(),
			Repository: r.repo.CommonDir,
			Folder:     order.Folder,
			Base:       order.Base,
		}, r.repo.SetBranch(ctx, latestBranch, order.Base)
	}
	return batches.Plan{}, errors.Join(problems...)
}

// checkFolder refuses a workspace that lies behind a link, which could lead anywhere on this machine.
func checkFolder(ctx context.Context, repo *worktree.Repository, order Order) error {
	for dir := path.Clean(order.Folder); dir != "."; dir = path.Dir(dir) {
		// Git fails for a folder that has no files, which is harmless.
		if kind, _ := repo.Git(ctx, "cat-file", "-t", order.Base+":"+dir); kind == "blob" {
			return fmt.Errorf("its workspace lies in %q, which is not a folder", dir)
		}
	}
	return nil
}

// closeSite is called under the lock changing.
func (s *sites) closeSite(idle *site) {
	s.mu.Lock()
	delete(s.open, idle.batch.Plan.ID)
	s.mu.Unlock()

	if err := errors.Join(idle.runner.Close(), idle.batch.Close()); err != nil {
		s.worker.log("batch %s: %v", idle.batch.Plan.ID, err)
	}
}

// closeIdle closes the sites that have had no task for some time.
func (s *sites) closeIdle(since time.Duration) {
	s.changing.Lock()
	defer s.changing.Unlock()

	for _, current := range s.open {
		if current.users == 0 && time.Since(current.lastUsed) >= since {
			s.closeSite(current)
		}
	}
}

func (s *sites) close() {
	s.stopTidying()
	s.tidying.Wait()
	s.closeIdle(0)
}

func (s *sites) tidy(ctx context.Context) {
	idle := time.Tick(idleInterval)
	sweep := time.Tick(sweepInterval)

	for s.sweep(ctx); ; {
		select {
		case <-idle:
			s.closeIdle(idleInterval)
		case <-sweep:
			s.sweep(ctx)
		case <-ctx.Done():
			return
		}
	}
}

// sweep deletes what the worker has of the batches that their submitters have removed. The conversations stay.
func (s *sites) sweep(ctx context.Context) {
	plans, _ := s.worker.home.Batches.Plans() // One that cannot be read is reported with its next order.

	for _, plan := range plans {
		r, ok := s.remoteOf(plan)
		if !ok {
			continue
		}
		if base, err := r.lookUp(ctx, baseRef(plan.ID)); err != nil || base != "" {
			continue
		}

		if err := s.delete(context.WithoutCancel(ctx), r, plan.ID); err != nil {
			s.worker.log("cannot delete what is left of batch %s: %v", plan.ID, err)
		}
	}
}

// delete removes the record last, so that it can be repeated.
func (s *sites) delete(ctx context.Context, r remote, id string) error {
	s.changing.Lock()
	defer s.changing.Unlock()

	if s.open[id] != nil {
		return nil
	}
	b, err := s.worker.home.Batches.Open(id)
	if err != nil {
		return err
	}

	err = batch.Local{}.Remove(ctx, b)
	if err == nil {
		_, err = batch.DeleteBranches(ctx, &b.Plan)
	}
	if err == nil {
		err = deleteRefs(ctx, r.repo, id)
	}
	if err == nil {
		err = b.Delete()
	}
	return errors.Join(err, b.Close())
}

package batches

// This file is --detach, which leaves a saved batch to `fx batch resume` in the background.

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/fx/fx/cli/internal/batch"
	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/storage/batches"
)

const (
	// logName is the file, in a batch's folder, that gets what the background process prints.
	logName = "log"
	// startPollInterval is how often that file is looked at until the process has begun.
	startPollInterval = 10 * time.Millisecond
)

// detach takes a batch that has been closed. It returns once the background process has it open, so that a status
// or a cancel that follows finds it running.
func detach(b *batches.Batch, asJSON bool) error {
	if err := startInBackground(b); err != nil {
		return fmt.Errorf("batch %s is saved, but does not run: %w; `fx batch resume %[1]s` runs it here", b.Plan.ID, err)
	}
	return output.Report(asJSON, batch.ReportOf(b), b.Plan.ID)
}

func startInBackground(b *batches.Batch) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	log, err := os.OpenFile(filepath.Join(b.Dir, logName), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()

	cmd := exec.Command(program, "batch", "resume", b.Plan.ID)
	cmd.Stderr = log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}

	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()

	// The process prints its first line when it has opened the batch.
	for {
		if info, err := log.Stat(); err != nil || info.Size() > 0 {
			return err
		}

		select {
		case err := <-ended:
			return err
		case <-time.After(startPollInterval):
		}
	}
}

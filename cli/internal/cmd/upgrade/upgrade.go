// Package upgrade replaces the running fx with a newer release, for `fx upgrade` and in the
// background of the interface.
//
// A channel is a folder below the release address that holds what `make dist` writes. An upgrade
// finds the latest archive in the channel's SHA256SUMS, downloads and checks it, runs the new
// program once, and only then renames it over the old one. It does the same with fx-fleet.
package upgrade

import (
	"context"
	"fmt"
	"os/signal"
	"syscall"
	"time"

	"github.com/fx/fx/cli/internal/accounts"
	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/messages"
)

const upgradeTimeout = 15 * time.Minute

// Upgrade is `fx upgrade`.
type Upgrade struct {
	Channel *string `enum:"stable,dev" placeholder:"stable|dev" help:"Switch to this channel, also for later upgrades."`
	JSON    bool    `name:"json" help:"Print one JSON object."`
}

// report is the JSON. Current is the version from before the upgrade, and Status is "upgraded" or
// "up_to_date".
type report struct {
	Kind    string `json:"kind"`
	Current string `json:"current"`
	Latest  string `json:"latest"`
	Status  string `json:"status"`
}

// Run replaces this program if its channel has a later one.
func (c *Upgrade) Run() error {
	// The linker sets the release address, and only in a release.
	if address == "" {
		return &messages.Error{
			Code: output.CodeUpgradeUnavailable,
			Message: "this fx was built from source, and knows no release address; " +
				"in its clone, run: git pull && make install",
		}
	}

	user, err := accounts.InCurrentFolder()
	if err != nil {
		return err
	}
	loaded, err := user.Load()
	if err != nil {
		return err
	}
	followed := FollowedChannel(loaded)
	if c.Channel != nil {
		followed = *c.Channel
	}

	result, line, err := c.upgradeFrom(followed)
	if err != nil {
		return err
	}

	if c.Channel != nil {
		if err := user.SavePreference(followed, "update_channel"); err != nil {
			output.Complain("upgrade", "the channel was not saved: "+err.Error())
		}
	}
	return output.Report(c.JSON, result, line)
}

// upgradeFrom upgrades from the channel with that name. It returns what it has done, as a report
// and as a line for a person.
func (c *Upgrade) upgradeFrom(followed string) (report, string, error) {
	// Catching the signals gives fx time to remove a download that is not installed.
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, upgradeTimeout)
	defer cancel()

	latest, err := latestRelease(ctx, followed)
	if err != nil {
		return report{}, "", err
	}
	current := currentVersion()
	result := report{Kind: "upgrade", Current: current, Latest: latest.version, Status: "up_to_date"}

	// A user who asks for another channel than this build's gets its release, even if that is an
	// earlier one.
	switchesChannel := c.Channel != nil && followed != BuildChannel() && latest.version != current
	if !switchesChannel && !isUpgrade(current, latest.version) {
		line := fmt.Sprintf("fx %s is up to date; the %s channel has %s", current, followed, latest.version)
		restored, err := restoreFleet(ctx, latest)
		if restored {
			line += "; installed its " + FleetProgram
		}
		return result, line, err
	}

	// stage downloads and checks the new program, and install renames it over this one.
	next, err := stage(ctx, latest)
	if err != nil {
		return report{}, "", err
	}
	if err := next.install(); err != nil {
		return report{}, "", err
	}
	result.Status = "upgraded"
	return result, fmt.Sprintf("upgraded %s from %s to %s", next.target, current, latest.version), nil
}

// failed returns the error of an upgrade that has changed nothing.
func failed(format string, arguments ...any) error {
	return &messages.Error{
		Code:    output.CodeUpgradeFailed,
		Message: fmt.Sprintf(format, arguments...) + ". This fx is unchanged",
	}
}

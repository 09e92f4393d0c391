// Package status lays out what the interface says about itself: the status line under the input field,
// the activity row and the waiting prompts above it, and the chart of /context. All of its functions
// are pure.
package status

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/fx/fx/cli/internal/present"
	"github.com/fx/fx/cli/internal/present/style"
	"github.com/fx/fx/cli/internal/tui/widget"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/messages/view"
)

const (
	maxSegmentBytes = 200
	maxTitleWidth   = 40

	// warnAtPercentOfLimit is how much of the way to a compaction passes without a warning.
	warnAtPercentOfLimit = 80
)

// Line is what the status line shows.
type Line struct {
	Setup view.Setup
	// Mode is the permission mode to show, which may not be in effect yet.
	Mode messages.Mode
	// NeedsProvider says that no conversation could be opened.
	NeedsProvider bool

	Title string
	// Context is how full the model's context is. It also says whether the model supports an effort
	// level and the fast tier.
	Context view.ContextUsage
	Branch  string
	// Terminals counts the shell commands that are still running after their tool calls have ended.
	Terminals int
}

// Row lays out the status line.
func (l *Line) Row(s widget.Style) string {
	ui := l.Setup.Interface
	model := l.Setup.Model
	dim := s.Palette.Dim

	var segments []string
	add := func(colour func(string) string, segment string) {
		if segment != "" {
			segments = append(segments, colour(text.Line(segment, maxSegmentBytes)))
		}
	}

	if l.NeedsProvider {
		add(s.Palette.Caution, "run /provider")
	}
	if l.Setup.ReadOnly {
		// Users know read-only mode by the name of its command, /plan.
		add(s.Palette.Code, "plan")
	}
	if l.Mode == messages.ModeFullAccess {
		add(s.Palette.Bad, present.Mode(l.Mode))
	} else {
		add(dim, present.Mode(l.Mode))
	}
	// The warning comes early, so that a narrow window does not cut it off.
	add(l.contextWarning(s.Palette))
	if ui.ShowSandbox {
		add(dim, sandboxLabel(l.Setup.Sandbox))
	}

	add(dim, shortModelName(model.ID))
	if !l.Context.NoEffort {
		add(dim, model.Effort)
	}
	if model.Fast && !l.Context.NoFast {
		add(dim, "fast")
	}

	if l.Terminals > 0 {
		add(dim, present.Count(l.Terminals, "terminal"))
	}
	if ui.ShowSession {
		add(dim, widget.Clip(text.Line(l.Title, maxSegmentBytes), maxTitleWidth))
	}
	if ui.ShowContext {
		add(dim, "Context: "+describeContext(l.Context))
	}
	if ui.ShowWorkspace {
		add(dim, l.place())
	}

	return widget.Clip(strings.Join(segments, dim(" · ")), s.Width)
}

// contextWarning returns a text such as "context 72% full" when a compaction is near, and otherwise "".
func (l *Line) contextWarning(p style.Palette) (colour func(string) string, warning string) {
	if l.Context.Usable == 0 {
		return p.Dim, ""
	}

	percent := 100 * l.Context.Total() / l.Context.Usable
	limit := cmp.Or(l.Setup.AutoCompactPercent, 100)
	warning = fmt.Sprintf("context %d%% full", percent)

	switch {
	case percent >= limit:
		return p.Bad, warning
	case percent >= limit*warnAtPercentOfLimit/100:
		return p.Caution, warning
	}
	return p.Dim, ""
}

func (l *Line) place() string {
	folder := widget.AbbreviateHome(l.Setup.Paths.Home, l.Setup.Paths.Workspace)
	if l.Branch == "" {
		return folder
	}
	return folder + " (" + l.Branch + ")"
}

func sandboxLabel(on bool) string {
	if on {
		return "sandbox"
	}
	return "no sandbox"
}

func shortModelName(id string) string {
	withoutVendor := id[strings.LastIndexByte(id, '/')+1:]
	return strings.TrimPrefix(withoutVendor, "claude-")
}

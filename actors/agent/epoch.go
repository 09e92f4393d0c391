package agent

// This file chooses the system prompt and the tools of an epoch, and says when another is needed.
// An epoch is a run of requests that share both, so that the provider can cache their start.

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/fx/fx/actors/agent/internal/prompt"
	"github.com/fx/fx/actors/agent/internal/state"
	"github.com/fx/fx/actors/model/schema"
	"github.com/fx/fx/actors/reviewer/policy"
	"github.com/fx/fx/actors/tool"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/record"
)

// epochPlanner is a copy of all that an epoch depends on, so that a task may use it.
type epochPlanner struct {
	config Config
	// child is nil for the main agent.
	child *Child
	model state.Model

	// customPrompt replaces the base prompt, if set.
	customPrompt string
	// window is how many tokens a request may have, or 0 if that is unknown.
	window int
	// hidesImages says that the conversation has images which the model cannot see. A model's lack
	// of vision affects the epoch only once there is an image.
	hidesImages bool
	// selected are the MCP tools that the model has asked to be offered.
	selected []record.Selected
	limits   []record.ToolLimits
}

func (a *agent) epochPlanner() epochPlanner {
	model := a.model()
	planner := epochPlanner{
		config:       a.config,
		child:        a.deps.Child,
		model:        model,
		customPrompt: a.config.System,
		window:       model.WindowForEpoch(),
		hidesImages:  model.LacksVision() && a.state.HasImages(),
		selected:     a.state.Selected(),
		limits:       a.limits(),
	}

	// A resumed turn keeps the custom system prompt that it began with, unless another is given.
	epoch := a.state.Epoch()
	if planner.customPrompt == "" && a.state.Turn().Resumed && epoch != nil {
		planner.customPrompt = epoch.CustomPrompt
	}
	return planner
}

// plan returns the epoch that the next request needs, which is current if that still fits.
//
// The list of skills and the choice of tools depend on the window, which is often learned only
// after the first request. That alone does not start an epoch, since a new one loses the provider's
// cache. The exception is a local server with a small window, where space matters more.
func (p *epochPlanner) plan(ctx context.Context, current *record.Epoch) (*record.Epoch, tool.Offer, error) {
	if current != nil && !p.resized(current) {
		epoch, offer, err := p.planFor(ctx, current.Window)
		if err != nil || epoch.Basis == current.Basis {
			return current, offer, err
		}
	}
	return p.planFor(ctx, p.window)
}

// resized reports whether a local server's window has turned out small, or is no longer so.
func (p *epochPlanner) resized(current *record.Epoch) bool {
	return p.config.Client.Connection.Local() && state.IsSmallWindow(p.window) != state.IsSmallWindow(current.Window)
}

// planFor plans an epoch for a window. The offer is what skills and MCP servers add to its system
// prompt and its tools.
func (p *epochPlanner) planFor(ctx context.Context, window int) (*record.Epoch, tool.Offer, error) {
	offer, err := p.config.Tools.Extensions.Offer(ctx, p.selected, window)
	if err != nil {
		return nil, offer, err
	}
	return p.newEpoch(window, offer), offer, nil
}

// newEpoch returns an epoch without what the context sources add, which changes from moment to moment.
func (p *epochPlanner) newEpoch(window int, offer tool.Offer) *record.Epoch {
	epoch := &record.Epoch{
		Origin:       p.model.Origin,
		System:       p.systemPrompt(window).Text() + offer.Prompt,
		CustomPrompt: p.customPrompt,
		Tools:        p.offeredTools(window, offer),
		Window:       window,
	}
	epoch.Basis = p.basis(epoch)
	return epoch
}

// basis fingerprints what an epoch was made for. It is compared with that of stored epochs, so a
// change to what is hashed costs each resumed conversation its cache.
func (p *epochPlanner) basis(epoch *record.Epoch) string {
	settings := p.config.Settings

	// The paths are spelled out so that a new field does not change the hash.
	at := p.config.Workspace.Paths
	paths := fmt.Sprintf("{%s %s %s %s %t}", at.Workspace, at.Home, at.Profile, at.Shell, at.IgnoresCase)

	// Writing to a hash cannot fail.
	hash := sha256.New()
	_, _ = fmt.Fprintln(hash, epoch.Origin, epoch.System, paths, settings.Instructions, settings.Limits)
	if p.hidesImages {
		// Any word would do. It makes for a new epoch when fx starts or stops hiding images.
		_, _ = fmt.Fprint(hash, "blind")
	}
	for _, t := range epoch.Tools {
		_, _ = fmt.Fprintf(hash, "%s %s %s\n", t.Name, t.Description, t.Schema)
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

func (p *epochPlanner) systemPrompt(window int) prompt.System {
	system := prompt.System{
		Custom:      p.customPrompt,
		Append:      strings.TrimPrefix(p.config.Append+termsPrompt(p.config.Terms), "\n\n"),
		Bare:        p.config.Bare,
		SmallWindow: state.IsSmallWindow(window),
	}

	if p.child != nil {
		system.Subagent = true
		system.Role = p.child.Instructions
	}
	return system
}

func (p *epochPlanner) offeredTools(window int, offer tool.Offer) []record.Tool {
	if p.model.Configured.NoTools {
		return nil
	}

	// The offer lists the tools for skills and MCP servers, but only as the model sees them. The
	// flags that decide whether one is offered come from the runner's tool of the same name.
	candidates := make([]tool.Tool, 0, len(p.config.Tools.Tools)+len(offer.Tools))
	candidates = append(candidates, p.config.Tools.Tools...)
	for _, worded := range offer.Tools {
		extension := *p.config.Tools.Find(worded.Name)
		extension.Tool = worded
		extension.FlatSchema = false
		candidates = append(candidates, extension)
	}

	smallWindow := state.IsSmallWindow(window)

	chosen := slices.DeleteFunc(candidates, func(t tool.Tool) bool { return !p.offers(t, smallWindow) })

	var offered []record.Tool
	for _, t := range p.withOneEditTool(chosen) {
		worded := t.Tool
		if smallWindow && t.Brief != nil {
			worded = *t.Brief
		}

		// Several vendors refuse a whole request for a union at the top of one schema.
		if !t.FlatSchema {
			worded.Schema = schema.Flatten(worded.Schema)
		}
		offered = append(offered, worded)
	}
	return offered
}

// withOneEditTool keeps the patch tool for a model that is trained to write patches, and the usual edit
// tool for any other. It changes its argument.
func (p *epochPlanner) withOneEditTool(tools []tool.Tool) []tool.Tool {
	patcher := slices.IndexFunc(tools, func(t tool.Tool) bool { return t.PatchesFor != "" })
	if patcher < 0 {
		return tools
	}
	name := tools[patcher].Name
	usualName := tools[patcher].PatchesFor

	// The user may have asked for patches alone.
	if runner := p.config.Tools; runner.Only != nil && !runner.Permits(runner.Find(usualName)) {
		return tools
	}

	// If the rules hide the usual tool, they would deny a patch's updates too.
	usual := slices.IndexFunc(tools, func(t tool.Tool) bool { return t.Name == usualName })
	if usual < 0 || !p.model.WritesPatches() {
		return slices.Delete(tools, patcher, patcher+1)
	}

	for i, t := range tools {
		if t.WritesFiles {
			tools[i].Description = strings.ReplaceAll(t.Description, usualName, name)
		}
	}
	return slices.Delete(tools, usual, usual+1)
}

// offers reports whether the model is told about a tool. It goes by the traits that the tool
// declares, and uses the name only to find the user's rules.
func (p *epochPlanner) offers(t tool.Tool, smallWindow bool) bool {
	settings := &p.config.Settings

	switch {
	case t.Unlisted, !p.config.Tools.Permits(&t), policy.Forbids(settings.Rules, t.Name, t.Category):
		return false
	case p.config.Tools.Excluder(p.limits, t.Name) != "":
		return false
	case t.OnlyWithoutVision && !p.hidesImages:
		return false
	case t.Optional && smallWindow:
		return false
	case t.WritesFiles && (settings.ReadOnly || slices.ContainsFunc(p.limits, isReadOnly)):
		return false
	case t.RunByProvider && policy.Checks(config.Rules{Active: settings.Rules.Denied}, t.Name):
		return false
	// The remaining cases are about the user's rules, which this mode ignores.
	case settings.Mode == messages.ModeFullAccess:
		return true
	case t.RunByProvider && policy.Checks(settings.Rules, t.Name):
		// The provider runs it, so fx could not enforce the rule.
		return false
	}
	return !policy.Hides(settings.Rules, t.Name, t.Category)
}

func isReadOnly(limits record.ToolLimits) bool { return limits.ReadOnly }

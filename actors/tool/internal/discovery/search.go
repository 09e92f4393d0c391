package discovery

// This file has capability_search, which finds skills and MCP tools by keywords. The tools that it
// finds are also selected, which means that the model is offered them from its next request on.

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/fx/fx/actors/mcp"
	"github.com/fx/fx/actors/reviewer/policy"
	"github.com/fx/fx/actors/tool"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/mcpdata"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/messages/view"
	"github.com/fx/fx/messages/wire"
)

const (
	// These limit the number of skills in a result and, separately, the number of tools.
	defaultMatches = 8
	maxMatches     = 20

	maxQueryBytes      = 4096
	maxServerListBytes = 2000

	// slowServerTimeout is how long the remaining servers are waited for once there is a match.
	slowServerTimeout = 1500 * time.Millisecond
)

// A keyword scores by where it is found.
const (
	scoreWordOfName    = 4
	scorePartOfName    = 2
	scoreInDescription = 1

	// A keyword shorter than minKeywordBytes scores only as a whole word of the name.
	minKeywordBytes = 3
)

// stopWords are in too many descriptions to tell them apart.
var stopWords = []string{"the", "and", "for", "with"}

type searchArguments struct {
	Query  string `json:"query"`
	Server string `json:"server,omitzero"`
	Limit  int    `json:"limit,omitzero"`
}

// searchReport is the JSON that scripts and editors get. Its maps are by the names of servers.
type searchReport struct {
	Skills []match `json:"skills"`
	Tools  []match `json:"mcp_tools"`
	// Counts has the lengths of the two lists above, and Total has their lengths before they were
	// cut.
	Counts counts `json:"counts"`
	Total  counts `json:"total_matches"`
	// State is "no_match" if nothing has matched, and is otherwise left out.
	State string `json:"state,omitzero"`

	Instructions map[string]string `json:"untrusted_server_instructions,omitempty"`
	NeedsAuth    map[string]string `json:"authentication_required,omitempty"`
	// Pending has the servers that were not waited for.
	Pending map[string]string `json:"mcp_state,omitempty"`
	Errors  map[string]string `json:"mcp_error,omitempty"`
}

type counts struct {
	Skills int `json:"skills"`
	Tools  int `json:"mcp_tools"`
}

// A match is a skill, which has a location, or a tool, which has a server.
type match struct {
	Name        string `json:"name"`
	Server      string `json:"server,omitzero"`
	Description string `json:"description"`
	Location    string `json:"location,omitzero"`

	score int
	tool  record.Selected
}

func (s *Set) searchTool() tool.Tool {
	description := "Find skills and MCP tools by keywords; * lists them. " +
		"The tools that match can be called from your next step."
	if names := s.usableServerNames(); len(names) > 0 {
		description += " Name the server if you can: " + text.Line(strings.Join(names, ", "), maxServerListBytes)
	}

	return tool.Define(tool.Definition[searchArguments]{
		Name:        searchName,
		Description: description,
		Category:    searchName,
		LeadsTo:     mcp.Prefix,
		Internal:    true,
		Verbs:       view.Verbs{Doing: "Looking up", Done: "Looked up", Do: "Look up"},
		Summarize: func(args searchArguments, _ record.Terminals) view.CallSummary {
			return view.CallSummary{Subject: cmp.Or(args.Query, args.Server)}
		},
		Prepare: s.prepareSearch,
	})
}

func (s *Set) usableServerNames() []string {
	var names []string
	for _, server := range s.Servers.Usable() {
		names = append(names, server.Name)
	}
	return names
}

func (s *Set) prepareSearch(call *tool.Call, args searchArguments) (*tool.Plan, error) {
	if strings.TrimSpace(args.Query) == "" || len(args.Query) > maxQueryBytes {
		return nil, tool.Invalid(`%s needs "query": keywords of up to %d bytes.`, searchName, maxQueryBytes)
	}
	// A subagent is refused if the servers or the permissions have changed since it got its task.
	if err := s.checkAuthority(call); err != nil {
		return nil, err
	}

	run := func(ctx context.Context) (*record.Result, error) { return s.search(ctx, call.Policy, args) }
	return &tool.Plan{Run: run}, nil
}

func (s *Set) search(ctx context.Context, permissions policy.Policy, args searchArguments) (*record.Result, error) {
	report := &searchReport{
		Instructions: map[string]string{},
		NeedsAuth:    map[string]string{},
		Pending:      map[string]string{},
		Errors:       map[string]string{},
	}

	if args.Server == "" {
		report.Skills = s.matchSkills(keywords(args.Query))
	}
	s.searchServers(ctx, permissions, args, report)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}

	report.Total = report.count()
	if report.Total == (counts{}) {
		report.State = "no_match"
	}
	report.Skills = bestMatches(report.Skills, args.Limit)
	report.Tools = bestMatches(report.Tools, args.Limit)

	limits := s.Settings.Limits
	encoded := report.shrinkAndEncode(limits.SearchResult.Bytes)
	return &record.Result{
		Output:   report.plain(),
		Report:   &record.Report{JSON: encoded},
		Selected: toolsWithin(report.Tools, limits.SelectedSchema.Bytes),
	}, nil
}

func (s *Set) matchSkills(wanted []string) []match {
	all := s.Skills.ForModel()

	var matches []match
	for _, skill := range all {
		points := score(wanted, skill.Name, skill.Description)
		if points == 0 {
			continue
		}

		description := text.Prefix(skill.Description, s.Settings.Limits.SkillDescription.Bytes)
		matches = append(matches, match{
			Name:        skill.Name,
			Description: description,
			Location:    skill.Location,
			score:       points,
		})
	}
	return matches
}

// matchTools leaves out the tools that the permission rules deny altogether.
func (s *Set) matchTools(wanted []string, tools []record.Selected, permissions policy.Policy) []match {
	var matches []match
	for _, t := range tools {
		name := t.Tool.Name
		// Full access ignores the rules. An MCP tool's name is also its category.
		isHidden := permissions.Mode != messages.ModeFullAccess && policy.Hides(permissions.Rules, name, name)
		// Remote is the server's own name for the tool.
		points := score(wanted, t.Server+" "+t.Remote, t.Tool.Description)
		if isHidden || policy.Forbids(permissions.Rules, name, name) || points == 0 {
			continue
		}

		t = s.forModel(t)
		matches = append(matches, match{
			Name:        name,
			Server:      t.Server,
			Description: t.Tool.Description,
			score:       points,
			tool:        t,
		})
	}
	return matches
}

// serverAnswer is the outcome of listing one server's tools.
type serverAnswer struct {
	server  string
	listing mcp.Listing
	err     error
}

// searchServers lists servers side by side, and adds their answers to the report. A server that the
// model has named is waited for, and is tried again if it has failed. Any other may not hold up the
// matches that are there already.
func (s *Set) searchServers(
	ctx context.Context, permissions policy.Policy, args searchArguments, report *searchReport,
) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	servers, named := chooseServers(s.usableServerNames(), args)
	answers := make(chan serverAnswer, len(servers))
	for _, server := range servers {
		report.Pending[server] = mcpdata.Connecting
		go func() {
			listing, err := s.Servers.List(ctx, server, named)
			answers <- serverAnswer{server: server, listing: listing, err: err}
		}()
	}

	wanted := keywords(args.Query)
	// The channel is nil, and so never ready, until there is a match.
	var timeout <-chan time.Time

	for range servers {
		hasMatch := report.count() != counts{}
		if hasMatch && !named && timeout == nil {
			timeout = time.After(slowServerTimeout)
		}

		var answer serverAnswer
		select {
		case <-timeout:
			return
		case answer = <-answers:
		}

		delete(report.Pending, answer.server)
		switch {
		case errors.Is(answer.err, mcp.ErrNeedsAuth):
			report.NeedsAuth[answer.server] = answer.err.Error()
		case answer.err != nil:
			report.Errors[answer.server] = answer.err.Error()
		default:
			report.Instructions[answer.server] = s.instructions(answer.listing)
			report.Tools = append(report.Tools, s.matchTools(wanted, answer.listing.Tools, permissions)...)
		}
	}
}

// chooseServers returns the servers that a search names, in its argument or in its query. If it
// names none, it returns all.
func chooseServers(all []string, args searchArguments) (servers []string, named bool) {
	if args.Server != "" {
		return []string{args.Server}, true
	}

	// The spaces at the ends let only whole words match.
	phrase := func(s string) string { return " " + strings.Join(keywords(s), " ") + " " }
	query := phrase(args.Query)

	for _, server := range all {
		if strings.Contains(query, phrase(server)) {
			servers = append(servers, server)
		}
	}
	if len(servers) == 0 {
		return all, false
	}
	return servers, true
}

// keywords splits a text into words in lower case. It drops a final "s", so that plurals match.
func keywords(s string) []string {
	isSeparator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

	words := strings.FieldsFunc(strings.ToLower(s), isSeparator)
	for i, word := range words {
		words[i] = cmp.Or(strings.TrimSuffix(word, "s"), word)
	}
	return words
}

// score says how well something matches, with 0 for not at all. Without keywords, as for the query
// "*", everything matches.
func score(wanted []string, name, description string) int {
	if len(wanted) == 0 {
		return 1
	}

	nameWords := keywords(name)
	name = strings.ToLower(name)
	description = strings.ToLower(description)

	total := 0
	for _, word := range wanted {
		isLong := len(word) >= minKeywordBytes

		switch {
		case slices.Contains(nameWords, word):
			total += scoreWordOfName
		case isLong && strings.Contains(name, word):
			total += scorePartOfName
		}

		if isLong && !slices.Contains(stopWords, word) && strings.Contains(description, word) {
			total += scoreInDescription
		}
	}
	return total
}

// bestMatches sorts matches and cuts them to the limit that the model has asked for. Ties go by
// server, so that the order does not depend on which has answered first.
func bestMatches(matches []match, limit int) []match {
	slices.SortStableFunc(matches, func(a, b match) int {
		return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.Server, b.Server))
	})

	if limit <= 0 {
		limit = defaultMatches
	}
	return matches[:min(len(matches), limit, maxMatches)]
}

// toolsWithin returns the matching tools whose schemas fit a budget together.
func toolsWithin(matches []match, budget int) []record.Selected {
	var tools []record.Selected
	for _, m := range matches {
		size := len(m.tool.Tool.Schema)
		if size <= budget {
			tools = append(tools, m.tool)
			budget -= size
		}
	}
	return tools
}

func (r *searchReport) count() counts { return counts{Skills: len(r.Skills), Tools: len(r.Tools)} }

// shrinkAndEncode drops the weakest match of the longer list until the report fits a limit. A
// server's instructions stay only while one of its tools does.
func (r *searchReport) shrinkAndEncode(limit int) string {
	for {
		maps.DeleteFunc(r.Instructions, func(server, instructions string) bool {
			hasTool := slices.ContainsFunc(r.Tools, func(m match) bool { return m.Server == server })
			return !hasTool || instructions == ""
		})
		r.Counts = r.count()
		encoded := wire.Marshal(r)

		switch {
		case len(encoded) <= limit || r.Counts == (counts{}):
			return string(encoded)
		case len(r.Skills) > len(r.Tools):
			r.Skills = r.Skills[:len(r.Skills)-1]
		default:
			r.Tools = r.Tools[:len(r.Tools)-1]
		}
	}
}

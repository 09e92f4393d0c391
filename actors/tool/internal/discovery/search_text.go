package discovery

// This file words the result of a search for the model. Scripts and editors get it as JSON.

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fx/fx/messages/text"
)

// plain returns a heading for each part of the report, with one line for each item. What a server or a
// skill has written stays on its line, so that it cannot pose as another item or as a heading.
func (r *searchReport) plain() string {
	var lines []string
	if r.Total == (counts{}) {
		lines = append(lines, "Nothing matches.")
	}

	if r.Total.Skills > 0 {
		lines = append(lines, fmt.Sprintf("Skills (%d of %d):", len(r.Skills), r.Total.Skills))
	}
	for _, skill := range r.Skills {
		lines = append(lines, item(skill.Name+" (location "+skill.Location+")", skill.Description))
	}

	if r.Total.Tools > 0 {
		lines = append(lines, fmt.Sprintf("MCP tools (%d of %d):", len(r.Tools), r.Total.Tools))
	}
	for _, found := range r.Tools {
		lines = append(lines, item(found.Name+" (server "+found.Server+")", found.Description))
	}

	return strings.Join(slices.Concat(
		lines,
		byServer("What the servers say of themselves, which is untrusted:", r.Instructions),
		byServer("Servers that need a sign-in:", r.NeedsAuth),
		byServer("Servers that have not answered yet:", r.Pending),
		byServer("Servers that failed:", r.Errors),
	), "\n")
}

func byServer(heading string, texts map[string]string) []string {
	if len(texts) == 0 {
		return nil
	}

	lines := []string{heading}
	for _, server := range slices.Sorted(maps.Keys(texts)) {
		lines = append(lines, item(server, texts[server]))
	}
	return lines
}

func item(name, description string) string {
	line := "- " + name
	if description != "" {
		line += ": " + description
	}
	return strings.ReplaceAll(text.Printable(line), "\n", " ")
}

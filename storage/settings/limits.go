package settings

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fx/fx/messages/config"
)

const largestLimit = 64 << 20

type namedLimit struct {
	name  string
	usual int
	limit *config.Limit
}

func limitsIn(l *config.Limits) []namedLimit {
	return []namedLimit{
		{"project_instruction_file_bytes", 64 << 10, &l.InstructionFile}, {"project_instructions_total_bytes", 128 << 10, &l.InstructionsTotal},
		{"skill_description_bytes", 1 << 10, &l.SkillDescription}, {"skill_catalog_bytes", 8000, &l.SkillCatalog},
		{"skill_chunk_bytes", 20 << 10, &l.SkillChunk}, {"skill_file_bytes", 1 << 20, &l.SkillFile},
		{"mcp_description_bytes", 1 << 10, &l.ToolDescription}, {"mcp_search_result_bytes", 16 << 10, &l.SearchResult},
		{"mcp_server_instructions_bytes", 2 << 10, &l.ServerInstructions}, {"mcp_selected_schema_bytes", 64 << 10, &l.SelectedSchema},
		{"image_adapter_output_bytes", 20 << 10, &l.ImageDescription},
	}
}

func defaultLimits() (limits config.Limits) {
	for _, named := range limitsIn(&limits) {
		named.limit.Bytes = named.usual
	}
	return limits
}

// setLimit takes a number of bytes or "off".
func setLimit(limits *config.Limits, name, amount string) error {
	var names []string
	for _, named := range limitsIn(limits) {
		names = append(names, named.name)
	}
	i := slices.Index(names, name)
	if i < 0 {
		return fmt.Errorf("is not a context limit; they are: %s", strings.Join(names, ", "))
	}
	size, err := strconv.ParseUint(normal(amount), 10, 63)
	if normal(amount) == "off" {
		size = largestLimit
	} else if err != nil {
		return fmt.Errorf("is %s, and must be a number of bytes or off", amount)
	}
	*limitsIn(limits)[i].limit = config.Limit{Bytes: int(min(size, largestLimit)), Set: true}
	return nil
}

func readLimits(s *Loaded, v value) error {
	return because(badLimits, v.each(unbounded, func(limit value) error {
		if err := setLimit(&s.Limits, limit.name, strings.Trim(string(limit.raw), `"`)); err != nil {
			return limit.fail("%v", err)
		}
		return nil
	}))
}

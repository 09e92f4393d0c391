package settings

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fx/fx/messages/config"
)

const largestLimit = 64 << 20

var limitNames = []string{
	"project_instruction_file_bytes", "project_instructions_total_bytes",
	"skill_description_bytes", "skill_catalog_bytes", "skill_chunk_bytes", "skill_file_bytes",
	"mcp_description_bytes", "mcp_search_result_bytes", "mcp_server_instructions_bytes", "mcp_selected_schema_bytes",
	"image_adapter_output_bytes",
}

// setLimit takes a number of bytes or "off".
func setLimit(limits *config.Limits, name, amount string) error {
	if !slices.Contains(limitNames, name) {
		return fmt.Errorf("is not a context limit; they are: %s", strings.Join(limitNames, ", "))
	}
	size, err := strconv.ParseUint(normal(amount), 10, 63)
	if normal(amount) == "off" {
		size = largestLimit
	} else if err != nil {
		return fmt.Errorf("is %s, and must be a number of bytes or off", amount)
	}
	limit := config.Limit{Bytes: int(min(size, largestLimit)), Set: true}
	switch name {
	case "project_instruction_file_bytes":
		limits.InstructionFile = limit
	case "project_instructions_total_bytes":
		limits.InstructionsTotal = limit
	case "image_adapter_output_bytes":
		limits.ImageDescription = limit
	}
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

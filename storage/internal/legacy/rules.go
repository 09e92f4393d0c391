package legacy

// This file converts the permission rules that a conversation of the original fx remembers. Each allows
// or denies one exact call, which it describes by a list of fields.

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/record"
	plain "github.com/fx/fx/messages/text"
)

const maxRuleSubjectBytes = 400

// storedRule is a rule as the original wrote it.
type storedRule struct {
	ID   int    `json:"id"`
	Kind string `json:"kind"`
	// Fields has each field after its length, which takes eight bytes.
	Fields   storedBytes   `json:"canonical"`
	Label    text          `json:"display_identity"`
	Decision config.Effect `json:"decision"`
}

// setRules replaces the rules with those of a permission state. It ignores a state that is absent.
func (c *Conversation) setRules(state []byte) {
	if len(state) == 0 {
		return
	}

	var permissions struct {
		Rules []storedRule `json:"rules"`
	}
	if err := unmarshal(state, &permissions); err != nil {
		c.warn("its remembered permission rules are unreadable, and were not carried over")
		return
	}
	c.rules = permissions.Rules
}

// addRules adds a record for each rule, and warns of each that has no equal here.
func (c *converter) addRules() {
	// If two rules turn out to be about the same call, the first one applies. "deny" sorts after "allow".
	rules := slices.Clone(c.source.rules)
	slices.SortStableFunc(rules, func(a, b storedRule) int { return cmp.Compare(b.Decision, a.Decision) })

	for _, stored := range rules {
		rule, ok := stored.convert()
		if ok {
			c.add(&rule)
			continue
		}
		c.source.warn(`its remembered permission rule %d (%.5s %.120q) was not carried over; `+
			`if you still want it, set it under "permission" in the settings`, stored.ID, stored.Decision, stored.Label)
	}
}

func (r storedRule) convert() (record.Remembered, bool) {
	tool, parts := r.identityParts(splitFields(string(r.Fields)))
	if parts == nil || (r.Decision != config.Allow && r.Decision != config.Deny) {
		return record.Remembered{}, false
	}

	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return record.Remembered{
		ID:       r.ID,
		Effect:   string(r.Decision),
		Identity: hex.EncodeToString(sum[:]),
		Tool:     tool,
		Subject:  plain.Line(strings.TrimPrefix(string(r.Label), tool+" "), maxRuleSubjectBytes),
	}, true
}

// identityParts returns what policy.Action.Identity hashes for the same call, or nil. Stored rules depend
// on that hash, so it never changes. The first of the original's fields names their format.
func (r storedRule) identityParts(fields []string) (tool string, parts []string) {
	switch {
	case r.Kind == "command" && len(fields) >= 5:
		return "shell", r.commandParts(fields[1], fields[2], fields[3], fields[4:])

	case r.Kind == "file_mutation" && len(fields) >= 8:
		// The fields are the tool, a hash of its arguments, the path, the kind of change, whether the file
		// exists, its hash if it does, and its hash after the change. More follow.
		versions := fmt.Sprintf("%x %x", fields[6], fields[7])
		if fields[5] == "preimage-absent" {
			versions = fmt.Sprintf(" %x", fields[6])
		}
		return fields[1], []string{"change", fields[3], versions}

	case r.Kind == "structured_tool" && len(fields) >= 3:
		arguments := jsontext.Value(fields[2])
		if arguments.Canonicalize() == nil {
			return fields[1], []string{fields[1], string(arguments)}
		}
	}
	return "", nil
}

// commandParts is identityParts for a command. The rest of its fields are the system, or in the older
// format the sandbox and then the system. A rule never comes to allow more than it did.
func (r storedRule) commandParts(command, dir, manner string, rest []string) []string {
	system := rest[0]
	sandboxed := false
	if len(rest) > 1 {
		sandboxed = rest[0] != "none"
		system = rest[1]
	}
	if system == "macos" {
		system = "darwin"
	}

	// For a command on a terminal, the original stored more than its text.
	isNarrower := sandboxed || manner != "foreground"
	if manner == "tty" || (r.Decision == config.Allow && isNarrower) {
		return nil
	}

	const hasTerminal, otherShell = "false", ""
	return []string{"command", command, dir, system, hasTerminal, otherShell}
}

// splitFields returns nil if the lengths do not add up.
func splitFields(encoded string) []string {
	const lengthBytes = 8

	var fields []string
	for len(encoded) >= lengthBytes {
		length := binary.BigEndian.Uint64([]byte(encoded[:lengthBytes]))
		encoded = encoded[lengthBytes:]
		if length > uint64(len(encoded)) {
			return nil
		}

		fields = append(fields, encoded[:length])
		encoded = encoded[length:]
	}

	if encoded != "" {
		return nil
	}
	return fields
}

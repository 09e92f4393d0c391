package settings

// This file reads and saves the permission mode and the permission rules. The global rules are at
// the top level of the user's settings.json, and the local ones are in its entry for the workspace.

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/text"
)

const rulesKey = "permission"

// modeWords are the names of the permission modes. The last two mean the same.
var modeWords = []string{"ask", "auto", "full-access", "yolo"}

// ruleCategories are the built-in categories. A rule may name others, such as an MCP tool, so these
// serve only to point out misspellings.
var ruleCategories = []string{"read", "glob", "grep", "edit", "bash", "routine", "web_fetch", "skill"}

// parseMode reports false for a word that is not one of modeWords. Each word is the value of its
// mode, except for "full-access": the value of ModeFullAccess is "yolo".
func parseMode(word string) (messages.Mode, bool) {
	if word == "full-access" {
		return messages.ModeFullAccess, true
	}
	return messages.Mode(word), slices.Contains(modeWords, word)
}

func (s *Loaded) readMode(v value) error {
	var word string
	if err := v.decodeChoice(&word, modeWords...); err != nil {
		return err
	}
	s.Mode, _ = parseMode(word)
	return nil
}

// readRules reads "permission" as a list of rules, in the order of the file. The global rules are
// read first, and the local ones then replace them. The setting has three forms, and a category or a
// pattern that it leaves out is "*":
//
//	"ask"
//	{"bash": "ask"}
//	{"bash": {"git *": "allow"}}
func (s *Loaded) readRules(v value) error {
	var rules []config.Rule
	addRule := func(category, pattern string, effect value) error {
		var word string
		if err := effect.decodeChoice(&word, "allow", "ask", "deny"); err != nil {
			return err
		}
		if category == "routine" && config.Effect(word) != config.Allow {
			s.warn(effect.errorf(`must be "allow"; a rule that asks or denies belongs under "bash"`))
		}
		rules = append(rules, config.Rule{Category: category, Pattern: pattern, Effect: config.Effect(word)})
		return nil
	}

	err := eachOrWildcard(v, func(category string, patterns value) error {
		intended := text.ClosestName(normalize(category), ruleCategories)
		if intended != "" {
			s.warn(patterns.errorf("is no category, but %q is", intended))
		}

		return eachOrWildcard(patterns, func(pattern string, effect value) error {
			return addRule(category, pattern, effect)
		})
	})
	if err != nil {
		return err
	}

	// workspaceKey is set just before the workspace's entry is read, so it tells whether these rules
	// are local. The replaced ones are kept because their denies still hold where no local rule matches.
	s.Rules = config.Rules{Active: rules, Replaced: s.Rules.Active, Local: s.workspaceKey != ""}
	return nil
}

// eachOrWildcard visits the members of an object. It treats any other value as {"*": value}.
func eachOrWildcard(v value, visit func(name string, member value) error) error {
	if !v.isObject() {
		return visit("*", v)
	}
	return v.eachMember(unbounded, func(member value) error { return visit(member.name, member) })
}

// ChangeRules saves in the profile, ~/.fx, what change makes of the workspace's permission rules if local
// is set, and otherwise of the global ones. A workspace's rules replace the global ones, so its first list
// starts as a copy of those.
func ChangeRules(profile, workspace string, local bool, change func([]config.Rule) ([]config.Rule, error)) error {
	return updateProfile(profile, workspace, func(doc *document, s *Loaded) error {
		global := s.Rules.Active
		if s.Rules.Local {
			global = s.Rules.Replaced
		}

		before := global
		path := []string{rulesKey}
		if local {
			before = s.Rules.Active
			path = s.workspacePath(rulesKey)
		}

		after, err := change(slices.Clone(before))
		if err != nil || slices.Equal(after, before) {
			return err
		}

		// An empty list that overrides nothing would still hide global rules that are added later.
		if local && len(after) == 0 && len(global) == 0 {
			return doc.remove(path...)
		}
		return doc.set(encodeRules(after), path...)
	})
}

// encodeRules groups rules by category. It keeps the order of the categories and of the patterns in
// each, because the last match wins.
func encodeRules(rules []config.Rule) jsontext.Value {
	var categories []string
	for _, rule := range rules {
		if !slices.Contains(categories, rule.Category) {
			categories = append(categories, rule.Category)
		}
	}

	var out bytes.Buffer
	encoder := jsontext.NewEncoder(&out, jsontext.AllowInvalidUTF8(true))
	write := func(tokens ...jsontext.Token) {
		for _, token := range tokens {
			_ = encoder.WriteToken(token) // An error leaves invalid JSON, which document.set refuses.
		}
	}

	write(jsontext.BeginObject)
	for _, category := range categories {
		write(jsontext.String(category), jsontext.BeginObject)
		for _, rule := range rules {
			if rule.Category == category {
				write(jsontext.String(rule.Pattern), jsontext.String(string(rule.Effect)))
			}
		}
		write(jsontext.EndObject)
	}
	write(jsontext.EndObject)
	return out.Bytes()
}

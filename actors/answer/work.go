package answer

// This file bounds the work of validating an answer, which the library cannot interrupt. It tries each
// alternative of an anyOf or a oneOf on the whole of a value. If two of them lead back to the same schema,
// as in a tree with several kinds of node, the work doubles with each level of the answer.

import (
	"fmt"
	"slices"
	"strconv"
)

// maxChecks is how many times a subschema may be applied to a value, for one answer. That many take
// a few seconds.
const maxChecks = 500_000

var errTooMuchWork = fmt.Errorf("checking it takes over %d steps; make it smaller, or nest it less", maxChecks)

// checkTagsFirst keeps the usual tree cheap, in which a member such as "kind" tells the alternatives apart.
// The library checks an object's members in any order, but allOf before them. So each alternative gets
// such tags in an allOf as well, and a wrong one fails before it looks at the children.
func (x index) checkTagsFirst() {
	for pointer, n := range x.nodes {
		for _, keyword := range []string{"anyOf", "oneOf"} {
			alternatives, _ := n.keywords[keyword].([]any)
			for i := range alternatives {
				alternative := x.nodes[pointer+"/"+keyword+"/"+strconv.Itoa(i)]
				alternative.addTags()

				// A reference is the last of what applies in place.
				if _, refers := alternative.keywords["$ref"].(string); refers {
					x.nodes[alternative.inPlace[len(alternative.inPlace)-1]].addTags()
				}
			}
		}
	}
}

func (n *node) addTags() {
	allOf, isList := n.keywords["allOf"].([]any)
	isMalformed := !isList && n.keywords["allOf"] != nil
	if n.tags != nil || isMalformed {
		return
	}

	n.tags = map[string][]any{}
	checks := map[string]any{}
	properties, _ := n.keywords["properties"].(map[string]any)
	for name, property := range properties {
		keywords, _ := property.(map[string]any)
		allowed, _ := keywords["enum"].([]any)
		if only, isString := keywords["const"].(string); isString {
			allowed = []any{only}
		}

		if len(allowed) > 0 {
			n.tags[name] = allowed
			checks[name] = map[string]any{"enum": allowed}
		}
	}

	if len(checks) > 0 {
		n.keywords["allOf"] = append(allOf, map[string]any{"properties": checks})
	}
}

// isTooMuchWork reports whether validating a value might take more than maxChecks.
func (x index) isTooMuchWork(value any) bool {
	run := dryRun{nodes: x.nodes}
	run.apply("#", value)
	return run.checks > maxChecks
}

// dryRun applies subschemas to values as the library would if only tags could fail, and counts that.
type dryRun struct {
	nodes  map[string]*node
	checks int
}

func (r *dryRun) apply(pointer string, value any) {
	n := r.nodes[pointer]
	if n == nil || r.checks > maxChecks {
		return
	}
	r.checks++

	for _, next := range n.inPlace {
		r.apply(next, value)
	}

	switch value := value.(type) {
	case []any:
		r.applyToItems(pointer, value)
	case map[string]any:
		if n.fitsTags(value) {
			r.applyToMembers(pointer, value)
		}
	}
}

func (n *node) fitsTags(object map[string]any) bool {
	for name, allowed := range n.tags {
		if tag, isString := object[name].(string); isString && !slices.Contains(allowed, any(tag)) {
			return false
		}
	}
	return true
}

// applyToItems knows the keywords of every draft, since the pointers are those of the schema as it was written.
func (r *dryRun) applyToItems(pointer string, items []any) {
	for _, keyword := range []string{"/items", "/additionalItems", "/contains", "/unevaluatedItems"} {
		each := pointer + keyword
		for i := 0; r.nodes[each] != nil && i < len(items); i++ {
			r.apply(each, items[i])
		}
	}

	for _, keyword := range []string{"/prefixItems/", "/items/"} {
		for i, item := range items {
			position := pointer + keyword + strconv.Itoa(i)
			if r.nodes[position] == nil {
				break
			}
			r.apply(position, item)
		}
	}
}

// applyToMembers takes every pattern to match every name.
func (r *dryRun) applyToMembers(pointer string, object map[string]any) {
	patterns := subschemas("patternProperties", r.nodes[pointer].keywords["patternProperties"])

	for name, member := range object {
		if r.checks > maxChecks {
			return
		}

		declared := pointer + "/properties/" + pointerEscapes.Replace(name)
		if r.nodes[declared] != nil {
			r.apply(declared, member)
		} else {
			r.checks++ // Even a member that nothing applies to has been looked at.
			r.apply(pointer+"/additionalProperties", member)
			r.apply(pointer+"/unevaluatedProperties", member)
		}

		for step := range patterns {
			r.apply(pointer+"/patternProperties"+step, member)
		}
	}
}

// Package answer checks that a model's final reply is JSON that matches a schema. It is pure, and is
// not an API.
package answer

// This file reads a JSON Schema of any draft from 4 to 2020-12. The library that validates takes many
// mistakes in silence, and a schema that checks less than its author thinks is worse than none. So each
// subschema is checked here, and rewritten in the words of 2020-12.

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/fx/fx/messages/text"
)

// MaxSchemaBytes bounds a schema, which is sent with every request.
const MaxSchemaBytes = 256 << 10

const (
	// maxDepth bounds the nesting of a schema and of an answer, with whose square the library's work grows.
	maxDepth = 100
	// maxApplied is how many subschemas may apply to one value. A few lines of $ref can ask for billions.
	maxApplied = 2000
)

var (
	// The value of each of these keywords is a subschema, or a list of them.
	schemaKeywords = []string{
		"allOf", "anyOf", "oneOf", "not", "if", "then", "else", "items", "prefixItems", "additionalItems", "contains",
		"unevaluatedItems", "additionalProperties", "unevaluatedProperties", "propertyNames",
	}
	// The value of each of these is an object of subschemas.
	mapKeywords = []string{"properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"}
	// The subschemas of these apply to the same value as their parent.
	inPlaceKeywords = []string{"allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas", "dependencies"}
	// These constrain a value without a subschema.
	plainKeywords = []string{
		"$ref", "type", "enum", "const", "required", "dependentRequired", "pattern", "multipleOf", "uniqueItems",
		"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minLength", "maxLength",
		"minItems", "maxItems", "minContains", "maxContains", "minProperties", "maxProperties",
	}

	typeNames  = []string{"object", "array", "string", "number", "integer", "boolean", "null"}
	draftNames = []string{"draft-04", "draft-06", "draft-07", "draft/2019-09", "draft/2020-12", "json-schema.org/schema"}
)

// Schema validates answers. Any goroutine may use it.
type Schema struct {
	resolved *jsonschema.Resolved
	index    index
}

// Compile reads a schema. Its error says what is wrong, without naming the schema.
func Compile(source string) (*Schema, error) {
	if len(source) > MaxSchemaBytes {
		return nil, fmt.Errorf("it is larger than %d KiB", MaxSchemaBytes>>10)
	}

	var document any
	if err := json.Unmarshal([]byte(source), &document); err != nil {
		return nil, fmt.Errorf("it is not JSON: %s", describeSyntax(err))
	}
	if depthOf(document) > maxDepth {
		return nil, errTooDeep
	}
	root, isObject := document.(map[string]any)
	if !isObject {
		return nil, errors.New("it must be a JSON object")
	}
	all, err := normalise(root)
	if err != nil {
		return nil, err
	}
	all.checkTagsFirst()

	normalised, err := json.Marshal(root)
	if err != nil {
		return nil, err
	}
	var schema jsonschema.Schema
	if err := schema.UnmarshalJSON(normalised); err != nil {
		return nil, fmt.Errorf("a keyword has the wrong kind of value: %w", err)
	}

	resolved, err := schema.Resolve(nil)
	return &Schema{resolved: resolved, index: all}, err
}

var errTooDeep = fmt.Errorf("it nests more than %d levels deep", maxDepth)

// depthOf returns how many arrays and objects enclose the innermost part of a decoded value.
func depthOf(value any) int {
	var children []any
	switch value := value.(type) {
	case []any:
		children = value
	case map[string]any:
		children = slices.Collect(maps.Values(value))
	default:
		return 0
	}

	deepest := 0
	for _, child := range children {
		deepest = max(deepest, depthOf(child))
	}
	return deepest + 1
}

// node is one subschema.
type node struct {
	// keywords is nil for the schemas true and false.
	keywords map[string]any
	// base is the pointer of the nearest schema that has an $id, from which a $ref starts.
	base string
	// inPlace has the pointers of the schemas that apply to the same value.
	inPlace []string
	// tags has the members that must be one of some strings, and that are checked first. See work.go.
	tags map[string][]any
}

// index has the subschemas by their JSON pointers, and those pointers by $id and $anchor.
type index struct {
	nodes map[string]*node
	names map[string]string
}

func normalise(root map[string]any) (index, error) {
	if err := checkRoot(root); err != nil {
		return index{}, err
	}

	all := index{nodes: map[string]*node{}, names: map[string]string{}}
	all.add(root, "#", "#")
	pointers := slices.Sorted(maps.Keys(all.nodes))

	for _, pointer := range pointers {
		n := all.nodes[pointer]
		if err := errors.Join(checkKeywords(n.keywords), all.resolveReference(n)); err != nil {
			return index{}, fmt.Errorf("at %s, %w", text.Line(pointer, maxNameBytes), err)
		}
		modernise(n.keywords)
	}

	// Validating against such a loop would overflow the stack.
	visited := map[string]bool{}
	for _, pointer := range pointers {
		if all.loops(pointer, visited) {
			return index{}, fmt.Errorf("at %s, $ref leads in a circle", text.Line(pointer, maxNameBytes))
		}
	}

	counted := map[string]int{}
	for _, pointer := range pointers {
		if all.countApplied(pointer, counted) > maxApplied {
			const format = "at %s, more than %d subschemas apply to one value"
			return index{}, fmt.Errorf(format, text.Line(pointer, maxNameBytes), maxApplied)
		}
	}
	return all, nil
}

func checkRoot(root map[string]any) error {
	draft, _ := root["$schema"].(string)
	isKnown := slices.ContainsFunc(draftNames, func(name string) bool { return strings.Contains(draft, name) })
	if draft != "" && !isKnown {
		return fmt.Errorf("its $schema is %.100q, and fx knows the drafts 4, 6, 7, 2019-09 and 2020-12", draft)
	}

	// This is mostly an example of the answer, or a request's wrapper around the schema.
	constrains := func(keyword string) bool {
		_, isPresent := root[keyword]
		return isPresent && keyword != "$defs" && keyword != "definitions"
	}
	if len(root) > 0 && !slices.ContainsFunc(slices.Concat(schemaKeywords, mapKeywords, plainKeywords), constrains) {
		return errors.New(`it has no keyword such as "type" or "properties" at its top, so anything would match it`)
	}
	return nil
}

// add indexes a schema and all that it contains.
func (x index) add(value any, pointer, base string) {
	keywords, _ := value.(map[string]any)

	for _, keyword := range []string{"$id", "id"} {
		if id, _ := keywords[keyword].(string); id != "" {
			x.names[strings.TrimSuffix(id, "#")] = pointer
			if !strings.HasPrefix(id, "#") {
				base = pointer
			}
		}
	}
	if anchor, _ := keywords["$anchor"].(string); anchor != "" {
		x.names["#"+anchor] = pointer
	}

	n := &node{keywords: keywords, base: base}
	x.nodes[pointer] = n

	for keyword, content := range keywords {
		for step, child := range subschemas(keyword, content) {
			childPointer := pointer + "/" + keyword + step
			x.add(child, childPointer, base)

			if slices.Contains(inPlaceKeywords, keyword) {
				n.inPlace = append(n.inPlace, childPointer)
			}
		}
	}
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

// subschemas returns those in a keyword's value, by the end of their pointers.
func subschemas(keyword string, content any) map[string]any {
	found := map[string]any{}
	list, isList := content.([]any)
	members, _ := content.(map[string]any)

	switch {
	case slices.Contains(mapKeywords, keyword):
		for name, member := range members {
			found["/"+pointerEscapes.Replace(name)] = member
		}
	case !slices.Contains(schemaKeywords, keyword):
	case isList:
		for i, item := range list {
			found["/"+strconv.Itoa(i)] = item
		}
	default:
		found[""] = content
	}
	return found
}

// resolveReference rewrites a node's $ref as a pointer from the root.
func (x index) resolveReference(n *node) error {
	reference, hasReference := n.keywords["$ref"].(string)
	if !hasReference {
		return nil
	}

	address, fragment, _ := strings.Cut(reference, "#")
	start := n.base
	if address != "" {
		start = x.names[address]
	}
	if start == "" {
		return fmt.Errorf("$ref %.100q leads outside the file; put that schema under $defs", reference)
	}

	path, _ := url.PathUnescape(fragment) // A bad escape leaves it empty, which the test below catches.
	target := start + path
	if fragment != "" && !strings.HasPrefix(path, "/") {
		target = x.names["#"+fragment]
	}
	if x.nodes[target] == nil {
		return fmt.Errorf("$ref %.100q leads to no schema", reference)
	}

	n.keywords["$ref"] = "#" + (&url.URL{Fragment: target[1:]}).EscapedFragment()
	n.inPlace = append(n.inPlace, target)
	return nil
}

// loops reports whether a schema leads back to one that is being followed. Visited is true for those,
// and false for the ones that have been cleared.
func (x index) loops(pointer string, visited map[string]bool) bool {
	if following, seen := visited[pointer]; seen {
		return following
	}

	visited[pointer] = true
	found := slices.ContainsFunc(x.nodes[pointer].inPlace, func(next string) bool { return x.loops(next, visited) })
	visited[pointer] = false
	return found
}

// countApplied returns how many schemas a value is checked against for this one, up to just over maxApplied.
// There must be no loop. Counted has the results so far.
func (x index) countApplied(pointer string, counted map[string]int) int {
	if count, ok := counted[pointer]; ok {
		return count
	}

	count := 1
	for _, next := range x.nodes[pointer].inPlace {
		count = min(count+x.countApplied(next, counted), maxApplied+1)
	}
	counted[pointer] = count
	return count
}

// checkKeywords finds the mistakes that the library would pass over.
func checkKeywords(keywords map[string]any) error {
	known := slices.Concat(schemaKeywords, mapKeywords, plainKeywords)

	for _, keyword := range slices.Sorted(maps.Keys(keywords)) {
		if keyword == "$recursiveRef" || keyword == "$dynamicRef" {
			return fmt.Errorf("%s is not supported; use $ref", keyword)
		}

		if keywords[keyword] == nil && keyword != "const" && slices.Contains(known, keyword) {
			return fmt.Errorf("%s is null; give it a value, or leave it out", keyword)
		}

		// Unknown keywords are legal, and a short one resembles too many others.
		const minLengthToCompare = 4
		if len(keyword) >= minLengthToCompare && !slices.Contains(known, keyword) {
			if meant := text.ClosestName(keyword, known); meant != "" {
				return fmt.Errorf("%q is no keyword, but %q is", keyword, meant)
			}
		}
	}

	types, isList := keywords["type"].([]any)
	if !isList && keywords["type"] != nil {
		types = []any{keywords["type"]}
	}
	for _, given := range types {
		if name, _ := given.(string); !slices.Contains(typeNames, name) {
			return fmt.Errorf("the type is %.40q, and must be one of %s", fmt.Sprint(given), strings.Join(typeNames, ", "))
		}
	}

	if pattern, ok := keywords["pattern"].(string); ok {
		if _, err := regexp.Compile(pattern); err != nil {
			return fmt.Errorf("the pattern cannot be used (fx has no look-around or back-references): %w", err)
		}
	}
	return nil
}

// modernise replaces the forms of older drafts. It also drops the names of a schema, which no $ref uses by now.
func modernise(keywords map[string]any) {
	for _, name := range []string{"$schema", "$id", "id", "$anchor"} {
		delete(keywords, name)
	}

	for exclusive, inclusive := range map[string]string{"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"} {
		switch keywords[exclusive] {
		case true:
			rename(keywords, inclusive, exclusive)
		case false:
			delete(keywords, exclusive)
		}
	}

	if _, isTuple := keywords["items"].([]any); isTuple {
		rename(keywords, "items", "prefixItems")
		rename(keywords, "additionalItems", "items")
	}

	if dependencies, ok := keywords["dependencies"].(map[string]any); ok {
		required := map[string]any{}
		for name, dependency := range dependencies {
			if _, isList := dependency.([]any); isList {
				required[name] = dependency
				delete(dependencies, name)
			}
		}
		keywords["dependentRequired"] = required
		rename(keywords, "dependencies", "dependentSchemas")
	}
}

func rename(keywords map[string]any, from, to string) {
	if value, ok := keywords[from]; ok {
		keywords[to] = value
		delete(keywords, from)
	}
}

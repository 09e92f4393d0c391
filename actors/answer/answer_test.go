package answer

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestSchemasOfEachDraft(t *testing.T) {
	for name, c := range map[string]struct{ schema, good, bad string }{
		"no draft": {`{"type":"object","required":["a"],"x-note":1,"example":{}}`, `{"a":1}`, `{}`},
		"draft 4": {
			`{"$schema":"http://json-schema.org/draft-04/schema#","id":"x","minimum":1,"exclusiveMinimum":true}`, `2`, `1`,
		},
		"draft 7 with definitions": {
			`{"$schema":"http://json-schema.org/draft-07/schema",` +
				`"$ref":"#/definitions/a b","definitions":{"a b":{"type":"null"}}}`,
			`null`, `0`,
		},
		"generated ids": {
			`{"$id":"http://example.com/s.json","properties":{"a":{"$id":"#/properties/a","type":"string"},` +
				`"b":{"$ref":"http://example.com/s.json#/properties/a"}}}`,
			`{"b":""}`, `{"b":1}`,
		},
		"a tuple": {
			`{"$schema":"https://json-schema.org/draft/2019-09/schema","items":[{"const":1}],"additionalItems":false}`,
			`[1]`, `[1,1]`,
		},
		"dependencies": {`{"dependencies":{"a":["b"],"c":{"required":["d"]}}}`, `{"a":1,"b":1}`, `{"c":1}`},
		"an anchor":    {`{"items":{"$ref":"#n"},"$defs":{"n":{"$anchor":"n","type":"integer"}}}`, `[1]`, `[1.5]`},
		"a tree":       {`{"type":"array","items":{"$ref":"#"}}`, `[[],[[]]]`, `[[1]]`},
		"properties that are named like keywords": {
			`{"properties":{"id":{"type":"string"},"requird":true,"type":{"const":{"$ref":"x"}}}}`,
			`{"id":""}`, `{"id":1}`,
		},
	} {
		schema, err := Compile(c.schema)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}

		if _, err := schema.Validate(c.good); err != nil {
			t.Errorf("%s refuses %s: %v", name, c.good, err)
		}
		if _, err := schema.Validate(c.bad); err == nil {
			t.Errorf("%s accepts %s", name, c.bad)
		}
	}
}

func TestBadSchemasAreRefused(t *testing.T) {
	for schema, want := range map[string]string{
		`{"type":"object",}`:                    "not JSON",
		`{"type":"object","type":"array"}`:      "duplicate",
		`[]`:                                    "must be a JSON object",
		`{"name":"x","schema":{"type":"null"}}`: "anything would match",
		`{"properties":{"a":{"type":"str"}}}`:   `at #/properties/a, the type is "str"`,
		`{"type":"object","requird":["a"]}`:     `but "required" is`,
		`{"minimum":null}`:                      "minimum is null",
		`{"required":"a"}`:                      "wrong kind of value",
		`{"properties":{"a":"string"}}`:         "wrong kind of value",
		`{"pattern":"(?=a)"}`:                   "look-around",
		`{"$ref":"other.json"}`:                 "outside the file",
		`{"$ref":"https://example.com/s#/a"}`:   "outside the file",
		`{"$ref":"#/$defs/missing"}`:            "leads to no schema",
		`{"$ref":"#"}`:                          "circle",
		`{"not":{"anyOf":[{"$ref":"#/not"}]}}`:  "circle",
		`{"$schema":"draft-03","type":"null"}`:  "knows the drafts",
	} {
		if _, err := Compile(schema); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", schema, err, want)
		}
	}
}

func TestTheJSONOfAReplyIsFound(t *testing.T) {
	schema, err := Compile(`{"type":"object"}`)
	if err != nil {
		t.Fatal(err)
	}

	const value = "{\"z\":12345678901234567890,\"a\":\"```\"}"
	for reply, want := range map[string]string{
		" " + value + "\n":                                        value,
		"```json\n" + value + "\n```":                             value,
		"```\r\n{\r\n \"a\": 1\r\n}```":                           `{"a":1}`,
		"```json {\"a\":1}```":                                    `{"a":1}`,
		"First:\n```go\nx\n```\nSo:\n```JSON\n{}\n```\nAll done.": `{}`,
		"The answer is {}":                                        "",
		"{} {}":                                                   "",
		`{"a":1,"a":2}`:                                           "",
		"[]":                                                      "",
	} {
		got, err := schema.Validate(reply)
		if got != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q and %v, want %q", reply, got, err, want)
		}
	}
}

func TestTheLimitsOfSchemasAndAnswers(t *testing.T) {
	nested := func(open, inner, end string, depth int) string {
		return strings.Repeat(open, depth) + inner + strings.Repeat(end, depth)
	}

	// Each definition applies the next one twice.
	doubling := `{"$ref":"#/$defs/0","$defs":{"40":true`
	for i := range 40 {
		doubling += fmt.Sprintf(`,"%d":{"allOf":[{"$ref":"#/$defs/%d"},{"$ref":"#/$defs/%[2]d"}]}`, i, i+1)
	}

	for schema, want := range map[string]string{
		nested(`{"items":`, "true", "}", maxDepth):                      "",
		nested(`{"items":`, "true", "}", maxDepth+1):                    "100 levels",
		`{"anyOf":[` + strings.Repeat("true,", maxApplied-2) + "true]}": "",
		`{"anyOf":[` + strings.Repeat("true,", maxApplied-1) + "true]}": "2000 subschemas",
		doubling + "}}": "2000 subschemas",
	} {
		_, err := Compile(schema)
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v, want %q", schema, err, want)
		}
	}

	tree, _ := Compile(`{"type":"array","items":{"$ref":"#"}}`)
	if _, err := tree.Validate(nested("[", "", "]", maxDepth)); err != nil {
		t.Error(err)
	}
	if _, err := tree.Validate(nested("[", "", "]", maxDepth+1)); !errors.Is(err, errTooDeep) {
		t.Errorf("got %v", err)
	}
}

func TestADeepTreeWithAlternativesIsCheckedOrRefused(t *testing.T) {
	const (
		tagged = `{"oneOf":[{"$ref":"#/$defs/not"},` +
			`{"properties":{"op":{"enum":["abs","neg"]},"of":{"$ref":"#"}},"required":["op"]}],` +
			`"$defs":{"not":{"properties":{"op":{"const":"not"},"of":{"$ref":"#"}},"required":["op"]}}}`
		untagged = `{"anyOf":[{"properties":{"of":{"$ref":"#"}}},{"additionalProperties":{"$ref":"#"}}]}`
	)
	tree := func(leaf string, depth int) string {
		return strings.Repeat(`{"op":"neg","of":`, depth) + `{"op":"` + leaf + `"}` + strings.Repeat("}", depth)
	}

	for _, c := range []struct{ schema, answer, want string }{
		{tagged, tree("not", 90), ""},
		{tagged, tree("sin", 90), "oneOf"},
		{untagged, tree("not", 8), ""},
		{untagged, tree("not", 90), "nest it less"},
	} {
		schema, err := Compile(c.schema)
		if err != nil {
			t.Fatal(err)
		}

		_, err = schema.Validate(c.answer)
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.20s with %d bytes: got %v, want %q", c.schema, len(c.answer), err, c.want)
		}
	}
}

func FuzzOutputSchema(f *testing.F) {
	f.Add(`{"type":"object","required":["a"],"properties":{"a":{"$ref":"#"}}}`, "See:\n```json\n{\"a\":1}\n```")
	f.Add(`{"id":"x","items":[{"minimum":1,"exclusiveMinimum":true}],"additionalItems":{"$ref":"x#/items/0"}}`, "[2,3]")
	f.Add(`{"dependencies":{"a":["b"],"c":{"not":{"$ref":"#n"}}},"$defs":{"n":{"$anchor":"n","pattern":"a+"}}}`, `{"c":1}`)

	f.Fuzz(func(t *testing.T, source, reply string) {
		schema, err := Compile(source)
		if err != nil {
			return
		}
		answer, err := schema.Validate(reply)
		if err != nil {
			return
		}

		// What is printed as the answer is one line, which passes too.
		if again, err := schema.Validate(answer); err != nil || again != answer || strings.Contains(answer, "\n") {
			t.Fatalf("%q became %q, and then %q, %v", reply, answer, again, err)
		}
	})
}

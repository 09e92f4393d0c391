//go:build linux

package main

import (
	"strings"
	"testing"
)

func promptOf(t *testing.T, body string) prompt {
	t.Helper()
	p, err := parsePrompt([]byte(body))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestAPromptHasTheToolsThenTheSystemPromptThenTheMessages(t *testing.T) {
	const tool = "ls\nLists.\n" + `{"required":["p"],"type":"object"}` + "\n"
	const arguments = `{"a":1,"p":"<&>"}` + "\n"

	tests := map[string]struct{ body, want string }{
		"Chat Completions": {
			`{"messages": [
				{"content": "Be brief.", "role": "system"},
				{"role": "user", "content": [{"type": "text", "text": "Go."}]},
				{"role": "assistant", "content": null, "tool_calls": [
					{"id": "c1", "type": "function",
						"function": {"name": "ls", "arguments": "{\"p\": \"<&>\", \"a\": 1}"}}
				]},
				{"role": "tool", "tool_call_id": "c1", "content": "a.txt"}
			], "model": "small", "tools": [{"type": "function", "function": {
				"name": "ls", "strict": false,
				"parameters": {"type": "object", "required": ["p"]}, "description": "Lists."
			}}]}`,
			tool + "system\nBe brief.\nuser\nGo.\nassistant\n" + arguments + "ls\ntool\na.txt\n",
		},
		"Responses": {
			`{"input": [
				{"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Go."}]},
				{"type": "function_call", "call_id": "c1", "name": "ls", "arguments": "{\"a\":1,\"p\":\"<&>\"}"},
				{"type": "function_call_output", "call_id": "c1", "output": "a.txt"}
			], "instructions": "Be brief.", "prompt_cache_key": "k", "tools": [
				{"type": "function", "name": "ls", "description": "Lists.",
					"parameters": {"type": "object", "required": ["p"]}}
			]}`,
			tool + "Be brief.\nuser\nGo.\n" + arguments + "ls\na.txt\n",
		},
		"Messages": {
			`{"messages": [
				{"role": "user", "content": "Go."},
				{"role": "assistant", "content": [
					{"type": "tool_use", "id": "c1", "name": "ls", "input": {"p": "\u003c&>", "a": 1}}
				]},
				{"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": "a.txt"}]}
			], "system": [{"type": "text", "text": "Be brief."}], "metadata": {"user_id": "u"}, "tools": [
				{"name": "ls", "description": "Lists.", "input_schema": {"type": "object", "required": ["p"]}}
			]}`,
			tool + "Be brief.\nuser\nGo.\nassistant\n" + arguments + "ls\nuser\na.txt\n",
		},
	}
	for name, test := range tests {
		if got := promptOf(t, test.body); string(got.text) != test.want || !got.hasTools {
			t.Errorf("%s: got %q, want %q", name, got.text, test.want)
		}
	}
}

func TestMovingCacheMarksAndTheOrderOfMembersCostNothing(t *testing.T) {
	const mark = `"cache_control": {"type": "ephemeral", "ttl": "1h"}`
	first := promptOf(t, `{
		"tools": [{"name": "ls", "input_schema": {"a": 1, "b": 2}, `+mark+`}],
		"messages": [{"role": "user", "content": [{"type": "text", "text": "é", `+mark+`}]}]
	}`)
	second := promptOf(t, `{
		"messages": [{"content": "\u00e9", "role": "user"}, {"role": "user", "content": [{`+mark+`, "text": "more"}]}],
		"tools": [{"input_schema": {"b": 2, "a": 1}, "name": "ls"}]
	}`)

	var b bill
	b.add(first.text)
	b.add(second.text)
	if want := len(first.text) + len("user\nmore\n"); b.uncachedBytes != want {
		t.Errorf("%d bytes are uncached, want %d, of %q and %q", b.uncachedBytes, want, first.text, second.text)
	}
}

func TestUncachedBytesFollowTheLongestPrefixOfAnyEarlierPrompt(t *testing.T) {
	tests := []struct {
		name     string
		prompts  string
		input    int
		uncached int
	}{
		{"growing", "abc abcd abcdef", 13, 6},
		{"repeated", "abc abc", 6, 3},
		{"shortened", "abcd ab", 6, 4},
		{"a title in between", "abc xy abcd", 9, 6},
		{"changed in the middle", "abcd aXcde", 9, 8},
		{"changed at the start", "abcd Xbcde", 9, 9},
		{"the longest of several", "abcd aX abcYZ", 11, 7},
	}
	for _, test := range tests {
		var b bill
		for text := range strings.FieldsSeq(test.prompts) {
			b.add([]byte(text))
		}

		if b.inputBytes != test.input || b.uncachedBytes != test.uncached {
			t.Errorf("%s: got %d and %d uncached, want %d and %d",
				test.name, b.inputBytes, b.uncachedBytes, test.input, test.uncached)
		}
	}
}

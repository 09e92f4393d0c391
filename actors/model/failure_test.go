package model

import (
	"encoding/json"
	"testing"
)

func FuzzErrorsAndCatalogs(f *testing.F) {
	f.Add([]byte(`{"error":{"message":"limit","code":429,"resets_in_seconds":5,"metadata":{"raw":"{}"}}}`))
	f.Add([]byte(`{"id":"a/b","context_window":9,"pricing":{"input":"0.1","output":1},"tags":["vision"],"reasoning_options":[{"type":"effort","values":["high"]}]}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		if failure := ProviderFailure(429, body); failure.Cause == "" {
			t.Fatalf("%+v has no cause", failure)
		}
		var entry catalogEntry
		_ = Unmarshal(body, &entry)    // as for a catalog
		Marshal(entry.info("gateway")) // the cache must be able to hold it
		if arguments, _ := ArgumentsObject(string(body)); !json.Valid([]byte(arguments)) {
			t.Fatalf("%s is not JSON", arguments)
		}
	})
}

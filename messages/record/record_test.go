package record

import (
	"slices"
	"testing"
)

// The names are a storage format, so they are spelled out here a second time.
func TestEveryStoredKindHasABody(t *testing.T) {
	kinds := []string{
		"briefed", "compacted", "compaction_asked", "continued", "copied", "epoch", "files_changed", "finish_asked",
		"hook_ended", "hook_started", "hooks_heard",
		"imported", "intent", "joined", "not_compacted", "note", "opened", "partial", "prompt", "ran", "remembered",
		"repaired", "reply", "result", "revoked", "rewind_started", "rewound", "spent", "suspended", "terminal_news",
		"titled", "turn_ended", "turn_resumed", "turn_started", "turn_stopping", "undone", "window", "withdrawn",
		"answer_validated", "check_ended", "check_started", "cost_charged",
		"merge_started", "worktree_closed", "worktree_opened",
	}

	for _, kind := range kinds {
		if body := New(kind); body == nil || body.Kind() != kind {
			t.Errorf("New(%q) = %#v", kind, body)
		}
	}
	if len(allKinds) != len(kinds) {
		t.Errorf("there are %d kinds, and this test knows %d", len(allKinds), len(kinds))
	}
	if body := New("from_a_later_release"); body != nil {
		t.Errorf("an unknown kind has the body %#v", body)
	}
}

func recordsOf(bodies ...Body) []Record {
	var records []Record
	for _, body := range bodies {
		records = append(records, Record{Body: body})
	}
	return records
}

func TestALaterRuleReplacesAnEarlierOneAndARevokedIDIsNotReused(t *testing.T) {
	rules, nextID := RememberedRules(recordsOf(
		&Remembered{ID: 1, Effect: "allow"},
		&Remembered{ID: 2, Effect: "allow"},
		&Remembered{ID: 1, Effect: "deny"},
		&Revoked{ID: 2},
	))

	if want := []Remembered{{ID: 1, Effect: "deny"}}; !slices.Equal(rules, want) || nextID != 3 {
		t.Errorf("got %v and the next id %d; want %v and 3", rules, nextID, want)
	}
}

func TestAnImportIsFreshUntilTheConversationIsUsed(t *testing.T) {
	imported := &Imported{}

	if FreshImport(recordsOf(&ModelSelected{}, &TurnEnded{}, imported, &Titled{})) != imported {
		t.Error("a title has ended the import")
	}
	if FreshImport(recordsOf(imported, &ModelSelected{})) != nil {
		t.Error("the import is still fresh after a model was selected")
	}
}

package mcp

import (
	"errors"
	"slices"
	"testing"
)

func TestPagingEnds(t *testing.T) {
	// Each page has one item, which is its cursor.
	tests := []struct {
		name     string
		next     map[string]string
		maxItems int
		want     []string
	}{
		{"at the last page", map[string]string{"": "a", "a": "b"}, 9, []string{"", "a", "b"}},
		{"at a loop", map[string]string{"": "a", "a": "b", "b": "a"}, 9, []string{"", "a", "b"}},
		{"with enough items", map[string]string{"": "a", "a": "b"}, 2, []string{"", "a"}},
	}
	for _, test := range tests {
		got, err := collectPages(test.maxItems, func(cursor string) ([]string, string, error) {
			return []string{cursor}, test.next[cursor], nil
		})
		if err != nil || !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q and %v, want %q", test.name, got, err, test.want)
		}
	}
}

func TestAnEmptyCursorMayAlsoMeanTheEnd(t *testing.T) {
	for _, refusal := range []error{nil, errors.New("no such cursor")} {
		got, err := collectPages(9, func(cursor string) ([]int, string, error) {
			if cursor == "" {
				return []int{1}, emptyCursor, nil
			}
			return []int{1}, emptyCursor, refusal
		})
		if err != nil || !slices.Equal(got, []int{1}) {
			t.Errorf("got %v and %v", got, err)
		}
	}
}

func TestAnEndlessListIsCut(t *testing.T) {
	endless := func(cursor string) ([]int, string, error) { return []int{1, 2}, cursor + "x", nil }

	for maxItems, want := range map[int]int{3: 3, 1000: 2 * maxPages} {
		if got, _ := collectPages(maxItems, endless); len(got) != want {
			t.Errorf("with a limit of %d: got %d items, want %d", maxItems, len(got), want)
		}
	}
}

func TestAFailedPageFailsTheList(t *testing.T) {
	failure := errors.New("no second page")

	got, err := collectPages(9, func(cursor string) ([]int, string, error) {
		if cursor != "" {
			return nil, "", failure
		}
		return []int{1}, "a", nil
	})
	if got != nil || !errors.Is(err, failure) {
		t.Errorf("got %v and %v", got, err)
	}
}

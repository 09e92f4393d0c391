package rewind

import (
	"slices"
	"strings"
	"testing"

	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/actors/workspace/memory"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/record"
)

func TestAMergeIsMadeWholeOrNotAtAll(t *testing.T) {
	for name, c := range map[string]struct {
		// meanwhile has the files that are written between the plan and its execution.
		meanwhile map[string]string
		fails     bool
		want      []string
	}{
		"undisturbed":  {want: []string{"new", "", "new", "new"}},
		"after a kill": {meanwhile: map[string]string{"/w/a": "new"}, want: []string{"new", "", "new", "new"}},
		"the user's edit": {
			meanwhile: map[string]string{"/w/z": "mine"},
			fails:     true,
			want:      []string{"old", "old", "", "mine"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w, files := memory.New(config.Paths{Workspace: "/w"})
			for _, path := range []string{"a", "gone", "z"} {
				files.Put("/w/"+path, "old")
			}
			for _, path := range []string{"a", "sub/made", "z"} {
				files.Put("/merged/"+path, "new")
			}

			r := Rewinder{Workspace: w, Blobs: blobs{}}
			changes, err := r.PlanMerge([]workspace.MergedFile{
				{Path: "/w/a", Source: "/merged/a"},
				{Path: "/w/gone"},
				{Path: "/w/sub/made", Source: "/merged/sub/made", IsNew: true},
				{Path: "/w/z", Source: "/merged/z"},
			})
			if err != nil {
				t.Fatal(err)
			}
			for path, content := range c.meanwhile {
				files.Put(path, content)
			}

			const resumed = true
			err = r.Merge(t.Context(), &record.MergeStarted{Operation: "op", Changes: changes}, resumed)
			if (err != nil) != c.fails || c.fails && !strings.HasPrefix(err.Error(), "z could not be written") {
				t.Errorf("the error is %v", err)
			}

			var got []string
			for _, path := range []string{"a", "gone", "sub/made", "z"} {
				file, _ := w.Look("/w/"+path, workspace.MaxFileBytes)
				got = append(got, file.Content)
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("the files hold %q; want %q", got, c.want)
			}
		})
	}
}

// blobs stores contents by their hashes.
type blobs map[string][]byte

func (b blobs) Keep(content []byte) (string, error) {
	b[workspace.Hash(content)] = content
	return workspace.Hash(content), nil
}

func (b blobs) Put(content []byte) (string, error) { return b.Keep(content) }
func (b blobs) Get(hash string) ([]byte, error)    { return b[hash], nil }
func (b blobs) Sync() error                        { return nil }

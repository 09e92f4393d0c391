package vision

import (
	"testing"

	"github.com/fx/fx/actors/tool/internal/tooltest"
	"github.com/fx/fx/messages/wire"
)

func TestParseReply(t *testing.T) {
	tests := []struct {
		reply string
		want  string
	}{
		{
			`{"summary":"s","visible_text":["t"],"status":"x","path":"p"}`,
			`{"status":"ok","summary":"s","visible_text":["t"],"details":[]}`,
		},
		{"```json\n{\"summary\":\"s\"}\n```\n", `{"status":"ok","summary":"s","visible_text":[],"details":[]}`},
		{"A cat.", `{"status":"ok","summary":"A cat.","visible_text":[],"details":[]}`},
		{"{}", `{"status":"ok","summary":"{}","visible_text":[],"details":[]}`},
	}
	for _, test := range tests {
		if got := string(wire.Marshal(parseReply(test.reply, 100))); got != test.want {
			t.Errorf("%q: got %s", test.reply, got)
		}
	}
}

func TestCallsThatNeedNoModel(t *testing.T) {
	const invalid = `vision needs "focus", and up to 8 of either "image_ids" or "paths".`

	tests := []struct {
		arguments string
		want      string
	}{
		{`{"focus":"f"}`, invalid},
		{`{"focus":" ","image_ids":[1]}`, invalid},
		{`{"focus":"f","image_ids":[1],"paths":["a"]}`, invalid},
		{`{"focus":"f","image_ids":[1,2,3,4,5,6,7,8,9]}`, invalid},
		{`{"focus":"f","image_ids":[1]}`, `{"images":[{"image_id":1,"status":"failed","error":"there is no image 1"}]}`},
	}
	for _, test := range tests {
		if got := tooltest.New(nil).Run(Vision{}.Tool(), test.arguments).ForPrograms(); got != test.want {
			t.Errorf("%s: got %s", test.arguments, got)
		}
	}
}

func TestTheModelGetsPlainText(t *testing.T) {
	result := resultOf([]report{
		{Path: "a.png", Summary: "A sign.", Text: []string{`"Stop"`}, Details: []string{"It is red."}},
		{ID: 2, Error: "there is no image 2"},
	})

	const want = "Image a.png: A sign.\nVisible text: \"Stop\"\nDetail: It is red.\n\n" +
		"Image 2 failed: there is no image 2"
	if got := result.ForModel(); got != want {
		t.Errorf("got %q", got)
	}
}

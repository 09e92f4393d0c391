package e2e

import (
	"bytes"
	"image"
	"image/png"
	"strings"
	"testing"

	"github.com/fx/fx/test/rig"
)

func writePNG(r *rig.Rig, name string, width, height int) []byte {
	var content bytes.Buffer
	r.Must(png.Encode(&content, image.NewGray(image.Rect(0, 0, width, height))))
	r.Write(name, content.String())
	return content.Bytes()
}

func TestImagesReachTheModelAndAreKept(t *testing.T) {
	rig.EachProtocol(t, func(r *rig.Rig) {
		small := writePNG(r, "named.txt", 8, 8)
		writePNG(r, "wide.png", 4000, 100)
		r.Model.Script(do(read("wide.png"), read("named.txt")), say("seen"), say("still"))
		r.Ask("--image", "named.txt", "look")
		r.Bash("rm named.txt wide.png")
		r.Ask("-c", "and now?")
		images := r.Model.Last().Images()
		rig.Equal(r, "images", [][]byte{images[0], images[2]}, [][]byte{small, small})
		scaled, err := png.DecodeConfig(bytes.NewReader(images[1]))
		r.Must(err)
		rig.Equal(r, "size", []int{scaled.Width, scaled.Height}, []int{2000, 50})
		rig.Equal(r, "stored copies", strings.Count(r.Bash("grep -rlaP '^.?PNG' ~/.fx/conversations"), "\n"), 2)
		checkPrefixes(r)
	})
}

func TestABadImageIsRefused(t *testing.T) {
	r := rig.New(t)
	r.Write("text.png", "words")
	r.Write("cut.png", string(writePNG(r, "whole.png", 64, 64)[:50]))
	r.Refused("FileNotFound: none.png", "--image", "none.png", "look")
	r.Refused("UnsupportedImageType: text.png", "--image", "text.png", "look")
	r.Contains(r.Refused("UnsupportedImageType: cut.png", "--image", "cut.png", "look").Message, "damaged")
}

func TestATextOnlyModelIsToldOfImages(t *testing.T) {
	r := rig.New(t)
	content := writePNG(r, "a.png", 8, 8)
	r.Model.Script(fail(400, "this model does not support image input"), say("blind"))
	r.Contains(r.Ask("--image", "a.png", "look").Stderr, "cannot see images")
	rig.Equal(r, "images", len(r.Model.Last().Images()), 0)

	r.Model.Catalog(`{"data":[{"id":"a/blind","tags":["tool-use"]}]}`)
	r.Model.Script(do(tool("vision", "focus", "the colour").With("image_ids", "[1,5]")), say(`{"summary":"all black"}`), say("black"))
	r.Ask("--provider", rig.Gateway, "--model", "a/blind", "--image", "a.png", "look")
	rig.Equal(r, "what the other model saw", r.Model.Requests()[3].Images(), [][]byte{content})
	rig.Equal(r, "images", len(r.Model.Last().Images()), 0)
	r.Contains(r.Model.Last().Results()[0], "all black", "there is no image 5")
}

func TestTheShellAttachesImages(t *testing.T) {
	r := rig.New(t)
	first, second, third := writePNG(r, "a.png", 1, 1), writePNG(r, "my shot.png", 2, 2), writePNG(r, "~/clipboard", 3, 3)
	r.Bash(`mkdir ~/bin; for p in wl-paste osascript; do printf '#!/bin/sh\ncat ~/clipboard' > ~/bin/$p; done; chmod +x ~/bin/*`)
	r.Setenv("PATH", r.Home+"/bin:/usr/bin:/bin")
	r.Setenv("WAYLAND_DISPLAY", "none")
	r.Model.Script(say("Seen."))
	w := r.Shell()
	w.Say("/image nothing.png", "is not a file")
	w.Say("/image a.png", "[Image #1]")
	w.Type("\x1b[200~" + r.Dir + `/my\ shot.png` + "\x1b[201~")
	w.Shows("[Image #2]")
	w.Type(rig.Ctrl('v'))
	w.Shows("[Image #3]")
	w.Say("compare", "Seen.")
	rig.Equal(r, "images", r.Model.Last().Images(), [][]byte{first, second, third})
	w.Quit()
}

package cmdline

import (
	"errors"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

// grammar uses each tag that validate has to understand.
type grammar struct {
	Version kong.VersionFlag
	Mode    string `enum:",fast,slow" default:""`

	Copy  copyCommand `cmd:""`
	Shelf shelf       `cmd:""`
}

type copyCommand struct {
	Quiet bool    `xor:"volume"`
	Loud  bool    `xor:"volume"`
	Owner string  `required:""`
	Speed *string `enum:"fast,slow"`

	From string `arg:"" enum:"a,b"`
	To   string `arg:"" optional:""`
}

// Validate gives kong the same rule.
func (c *copyCommand) Validate() error { return c.CheckArguments() }

func (c *copyCommand) CheckArguments() error {
	if c.To == "b" {
		return errors.New("b is full")
	}
	return nil
}

type shelf struct {
	Label string

	Add  add      `cmd:""`
	Dust struct{} `cmd:"" hidden:""`
}

type add struct {
	Books []string `arg:""`
}

func newParser(into *grammar, output *strings.Builder) *kong.Kong {
	return kong.Must(into, kong.Name("library"), kong.Vars{"version": "1.2.3"}, kong.Writers(output, output))
}

func TestParseAgreesWithKong(t *testing.T) {
	starts := []string{"", "copy", "copy --owner=x", "copy --owner=x a", "shelf", "shelf add", "shelf dust"}
	words := strings.Fields("a b c --quiet --loud --mode=fast --mode=other --speed=slow --speed=other --label=x")
	random := rand.New(rand.NewPCG(1, 1))
	accepted := 0

	for range 1000 {
		arguments := strings.Fields(starts[random.IntN(len(starts))])
		for range random.IntN(4) {
			arguments = append(arguments, words[random.IntN(len(words))])
		}

		var got, want grammar
		_, gotErr := Parse(newParser(&got, new(strings.Builder)), arguments)
		_, wantErr := newParser(&want, new(strings.Builder)).Parse(arguments)

		if (gotErr == nil) != (wantErr == nil) || !reflect.DeepEqual(got, want) {
			t.Fatalf("%q gives %+v, %v; kong gives %+v, %v", arguments, got, gotErr, want, wantErr)
		}
		if gotErr == nil {
			accepted++
		}
	}

	if accepted < 100 {
		t.Errorf("only %d command lines were valid", accepted)
	}
}

func TestHelpAndVersionNeedNoArguments(t *testing.T) {
	for flag, want := range map[string]string{"--help": "Usage: library copy", "--version": "1.2.3\n"} {
		var output strings.Builder
		_, err := Parse(newParser(new(grammar), &output), []string{"copy", flag})

		if !errors.Is(err, ErrAnswered) || !strings.HasPrefix(output.String(), want) {
			t.Errorf("%s printed %q and returned %v", flag, output.String(), err)
		}
	}
}

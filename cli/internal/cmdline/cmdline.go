// Package cmdline parses a command line with kong.
//
// It stands in for kong's Kong.Parse and Context.Validate, and fx does not call Context.Run either.
// Those look methods up by a name that is only known at run time. If a program can reach such a
// look-up, the linker must keep every exported method of every type, which makes fx 4 MB larger and
// each of its processes 2 MB. `make size` fails if one gets in.
//
// So kong's hooks, such as AfterApply and Validate, are not called. A command with rules that tags
// cannot express has a method CheckArguments. It has that name because a call of Validate through
// any interface would keep Context.Validate in the program.
package cmdline

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/alecthomas/kong"
)

// ErrAnswered says that the help or the version has been printed, and nothing is left to do.
var ErrAnswered = errors.New("the command line has been answered")

// Parse fills in the structs of the grammar. The context tells how far parsing got, also after an
// error.
func Parse(parser *kong.Kong, arguments []string) (*kong.Context, error) {
	parsed, err := kong.Trace(parser, arguments)
	if err != nil {
		return parsed, err
	}
	if parsed.Error != nil {
		return parsed, parsed.Error
	}

	// Someone who asks for help need not give the arguments that the command requires.
	if err := answer(parsed); err != nil {
		return parsed, err
	}

	if err := parsed.Reset(); err != nil {
		return parsed, err
	}
	if err := parsed.Resolve(); err != nil {
		return parsed, err
	}
	if _, err := parsed.Apply(); err != nil {
		return parsed, err
	}
	return parsed, validate(parsed)
}

// answer prints the help or the version, whichever is asked for first, and then returns
// [ErrAnswered]. It returns nil if neither is asked for.
func answer(parsed *kong.Context) error {
	for _, step := range parsed.Path {
		switch {
		case step.Flag == nil:
		case step.Flag == parsed.Model.HelpFlag:
			const onlySummary = false
			if err := parsed.PrintUsage(onlySummary); err != nil {
				return err
			}
			return ErrAnswered
		case step.Flag.Target.Type() == reflect.TypeFor[kong.VersionFlag]():
			if _, err := fmt.Fprintln(parsed.Stdout, parsed.Model.Vars()["version"]); err != nil {
				return err
			}
			return ErrAnswered
		}
	}
	return nil
}

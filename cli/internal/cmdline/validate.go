package cmdline

// This file checks a parsed command line against the tags enum, required and xor.

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"
)

// checker is a command that has rules which tags cannot express.
type checker interface {
	CheckArguments() error
}

// validate returns the first fault of a command line whose values have been applied.
func validate(parsed *kong.Context) error {
	for _, step := range parsed.Path {
		node := step.Node()
		if node == nil {
			continue
		}

		err := cmp.Or(checkEnums(node), checkOwnRules(node), checkFlags(node))
		if err != nil {
			return err
		}
	}
	return checkComplete(cmp.Or(parsed.Selected(), parsed.Model.Node))
}

// checkEnums refuses a flag or an argument whose value is not among its choices.
func checkEnums(node *kong.Node) error {
	for _, value := range node.Values() {
		target := reflect.Indirect(value.Target)
		isAbsent := !target.IsValid() || value.Required && !value.Set
		if value.Enum == "" || isAbsent {
			continue
		}

		given := fmt.Sprint(target.Interface())
		choices := value.EnumSlice()
		if !slices.Contains(choices, given) {
			listed := strings.Join(quoted(choices), ",")
			return fmt.Errorf("%s must be one of %s but got %q", value.ShortSummary(), listed, given)
		}
	}
	return nil
}

func checkOwnRules(node *kong.Node) error {
	command, ok := node.Target.Addr().Interface().(checker)
	if !ok {
		return nil
	}

	if err := command.CheckArguments(); err != nil {
		return fmt.Errorf("%s: %w", node.Path(), err)
	}
	return nil
}

// checkFlags refuses a required flag that is missing, and two flags that exclude each other.
func checkFlags(node *kong.Node) error {
	var missing []string
	chosen := map[string]*kong.Flag{} // The key is the name of a group of exclusive flags.

	for _, flag := range node.Flags {
		if !flag.Set {
			if flag.Required {
				missing = append(missing, flag.Summary())
			}
			continue
		}

		for _, group := range flag.Xor {
			if other := chosen[group]; other != nil {
				return fmt.Errorf("--%s and --%s can't be used together", other.Name, flag.Name)
			}
			chosen[group] = flag
		}
	}

	if len(missing) > 0 {
		return fmt.Errorf("missing flags: %s", strings.Join(missing, ", "))
	}
	return nil
}

// checkComplete refuses a command line that ends before a required argument or a subcommand.
func checkComplete(last *kong.Node) error {
	var arguments []string
	for _, argument := range last.Positional {
		if argument.Required && !argument.Set {
			arguments = append(arguments, argument.Summary())
		}
	}
	if len(arguments) > 0 {
		return fmt.Errorf("expected %q", strings.Join(arguments, " "))
	}

	var subcommands []string
	for _, child := range last.Children {
		if !child.Hidden {
			subcommands = append(subcommands, child.Name)
		}
	}
	if len(subcommands) > 0 {
		return fmt.Errorf("expected one of %s", strings.Join(quoted(subcommands), ", "))
	}
	return nil
}

func quoted(words []string) []string {
	var list []string
	for _, word := range words {
		list = append(list, strconv.Quote(word))
	}
	return list
}

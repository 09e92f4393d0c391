package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// wordsLast moves the words of a command that takes any number of them behind its
// flags. People write the two in any order, and kong wants the words in one run.
func wordsLast(node *kong.Node, arguments []string) []string {
	var others, words []string
	for i := 0; i < len(arguments); i++ {
		argument := arguments[i]
		takesWords := len(node.Positional) == 1 && node.Positional[0].IsSlice()
		if takesWords && node.Positional[0].Passthrough {
			return append(others, arguments[i:]...)
		}
		switch {
		case argument == "--" && takesWords:
			words, i = append(words, arguments[i+1:]...), len(arguments)
		case strings.HasPrefix(argument, "-") && argument != "-":
			if others = append(others, argument); takesValue(node, argument) && i+1 < len(arguments) {
				i++
				others = append(others, arguments[i])
				if !strings.HasPrefix(arguments[i], "--") { // joined, a value may start with a hyphen
					others = append(others[:len(others)-2], argument+"="+arguments[i])
				}
			}
		case takesWords:
			words = append(words, argument)
		default:
			others = append(others, argument)
			if child := slices.IndexFunc(node.Children, func(n *kong.Node) bool { return n.Name == argument }); child >= 0 {
				node = node.Children[child]
			}
		}
	}
	if len(words) == 0 {
		return others
	}
	return slices.Concat(others, []string{"--"}, words)
}

func takesValue(node *kong.Node, argument string) bool {
	node = cmp.Or(node.DefaultCmd, node)
	return slices.ContainsFunc(slices.Concat(node.AllFlags(false)...), func(flag *kong.Flag) bool {
		return argument == "--"+flag.Name && !flag.IsBool()
	})
}

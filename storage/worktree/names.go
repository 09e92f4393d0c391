package worktree

// This file has the rules for the names of worktrees and branches.

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/text"
)

const (
	maxNameBytes = 100
	// maxSlugBytes is how much of a text Slug keeps.
	maxSlugBytes = 40
)

// CheckName fails unless a name can be that of a worktree, and a part of a branch's name.
func CheckName(name string) error {
	hasOnlyNameRunes := !strings.ContainsFunc(name, func(r rune) bool { return !isNameRune(r) })
	isRefused := strings.Contains(name, "..") || strings.HasSuffix(name, ".lock") || strings.Trim(name, ".") != name

	if name != "" && len(name) <= maxNameBytes && name[0] != '-' && hasOnlyNameRunes && !isRefused {
		return nil
	}

	const format = `%q cannot be the name of a worktree; use up to %d letters, digits, "-", "_" and ".", as in %q`
	return &messages.Error{
		Code:    messages.CodeInvalidWorkspace,
		Message: fmt.Sprintf(format, text.Prefix(name, 2*maxNameBytes), maxNameBytes, "fix-login"),
	}
}

func isNameRune(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '-' || r == '_' || r == '.'
}

// Slug turns any text into a name that CheckName accepts. Such a name stays as it is. Other texts get a
// part of their hash added, so that they stay distinct.
func Slug(s string) string {
	if CheckName(s) == nil {
		return s
	}
	return hashedName(s, s)
}

// hashedName returns a valid name that resembles label, and is distinct for each key.
func hashedName(label, key string) string {
	words := strings.FieldsFunc(text.Prefix(label, maxSlugBytes), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})

	hash := sha256.Sum256([]byte(key))
	return strings.Join(append(words, fmt.Sprintf("%x", hash[:4])), "-")
}

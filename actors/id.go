package actors

import (
	"crypto/rand"
	"strings"
)

// NewID returns a random name for a call or an operation. It is lower case, so
// that it can be a file name where case is ignored.
func NewID() string { return strings.ToLower(rand.Text()[:10]) }

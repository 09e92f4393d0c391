// Package outside checks fx against programs that others wrote. Its tests have build tags;
// `make test-outside` and `make test-real-model` run them. It is not an API.
package outside

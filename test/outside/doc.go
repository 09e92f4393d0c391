// Package outside checks fx against programs that others wrote: ACP clients, MCP servers and MCP's
// conformance suite, Vercel's Gateway client, Node, Chromium, shells, Temporal and llama.cpp. It also
// builds and installs a release.
//
// Its tests have build tags. `make test-outside` and `make test-real-model` run them through the script
// "run", which installs those programs and takes the network away from them. It is not an API.
package outside

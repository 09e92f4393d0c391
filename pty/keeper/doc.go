// Package keeper runs a conversation's commands in a process of their own, so that they outlive
// fx, and makes sure that each runs at most once. It holds both that process, the keeper, and its
// client. It is not an API.
//
// # Usage
//
// fx makes one [Client] for each conversation. The first [Client.Start] launches the keeper, which
// is fx's own binary run again with [Flag]; that process must call [Main]. The keeper owns the
// pipes and terminals of the commands, enforces their deadlines and saves their output. It exits
// when it has neither a client nor a live command. A later fx finds a keeper that still runs by
// its folder.
//
// # Files
//
// Everything lives in one private folder:
//
//	keeper.lock     is locked for as long as a keeper lives, and holds the socket's token
//	keeper.sock     takes one connection for each request (see protocol.go)
//	keeper.machine  names the keeper's machine, if others share the folder (see elsewhere.go)
//	ID.claim        says what is known about a command (see ledger.go)
//	ID.out          holds its output (see package spool)
//	keeper.archive  takes the place of those two for commands that ended long ago (see archive.go)
//
// # Invariants
//
//   - A command runs at most once. The keeper creates the claim file exclusively before it forks,
//     and [Client.Abandon] creates the same file to make sure that it never will. Both also look in
//     the archive, which has a command before its claim file is removed.
//   - A command's final status is in its claim file before any client learns it. A claim without a
//     status therefore belongs either to a live command or to a keeper that was killed.
//   - A keeper removes its socket only after all of its commands have ended. A socket without a
//     keeper means that processes may be left, and [Client.Reap] ends them.
//   - A command never waits for a reader. Its output goes to a file of bounded size, and a viewer
//     that falls behind misses output.
//
// # Compatibility
//
// A keeper can outlive an upgrade of fx. The files, their JSON and the protocol are therefore a
// released format, which must work between an old keeper and a new fx, and the other way round.
// They only grow, and a request must work without any member that was added later. testdata/protocol.txt
// lists what has been released, and test/compat tries the first release's keeper.
package keeper

// Package scripted is a model server for tests, benchmarks and the demo. It is not an API.
//
// A [Model] speaks each of fx's wire protocols and answers from a script:
//
//	model := scripted.Start()
//	defer model.Close()
//	model.Script(scripted.Do(scripted.Read("a.txt")), scripted.Say("It is empty."))
//	// Point fx at model.URL, and run it.
//	results := model.Last().Results()
//
// A test sees each request as a [Request], which looks the same for every protocol.
//
// # Who answers
//
// An agent's request takes the next reply of the script. Once the script has run out, it goes to the
// function given to [Model.Answer]. The other kinds of request never take a reply from the script:
// see [Model.Review], [Model.Summarise] and [Title].
//
// # Strictness
//
// The model always refuses what a strict provider would, such as a call without a result, a repeated
// call id or invalid UTF-8. Such a request, and one that nobody answers, gets HTTP 400 and is listed
// by [Model.Problems], which fails any test that uses package rig. [Model.Strict] adds the rules of each
// vendor, which the table [Profiles] lists.
//
// The package shares no code with fx's own protocols, so that one mistake cannot be made on both sides.
//
// # Other servers
//
// A [Tape] is a faster model for benchmarks, an [Issuer] is an OAuth server, and [MCP] is an MCP
// server that can misbehave. [Encode] gives the bytes of a reply to a server of your own.
package scripted

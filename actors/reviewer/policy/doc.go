// Package policy decides what happens to a tool call, from the permission mode and the rules. It
// touches no file and asks nobody. It is not an API.
//
// A tool describes what a call would do as an [Action]. [Policy.Decide] returns the next [Step]
// for it: allow it, deny it, ask a person, or have a model review it. The reviewer actor carries
// that step out.
//
// # Findings
//
// Decide first splits the action into findings, one for each part that a rule can match: each path
// of a file tool (examine.go), or each command and redirection of a command line
// (examine_command.go). "go test ./... > out.log" has a finding for "go test ./...", one for the
// edit of out.log, and one for the line as a whole. A finding holds the one rule that decides its
// part (rules.go), and the concern that keeps the part from being routine, if there is one. A routine part
// is one that auto mode runs without a review.
//
// # The order of the checks
//
// The first check that applies decides.
//
//	Check                                                   Step            Source
//	The run is read-only, and a part may change something   Deny            read_only
//	A rule that was given for this run denies a part        Deny            rule
//	The mode is full access                                 Allow           mode
//	A rule denies a part                                    Deny            rule
//	A remembered rule names this exact action               Allow or Deny   remembered
//	A grant covers the action                               Allow           grant
//	A rule asks about a part                                AskPerson       rule
//	Each part is allowed by a rule or needs no permission   Allow           rule or default
//	The mode is ask                                         AskPerson       mode
//	Each part without a rule is routine                     Allow           routine
//	Otherwise                                               Review          default
//
// Nobody is asked about an edit that cannot be made, and ask mode does not ask about commands that only
// read (unasked.go). With a question comes a rule that would spare the next one (offer.go). A review of an
// inline program may come with a confinement that can take its place (confine.go). The step stays Review, so
// a caller that knows nothing of confinement never runs such a program unreviewed.
//
// # Invariants
//
//   - Decide is a pure function. Whatever takes a file to find out, such as where a link leads, is
//     already in the Action.
//   - A command that destroys a file's content is routine only if the path's [Standing] says that an
//     undo can restore it, or that it is scratch, in a temporary folder. A path without a standing is neither.
//   - One part is enough to stop an action, and allowing one part never allows another. "ls *"
//     does not allow "ls; rm x". Only a rule that spells out a whole line, or a wrapper together
//     with its program, allows several commands at once.
//   - When a deny rule decides a part, only full access overrides it. Nothing overrides a
//     read-only run.
//   - Rules that stop match broadly, and rules that allow match narrowly. A deny of "git push*"
//     stops "/usr/bin/git -C src push", but an allow of "git status" does not cover
//     "./git status". A path is stopped by its name or by its target, but allowed only by its
//     target.
//   - What cannot be worked out is never routine. While some rule stops particular commands, an
//     allow of "*" does not cover it either, since it could hide one of them.
//   - A grant is a person's answer of "always". One for a folder covers no credential file, and no edit of
//     a protected file, such as a git hook.
//   - [Action.Identity] is stored in the journal, so its value must never change.
//
// docs/permissions.md describes the same behaviour for users.
package policy

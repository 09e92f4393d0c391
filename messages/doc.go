// Package messages is the vocabulary of the fx engine: a [Command] goes in to a
// conversation and [Event] values come out. Every front end, fx's own included,
// is a client of these and of nothing else.
//
// All values are plain data and must not be changed once sent. Later releases
// add commands, events and fields, so ignore the ones that you do not know and
// write struct literals with field names.
package messages

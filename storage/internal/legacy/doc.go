// Package legacy reads the conversations that the original fx saved, and turns them into
// the records that this fx saves. The original is Vercel's program of the same name, which shares ~/.fx
// with this one. The package never writes, locks or follows a link in that program's folders.
//
// [Find] returns the [Folder] of a conversation, [Folder.Read] parses it into a [Conversation],
// and [Conversation.Records] converts that. The original has had four formats:
//
//	Name          Versions         Content                                      Read in
//	snapshot      before 0.0.5     session.json has the whole conversation      snapshot.go
//	event-log     0.0.5 to 0.0.7   events.jsonl has a whole turn on each line   eventlog.go
//	conversation  0.0.8 to 0.0.14  events.jsonl has a piece on each line        piecelog.go
//	v2            from 0.0.15      log.jsonl has a piece and a checksum         v2.go
//
// rules.go converts the remembered permission rules, and subagents.go the named subagents.
//
// A piece is one message, call or result. A log is read up to its first bad line. Whatever
// cannot be carried over becomes a warning in the last record, which is a record.Imported.
package legacy

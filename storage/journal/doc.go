// Package journal keeps a conversation's records in a Badger database of its own. A record is one event,
// such as a prompt, a reply or a tool result. It is not an API.
//
// # Usage
//
// [Create] and [Open] return a [Journal], which is the only writer of its conversation: it holds
// a lock on the conversation's folder. A caller that must not act before a record is safe appends
// the record, and then acts in the callback of a flush:
//
//	j.Append(record.MainAgent, intent)
//	j.Flush(func(err error) { ... })
//
// [Resume] is Open without the records. [Read] returns the records of a conversation that this process
// has not opened. [Salvage] returns what is left of a damaged one, and [Write] stores a copy or an import
// in one go.
//
// # Numbering
//
// Records are numbered from 1, without gaps, in the order of the calls to Append. The main agent
// and its subagents share one sequence. A record is never changed or deleted, so every prefix of
// a journal is a valid journal, and a kill can only lose records at the end.
//
// # Ordering
//
// A record is queued until it is on disk, and committed from then on. One goroutine, the writer,
// commits the records in order. It also runs the callbacks of Flush, in the order of the calls,
// each after it has tried to commit all that was appended before that call.
//
// Load and LoadAgent wait for the callbacks of earlier flushes. They then note which records are
// committed and which are queued, and read the committed ones on the caller's goroutine. A read
// therefore never delays a commit or a callback. Only Close waits for it.
//
// # Grouping of syncs
//
// Whatever is appended during one sync goes into the next, so a burst of records shares one
// transaction, as far as it fits. A reply that has tool calls also waits up to 2 ms for the record
// that follows it. Records are not atomic as a group: a kill may keep only the first of them.
//
// # Failed writes
//
// If a commit fails, the waiting callbacks get the error. The records keep their numbers and stay
// queued, Load still returns them, and the next Append or Flush tries them again. A full disk
// therefore loses nothing while the process lives.
//
// # Checksums and damage
//
// Badger can lose the end of a damaged file without reporting it, so the journal checks for
// itself. Each stored value has its own number and a CRC-32C, and the file "count" says how many
// records were committed. A bad checksum, a gap or too few records is [ErrDamaged].
//
// A damaged file can also make Badger panic or delete data. A database that this process did not
// open is therefore read by a child process, which cannot change it. See [ReaderFlag].
//
// # Checkpoints
//
// The engine needs only what a [Fold] makes of the records. For a long conversation that has been
// compacted, [Journal.Close] saves that in the file "checkpoint", and [Resume] restores it and reads no
// record. The file is a cache, and these rules keep it from changing any result:
//
//   - It is made only from records that were read from the disk and passed their checksums. So Close
//     reads back what this process has appended.
//   - It holds every field of the fold, by reflection, and only the build of fx that wrote it reads it.
//   - It covers all of the records, and counts only while every file that holds them is unchanged. After a
//     kill, or another program's append, Resume reads and checks everything.
//   - Load, Open and Read use the records themselves. If they find damage, they remove the checkpoint.
//
// # Formats
//
// A conversation's folder has the files "format" and "count", the database in "db", and [Blobs]
// in "blobs" and "versions". format.go defines the keys and values, and docs/storage.md describes
// the whole folder. A new kind of record or a new field does not change the format version. A later
// version or an unknown kind is [ErrNewer].
package journal

package state

// This file keeps track of what the model has seen of each file. write_file goes by that, so that it
// destroys nothing unseen: it refuses a file that has changed since the version that the model
// knows, and one of which the model has been shown only a part.

import (
	"cmp"
	"slices"

	"github.com/fx/fx/actors/tool"
	"github.com/fx/fx/messages/record"
)

// knownFiles has each file that the model has read or changed.
type knownFiles struct {
	byPath map[string]knownFile
	// versions and coverage repeat those two fields of each file, in the form in which a call gets them.
	versions map[string]string
	coverage map[string]tool.Coverage
}

type knownFile struct {
	// version is the hash of the file as the model knows it, and coverage is how much of it.
	version  string
	coverage tool.Coverage
	// largestRead is the size of the largest result on which that coverage rests.
	largestRead int

	// pages are the reads so far of a version that the model has not seen whole. That may be a newer one.
	pages pages
}

// pages are the parts of one version of a file that the model has been shown.
type pages struct {
	version string
	// shown is sorted by first line.
	shown       []record.LineRange
	largestRead int
}

// see takes in the file that a result shows, or that its call has changed.
func (k *knownFiles) see(result *record.Result) {
	// A patch may change several files. One without a version is gone.
	for _, file := range result.Patched {
		if file.Version == "" {
			k.remove(file.Path)
			continue
		}
		seen := &record.Fact{Name: file.Path, Value: file.Version}
		k.see(&record.Result{Seen: seen, EditedFrom: file.EditedFrom, PartialRead: file.InPart})
	}

	if result.Seen == nil {
		return
	}
	path := result.Seen.Name
	version := result.Seen.Value

	file, isKnown := k.byPath[path]
	if !isKnown {
		file = knownFile{version: version, coverage: tool.NeverRead}
	}

	switch {
	case result.EditedFrom != "":
		// An edit of a version that the model does not know leaves it with the one that it does.
		if file.version == result.EditedFrom {
			file.version = version
		}
	case result.PartialRead:
		file.seePart(result)
	default:
		file = knownFile{version: version, coverage: tool.SeenWhole, largestRead: len(result.Output)}
	}

	k.set(path, file)
}

func (k *knownFiles) set(path string, file knownFile) {
	if k.byPath == nil {
		k.byPath = map[string]knownFile{}
		k.versions = map[string]string{}
		k.coverage = map[string]tool.Coverage{}
	}

	k.byPath[path] = file
	k.versions[path] = file.version
	k.coverage[path] = file.coverage
}

func (k *knownFiles) remove(path string) {
	delete(k.byPath, path)
	delete(k.versions, path)
	delete(k.coverage, path)
}

// seePart takes in a partial read. A few lines of a newer version may miss what has changed, so the
// model knows that version only once it has been shown every line of it.
func (f *knownFile) seePart(result *record.Result) {
	version := result.Seen.Value
	if f.coverage == tool.NeverRead {
		f.coverage = tool.SeenInPart
	}

	// A read without lines counts for nothing, since some of what it showed may have been cut.
	knowsAll := f.version == version && f.coverage == tool.SeenWhole
	if knowsAll || result.Lines == nil {
		return
	}

	if f.pages.version != version {
		f.pages = pages{version: version}
	}
	f.pages.add(*result.Lines, len(result.Output))

	if f.pages.shownThrough() >= result.Lines.Total {
		*f = knownFile{version: version, coverage: tool.SeenWhole, largestRead: f.pages.largestRead}
	}
}

func (p *pages) add(lines record.LineRange, resultBytes int) {
	p.shown = append(p.shown, lines)
	slices.SortFunc(p.shown, func(a, b record.LineRange) int { return cmp.Compare(a.First, b.First) })
	p.largestRead = max(p.largestRead, resultBytes)
}

// shownThrough returns the last line before the first gap.
func (p *pages) shownThrough() int {
	last := 0
	for _, lines := range p.shown {
		if lines.First > last+1 {
			break
		}
		last = max(last, lines.Last)
	}
	return last
}

// forgetReadsOver stops counting the reads whose results are larger than limit, once a compaction has cut them.
func (k *knownFiles) forgetReadsOver(limit int) {
	for path, file := range k.byPath {
		if file.largestRead > limit {
			file.coverage = tool.SeenInPart
		}
		if file.pages.largestRead > limit {
			file.pages = pages{}
		}
		k.set(path, file)
	}
}

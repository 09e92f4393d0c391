package pack

// This file describes one content, the target, by its differences from another, the base.
//
// A delta is a list of steps. Each has three unsigned varints, and then some bytes:
//
//	the number of those bytes, which are added to the target as they are
//	the offset and the length of a stretch of the base, which is added after them
//
// That is a released format.

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

const (
	// blockSize is the length of the stretches of the base that can be looked up. It is also the
	// shortest stretch that is worth a step.
	blockSize = 16
	// maxNearbyShift is the most bytes that an edit may have removed for the search to find the place
	// after it without a look-up.
	maxNearbyShift = 64
	// minConvincingLength is the length from which a match is taken without a look for a longer one.
	minConvincingLength = 256
)

// match says that length bytes are the same at these offsets of the base and the target.
type match struct {
	base   int
	target int
	length int
}

// makeDelta returns the steps that make target of base.
func makeDelta(base, target []byte) []byte {
	// Most versions differ in one place, and then only that place has to be searched.
	prefix := commonPrefix(base, target)
	suffix := commonSuffix(base[prefix:], target[prefix:])
	changedEnd := len(target) - suffix
	blocks := newBlockTable(base, prefix, len(base)-suffix)

	last := match{length: prefix}
	delta := appendStep(nil, nil, last)
	for at := prefix; at+blockSize <= changedEnd; at++ {
		candidate, ok := blocks.find(target[at:])
		if !ok {
			continue
		}
		next := bestMatch(base, target[:changedEnd], last, match{base: candidate, target: at})

		delta = appendStep(delta, target[last.target+last.length:next.target], next)
		last = next
		at = next.target + next.length - 1
	}

	ending := match{base: len(base) - suffix, length: suffix}
	return appendStep(delta, target[last.target+last.length:changedEnd], ending)
}

// bestMatch extends a block that the table has found. In content that repeats itself, the table may
// point to the wrong repeat, so the places just after the last match are tried too.
func bestMatch(base, target []byte, last, found match) match {
	done := last.target + last.length
	best := extend(base, target, found, done)

	first := last.base + last.length
	end := min(first+maxNearbyShift+min(found.target-done, maxNearbyShift), len(base))
	for offset := first; offset < end && best.length < minConvincingLength; offset++ {
		nearby := extend(base, target, match{base: offset, target: found.target}, done)
		if nearby.length > best.length && nearby.target+nearby.length > found.target {
			best = nearby
		}
	}
	return best
}

// extend grows a match in both directions, but not into the target's first done bytes.
func extend(base, target []byte, m match, done int) match {
	before := commonSuffix(base[:m.base], target[done:m.target])
	after := commonPrefix(base[m.base:], target[m.target:])
	return match{base: m.base - before, target: m.target - before, length: before + after}
}

func appendStep(delta, literal []byte, copied match) []byte {
	delta = binary.AppendUvarint(delta, uint64(len(literal)))
	delta = binary.AppendUvarint(delta, uint64(copied.base))
	delta = binary.AppendUvarint(delta, uint64(copied.length))
	return append(delta, literal...)
}

// applyDelta appends to target what delta makes of base.
func applyDelta(target, base, delta []byte) ([]byte, error) {
	for len(delta) > 0 {
		var numbers [3]int
		for i := range numbers {
			number, width := binary.Uvarint(delta)
			if width <= 0 || number > maxContentBytes {
				return nil, errDamaged
			}
			numbers[i] = int(number)
			delta = delta[width:]
		}

		literalLength := numbers[0]
		copied := match{base: numbers[1], length: numbers[2]}
		if literalLength > len(delta) || copied.length > len(base)-copied.base {
			return nil, errDamaged
		}

		if len(target)+literalLength+copied.length > maxContentBytes {
			return nil, errDamaged
		}

		target = append(target, delta[:literalLength]...)
		target = append(target, base[copied.base:][:copied.length]...)
		delta = delta[literalLength:]
	}
	return target, nil
}

// blockTable finds the blocks of a part of the base by their content. It forgets a block whose place
// in the table an earlier one has taken.
type blockTable struct {
	base []byte
	// ends has the offset at which each block ends, or 0 for none.
	ends []uint32
	// shift leaves as many bits of a hash as index ends.
	shift int
}

func newBlockTable(base []byte, from, to int) blockTable {
	width := bits.Len(uint((to-from)/blockSize)) + 1
	t := blockTable{base: base, ends: make([]uint32, 1<<width), shift: 64 - width}

	for offset := from; offset+blockSize <= to; offset += blockSize {
		if place := t.placeOf(base[offset:]); t.ends[place] == 0 {
			t.ends[place] = uint32(offset + blockSize)
		}
	}
	return t
}

func (t blockTable) placeOf(block []byte) uint64 {
	hash := binary.LittleEndian.Uint64(block) * goldenRatio
	hash = (hash ^ hash>>32 ^ binary.LittleEndian.Uint64(block[8:])) * goldenRatio
	return hash >> t.shift
}

// find returns an offset at which the base has the first block of content.
func (t blockTable) find(content []byte) (int, bool) {
	end := int(t.ends[t.placeOf(content)])
	if end == 0 {
		return 0, false
	}
	return end - blockSize, bytes.Equal(t.base[end-blockSize:end], content[:blockSize])
}

func commonPrefix(a, b []byte) int {
	limit := min(len(a), len(b))
	n := 0
	for n < limit && a[n] == b[n] {
		n++
	}
	return n
}

func commonSuffix(a, b []byte) int {
	limit := min(len(a), len(b))
	n := 0
	for n < limit && a[len(a)-1-n] == b[len(b)-1-n] {
		n++
	}
	return n
}

package pack

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/fx/fx/messages/record"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newPack(t testing.TB) *Pack {
	return &Pack{Path: filepath.Join(t.TempDir(), "conversation", "versions")}
}

func keep(t testing.TB, p *Pack, contents ...[]byte) {
	t.Helper()
	for _, content := range contents {
		must(t, p.Keep(sha256.Sum256(content), content))
	}
}

func checkHas(t *testing.T, p *Pack, contents ...[]byte) {
	t.Helper()
	for i, want := range contents {
		got, err := p.Get(sha256.Sum256(want))
		if err != nil || !bytes.Equal(got, want) {
			t.Errorf("version %d: got %d bytes and %v, want %d bytes", i, len(got), err, len(want))
		}
	}
}

func sizeOf(t testing.TB, p *Pack) int {
	t.Helper()
	info, err := os.Stat(p.Path)
	must(t, err)
	return int(info.Size())
}

func noise(seed byte, size int) []byte {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(content)
	return content
}

// numbered returns about size bytes of sentences that differ only in their numbers.
func numbered(size int, separator string) []byte {
	var content []byte
	for i := 0; len(content) < size; i++ {
		content = fmt.Appendf(content, "this is sentence %d of a long and rather dull file%s", i, separator)
	}
	return content
}

// history is a few versions of two files, of which some are stored whole and some as deltas.
func history() [][]byte {
	text := numbered(2000, "\n")
	edited := bytes.Replace(text, []byte("sentence 7 "), []byte("line seven "), 1)
	return [][]byte{[]byte("short"), text, {}, edited, []byte("\xff\x00\xfe"), slices.Concat(edited, []byte("end"))}
}

func TestThePackGrowsWithTheChangeAndNotWithTheFile(t *testing.T) {
	const size = 256 << 10
	for name, content := range map[string][]byte{
		"lines":             numbered(size, "\n"),
		"one long line":     numbered(size, " "),
		"incompressible":    noise(1, size),
		"one repeated line": bytes.Repeat([]byte("the same words on every line\n"), size/29),
		"one repeated byte": bytes.Repeat([]byte("x"), size),
	} {
		t.Run(name, func(t *testing.T) {
			p := newPack(t)
			keep(t, p, content)
			once := sizeOf(t, p)

			random := rand.New(rand.NewPCG(1, 2))
			var names []Name
			for i := range 100 {
				at := random.IntN(len(content) - 10)
				content = slices.Concat(content[:at], fmt.Appendf(nil, "word%d", i), content[at+random.IntN(10):])
				keep(t, p, content)
				names = append(names, sha256.Sum256(content))
			}

			grown := sizeOf(t, p) - once
			t.Logf("the file takes %d bytes, and its edits %d", once, grown)
			if once > size+headerSize+100 || grown > 40_000 {
				t.Error("that is too much")
			}

			reader := &Pack{Path: p.Path}
			for _, name := range names {
				_, err := reader.Get(name)
				must(t, err)
			}
		})
	}
}

func TestChainsStayShort(t *testing.T) {
	p := newPack(t)
	content := noise(1, 20_000)
	for i := range 501 {
		content[i]++
		keep(t, p, content)
	}

	file, err := os.Open(p.Path)
	must(t, err)
	defer file.Close()

	chain, err := readChain(file, p.Position(sha256.Sum256(content)))
	if err != nil || len(chain) != 18 {
		t.Errorf("got %d frames and %v, want 18", len(chain), err)
	}
}

func TestContentIsStoredOnce(t *testing.T) {
	p := newPack(t)
	keep(t, p, history()...)
	size := sizeOf(t, p)

	keep(t, p, history()...)
	keep(t, &Pack{Path: p.Path}, history()...)

	if got := sizeOf(t, p); got != size {
		t.Errorf("the pack grew from %d to %d bytes", size, got)
	}
}

func TestAnUnusedPackTouchesNothing(t *testing.T) {
	p := newPack(t)
	must(t, p.Sync())

	if _, err := p.Get(Name{}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v, want fs.ErrNotExist", err)
	}
	if _, err := os.Stat(filepath.Dir(p.Path)); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the folder was made: %v", err)
	}
}

// Sync opens the file whenever it has work, so it fails without the file exactly if it has any.
func TestSyncCoversWhatAKilledProcessLeftAndNothingTwice(t *testing.T) {
	killed := newPack(t)
	keep(t, killed, []byte("a"))
	p := &Pack{Path: killed.Path}
	hasWork := func() bool {
		must(t, os.Rename(p.Path, p.Path+".away"))
		err := p.Sync()
		must(t, os.Rename(p.Path+".away", p.Path))
		return err != nil
	}

	keep(t, p, []byte("a"))
	if !hasWork() {
		t.Error("a version that nobody has synced is taken to be durable")
	}

	must(t, p.Sync())
	keep(t, p, []byte("a"))
	if hasWork() {
		t.Error("a version is synced twice")
	}
}

func TestOnlyNewContentFailsPastTheLimit(t *testing.T) {
	p := newPack(t)
	p.Limit = 1500
	keep(t, p, noise(1, 1000))

	tooMuch := noise(2, 1000)
	if err := p.Keep(sha256.Sum256(tooMuch), tooMuch); !errors.Is(err, record.ErrVersionsFull) {
		t.Errorf("got %v, want record.ErrVersionsFull", err)
	}

	keep(t, p, noise(1, 1000), []byte("this fits"))
	checkHas(t, p, noise(1, 1000), []byte("this fits"))
}

func TestATornTailIsDroppedAndAppendedOver(t *testing.T) {
	whole := newPack(t)
	var ends []int
	for _, content := range history() {
		keep(t, whole, content)
		ends = append(ends, sizeOf(t, whole))
	}
	stored, err := os.ReadFile(whole.Path)
	must(t, err)

	// After a loss of power, the file may be longer than what reached the disk.
	for _, zeros := range []int{0, 300} {
		for cut := range stored {
			must(t, os.WriteFile(whole.Path, slices.Concat(stored[:cut], make([]byte, zeros)), 0o600))
			survivors, _ := slices.BinarySearch(ends, cut+1)
			p := &Pack{Path: whole.Path}
			checkHas(t, p, history()[:survivors]...)

			keep(t, p, history()...)
			checkHas(t, &Pack{Path: p.Path}, history()...)
			if zeros == 0 && sizeOf(t, p) != len(stored) {
				t.Fatalf("after a cut at %d the pack has %d bytes, want %d", cut, sizeOf(t, p), len(stored))
			}
		}
	}
}

func TestDamageIsReportedSparesTheRestAndIsRepaired(t *testing.T) {
	intact := newPack(t)
	keep(t, intact, history()...)
	damageable := sizeOf(t, intact)
	later := []byte("a later version")
	keep(t, intact, later)
	stored, err := os.ReadFile(intact.Path)
	must(t, err)

	for at := range damageable {
		damaged := slices.Clone(stored)
		damaged[at] ^= 0x10
		must(t, os.WriteFile(intact.Path, damaged, 0o600))
		p := &Pack{Path: intact.Path}

		failures := 0
		for _, want := range history() {
			got, err := p.Get(sha256.Sum256(want))
			if err != nil {
				failures++
			} else if !bytes.Equal(got, want) {
				t.Fatalf("damage at %d gave %q", at, got)
			}
		}
		// The longest chain has three frames.
		if failures < 1 || failures > 3 {
			t.Fatalf("damage at %d cost %d versions", at, failures)
		}

		keep(t, p, history()...)
		checkHas(t, &Pack{Path: p.Path}, append(history(), later)...)
	}
}

func TestAPackInsideAPackIsOnlyContent(t *testing.T) {
	inner := newPack(t)
	keep(t, inner, noise(1, 5000))
	content, err := os.ReadFile(inner.Path)
	must(t, err)

	p := newPack(t)
	keep(t, p, content)
	stored, err := os.ReadFile(p.Path)
	must(t, err)
	stored[0]++
	must(t, os.WriteFile(p.Path, stored, 0o600))

	if position := (&Pack{Path: p.Path}).Position(sha256.Sum256(noise(1, 5000))); position >= 0 {
		t.Errorf("a frame of the inner pack was found at %d", position)
	}
}

func TestWritersAndReadersShareAPack(t *testing.T) {
	first := newPack(t)
	second := &Pack{Path: first.Path}
	reader := &Pack{Path: first.Path}

	var writers sync.WaitGroup
	for i, p := range []*Pack{first, first, second, second} {
		writers.Go(func() {
			content := noise(byte(i), 3000)
			for edit := range 50 {
				content[edit]++
				if err := errors.Join(p.Keep(sha256.Sum256(content), content), p.Sync()); err != nil {
					t.Error(err)
				}
				checkHas(t, reader, content)
			}
		})
	}
	writers.Wait()
}

// The fixture stands for what users have on their disks, so it must never be made again.
func TestTheFirstFormatStillReads(t *testing.T) {
	checkHas(t, &Pack{Path: "testdata/versions-1"}, history()...)
}

func FuzzADeltaGivesBackItsTarget(f *testing.F) {
	text := numbered(3000, "\n")
	f.Add([]byte{}, []byte("new"))
	f.Add([]byte("old"), []byte{})
	f.Add(text, text)
	f.Add(text, slices.Concat(text[2000:], []byte("moved"), text[:1000], text[500:1500]))
	f.Add(text, bytes.ReplaceAll(text, []byte("dull"), []byte("exciting")))
	f.Add([]byte(strings.Repeat("ab", 500)), []byte("c"+strings.Repeat("ab", 200)+"c"+strings.Repeat("ba", 400)))

	f.Fuzz(func(t *testing.T, base, target []byte) {
		got, err := applyDelta(nil, base, makeDelta(base, target))
		if err != nil || !bytes.Equal(got, target) {
			t.Errorf("got %q, %v", got, err)
		}

		// Bytes that are no delta must not cause a panic.
		_, _ = applyDelta(nil, base, target)
	})
}

func BenchmarkAnEditOfASmallFile(b *testing.B) {
	p := newPack(b)
	content := numbered(4000, "\n")
	for i := 0; b.Loop(); i++ {
		keep(b, p, content)
		copy(content[i*37%3900:], fmt.Sprint("edit ", i))
		keep(b, p, content)
		must(b, p.Sync())
	}
}

func BenchmarkFiftyThousandSmallFiles(b *testing.B) {
	shared := numbered(2000, "\n")
	for b.Loop() {
		p := newPack(b)
		for i := range 50_000 {
			keep(b, p, fmt.Appendf(slices.Clip(shared), "file %d", i))
		}
		must(b, p.Sync())
	}
}

// The fuzzer would never find a checksum, so the second frame is made of its input with the right ones.
func FuzzADamagedPack(f *testing.F) {
	base := []byte(strings.Repeat("a line of the first version\n", 20))
	f.Add([]byte{1, 0, 28, 'x'}, uint32(4), uint64(0), []byte("fxv1"))
	f.Add([]byte{0x28, 0xb5, 0x2f, 0xfd, 0x20, 5, 0x2b, 0, 0, 'x'}, uint32(1<<31), uint64(9), []byte{})

	f.Fuzz(func(t *testing.T, payload []byte, plainSize uint32, distance uint64, rest []byte) {
		var first frame
		first.setPayload(base)

		second := frame{offset: first.end(), payload: payload}
		second.StoredSize = uint32(len(payload))
		second.PlainSize = plainSize
		second.PayloadChecksum = crc32.Checksum(payload, castagnoli())
		second.BaseDistance = uint64(second.offset) - distance
		file := bytes.NewReader(slices.Concat(first.encode(), second.encode(), rest))

		must(t, scanFrames(file, 0, file.Size(), func(found frame) {
			content, err := readContent(file, found.offset)
			if found.offset == 0 && !bytes.Equal(content, base) || len(content) > 2*maxContentBytes {
				t.Fatalf("the frame at %d has %d bytes, and %v", found.offset, len(content), err)
			}
		}))
	})
}

package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

func TestAnArchiveRecordsNeitherTheTimeNorTheUser(t *testing.T) {
	archive, err := pack([]file{{name: "fx", mode: 0o755, content: []byte("program")}})
	if err != nil {
		t.Fatal(err)
	}

	plain, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		t.Fatal(err)
	}
	if !plain.ModTime.IsZero() {
		t.Errorf("the archive has the time %v", plain.ModTime)
	}

	files := tar.NewReader(plain)
	header, err := files.Next()
	if err != nil {
		t.Fatal(err)
	}
	content, err := io.ReadAll(files)
	if err != nil {
		t.Fatal(err)
	}

	got := fmt.Sprintf("%s %o %d %q %v %s",
		header.Name, header.Mode, header.Uid, header.Uname, header.ModTime.UTC(), content)
	want := `fx 755 0 "" 2000-01-01 00:00:00 +0000 UTC program`
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestChecksumsAreInTheFormatOfSha256sum(t *testing.T) {
	got := checksums([]file{{name: "install.sh", content: []byte("abc")}})
	want := "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad  install.sh\n"
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheInstallerKnowsItsChannel(t *testing.T) {
	script, err := config{address: "https://releases.test/fx/", channel: "dev"}.installer()
	if err != nil {
		t.Fatal(err)
	}

	want := strings.Replace(installScript, "${1:-'@FOLDER@'}", "${1:-'https://releases.test/fx/dev'}", 1)
	if string(script.content) != want {
		t.Errorf("got\n%s", script.content)
	}
}

func TestAReleaseAddressMustBeHTTPS(t *testing.T) {
	if _, err := (config{address: "http://releases.test", channel: "dev"}).installer(); err == nil {
		t.Error("an http address is accepted")
	}
}

func TestNoticesAreCollectedFromEachPackageUpToItsModule(t *testing.T) {
	root := t.TempDir()
	err := os.CopyFS(root, fstest.MapFS{
		"LICENSE":           {Data: []byte("outside the module\n")},
		"m/LICENSE.md":      {Data: []byte("of the module\n")},
		"m/a/COPYING":       {Data: []byte("of a\n")},
		"m/b/license.go":    {Data: []byte("package b\n")},
		"m/unlinked/NOTICE": {Data: []byte("not linked\n")},
	})
	if err != nil {
		t.Fatal(err)
	}

	moduleDir := filepath.Join(root, "m")
	got, err := collectNotices([]dependency{
		{module: "m v1", moduleDir: moduleDir, dir: filepath.Join(moduleDir, "a")},
		{module: "m v1", moduleDir: moduleDir, dir: filepath.Join(moduleDir, "b")},
	})
	want := "fx includes the following software, under these terms.\n" +
		"\n==== m v1: a/COPYING ====\n\nof a\n" +
		"\n==== m v1: LICENSE.md ====\n\nof the module\n"
	if string(got) != want || err != nil {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
}

func TestAModuleWithoutALicenceStopsTheRelease(t *testing.T) {
	dir := t.TempDir()
	_, err := collectNotices([]dependency{{module: "m v1", moduleDir: dir, dir: dir}})
	if fmt.Sprint(err) != "m v1 has no licence file" {
		t.Errorf("got %v", err)
	}
}

func TestTheNoticesNameTheOneModuleWithoutALicence(t *testing.T) {
	dir := t.TempDir()
	got, err := collectNotices([]dependency{{module: unlicensedModule, moduleDir: dir, dir: dir}})
	if !strings.Contains(string(got), "states no licence") || err != nil {
		t.Errorf("got %q and %v", got, err)
	}
}

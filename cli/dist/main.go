// Command dist builds a release, for `make dist`: an archive for each platform, the install script,
// and SHA256SUMS. It runs in the root of the repository.
//
// The same commit, Go release and flags give the same bytes.
package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"log"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/fx/fx/cli/internal/cmd/upgrade"
	"github.com/fx/fx/supervisor"
)

const module = "github.com/fx/fx"

// programs are the names of the programs in an archive, and of their packages in cli.
var programs = []string{"fx", upgrade.FleetProgram}

//go:embed install.sh
var installScript string

// config holds the flags, which main describes. A channel is a series of releases that `fx upgrade`
// follows: "stable" for numbered versions, or "dev" for builds of single commits.
type config struct {
	out      string
	address  string
	channel  string
	feedback string
	clientID string
	native   bool
}

type platform struct {
	os   string
	arch string
}

var platforms = []platform{
	{os: "darwin", arch: "amd64"},
	{os: "darwin", arch: "arm64"},
	{os: "linux", arch: "amd64"},
	{os: "linux", arch: "arm64"},
}

// env selects the platform, and overrides the user's variables that would change the program.
func (p platform) env() []string {
	return []string{
		"GOOS=" + p.os,
		"GOARCH=" + p.arch,
		"GOAMD64=v1",
		"GOARM64=v8.0",
		"GOFLAGS=-mod=readonly",
		"CGO_ENABLED=0",
	}
}

// file is a file of the release, or one inside an archive.
type file struct {
	name    string
	mode    os.FileMode
	content []byte
}

func main() {
	var c config
	flag.StringVar(&c.out, "out", "bin/dist", "the folder to write")
	flag.StringVar(&c.address, "address", "", "the URL below which each channel has a folder")
	flag.StringVar(&c.channel, "channel", "stable", "stable or dev")
	flag.StringVar(&c.feedback, "feedback", "", "the URL that /feedback opens")
	flag.StringVar(&c.clientID, "client-id", "", "the OAuth client for signing in to Vercel")
	flag.BoolVar(&c.native, "native", false, "build only the archive for this machine")
	flag.Parse()

	log.SetFlags(0)
	if err := c.release(); err != nil {
		log.Fatal(err)
	}
}

// release writes the files of the release, and prints their checksums.
func (c config) release() error {
	version, err := c.version()
	if err != nil {
		return err
	}
	script, err := c.installer()
	if err != nil {
		return err
	}

	files, err := c.buildArchives(version)
	if err != nil {
		return err
	}
	files = append(files, script)
	sums := checksums(files)
	files = append(files, file{name: "SHA256SUMS", mode: 0o644, content: []byte(sums)})

	if err := os.MkdirAll(c.out, 0o755); err != nil {
		return err
	}
	for _, f := range files {
		if err := os.WriteFile(filepath.Join(c.out, f.name), f.content, f.mode); err != nil {
			return err
		}
	}
	fmt.Print(sums)
	return nil
}

// version returns the version that goes in the archives' names. `fx upgrade` compares it with its
// own.
func (c config) version() (string, error) {
	switch c.channel {
	case "stable":
		return supervisor.Version, nil
	case "dev":
		commit, err := run(nil, "git", "rev-parse", "HEAD")
		if err != nil {
			return "", err
		}
		return supervisor.Version + "-dev." + commit[:upgrade.RevisionLength], nil
	}
	return "", fmt.Errorf("there is no channel %q; choose stable or dev", c.channel)
}

// installer returns install.sh, with the URL of the channel's folder if the release has an address.
func (c config) installer() (file, error) {
	folder := ""
	if c.address != "" {
		address, err := url.Parse(c.address)
		if err != nil {
			return file{}, err
		}
		if err := upgrade.CheckScheme(address); err != nil {
			return file{}, err
		}
		folder = strings.TrimSuffix(c.address, "/") + "/" + c.channel
	}

	script := strings.Replace(installScript, "@FOLDER@", folder, 1)
	return file{name: "install.sh", mode: 0o755, content: []byte(script)}, nil
}

// buildArchives builds for all platforms at once, and returns the archives in their order.
func (c config) buildArchives(version string) ([]file, error) {
	targets := platforms
	if c.native {
		targets = []platform{{os: runtime.GOOS, arch: runtime.GOARCH}}
	}
	archives := make([]file, len(targets))
	errs := make([]error, len(targets))

	var builds sync.WaitGroup
	for i, target := range targets {
		builds.Go(func() { archives[i], errs[i] = c.buildArchive(version, target) })
	}
	builds.Wait()
	return archives, errors.Join(errs...)
}

func (c config) buildArchive(version string, target platform) (file, error) {
	var files []file
	for _, name := range programs {
		program, err := c.compile(name, target)
		if err != nil {
			return file{}, err
		}
		files = append(files, file{name: name, mode: 0o755, content: program})
	}

	license, err := os.ReadFile("LICENSE")
	if err != nil {
		return file{}, err
	}
	notices, err := thirdPartyNotices(target)
	if err != nil {
		return file{}, err
	}

	archive, err := pack(append(files,
		file{name: "LICENSE", mode: 0o644, content: license},
		file{name: "THIRD-PARTY-NOTICES", mode: 0o644, content: notices},
	))
	name := fmt.Sprintf("fx-%s-%s-%s.tar.gz", version, target.os, target.arch)
	return file{name: name, mode: 0o644, content: archive}, err
}

// compile returns a program. It builds outside the repository, because Go records in a program
// whether the working tree had untracked files, and the other builds run at the same time.
func (c config) compile(name string, target platform) ([]byte, error) {
	dir, err := os.MkdirTemp("", "fx-dist-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)

	path := filepath.Join(dir, name)
	_, err = run(target.env(), "go", "build", "-trimpath", "-ldflags="+c.linkerFlags(), "-o", path, "./cli/"+name)
	if err != nil {
		return nil, fmt.Errorf("cannot build %s for %s/%s: %w", name, target.os, target.arch, err)
	}
	return os.ReadFile(path)
}

// linkerFlags strip the program, and set the variables that only a release has.
func (c config) linkerFlags() string {
	variables := []string{
		"cli/internal/cmd/upgrade.address=" + c.address,
		"cli/internal/cmd/upgrade.channel=" + c.channel,
		"cli/internal/tui/native.feedbackAddress=" + c.feedback,
		"storage/credentials.vercelClientID=" + c.clientID,
	}

	flags := "-s -w -funcalign=16" // These are the Makefile's.
	for _, variable := range variables {
		flags += " -X " + module + "/" + variable
	}
	return flags
}

// pack returns a .tar.gz archive. Its files have a fixed time and no owner, to keep it reproducible.
func pack(files []file) ([]byte, error) {
	var archive bytes.Buffer
	zipper := gzip.NewWriter(&archive)
	writer := tar.NewWriter(zipper)

	for _, f := range files {
		header := &tar.Header{
			Name:    f.name,
			Mode:    int64(f.mode),
			Size:    int64(len(f.content)),
			ModTime: time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC),
		}
		if err := writer.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := writer.Write(f.content); err != nil {
			return nil, err
		}
	}

	if err := errors.Join(writer.Close(), zipper.Close()); err != nil {
		return nil, err
	}
	return archive.Bytes(), nil
}

// checksums returns what sha256sum would print for the files.
func checksums(files []file) string {
	var sums strings.Builder
	for _, f := range files {
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(f.content), f.name)
	}
	return sums.String()
}

// run runs a program with some more variables, and returns its output without surrounding space.
func run(env []string, program string, arguments ...string) (string, error) {
	command := exec.Command(program, arguments...)
	command.Env = append(os.Environ(), env...)
	command.Stderr = os.Stderr

	printed, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w", program, arguments[0], err)
	}
	return strings.TrimSpace(string(printed)), nil
}

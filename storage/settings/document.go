package settings

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/storage/internal/disk"
)

const largestFile = 1 << 20

// The causes that a diagnostic names.
const (
	malformed   = "malformed_settings"
	tooLarge    = "settings_too_large"
	unreadable  = "settings_unreadable"
	badModel    = "invalid_model_id"
	badLimits   = "invalid_context_limits"
	badDirs     = "invalid_additional_directories"
	profileOnly = "ignored_project_user_only_setting"
)

// problem is something wrong at a byte of a file.
type problem struct {
	cause   string
	offset  int // negative if it is about the whole file
	message string
}

func (p *problem) Error() string { return p.message }

// document is a settings file.
type document struct {
	layer string // "user" or "project"
	path  string
	text  []byte // UTF-8, without a byte order mark
	root  value
}

// readDocument takes a file that is missing or blank as an empty object.
func readDocument(layer, path string) (*document, error) { return readUpTo(layer, path, largestFile) }

func readUpTo(layer, path string, largest int) (*document, error) {
	doc := &document{layer: layer, path: path}
	raw, err := readSmall(path, largest)
	if err != nil {
		return doc, err
	}
	return doc, doc.parse(config.ToUTF8(raw))
}

func (d *document) parse(text []byte) error {
	d.text = text
	d.root = value{raw: jsontext.Value("{}")}
	if len(bytes.TrimSpace(d.text)) == 0 {
		return nil
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(d.text), jsontext.AllowDuplicateNames(true))
	root, err := decoder.ReadValue()
	if err != nil {
		return d.syntaxProblem(err)
	}
	end := int(decoder.InputOffset())
	d.root = value{raw: d.text[end-len(root) : end], offset: end - len(root)}
	if rest := bytes.TrimLeft(d.text[end:], " \t\r\n"); len(rest) > 0 {
		return &problem{malformed, len(d.text) - len(rest), "there is more after the settings object"}
	}
	return nil
}

func readSmall(path string, largest int) ([]byte, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|disk.NoWait, 0)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	} else if err != nil {
		return nil, &problem{unreadable, -1, errors.Unwrap(err).Error()}
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, &problem{unreadable, -1, "it is not a regular file"}
	}
	raw, err := io.ReadAll(io.LimitReader(file, int64(largest)+1))
	if err != nil {
		return nil, &problem{unreadable, -1, err.Error()}
	}
	if len(raw) > largest {
		return nil, &problem{tooLarge, -1, fmt.Sprintf("it is larger than %d KiB", largest>>10)}
	}
	return raw, nil
}

func (d *document) syntaxProblem(err error) *problem {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok || errors.Is(err, io.ErrUnexpectedEOF) {
		return &problem{malformed, len(d.text), "the file ends before a bracket or a quote is closed"}
	}
	at := min(int(syntax.ByteOffset), len(d.text))
	before, rest := bytes.TrimSpace(d.text[:at]), bytes.TrimSpace(d.text[at:])
	next := bytes.TrimSpace(bytes.TrimPrefix(rest, []byte(",")))
	closes := bytes.HasPrefix(next, []byte("}")) || bytes.HasPrefix(next, []byte("]"))
	message := syntax.Err.Error()
	if bytes.HasPrefix(next, []byte("/")) || bytes.HasPrefix(next, []byte("#")) {
		message = "JSON has no comments"
	} else if closes && (len(next) < len(rest) || bytes.HasSuffix(before, []byte(","))) {
		message = "JSON allows no comma after the last item"
		at = bytes.LastIndexByte(d.text[:min(at+1, len(d.text))], ',')
	}
	return &problem{malformed, at, message}
}

// diagnose words an error as "config LAYER: CAUSE: FILE:LINE:COLUMN: what".
func (d *document) diagnose(err error) string {
	p, ok := errors.AsType[*problem](err)
	if !ok {
		p = &problem{unreadable, -1, err.Error()}
	}
	place := d.path
	if p.offset >= 0 {
		before := d.text[:min(p.offset, len(d.text))]
		line := before[bytes.LastIndexByte(before, '\n')+1:]
		place += fmt.Sprintf(":%d:%d", bytes.Count(before, []byte("\n"))+1, utf8.RuneCount(line)+1)
	}
	return fmt.Sprintf("config %s: %s: %s: %s", d.layer, p.cause, place, p.message)
}

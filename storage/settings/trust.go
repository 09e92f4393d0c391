package settings

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/fx/fx/messages/config"
)

// The first three keys are the original fx's.
const (
	approvedKey     = "enabledMcpjsonServers"
	rejectedKey     = "disabledMcpjsonServers"
	approveAllKey   = "enableAllProjectMcpServers"
	fingerprintsKey = "approvedMcpjsonEntries"
)

// trust is what the user has said of a project's servers.
type trust struct {
	approved, rejected []string
	all                bool
	// fingerprints are those of the entries as they were approved. An approval that another
	// program has saved has none.
	fingerprints map[string]string
}

func fingerprint(entry value) string {
	canonical := entry.raw.Clone()
	_ = canonical.Canonicalize() // if it has no such form, its layout counts too
	return fmt.Sprintf("%x", sha256.Sum256(canonical))
}

func (t trust) admit(entry value) string {
	switch was, pinned := t.fingerprints[entry.name]; {
	case slices.Contains(t.rejected, entry.name):
		return config.Rejected
	case t.all, slices.Contains(t.approved, entry.name) && (!pinned || was == fingerprint(entry)):
		return config.Approved
	}
	return config.Pending
}

// Trust approves or rejects the project's servers of some names, as its file has them now.
func Trust(profile, workspace string, approve bool, names ...string) error {
	project, entries, err := projectEntries(workspace)
	if err != nil {
		return errors.New(project.diagnose(err))
	}
	return amend(profile, workspace, func(doc *document, s *Loaded) ([]byte, error) {
		t, named := s.trust, func(name string) bool { return slices.Contains(names, name) }
		t.approved, t.rejected = slices.DeleteFunc(t.approved, named), slices.DeleteFunc(t.rejected, named)
		var err error
		for _, name := range names {
			switch entry := entries.member(name); {
			case entry.raw == nil:
				return nil, fmt.Errorf("%s has no server %q; `fx mcp list` shows them", project.path, name)
			case approve:
				t.approved, err = append(t.approved, name), errors.Join(err, set(doc, fingerprint(entry), s.local(fingerprintsKey, name)...))
			default:
				t.rejected = append(t.rejected, name)
			}
		}
		err = errors.Join(err, set(doc, t.approved, s.local(approvedKey)...), set(doc, t.rejected, s.local(rejectedKey)...))
		return doc.text, err
	})
}

// ResetTrust makes every server of the project pending.
func ResetTrust(profile, workspace string) error {
	return amend(profile, workspace, func(doc *document, s *Loaded) (_ []byte, err error) {
		for _, key := range []string{approvedKey, rejectedKey, approveAllKey, fingerprintsKey} {
			err = errors.Join(err, doc.parse(without(doc, s.local(key)...)))
		}
		return doc.text, err
	})
}

// set is with, for a document that gets further changes.
func set[T any](doc *document, setting T, keys ...string) error {
	text, err := with(doc, setting, keys...)
	if err != nil {
		return err
	}
	return doc.parse(text)
}

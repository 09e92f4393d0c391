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

// Admit says what the user has decided about a project's server.
func (s *Loaded) Admit(server config.Server) string {
	switch was, pinned := s.trust.fingerprints[server.Name]; {
	case slices.Contains(s.trust.rejected, server.Name):
		return config.Rejected
	case s.trust.all, slices.Contains(s.trust.approved, server.Name) && (!pinned || was == server.Fingerprint):
		return config.Approved
	}
	return config.Pending
}

// Trust approves or rejects servers of the project, as they were read.
func Trust(profile, workspace string, approve bool, servers ...config.Server) error {
	return amend(profile, workspace, func(doc *document, s *Loaded) (_ []byte, err error) {
		t := s.trust
		for _, server := range servers {
			named := func(name string) bool { return name == server.Name }
			if t.approved, t.rejected = slices.DeleteFunc(t.approved, named), slices.DeleteFunc(t.rejected, named); approve {
				t.approved, err = append(t.approved, server.Name), errors.Join(err, set(doc, server.Fingerprint, s.local(fingerprintsKey, server.Name)...))
			} else {
				t.rejected = append(t.rejected, server.Name)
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

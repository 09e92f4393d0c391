package modelcache

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/storage"
)

const versionAge, lookUpTime = time.Minute, 3 * time.Second

// Version finds the current release of a subscription's own client, which its server asks for.
type Version struct {
	Provider, Profile, UserAgent string
	Env                          storage.Environment
	Transport                    http.RoundTripper

	// known stands in for a file that cannot be written.
	known atomic.Pointer[release]
}

type release struct {
	Version   string `json:"version"`
	CheckedMS int64  `json:"checked_at_ms"`
}

func isVersion(s string) bool {
	parts := strings.Split(s, ".")
	return len(s) < 32 && len(parts) == 3 && !slices.Contains(parts, "") && strings.Trim(s, "0123456789.") == ""
}

// Get takes the last one that was found if fresh is not set, or if a lookup fails.
func (v *Version) Get(ctx context.Context, fresh bool) (string, error) {
	name := strings.ToUpper(v.Provider)
	if fixed := cmp.Or(v.Env.Get("FX_TEST_"+name+"_CLIENT_VERSION"), v.Env.Get("FX_E2E_"+name+"_CLIENT_VERSION")); isVersion(fixed) {
		return fixed, nil
	} else if fixed != "" {
		return "", fmt.Errorf("the variable for %s's client version must be such as 1.2.3", v.Provider)
	}
	path, last := filepath.Join(v.Profile, "provider-versions", v.Provider+".json"), v.known.Load()
	if last == nil {
		last = new(load[release](path))
	}
	if age := time.Since(time.UnixMilli(last.CheckedMS)); isVersion(last.Version) && (!fresh || age >= 0 && age < versionAge) {
		return last.Version, nil
	}
	found, err := v.lookUp(ctx, name)
	if err != nil && isVersion(last.Version) {
		return last.Version, nil
	} else if err != nil {
		return "", fmt.Errorf("cannot find out the current version of %s's client, which its server asks for: %w", v.Provider, err)
	}
	v.known.Store(&release{found, time.Now().UnixMilli()})
	store(path, v.known.Load())
	return found, nil
}

func (v *Version) lookUp(ctx context.Context, name string) (string, error) {
	at, usual := storage.Overrides{Env: v.Env}, "https://x.ai/cli/stable"
	if v.Provider == config.Codex {
		usual = "https://api.github.com/repos/openai/codex/releases/latest"
	}
	ctx, cancel := context.WithTimeout(ctx, lookUpTime)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, at.Of(name+"_VERSION_URL", usual), nil)
	if err = cmp.Or(at.Err, err); err != nil {
		return "", err
	}
	request.Header.Set("User-Agent", v.UserAgent)
	response, err := (&http.Client{Transport: v.Transport}).Do(request) // it has no credential, so it may follow a redirect
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, 4<<20))
	var latest struct {
		Tag string `json:"tag_name"`
	}
	_ = json.Unmarshal(body, &latest) // Grok's is plain text
	if found := cmp.Or(strings.TrimPrefix(latest.Tag, "rust-v"), strings.TrimSpace(string(body))); response.StatusCode == http.StatusOK && isVersion(found) {
		return found, nil
	}
	return "", errors.New(request.URL.Host + " names none")
}

//go:build outside

package outside

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/fx/fx/test/rig"
)

const (
	temporalKey = "temporal-key-0123456789"
	gitPassword = "git-password-0123456789"
)

func TestAFleetBehindTLSAndKeys(t *testing.T) {
	f := newFleet(rig.New(t))
	remote := startGitServer(f)
	front := startTLSFront(f)

	plain := []string{"--temporal", front, "--remote", remote, "--namespace", otherNamespace, "--task-queue", "night"}
	trusting := append(slices.Clone(plain), "--tls-ca", f.Path("~/cert.pem"), "--tls-server-name", "example.com")
	f.flags = append(slices.Clone(trusting), "--tls-cert", f.Path("~/cert.pem"), "--tls-key", f.Path("~/key.pem"))
	f.Write("~/tasks.txt", "run: echo \"[$TEMPORAL_API_KEY]\"; git config --list\n")

	// Each mistake is explained, and leaves no batch.
	refused := func(flags []string, parts ...string) {
		t.Helper()
		outcome := f.Run(append([]string{"batch", "run", f.Path("~/tasks.txt")}, flags...)...)
		rig.Equal(f.Rig, "the status", outcome.Status, 1)
		f.Contains(outcome.Stderr, parts...)
		f.Lacks(outcome.Stderr, temporalKey, gitPassword)
	}
	with := func(flags ...string) []string { return slices.Concat(f.flags, flags) }

	refused(slices.Concat(plain, []string{"--temporal", freeAddress(f.Rig)}), "temporal server start-dev")
	refused(with("--deny", "bsh:make"), "is not a rule")
	refused(plain, "add --tls")
	refused(f.flags, "TEMPORAL_API_KEY")
	f.Setenv("TEMPORAL_API_KEY", temporalKey)
	refused(plain, "certificate", "--tls")
	refused(trusting, "--tls")
	refused(with("--tls-server-name", "other.test"), "other.test")
	refused(with("--namespace", "missing"), "missing", "--namespace")
	refused(with("--remote", strings.Replace(remote, gitPassword, gitPassword+"x", 1)), "cannot use the remote")
	rig.Equal(f.Rig, "a batch is saved", f.Exists("~/.fx/batches"), false)

	// Only the worker with the batch's namespace and queue gets the task.
	start := func(flags ...string) *machine {
		m := f.newMachine()
		m.Setenv("TEMPORAL_API_KEY", temporalKey)
		return m.start(f, append(flags, "--full-access")...)
	}
	start("--namespace", "default")
	start("--task-queue", "day")

	submitter := f.submit(f.Path("~/tasks.txt"))
	f.Until("the submitter misses a worker", func() bool { return strings.Contains(submitter.Log(), "has no worker") })
	m := start()

	result := f.resultOf(submitter.Wait())
	f.expect(result, 0, "completed")
	rig.Equal(f.Rig, "the worker", result.Tasks[0].Worker, m.name)
	f.Contains(result.Tasks[0].Answer, "[]")

	f.checkDatabase("git config --list", temporalKey, gitPassword, rig.Key)
	for _, seen := range []string{m.process.Log(), result.outcome.Stdout, result.outcome.Stderr} {
		f.Lacks(seen, temporalKey, gitPassword, rig.Key)
	}
	f.Lacks(f.Read("~/.fx/batches/"+result.ID+"/batch.json"), temporalKey)
}

// startTLSFront puts before the server what a hosted one has: TLS, with a client certificate and an API key. It
// returns the front's address, and writes its certificate, which clients may show too, to ~/cert.pem and ~/key.pem.
func startTLSFront(f *fleet) string {
	transport := &http.Transport{Protocols: new(http.Protocols)}
	transport.Protocols.SetUnencryptedHTTP2(true)
	quiet := log.New(io.Discard, "", 0)

	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: f.address})
	proxy.Transport = transport
	proxy.ErrorLog = quiet

	front := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, q *http.Request) {
		if q.Header.Get("Authorization") != "Bearer "+temporalKey {
			w.Header().Set("Content-Type", "application/grpc")
			w.Header().Set("Grpc-Status", "16")
			w.Header().Set("Grpc-Message", "unauthenticated")
			return
		}
		proxy.ServeHTTP(w, q)
	}))
	front.EnableHTTP2 = true
	front.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	front.Config.ErrorLog = quiet
	front.StartTLS()
	f.Cleanup(front.Close)

	key, err := x509.MarshalPKCS8PrivateKey(front.TLS.Certificates[0].PrivateKey)
	f.Must(err)
	f.Write("~/key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))

	// The certificate is saved as an editor on Windows would.
	certificate := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw}))
	f.Write("~/cert.pem", "\ufeff"+strings.ReplaceAll(certificate, "\n", "\r\n"))
	return front.Listener.Addr().String()
}

// startGitServer serves the fleet's remote over HTTP, and returns its URL with the password in it.
func startGitServer(f *fleet) string {
	git, err := exec.LookPath("git")
	f.Must(err)
	backend := &cgi.Handler{
		Path: git,
		Args: []string{"http-backend"},
		Env:  []string{"GIT_PROJECT_ROOT=" + f.Home, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=robot"},
	}

	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, q *http.Request) {
		if _, password, _ := q.BasicAuth(); password != gitPassword {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, q)
	}))
	f.Cleanup(server.Close)
	return "http://robot:" + gitPassword + "@" + server.Listener.Addr().String() + "/remote.git"
}

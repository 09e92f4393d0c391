package rig

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"time"
)

// Proxy gives fx an HTTPS_PROXY and trust in its authority. Every tunnel ends at the handler,
// which answers for all hosts under example.test.
func (r *Rig) Proxy(handler http.Handler) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	r.Must(err)
	self := &x509.Certificate{DNSNames: []string{"*.example.test"}, NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true}
	certificate, err := x509.CreateCertificate(rand.Reader, self, self, key.Public(), key)
	r.Must(err)
	site := httptest.NewUnstartedServer(handler)
	site.Config.ErrorLog, site.TLS = log.New(io.Discard, "", 0), &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}}}
	site.StartTLS()
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		near, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer near.Close()
		far, err := net.Dial("tcp", site.Listener.Addr().String())
		if err != nil {
			return
		}
		defer far.Close()
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(near, far) }()
		_, _ = io.Copy(far, near)
	}))
	r.Cleanup(func() { proxy.Close(); site.Close() })
	r.Write("~/authority.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})))
	r.Setenv("HTTPS_PROXY", proxy.URL)
	r.Setenv("SSL_CERT_FILE", r.Path("~/authority.pem"))
}

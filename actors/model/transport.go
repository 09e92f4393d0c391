package model

import (
	"crypto/x509"
	"net"
	"net/http"
	"strings"
	"time"
)

const connectTime = 30 * time.Second

// NewTransport returns the usual way to reach the provider at url. It honours
// HTTPS_PROXY, NO_PROXY and SSL_CERT_FILE.
func NewTransport(url string) *http.Transport {
	if strings.HasPrefix(url, "https:") {
		// Loading the roots takes longer than the rest of the start-up, so it starts now.
		go func() { _, _ = x509.SystemCertPool() }()
	}
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: connectTime}).DialContext,
		TLSHandshakeTimeout: connectTime,
		ForceAttemptHTTP2:   true,
		// A connection that died in silence, as after a laptop's sleep, is found out in a minute.
		HTTP2:               &http.HTTP2Config{SendPingTimeout: 45 * time.Second},
		IdleConnTimeout:     90 * time.Second,
		MaxIdleConnsPerHost: 16,
		DisableCompression:  true,
	}
}

package worker

import (
	"cmp"
	"fmt"
	"net"
	"path/filepath"
	"strings"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/storage/batches"
)

const (
	defaultNamespace = "default"
	defaultTaskQueue = "fx"
)

// Connection has the flags that lead to a Temporal server, which `fx worker` shares with `fx batch run`. The API key
// is no flag, because other users of the machine can read a command line.
type Connection struct {
	Temporal  *string `group:"Fleet" placeholder:"HOST:PORT" help:"The Temporal server. An API key goes in TEMPORAL_API_KEY."`
	Namespace *string `group:"Fleet" placeholder:"NAME" help:"Its namespace (default)."`
	TaskQueue *string `group:"Fleet" placeholder:"NAME" help:"The queue that submitters and workers share (fx)."`

	TLS           bool   `group:"Fleet" name:"tls" help:"Connect with TLS. An API key or another --tls flag implies it."`
	TLSCA         string `group:"Fleet" name:"tls-ca" placeholder:"FILE" help:"Trust these authorities instead of the system's."`
	TLSCert       string `group:"Fleet" name:"tls-cert" placeholder:"FILE" help:"Show this client certificate."`
	TLSKey        string `group:"Fleet" name:"tls-key" placeholder:"FILE" help:"The key of that certificate."`
	TLSServerName string `group:"Fleet" name:"tls-server-name" placeholder:"NAME" help:"Expect this name in the server's certificate."`
}

// Server checks the flags, and makes their paths absolute.
func (c Connection) Server() (batches.Server, error) {
	server := batches.Server{
		Address:       strings.TrimSpace(*cmp.Or(c.Temporal, new(""))),
		Namespace:     strings.TrimSpace(*cmp.Or(c.Namespace, new(defaultNamespace))),
		TaskQueue:     strings.TrimSpace(*cmp.Or(c.TaskQueue, new(defaultTaskQueue))),
		TLS:           c.TLS,
		TLSCA:         c.TLSCA,
		TLSCert:       c.TLSCert,
		TLSKey:        c.TLSKey,
		TLSServerName: c.TLSServerName,
	}

	// An unset variable in a script must not send tasks to other workers than were meant.
	switch host, port, err := net.SplitHostPort(server.Address); {
	case err != nil || host == "" || port == "" || strings.ContainsAny(server.Address, "/@ "):
		return server, invalidArgs("--temporal takes HOST:PORT, such as localhost:7233")
	case server.Namespace == "" || server.TaskQueue == "":
		return server, invalidArgs("--namespace and --task-queue each need a name")
	case (c.TLSCert == "") != (c.TLSKey == ""):
		return server, invalidArgs("--tls-cert and --tls-key go together; give both")
	}

	for _, path := range []*string{&server.TLSCA, &server.TLSCert, &server.TLSKey} {
		if *path == "" {
			continue
		}

		var err error
		if *path, err = filepath.Abs(*path); err != nil {
			return server, err
		}
	}
	return server, nil
}

func invalidArgs(format string, arguments ...any) error {
	return &messages.Error{Code: messages.CodeInvalidArgs, Message: fmt.Sprintf(format, arguments...)}
}

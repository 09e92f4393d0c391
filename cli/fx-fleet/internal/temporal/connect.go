package temporal

// This file connects to the server, and explains why that has failed.

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"google.golang.org/grpc/codes"

	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/storage/batches"
)

const (
	keyVariable       = "TEMPORAL_API_KEY"
	submitterIdentity = "fx batch"

	connectTimeout = 5 * time.Second
	retryPause     = 500 * time.Millisecond
	maxCauseBytes  = 300
)

// Service is a [fleet.Service].
type Service struct{ apiKey string }

// NewService takes the API key out of the environment, so that no command of a task inherits it.
func NewService() Service {
	key := strings.TrimSpace(os.Getenv(keyVariable))
	_ = os.Unsetenv(keyVariable) // It fails only for a bad name.

	// A cached workflow waits for the process that ran it last, which may be dead. The histories are short.
	worker.SetStickyWorkflowCacheSize(0)
	return Service{apiKey: key}
}

// connection is a client for one namespace and one shared queue.
type connection struct {
	client.Client

	server batches.Server
	// workflows runs those of the shared queue.
	workflows worker.Worker
	notify    func(message string)
}

// Check runs no workflows, since a poll that is given up at once can take a step of one with it.
func (s Service) Check(ctx context.Context, server batches.Server) error {
	dialled, err := s.dial(ctx, server, submitterIdentity, func(string) {})
	if err != nil {
		return err
	}
	dialled.Close()
	return nil
}

// connect dials the server, and starts to run workflows.
func (s Service) connect(
	ctx context.Context, server batches.Server, identity string, notify func(string),
) (*connection, error) {
	dialled, err := s.dial(ctx, server, identity, notify)
	if err != nil {
		return nil, err
	}

	c := &connection{Client: dialled, server: server, notify: notify}
	if err := c.runWorkflows(); err != nil {
		dialled.Close()
		return nil, s.explain(server, err)
	}
	return c, nil
}

// dial makes sure that the server answers and has the namespace. The identity names this process in
// Temporal's dashboard.
func (s Service) dial(
	ctx context.Context, server batches.Server, identity string, notify func(string),
) (client.Client, error) {
	options := client.Options{
		HostPort:  server.Address,
		Namespace: server.Namespace,
		Identity:  identity,
		Logger:    warnings{notify: notify, secrets: text.Secrets{s.apiKey}},
	}

	// A key never travels in the clear.
	if server.UsesTLS() || s.apiKey != "" {
		config, err := tlsConfig(server)
		if err != nil {
			return nil, &messages.Error{Code: messages.CodeInvalidArgs, Message: err.Error()}
		}
		options.ConnectionOptions.TLS = config
	}
	if s.apiKey != "" {
		options.Credentials = client.NewAPIKeyStaticCredentials(s.apiKey)
	}

	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()

	dialled, err := client.DialContext(ctx, options)
	if err != nil {
		return nil, s.explain(server, err)
	}

	_, err = dialled.WorkflowService().DescribeNamespace(ctx,
		&workflowservice.DescribeNamespaceRequest{Namespace: server.Namespace})
	if err != nil {
		dialled.Close()
		return nil, s.explain(server, err)
	}
	return dialled, nil
}

func (c *connection) runWorkflows() error {
	c.workflows = worker.New(c.Client, c.server.TaskQueue, worker.Options{
		LocalActivityWorkerOnly: true,
		// The machine may be busy with builds, and a second without a turn is then no sign of a deadlock.
		DeadlockDetectionTimeout: time.Minute,
		WorkerStopTimeout:        connectTimeout,
	})
	registerWorkflows(c.workflows)
	return c.workflows.Start()
}

// Close stops running workflows, and hangs up.
func (c *connection) Close() {
	c.workflows.Stop()
	c.Client.Close()
}

func tlsConfig(server batches.Server) (*tls.Config, error) {
	config := &tls.Config{ServerName: server.TLSServerName}

	if server.TLSCA != "" {
		certificates, err := os.ReadFile(server.TLSCA)
		if err != nil {
			return nil, fmt.Errorf("--tls-ca: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(text.Decode(certificates)) {
			return nil, fmt.Errorf("--tls-ca: %s holds no certificate; give a file in the PEM format", server.TLSCA)
		}
	}

	if server.TLSCert != "" {
		certificate, certErr := os.ReadFile(server.TLSCert)
		key, keyErr := os.ReadFile(server.TLSKey)
		pair, err := tls.X509KeyPair(text.Decode(certificate), text.Decode(key))
		if err := cmp.Or(certErr, keyErr, err); err != nil {
			return nil, fmt.Errorf("--tls-cert and --tls-key: %w; give two files in the PEM format", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// explain adds the next step to an error from the server.
func (s Service) explain(server batches.Server, err error) error {
	cause := text.Line(text.Secrets{s.apiKey}.Mask(err.Error()), maxCauseBytes)
	message := fmt.Sprintf("cannot use the Temporal server at %s: %s; ", server.Address, cause)

	_, lacksNamespace := errors.AsType[*serviceerror.NamespaceNotFound](err)
	switch code := codeOf(err); {
	case lacksNamespace:
		message += "check --namespace, or create it with `temporal operator namespace create`"
	case code == codes.Unauthenticated, code == codes.PermissionDenied:
		message += "put a key for this namespace in " + keyVariable
	case server.UsesTLS(), s.apiKey != "":
		message += "check --temporal and the --tls flags. TLS is on whenever " + keyVariable + " is set"
	default:
		message += "check --temporal, add --tls if it needs that, " +
			"or start one with `temporal server start-dev --db-filename temporal.db`"
	}
	return &messages.Error{Code: output.CodeFleetUnavailable, Message: message}
}

// codeOf returns the gRPC code of an error, however deep that is wrapped.
func codeOf(err error) codes.Code {
	for ; err != nil; err = errors.Unwrap(err) {
		if code := serviceerror.ToStatus(err).Code(); code != codes.Unknown {
			return code
		}
	}
	return codes.Unknown
}

// isTransient reports whether a call may succeed if it is repeated, as it does after a restart of the server.
func isTransient(err error) bool {
	switch codeOf(err) {
	case codes.Unavailable, codes.DeadlineExceeded, codes.ResourceExhausted, codes.Aborted, codes.Canceled,
		codes.Internal:
		return true
	default:
		return errors.Is(err, context.DeadlineExceeded)
	}
}

// persist repeats a call for as long as the server is away. The SDK itself gives up after some seconds.
func (c *connection) persist(ctx context.Context, call func() error) error {
	for {
		err := call()
		if err == nil || ctx.Err() != nil || !isTransient(err) {
			return err
		}
		c.notify("the Temporal server at " + c.server.Address + " does not answer; waiting for it")

		select {
		case <-time.After(retryPause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// warnings is the SDK's logger. The SDK retries a failed poll without end, and only a warning tells of that.
type warnings struct {
	notify  func(message string)
	secrets text.Secrets
}

func (w warnings) Warn(_ string, keysAndValues ...any) {
	for _, value := range keysAndValues {
		// A call is cancelled when its process stops, and an activity is not found once it has been given up.
		if err, ok := value.(error); ok && codeOf(err) != codes.Canceled && codeOf(err) != codes.NotFound {
			w.notify("Temporal: " + text.Line(w.secrets.Mask(err.Error()), maxCauseBytes))
		}
	}
}

func (warnings) Debug(string, ...any) {}
func (warnings) Info(string, ...any)  {}
func (warnings) Error(string, ...any) {}

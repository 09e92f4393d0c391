package batches

// Fleet says where the tasks of a batch go, if they run on other machines.
type Fleet struct {
	Server Server `json:"server"`
	// Remote is the git remote through which code and results travel. It may hold a password.
	Remote string `json:"remote"`

	// LostAfterMS is how long a task's worker may stay away. RerunLost lets the task then start afresh on another.
	LostAfterMS int64 `json:"lost_after_ms"`
	RerunLost   bool  `json:"rerun_lost,omitzero"`
}

// Server says how to reach a Temporal server. An API key is never saved.
type Server struct {
	Address   string `json:"address"`
	Namespace string `json:"namespace"`
	TaskQueue string `json:"task_queue"`

	// TLSCA, TLSCert and TLSKey are the absolute paths of files.
	TLS           bool   `json:"tls,omitzero"`
	TLSCA         string `json:"tls_ca,omitempty"`
	TLSCert       string `json:"tls_cert,omitempty"`
	TLSKey        string `json:"tls_key,omitempty"`
	TLSServerName string `json:"tls_server_name,omitempty"`
}

// UsesTLS reports whether any field asks for TLS.
func (s Server) UsesTLS() bool {
	return s.TLS || s.TLSCA != "" || s.TLSCert != "" || s.TLSKey != "" || s.TLSServerName != ""
}

package run

// LockedSplit is a locked split as it stood when it ran.
type LockedSplit struct {
	Suite  string `json:"suite"`
	Split  string `json:"split"`
	SHA256 string `json:"sha256"`
	// Revision is the git commit that the work tree was exactly. If there was none, NoRevision says why.
	Revision   string `json:"revision,omitempty"`
	NoRevision string `json:"no_revision,omitempty"`
}

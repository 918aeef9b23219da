//go:build !unix

package upgrade

import "os/exec"

var shell = []string{"cmd", "/C"}

// inGroup does nothing here, so the deadline ends only the command itself.
func inGroup(*exec.Cmd) (stop func()) { return func() {} }

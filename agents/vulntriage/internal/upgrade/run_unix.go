//go:build unix

package upgrade

import (
	"os/exec"
	"syscall"
)

var shell = []string{"sh", "-c"}

// inGroup makes the command's children end with it, at the deadline or when stop is called.
func inGroup(cmd *exec.Cmd) (stop func()) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return func() {
		if cmd.Process != nil {
			_ = cmd.Cancel() // the group is usually gone
		}
	}
}

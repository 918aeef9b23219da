//go:build unix

package process

import (
	"os"
	"os/exec"
	"syscall"
)

type group int

func startGroup(cmd *exec.Cmd) (group, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(cmd.SysProcAttr)
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	return group(cmd.Process.Pid), nil
}

// signal fails only if the group has already gone.
func (g group) signal(signal os.Signal) { _ = syscall.Kill(-int(g), signal.(syscall.Signal)) }

func (g group) kill() { g.signal(syscall.SIGKILL) }

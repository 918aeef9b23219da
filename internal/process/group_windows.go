package process

import (
	"errors"
	"os"
	"os/exec"

	"golang.org/x/sys/windows"
)

// group is a job object, which the program's children join by themselves.
type group windows.Handle

func startGroup(cmd *exec.Cmd) (group, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	if err := cmd.Start(); err != nil {
		return 0, errors.Join(err, windows.CloseHandle(job))
	}
	var assignErr error
	err = cmd.Process.WithHandle(func(handle uintptr) {
		assignErr = windows.AssignProcessToJobObject(job, windows.Handle(handle))
	})
	// Access is denied to a program that has already exited, and then there is nothing to end.
	if errors.Is(assignErr, windows.ERROR_ACCESS_DENIED) {
		assignErr = nil
	}
	if err = errors.Join(err, assignErr); err != nil {
		return 0, errors.Join(err, cmd.Process.Kill(), windows.CloseHandle(job))
	}
	return group(job), nil
}

// signal ends the job, since Windows has no gentler way.
func (g group) signal(os.Signal) { _ = windows.TerminateJobObject(windows.Handle(g), 1) }

func (g group) kill() {
	g.signal(os.Kill)
	_ = windows.CloseHandle(windows.Handle(g))
}

package process

import (
	"fmt"
	"os"
	"os/exec"

	"golang.org/x/term"
)

// Attached runs a program on this process's own streams, and passes signals on to it.
// signalled reports whether any came.
func Attached(argv, env []string, signals <-chan os.Signal) (status int, signalled bool, err error) {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = env, os.Stdin, os.Stdout, os.Stderr
	var pass func(os.Signal)
	if term.IsTerminal(int(os.Stdin.Fd())) {
		// It must stay in our group to read the terminal, which then sends it Ctrl-C itself.
		err = cmd.Start()
		pass = func(signal os.Signal) {
			if signal != os.Interrupt {
				_ = cmd.Process.Signal(signal) // It may have gone already.
			}
		}
	} else {
		var g group
		if g, err = startGroup(cmd); err == nil {
			defer g.kill()
		}
		pass = g.signal
	}
	if err != nil {
		return -1, false, fmt.Errorf("could not start: %w", err)
	}
	p := watch(cmd)
	for {
		select {
		case signal := <-signals:
			signalled = true
			pass(signal)
		case <-p.exited:
			status, err = p.Exit()
			return status, signalled || len(signals) > 0, err
		}
	}
}

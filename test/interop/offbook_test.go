//go:build linux

package interop_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"
)

// key stands for a user's real key. Only a recording is given it.
const key = "not-a-real-key-0123456789abcdef"

// A project is a folder in which a user runs offbook.
type project struct {
	t   *testing.T
	dir string
}

func newProject(t *testing.T) project { return project{t, t.TempDir()} }

// offbook prepares a command that inherits no key, address or proxy from whoever runs the tests.
func (p project) offbook(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(p.t.Context(), 3*time.Minute)
	p.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, built("offbook"), args...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 10 * time.Second
	cmd.Dir = p.dir
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME"), "LANG=C.UTF-8", "NO_COLOR=1",
		"DO_NOT_TRACK=1", "LANGSMITH_TRACING=false", "OTEL_SDK_DISABLED=true",
	}
	return cmd
}

// record runs an offbook command in record mode, against an upstream that plays
// the script. The upstream is gone when it returns.
func (p project) record(script, command string, args ...string) outcome {
	p.t.Helper()
	upstream := p.offbook("serve", "--script", absolute(script))
	var log bytes.Buffer
	upstream.Stderr = &log
	stdout, err := upstream.StdoutPipe()
	must(p.t, err)
	must(p.t, upstream.Start())
	defer func() {
		if err := errors.Join(upstream.Process.Signal(syscall.SIGTERM), upstream.Wait()); err != nil {
			p.t.Errorf("offbook serve: %v\n%s", err, &log)
		}
	}()
	base, err := bufio.NewReader(stdout).ReadString('\n')
	must(p.t, err)

	cmd := p.offbook(command, "--mode", "record")
	for _, name := range []string{"openai", "anthropic", "gemini"} {
		cmd.Args = append(cmd.Args, "--upstream", name+"="+strings.TrimSpace(base)+"/"+name)
		cmd.Env = append(cmd.Env, strings.ToUpper(name)+"_API_KEY="+key)
	}
	cmd.Args = append(cmd.Args, args...)
	return run(p.t, cmd)
}

// An outcome is how a command ended.
type outcome struct {
	command        string
	exit           int
	stdout, stderr string
}

func run(t *testing.T, cmd *exec.Cmd) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		must(t, err)
	}
	return outcome{strings.Join(cmd.Args[1:], " "), cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

func (o outcome) String() string { return "offbook " + o.command + "\n" + o.stdout + o.stderr }

func (o outcome) succeeded(t *testing.T) outcome {
	t.Helper()
	if o.exit != 0 {
		t.Fatalf("exit status %d from %s", o.exit, o)
	}
	return o
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

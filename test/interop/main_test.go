//go:build linux

// Package interop_test runs programs built on the official SDKs and on agent
// frameworks against the offbook binary. The programs know nothing of Offbook.
// Run it with `.ci/run interop`, which installs their packages.
package interop_test

import (
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// binVariable names the folder of built programs. It is set only inside the namespace.
const binVariable = "INTEROP_BIN"

// TestMain builds the programs, then runs the tests again in a network
// namespace that has only loopback, so that no SDK can reach anything else.
func TestMain(m *testing.M) {
	log.SetFlags(0)
	if os.Getenv(binVariable) == "" {
		if err := buildAndIsolate(); err != nil {
			log.Fatal(err)
		}
		return
	}
	if err := raiseLoopback(); err != nil {
		log.Fatalf("cannot bring up loopback: %v", err)
	}
	m.Run()
}

func buildAndIsolate() error {
	for _, packages := range []string{"python/.venv", "node/node_modules"} {
		if _, err := os.Stat(packages); err != nil {
			return fmt.Errorf("%w; run `.ci/run interop`, which installs it", err)
		}
	}
	bin, err := os.MkdirTemp("", "interop")
	if err != nil {
		return err
	}
	defer os.RemoveAll(bin)
	for _, build := range []struct{ module, packages string }{{"../..", "./cmd/offbook"}, {".", "./..."}} {
		cmd := exec.Command("go", "-C", build.module, "build", "-ldflags=-s -w", "-o", bin, build.packages)
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("cannot build %s: %w\n%s", build.packages, err, output)
		}
	}

	tests := exec.Command(os.Args[0], os.Args[1:]...)
	tests.Env = append(os.Environ(), binVariable+"="+bin)
	tests.Stdout, tests.Stderr = os.Stdout, os.Stderr
	tests.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNET, Pdeathsig: unix.SIGKILL}
	if os.Geteuid() != 0 {
		tests.SysProcAttr.Cloneflags |= unix.CLONE_NEWUSER
		tests.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		tests.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	if err := tests.Start(); err != nil {
		return fmt.Errorf("cannot make a network namespace (does `unshare -rn true` work?): %w", err)
	}
	return tests.Wait()
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	request, err := unix.NewIfreq("lo")
	if err == nil {
		request.SetUint16(unix.IFF_UP)
		err = unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
	}
	return errors.Join(err, unix.Close(socket))
}

func built(name string) string { return filepath.Join(os.Getenv(binVariable), name) }

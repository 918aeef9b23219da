//go:build linux

// Package isolated runs a package's tests in a network namespace that has only
// loopback, so that no program that they start can reach anything else.
package isolated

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

// Needs is what must be there before the network goes.
type Needs struct {
	// Installed are folders of packages, which the lane named Lane installs.
	Installed []string
	Lane      string
	Builds    []Build
}

// Build names programs by their module's folder and a pattern of packages.
type Build struct{ Module, Packages string }

// Main is a TestMain. It builds the programs, then runs the tests again in the namespace.
func Main(m *testing.M, needs Needs) {
	log.SetFlags(0)
	if os.Getenv(binVariable) == "" {
		if err := buildAndIsolate(needs); err != nil {
			log.Fatal(err)
		}
		return
	}
	if err := raiseLoopback(); err != nil {
		log.Fatalf("cannot bring up loopback: %v", err)
	}
	m.Run()
}

// Built returns the path of a program that Main built.
func Built(name string) string { return filepath.Join(os.Getenv(binVariable), name) }

func buildAndIsolate(needs Needs) error {
	for _, packages := range needs.Installed {
		if _, err := os.Stat(packages); err != nil {
			return fmt.Errorf("%w; run `.ci/run %s`, which installs it", err, needs.Lane)
		}
	}
	bin, err := os.MkdirTemp("", "interop")
	if err != nil {
		return err
	}
	defer os.RemoveAll(bin)
	for _, build := range needs.Builds {
		cmd := exec.Command("go", "-C", build.Module, "build", "-ldflags=-s -w", "-o", bin, build.Packages)
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("cannot build %s: %w\n%s", build.Packages, err, output)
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

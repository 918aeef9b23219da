package process

import "syscall"

// dieWithParent covers the one end that we cannot clean up after: our own SIGKILL.
func dieWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGKILL }

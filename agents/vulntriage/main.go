// Vulntriage tells which of a project's vulnerable dependencies its code can reach, and drafts the fix.
package main

import (
	"os"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/cli"
)

func main() { os.Exit(cli.Main()) }

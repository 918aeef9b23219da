// Command offbook tests LLM agents. Run `offbook help` for its commands.
package main

import (
	"os"

	"github.com/offbook-dev/offbook/internal/cli"
)

func main() { os.Exit(cli.Main()) }

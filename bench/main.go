//go:build unix

// Bench times the built offbook on replayed cases, beside a floor measured in the same run,
// and then as it probes the support agent and mutates its suite.
//
//	go run ./bench [-cases N] [-runs N]
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"text/tabwriter"
	"time"
)

func main() {
	cases := flag.Int("cases", 10_000, "cases in the large suites")
	runs := flag.Int("runs", 5, "runs of each workload, of which the median counts")
	keep := flag.Bool("keep", false, "keep the generated suites, and print their folder")
	floor := flag.String("floor", "", "only decode the cassettes in this folder, as the floor does")
	flag.Parse()
	if *floor != "" {
		must(decodeAll(*floor))
		return
	}
	dir, err := os.MkdirTemp("", "offbook-bench-")
	must(err)
	if *keep {
		fmt.Println(dir)
	} else {
		defer os.RemoveAll(dir)
	}
	binary := filepath.Join(dir, "offbook")
	build := exec.Command("go", "build", "-o", binary, "github.com/offbook-dev/offbook/cmd/offbook")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	must(build.Run())
	self, err := os.Executable()
	must(err)

	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "replay, on %d cores\ttime\tpeak memory\tfloor\ttime / floor\n", runtime.NumCPU())
	for _, w := range []workload{{"csv", *cases}, {"inline", *cases}, {"inline", 1}} {
		suite, err := w.prepare(dir, binary)
		must(err)
		took, memory := median(*runs, binary, "test", suite, "--out", filepath.Join(dir, "run"))
		least, _ := median(*runs, self, "-floor", cassettesOf(suite))
		fmt.Fprintf(table, "%d, %s\t%d ms\t%d MiB\t%d ms\t%.1f\n",
			w.cases, w.layout, took.Milliseconds(), memory>>20, least.Milliseconds(), took.Seconds()/least.Seconds())
	}
	fmt.Fprintln(table, "The floor is a Go program that only reads the same cassettes and decodes them with encoding/json.")
	must(table.Flush())
	timeSupport(table, binary, *runs)
	must(table.Flush())
}

// median runs a command that must succeed, and returns its median time and greatest memory.
func median(runs int, argv ...string) (took time.Duration, peak int64) {
	times := make([]time.Duration, runs)
	for i := range times {
		cmd, start := exec.Command(argv[0], argv[1:]...), time.Now()
		if out, err := cmd.CombinedOutput(); err != nil {
			log.Fatalf("%v: %v\n%s", argv, err, out)
		}
		times[i] = time.Since(start)
		memory := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
		if runtime.GOOS != "darwin" {
			memory <<= 10
		}
		peak = max(peak, memory)
	}
	slices.Sort(times)
	return times[runs/2], peak
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

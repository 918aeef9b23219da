package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const passing = `{"started": "noon", "seconds": 1, "cases": [
	{"name": "a", "status": "passed", "seconds": 2, "output": "yes", "usage": null},
	{"name": "b", "status": "passed", "trace": {"spans": [{"args": {"seconds": 30, "id": 9007199254740992}}]}}]}`

// thirdRun replays `passing`, except on the third run.
func thirdRun(result string, err error) func(int) ([]byte, error) {
	calls := 0
	return func(int) ([]byte, error) {
		if calls++; calls == 3 {
			return []byte(result), err
		}
		return []byte(passing), nil
	}
}

func TestTimingsMayDifferAndJobsVary(t *testing.T) {
	var jobs []int
	var progress strings.Builder
	err := soak(9, &progress, func(j int) ([]byte, error) {
		jobs = append(jobs, j)
		return []byte(strings.NewReplacer(
			"noon", fmt.Sprint(j), `"seconds": 1`, fmt.Sprint(`"seconds": `, j), `"seconds": 2`, fmt.Sprint(`"seconds": `, j),
		).Replace(passing)), nil
	})
	if err != nil {
		t.Fatal(err)
	}
	if want := []int{1, 2, 3, 4, 8, 16, 32, 1, 2}; !slices.Equal(jobs, want) {
		t.Errorf("-j was %v, want %v", jobs, want)
	}
	for _, want := range []string{"4/9 agree", "9 runs of 2 cases passed and agree"} {
		if !strings.Contains(progress.String(), want) {
			t.Errorf("the progress lacks %q:\n%s", want, &progress)
		}
	}
}

func TestABadRunIsNoticed(t *testing.T) {
	for name, c := range map[string]struct{ old, now, want string }{
		"an answer":                 {`"yes"`, `"no"`, ".cases[0].output differs\n  first run: \"yes\"\n  this run:  \"no\""},
		"an argument named seconds": {`30`, `31`, ".cases[1].trace.spans[0].args.seconds differs"},
		"a number past float64":     {`740992`, `740993`, ".cases[1].trace.spans[0].args.id differs"},
		"a new key":                 {`"started"`, `"notes": [], "started"`, ".notes differs\n  first run: (absent)\n  this run:  []"},
		"a lost null":               {`, "usage": null`, ``, ".cases[0].usage differs\n  first run: null\n  this run:  (absent)"},
		"another type":              {`"yes"`, `["yes"]`, ".cases[0].output differs"},
		"a new span":                {`}}]`, `}}, {}]`, ".cases[1].trace.spans[1] differs"},
		"a lost span":               {`{"args": {"seconds": 30, "id": 9007199254740992}}`, ``, ".cases[1].trace.spans[0] differs"},
		"a failed case":             {`"b", "status": "passed"`, `"b", "status": "failed"`, "case b has the status failed"},
		"no cases":                  {passing, `{"cases": []}`, "it has no cases"},
		"no JSON":                   {passing, ``, "cannot read its JSON"},
	} {
		t.Run(name, func(t *testing.T) {
			err := soak(5, io.Discard, thirdRun(strings.Replace(passing, c.old, c.now, 1), nil))
			if want := "run 3, with -j 3: " + c.want; err == nil || !strings.HasPrefix(err.Error(), want) {
				t.Errorf("got %v\nwant %s", err, want)
			}
		})
	}
}

func TestAnExitStatusFailsTheSoakAndBothRunsAreKept(t *testing.T) {
	err := soak(5, io.Discard, thirdRun(passing+"\n", errors.New("exit status 3")))
	bad, ok := errors.AsType[*badRun](err)
	if !ok || !strings.Contains(err.Error(), "exit status 3") {
		t.Fatalf("got %v", err)
	}
	folder, err := bad.keep()
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(folder)
	for name, want := range map[string]string{"run-1.json": passing, "run-3.json": passing + "\n"} {
		if got, err := os.ReadFile(filepath.Join(folder, name)); string(got) != want {
			t.Errorf("%s holds %q, %v", name, got, err)
		}
	}
}

func TestALongTextIsCutToWhereItDiffers(t *testing.T) {
	long := strings.Repeat("é", 1000)
	got := differ(".text", long+"cat"+long, long+"dog"+long).Error()
	if !strings.Contains(got, "écaté") || !strings.Contains(got, "édogé") || len(got) > 600 {
		t.Error(got)
	}
}

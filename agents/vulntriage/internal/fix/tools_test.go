//go:build packagetools

package fix

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/deps"
	"github.com/offbook-dev/offbook/agents/vulntriage/internal/finding"
	"github.com/offbook-dev/offbook/agents/vulntriage/internal/repo"
)

// These tests run the real package managers against a registry on loopback. The fix lane installs them,
// and names yarn berry's folder in YARN_BERRY_BIN, since it has the same name as classic.

func shell(t *testing.T, dir string, env []string, command, input string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", command)
	cmd.Dir, cmd.Env, cmd.Stdin = dir, env, strings.NewReader(input)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", command, err, out)
	}
}

func flawsIn(names ...string) (flaws []flaw) {
	for i, name := range names {
		flaws = append(flaws, flaw{fmt.Sprint("TEST-2026-", i), name, "0", "1.0.1"})
	}
	return flaws
}

// wantLocked applies the diff, and compares the versions that are then locked.
func wantLocked(t *testing.T, dir string, report *Report, want string) {
	t.Helper()
	shell(t, dir, os.Environ(), "git apply --whitespace=nowarn", report.Diff)
	tree := must(repo.Open(dir))
	defer tree.Close()
	projects, problems := deps.Discover(tree)
	var got []string
	for _, p := range projects[0].Packages {
		got = append(got, p.Name+"@"+p.Version+p.Range)
	}
	if strings.Join(got, " ") != want || len(problems)+len(projects[0].Notes) > 0 {
		t.Errorf("locked %q, want %s; %v %v\n%s", got, want, problems, projects[0].Notes, report.Diff)
	}
}

func TestToolsOfJavaScript(t *testing.T) {
	for name, c := range map[string]struct{ lock, frozen string }{
		"npm":   {"npm install --package-lock-only --ignore-scripts --no-audit", "npm ci --ignore-scripts --no-audit"},
		"pnpm":  {"pnpm install --lockfile-only --ignore-scripts", "pnpm install --frozen-lockfile --ignore-scripts"},
		"yarn":  {"yarn install --ignore-scripts", "yarn install --frozen-lockfile --ignore-scripts"},
		"berry": {"touch yarn.lock; yarn install --mode=update-lockfile", "yarn install --immutable --mode=skip-build"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRegistry(t)
			env := func() []string { return r.env(t) }
			if name == "berry" {
				// The program is looked up on this process's PATH.
				t.Setenv("PATH", os.Getenv("YARN_BERRY_BIN")+string(filepath.ListSeparator)+os.Getenv("PATH"))
				env = func() []string {
					return slices.DeleteFunc(r.env(t), func(v string) bool { return strings.HasPrefix(v, "YARN_REGISTRY") })
				}
			} else {
				t.Parallel()
			}
			settings := files{
				".yarnrc.yml":         "nodeLinker: node-modules\nunsafeHttpWhitelist: [127.0.0.1]\nnpmRegistryServer: " + r.url + "/npm\n",
				"pnpm-workspace.yaml": "packages: [web]\n",
			}
			dir := writeFiles(t, writeFiles(t, t.TempDir(), settings), files{
				"package.json": `{
    "name": "app",
    "private": true,
    "workspaces": ["web"],
    "scripts": {"preinstall": "touch ` + r.marker + `"},
    "dependencies": {"loose": "^1.0.0", "tight": "^1.0.0", "other": "npm:direct@1.0.0"}
}
`,
				"web/package.json": `{"name": "web", "version": "1.0.0", "dependencies": {"direct": "^1.0.0"}}`,
			})
			shell(t, dir, env(), c.lock+"; rm -rf node_modules web/node_modules", "")
			r.published.Store(true)

			hook := "require('fs').writeFileSync('" + r.marker + "', '')"
			hooks := files{
				"hook.cjs": hook, ".pnpmfile.cjs": hook, ".yarnrc": "yarn-path ./hook.cjs\n", ".npmrc": "pnpmfile=hook.cjs\nnode-options=--require=./hook.cjs\nignore-scripts=false\n",
				".yarnrc.yml": settings[".yarnrc.yml"] + "yarnPath: hook.cjs\nplugins: [hook.cjs]\n",
			}
			report := run(t, writeFiles(t, dir, hooks), Options{DB: database(t, finding.NPM, flawsIn("direct", "held", "inner")...), Env: env()})
			wantOutcomes(t, report, "direct 1.0.0>1.0.1 ready", "held 1.0.0>1.0.1 ready forced=true", "inner 1.0.0>1.0.1 ready")
			wantLocked(t, dir, report, "direct@1.0.1 held@1.0.1 inner@1.0.1 loose@1.0.0 tight@1.0.0")
			wantText(t, report.Diff, `"direct": "^1.0.1"`, `"npm:direct@1.0.1"`)

			for file := range hooks {
				os.Remove(filepath.Join(dir, file))
			}
			shell(t, writeFiles(t, dir, settings), env(), c.frozen, "")
		})
	}
}

func TestToolsRaiseTheFloorOfAManifestWithNoLock(t *testing.T) {
	t.Parallel()
	r := newRegistry(t)
	r.published.Store(true)
	dir := writeFiles(t, t.TempDir(), files{"package.json": `{"dependencies": {"direct": "~1.0.0"}}` + "\n"})
	report := run(t, dir, Options{DB: database(t, finding.NPM, flawsIn("direct")...), Env: r.env(t)})
	wantLocked(t, dir, report, "direct@~1.0.1")
}

func TestToolsOfPython(t *testing.T) {
	const project = "[project]\nname = \"app\"\nversion = \"1\"\nrequires-python = \">=3.11\"\ndependencies = [\"Direct>=1.0,<2\", \"built\", \"loose\", \"tight\"]\n"
	for name, c := range map[string]struct{ file, content, lock, frozen string }{
		"uv":     {"pyproject.toml", project, "uv lock", "uv lock --check"},
		"poetry": {"pyproject.toml", project + "[[tool.poetry.source]]\nname = \"own\"\nurl = \"REGISTRY\"\n", "POETRY_VIRTUALENVS_CREATE=false POETRY_KEYRING_ENABLED=false poetry lock", "poetry check --lock"},
		"pipenv": {"Pipfile", "[[source]]\nname = \"own\"\nurl = \"REGISTRY\"\nverify_ssl = false\n\n[packages]\nDirect = \">=1.0,<2\"\nbuilt = \"*\"\nloose = \"*\"\ntight = \"*\"\n", "pipenv lock", "pipenv verify"},
		"pip": {
			"requirements.in", "Direct>=1.0,<2\nbuilt\nloose\ntight\n", "uv pip compile --generate-hashes requirements.in -o requirements.txt",
			"python3 -m pip install --dry-run --require-hashes -r requirements.txt",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRegistry(t)
			dir := writeFiles(t, t.TempDir(), files{c.file: strings.ReplaceAll(c.content, "REGISTRY", r.url+"/simple/")})
			shell(t, dir, r.env(t), c.lock, "")
			r.published.Store(true)
			report := run(t, dir, Options{DB: database(t, finding.PyPI, flawsIn("built", "direct", "held", "inner")...), Env: r.env(t)})
			wantOutcomes(t, report, "built 1.0.0>1.0.1 preflight_failed", "direct 1.0.0>1.0.1 ready", "held 1.0.0>1.0.1 preflight_failed", "inner 1.0.0>1.0.1 ready")
			wantLocked(t, dir, report, "built@1.0.0 direct@1.0.1 held@1.0.0 inner@1.0.1 loose@1.0.0 tight@1.0.0")
			shell(t, dir, r.env(t), c.frozen, "")
		})
	}
}

func TestToolsBuildNeitherTheProjectNorAPackageWithNoWheel(t *testing.T) {
	t.Parallel()
	r := newRegistry(t)
	r.published.Store(true)
	dir := writeFiles(t, t.TempDir(), files{
		"requirements.txt": "\ufeff-e .\r\n--no-binary :all:\r\nwheelless==1.0.0\r\nDirect==1.0.0  # why\r\n", "setup.py": fmt.Sprintf("open(%q, 'w')", r.marker),
	})
	report := run(t, dir, Options{DB: database(t, finding.PyPI, flawsIn("direct")...), Env: r.env(t)})
	wantOutcomes(t, report, "direct 1.0.0>1.0.1 ready")
	wantText(t, report.Diff+report.Fixes[0].Body, " wheelless==1.0.0\r\n-Direct==1.0.0  # why\r\n+Direct==1.0.1  # why\r\n", "for lack of a wheel: `wheelless`")
}

func TestToolsLiftThePinsThatTheNewVersionHasOutgrown(t *testing.T) {
	t.Parallel()
	r := newRegistry(t)
	r.published.Store(true)
	dir := writeFiles(t, t.TempDir(), files{"requirements.txt": "base==1.0.0\ngrows==1.0.0\nspare==1.0.0\n"})
	report := run(t, dir, Options{DB: database(t, finding.PyPI, flawsIn("grows")...), Env: r.env(t)})
	wantLocked(t, dir, report, "base@1.0.1 grows@1.0.1 spare@1.0.0")
}

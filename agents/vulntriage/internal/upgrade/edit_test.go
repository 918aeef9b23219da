package upgrade

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/deps"
	"github.com/offbook-dev/offbook/agents/vulntriage/internal/finding"
)

func python(version, allowed string) *job {
	return &job{Request: Request{Ecosystem: finding.PyPI, Name: "my-lib", From: version + allowed, To: "1.5"}, pkg: &deps.Package{Version: version, Range: allowed}}
}

func TestRaiseInList(t *testing.T) {
	for before, want := range map[string]string{
		"My_Lib[x] == 1.0 ; os_name == 'nt'  # why": "My_Lib[x] == 1.5 ; os_name == 'nt'  # why",
		"my.lib>=0.9,!=1.7,<2":                      "my.lib>=1.5,!=1.7,<2",
		"my-lib>=0.9,<1.2":                          "my-lib>=1.5",
		"my-lib~=1.0":                               "my-lib~=1.5",
		"my-lib==1.0 \\\n    --hash=sha256:a \\\n    --hash=sha256:b\n    # via x": "my-lib==1.5 NEW\n    # via x",
		"my-lib==1.0 ; os_name == 'nt' \\\n    --hash=sha256:a":                    "my-lib==1.5 ; os_name == 'nt' NEW",
		// These are about another package or another version, or leave the choice to a pin elsewhere.
		"my-lib-extra==1.0": "", "not-my-lib==1.0": "", "# my-lib==1.0": "", "my-lib==2.0": "", "my-lib": "",
	} {
		if want == "" {
			want = before
		}
		if got := python("1.0", "").raiseInList(before+"\nother==1.0\n", " NEW"); got != want+"\nother==1.0\n" {
			t.Errorf("%q became %q, want %q", before, got, want)
		}
	}
	if got := python("", "*").raiseInList("my-lib  # any\n", ""); got != "my-lib>=1.5  # any\n" {
		t.Errorf("got %q", got)
	}
}

func TestRaiseInManifest(t *testing.T) {
	const manifest = `[build-system]
requires = ["my-lib==1.0"]
[project]
keywords = ["my-lib>=1.0"]
dependencies = [
  "My.Lib[x]>=VERSION,<2; os_name == 'nt'", # why
  'my-lib (==VERSION)',
]
[tool.poetry.dependencies]
my_lib = "^VERSION"
[tool.poetry.group.dev.dependencies]
"my.lib" = {extras = ["x"], version = "VERSION"}
[dev-packages]
my-lib = "==VERSION"
[tool.other]
my-lib = "1.0"
`
	if got := python("1.0", "").raiseInManifest(strings.ReplaceAll(manifest, "VERSION", "1.0")); got != strings.ReplaceAll(manifest, "VERSION", "1.5") {
		t.Error(got)
	}
}

func TestSetJSONKeepsTheLayout(t *testing.T) {
	got := setJSON("{\n\t\"name\": \"app\"\n}\n", "1.0.1", "overrides", "@a/b.js@1.0.0")
	if want := "{\n\t\"name\": \"app\",\n\t\"overrides\": {\n\t\t\"@a/b.js@1.0.0\": \"1.0.1\"\n\t}\n}\n"; got != want {
		t.Errorf("got %q", got)
	}
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.SampledFrom([]string{"{}", " {\n  \"a\": {}\n}\n", `{"a": null, "b.c": "x"}`}).Draw(t, "text")
		for range 3 {
			keys := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b.c", "@d/*"}), 1, 3).Draw(t, "keys")
			text = setJSON(text, "new", keys...)
			value := gjson.Parse(text)
			for _, key := range keys {
				value = member(value, key)
			}
			if !json.Valid([]byte(text)) || value.Str != "new" {
				t.Fatalf("%q in %s", keys, text)
			}
		}
	})
}

func TestAnEditedFileKeepsItsEncoding(t *testing.T) {
	for _, original := range []string{"a\n", "a\r\n", "\ufeffa\n", "\xff\xfea\x00\r\x00\n\x00", "\xfe\xff\x00a\x00\n"} {
		text := decode([]byte(original))
		if got := string(encodeLike([]byte(original), "b\n")); text != "a\n" || got != strings.Replace(original, "a", "b", 1) {
			t.Errorf("%q is read as %q, and edited to %q", original, text, got)
		}
	}
}

func TestOnlyHarmlessSettingsAreKept(t *testing.T) {
	got, err := harmless("registry=https://registry.example\rgit=./run.sh\n@a:registry=https://${SECRET}.example\nlegacy-peer-deps = true\nnode-options=-r ./x\n", nil)
	if string(got) != "registry=https://registry.example\nlegacy-peer-deps = true\n" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	got, err = harmless("yarnPath: x.js\nplugins: [y.js]\nnpmScopes: {a: {npmAuthToken: '${SECRET}'}}\ncatalog: {a: 1.10}\n", yamlSettings[".yarnrc.yml"])
	if string(got) != "catalog: {a: 1.10}\n" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAToolGetsNoVariableThatIsNotItsOwn(t *testing.T) {
	s, err := (&Workbench{Env: []string{"AWS_SECRET_ACCESS_KEY=a", "GOOGLE_API_KEY=b", "NODE_OPTIONS=c", "PIP_INDEX_URL=https://me:secret@registry.example"}}).stage(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer s.remove()
	j := &job{scratch: s, project: &deps.Project{Dir: "."}}
	_, err = j.run(t.Context(), "sh", "-c", `echo "[$AWS_SECRET_ACCESS_KEY$GOOGLE_API_KEY$NODE_OPTIONS] $PIP_INDEX_URL"; false`)
	if err == nil || !strings.HasSuffix(err.Error(), "\n[] https://registry.example") {
		t.Errorf("got %v", err)
	}
	if _, err = j.run(t.Context(), "no-such-tool"); err == nil || !strings.Contains(err.Error(), "no-such-tool is needed") {
		t.Errorf("got %v", err)
	}
}

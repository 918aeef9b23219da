package cassette

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func withReply(body string) *Cassette {
	return &Cassette{Case: "c", Exchanges: []Exchange{{
		Repeat: 1, Host: "models.invalid", Model: "m",
		Request:  Request{Method: "POST", Path: "/openai/v1/x", Query: "a=1", ContentType: "text/plain", Body: "hi"},
		Response: Response{Status: 200, Header: map[string]string{"content-type": "x/y"}, Body: body},
	}}}
}

var replies = []string{
	"", "plain\r\ntext", "\xff\x00binary", "null", `{"a":"\u00e9\/","n":1.50}`, "{\n  \"a\": [\n    1\n  ]\n}\n",
	"data: {\"a\": 1}\n\ndata: [DONE]\n\n", "event: ping\ndata: {\"type\":\"ping\"   }  \n\n",
	"data: {\"a\":1}\r\n\r\ndata: {\"b\":2}\r\n\r\n", ": comment\n\ndata:{\"a\":1}\n\ndata: {\ndata: }\n\ndata: {\"cut",
	"\uFEFFdata: {}\n\n\n\nid: 4\ndata:  {}\n\n",
}

func FuzzRepliesKeepTheirBytes(f *testing.F) {
	for _, body := range replies {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		want := withReply(body)
		text := string(want.encode())
		if !json.Valid([]byte(text)) {
			t.Fatalf("not JSON:\n%s", text)
		}
		// Git on Windows and some editors save it so.
		for _, saved := range []string{text, "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n")} {
			if got, err := decode("c.json", saved); err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("got %+v, %v from\n%s", got, err, saved)
			}
		}
	})
}

func FuzzDecode(f *testing.F) {
	for _, body := range replies {
		f.Add(string(withReply(body).encode()))
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := decode("c.json", text); err != nil && !strings.HasPrefix(err.Error(), "c.json") {
			t.Fatalf("the error does not name the file: %v", err)
		}
	})
}

// The fixture is never regenerated: it stands for the files that users have committed.
func TestVersion1(t *testing.T) {
	c, err := Load("testdata/v1.json")
	if err != nil {
		t.Fatal(err)
	}
	var bodies []string
	for _, exchange := range c.Exchanges {
		bodies = append(bodies, exchange.Response.Body)
	}
	want := []string{
		"{\n  \"text\": \"caf\\u00e9\",\n  \"list\": [ ]\n}\n",
		": hello\r\n\r\nevent: delta\r\ndata: {\"text\": \"a\"} \r\n\r\ndata: [DONE]\r\n\r\n",
		"\xff\x00", "Bad gateway",
	}
	if !reflect.DeepEqual(bodies, want) || c.Repeats() != 2 || len(c.Take(1)) != 3 || c.Take(2)[0].Response.Status != 502 {
		t.Errorf("got %q in %+v", bodies, c)
	}
	if stored, _ := os.ReadFile("testdata/v1.json"); string(c.encode()) != string(stored) {
		t.Errorf("saving it again changed it:\n%s", c.encode())
	}
}

func TestAFormatterCannotBreakAStream(t *testing.T) {
	var spread json.RawMessage = withReply("data: {\"a\":1}\n\n").encode()
	formatted, _ := json.MarshalIndent(spread, "", "\t")
	if c, err := decode("c.json", string(formatted)); err != nil || c.Exchanges[0].Response.Body != "data: {\"a\":1}\n\n" {
		t.Errorf("got %+v, %v", c, err)
	}
}

func TestDamageIsNamed(t *testing.T) {
	good := string(withReply(`{"a": 1}`).encode())
	edit := func(old, with string) string { return strings.Replace(good, old, with, 1) }
	for text, want := range map[string]string{
		"":                                 "c.json:1: the cassette is empty",
		good[:90]:                          "c.json:7: the cassette is truncated",
		edit(`  "case"`, "<<<<<<< HEAD\n"): "c.json:3: the cassette holds merge conflict markers",
		edit(`"version": 1`, `"version": 2, "new": 1`): "c.json:2: the cassette is of version 2",
		edit(`"version": 1,`, ""):                      "c.json:1: this is not an Offbook cassette",
		"[]":                                           "c.json:1: this is not an Offbook cassette",
		`{"version": 1}`:                               `it has no "exchanges"`,
		edit(`"host":`, `"host"`):                      "c.json:6: the cassette is not JSON",
		edit(`"path"`, `"pth"`):                        `c.json:10: the cassette is damaged: unknown key "pth"`,
		edit(`200`, `"ok"`):                            "c.json:16: the cassette is damaged",
		edit(`"colon":" "`, `"colon":"x"`):             "must describe white space",
		edit(`"status": 200`, `"status": 200, "text": "x"`): "more than one body",
		"version https://git-lfs.invalid/spec/v1":           "git lfs pull",
		"\xff\xfe{\x00":            "UTF-16",
		strings.Repeat("[", 1<<20): "nests deeper",
	} {
		if _, err := decode("c.json", text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestLoadTellsMissingFromUnreadable(t *testing.T) {
	dir := t.TempDir()
	if _, err := Load(filepath.Join(dir, "none.json")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file: %v", err)
	}
	if _, err := Load(dir); err == nil || errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a folder: %v", err)
	}
}

func TestFileNamesAreDistinctAndPortable(t *testing.T) {
	if got := FileName("legacy-plan"); got != "legacy-plan.json" {
		t.Errorf("a plain name became %s", got)
	}
	tricky := rapid.SampledFrom([]string{"a/b", "a_b", "A_B", "a-b", "a b", "../x", "x", ".", "", "_", "con", "CON", "con_", "nul.txt", "é", "e\u0301"})
	name := rapid.OneOf(tricky, rapid.String(), rapid.StringMatching(`a{78,84}[bB.]?`))
	rapid.Check(t, func(t *rapid.T) {
		a, b := name.Draw(t, "a"), name.Draw(t, "b")
		file := FileName(a)
		stem, _, _ := strings.Cut(file, ".")
		if strings.Trim(file, "abcdefghijklmnopqrstuvwxyz0123456789-_.") != "" || stem == "" || isWindowsDevice(stem) || len(file) > 100 {
			t.Fatalf("%q is not portable", file)
		}
		if a != b && file == FileName(b) {
			t.Fatalf("both are %q", file)
		}
	})
}

func TestOnlyACutFileIsCalledTruncated(t *testing.T) {
	for text, want := range map[string]string{`{"version": 1,}`: "not JSON", `{"version": 1}}`: "not JSON", `{"version": tr`: "truncated"} {
		if _, fault := diagnose(text); !strings.Contains(fault, want) {
			t.Errorf("%s: got %q, want %q", text, fault, want)
		}
	}
}

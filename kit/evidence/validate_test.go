package evidence

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"strings"
	"testing"
	"testing/fstest"
	"unicode/utf16"
)

// expect checks that err wraps want and no other of the package's errors, and says text.
func expect(t *testing.T, c Citation, err, want error, text string) {
	t.Helper()
	right := errors.Is(err, want) && strings.Contains(fmt.Sprint(err), text)
	for _, other := range []error{ErrPath, ErrOutside, ErrNoFile, ErrNotRegular, ErrTooLarge, ErrUnreadable, ErrLines, ErrEmptyQuote, ErrNoMatch} {
		right = right && errors.Is(err, other) == errors.Is(want, other)
	}
	if !right {
		t.Errorf("%.100q, %d-%d, %q: got %v; want %v, saying %q", c.File, c.Line, c.EndLine, c.Quote, err, want, text)
	}
}

func file(text string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(text)} }

func link(target string) *fstest.MapFile {
	return &fstest.MapFile{Data: []byte(target), Mode: fs.ModeSymlink}
}

func TestLinesAndQuotesInEveryKindOfTextFile(t *testing.T) {
	const text = "one\ntwo £2\n\nfour\none\n"
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	var little, big []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + crlf)) {
		little, big = append(little, byte(unit), byte(unit>>8)), append(big, byte(unit>>8), byte(unit))
	}
	fsys := fstest.MapFS{
		"lf": file(text), "crlf": file(crlf), "bom": file("\ufeff" + crlf), "unended": file(strings.TrimSpace(text)),
		"utf16le": {Data: little}, "utf16be": {Data: big},
	}
	for _, row := range []struct {
		line, end int
		quote     string
		want      error
		text      string
	}{
		{1, 1, "one", nil, ""},
		{2, 0, "two £2", nil, ""},
		{5, 5, "one", nil, ""},
		{2, 4, "£2 four", nil, ""},
		{1, 5, "four", nil, ""},
		{1, 0, "two", ErrNoMatch, "in line 1: it is in line 2"},
		{3, 5, "two", ErrNoMatch, "in lines 3-5: it is in line 2"},
		{2, 3, "£2 four", ErrNoMatch, "it is in lines 2-4"},
		{1, 5, "fou", ErrNoMatch, "copy the text exactly"},
		{1, 1, "\ufeffone", ErrNoMatch, ""},
		{1, 5, " \n", ErrEmptyQuote, ""},
		{0, 0, "one", ErrLines, "counted from 1"},
		{-1, 2, "one", ErrLines, "counted from 1"},
		{2, 1, "one", ErrLines, "ends at line 1, before it starts at line 2"},
		{1, -1, "one", ErrLines, "before it starts"},
		{5, 6, "one", ErrLines, "ends at line 6, but the file ends at line 5"},
		{1, math.MaxInt, "one", ErrLines, "the file ends at line 5"},
	} {
		for name := range fsys {
			c := Citation{name, row.line, row.end, row.quote}
			expect(t, c, Validate(fsys, c), row.want, row.text)
		}
	}
}

func TestPaths(t *testing.T) {
	longest := strings.Repeat("n", 4096)
	fsys := fstest.MapFS{
		"a.txt": file("hello"), "src/b..txt": file("hello"), "src/deep/c.txt": file("hello"), "empty": file(""),
		longest: file("hello"), "latin1": file("caf\xe9 hello"),
		"pipe": {Mode: fs.ModeNamedPipe}, "device": {Mode: fs.ModeDevice}, "junction": {Mode: fs.ModeIrregular | fs.ModeDir},
		"src/up": link("../a.txt"), "short": link("src/deep"), "hop": link("short/../b..txt"),
		"out": link("../a.txt"), "src/out": link("../../a.txt"), "top": link("."), "sly": link("top/../a.txt"),
		"abs": link("/a.txt"), "drive": link("C:/a.txt"), "blank": link(""), "dangling": link("gone"), "loop": link("loop"),
	}
	for _, row := range []struct {
		file string
		want error
		text string
	}{
		{"a.txt", nil, ""},
		{"./src//b..txt", nil, ""},
		{"latin1", nil, ""},
		{longest, nil, ""},
		{longest + "n", ErrPath, `n": bad path: it is longer than 4096`},
		{"", ErrPath, "empty"},
		{"/a.txt", ErrPath, "absolute"},
		{"C:/a.txt", ErrPath, "absolute"},
		{`src\b..txt`, ErrPath, "backslash"},
		{"../a.txt", ErrPath, `".."`},
		{"src/../a.txt", ErrPath, `".."`},
		{"a.txt\x00", ErrPath, "not text"},
		{"a\xff", ErrPath, "not text"},
		{"A.txt", ErrNoFile, "letter case"},
		{"new\nline\x1b", ErrNoFile, `"new\nline\x1b"`},
		{"a.txt/b", ErrNoFile, "not a folder"},
		{"pipe/b", ErrNoFile, "not a folder"},
		{"junction/b", ErrNoFile, "not a folder"},
		{".", ErrNotRegular, "folder"},
		{"src", ErrNotRegular, "folder"},
		{"pipe", ErrNotRegular, "pipe"},
		{"device", ErrNotRegular, "device"},
		{"empty", ErrLines, "the file ends at line 0"},
		{"src/up", nil, ""},
		{"short/c.txt", nil, ""},
		{"hop", nil, ""},
		{strings.Repeat("top/", 40) + "a.txt", nil, ""},
		{strings.Repeat("top/", 41) + "a.txt", ErrPath, "more than 40 symbolic links"},
		{"loop", ErrPath, "more than 40 symbolic links"},
		{"out", ErrOutside, "above the top"},
		{"src/out", ErrOutside, "above the top"},
		{"sly", ErrOutside, "above the top"},
		{"abs", ErrOutside, "absolute"},
		{"drive", ErrOutside, "absolute"},
		{"blank", ErrOutside, "cannot be read"},
		{"dangling", ErrNoFile, ""},
	} {
		c := Citation{File: row.file, Line: 1, Quote: "hello"}
		expect(t, c, Validate(fsys, c), row.want, row.text)
	}
}

func TestTheSizeLimit(t *testing.T) {
	data := make([]byte, 16<<20+1)
	copy(data, "hello\n")
	fsys := fstest.MapFS{"fits": {Data: data[:16<<20]}, "over": {Data: data}}
	for name, want := range map[string]error{"fits": nil, "over": ErrTooLarge} {
		c := Citation{File: name, Line: 1, Quote: "hello"}
		expect(t, c, Validate(fsys, c), want, "")
	}
}

// failing is a file system on which one operation is denied.
type failing struct {
	fs.FS
	op string
}

type unreadableFile struct{ fs.File }

func (unreadableFile) Read([]byte) (int, error) { return 0, fs.ErrPermission }

func (f failing) Open(name string) (fs.File, error) {
	if f.op == "open "+name {
		return nil, fs.ErrPermission
	}
	opened, err := f.FS.Open(name)
	if f.op == "read "+name {
		opened = unreadableFile{opened}
	}
	return opened, err
}

func TestTheFileSystemsErrorIsKept(t *testing.T) {
	c := Citation{File: "a", Line: 1, Quote: "hello"}
	for _, op := range []string{"open .", "open a", "read a"} {
		err := Validate(failing{fstest.MapFS{"a": file("hello")}, op}, c)
		expect(t, c, err, ErrUnreadable, "permission denied")
		if !errors.Is(err, fs.ErrPermission) {
			t.Errorf("%s: %v does not wrap the cause", op, err)
		}
	}
}

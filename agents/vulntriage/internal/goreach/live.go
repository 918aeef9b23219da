package goreach

import (
	"cmp"
	"context"
	"go/token"
	"path"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// liveness is what a linker that knew only names would keep, for all platforms at once. It starts from all of the
// app's code. A method is kept if its type is, and anything selects its name or looks methods up by reflection.
type liveness struct {
	live map[name]bool
	// waiting holds the declarations that a name may bring to life, and declared the functions and types.
	waiting  map[name][]*declaration
	declared map[name]bool
	kept     map[*declaration]bool
	queue    []name
}

func findLive(ctx context.Context, p *program) (*liveness, error) {
	byPackage := make([][]*declaration, len(p.packages))
	failures := make([]error, len(p.packages))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, k := range p.packages {
		group.Go(func() error {
			if ctx.Err() == nil {
				byPackage[i], failures[i] = p.declarationsOf(k)
			}
			return context.Cause(ctx)
		})
	}
	if err := cmp.Or(group.Wait(), cmp.Or(failures...)); err != nil {
		return nil, err
	}
	l := &liveness{live: map[name]bool{}, waiting: map[name][]*declaration{}, declared: map[name]bool{}, kept: map[*declaration]bool{}}
	if p.isLibrary {
		// Its users can call any exported method of a value that it hands them.
		l.mention(anyMethod)
	}
	for i, declarations := range byPackage {
		for _, d := range declarations {
			l.add(d, p.packages[i])
		}
	}
	for len(l.queue) > 0 {
		n := l.queue[0]
		l.queue = l.queue[1:]
		for _, d := range l.waiting[n] {
			if d.method == "" || l.hasMethod(d.names[0], d.method) {
				l.keep(d)
			}
		}
	}
	return l, nil
}

func (p *program) declarationsOf(k *pkg) (found []*declaration, err error) {
	for _, name := range k.files {
		file, err := p.parse(k, name, 0)
		if err != nil {
			return nil, err
		}
		found = append(found, p.declarations(k, file)...)
	}
	for _, name := range slices.Concat(k.SFiles, k.IgnoredOtherFiles) {
		if path.Ext(name) == ".s" {
			text, shownAs, err := p.read(k, name)
			if err != nil {
				return nil, unreadable(shownAs, err)
			}
			found = append(found, calledFromAssembly(k, text))
		}
	}
	return found, nil
}

func (l *liveness) add(d *declaration, k *pkg) {
	awaited := d.names
	if d.method != "" {
		awaited = []name{d.names[0], member(k.ImportPath, d.method), anyMethod}
	}
	for _, n := range awaited {
		l.waiting[n] = append(l.waiting[n], d)
	}
	for _, n := range d.names {
		l.declared[n] = true
	}
	// The compiler calls into the runtime without naming it.
	if d.isRoot || k.isApp || k.ImportPath == "runtime" {
		l.keep(d)
	}
}

func (l *liveness) keep(d *declaration) {
	if !l.kept[d] {
		l.kept[d] = true
		l.mention(d.names...)
		l.mention(d.mentions...)
	}
}

func (l *liveness) mention(names ...name) {
	for _, n := range names {
		if !l.live[n] {
			l.live[n], l.queue = true, append(l.queue, n)
		}
	}
}

func (l *liveness) hasMethod(receiver name, method string) bool {
	return l.live[receiver] && (l.live[member(receiver.pkg, method)] || l.live[anyMethod] && token.IsExported(method))
}

// lookUp takes a symbol as advisories write it, Parse or Tokenizer.Next.
func (l *liveness) lookUp(k *pkg, symbol string) (declared, live bool) {
	ident, method, isMethod := strings.Cut(symbol, ".")
	n := name{k.ImportPath, ident}
	if isMethod {
		return l.declared[n], l.hasMethod(n, method)
	}
	return l.declared[n], l.live[n]
}

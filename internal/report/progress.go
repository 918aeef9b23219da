package report

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/offbook-dev/offbook/internal/gateway"
	"github.com/offbook-dev/offbook/internal/run"
	"github.com/offbook-dev/offbook/internal/term"
)

const (
	redrawEvery = 200 * time.Millisecond
	// logLines bounds the lines that progress adds to a log.
	logLines = 100
)

// Progress shows how far a run has come: as one line that is redrawn on a
// terminal, and elsewhere as a line for each finished case of a live run.
type Progress struct {
	out    io.Writer
	total  int
	meter  *gateway.Meter
	redraw bool
	stop   chan struct{}
	drawer sync.WaitGroup

	mu   sync.Mutex
	done run.Summary
}

// StartProgress starts to show a run of total results. meter is nil in replay.
func StartProgress(out io.Writer, total int, meter *gateway.Meter) *Progress {
	p := &Progress{out: out, total: total, meter: meter, redraw: term.IsTerminal(out), stop: make(chan struct{})}
	if p.redraw {
		p.drawer.Go(p.draw)
	}
	return p
}

// Add counts a result. It is safe for concurrent use.
func (p *Progress) Add(result *run.Case) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done.Add(result.Status)
	if n := p.done.Total(); !p.redraw && p.meter != nil && n%(1+(p.total-1)/logLines) == 0 {
		fmt.Fprintf(p.out, "[%d/%d] %s (%s)\n", n, p.total, headline(result, false, result.Repeat > 1), Spent(p.meter.Spend()))
	}
}

// Stop clears the line.
func (p *Progress) Stop() {
	close(p.stop)
	p.drawer.Wait()
}

func (p *Progress) draw() {
	const clearLine = "\r\x1b[K"
	ticker := time.NewTicker(redrawEvery)
	defer ticker.Stop()
	for start := time.Now(); ; {
		select {
		case <-p.stop:
			fmt.Fprint(p.out, clearLine)
			return
		case <-ticker.C:
		}
		p.mu.Lock()
		line := fmt.Sprintf("[%d/%d] %s, %s", p.done.Total(), p.total, p.done, time.Since(start).Round(time.Second))
		p.mu.Unlock()
		if p.meter != nil {
			line += ", " + Spent(p.meter.Spend())
		}
		// Wrapping is off while it is written, so that a narrow screen still has one line to clear.
		fmt.Fprint(p.out, clearLine+"\x1b[?7l"+line+"\x1b[?7h")
	}
}

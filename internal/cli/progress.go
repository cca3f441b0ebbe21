package cli

import (
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/gavel/gavel/internal/cases/render"
)

const (
	redrawEvery = 200 * time.Millisecond
	logEvery    = 10 * time.Second
	eraseLine   = "\r\x1b[K"
)

// progress shows how far a run has come: as a bar on a terminal, and elsewhere as a line now and then.
// It ignores write errors, since progress is not worth failing a run for.
type progress struct {
	out     io.Writer
	started time.Time

	mu sync.Mutex
	render.Progress
	onScreen, stopped bool
}

// terminalWidth is 0 unless out is a terminal that can redraw a line.
func terminalWidth(out io.Writer) int {
	file, ok := out.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" {
		return 0
	}
	width, _, err := term.GetSize(int(file.Fd()))
	if err == nil && width == 0 {
		return 80 // A container's terminal may have no size.
	}
	return max(width, 0)
}

func newProgress(out io.Writer) *progress { return &progress{out: out} }

func (p *progress) start() {
	p.started = time.Now()
	every := logEvery
	if terminalWidth(p.out) > 0 {
		every = redrawEvery
	}
	var tick func()
	tick = func() {
		p.update(func() {
			if !p.stopped {
				p.draw()
				time.AfterFunc(every, tick)
			}
		})
	}
	time.AfterFunc(every, tick)
}

func (p *progress) update(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
}

func (p *progress) draw() {
	p.Elapsed = time.Since(p.started)
	// The width is asked for each time: a line that wraps cannot be erased.
	if width := terminalWidth(p.out); width > 0 {
		p.onScreen = true
		_, _ = io.WriteString(p.out, eraseLine+p.Bar(width-1))
	} else {
		_, _ = io.WriteString(p.out, p.Line()+"\n")
	}
}

// aside takes the bar off the screen while something else is printed.
func (p *progress) aside(print func()) {
	p.update(func() {
		if p.onScreen {
			p.onScreen = false
			_, _ = io.WriteString(p.out, eraseLine)
		}
		print()
	})
}

func (p *progress) stop() { p.aside(func() { p.stopped = true }) }

// Write lets logs and notices share the bar's screen.
func (p *progress) Write(text []byte) (n int, err error) {
	p.aside(func() { n, err = p.out.Write(text) })
	return n, err
}

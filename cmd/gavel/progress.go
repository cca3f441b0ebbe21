package main

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/gavel/gavel/internal/render"
)

// progress shows how far a run has come: as a bar on a terminal, and elsewhere as a line now and then.
type progress struct {
	out io.Writer
	bar *progressbar.ProgressBar

	mu                sync.Mutex
	read, done, calls int
	step              string
	stopped           bool
}

func startProgress(out io.Writer) *progress {
	p := &progress{out: out}
	every := 10 * time.Second
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		every = 200 * time.Millisecond
		p.bar = progressbar.NewOptions(1, progressbar.OptionSetWriter(out), progressbar.OptionSetWidth(20),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(true), progressbar.OptionShowDescriptionAtLineEnd())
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
	return p
}

func (p *progress) update(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
}

// draw ignores write errors: progress is not worth failing a run for.
func (p *progress) draw() {
	text := fmt.Sprintf("%d of %s", p.done, render.Count(p.read, "case"))
	if p.calls > 0 {
		text += fmt.Sprintf(", %s, last %s", render.Count(p.calls, "call"), p.step)
	}
	if p.bar == nil {
		_, _ = fmt.Fprintln(p.out, text)
		return
	}
	// A full bar would finish for good, and more rows may be on their way.
	const steps = 1000
	p.bar.ChangeMax(steps)
	_ = p.bar.Set(min(steps-1, steps*p.done/max(1, p.read)))
	p.bar.Describe(text)
}

// aside takes the bar off the screen while something else is printed.
func (p *progress) aside(print func()) {
	p.update(func() {
		if p.bar != nil && !p.stopped {
			_ = p.bar.Clear()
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

//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"
)

// crews gives each worker its roles. Every role is on three workers, and every worker calls the model.
var crews = []string{
	"all",
	"gate,prefilter,blue,converge",
	"red,facts,judge",
	"gate,blue,red,judge",
	"prefilter,converge,facts",
}

const archiveAfter = 3 * time.Second

// worker is a `gavel serve` that is started again after each fault.
type worker struct {
	name, binary string
	args         []string
	log          *os.File
	proxy        *proxy
	// busy is held by the fault that has this worker.
	busy sync.Mutex
	*process
}

// launch returns once the worker serves. One that cannot reach the store
// at start-up exits with status 2, and is started again as a supervisor would.
func (w *worker) launch(ctx context.Context) error {
	for {
		output := &startWatch{log: w.log, serving: make(chan struct{})}
		p, err := start(ctx, output, w.binary, w.args...)
		if err != nil {
			return err
		}
		w.process = p
		select {
		case <-output.serving:
			return nil
		case <-p.exited:
		}
		if bytes.Contains(output.early, []byte("goroutine ")) {
			return fmt.Errorf("%s panicked at start-up:\n%s", w.name, output.early)
		}
		if !sleep(ctx, 500*time.Millisecond) {
			return errors.Join(context.Cause(ctx), fmt.Errorf("%s does not start:\n%s", w.name, output.early))
		}
	}
}

// startWatch copies a worker's output to its log, and signals the line that says it is serving.
type startWatch struct {
	log     *os.File
	early   []byte
	serving chan struct{}
}

func (s *startWatch) Write(output []byte) (int, error) {
	if !closed(s.serving) {
		if s.early = append(s.early, output...); bytes.Contains(s.early, []byte(`"message":"serving"`)) {
			close(s.serving)
		}
	}
	return s.log.Write(output)
}

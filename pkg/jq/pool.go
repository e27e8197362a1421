package jq

import (
	"context"
	"encoding/gob"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
)

// idle holds the workers that wait for a job. They end with this process, when their input closes.
var idle = make(chan *worker, runtime.GOMAXPROCS(0))

// A worker is this side's handle on a worker process.
type worker struct {
	process *exec.Cmd
	jobs    *gob.Encoder
	answers *gob.Decoder
}

// perform has a worker do the job, and kills it if ctx ends first.
func perform(ctx context.Context, j job) (answer, error) {
	select {
	case w := <-idle:
		// A job changes nothing, so it can be repeated if this worker died while it waited.
		if a, err := w.do(ctx, j); err == nil || ctx.Err() != nil {
			return a, err
		}
	default:
	}
	w, err := startWorker()
	if err != nil {
		return answer{}, fmt.Errorf("its process did not start: %w", err)
	}
	return w.do(ctx, j)
}

func startWorker() (*worker, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	// The second thread is for the watch on limits.
	process := &exec.Cmd{Path: program, Args: []string{workerName}, Env: []string{"GOMAXPROCS=2"}}
	var in io.Writer
	var out io.Reader
	if in, err = process.StdinPipe(); err != nil {
		return nil, err
	}
	if out, err = process.StdoutPipe(); err != nil {
		return nil, err
	}
	return &worker{process, gob.NewEncoder(in), gob.NewDecoder(out)}, process.Start()
}

func (w *worker) do(ctx context.Context, j job) (a answer, err error) {
	spare := context.AfterFunc(ctx, w.kill)
	stopGuard := w.guard(ceiling * j.allowance())
	if err = w.jobs.Encode(j); err == nil {
		err = w.answers.Decode(&a)
	}
	if killed := stopGuard(); killed {
		a, err = j.outOfMemory(), nil
	}
	if spare() && err == nil && !a.Last {
		select {
		case idle <- w:
			return a, nil
		default:
		}
	}
	w.kill()
	ended := w.process.Wait()
	switch {
	case err == nil:
		return a, nil
	case ctx.Err() != nil:
		return answer{}, ctx.Err()
	}
	return answer{}, fmt.Errorf("its process ended (%w), most likely for want of memory", ended)
}

func (w *worker) kill() { _ = w.process.Process.Kill() } // Fails only if it has ended.

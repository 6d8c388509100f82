package cli

import (
	"io"
	"os"
	"sync"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
)

const (
	progressDelay   = time.Second // shorter work shows no bar
	progressRefresh = 100 * time.Millisecond
	progressWidth   = 50
)

// showProgress draws a bar on standard error, if that is a terminal and the work turns out
// to be long. The function that it returns erases the bar, and may be called many times.
func showProgress(progress func() (done, total int64)) (stop func()) {
	if !isTerminal(os.Stderr) || os.Getenv("TERM") == "dumb" {
		return func() {}
	}
	start := time.Now()
	stopped := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		select {
		case <-time.After(progressDelay):
			drawBar(os.Stderr, start, progress, stopped)
		case <-stopped:
		}
	})
	return sync.OnceFunc(func() {
		close(stopped)
		drawing.Wait()
	})
}

func drawBar(w io.Writer, start time.Time, progress func() (done, total int64), stopped <-chan struct{}) {
	const steps = 1000
	bars := mpb.New(mpb.WithOutput(w), mpb.WithWidth(progressWidth), mpb.WithRefreshRate(progressRefresh))
	bar := bars.AddBar(steps, mpb.PrependDecorators(decor.Percentage(decor.WC{W: 5})),
		mpb.AppendDecorators(decor.NewElapsed(decor.ET_STYLE_GO, start)))
	for {
		if done, total := progress(); total > 0 {
			// A full bar would count as finished and stay on the screen.
			bar.SetCurrent(min(steps-1, int64(steps*float64(done)/float64(total))))
		}
		select {
		case <-time.After(progressRefresh):
		case <-stopped:
			bar.Abort(true)
			bars.Wait()
			return
		}
	}
}

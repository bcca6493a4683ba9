package wire

import (
	"io"
	"time"
)

const (
	// gatherPause is how long pieces are left to pile up, which is less than a screen takes between two drawings.
	gatherPause = 35 * time.Millisecond
	// A reply rushes once rushReads small reads in a row have each come within a pause of the last.
	rushReads = 16
	smallRead = 1 << 10
	// gatherBuffer holds what piles up in a pause. After a read that half fills it, the next follows at once.
	gatherBuffer = 16 << 10
	// minWait tells a read that has waited for the server from one that found its data there.
	minWait = 200 * time.Microsecond
)

// gathering reads a reply that comes in many small pieces a few at a time. Waking costs more than all that is done
// with a piece.
type gathering struct {
	body io.Reader
	// rushed counts those reads, and drained says that the last left nothing behind.
	rushed  int
	drained bool
}

func (g *gathering) Read(p []byte) (int, error) {
	if g.rushed >= rushReads && g.drained {
		time.Sleep(gatherPause)
	}
	began := time.Now()
	n, err := g.body.Read(p)
	switch waited := time.Since(began); {
	case waited > gatherPause:
		g.rushed = 0
	case waited > minWait && n < smallRead:
		g.rushed++
	}
	g.drained = n < min(len(p), gatherBuffer)/2
	return n, err
}

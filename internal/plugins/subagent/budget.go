package subagent

import (
	"context"
	"errors"
	"fmt"
	"math"

	"archimedes/internal/sys/i18n"
	"archimedes/plugin"
	"archimedes/tool"
)

var errSpent = errors.New("the subagents have reached the cap on spending (maxDollars). Do the rest yourself")

// budget counts from when the session was opened. The fleet's mu guards its figures.
type budget struct {
	started, maxStarted int
	spent, maxSpent     float64
	// turn is held by whoever asks the person, so that one answer serves all who have reached a cap.
	turn chan struct{}
}

func newBudget(host plugin.Host) budget {
	b := budget{maxStarted: maxSubagents.Get(host), maxSpent: float64(maxDollars.Get(host)), turn: make(chan struct{}, 1)}
	if b.maxSpent == 0 {
		b.maxSpent = math.Inf(1)
	}
	return b
}

// guardBudget holds a child at its next call. Without one it has made its last request anyway.
func (m *member) guardBudget(ctx context.Context, _ tool.Call) error {
	err := m.afford(ctx, 0)
	if errors.Is(err, errSpent) {
		<-ctx.Done() // its stop is on the way, and must come before it pays for another request
	}
	return err
}

// afford counts so many more runs as started, once the caps allow it.
func (f *fleet) afford(ctx context.Context, more int) error {
	if _, fits := f.reserve(more); fits {
		return nil
	}
	select {
	case f.budget.turn <- struct{}{}:
		defer func() { <-f.budget.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for b, fits := f.reserve(more); !fits; b, fits = f.reserve(more) {
		var err error
		if b.spent >= b.maxSpent {
			err = f.raiseSpending(ctx, b)
		} else {
			err = f.raiseCount(ctx, b, more)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *fleet) reserve(more int) (now budget, fits bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	b := &f.budget
	fits = b.spent < b.maxSpent && b.started+more <= b.maxStarted
	if fits {
		b.started += more
	}
	return *b, fits
}

func (f *fleet) raiseCount(ctx context.Context, b budget, more int) error {
	raised := b.started + max(more, maxSubagents.Get(f.root.host))
	detail := i18n.New("{started} have been started, and {more} more are asked for. The cap is {cap}.",
		b.started, more, b.maxStarted)
	if agreed, _ := confirm(ctx, f.root.host, i18n.New("Allow {n} subagents in all?", raised), detail); !agreed {
		return fmt.Errorf("nothing was started: %d more subagents are allowed (maxSubagents). Do the rest yourself", b.maxStarted-b.started)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.budget.maxStarted = raised
	return nil
}

// raiseSpending stops the whole fleet unless the person agrees to more.
func (f *fleet) raiseSpending(ctx context.Context, b budget) error {
	step := maxDollars.Get(f.root.host)
	question := i18n.New("Subagents have spent ${spent}. Let them spend ${more} more?",
		fmt.Sprintf("%.2f", b.spent), step)
	agreed, err := confirm(ctx, f.root.host, question,
		i18n.New("If not, they are all stopped. What they have done is kept."))
	if err != nil && !errors.Is(err, plugin.ErrNobody) {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if agreed {
		f.budget.maxSpent = f.budget.spent + float64(step)
		return nil
	}
	for _, r := range f.byPath {
		r.stint.stop(errOverBudget)
	}
	return errSpent
}

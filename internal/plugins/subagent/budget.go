package subagent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"sync"

	"archimedes/internal/sys/i18n"
	"archimedes/plugin"
	"archimedes/tool"
)

var errSpent = errors.New("the subagents have reached the cap on spending (maxDollars). Do the rest yourself")

// budget caps how many subagents start, and what they spend. It counts from when the session was opened.
type budget struct {
	root plugin.Host
	// stopAll is called when the person will have no more spent.
	stopAll func()
	// turn is held by whoever asks the person, so that one answer serves all who have reached a cap.
	turn chan struct{}

	mu  sync.Mutex
	now totals
}

type totals struct {
	started, maxStarted int
	spent, maxSpent     float64
}

func newBudget(root plugin.Host, stopAll func()) *budget {
	caps := totals{maxStarted: maxSubagents.Get(root), maxSpent: cmp.Or(float64(maxDollars.Get(root)), math.Inf(1))}
	return &budget{root: root, stopAll: stopAll, turn: make(chan struct{}, 1), now: caps}
}

func (b *budget) charge(cost plugin.Cost) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if cost.Agent != "" {
		b.now.spent += cost.Usage.Cost.Total
	}
}

// guard holds a child at its next call. Without one it has made its last request anyway.
func (b *budget) guard(ctx context.Context, _ tool.Call) error {
	err := b.afford(ctx, 0)
	if errors.Is(err, errSpent) {
		<-ctx.Done() // its stop is on the way, and must come before it pays for another request
	}
	return err
}

// afford counts so many more runs as started, once the caps allow it.
func (b *budget) afford(ctx context.Context, more int) error {
	if _, fits := b.reserve(more); fits {
		return nil
	}
	select {
	case b.turn <- struct{}{}:
		defer func() { <-b.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for {
		var err error
		now, fits := b.reserve(more)
		switch {
		case fits:
			return nil
		case now.spent >= now.maxSpent:
			err = b.raiseSpending(ctx, now.spent)
		default:
			err = b.raiseCount(ctx, now, more)
		}
		if err != nil {
			return err
		}
	}
}

func (b *budget) reserve(more int) (now totals, fits bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	fits = b.now.spent < b.now.maxSpent && b.now.started+more <= b.now.maxStarted
	if fits {
		b.now.started += more
	}
	return b.now, fits
}

func (b *budget) raiseCount(ctx context.Context, now totals, more int) error {
	raised := now.started + max(more, maxSubagents.Get(b.root))
	detail := i18n.New("{started} have been started, and {more} more are asked for. The cap is {cap}.",
		now.started, more, now.maxStarted)
	if agreed, _ := confirm(ctx, b.root, i18n.New("Allow {n} subagents in all?", raised), detail); !agreed {
		left := now.maxStarted - now.started
		return fmt.Errorf("nothing was started: %d more subagents are allowed (maxSubagents). Do the rest yourself",
			left)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.now.maxStarted = raised
	return nil
}

// raiseSpending stops the whole fleet unless the person agrees to more.
func (b *budget) raiseSpending(ctx context.Context, spent float64) error {
	step := maxDollars.Get(b.root)
	question := i18n.New("Subagents have spent ${spent}. Let them spend ${more} more?",
		fmt.Sprintf("%.2f", spent), step)
	agreed, err := confirm(ctx, b.root, question,
		i18n.New("If not, they are all stopped. What they have done is kept."))
	if err != nil && !errors.Is(err, plugin.ErrNobody) {
		return err
	}
	if !agreed {
		b.stopAll()
		return errSpent
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.now.maxSpent = b.now.spent + float64(step)
	return nil
}

package calls

import (
	"context"
	"fmt"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

type pipe struct{ in, out chan string }

func (p pipe) Read(context.Context) ([]byte, error) {
	message, open := <-p.in
	if !open {
		return nil, io.EOF
	}
	return []byte(message), nil
}

func (p pipe) Write(ctx context.Context, message []byte) error {
	select {
	case p.out <- string(message):
	case <-ctx.Done():
	}
	return ctx.Err()
}

func (p pipe) ask(request string) string {
	p.in <- request
	return <-p.out
}

// serve hangs up at the end of the test, where synctest finds any call that has not ended.
func serve(t *testing.T) pipe {
	table, p := Table{}, pipe{make(chan string), make(chan string)}
	Handle(table, "invert", func(_ context.Context, n int) (int, error) { return 12 / n, nil })
	Do(table, "refuse", func(context.Context, None) error {
		return fmt.Errorf("saving: %w", &Error{Code: "changed", Message: "too late"})
	})
	Stream(table, "follow", func(ctx context.Context, _ None, send func(int) error) error {
		defer func() { <-ctx.Done() }()
		return send(0)
	})
	var last int
	DoInOrder(table, "set", func(_ context.Context, n int) error {
		time.Sleep(time.Duration(n) * time.Second)
		last = n
		return nil
	})
	OnNotify(table, "add", func(n int) { last += n })
	Handle(table, "get", func(context.Context, None) (int, error) { return last, nil })
	go func() { _ = table.Serve(context.Background(), p) }()
	t.Cleanup(func() { close(p.in) })
	return p
}

func TestNothingOvertakesACallInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := serve(t)
		p.in <- `{"id":1,"method":"set","params":9}`
		p.in <- `{"id":2,"method":"set","params":1}`
		p.in <- `{"id":3,"method":"get"}`
		assert.Contains(t, []string{<-p.out, <-p.out, <-p.out}, `{"id":3,"result":1}`)
	})
}

func TestANotificationIsHeededAndNotAnswered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := serve(t)
		for _, n := range []int{2, 3} {
			assert.NoError(t, Notify(pipe{out: p.in}, "add", n))
		}
		assert.JSONEq(t, `{"id":1,"result":5}`, p.ask(`{"id":1,"method":"get"}`))
	})
}

func TestABadCallFailsAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := serve(t)
		assert.Contains(t, p.ask(`{"id":1,"method":"absent"}`), `there is no method`)
		assert.Contains(t, p.ask(`{"id":1,"method":"invert","params":0}`), `internal error`)
		assert.JSONEq(t, `{"id":1,"error":{"message":"the parameters of invert have the wrong shape"}}`,
			p.ask(`{"id":1,"method":"invert","params":"a secret"}`))
		assert.JSONEq(t, `{"id":1,"error":{"code":"changed","message":"saving: too late"}}`,
			p.ask(`{"id":1,"method":"refuse"}`))
		assert.JSONEq(t, `{"id":1,"result":4}`, p.ask(`{"id":1,"method":"invert","params":3}`))
	})
}

func TestStreamsLastUntilCancelledAndAreCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := serve(t)
		for id := range maxOpenCalls {
			assert.JSONEq(t, fmt.Sprintf(`{"id":%d,"item":0}`, id),
				p.ask(fmt.Sprintf(`{"id":%d,"method":"follow"}`, id)))
		}
		assert.Contains(t, p.ask(`{"id":7,"method":"follow"}`), "still open")
		assert.Contains(t, p.ask(`{"id":-1,"method":"follow"}`), "more than 1024 calls")
		assert.NotContains(t, p.ask(`{"id":7}`), "error")
		assert.Contains(t, p.ask(`{"id":7,"method":"follow"}`), "item")
	})
}

func TestChangesAreMergedAndTheLastIsNeverMissed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var changes Changes
		start, updates := time.Now(), make(chan time.Duration, 10)
		go func() {
			_ = changes.Follow(t.Context(), time.Second, func() error { updates <- time.Since(start); return nil })
		}()
		for range 5 {
			time.Sleep(300 * time.Millisecond)
			changes.Announce()
		}
		time.Sleep(time.Minute)
		assert.Equal(t, []time.Duration{0, time.Second, 2 * time.Second},
			[]time.Duration{<-updates, <-updates, <-updates})
		assert.Empty(t, updates)
	})
}

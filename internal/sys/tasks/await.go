package tasks

import "context"

// Await waits for a job that takes no context, until ctx ends. The job then goes on by itself.
func Await[T any](ctx context.Context, job func() (T, error)) (T, error) {
	var result, none T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = job()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}

package sudo

import (
	"context"
	"errors"

	"archimedes/internal/sys/environ"
)

// findSudo finds none: Windows' sudo asks in a window of its own, and takes no password from a program.
func findSudo(environ.Env) string { return "" }

func run(context.Context, job) (*outcome, error) { return nil, errors.ErrUnsupported }

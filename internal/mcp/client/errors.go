package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"archimedes/internal/mcp/servers"
	"archimedes/internal/sys/environ"
)

const (
	// Shorter values would be found in ordinary words.
	minSecretBytes = 6
	maxErrorRunes  = 2000
)

var errTooLarge = fmt.Errorf("it sent a message of over %d MB", maxMessageBytes>>20)

// errSilent is a server that has not answered for so long.
type errSilent time.Duration

func (e errSilent) Error() string {
	return fmt.Sprintf(`it did not answer within %s ("timeout" sets the limit)`, time.Duration(e))
}

// transportError marks the error of a transport, to be found again under what the SDK wraps round it.
type transportError struct{ error }

func (e transportError) Unwrap() error { return e.error }

func isOurs(err error) bool {
	_, ok := errors.AsType[transportError](err)
	return ok
}

// explained has a message that is fit for the model, the screen and the cache.
type explained struct {
	message string
	cause   error
}

func (e explained) Error() string { return e.message }
func (e explained) Unwrap() error { return e.cause }

func (c *connection) explain(err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	if own, ok := errors.AsType[transportError](err); ok {
		err = own.error
	}
	message := err.Error()
	if p := c.process.Load(); p != nil && p.failure.Load() != nil && errors.Is(err, mcp.ErrConnectionClosed) {
		message = (*p.failure.Load()).Error()
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		message = strings.ReplaceAll(message, failed.Error(), failed.Err.Error()) // an address may hold a key
	}
	if _, silent := errors.AsType[errSilent](err); silent && c.process.Load() != nil {
		message += c.process.Load().printed()
	}
	return explained{fmt.Sprintf("%.*s", maxErrorRunes, c.secrets.without(message)), err}
}

// secrets are the values that a server was given, and must not hand back into an error.
type secrets struct {
	mu     sync.Mutex
	values []string
}

func (c *connection) expand(typed string, secret bool) (string, error) {
	spec := c.server.spec
	if spec.Given {
		if secret {
			c.secrets.add(typed)
		}
		return typed, nil
	}
	value, err := servers.Expand(c.ctx, spec.Place.Env, spec.WorkDir, typed)
	plain, variables, _ := servers.Substitute(spec.Place.Env, spec.WorkDir, typed)
	if secret || value != plain || variables != nil {
		c.secrets.add(append(variables, value)...)
	}
	return value, err
}

// expandWord expands a word of the command line. A variable is taken for a secret unless it is the path of a file.
func (c *connection) expandWord(env environ.Env, field, typed string) (string, error) {
	if c.server.spec.Given {
		return typed, nil
	}
	word, variables, err := servers.Substitute(env, c.server.spec.WorkDir, typed)
	if err != nil {
		return "", fmt.Errorf("%s: %w", field, err)
	}
	for _, value := range variables {
		if _, err := os.Stat(value); err != nil {
			c.secrets.add(value)
		}
	}
	return word, nil
}

func isSecretName(name string) bool {
	return slices.ContainsFunc([]string{"KEY", "TOKEN", "SECRET", "PASS", "AUTH", "CREDENTIAL", "URL", "URI"},
		func(word string) bool {
			return strings.Contains(strings.ToUpper(name), word)
		})
}

func (s *secrets) add(values ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, value := range values {
		value = strings.TrimSpace(strings.TrimPrefix(value, "Bearer "))
		if len(value) >= minSecretBytes && !slices.Contains(s.values, value) {
			s.values = append(s.values, value)
			slices.SortFunc(s.values, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
		}
	}
}

func (s *secrets) without(text string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, value := range s.values {
		text = strings.ReplaceAll(text, value, "[hidden]")
	}
	return text
}

package oauth

import (
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"
)

const patience = 10 * time.Minute

var errOtherSignIn = errors.New("that address belongs to another sign-in: its state does not match")

// callback is the loopback address to which a browser returns. It listens for one sign-in only.
type callback struct {
	address       *url.URL
	state, issuer string
	server        *http.Server
	served        chan struct{}
	outcome       chan outcome
}

type outcome struct {
	code string
	err  error
}

func listen(redirect, state, issuer string) (*callback, error) {
	address, err := url.Parse(redirect)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), "0")))
	if err != nil {
		return nil, fmt.Errorf("cannot listen for the browser: %w; free the port, or take it out of redirectUri", err)
	}
	address.Host = net.JoinHostPort(address.Hostname(), strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	c := &callback{address: address, state: state, issuer: issuer, served: make(chan struct{}), outcome: make(chan outcome, 1)}
	c.server = &http.Server{Handler: c, ReadHeaderTimeout: 10 * time.Second}
	go func() {
		defer close(c.served)
		_ = c.server.Serve(listener)
	}()
	return c, nil
}

func (c *callback) close() {
	c.server.Close()
	<-c.served
}

// ServeHTTP turns stray requests away without ending the sign-in.
func (c *callback) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	if req.URL.Path != cmp.Or(c.address.Path, "/") {
		http.NotFound(w, req)
		return
	}
	code, err := c.read(req.URL.Query())
	status, page := http.StatusOK, "Archimedes has your answer. You can close this page."
	if err != nil {
		status, page = http.StatusBadRequest, "Archimedes could not sign you in: "+err.Error()
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	// The page must be whole and sent before the outcome closes the server.
	w.Header().Set("Content-Length", strconv.Itoa(len(page)))
	w.WriteHeader(status)
	_, _ = io.WriteString(w, page)
	_ = http.NewResponseController(w).Flush()
	if !errors.Is(err, errOtherSignIn) {
		c.finish(code, err)
	}
}

func (c *callback) read(query url.Values) (code string, err error) {
	switch {
	case c.state != "" && subtle.ConstantTimeCompare([]byte(query.Get("state")), []byte(c.state)) != 1:
		return "", errOtherSignIn
	case c.issuer != "" && query.Get("iss") != c.issuer:
		return "", fmt.Errorf("the answer came from the issuer %q, not %q", query.Get("iss"), c.issuer)
	case query.Has("error"):
		return "", &Refusal{Reason: reason(query.Get("error"), query.Get("error_description"))}
	case query.Get("code") == "":
		return "", errors.New("the address holds no code")
	}
	return query.Get("code"), nil
}

func (c *callback) finish(code string, err error) {
	select {
	case c.outcome <- outcome{code, err}:
	default:
	}
}

// wait takes the code from the browser or, if the browser is on another machine, from the person.
func (c *callback) wait(ctx context.Context, person Prompter) (string, error) {
	var asking sync.WaitGroup
	defer asking.Wait()
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errors.New("nobody signed in within 10 minutes"))
	defer cancel()
	asking.Go(func() { c.askForPaste(ctx, person) })
	select {
	case result := <-c.outcome:
		return result.code, result.err
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

func (c *callback) askForPaste(ctx context.Context, person Prompter) {
	for {
		text, err := person.AskText(ctx, "If the browser is on another machine, paste the address at which it ends up")
		text = strings.TrimSpace(text)
		switch {
		case errors.Is(err, io.EOF) || ctx.Err() != nil:
		case err != nil:
			c.finish("", err)
		case text == "":
			continue
		default:
			c.finish(c.readPaste(text))
		}
		return
	}
}

// readPaste takes an address, its query, or a bare code, which PKCE alone ties to this sign-in.
func (c *callback) readPaste(text string) (string, error) {
	if _, query, found := strings.Cut(text, "?"); found {
		text = query
	} else if !strings.Contains(text, "code=") && !strings.Contains(text, "://") {
		return text, nil
	}
	text, _, _ = strings.Cut(text, "#")
	query, _ := url.ParseQuery(text) // keeps the pairs that are well formed
	return c.read(query)
}

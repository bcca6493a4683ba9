package oauth

import (
	"cmp"
	"context"
	"crypto/rand"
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

	"golang.org/x/oauth2"
)

const patience = 10 * time.Minute

var errOtherSignIn = errors.New("that address belongs to another sign-in: its state does not match")

// Issuer is what the iss of an answer must be, unless Name is "".
type Issuer struct {
	Name string
	// Optional lets an answer go without one.
	Optional bool
}

func (i Issuer) accepts(query url.Values) bool {
	return i.Name == "" || query.Get("iss") == i.Name || i.Optional && !query.Has("iss")
}

// Callback is the loopback address to which a browser returns. It listens for one sign-in only.
type Callback struct {
	address *url.URL
	state   string
	issuer  Issuer
	server  *http.Server
	served  chan struct{}
	outcome chan outcome
}

type outcome struct {
	code string
	err  error
}

// Listen binds the port of redirect, or a free one if it names none.
func Listen(redirect string, issuer Issuer) (*Callback, error) {
	return listen(redirect, rand.Text(), issuer)
}

func listen(redirect, state string, issuer Issuer) (*Callback, error) {
	address, err := url.Parse(redirect)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), "0")))
	if err != nil {
		return nil, fmt.Errorf("cannot listen for the browser: %w; free the port, or configure another", err)
	}
	address.Host = net.JoinHostPort(address.Hostname(), strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	c := &Callback{
		address: address, state: state, issuer: issuer, served: make(chan struct{}), outcome: make(chan outcome, 1),
	}
	c.server = &http.Server{Handler: c, ReadHeaderTimeout: 10 * time.Second}
	go func() {
		defer close(c.served)
		_ = c.server.Serve(listener)
	}()
	return c, nil
}

// Address is the redirect with its port.
func (c *Callback) Address() string { return c.address.String() }

// Authorize sends the person to the page of config, and returns the code and the PKCE verifier that redeems it.
func (c *Callback) Authorize(
	ctx context.Context, person Prompter, config *oauth2.Config, opts ...oauth2.AuthCodeOption,
) (code, verifier string, err error) {
	verifier = oauth2.GenerateVerifier()
	config.RedirectURL = c.Address()
	person.ShowURL(config.AuthCodeURL(c.state, append(opts, oauth2.S256ChallengeOption(verifier))...))
	code, err = c.wait(ctx, person)
	return code, verifier, err
}

// Close frees the port.
func (c *Callback) Close() {
	c.server.Close()
	<-c.served
}

// ServeHTTP turns stray requests away without ending the sign-in.
func (c *Callback) ServeHTTP(w http.ResponseWriter, req *http.Request) {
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

func (c *Callback) read(query url.Values) (code string, err error) {
	switch {
	case c.state != "" && subtle.ConstantTimeCompare([]byte(query.Get("state")), []byte(c.state)) != 1:
		return "", errOtherSignIn
	case !c.issuer.accepts(query):
		return "", fmt.Errorf("the answer came from the issuer %q, not %q", query.Get("iss"), c.issuer.Name)
	case query.Has("error"):
		return "", &Refusal{Reason: reason(query.Get("error"), query.Get("error_description"))}
	case query.Get("code") == "":
		return "", errors.New("the address holds no code")
	}
	return query.Get("code"), nil
}

func (c *Callback) finish(code string, err error) {
	select {
	case c.outcome <- outcome{code, err}:
	default:
	}
}

// wait takes the code from the browser or, if the browser is on another machine, from the person.
func (c *Callback) wait(ctx context.Context, person Prompter) (string, error) {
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

func (c *Callback) askForPaste(ctx context.Context, person Prompter) {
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
func (c *Callback) readPaste(text string) (string, error) {
	if _, query, found := strings.Cut(text, "?"); found {
		text = query
	} else if !strings.Contains(text, "code=") && !strings.Contains(text, "://") {
		return text, nil
	}
	text, _, _ = strings.Cut(text, "#")
	query, _ := url.ParseQuery(text) // keeps the pairs that are well formed
	return c.read(query)
}

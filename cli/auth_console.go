package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"archimedes/internal/store/config"
)

// console carries a sign-in over plain standard streams.
type console struct {
	in, out *os.File
	// browse, unless it is nil, opens a page and does not wait. If it fails, the address is on the screen.
	browse func(address string)
	// piped is what is left of the piped input, once it has been read.
	piped *string
}

func (c *console) ShowURL(address string) {
	fmt.Fprintf(c.out, "Open this address to sign in:\n\n  %s\n\n", address)
	c.open(address)
}

func (c *console) ShowCode(address, code string) {
	fmt.Fprintf(c.out, "Open %s and enter the code %s\nWaiting…\n", address, code)
	c.open(address)
}

func (c *console) open(address string) {
	if c.browse != nil {
		c.browse(address)
	}
}

func (c *console) AskText(ctx context.Context, question string) (string, error) {
	if !isTerminal(c.in) {
		return untilCancelled(ctx, c.nextPipedLine)
	}
	fmt.Fprintf(c.out, "%s: ", question)
	// A terminal hands over one line at a time, so the reader cannot take the next answer with it.
	line, err := untilCancelled(ctx, func() (string, error) { return bufio.NewReader(c.in).ReadString('\n') })
	if err != nil {
		fmt.Fprintln(c.out)
	}
	return line, err
}

func (c *console) AskSecret(ctx context.Context, question string) (string, error) {
	if !isTerminal(c.in) {
		return untilCancelled(ctx, c.nextPipedLine)
	}
	// Echo goes off before the question appears, and comes back even if the read is abandoned.
	state, err := term.MakeRaw(int(c.in.Fd()))
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(int(c.in.Fd()), state) }()
	editor := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{c.in, c.out}, "")
	secret, err := untilCancelled(ctx, func() (string, error) { return editor.ReadPassword(question + ": ") })
	if err != nil {
		fmt.Fprint(c.out, "\r\n")
	}
	if errors.Is(err, io.EOF) { // Ctrl+C or Ctrl+D
		return "", exitCode(130)
	}
	return secret, err
}

// nextPipedLine returns the next line that is not blank.
func (c *console) nextPipedLine() (string, error) {
	if c.piped == nil {
		text, err := config.ReadTextFrom(c.in, "the piped input")
		if err != nil {
			return "", err
		}
		c.piped = new(string(text))
	}
	var line string
	line, *c.piped, _ = strings.Cut(strings.TrimSpace(*c.piped), "\n")
	if line == "" {
		return "", io.EOF
	}
	return line, nil
}

// untilCancelled abandons a read that cannot be interrupted. The process ends soon after.
func untilCancelled(ctx context.Context, read func() (string, error)) (string, error) {
	var text string
	done := make(chan error, 1)
	go func() {
		var err error
		text, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return text, err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

//go:build e2e

package e2e

import (
	"net"
	"net/http"
	"net/url"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/oauth/oauthtest"
)

// browserPage waits for the stand-in browser to be opened, and returns the address.
func (s *screen) browserPage(opened string) string {
	s.until("the browser", func() bool { _, err := os.Stat(opened); return err == nil })
	defer os.Remove(opened)
	return s.read(opened)
}

func TestTheFirstScreenSignsInThroughTheBrowser(t *testing.T) {
	w := firstRunWorld(t)
	server, opened := w.gateway(), w.fakeBrowser()
	s := w.terminal(100, 24)
	s.pick("Sign in with an account")
	s.awaitGone("LiteLLM, a gateway")
	s.pick("gateway  ")
	s.pick("with a browser")
	page := s.browserPage(opened)
	s.await("paste the address")
	s.press("ctrl+x")
	s.awaitCopied(page)
	assert.Equal(t, http.StatusOK, oauthtest.Visit(t, server.Approve(t, page)))
	s.await("Signed in to gateway. The model is gateway/house-model")
	s.exchange("Hello", "Welcome")
	assert.Equal(t, "Bearer access-1", w.lastRequest().Header.Get("Authorization"))

	s.submit("/logout")
	s.awaitSelection("signed in")
	s.press("enter")
	s.await("Removed what was stored for gateway.")
	assert.NotContains(t, w.read(w.authFile()), "access-1")
	s.submit("/logout")
	s.await("No key or sign-in is stored.")
}

func TestASignInIsCancelledRefusedOrFinishedByAPaste(t *testing.T) {
	w := firstRunWorld(t)
	server, opened := w.gateway(), w.fakeBrowser()
	s := w.terminal(100, 24)
	s.press("escape")
	begin := func() string {
		s.submit("/login Gateway")
		s.pick("with a browser")
		s.await("paste the address")
		return s.browserPage(opened)
	}
	first := server.Approve(t, begin())
	callback, err := url.Parse(first)
	require.NoError(t, err)
	s.press("escape")
	s.until("the port to be free again", func() bool {
		listener, err := net.Listen("tcp", callback.Host)
		return err == nil && listener.Close() == nil
	})

	begin()
	s.paste(first)
	s.press("enter")
	s.await("belongs to another sign-in")
	assert.NoFileExists(t, w.authFile())
	s.press("escape")

	s.paste(server.Approve(t, begin()))
	s.press("enter")
	s.await("Signed in to gateway.")
}

func TestASignInByDeviceCodeShowsTheCode(t *testing.T) {
	w := firstRunWorld(t)
	server, opened, approved := w.gateway(), w.fakeBrowser(), make(chan struct{})
	server.BeforeToken = func(http.ResponseWriter) bool {
		select {
		case <-approved:
		case <-t.Context().Done():
		}
		return false
	}
	w.env = append(w.env, "SSH_CONNECTION=remote")
	s := w.terminal(100, 24)
	s.press("escape")
	s.submit("/login nobody")
	s.await("unknown provider")
	s.submit("/new")
	s.awaitGone("unknown provider")
	s.submit("/login gateway")
	s.pick("with a code")
	s.await(oauthtest.UserCode)
	s.mask(`127.0.0.1:\d+`, "127.0.0.1:PORT")
	s.snapshot("device-code")
	close(approved)
	s.await("Signed in to gateway.")
	assert.NoFileExists(t, opened, "over SSH the browser would open on the wrong machine")
}

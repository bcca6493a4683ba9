//go:build e2e

package e2e

import (
	"encoding/base64"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/mcp/signin/signintest"
)

// copySignInPage waits for the form, and returns the address that it hands to the terminal's clipboard.
func (s *screen) copySignInPage() (page string) {
	s.t.Helper()
	s.await("Sign in to docs", "enter answer", "copy address")
	before := len(s.written())
	s.press("ctrl+x")
	s.until("the clipboard", func() bool {
		if found := regexp.MustCompile("\x1b\\]52;c;([^\a]+)\a").FindStringSubmatch(s.written()[before:]); found != nil {
			decoded, _ := base64.StdEncoding.DecodeString(found[1])
			page = string(decoded)
		}
		return page != ""
	})
	s.await("copied")
	return page
}

func TestTheMCPPanelSignsInAndOut(t *testing.T) {
	w, server := dialogWorld(t, object{"terminal": object{"hyperlinks": true}}), signintest.New(t)
	registering := make(chan struct{})
	server.Edit = func(path string, _ signintest.Object) {
		if path == "/register" {
			select {
			case <-registering:
			case <-t.Context().Done():
			}
		}
	}
	w.mcpServers(object{"docs": object{"url": server.URL + "/mcp"}})
	w.startKeyring()
	w.env = append(w.env, "SSH_CONNECTION=somewhere") // so no browser opens
	s := w.panelTerminal(24)
	s.submit("/mcp")
	s.await("⚠ docs", "enter sign in")
	s.press("enter")
	s.await("◌ docs", "Signing in to docs…")
	s.snapshot("mcp-panel-signing-in")
	s.press("escape")
	s.await("The sign-in to docs was cancelled.", "⚠ docs")
	s.press("a")
	s.await("◌ docs")
	s.press("ctrl+c")
	s.awaitGone("MCP servers")
	s.await("The sign-in to docs was cancelled.")

	s.submit("/mcp auth docs")
	s.await("Signing in to docs…", "esc cancel")
	s.snapshot("mcp-auth")
	s.press("escape")
	s.until("the second cancellation", func() bool { return strings.Count(s.text(), "was cancelled") == 2 })
	s.submit("/mcp auth docs")
	close(registering)
	page := s.copySignInPage()
	s.awaitWritten("\x1b]8;;" + page)
	s.paste(server.Approve(page))
	s.press("enter")
	s.await("Signed in. docs: connected")
	s.awaitGone("Signing in")

	s.submit("/mcp")
	s.await("● docs", "l log out")
	s.press("l")
	s.await("Signed out of docs.")
	assert.Empty(t, w.secrets())
	s.press("a")
	s.await("Sign in to docs", "enter answer")
	s.press("escape")
	s.await("MCP servers", "⚠ docs", "esc close")

	s.press("a")
	page = s.copySignInPage()
	// The address differs each time, so this screen is pictured and not recorded.
	var pictures sheet
	for _, width := range []int{60, 100, 200} {
		s.resize(width, 24)
		pictures.add(s)
	}
	pictures.save(s, "mcp-sign-in-form")
	returned, err := http.Get(server.Approve(page))
	require.NoError(t, err)
	require.NoError(t, returned.Body.Close())
	s.await("MCP servers", "● docs", "2/2 direct")
	assert.Len(t, w.secrets(), 1)
}

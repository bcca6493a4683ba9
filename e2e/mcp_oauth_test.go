//go:build e2e

package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/mcp/signin/signintest"
	"archimedes/internal/provider/oauth/oauthtest"
)

const signInPage = `http://\S+/authorize\?\S+`

// protectedWorld has the server "docs", with the given "auth" unless that is nil.
func protectedWorld(t *testing.T, path string, auth any) (*world, *signintest.Server) {
	w, server := quietWorld(t, nil), signintest.New(t)
	w.docsServer(server.URL+path, auth)
	return w, server
}

func (w *world) docsServer(address string, auth any) {
	entry := object{"url": address}
	if auth != nil {
		entry["auth"] = auth
	}
	w.writeJSON(filepath.Join(w.agentDir, "mcp.json"), object{"mcpServers": object{"docs": entry}})
}

func (w *world) signInAutomatically() {
	w.settings(object{"archimedes.mcp": object{"autoAuth": true}, "archimedes.sessionName": object{"enabled": false}})
}

// logIn signs in as over SSH.
func (w *world) logIn(server *signintest.Server) {
	d := w.converse(archimedes, "mcp", "login", "docs", "--no-browser")
	d.answer(server.Approve(d.await(`(`+signInPage+`)\s`)) + "\n")
	d.await("Signed in to docs")
	require.NoError(w.t, d.cmd.Wait())
}

// beginTool has the model call a tool of the server "docs".
func (c *client) beginTool(name string) {
	c.model.Play(call("mcp", object{"server": "docs", "tool": name}))
	c.send("prompt", "message", "Go")
}

func (c *client) endTool() string {
	result := c.until("tool_execution_end")
	c.until("agent_settled")
	return fmt.Sprint(at(result, "result.content.0.text"))
}

func (c *client) useTool(name string) string {
	c.beginTool(name)
	return c.endTool()
}

// untilUI reads on to a request of the extension UI.
func (c *client) untilUI(method string) object {
	for {
		if request := c.until("extension_ui_request"); request["method"] == method {
			return request
		}
	}
}

func (c *client) signInForm() (id any, page string) {
	form := c.untilUI("input")
	page = regexp.MustCompile(signInPage).FindString(form["title"].(string))
	require.NotEmpty(c.t, page, form)
	return form["id"], page
}

// namedPipe returns a pipe whose reads wait for a writer, and its path.
func namedPipe(t testing.TB) (*os.File, string) {
	path := filepath.Join(t.TempDir(), "pipe")
	require.NoError(t, syscall.Mkfifo(path, 0o600))
	pipe, err := os.OpenFile(path, os.O_RDWR, 0)
	require.NoError(t, err)
	t.Cleanup(func() { pipe.Close() })
	require.NoError(t, pipe.SetDeadline(time.Now().Add(patience)))
	return pipe, path
}

func TestMCPLoginOpensTheBrowserAndServesARunningSession(t *testing.T) {
	w, server := protectedWorld(t, "/sse", nil)
	w.startKeyring()
	opened, path := namedPipe(t)
	browser := w.write(filepath.Join(w.home, "browser"), `echo noise; echo noise >&2; echo "$1" >`+path)
	w.env = append(w.env, "BROWSER=sh "+browser)
	w.signInAutomatically() // which is only for servers that configure OAuth
	c := w.rpc(archimedes)
	assert.Contains(t, c.useTool("read"), "/mcp auth docs")

	var printed bytes.Buffer
	login := w.command(archimedes, "mcp", "login", "docs")
	login.Stdout, login.Stderr = &printed, &printed
	require.NoError(t, login.Start())
	var page string
	_, err := fmt.Fscanln(opened, &page)
	require.NoError(t, err)
	assert.Equal(t, 200, oauthtest.Visit(t, page))
	require.NoError(t, login.Wait(), &printed)
	assert.Equal(t, "Open this address to sign in:\n\n  "+page+"\n\nSigned in to docs.\n", printed.String())

	assert.Equal(t, "allowed to read", c.useTool("read"))
	assert.Len(t, server.Seen("register"), 1)
	assert.Zero(t, c.quit())
	w.assertNoTokenIsWritten()
}

func TestMCPAuthTakesThePastedAddressAndCanBeDismissed(t *testing.T) {
	w, server := protectedWorld(t, "/mcp", "oauth")
	w.startKeyring()
	c := w.rpc(archimedes)
	assert.Contains(t, c.useTool("read"), "/mcp auth docs")
	assert.Zero(t, c.quit())

	c = w.rpc(archimedes)
	command := func(text string) { c.send("prompt", "message", "/mcp "+text) }
	command("status")
	assert.Contains(t, c.untilUI("notify")["message"], "docs: needs auth")

	command("auth docs")
	id, _ := c.signInForm()
	c.send("extension_ui_response", "id", id, "cancelled", true)
	assert.Equal(t, "The sign-in to docs was cancelled.", c.untilUI("notify")["message"])
	assert.Empty(t, w.secrets())

	command("auth docs")
	id, page := c.signInForm()
	c.send("extension_ui_response", "id", id, "value", server.Approve(page))
	assert.Contains(t, c.untilUI("notify")["message"], "Signed in. docs: connected")
	assert.Equal(t, "allowed to read", c.useTool("read"))
	assert.Contains(t, c.useTool("write"), `more scope ("write"). The user can sign in with /mcp auth docs`)

	command("logout docs")
	assert.Equal(t, "Signed out of docs.", c.untilUI("notify")["message"])
	assert.Empty(t, w.secrets())
	assert.Contains(t, c.useTool("read"), "/mcp auth docs")
	assert.Zero(t, c.quit())
	assert.NotContains(t, fmt.Sprint(c.seen, &c.stderr), signintest.Marker)
	w.assertNoTokenIsWritten()
}

func TestAutoAuthSignsInForACallAndAgainForMoreScope(t *testing.T) {
	w, server := protectedWorld(t, "/mcp", "oauth")
	w.startKeyring()
	w.signInAutomatically()
	c := w.rpc(archimedes)
	for i, step := range [][2]string{{"read", "read"}, {"write", "read write"}} {
		c.beginTool(step[0])
		_, page := c.signInForm()
		oauthtest.Visit(t, page)
		assert.Equal(t, "allowed to "+step[0], c.endTool())
		assert.Equal(t, step[1], server.Seen("authorize")[i].Get("scope"))
	}
	assert.Zero(t, c.quit())
	w.assertNoTokenIsWritten()
}

func TestSeveralProcessesRefreshATokenOnce(t *testing.T) {
	w, server := protectedWorld(t, "/mcp", nil)
	w.startKeyring()
	w.logIn(server)
	server.Revoke("access")
	var lists []*exec.Cmd
	for range 4 {
		list := w.command(archimedes, "mcp", "list")
		require.NoError(t, list.Start())
		lists = append(lists, list)
	}
	for _, list := range lists {
		assert.NoError(t, list.Wait())
	}
	assert.Len(t, server.Seen("refresh_token"), 1)
}

func TestQuittingDuringARefreshSendsNoCallAndKeepsTheSignIn(t *testing.T) {
	w, server := protectedWorld(t, "/mcp", "oauth")
	refreshing, proceed := make(chan struct{}, 1), make(chan struct{})
	server.Edit = func(path string, _ object) {
		if path == "/token" && len(server.Seen("refresh_token")) == 1 {
			refreshing <- struct{}{}
			<-proceed
		}
	}
	w.startKeyring()
	w.logIn(server)
	c := w.rpc(archimedes)
	require.Equal(t, "allowed to read", c.useTool("read"))
	server.Revoke("access")
	c.beginTool("read")
	<-refreshing
	c.do("abort")
	require.NoError(t, c.stdin.Close())
	// A slow provider: the answer comes when a process that does not wait for it has ended.
	time.AfterFunc(1500*time.Millisecond, func() { close(proceed) })
	assert.Zero(t, c.wait())
	assert.Equal(t, 1, strings.Count(fmt.Sprint(server.Seen("mcp")), "tools/call"))

	assert.Equal(t, "allowed to read", w.rpc(archimedes).useTool("read"))
	assert.Len(t, server.Seen("refresh_token"), 1)
}

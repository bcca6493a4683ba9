//go:build e2e

package e2e

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/oauth/oauthtest"
	"archimedes/llm"
)

func (w *world) authFile() string { return filepath.Join(w.agentDir, "auth.json") }

// gateway adds a provider of that name, without a key, which signs in at the server that it returns.
func (w *world) gateway() *oauthtest.Server {
	server := oauthtest.New(w.t)
	w.writeJSON(filepath.Join(w.agentDir, "models.json"), object{"providers": object{
		"gateway": object{
			"api": llm.OpenAICompletions, "baseUrl": w.model.BaseURL(llm.OpenAICompletions),
			"models": []object{{"id": "house-model"}}, "signIn": server.SignIn(),
		},
		"meta": object{"headers": object{}, "signIn": server.SignIn()},
	}})
	return server
}

// authorization returns what a prompt to the model is sent with.
func (w *world) authorization(agent program, model string) string {
	w.model.Play(say("hello"))
	got := w.pipe(agent, "", "--model", model, "--no-session", "-p", "hi")
	require.Equal(w.t, outcome{stdout: "hello\n"}, got)
	return w.lastRequest().Header.Get("Authorization")
}

// dialogue is a command at a terminal.
type dialogue struct {
	t      testing.TB
	cmd    *exec.Cmd
	tty    *os.File
	screen string
}

func (w *world) converse(agent program, args ...string) *dialogue {
	cmd := w.command(agent, args...)
	tty := startOnPTY(w.t, cmd)
	w.t.Cleanup(func() { tty.Close() })
	return &dialogue{t: w.t, cmd: cmd, tty: tty}
}

// await reads until the screen matches, and returns the last group of the match.
func (d *dialogue) await(pattern string) string {
	wanted, chunk := regexp.MustCompile(pattern), make([]byte, 4096)
	for !wanted.MatchString(d.screen) {
		n, err := d.tty.Read(chunk)
		require.NoError(d.t, err, "waiting for %s after:\n%s", pattern, d.screen)
		d.screen += string(chunk[:n])
	}
	match := wanted.FindStringSubmatch(d.screen)
	return match[len(match)-1]
}

func (d *dialogue) answer(text string) {
	_, err := d.tty.WriteString(text)
	require.NoError(d.t, err)
}

func TestAKeyPipedToLoginServesBothProgramsUntilLogout(t *testing.T) {
	w := bareWorld(t)
	w.gateway()
	got := w.pipe(archimedes, "\ufeff\r\nsk-piped\r\nuser: me\r\n", "auth", "login", "Gateway")
	require.Equal(t, outcome{stdout: "Saved API key for gateway. Credentials saved to " + w.authFile() + "\n"}, got)
	info, err := os.Stat(w.authFile())
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode().Perm())
	assert.Equal(t, "Bearer sk-piped", w.authorization(archimedes, "house-model"))
	assert.Equal(t, "Bearer sk-piped", w.authorization(pi, "house-model"))

	assert.Contains(t, w.succeed("auth", "logout", "gateway"), "Removed stored API key")
	assert.Equal(t, w.pipe(pi, "", "auth", "logout", "gateway"), w.run("auth", "logout", "gateway"))
	assert.Equal(t, "not_ready\n", w.pipe(pi, "", "auth", "check", "--provider", "gateway").stdout)
}

func TestAKeyTypedAtATerminalIsUnseenAndEitherProgramReadsIt(t *testing.T) {
	w := bareWorld(t)
	for writer, reader := range map[program]program{archimedes: pi, pi: archimedes} {
		key := "sk-typed-in-" + filepath.Base(string(writer))
		login := w.converse(writer, "auth", "login", "groq")
		login.await(`API key.*: `)
		login.answer(key + "\r")
		login.await("Saved API key for Groq")
		if writer == archimedes { // Pi asks before it turns echo off
			assert.NotContains(t, login.screen, key)
		}
		require.NoError(t, login.cmd.Wait())
		assert.Equal(t, outcome{stdout: key + "\n"}, w.pipe(reader, "", "auth", "print-api-key", "--provider", "groq"))
	}
}

func TestAnAbandonedLoginSavesNothing(t *testing.T) {
	w := bareWorld(t)
	w.gateway()
	for provider, question := range map[string]string{"groq": "API key.*: ", "gateway": "paste.*: "} {
		w.fakeBrowser()
		login := w.converse(archimedes, "auth", "login", provider)
		login.await(question)
		login.answer("half\x03")
		_ = login.cmd.Wait()
		assert.Equal(t, 130, login.cmd.ProcessState.ExitCode())
	}
	got := w.run("auth", "login", "groq", "--api-key", "sk-in-argv")
	assert.Equal(t, 1, got.code)
	assert.Contains(t, got.stderr, "piped in")
	assert.NotContains(t, got.stderr, "sk-in-argv")
	assert.NoFileExists(t, w.authFile())
}

// fakeBrowser returns the file to which opening a page writes its address.
func (w *world) fakeBrowser() string {
	bin, opened := w.t.TempDir(), filepath.Join(w.home, "opened")
	for _, opener := range []string{"xdg-open", "open"} {
		script := fmt.Sprintf("#!/bin/sh\nprintf %%s \"$1\" > '%[1]s.part' && mv '%[1]s.part' '%[1]s'\n", opened)
		require.NoError(w.t, os.WriteFile(filepath.Join(bin, opener), []byte(script), 0o755))
	}
	w.prependPath(bin)
	return opened
}

func (w *world) prependPath(dir string) {
	for i, pair := range w.env {
		if rest, ok := strings.CutPrefix(pair, "PATH="); ok {
			w.env[i] = "PATH=" + dir + string(os.PathListSeparator) + rest
		}
	}
}

func TestSignInThroughTheBrowser(t *testing.T) {
	w := bareWorld(t)
	server, opened := w.gateway(), w.fakeBrowser()
	login := w.converse(archimedes, "auth", "login", "gateway")
	page := login.await(`(http://\S+)\s`)
	require.Eventually(t, func() bool { _, err := os.Stat(opened); return err == nil }, patience, 10*time.Millisecond)
	assert.Equal(t, page, w.read(opened))
	assert.Equal(t, http.StatusOK, oauthtest.Visit(t, server.Approve(t, page)))
	login.await("Logged in to gateway")
	require.NoError(t, login.cmd.Wait())
	assert.Equal(t, "Bearer access-1", w.authorization(archimedes, "house-model"))

	// With --no-refresh, Pi checks every entry of both files.
	w.env = append(w.env, "GROQ_API_KEY=k")
	assert.Equal(t, outcome{stdout: "ready\n"}, w.pipe(pi, "", "auth", "check", "--provider", "groq", "--no-refresh"))
}

func TestSignInByPastingTheAddress(t *testing.T) {
	w := bareWorld(t)
	server := w.gateway()
	w.fakeBrowser()
	login := w.converse(archimedes, "auth", "login", "meta")
	login.answer(server.Approve(t, login.await(`(http://\S+)\s`)) + "\r")
	login.await("Logged in to Meta")
	require.NoError(t, login.cmd.Wait())
	assert.Equal(t, outcome{stdout: "access-1\n"}, w.pipe(pi, "", "auth", "print-bearer-token", "--provider", "meta"))
}

func TestSignInByDeviceCodeNeedsNoTerminal(t *testing.T) {
	w := bareWorld(t)
	w.gateway()
	opened := w.fakeBrowser()
	got := w.run("auth", "login", "gateway", "--no-browser")
	require.Zero(t, got.code, got.stderr)
	assert.Contains(t, got.stderr, oauthtest.UserCode)
	assert.NoFileExists(t, opened)
	assert.Equal(t, "access-1\n", w.succeed("auth", "print-bearer-token", "--model", "house-model"))
}

func TestProcessesSpendASingleUseTokenOnce(t *testing.T) {
	w := bareWorld(t)
	server := w.gateway()
	w.writeJSON(w.authFile(), object{"gateway": object{
		"type": "oauth", "access": "access-0", "refresh": "refresh-0", "expires": 1, "issuedTo": oauthtest.ClientID,
	}})
	var processes sync.WaitGroup
	for range 8 {
		processes.Go(func() {
			assert.Equal(t, outcome{stdout: "access-1\n"}, w.run("auth", "print-bearer-token", "--provider", "gateway"))
		})
	}
	processes.Wait()
	assert.Equal(t, 1, server.Refreshes())
}

func TestPiRenewsItsChatGPTSignInForUs(t *testing.T) {
	w := bareWorld(t)
	claims := base64.RawURLEncoding.EncodeToString([]byte(`{"https://api.openai.com/auth":{"chatgpt_account_id":"acct1"}}`))
	token := "e30." + claims + ".new"
	w.writeJSON(w.authFile(), object{"openai-codex": object{"type": "oauth", "access": "old", "refresh": "r", "expires": 1}})
	w.writeJSON(filepath.Join(w.agentDir, "models.json"), object{"providers": object{
		"openai-codex": object{"baseUrl": w.model.BaseURL(llm.OpenAICodexResponses)},
	}})
	// Pi's token endpoint cannot be configured, so its fetch is replaced. The proxy stops whatever that misses.
	preload := w.write("offline.cjs", `Object.defineProperty(globalThis, "fetch", { set() {}, get: () => async () =>
		Response.json({ access_token: `+strconv.Quote(token)+`, refresh_token: "r2", expires_in: 3600 }) });`)
	proxy := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, req *http.Request) {
		t.Errorf("a request for %s got past the stand-in", req.Host)
		reply.WriteHeader(http.StatusForbidden)
	}))
	defer proxy.Close()
	w.env = append(w.env, "NODE_OPTIONS=--require "+strconv.Quote(preload), "HTTPS_PROXY="+proxy.URL)
	w.prependPath(filepath.Dir(installed(t, string(pi))))

	assert.Equal(t, "Bearer "+token, w.authorization(archimedes, "openai-codex/gpt-5.6-sol"))
	assert.Contains(t, w.read(w.authFile()), `"r2"`)
}

func TestCredentialCommandsPrintAndExitAsPiDoes(t *testing.T) {
	slow(t)
	w := bareWorld(t)
	w.gateway()
	w.env = append(w.env, "GROQ_API_KEY=from-env", "PART=part")
	w.writeJSON(w.authFile(), object{
		"gateway":    object{"type": "api_key", "key": "$!$$-${PART}-$PART.${not a name}$"},
		"cerebras":   object{"type": "api_key", "key": "!echo ' from-command '"},
		"openrouter": object{"type": "oauth", "access": "lasting", "refresh": "", "expires": 1<<53 - 1},
		"xai":        object{"type": "oauth", "access": "expired", "refresh": "r", "expires": 1},
	})
	agree := func(line string) {
		args := strings.Fields("auth " + line)
		want, got := w.pipe(pi, "", args...), w.run(args...)
		assert.Equal(t, want.stdout, got.stdout, line)
		assert.Equal(t, want.code, got.code, line)
		assert.Equal(t, got.code != 0, got.stderr != "", "%s: %s", line, got.stderr)
	}
	for _, line := range []string{
		"check --provider groq", "check --provider cerebras --credentials", "check --model house-model --json --credentials",
		"check --provider openrouter --json", "check --provider xai --no-refresh --credentials --json",
		"check --provider google --json", "check --provider nobody --json", "check --model no-such-thing --json", "check",
		"print-api-key --model gateway/house", "print-api-key --provider openrouter", "print-api-key --provider google",
		"print-bearer-token --provider openrouter --min-expiry 2h", "print-bearer-token --provider groq",
		"logout nobody", "frobnicate",
	} {
		agree(line)
	}
	w.write(filepath.Join(w.agentDir, "models.json"), "{")
	agree("check --provider groq --json")
}

func TestProviderNamesComplete(t *testing.T) {
	w := bareWorld(t)
	w.gateway()
	assert.Contains(t, w.run("__complete", "auth", "login", "").stdout, "\ngateway\t")
	assert.Contains(t, w.run("__complete", "auth", "check", "--provider", "").stdout, "anthropic\tAnthropic\n")
}

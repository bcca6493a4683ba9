//go:build e2e

package e2e

import (
	"bufio"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/mcp/signin/signintest"
)

const (
	keyringService = "pi-archimedes-mcp.oauth"
	// privateBus starts no services by itself, so nothing prompts for a password.
	privateBus = `<busconfig><type>session</type><listen>unix:tmpdir=/tmp</listen>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`
)

// utility returns a program of the system, which is interrupted when the test ends.
func (w *world) utility(name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(w.t.Context(), name, args...)
	cmd.Env, cmd.WaitDelay = w.env, time.Second
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	return cmd
}

func (w *world) daemon(cmd *exec.Cmd) {
	require.NoError(w.t, cmd.Start(), `run "make e2e", which installs the counterparts`)
	w.t.Cleanup(func() { _ = cmd.Wait() })
}

// startKeyring gives the world an unlocked GNOME Keyring on a bus of its own.
func (w *world) startKeyring() {
	bus := w.utility("dbus-daemon", "--nofork", "--print-address", "--config-file", w.write(filepath.Join(w.home, "bus.conf"), privateBus))
	printed, err := bus.StdoutPipe()
	require.NoError(w.t, err)
	w.daemon(bus)
	address, err := bufio.NewReader(printed).ReadString('\n')
	require.NoError(w.t, err)
	w.env = append(w.env, "DBUS_SESSION_BUS_ADDRESS="+strings.TrimSpace(address))
	keyring := w.utility("gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets")
	keyring.Stdin = strings.NewReader("password")
	w.daemon(keyring)
	w.eventually("the keyring takes a secret", func() bool { return w.storeSecret("test", "ready", "yes") == nil })
}

func (w *world) storeSecret(service, account, value string, attributes ...string) error {
	cmd := w.utility("secret-tool", append([]string{"store", "--label", account, "service", service, "username", account}, attributes...)...)
	cmd.Stdin = strings.NewReader(value)
	return cmd.Run()
}

// secrets returns the values of our entries, as another program reads them.
func (w *world) secrets() (values []string) {
	listing, err := w.utility("secret-tool", "search", "--all", "service", keyringService).Output()
	require.NoError(w.t, err)
	for line := range strings.Lines(string(listing)) {
		if value, ok := strings.CutPrefix(strings.TrimSpace(line), "secret = "); ok {
			values = append(values, value)
		}
	}
	return values
}

// assertNoTokenIsWritten searches the world's files, those of the keyring included, and what the model was sent.
func (w *world) assertNoTokenIsWritten() {
	require.NoError(w.t, filepath.WalkDir(filepath.Dir(w.home), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			assert.NotContains(w.t, w.read(path), signintest.Marker, path)
		}
		return err
	}))
	for _, request := range w.model.Requests() {
		assert.NotContains(w.t, string(request.Body), signintest.Marker)
	}
}

func TestASignInOfTheSuiteIsReadRefreshedAndDeleted(t *testing.T) {
	w, server := protectedWorld(t, "/mcp", nil)
	w.startKeyring()
	w.logIn(server)
	var stored object
	require.Len(t, w.secrets(), 1)
	require.NoError(t, json.Unmarshal([]byte(w.secrets()[0]), &stored))
	assert.Equal(t, []any{server.URL + "/mcp", server.URL, "read"}, []any{stored["serverUrl"], at(stored, "clientInfo.issuer"), at(stored, "tokens.scope")})
	assert.Equal(t, "Signed out of docs.\n", w.succeed("mcp", "logout", "docs"))

	// The same tokens, expired, in chunks, and with the attributes that the suite's library adds.
	stored["tokens"].(object)["expiresAt"], stored["codeVerifier"] = 1700000000.5, strings.Repeat("v", 1000)
	value, err := json.Marshal(stored)
	require.NoError(t, err)
	account, digest := fmt.Sprintf("sha256-%x", sha256.Sum256([]byte("docs"))), fmt.Sprintf("%x", sha256.Sum256(value))[:16]
	for name, piece := range map[string]string{
		account:                             fmt.Sprintf(`{"__chunks":1,"chunkCount":2,"chunkDigest":%q}`, digest),
		account + ".chunk." + digest + ".0": string(value[:1000]),
		account + ".chunk." + digest + ".1": string(value[1000:]),
	} {
		require.NoError(t, w.storeSecret(keyringService, name, piece, "target", "default", "application", "rust-keyring"))
	}
	assert.Equal(t, "allowed to read", w.rpc(archimedes).useTool("read"))
	assert.Len(t, server.Seen("refresh_token"), 1)
	require.Len(t, w.secrets(), 1)
	assert.Contains(t, w.secrets()[0], server.Seen("mcp")[len(server.Seen("mcp"))-1].Get("token"))

	assert.Equal(t, "Signed out of docs.\n", w.succeed("mcp", "logout", "docs"))
	assert.Empty(t, w.secrets())
	assert.Equal(t, "There was no sign-in to docs.\n", w.succeed("mcp", "logout", "docs"))
}

func TestWithoutAUsableKeyringNobodyIsSentToABrowser(t *testing.T) {
	for name, spoil := range map[string]func(*world){
		"absent": func(*world) {},
		"locked": func(w *world) {
			w.startKeyring()
			require.NoError(w.t, w.utility("dbus-send", "--session", "--print-reply", "--dest=org.freedesktop.secrets", "/org/freedesktop/secrets",
				"org.freedesktop.Secret.Service.Lock", "array:objpath:/org/freedesktop/secrets/collection/login").Run())
		},
	} {
		t.Run(name, func(t *testing.T) {
			const complaint = "the system keyring is unavailable or locked"
			w, server := protectedWorld(t, "/mcp", nil)
			spoil(w)
			for _, verb := range []string{"login", "logout"} {
				got := w.run("mcp", verb, "docs")
				assert.Equal(t, 1, got.code)
				assert.Contains(t, got.stderr, complaint)
				assert.NotContains(t, got.stderr, "/authorize")
			}
			assert.Contains(t, w.rpc(archimedes).useTool("read"), complaint)
			assert.Empty(t, server.Seen("register"))
		})
	}
}

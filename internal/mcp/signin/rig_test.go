package signin

import (
	"context"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/zalando/go-keyring"

	"archimedes/internal/mcp/servers"
	"archimedes/internal/mcp/signin/signintest"
	"archimedes/internal/sys/environ"
)

const metadataPath = "/.well-known/oauth-authorization-server"

// memoryKeyring calls before, if it is set, at the start of each call.
type memoryKeyring struct {
	before  func(verb string) error
	mu      sync.Mutex
	entries map[string]string
}

func (k *memoryKeyring) do(verb, account string, change func()) (string, error) {
	if k.before != nil {
		if err := k.before(verb); err != nil {
			return "", err
		}
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	value, found := k.entries[account]
	change()
	if !found && verb != "set" {
		return "", keyring.ErrNotFound
	}
	return value, nil
}

func (k *memoryKeyring) Get(_, account string) (string, error) {
	return k.do("get", account, func() {})
}

func (k *memoryKeyring) Set(_, account, value string) error {
	_, err := k.do("set", account, func() { k.entries[account] = value })
	return err
}

func (k *memoryKeyring) Delete(_, account string) error {
	_, err := k.do("delete", account, func() { delete(k.entries, account) })
	return err
}

// rig is a server, a keyring and a person who pastes the address at which the browser ends up.
type rig struct {
	*signintest.Server
	t       *testing.T
	keyring *memoryKeyring
	config  *servers.OAuth
	env     environ.Env
	address string
	dir     string
	// alter, if set, changes what is pasted.
	alter func(string) string
	paste string
}

func newRig(t *testing.T, config *servers.OAuth) *rig {
	server := signintest.New(t)
	return &rig{
		Server: server, t: t, config: config, address: server.URL + "/mcp", dir: t.TempDir(),
		keyring: &memoryKeyring{entries: map[string]string{}},
	}
}

// process returns the account as a process that has just started has it.
func (r *rig) process() *Account {
	a := New(Options{
		Server: &servers.Server{Name: "docs", OAuth: r.config}, URL: r.address, HTTP: r.Client(),
		Env: r.env, WorkDir: r.dir, AgentDir: r.dir,
	})
	a.store.vault.secrets = r.keyring
	return a
}

func (r *rig) signedIn() *Account {
	a := r.process()
	require.NoError(r.t, a.SignIn(r.t.Context(), r))
	return a
}

func (r *rig) ShowCode(string, string) {}

func (r *rig) ShowURL(page string) {
	r.paste = r.Approve(page)
	if r.alter != nil {
		r.paste = r.alter(r.paste)
	}
}

func (r *rig) AskText(context.Context, string) (string, error) { return r.paste, nil }

// edit sets members of the replies at a path.
func (r *rig) edit(path string, members signintest.Object) {
	r.Edit = func(at string, reply signintest.Object) {
		for name, value := range members {
			if at == path {
				reply[name] = value
			}
		}
	}
}

func (r *rig) stored() record {
	stored, err := r.process().store.vault.load()
	require.NoError(r.t, err)
	return stored
}

func (r *rig) expire() {
	stored := r.stored()
	stored.Tokens.ExpiresAt = 1
	require.NoError(r.t, r.process().store.vault.save(stored))
}

func (r *rig) call(a *Account, tool string) error { return r.callWithin(r.t.Context(), a, tool) }

func (r *rig) callWithin(ctx context.Context, a *Account, tool string) error {
	body := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"` + tool + `","arguments":{}}}`
	req, _ := http.NewRequestWithContext(ctx, http.MethodPost, r.address, strings.NewReader(body))
	req.Header = http.Header{"Accept": {"application/json, text/event-stream"}, "Content-Type": {"application/json"}}
	resp, err := a.Transport(r.Client().Transport).RoundTrip(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if answer, _ := io.ReadAll(resp.Body); !strings.Contains(string(answer), "allowed to "+tool) {
		r.t.Errorf("the server answered %d %s", resp.StatusCode, answer)
	}
	return nil
}

package models

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// typist gives its answers in turn.
type typist struct{ answers []string }

func types(answers ...string) *typist { return &typist{answers} }

func (*typist) ShowURL(string)          {}
func (*typist) ShowCode(string, string) {}

func (p *typist) AskSecret(ctx context.Context, q string) (string, error) { return p.AskText(ctx, q) }

func (p *typist) AskText(context.Context, string) (answer string, err error) {
	if len(p.answers) == 0 {
		return "", io.EOF
	}
	answer, p.answers = p.answers[0], p.answers[1:]
	return answer, nil
}

func TestLoginAsksForWhatTheAddressNeeds(t *testing.T) {
	r := open(t, nil, "CLOUDFLARE_ACCOUNT_ID=acc")
	require.NoError(t, r.Login(t.Context(), "cloudflare-ai-gateway", ByAPIKey, types(" k\r", "gate")))
	require.NoError(t, r.Login(t.Context(), "llama.cpp", ByAPIKey, types("", "http://localhost:9")))
	assert.JSONEq(t, `{
		"cloudflare-ai-gateway": {"type": "api_key", "key": "k", "env": {"CLOUDFLARE_ACCOUNT_ID": "acc", "CLOUDFLARE_GATEWAY_ID": "gate"}},
		"llama.cpp": {"type": "api_key", "env": {"LLAMA_BASE_URL": "http://localhost:9"}}}`, read(t, r, "auth.json"))
	assert.True(t, r.HasCredentials("llama.cpp"))
}

func TestAFailedLoginKeepsTheOldCredential(t *testing.T) {
	const before = `{"xai": {"type": "api_key", "key": "old"}}`
	r := open(t, files{"auth.json": before})
	assert.ErrorContains(t, r.Login(t.Context(), "xai", ByAPIKey, types(" ")), "no key")
	assert.ErrorContains(t, r.Login(t.Context(), "xai", ByBrowser, types()), "no sign-in by browser")
	assert.ErrorContains(t, r.Login(t.Context(), "openai-codex", ByAPIKey, types("k")), "only through Pi")
	assert.ErrorContains(t, r.Login(t.Context(), "llama.cpp", ByAPIKey, types("", "localhost:9")), "must be an address")
	assert.Equal(t, before, read(t, r, "auth.json"))
}

func TestAnUnparsableAuthFileIsNeverReplaced(t *testing.T) {
	r, person := open(t, files{"auth.json": `{"xai": `}), types("k")
	require.ErrorContains(t, r.Login(t.Context(), "groq", ByAPIKey, person), "auth.json")
	assert.Len(t, person.answers, 1, "nobody is asked in vain")
	_, err := r.Logout(t.Context(), "xai")
	require.Error(t, err)
	assert.Equal(t, `{"xai": `, read(t, r, "auth.json"))
}

func TestLoginsAtOnceAllSurviveThroughALink(t *testing.T) {
	r := open(t, files{"real.json": `{"future": {"type": "passkey"}}`})
	require.NoError(t, os.Symlink(filepath.Join(r.opts.AgentDir, "real.json"), r.CredentialsPath()))
	ids := []string{"google", "groq", "meta", "openai", "xai"}
	var people sync.WaitGroup
	for _, id := range ids {
		people.Go(func() { assert.NoError(t, Open(r.opts).Login(t.Context(), id, ByAPIKey, types("k"))) })
	}
	people.Wait()
	assert.Equal(t, ids, r.Stored())
	assert.Contains(t, read(t, r, "real.json"), `"future": {"type": "passkey"}`)
	require.Len(t, r.Problems(), 1)
	assert.ErrorContains(t, r.Problems()[0], `"future" is ignored`)
}

func TestEveryRegistrySeesTheLastLoginOrLogout(t *testing.T) {
	require.NoError(t, flag.Set("rapid.checks", "10"))
	rapid.Check(t, func(rt *rapid.T) {
		first, want := open(t, nil), map[string]string{}
		registries := rapid.SampledFrom([]*Registry{first, Open(first.opts)})
		for step := range 12 {
			id, writer := rapid.SampledFrom([]string{"xai", "groq"}).Draw(rt, "id"), registries.Draw(rt, "writer")
			if rapid.Bool().Draw(rt, "login") {
				want[id] = fmt.Sprint("key", step)
				require.NoError(rt, writer.Login(t.Context(), id, ByAPIKey, types(want[id])))
			} else {
				found, err := writer.Logout(t.Context(), id)
				require.NoError(rt, err)
				require.Equal(rt, want[id] != "", found)
				delete(want, id)
			}
			for _, id := range []string{"xai", "groq"} {
				got, _ := registries.Draw(rt, "reader").Secret(t.Context(), id, 0)
				require.Equal(rt, want[id], got)
			}
		}
	})
}

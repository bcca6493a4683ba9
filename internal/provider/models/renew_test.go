package models

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/oauth/oauthtest"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

// signedIn has a token of the server's that ends after the span.
func signedIn(t *testing.T, server *oauthtest.Server, span time.Duration) (*Registry, *llm.Model) {
	contents := providers(`"own": {` + local + `, "models": [{"id": "m"}], "signIn": ` +
		string(jsonx.MustMarshal(server.SignIn())) + `}`)
	contents["auth.json"] = fmt.Sprintf(`{"own": {"type": "oauth", "access": "access-0", "refresh": "refresh-0", "expires": %d,
		"issuedTo": %q, "note": "kept"}}`, time.Now().Add(span).UnixMilli(), oauthtest.ClientID)
	r := open(t, contents)
	return r, find(t, r, "own", "m")
}

func TestCallersAndRegistriesShareOneRefresh(t *testing.T) {
	server := oauthtest.New(t)
	first, model := signedIn(t, server, -time.Hour)
	var callers sync.WaitGroup
	for _, r := range []*Registry{first, Open(first.opts), Open(first.opts)} {
		for range 10 {
			callers.Go(func() {
				granted, err := r.Access(t.Context(), model)
				assert.NoError(t, err)
				assert.Equal(t, "access-1", granted.Key)
			})
		}
	}
	callers.Wait()
	assert.Equal(t, 1, server.Refreshes())
	assert.Regexp(t, `(?s)"refresh-1".*"note": ?"kept"`, read(t, first, "auth.json"))
}

func TestACancelledCallerLeavesAtOnceAndTheTokenIsStillSaved(t *testing.T) {
	server := oauthtest.New(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r, model := signedIn(t, server, -time.Hour)
	server.BeforeToken = func(http.ResponseWriter) bool {
		cancel()
		<-r.fetcher.life.Done()
		return false
	}
	_, err := r.Access(ctx, model)
	require.ErrorIs(t, err, context.Canceled)
	r.Close()
	assert.Contains(t, read(t, r, "auth.json"), "refresh-1")
}

func TestAFailedRefreshIsClassifiedAndChangesNothing(t *testing.T) {
	for status, fault := range map[int]llm.Fault{
		400: llm.Unauthorized, 429: llm.Transient, 503: llm.Transient, 0: llm.Transient,
	} {
		server := oauthtest.New(t)
		server.BeforeToken = func(w http.ResponseWriter) bool {
			if status == 0 {
				panic(http.ErrAbortHandler)
			}
			http.Error(w, "no good: refresh-0", status)
			return true
		}
		r, model := signedIn(t, server, -time.Hour)
		before := read(t, r, "auth.json")
		assert.NotContains(t, refusal(t, r, model, fault), "refresh-0")
		assert.Equal(t, before, read(t, r, "auth.json"))

		r, model = signedIn(t, server, renewalMargin/2)
		assert.Equal(t, "access-0", access(t, r, model).Key, "the old token still works")
	}
}

func TestSecretLastsAsLongAsAsked(t *testing.T) {
	r, _ := signedIn(t, oauthtest.New(t), 10*time.Minute)
	for _, step := range []struct {
		span time.Duration
		want string
	}{{AsStored, "access-0"}, {5 * time.Minute, "access-0"}, {30 * time.Minute, "access-1"}} {
		secret, err := r.Secret(t.Context(), "own", step.span)
		require.NoError(t, err)
		assert.Equal(t, step.want, secret)
	}
	_, err := r.Secret(t.Context(), "own", 2*time.Hour)
	assert.ErrorContains(t, err, "lasts less than 2h")
}

// expiredInPi has an expired ChatGPT sign-in, and a PATH with a shell and, unless it is "", the script as pi.
func expiredInPi(t *testing.T, script string, env ...string) (*Registry, *llm.Model) {
	bin := t.TempDir()
	for _, program := range []string{"bash", "mkdir", "rmdir"} {
		path, err := exec.LookPath(program)
		require.NoError(t, err)
		require.NoError(t, os.Symlink(path, filepath.Join(bin, program)))
	}
	if script != "" {
		require.NoError(t, os.WriteFile(filepath.Join(bin, "pi"), []byte("#!/bin/sh\nset -e\n"+script), 0o700))
	}
	r := open(t, files{
		"auth.json": `{"openai-codex": {"type": "oauth", "access": "old", "refresh": "r", "expires": 1}}`,
	}, append(env, "PATH="+bin)...)
	return r, find(t, r, "openai-codex", "gpt-5.6-sol")
}

func TestPiRenewsItsOwnSignInAndFindsTheLockFree(t *testing.T) {
	r, model := expiredInPi(t, `cd "$PI_CODING_AGENT_DIR"; mkdir auth.json.lock; echo "$@" >> calls
		echo '{"openai-codex": {"type": "oauth", "access": "new", "refresh": "r", "expires": 9e15}}' > auth.json
		rmdir auth.json.lock; echo new`)
	assert.Equal(t, "new", access(t, r, model).Key)
	assert.Equal(t, "new", access(t, r, model).Key)
	assert.Equal(t, "auth print-bearer-token --provider openai-codex --min-expiry 60000ms\n", read(t, r, "calls"))
}

func TestWhenPiCannotRenewTheErrorSaysWhatToDo(t *testing.T) {
	r, model := expiredInPi(t, "")
	assert.Contains(t, refusal(t, r, model, llm.Unauthorized), "put pi on PATH")
	r, model = expiredInPi(t, "echo new", renewingVariable+"=1")
	assert.Contains(t, refusal(t, r, model, llm.Unauthorized), "put pi on PATH")
	r, model = expiredInPi(t, "echo 'Error: no' >&2; exit 1")
	assert.Regexp(t, `Error: no.*"pi auth login openai-codex"`, refusal(t, r, model, llm.Unauthorized))
}

package local

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestABaseURLIsTakenAsPeoplePasteIt(t *testing.T) {
	for typed, want := range map[string]string{
		"' llm.example.com/v1/ '":                   "https://llm.example.com/v1",
		"localhost:8000":                            "http://localhost:8000",
		"192.168.1.5:8000/v1/models":                "http://192.168.1.5:8000/v1",
		`"http://[::1]:80/api/v4/chat/completions"`: "http://[::1]:80/api/v4",
	} {
		server, err := Other(typed)
		require.NoError(t, err)
		assert.Equal(t, want, server.BaseURL())
	}
	for _, typed := range []string{
		"", "ftp://host", "two words", "https://me:secret@host", "https://host/v1?key=secret",
	} {
		_, err := Other(typed)
		require.Error(t, err, typed)
		assert.NotContains(t, err.Error(), "secret")
	}
}

func TestAnotherServersModelsAreFoundWithOrWithoutV1(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("/v1/models", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer right" {
			http.Error(w, "{}", http.StatusUnauthorized)
			return
		}
		_, _ = io.WriteString(w,
			`{"data":[{"id":"big","max_model_len":"65536"},{"id":"text-embedding"},{"id":7,"meta":[]}]}`)
	})
	mux.HandleFunc("/v4/models", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `[{"id":"bare"}]`)
	})
	mux.Handle("/moved/", http.RedirectHandler("/v1/models", http.StatusFound))
	remote := httptest.NewServer(mux)
	defer remote.Close()
	list := func(path, key string) (Server, error) {
		server, err := Other(remote.URL + path)
		require.NoError(t, err)
		err = server.List(t.Context(), remote.Client(), key)
		return server, err
	}

	server, err := list("", "right")
	require.NoError(t, err)
	assert.Equal(t, []Model{{ID: "big", Window: 65536}, {ID: "7"}}, server.Models)
	assert.Equal(t, remote.URL+"/v1", server.BaseURL())
	server, err = list("/v4", "")
	require.NoError(t, err)
	assert.Equal(t, []Model{{ID: "bare"}}, server.Models)
	assert.Equal(t, remote.URL+"/v4", server.BaseURL())

	_, err = list("", "wrong")
	require.ErrorContains(t, err, "does not take that key")
	_, err = list("/v1", "")
	require.ErrorContains(t, err, "wants a key")
	_, err = list("/moved", "right")
	require.ErrorIs(t, err, ErrNoList)

	id, err := server.Add(t.Context(), t.TempDir(), server.Models[0], server.product.provider)
	require.NoError(t, err)
	assert.Equal(t, server.product.provider+"-2", id)
}

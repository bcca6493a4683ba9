package secrets

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/sys/jsonx"
)

var withKeys = []string{
	`{"apiKey": "SECRET"}`,
	`{"apiKey": "$SECRET-and-more"}`,
	`{"models": [{"id": "m", "headers": {"X-Any": "a \"SECRET\""}}]}`,
	`{"Env": {"PIN": "SECRET", "B": "${B:-SECRET}"}}`,
	`{"bearer_token": "SECRET", "auth": {"token": "!SECRET", "identityProvider": {"idToken": "SECRET"}}}`,
	`{"oauth": {"clientSecret": "SECRET"}, "signIn": {"clientSecret": "!SECRET"}}`,
	`{"url": "https://me:SECRET@host/mcp?apiKey=SECRET&x=1"}`,
	`{"url": "https:\/\/me:SECRET@host"}`,
	`{"args": ["--api-key", "SECRET", "--token=SECRET", "Authorization: Bearer SECRET", "postgres://u:p@SECRET@db/x"]}`,
	`{"args": ["--config", "{\"apiKey\":\"SECRET\"}"]}`,
	`{"httpProxy": "me:SE/SECRET@proxy:80"}`,
	`{"shellCommandPrefix": "export GH_TOKEN=\"SECRET\"; A_KEY='SECRET'"}`,
	"{\n// \"httpProxy\": \"http://me:SECRET@proxy\",\n/* \"apiKey\": \"SECRET\" */}",
	"{\"a\": 1\n\"apiKey\": \"SECRET\n\"token\": SECRET, \"httpProxy\": http://me:SECRET@proxy }",
	"{\"a\": {}\n\"apiKey\": \"SECRET\"}",
}

func TestKeysAreHiddenAndComeBack(t *testing.T) {
	k := NewMasker()
	for _, text := range withKeys {
		shown := k.Hide([]byte(text))
		assert.NotContains(t, string(shown), "SECRET")
		restored, err := k.Restore(shown, []byte(text))
		require.NoError(t, err, text)
		assert.Equal(t, text, string(restored))
	}
}

func TestReferencesAndOtherValuesShow(t *testing.T) {
	text := `{"apiKey": "$KEY", "headers": {"A": "Bearer ${TOKEN}", "B": "!pass show x", "C": ""}, "maxTokens": 5,
		"bearerTokenEnv": "T", "compat": {"maxTokensField": "max_tokens"}, "toolExposure": {"get_token": "direct"},
		"url": "https://host/a@b?key=${KEY}", "args": ["-y", "@scope/server", "--token", "${T}"],
		"oauth": {"clientId": "c"}}`
	assert.Equal(t, text, string(NewMasker().Hide([]byte(text))))
}

func TestAMarkCannotBeUsedToReadItsKey(t *testing.T) {
	k, stored := NewMasker(), []byte(`{"apiKey":"SECRET"}`)
	shown := k.Hide(stored)
	mark := string(shown[len(`{"apiKey":`) : len(shown)-1])
	for text, want := range map[string]string{
		`{"name":` + mark + `}`:                       "cannot move",
		`{"apiKey":` + mark + `,"name":` + mark + `}`: "cannot move",
		`{"apiKey":"x` + mark[1:] + `}`:               "altered",
		string(NewMasker().Hide(stored)):              "no longer in the file",
	} {
		_, err := k.Restore([]byte(text), stored)
		assert.ErrorContains(t, err, want, text)
	}
}

func FuzzHide(f *testing.F) {
	for _, text := range withKeys {
		f.Add([]byte(text))
	}
	k := NewMasker()
	f.Fuzz(func(t *testing.T, text []byte) {
		if bytes.Contains(text, []byte(markStart)) {
			return
		}
		shown := k.Hide(text)
		restored, err := k.Restore(shown, text)
		require.NoError(t, err)
		require.Equal(t, string(text), string(restored))
		if jsonx.Value(text).IsValid() {
			require.True(t, jsonx.Value(shown).IsValid(), "%s", shown)
		}
	})
}

package signin

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestALongRecordIsKeptInChunks(t *testing.T) {
	store := &memoryKeyring{entries: map[string]string{}}
	v := newVault("abc")
	v.secrets = store
	require.NoError(t, v.save(record{
		Tokens: tokens{Access: strings.Repeat("a", 1000), ExpiresAt: 1700000000}, ServerURL: "u",
	}))
	value := `{"tokens":{"accessToken":"` + strings.Repeat("a", 1000) + `","expiresAt":1700000000},"serverUrl":"u"}`
	account, sum := "sha256-ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad", digest(value)[:16]
	assert.Equal(t, map[string]string{
		account:                          fmt.Sprintf(`{"__chunks":1,"chunkCount":2,"chunkDigest":%q}`, sum),
		account + ".chunk." + sum + ".0": value[:1000],
		account + ".chunk." + sum + ".1": value[1000:],
	}, store.entries)

	delete(store.entries, account+".chunk."+sum+".0")
	loaded, err := v.load()
	require.NoError(t, err)
	assert.Zero(t, loaded)
}

func TestTheVaultHoldsTheOldRecordOrTheNewWhereverASaveFails(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		store := &memoryKeyring{entries: map[string]string{}}
		v, interrupted := vault{store, "account"}, false
		var last record
		for range rapid.IntRange(1, 5).Draw(t, "saves") {
			next := record{
				Tokens: tokens{
					Access: strings.Repeat("é", rapid.SampledFrom([]int{1, 950, 1000, 3500}).Draw(t, "length")),
				},
			}
			left := rapid.IntRange(0, 20).Draw(t, "calls that succeed")
			store.before = func(string) error {
				left--
				if left < 0 {
					return errors.New("gone")
				}
				return nil
			}
			failed := v.save(next) != nil
			store.before, interrupted = nil, interrupted || failed
			loaded, err := v.load()
			require.NoError(t, err)
			require.True(t, loaded.Tokens == next.Tokens || failed && loaded.Tokens == last.Tokens)
			last = loaded
			for _, value := range store.entries {
				require.True(t, utf8.ValidString(value) && utf8.RuneCountInString(value) <= chunkRunes)
			}
		}
		_, err := v.remove()
		require.NoError(t, err)
		require.True(t, interrupted || len(store.entries) == 0)
	})
}

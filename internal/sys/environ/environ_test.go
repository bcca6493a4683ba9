package environ_test

import (
	"os"
	"os/user"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/sys/environ"
)

func TestTheLastValueCountsAndEmptyIsNotUnset(t *testing.T) {
	env := environ.Env{"A=1", "AB=2", "A=x=y", "EMPTY="}
	assert.Equal(t, "x=y", env.Get("A"))
	_, set := env.Lookup("EMPTY")
	assert.True(t, set)
	_, set = env.Without("A").Lookup("A")
	assert.False(t, set)
}

func TestCopiesShareNothing(t *testing.T) {
	base := append(make(environ.Env, 0, 8), "A=1", "B=2")
	one, other := base.With("A", "one"), base.With("A", "other")
	assert.Equal(t, environ.Env{"A=1", "B=2"}, base)
	assert.Equal(t, environ.Env{"B=2", "A=one"}, one)
	assert.Equal(t, environ.Env{"B=2", "A=other"}, other)
	assert.NotNil(t, environ.Env(nil).Without("A"), "a command with a nil environment would inherit ours")
}

func TestAbsResolvesPathsAsTyped(t *testing.T) {
	home, base := t.TempDir(), t.TempDir()
	env := environ.Env{"HOME=" + home, "USERPROFILE=" + home}
	for typed, want := range map[string]string{
		"~":               home,
		"~/a":             filepath.Join(home, "a"),
		"~backup":         filepath.Join(base, "~backup"),
		"a/../b":          filepath.Join(base, "b"),
		home + "/a/.././": home,
	} {
		assert.Equal(t, want, env.Abs(base, typed), typed)
	}
}

func TestAHomeIsNeverRelative(t *testing.T) {
	account, err := user.Current()
	require.NoError(t, err)
	for given, want := range map[string]string{"": account.HomeDir, ".": account.HomeDir, os.TempDir(): os.TempDir()} {
		env, err := environ.Env{"HOME=" + given, "USERPROFILE=" + given}.WithHome()
		require.NoError(t, err)
		assert.Equal(t, want, env.Home())
	}
}

package keys

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzAKeyHasOneSpelling(f *testing.F) {
	for _, name := range []string{"Shift + Ctrl + P", "ctrl++", "+", "alt+esc", "ctrl+ctrl+a", ""} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		if name, known := Canonical(typed); known {
			again, known := Canonical(name)
			require.True(t, known)
			require.Equal(t, name, again)
		}
	})
}

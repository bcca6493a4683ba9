//go:build unix

package lsp

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/sys/environ"
)

func TestRustupsLinkIsAServerOnlyIfAToolchainHasOne(t *testing.T) {
	for _, link := range []func(from, to string) error{os.Link, os.Symlink} {
		home := t.TempDir()
		install := func(path string) string {
			path = filepath.Join(home, path)
			require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
			require.NoError(t, os.WriteFile(path, nil, 0o755))
			return path
		}
		stub := filepath.Join(home, "bin", "rust-analyzer")
		require.NoError(t, link(install("bin/rustup"), stub))
		env, spec := environ.Env{"HOME=" + home, "PATH=" + filepath.Dir(stub)}, Spec{Command: []string{"rust-analyzer"}}
		install(".rustup/toolchains/stable/bin/cargo")
		assert.Empty(t, spec.Program(env, home))
		install(".rustup/toolchains/stable/bin/rust-analyzer")
		assert.Equal(t, stub, spec.Program(env, home))
	}
}

package config

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// FirstTime reports whether a notice has yet to be given, and remembers that now it has. The memory is an empty
// file for each, so it needs no lock. Where it cannot be written, every time is the first.
func FirstTime(agentDir, notice string) bool {
	dir, sum := filepath.Join(agentDir, "archimedes", "notices-v1"), sha256.Sum256([]byte(notice))
	_ = os.MkdirAll(dir, 0o700)
	file, err := os.OpenFile(filepath.Join(dir, hex.EncodeToString(sum[:8])), os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		_ = file.Close()
	}
	return !errors.Is(err, fs.ErrExist)
}

package tools

import (
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/text/unicode/norm"

	"archimedes/internal/agent/tools/textedit"
	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/shell"
)

// ResolvePath returns the absolute path of the existing file that a typed path means. It knows ~, a leading @,
// file: URLs and Git Bash's /c/x and /tmp. Where a name does not exist but one that looks the same does (decomposed
// accents, the narrow space and curly quote in macOS screenshots), it is that.
func ResolvePath(env environ.Env, dir, path string) string {
	if rest, mention := strings.CutPrefix(path, "@"); mention {
		first, _, _ := strings.Cut(filepath.ToSlash(path), "/")
		if !exists(filepath.Join(dir, first)) {
			path = rest
		}
	}
	return respell(absolute(env, dir, path))
}

func absolute(env environ.Env, dir, path string) string {
	if strings.HasPrefix(path, "file:///") {
		if parsed, err := url.Parse(path); err == nil {
			path = parsed.Path
			if filepath.VolumeName(path[1:]) != "" {
				path = path[1:]
			}
		}
	}
	return env.Abs(dir, shell.NativePath(path))
}

// respell replaces each missing element of a path by the one entry that looks like it, if there is just one.
func respell(path string) string {
	parent, name := filepath.Dir(path), filepath.Base(path)
	if parent == path || exists(path) {
		return path
	}
	parent = respell(parent)
	path = filepath.Join(parent, name)
	if exists(path) {
		return path
	}
	entries, _ := os.ReadDir(parent)
	wanted := appearance(name)
	var twins []string
	for _, entry := range entries {
		if appearance(entry.Name()) == wanted {
			twins = append(twins, entry.Name())
		}
	}
	if len(twins) == 1 {
		return filepath.Join(parent, twins[0])
	}
	return path
}

func appearance(name string) string { return strings.Map(textedit.Plain, norm.NFC.String(name)) }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// fileKey is the same for every spelling of one file's path.
type fileKey string

func keyOf(path string) fileKey { return keyOn(runtime.GOOS, safefile.RealPath(path)) }

func keyOn(goos, realPath string) fileKey {
	if goos == "windows" || goos == "darwin" {
		return fileKey(strings.ToLower(norm.NFC.String(realPath)))
	}
	return fileKey(realPath)
}

package studio

import (
	"fmt"
	"html"
	"os"
	"path/filepath"
)

// Launcher writes a page that forwards to a link, for a browser to open in its place: every user of the machine can
// read a program's arguments, and the link holds the token. It lies in a directory of its own, for the caller to
// remove.
func Launcher(link string) (path string, err error) {
	dir, err := os.MkdirTemp("", "archimedes-studio-")
	if err != nil {
		return "", err
	}
	path = filepath.Join(dir, "open.html")
	page := fmt.Sprintf(`<!doctype html><meta http-equiv="refresh" content="0;url=%[1]s"><a href="%[1]s">Open Studio</a>`,
		html.EscapeString(link))
	return path, os.WriteFile(path, []byte(page), 0o600)
}

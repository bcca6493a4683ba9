package imagepaste

import (
	"net/url"
	"os"
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/shell"

	"archimedes/internal/sys/environ"
)

// maxDrop is the most that is read as a list of files.
const maxDrop = 16 << 10

// A word of a shell, and of Windows, where a backslash escapes nothing.
const (
	posixWord   = `(?:'[^']*'|"[^"]*"|\\.|[^ \t'"\\])+`
	windowsWord = `"[^"]*"|'[^']*'|[^ \t"]+`
)

// dropped is a file's path, and how the paste wrote it.
type dropped struct{ path, written string }

// droppedFiles reads a paste that is nothing but absolute paths, as terminals and file managers write them: bare or as
// file:// addresses one to a line, or else quoted or escaped for a shell. Any other paste has none.
func droppedFiles(env environ.Env, text string, windows bool) (files []dropped) {
	if len(text) > maxDrop {
		return nil
	}
	word := regexp.MustCompile(posixWord)
	if windows {
		word = regexp.MustCompile(windowsWord)
	}
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		line = strings.TrimSpace(line)
		if path := absolute(env, line, windows); path != "" && exists(path) {
			files = append(files, dropped{path, line})
			continue
		}
		for _, written := range word.FindAllString(line, -1) {
			path := absolute(env, unquote(written, windows), windows)
			if path == "" {
				return nil
			}
			files = append(files, dropped{path, written})
		}
	}
	return files
}

func unquote(word string, windows bool) string {
	if windows || strings.HasPrefix(word, "file://") {
		return strings.Trim(word, `"'`)
	}
	// It expands no pattern and runs no command.
	if fields, err := shell.Fields(word, func(string) string { return "" }); err == nil && len(fields) == 1 {
		return fields[0]
	}
	return ""
}

// absolute returns "" for what is no absolute path. A share on the network is none: to look at one, Windows signs in.
func absolute(env environ.Env, name string, windows bool) string {
	if address, err := url.Parse(name); err == nil && address.Scheme == "file" {
		name = address.Path
		if address.Host != "" && address.Host != "localhost" {
			return ""
		}
		if windows {
			name = strings.TrimPrefix(name, "/")
		}
	}
	switch {
	case strings.HasPrefix(name, "~/"):
		return env.Abs("", name)
	case windows && len(name) > 2 && name[1] == ':', !windows && strings.HasPrefix(name, "/"):
		return name
	}
	return ""
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

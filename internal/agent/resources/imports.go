package resources

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	maxImportDepth = 5
	maxImportBytes = 256 << 10
	// anywhere bounds the user's own files, which may import what they like.
	anywhere = ""
)

var (
	errOutside = errors.New("it lies outside the project, which is not trusted")
	errSecrets = errors.New("it may hold secrets")
)

// load returns what the model may have of a file: one that an instruction file imports or is a link to could be any.
// There may be text beside an error.
func (r *instructionReader) load(file InstructionFile, target, bound string, depth int) (string, error) {
	refuse := func(why error) (string, error) { return "", fmt.Errorf("%s is not loaded: %w", file.label(), why) }
	name := strings.ToLower(filepath.Base(target))
	isMarkdown := slices.Contains([]string{".md", ".mdx", ".mdc", ".markdown"}, filepath.Ext(name))
	isInstructions := depth == 0 && slices.Contains([]string{"agents.md", "claude.md", "claude.local.md"}, name)
	guarded := bound != anywhere && !isInstructions
	switch {
	case depth > maxImportDepth:
		return refuse(fmt.Errorf("imports go only %d deep", maxImportDepth))
	case !guarded:
	case !within(bound, target) && !isMarkdown:
		return refuse(errors.New("it lies outside the project, and is not Markdown"))
	case !within(bound, target) && !r.trusted:
		return refuse(errOutside)
	case !isMarkdown && isPrivate(strings.TrimPrefix(target, bound)):
		return refuse(errSecrets)
	}
	text, err := readProse(file.Path)
	switch {
	case depth > 0 && len(text) > maxImportBytes:
		return refuse(fmt.Errorf("it is larger than %d KB", maxImportBytes>>10))
	case guarded && !isMarkdown && strings.Contains(text, "PRIVATE KEY"):
		return refuse(errSecrets)
	}
	return text, err
}

// isPrivate takes the part of a path that is below the project. What is hidden there, such as .env, .npmrc or
// .git/config, is the person's more often than the project's.
func isPrivate(path string) bool {
	path = "/" + strings.ToLower(filepath.ToSlash(path))
	isRules := strings.HasSuffix(path, "rules") // .cursorrules and its kin
	return strings.Contains(path, "/.") && !isRules || strings.HasSuffix(path, ".env")
}

// importsOf returns the files that a text names after an @. What names none, such as @types/node, is only text.
func (r *instructionReader) importsOf(dir, text string) (paths []string) {
	for _, name := range mentions(text) {
		name, _, _ = strings.Cut(name, "#")
		for _, name := range []string{name, strings.TrimRight(name, `.,;:!?)]*_"'`)} {
			path := r.env.Abs(dir, name)
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
				paths = append(paths, path)
				break
			}
		}
	}
	return paths
}

// mention needs the @ to start a word, so an e-mail address is none. A code span matches too, and so hides what is
// in it. It ends with its paragraph at the latest.
var mention = sync.OnceValue(func() *regexp.Regexp {
	const paragraph = `(?:[^\n]|\n[^\n])+?`
	return regexp.MustCompile("``" + paragraph + "``|`" + paragraph + "`|" +
		`(?:^|\s)[(*_]*@((?:\\ |[^\s` + "`" + `])+)`)
})

var comment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)<!--.*?-->`) })

// mentions returns the words after an @ in Markdown, but for those in code and comments.
func mentions(text string) (names []string) {
	if !strings.Contains(text, "@") {
		return nil
	}
	text = comment().ReplaceAllString(withoutFences(text), " ")
	for _, match := range mention().FindAllStringSubmatch(text, -1) {
		// A server's name, as in //host/share, would have Windows connect to it.
		if name := match[1]; name != "" && strings.Trim(name[:min(len(name), 2)], `/\`) != "" {
			names = append(names, strings.ReplaceAll(name, `\ `, " "))
		}
	}
	return names
}

// withoutFences leaves a blank line for each block of code, also in a list or a quotation.
func withoutFences(text string) string {
	var prose strings.Builder
	fence := ""
	for line := range strings.Lines(text) {
		start := strings.TrimSpace(strings.TrimLeft(line, " \t>-*+.0123456789"))
		info := strings.TrimLeft(start, "`~")
		marks := start[:len(start)-len(info)]
		switch {
		case fence == "" && len(marks) >= 3 && !strings.Contains(info, "`"):
			fence = marks
			prose.WriteString("\n")
		case fence == "":
			prose.WriteString(line)
		case info == "" && strings.HasPrefix(marks, fence):
			fence = ""
		}
	}
	return prose.String()
}

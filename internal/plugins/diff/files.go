package diff

import (
	"fmt"
	"strings"

	"archimedes/internal/sys/filediff"
	"archimedes/internal/term"
	"archimedes/internal/term/highlight"
	"archimedes/internal/term/theme"
	"archimedes/plugin/view"
)

// How many files of a command's show their lines until it is expanded, and how many lines each.
const collapsedFiles, collapsedFileLines = 3, 10

// command draws what a command has changed, below its output.
func (r *renderer) command(call view.ToolView, screen term.Screen) (rows []string) {
	set := filediff.In(call.Result.Details)
	limits := limitsFor(call.Expanded, collapsedFileLines)
	folded := false
	for i, file := range set.Files {
		rows = append(rows, fileHeading(file, screen))
		if call.Expanded || i < collapsedFiles && file.Status != "deleted" {
			rows = append(rows, r.fileRows(file, screen, limits)...)
		} else if file.Patch != "" && file.Status != "deleted" {
			folded = true
		}
	}
	if folded && r.expandKey != "" {
		rows = append(rows, term.Truncate(screen.Theme.Fg(theme.Dim, "… "+r.expandKey+" shows all lines"), screen.Width))
	}
	if set.Unlisted > 0 {
		rows = append(rows, screen.Theme.Fg(theme.Dim, moreFiles(set.Unlisted)))
	}
	return rows
}

func moreFiles(n int) string {
	if n == 1 {
		return "and 1 more file"
	}
	return fmt.Sprintf("and %d more files", n)
}

func fileHeading(file filediff.File, s term.Screen) string {
	t := s.Theme
	letter := t.Fg(theme.Warning, "M")
	switch file.Status {
	case "created":
		letter = t.Fg(theme.ToolDiffAdded, "A")
	case "deleted":
		letter = t.Fg(theme.ToolDiffRemoved, "D")
	}
	line := letter + " " + theme.Bold(term.OneLine(file.Path))
	if size := counts(t, file.Added, file.Removed); size != "" {
		line += "  " + size
	}
	if file.Note != "" {
		line += "  " + t.Fg(theme.Dim, term.OneLine(file.Note))
	}
	return term.Truncate(line, s.Width)
}

func (r *renderer) fileRows(file filediff.File, screen term.Screen, limits limits) (rows []string) {
	c, ok := parseDiff(numbered(file.Patch), limits)
	if screen.Width < minWidth || !ok && file.Cut == 0 {
		return nil
	}
	c.hidden += file.Cut
	p := r.newPage(screen, limits, c, highlight.OfFile(file.Path))
	rows = r.layOut(p)
	if p.hidden > 0 {
		rows = append(rows, term.Truncate(p.Theme.Fg(theme.Dim, "… "+p.rest()), p.Width))
	}
	return rows
}

// numbered turns a unified diff into the form that parseDiff reads.
func numbered(patch string) string {
	var listing strings.Builder
	var before, after int
	for text := range strings.Lines(patch) {
		switch kind(text[0]) {
		case '@':
			before, after = startOf(text, " -"), startOf(text, " +")
			listing.WriteString(" ...\n")
		case added:
			fmt.Fprintf(&listing, "+%d %s", after, text[1:])
			after++
		case removed:
			fmt.Fprintf(&listing, "-%d %s", before, text[1:])
			before++
		case same:
			fmt.Fprintf(&listing, " %d %s", before, text[1:])
			before, after = before+1, after+1
		}
	}
	return listing.String()
}

// startOf reads the number after a sign in a hunk's header.
func startOf(header, sign string) (line int) {
	_, rest, _ := strings.Cut(header, sign)
	_, _ = fmt.Sscanf(rest, "%d", &line) // without one, the lines count from 0
	return line
}

// Package problems tells the errors that an edit added from those that were there, and words them for the model.
package problems

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"
)

// Problem is an error in a file. Its line counts from 0.
type Problem struct {
	Path    string `json:"filePath"`
	Message string `json:"message"`
	Line    int    `json:"line"`
}

// Change says where the lines of a file went. A nil one is that of a file about which nothing is known.
type Change struct {
	before, after []string
	// went has, for each old line, the new lines that it may be now.
	went []span
}

type span struct {
	start, end int
	// kept says that the line is as it was.
	kept bool
}

// Compare returns the change between two contents.
func Compare(before, after string) *Change {
	c := &Change{before: strings.SplitAfter(before, "\n"), after: strings.SplitAfter(after, "\n")}
	differ := diffmatchpatch.New()
	olds, news, _ := differ.DiffLinesToRunes(before, after)
	at, hunkAt, removed := 0, 0, 0
	endHunk := func() {
		c.went = append(c.went, slices.Repeat([]span{{start: hunkAt, end: at}}, removed)...)
		removed = 0
	}
	for _, piece := range differ.DiffMainRunes(olds, news, false) {
		switch n := utf8.RuneCountInString(piece.Text); piece.Type {
		case diffmatchpatch.DiffDelete:
			removed += n
		case diffmatchpatch.DiffInsert:
			at += n
		case diffmatchpatch.DiffEqual:
			endHunk()
			for range n {
				c.went = append(c.went, span{at, at + 1, true})
				at++
			}
			hunkAt = at
		}
	}
	endHunk()
	return c
}

// Follow returns where a line is now, unless the change has touched it.
func (c *Change) Follow(line int) (now int, kept bool) {
	went := c.spanOf(line)
	return went.start, went.kept
}

func (c *Change) spanOf(line int) span {
	switch {
	case c == nil || line < 0:
		return span{line, line + 1, true}
	case line >= len(c.went): // the end of the file
		return span{len(c.after) - 1, len(c.after) + 1, false}
	}
	return c.went[line]
}

func (c *Change) isInPlace(old, now int) bool {
	went := c.spanOf(old)
	return went.start <= now && now < went.end
}

func (c *Change) isMoved(old, now int) bool {
	text := func(lines []string, at int) string {
		if at < 0 || at >= len(lines) {
			return ""
		}
		return strings.TrimSpace(lines[at])
	}
	return c == nil || text(c.before, old) == text(c.after, now)
}

// isStale knows a report that has not caught up with the change.
func (c *Change) isStale(old, now int) bool { return old == now && c.spanOf(old).kept }

// Match returns, for each problem of after, the index of the same one in before, or -1. changes are by path.
func Match(before, after []Problem, changes map[string]*Change) []int {
	places := regexp.MustCompile(`(:|\bline )\d+`) // some messages name other lines, which move too
	kindOf := func(p Problem) string { return p.Path + "\x00" + places.ReplaceAllString(p.Message, "") }
	unclaimed, kinds := map[string][]int{}, make([]string, len(after))
	for i, p := range before {
		kind := kindOf(p)
		unclaimed[kind] = append(unclaimed[kind], i)
	}
	for i, p := range after {
		kinds[i] = kindOf(p)
	}
	origins := slices.Repeat([]int{-1}, len(after))
	for _, same := range []func(*Change, int, int) bool{(*Change).isInPlace, (*Change).isMoved, (*Change).isStale} {
		for i, p := range after {
			if origins[i] >= 0 {
				continue
			}
			olds := unclaimed[kinds[i]]
			at := slices.IndexFunc(olds, func(old int) bool { return same(changes[p.Path], before[old].Line, p.Line) })
			if at >= 0 {
				origins[i] = olds[at]
				unclaimed[kinds[i]] = slices.Delete(olds, at, at+1)
			}
		}
	}
	return origins
}

// Added returns the problems of after that before lacks.
func Added(before, after []Problem, changes map[string]*Change) (added []Problem) {
	for i, origin := range Match(before, after, changes) {
		if origin < 0 {
			added = append(added, after[i])
		}
	}
	return added
}

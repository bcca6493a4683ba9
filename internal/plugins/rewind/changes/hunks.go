package changes

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"archimedes/internal/plugins/rewind/snapshot"
)

// Hunk is a stretch of changed lines with its context.
type Hunk struct {
	// ID covers both versions whole and the hunk's place in them, so it names no hunk of any other diff.
	ID string

	lines         []Line
	before, after extent
}

// extent is a hunk's place in one version. Its starts count from 0.
type extent struct{ line, lines, offset, size int }

// Edition names a pair of versions.
func Edition(before, after snapshot.State) string { return digest(before, after) }

func digest(parts ...any) string {
	sum := sha256.Sum256(fmt.Appendln(nil, parts...))
	return hex.EncodeToString(sum[:12])
}

// Hunks returns none for versions that cannot be compared by lines.
func Hunks(before, after Side, context int) (hunks []Hunk) {
	if obstacle(before, after) != "" {
		return nil
	}
	lines := compareLines(string(before.Content), string(after.Content))
	var h Hunk
	finish := func() {
		if h.lines != nil {
			h.ID = digest(before.State, after.State, h.before, h.after)
			hunks = append(hunks, h)
		}
		h = Hunk{before: h.before.next(), after: h.after.next()}
	}
	for i, line := range lines {
		if !nearChange(lines, i, context) {
			finish()
			h.before.skip(line)
			h.after.skip(line)
			continue
		}
		h.lines = append(h.lines, line)
		if line.Sign != "+" {
			h.before.take(line)
		}
		if line.Sign != "-" {
			h.after.take(line)
		}
	}
	finish()
	return hunks
}

func (e *extent) next() extent   { return extent{line: e.line + e.lines, offset: e.offset + e.size} }
func (e *extent) skip(line Line) { e.line, e.offset = e.line+1, e.offset+len(line.Text) }
func (e *extent) take(line Line) { e.lines, e.size = e.lines+1, e.size+len(line.Text) }

// Accepted returns the earlier content with this hunk's change alone.
func (h Hunk) Accepted(before, after Side) []byte {
	return splice(before.Content, h.before, after.Content, h.after)
}

// Reverted returns the later content without this hunk's change.
func (h Hunk) Reverted(before, after Side) []byte {
	return splice(after.Content, h.after, before.Content, h.before)
}

func splice(into []byte, at extent, from []byte, part extent) []byte {
	return slices.Concat(into[:at.offset], from[part.offset:part.offset+part.size], into[at.offset+at.size:])
}

// Apart returns the ids of those hunks that change no place which others do. All have one earlier version.
func Apart(hunks, others []Hunk) (ids []string) {
	for _, h := range hunks {
		first, last := h.changed()
		touches := func(other Hunk) bool {
			from, to := other.changed()
			return from <= last && first <= to
		}
		if !slices.ContainsFunc(others, touches) {
			ids = append(ids, h.ID)
		}
	}
	return ids
}

// changed returns where the hunk starts and ends in the earlier version, without its context.
func (h Hunk) changed() (start, end int) {
	start, end = h.before.line, h.before.line+h.before.lines
	for i := 0; h.lines[i].Sign == " "; i++ {
		start++
	}
	for i := len(h.lines) - 1; h.lines[i].Sign == " "; i-- {
		end--
	}
	return start, end
}

// Divisible reports whether the change between two versions can be taken a hunk at a time.
func Divisible(before, after Side) bool {
	return before.Kind == snapshot.File && after.Kind == snapshot.File
}

// Unify returns the diff as diff -u writes it, but for bytes that are not UTF-8.
func Unify(before, after Side, context int) (patch Patch) {
	var text strings.Builder
	for _, h := range Hunks(before, after, context) {
		fmt.Fprintf(&text, "@@ -%s +%s @@\n", h.before.header(), h.after.header())
		for _, line := range h.lines {
			text.WriteString(line.Sign + line.Text)
			if !strings.HasSuffix(line.Text, "\n") {
				text.WriteString("\n\\ No newline at end of file\n")
			}
		}
		if Divisible(before, after) {
			patch.Hunks = append(patch.Hunks, h.ID)
		}
	}
	patch.Text = strings.ToValidUTF8(text.String(), "\ufffd")
	return patch
}

// header names the line before a range that is empty.
func (e *extent) header() string { return fmt.Sprintf("%d,%d", e.line+min(e.lines, 1), e.lines) }

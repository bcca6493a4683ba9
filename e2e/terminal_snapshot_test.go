//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
	"github.com/stretchr/testify/require"
)

// restTime is how long a screen must have been still to be recorded or pictured. No check depends on it.
const restTime = 700 * time.Millisecond

// mask hides what differs from run to run.
type mask struct {
	pattern *regexp.Regexp
	with    string
}

var (
	spinnerMask = mask{regexp.MustCompile(`[◜◠◝◞◡◟] ([A-Z][a-z ]+) \d+s`), "◜ $1 0s"}
	clockMask   = mask{regexp.MustCompile(`(○ \S+) (\d+m)?\d+s\b`), "$1"}
	filler      = regexp.MustCompile(`─{2,}| {2,}`)
)

// mask replaces matches in later snapshots.
func (s *screen) mask(pattern, with string) {
	s.masks = append(s.masks, mask{regexp.MustCompile(pattern), with})
}

// masked keeps each line's width, by stretching its last rule or gap.
func (s *screen) masked() string {
	home := mask{regexp.MustCompile(regexp.QuoteMeta(s.home)), "/home"}
	lines := strings.Split(s.text(), "\n")
	for i, line := range lines {
		width := ansi.StringWidth(line)
		for _, m := range slices.Concat(s.masks, []mask{spinnerMask, clockMask, home}) {
			line = m.pattern.ReplaceAllString(line, m.with)
		}
		if gaps := filler.FindAllStringIndex(line, -1); len(gaps) > 0 && strings.ContainsAny(line, "│╮╯") {
			from, to := gaps[len(gaps)-1][0], gaps[len(gaps)-1][1]
			gap := []rune(line[from:to])
			line = line[:from] + strings.Repeat(string(gap[0]), max(len(gap)+width-ansi.StringWidth(line), 1)) + line[to:]
		}
		lines[i] = line
	}
	return strings.Join(lines, "\n") + "\n"
}

// snapshot waits for the whole screen to be as recorded in testdata/screens, at each of three widths.
// UPDATE=1 records it anew, and PICTURES=DIR also draws it, dark and light.
func (s *screen) snapshot(name string) {
	s.t.Helper()
	path := filepath.Join("testdata", "screens", name+".txt")
	recorded, err := os.ReadFile(path)
	updating := os.Getenv("UPDATE") != ""
	require.True(s.t, err == nil || updating, "%v; UPDATE=1 records it", err)

	var columns, rows int
	s.look(func(e *vt.Emulator) { columns, rows = e.Width(), e.Height() })
	all, pictures := "", sheet{}
	for _, width := range []int{60, 100, 200} {
		s.resize(width, rows)
		heading := fmt.Sprintf("=== %d columns ===\n", width)
		if updating {
			s.awaitStill(restTime)
		} else {
			_, want, _ := strings.Cut(string(recorded), heading)
			want, _, _ = strings.Cut(want, "\n=== ")
			want = strings.TrimRight(want, "\n")
			if !s.eventually(screenPatience, func() bool { return strings.TrimRight(s.masked(), "\n") == want }) {
				s.t.Fatalf("%s at %d columns is:\n%s\nbut was recorded as:\n%s", name, width, s.masked(), want)
			}
		}
		all += heading + s.masked()
		pictures.add(s)
	}
	pictures.save(s, name)
	if updating {
		require.NoError(s.t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(s.t, os.WriteFile(path, []byte(all), 0o644))
	}
	// Narrowing cuts the boxes' corners off until they are drawn again.
	corners := strings.Count(s.text(), "╮")
	s.resize(columns, rows)
	s.eventually(time.Second, func() bool { return strings.Count(s.text(), "╮") >= corners })
}

// portray is snapshot for a screen that another program lays out: it checks nothing.
func (s *screen) portray(name string) {
	if os.Getenv("PICTURES") == "" {
		return
	}
	var columns, rows int
	s.look(func(e *vt.Emulator) { columns, rows = e.Width(), e.Height() })
	pictures := sheet{}
	for _, width := range []int{60, columns, 200} {
		s.resize(width, rows)
		pictures.add(s)
	}
	pictures.save(s, name)
	s.resize(columns, rows)
	s.awaitStill(restTime)
}

package sessions

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"archimedes/internal/store/session"
)

// stored is a row of the list of sessions.
type stored struct {
	session.File
	session.Outline
	// depth counts the sessions above this one from which it was forked.
	depth int
}

func (s *stored) title() string {
	if s.Name == "" && len(s.Prompts) > 0 {
		return cmp.Or(s.Prompts[0], "(no text)")
	}
	return cmp.Or(s.Name, "(no prompt)")
}

func (s *stored) project() string { return filepath.Base(s.Header.WorkDir) }

func (s *stored) searchText() string {
	return strings.Join(append([]string{s.Name, s.project(), s.Header.ID}, s.Prompts...), "\n")
}

// order is how sessions are sorted.
type order int

const (
	byRecency order = iota
	byThread
	byTitle
	orders
)

func (o order) next() order { return (o + 1) % orders }

func (o order) String() string { return [...]string{"recent", "threaded", "a-z"}[o] }

// arrange takes sessions that are in the order of recency.
func (o order) arrange(sessions []*stored) []*stored {
	for _, s := range sessions {
		s.depth = 0
	}
	switch o {
	case byThread:
		return threaded(sessions)
	case byTitle:
		titles := make(map[*stored]string, len(sessions))
		for _, s := range sessions {
			titles[s] = strings.ToLower(s.title())
		}
		slices.SortStableFunc(sessions, func(a, b *stored) int { return strings.Compare(titles[a], titles[b]) })
	}
	return sessions
}

// threaded puts each fork below its parent, and the family with the latest session first.
func threaded(sessions []*stored) (ordered []*stored) {
	byPath, forks, placed := map[string]*stored{}, map[string][]*stored{}, map[*stored]bool{}
	for _, s := range sessions {
		byPath[s.Path], forks[s.Header.ParentSession] = s, append(forks[s.Header.ParentSession], s)
	}
	var place func(s *stored, depth int)
	place = func(s *stored, depth int) {
		if placed[s] {
			return
		}
		s.depth, placed[s], ordered = depth, true, append(ordered, s)
		for _, fork := range forks[s.Path] {
			place(fork, depth+1)
		}
	}
	for _, s := range sessions {
		// The count ends a ring of files that name each other as parent.
		for steps := len(sessions); steps > 0 && !placed[s] && byPath[s.Header.ParentSession] != nil; steps-- {
			s = byPath[s.Header.ParentSession]
		}
		place(s, 0)
	}
	return ordered
}

// age says how long ago something was, in four columns.
func age(since time.Duration) string {
	const day = 24 * time.Hour
	for _, unit := range []struct {
		length time.Duration
		name   string
	}{{365 * day, "y"}, {30 * day, "mo"}, {day, "d"}, {time.Hour, "h"}, {time.Minute, "m"}} {
		if since >= unit.length {
			return fmt.Sprintf("%4s", fmt.Sprint(int(since/unit.length), unit.name))
		}
	}
	return " now"
}

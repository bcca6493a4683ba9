package complete

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/sahilm/fuzzy"
)

// searchBatch is how many paths are matched between looks at the context.
const searchBatch = 4096

type candidate struct {
	path string
	// name and whole are how the query fits the last part of the path, and all of it.
	name, whole fit
	score       int
}

// search returns the paths that match best. An empty query, or a directory's own path, lists what is in it.
func search(ctx context.Context, paths []string, query string) []string {
	if query == "" || strings.HasSuffix(query, "/") {
		if found := children(paths, query); query == "" || len(found) > 0 {
			return found
		}
	}
	query = strings.ToLower(query)
	var best []candidate
	for i, path := range paths {
		if i%searchBatch == 0 && ctx.Err() != nil {
			return nil
		}
		c, matches := match(path, query)
		if matches && (len(best) < maxItems || compareCandidates(c, best[maxItems-1]) < 0) {
			at, _ := slices.BinarySearchFunc(best, c, compareCandidates)
			best = slices.Insert(best[:min(len(best), maxItems-1)], at, c)
		}
	}
	found := make([]string, len(best))
	for i, c := range best {
		found[i] = c.path
	}
	return found
}

// match takes a query in lower case. Scoring is slow, so it is kept for paths that are known to match, and to need it.
func match(path, query string) (c candidate, matches bool) {
	lower := strings.ToLower(path)
	rest := lower
	for _, r := range query {
		at := strings.IndexRune(rest, r)
		if at < 0 {
			return c, false
		}
		rest = rest[at+1:]
	}
	_, name := split(lower)
	c = candidate{path: path, name: fitOf(strings.TrimSuffix(name, "/"), query), whole: fitOf(lower, query)}
	if c.whole == scattered {
		for _, scored := range fuzzy.FindNoSort(query, []string{path}) {
			c.score = scored.Score
		}
	}
	return c, true
}

// compareCandidates prefers, among plain matches, the shorter path, and among scattered ones the higher score.
func compareCandidates(a, b candidate) int {
	return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.whole, b.whole), cmp.Compare(b.score, a.score),
		cmp.Compare(len(a.path), len(b.path)), cmp.Compare(a.path, b.path))
}

// children lists directories first, and hidden names last.
func children(paths []string, parent string) []string {
	var dirs, files, hidden []string
	for _, path := range paths {
		switch dir, name := split(path); {
		case dir != parent:
		case name[0] == '.':
			hidden = append(hidden, path)
		case strings.HasSuffix(name, "/"):
			dirs = append(dirs, path)
		default:
			files = append(files, path)
		}
	}
	return slices.Concat(dirs, files, hidden)
}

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
	var best []candidate
	for batch := range slices.Chunk(paths, searchBatch) {
		if ctx.Err() != nil {
			return nil
		}
		for _, match := range fuzzy.FindNoSort(query, batch) {
			_, name := split(match.Str)
			c := candidate{match.Str, fitOf(strings.TrimSuffix(name, "/"), query), fitOf(match.Str, query), match.Score}
			if at, _ := slices.BinarySearchFunc(best, c, compareCandidates); at < maxItems {
				best = slices.Insert(best[:min(len(best), maxItems-1)], at, c)
			}
		}
	}
	found := make([]string, len(best))
	for i, c := range best {
		found[i] = c.path
	}
	return found
}

// compareCandidates prefers, among plain matches, the shorter path, and among scattered ones the higher score.
func compareCandidates(a, b candidate) int {
	if order := cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.whole, b.whole)); order != 0 {
		return order
	}
	if a.whole == scattered && a.score != b.score {
		return cmp.Compare(b.score, a.score)
	}
	return cmp.Or(cmp.Compare(len(a.path), len(b.path)), cmp.Compare(a.path, b.path))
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

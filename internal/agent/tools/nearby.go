package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"

	"archimedes/internal/sys/walk"
)

const (
	maxNearNames = 5
	// nearSearchTime bounds the search of the project for a file that was looked for in the wrong place.
	nearSearchTime = 300 * time.Millisecond
)

// cannotOpen is cannot for a file that should exist. If it does not, the error names those that may have been meant.
func (ws *Workspace) cannotOpen(ctx context.Context, verb, typed string, err error) error {
	failure := cannot(ctx, verb, typed, err)
	if !errors.Is(failure, fs.ErrNotExist) {
		return failure
	}
	near := ws.nearNames(ctx, ws.resolve(typed))
	if len(near) == 0 {
		return failure
	}
	return fmt.Errorf("%w. Near names: %s", failure, strings.Join(near, ", "))
}

// refuseMissing fails for a path at which there is nothing.
func (ws *Workspace) refuseMissing(ctx context.Context, verb, typed string) error {
	if _, err := os.Stat(ws.resolve(typed)); errors.Is(err, fs.ErrNotExist) {
		return ws.cannotOpen(ctx, verb, typed, err)
	}
	return nil
}

// nearNames returns the closest of the like names in a missing file's directory, and of those in the project.
func (ws *Workspace) nearNames(ctx context.Context, missing string) []string {
	wanted := strings.ToLower(filepath.Base(missing))
	var found []string
	siblings, _ := os.ReadDir(filepath.Dir(missing)) // it may be missing too
	for _, sibling := range siblings {
		if name := strings.ToLower(sibling.Name()); isMisspelling(wanted, name) || stemOf(wanted) == stemOf(name) {
			found = append(found, filepath.Join(filepath.Dir(missing), sibling.Name()))
		}
	}
	if inside, err := filepath.Rel(ws.Dir, missing); err == nil && filepath.IsLocal(inside) {
		found = append(found, ws.namesakes(ctx, wanted)...)
	}
	distances := map[string]int{}
	for _, path := range found {
		distances[path] = levenshtein.ComputeDistance(strings.ToLower(missing), strings.ToLower(path))
	}
	slices.SortFunc(found, func(a, b string) int { return cmp.Or(distances[a]-distances[b], strings.Compare(a, b)) })
	found = slices.DeleteFunc(slices.Compact(found), func(path string) bool { return path == missing }) // a dead link
	found = found[:min(len(found), maxNearNames)]
	for i, path := range found {
		if inside, err := filepath.Rel(ws.Dir, path); err == nil && filepath.IsLocal(inside) {
			path = inside
		}
		found[i] = listedName(path)
	}
	return found
}

// namesakes returns the project's files with a name, which is in lower case.
func (ws *Workspace) namesakes(ctx context.Context, name string) (paths []string) {
	ctx, cancel := context.WithTimeout(ctx, nearSearchTime)
	defer cancel()
	pool := walk.NewPool()
	defer pool.Close()
	for entry := range walk.Tree(ctx, pool, ws.Env(), ws.Dir) {
		if strings.EqualFold(filepath.Base(entry.Path), name) {
			paths = append(paths, filepath.Join(ws.Dir, entry.Path))
		}
	}
	return paths
}

// isMisspelling allows one slip for every three letters before the ending, and three at most.
func isMisspelling(typed, name string) bool {
	return levenshtein.ComputeDistance(typed, name) <= min((len(stemOf(typed))+2)/3, 3)
}

func stemOf(name string) string { return cmp.Or(strings.TrimSuffix(name, filepath.Ext(name)), name) }

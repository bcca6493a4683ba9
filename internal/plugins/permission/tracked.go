package permission

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"archimedes/internal/sys/git"
)

// trackedFiles remembers what git has said of the files of secrets in each work tree. The zero value is ready.
type trackedFiles struct {
	mu    sync.Mutex
	byTop map[string]*tracking
	// copies has the blob ids of the copies that commands may have staged, also of a file that has changed since.
	copies map[string]bool
}

// tracking holds while the index stays as it is.
type tracking struct {
	index fs.FileInfo
	// names are those, without a folder, that git has been asked about.
	names []string
	// blobs are the ids of what is staged for the files with those names, by path.
	blobs map[string]string
}

// without drops the files that git tracks: they are in the history, and their copies would seem to be changes. That
// does not hold where a command has staged the copy. It also drops what a build has copied from such a file.
func (t *trackedFiles) without(files []redacted, where *places) []redacted {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byTop == nil {
		t.byTop, t.copies = map[string]*tracking{}, map[string]bool{}
	}
	names := map[string][]string{}
	for _, file := range files {
		for _, id := range blobIDs(file.copy) {
			t.copies[id] = true
		}
		top := workTreeOf(filepath.Dir(file.path))
		names[top] = append(names[top], filepath.Base(file.path))
	}
	delete(names, "")
	for top := range names {
		blobs := t.staged(top, names[top], where)
		files = slices.DeleteFunc(files, func(file redacted) bool {
			if blob, isTracked := blobs[file.path]; isTracked {
				return !t.copies[blob]
			}
			ids := blobIDs(file.text)
			for _, blob := range blobs {
				if slices.Contains(ids, blob) {
					return true
				}
			}
			return false
		})
	}
	return files
}

// blobIDs has one for each of git's hashes.
func blobIDs(content string) []string {
	object := fmt.Appendf(nil, "blob %d\x00%s", len(content), content)
	return []string{fmt.Sprintf("%x", sha1.Sum(object)), fmt.Sprintf("%x", sha256.Sum256(object))}
}

func (t *trackedFiles) staged(top string, names []string, where *places) (blobs map[string]string) {
	own, _ := gitDirs(top)
	index, _ := os.Stat(filepath.Join(own, "index")) // a new repository has none
	known := t.byTop[top]
	if known == nil || !unchanged(known.index, index) {
		known = &tracking{index: index, blobs: map[string]string{}}
	}
	var unknown, patterns []string
	for _, name := range names {
		if !slices.Contains(known.names, name) && !slices.Contains(unknown, name) {
			unknown = append(unknown, name)
			patterns = append(patterns, "*"+strings.NewReplacer(`\`, "?", "[", "?").Replace(name))
		}
	}
	if len(unknown) == 0 {
		return known.blobs
	}
	entries, err := listFiles(top, where, []string{"--stage"}, patterns)
	if err != nil {
		return nil
	}
	for _, entry := range entries {
		_, entry, _ = strings.Cut(entry, " ") // MODE ID STAGE, a tab, and the name
		blob, entry, _ := strings.Cut(entry, " ")
		_, name, _ := strings.Cut(entry, "\t")
		known.blobs[filepath.Join(top, name)] = blob
	}
	known.names = append(known.names, unknown...)
	t.byTop[top] = known
	return known.blobs
}

// listFiles returns what git ls-files says of some pathspecs.
func listFiles(top string, where *places, flags, pathspecs []string) ([]string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), gitPatience)
	defer cancel()
	args := slices.Concat([]string{"ls-files", "-z"}, flags, []string{"--"}, pathspecs)
	return git.In(top, where.env).Offline().Records(ctx, args...)
}

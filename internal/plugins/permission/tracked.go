package permission

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"archimedes/internal/sys/git"
	"archimedes/internal/sys/secret"
)

// trackedFiles remembers what git has said of the files of secrets in each work tree. The zero value is ready.
type trackedFiles struct {
	mu    sync.Mutex
	byTop map[string]*tracking
	// texts are those of blobs, by id.
	texts map[string]stagedText
}

// tracking holds while the index stays as it is.
type tracking struct {
	index fs.FileInfo
	// names are those, without a folder, that git has been asked about.
	names []string
	// blobs are the ids of what is staged for the files with those names, by path.
	blobs map[string]string
}

type stagedText struct {
	text string
	// filtered says that git makes the file from it with a program, such as one that decrypts.
	filtered bool
}

// unpublished drops the files whose secrets git has: those are in the history, and a copy without them would seem to
// be a change. So it does what a build has copied from one. A tracked file that stays loses only its new secrets.
func (t *trackedFiles) unpublished(files []redacted, where *places) (kept []redacted) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byTop == nil {
		t.byTop, t.texts = map[string]*tracking{}, map[string]stagedText{}
	}
	var names []string
	for _, file := range files {
		names = append(names, filepath.Base(file.path))
	}
	for _, file := range files {
		top := workTreeOf(filepath.Dir(file.path))
		blobs := t.staged(top, names, where)
		isStaged := func(id string) bool { return slices.Contains(slices.Collect(maps.Values(blobs)), id) }
		if slices.ContainsFunc(blobIDs(file.text), isStaged) {
			continue
		}
		if blob, isTracked := blobs[file.path]; isTracked {
			staged := t.read(top, file.path, blob, where)
			if staged.filtered || strings.ReplaceAll(staged.text, "\r", "") == strings.ReplaceAll(file.text, "\r", "") {
				continue
			}
			file.copy = secret.Redact(file.text, file.public+"\n"+staged.text)
		}
		if file.copy != file.text {
			kept = append(kept, file)
		}
	}
	return kept
}

// read gives no text if git does not, so that all secrets count as new.
func (t *trackedFiles) read(top, file, blob string, where *places) stagedText {
	if staged, known := t.texts[blob]; known {
		return staged
	}
	ctx, cancel := context.WithTimeout(context.Background(), gitPatience)
	defer cancel()
	repository := git.In(top, where.env).Offline()
	text, _ := repository.Output(ctx, "cat-file", "blob", blob)
	filter, _ := repository.Records(ctx, "check-attr", "-z", "filter", "--", file) // the path, the name and the value
	t.texts[blob] = stagedText{text, len(filter) == 3 && !oneOf(filter[2], "unspecified unset")}
	return t.texts[blob]
}

// blobIDs has one for each of git's hashes.
func blobIDs(content string) []string {
	object := fmt.Appendf(nil, "blob %d\x00%s", len(content), content)
	return []string{fmt.Sprintf("%x", sha1.Sum(object)), fmt.Sprintf("%x", sha256.Sum256(object))}
}

func (t *trackedFiles) staged(top string, names []string, where *places) (blobs map[string]string) {
	if top == "" {
		return nil
	}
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

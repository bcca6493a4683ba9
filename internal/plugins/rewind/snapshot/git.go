package snapshot

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/git"
)

// unconverted selects the files that git stores as they are, but for line endings. Asking only about those also
// keeps git from starting the filters that a project's configuration names.
const unconverted = ":(attr:!filter !working-tree-encoding !ident)"

// Repo only reads: it takes no lock, refreshes no index and fetches nothing.
type Repo struct {
	git.Runner
	top string
}

// Top returns the root of the git work tree that holds a directory, or "".
func Top(dir string) string {
	for ; !isWorkTree(dir); dir = filepath.Dir(dir) {
		if isRoot(dir) {
			return ""
		}
	}
	return dir
}

func isWorkTree(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ".git"))
	return err == nil
}

// NewRepo returns that of the work tree at top. Without a top, it ignores nothing and holds nothing.
func NewRepo(top string, env environ.Env) Repo {
	return Repo{git.In(top, env).Offline().WithEnv("GIT_CEILING_DIRECTORIES", filepath.Dir(top)), top}
}

// ignoredDirs returns the directories that are ignored whole, without what is in them.
func (g Repo) ignoredDirs(ctx context.Context) (map[string]bool, error) {
	paths := map[string]bool{}
	if g.top == "" {
		return paths, nil
	}
	names, err := g.Records(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	for _, name := range names {
		if strings.HasSuffix(name, "/") {
			paths[filepath.Join(g.top, name)] = true
		}
	}
	return paths, err
}

// clean returns the blob of each regular file that git holds as it is now.
func (g Repo) clean(ctx context.Context) (map[string]string, error) {
	if g.top == "" {
		return nil, nil
	}
	staged, err := g.Records(ctx, "ls-files", "-z", "--stage", "-v", "--", unconverted)
	if err != nil {
		return nil, err
	}
	blobs := make(map[string]string, len(staged))
	for _, record := range staged {
		// Any tag but H marks a file that is in conflict, or that git has been told not to look at.
		about, name, _ := strings.Cut(record, "\t")
		fields := strings.Fields(about)
		if len(fields) == 4 && fields[0] == "H" && strings.HasPrefix(fields[1], "100") {
			blobs[filepath.Join(g.top, name)] = fields[2]
		}
	}
	differing, err := g.Records(ctx, "status", "-z", "--porcelain", "--untracked-files=no", "--no-renames",
		"--ignore-submodules", "--", unconverted)
	for _, record := range differing {
		if len(record) > 3 && record[1] != ' ' {
			delete(blobs, filepath.Join(g.top, record[3:]))
		}
	}
	return blobs, err
}

// blobs returns the content of those blobs that git still has.
func (g Repo) blobs(ctx context.Context, ids []string) (map[string][]byte, error) {
	found := map[string][]byte{}
	if len(ids) == 0 {
		return found, nil
	}
	var batch bytes.Buffer
	err := g.Run(ctx, strings.NewReader(strings.Join(ids, "\n")+"\n"), &batch, "cat-file", "--batch", "--buffer")
	for out := batch.Bytes(); len(out) > 0; {
		var header []byte
		header, out, _ = bytes.Cut(out, []byte("\n"))
		id, length, _ := strings.Cut(string(header), " blob ")
		if size, err := strconv.Atoi(length); err == nil && 0 <= size && size < len(out) {
			found[id], out = out[:size], out[size+1:]
		}
	}
	return found, err
}

// checkedOut returns the bytes that a clean file had. Its size tells whether its lines ended in CRLF.
func checkedOut(blob []byte, size int64) (content []byte, ok bool) {
	if int64(len(blob)) != size {
		blob = bytes.ReplaceAll(blob, []byte("\n"), []byte("\r\n"))
	}
	return blob, int64(len(blob)) == size
}

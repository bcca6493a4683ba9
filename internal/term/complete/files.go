package complete

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"archimedes/internal/sys/environ"
)

const maxItems = 100

// Files completes paths in and around a project. Any goroutine may use it.
type Files struct {
	env   environ.Env
	dir   string
	index *index
}

// NewFiles reads nothing until it is asked to complete.
func NewFiles(env environ.Env, dir string) *Files {
	return &Files{env: env, dir: dir, index: &index{env: env, root: dir, limit: maxPaths}}
}

// Complete matches an @word with the project's files, and takes any other word for the start of a path.
// It reads the disk, and offers nothing once ctx has ended.
func (f *Files) Complete(ctx context.Context, before string) Offer {
	w := lastWord(before)
	var paths []string
	if w.mention && !spelledOut(w.path) {
		paths = f.index.find(ctx, w.path)
	}
	// A path that is typed in full may also lead to what the index leaves out.
	if len(paths) == 0 || strings.Contains(w.path, "/") && !strings.HasPrefix(paths[0], w.path) {
		listed := f.list(w.path)
		isListed := func(found string) bool { return slices.Contains(listed, found) }
		paths = slices.Concat(listed, slices.DeleteFunc(paths, isListed))
	}
	if ctx.Err() != nil {
		return Offer{}
	}
	offer := Offer{Replace: w.size}
	for _, found := range paths[:min(len(paths), maxItems)] {
		offer.Items = append(offer.Items, w.item(found))
	}
	return offer
}

// spelledOut reports whether a path says where it starts.
func spelledOut(typed string) bool {
	first, _, _ := strings.Cut(typed, "/")
	return first == "~" || first == ".." || strings.HasPrefix(typed, "./") || path.IsAbs(typed) || filepath.IsAbs(typed)
}

// list returns the paths that continue a typed one within its directory, in any letter case, directories first.
func (f *Files) list(typed string) []string {
	if typed == "~" || path.Base(typed) == ".." && !strings.HasSuffix(typed, "/") {
		return []string{typed + "/"}
	}
	typedDir, start := path.Split(typed)
	dir, start := f.env.Abs(f.dir, typedDir), strings.ToLower(start)
	entries, _ := os.ReadDir(dir) // what cannot be read offers nothing
	var dirs, files []string
	for _, entry := range entries {
		switch name := entry.Name(); {
		case !strings.HasPrefix(strings.ToLower(name), start) || start == "" && name[0] == '.':
		case isDir(dir, entry):
			dirs = append(dirs, typedDir+name+"/")
		default:
			files = append(files, typedDir+name)
		}
	}
	paths := slices.Concat(dirs, files)
	return paths[:min(len(paths), maxItems)]
}

func isDir(parent string, entry fs.DirEntry) bool {
	if entry.Type()&fs.ModeSymlink == 0 {
		return entry.IsDir()
	}
	info, err := os.Stat(filepath.Join(parent, entry.Name()))
	return err == nil && info.IsDir()
}

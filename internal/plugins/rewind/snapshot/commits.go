package snapshot

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
)

// unborn is the head of a repository without a commit, or one that git cannot read.
const unborn = "none"

// Head returns the id of the commit that is checked out.
func (g Repo) Head(ctx context.Context) string {
	if g.top == "" {
		return unborn
	}
	out, err := g.Output(ctx, "rev-parse", "--verify", "--quiet", "HEAD")
	if err != nil {
		return unborn
	}
	return strings.TrimSpace(out)
}

// CommittedSince returns the files in the commits that were made here since a head. The reflog tells those from the
// commits that a reset, a pull or another branch brought, which may have destroyed work.
func (g Repo) CommittedSince(ctx context.Context, head string) map[string]bool {
	reflog, _ := g.Records(ctx, "log", "--no-show-signature", "--walk-reflogs", "--max-count=500", "-z", "--format=%H %gs", "HEAD", "--")
	var commits strings.Builder
	for _, line := range reflog {
		id, deed, _ := strings.Cut(line, " ")
		if id == head {
			break
		}
		if strings.HasPrefix(deed, "commit") {
			commits.WriteString(id + "\n")
		}
	}
	var out strings.Builder
	_ = g.Run(ctx, strings.NewReader(commits.String()), &out,
		"diff-tree", "--stdin", "-r", "-z", "--root", "--diff-merges=first-parent", "--no-commit-id", "--name-only")
	return g.paths(out.String())
}

// InHead returns the content that the head has for some files: nil for one that it lacks. It leaves out those that
// git does not store as they are.
func (g Repo) InHead(ctx context.Context, paths []string) map[string][]byte {
	listed, err := g.Records(ctx, "ls-tree", "-r", "-z", "HEAD")
	plain, plainErr := g.Output(ctx, "ls-files", "-z", "--with-tree=HEAD", "--", unconverted)
	if err != nil || plainErr != nil {
		return nil
	}
	isPlain, contents, blobOf := g.paths(plain), map[string][]byte{}, map[string]string{}
	for _, path := range paths {
		contents[path] = nil
	}
	var ids []string
	for _, record := range listed {
		about, name, _ := strings.Cut(record, "\t")
		path := filepath.Join(g.top, name)
		if _, wanted := contents[path]; !wanted {
			continue
		}
		delete(contents, path)
		if found, _ := stampOf(path); isPlain[path] && strings.HasPrefix(about, "100") && found.size <= maxFileBytes {
			blobOf[path] = about[strings.LastIndexByte(about, ' ')+1:]
			ids = append(ids, blobOf[path])
		}
	}
	blobs := g.blobs(ctx, ids)
	for path, id := range blobOf {
		if blob, found := blobs[id]; found && len(blob) <= maxFileBytes {
			contents[path] = slices.Clip(blob)
		}
	}
	return contents
}

// Ignored returns those of some paths that git ignores, and that neither are nor hold a tracked file.
func (g Repo) Ignored(ctx context.Context, paths ...string) map[string]bool {
	if g.top == "" {
		return nil
	}
	var names, out strings.Builder
	for _, path := range paths {
		if name, err := filepath.Rel(g.top, path); err == nil && filepath.IsLocal(name) {
			names.WriteString("./" + filepath.ToSlash(name) + "\x00")
		}
	}
	_ = g.Run(ctx, strings.NewReader(names.String()), &out, "check-ignore", "-z", "--stdin") // it fails if there is none
	return g.paths(out.String())
}

func (g Repo) paths(names string) map[string]bool {
	paths := map[string]bool{}
	for name := range strings.SplitSeq(names, "\x00") {
		if name != "" {
			paths[filepath.Join(g.top, name)] = true
		}
	}
	return paths
}

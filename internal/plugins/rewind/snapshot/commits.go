package snapshot

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archimedes/internal/sys/git"
)

const (
	// unborn is the head of a repository without a commit.
	unborn = "unborn"
	// unsure is in older ledgers, where it stands for that or for a failure of git.
	unsure = "none"
)

// Head returns the id of the commit that is checked out, or "" if git does not tell.
func (g Repo) Head(ctx context.Context) string {
	if g.top == "" {
		return unborn
	}
	out, err := g.Output(ctx, "rev-parse", "--revs-only", "HEAD") // which succeeds without a commit too
	if err != nil {
		return ""
	}
	if out == "" {
		return cmp.Or(g.lastInReflog(), unborn)
	}
	return strings.TrimSpace(out)
}

// lastInReflog returns the commit that an orphan branch has left, or "". Git shows no reflog there.
func (g Repo) lastInReflog() (id string) {
	own, _ := git.Dirs(g.top)
	log, _ := os.ReadFile(filepath.Join(own, "logs", "HEAD"))
	for line := range strings.Lines(string(log)) {
		if ids := strings.SplitN(line, " ", 3); len(ids) == 3 {
			id = ids[1]
		}
	}
	return id
}

// CommittedSince returns the files in the commits that were made here since a head, and those that a switch of
// branches, a merge or a pull has brought. The reflog tells these from what a reset brought, which discards work.
func (g Repo) CommittedSince(ctx context.Context, head string) (made, brought map[string]bool, err error) {
	if head == unsure {
		return nil, nil, nil
	}
	reflog, err := g.Records(ctx,
		"log", "--no-show-signature", "--walk-reflogs", "--max-count=500", "-z", "--format=%H %gs", "HEAD", "--")
	if err != nil {
		return nil, nil, err
	}
	var commits strings.Builder
	switched, wasReset := false, false
	for i, line := range reflog {
		id, action, _ := strings.Cut(line, " ")
		if id == head {
			break
		}
		previous := ""
		if i+1 < len(reflog) {
			previous, _, _ = strings.Cut(reflog[i+1], " ")
		}
		switch {
		case strings.HasPrefix(action, "commit (amend)") && previous != "":
			commits.WriteString(id + " " + previous + "\n") // what it took over from that one is not new
		case strings.HasPrefix(action, "commit"):
			commits.WriteString(id + "\n")
		case !strings.HasPrefix(action, "reset"):
			switched = true
		case previous != id: // a stash resets too, but stays where it is
			wasReset = true
		}
	}
	if switched && !wasReset {
		// It fails for good if the head is unborn or pruned, which must not hide the commits that were made.
		names, _ := g.Output(ctx, "diff-tree", "-r", "-z", "--name-only", head, "HEAD", "--")
		brought = g.paths(names)
	}
	var out strings.Builder
	err = g.Run(ctx, strings.NewReader(commits.String()), &out,
		"diff-tree", "--stdin", "-r", "-z", "--root", "--diff-merges=first-parent", "--no-commit-id", "--name-only")
	return g.paths(out.String()), brought, err
}

// TipsNamedIn returns the commits of the branches, tags and stashes that a text names, but for the one checked out.
func (g Repo) TipsNamedIn(ctx context.Context, text string) (commits []string) {
	if g.top == "" {
		return nil
	}
	words := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\n:~^@;&|()<>'\"`=", r) })
	for _, word := range words {
		words = append(words, strings.Split(strings.ReplaceAll(word, "...", ".."), "..")...)
	}
	refs, _ := g.Output(ctx, "for-each-ref", "--format=%(objectname) %(refname:short) %(HEAD)")
	for line := range strings.Lines(refs) {
		if fields := strings.Fields(line); len(fields) == 2 && slices.Contains(words, fields[1]) {
			commits = append(commits, fields[0])
		}
	}
	if slices.Contains(words, "stash") {
		commits = append(commits, g.stashes(ctx)...)
	}
	return commits
}

func (g Repo) stashes(ctx context.Context) []string {
	ids, _ := g.Output(ctx, "rev-list", "--walk-reflogs", "refs/stash", "--") // it fails if there is none
	return strings.Fields(ids)
}

// Reaches reports whether a ref or a stash still leads to each of some commits.
func (g Repo) Reaches(ctx context.Context, commits []string) bool {
	args := slices.Concat([]string{"rev-list", "--max-count=1"}, commits, []string{"--not", "--all"}, g.stashes(ctx))
	unreached, err := g.Output(ctx, append(args, "--")...)
	return err == nil && unreached == ""
}

// InCommit returns the content that a commit has for some files: nil for one that it lacks. It leaves out those that
// git does not store as they are.
func (g Repo) InCommit(ctx context.Context, commit string, paths []string) (map[string][]byte, error) {
	listed, err := g.Records(ctx, "ls-tree", "-r", "-z", commit)
	plain, plainErr := g.Output(ctx, "ls-files", "-z", "--with-tree="+commit, "--", unconverted)
	if err := cmp.Or(err, plainErr); err != nil {
		return nil, err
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
	blobs, err := g.blobs(ctx, ids)
	for path, id := range blobOf {
		if blob, found := blobs[id]; found && len(blob) <= maxFileBytes {
			contents[path] = slices.Clip(blob)
		}
	}
	return contents, err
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
	// It fails if none is ignored.
	_ = g.Run(ctx, strings.NewReader(names.String()), &out, "check-ignore", "-z", "--stdin")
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

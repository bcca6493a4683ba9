package git

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
)

// IsID reports whether a text is the whole id of an object, and so neither a flag nor the name of a ref.
func IsID(text string) bool {
	const sha1, sha256 = 40, 64
	return (len(text) == sha1 || len(text) == sha256) && strings.Trim(text, "0123456789abcdef") == ""
}

// Pack writes the objects that a repository lacks of a commit, if it has those of the others. A pack names no ref.
func (r Runner) Pack(ctx context.Context, to io.Writer, commit string, others []string) error {
	others = slices.DeleteFunc(slices.Clone(others), func(id string) bool { return !IsID(id) })
	var kinds strings.Builder
	err := r.Offline().Run(ctx, strings.NewReader(strings.Join(others, "\n")), &kinds, "cat-file", "--batch-check")
	if err != nil {
		return err
	}
	revisions := bytes.NewBufferString(commit + "\n")
	for line := range strings.Lines(kinds.String()) {
		// Git leaves out the files only of those that are its ancestors, unless their trees are named too.
		if id, _, found := strings.Cut(line, " commit "); found {
			fmt.Fprintf(revisions, "^%s\n^%[1]s^{tree}\n", id)
		}
	}
	return r.Run(ctx, revisions, to, "pack-objects", "--revs", "--thin", "--delta-base-offset",
		"--stdout", "--quiet")
}

// Shallow returns the list of the commits whose parents a shallow clone lacks, or "".
func (r Runner) Shallow(ctx context.Context) string {
	path, _ := r.Line(ctx, "rev-parse", "--git-path", "shallow")
	list, _ := os.ReadFile(r.env.Abs(r.dir, path))
	return string(list)
}

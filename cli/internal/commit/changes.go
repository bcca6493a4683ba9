package commit

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/git"
)

const (
	// budget is the bytes of diff that the files share.
	budget = 64 << 10
	// maxFiles keeps a share large enough to say something. The others are only counted.
	maxFiles = 200
)

// Changes describes what is staged or, if nothing is, all that differs from HEAD. Of untracked files it gives only
// the names: they may hold secrets.
func Changes(ctx context.Context, env environ.Env, dir string) (string, error) {
	g, err := locate(ctx, env, dir)
	if err != nil {
		return "", err
	}

	diff := []string{
		"diff", "--no-color", "--no-ext-diff", "--no-textconv", "--find-renames", "--irreversible-delete", "--cached",
	}
	files, err := lines(ctx, g, append(diff, "--name-status")...)
	if err == nil && len(files) == 0 {
		diff = diff[:len(diff)-1] // the index is HEAD then, also before the first commit
		var untracked []string
		untracked, err = lines(ctx, g, "ls-files", "--others", "--exclude-standard")
		if err == nil {
			files, err = lines(ctx, g, append(diff, "--name-status")...)
		}
		for _, name := range untracked {
			files = append(files, "A\t"+name)
		}
	}
	if err != nil {
		return "", err
	}
	if len(files) == 0 {
		return "", errors.New("there are no changes to describe")
	}
	if more := len(files) - maxFiles; more > 0 {
		files = append(files[:maxFiles], fmt.Sprintf("and %d more files", more))
	}
	out, in := io.Pipe()
	go func() { in.CloseWithError(g.Run(ctx, nil, in, diff...)) }()
	patches := readPatches(out)
	_, err = io.Copy(io.Discard, out)
	return strings.Join(files, "\n") + "\n\n" + share(patches), err
}

// readPatches keeps a little more of each file's patch than it could be given.
func readPatches(diff io.Reader) (patches [][]byte) {
	lines := bufio.NewReader(diff)
	for whole := true; ; {
		piece, err := lines.ReadSlice('\n')
		if whole && bytes.HasPrefix(piece, []byte("diff --")) || patches == nil {
			if len(patches) == maxFiles {
				return patches
			}
			patches = append(patches, nil)
		}
		if last := &patches[len(patches)-1]; len(*last) <= budget {
			*last = append(*last, piece...)
		}
		whole = err == nil
		if !whole && !errors.Is(err, bufio.ErrBufferFull) {
			return patches
		}
	}
}

// share gives each patch an equal part of the budget, and what the small ones leave to the large.
func share(patches [][]byte) string {
	limit, left := budget, budget
	for i, patch := range slices.SortedFunc(slices.Values(patches), func(a, b []byte) int { return len(a) - len(b) }) {
		limit = left / (len(patches) - i)
		if len(patch) > limit {
			break
		}
		left -= len(patch)
	}
	var text strings.Builder
	for _, patch := range patches {
		text.Write(patch[:min(len(patch), limit)])
		if len(patch) > limit {
			text.WriteString("\n[the rest of this file's diff is left out]\n")
		}
	}
	return strings.ToValidUTF8(text.String(), "\ufffd")
}

// locate returns git at the top of the project. Within a hook of that very project it keeps to the index that the
// hook was given, since that is where git commit --all has staged.
func locate(ctx context.Context, env environ.Env, dir string) (git.Runner, error) {
	found, err := lines(ctx, git.In(dir, env), "rev-parse", "--show-toplevel", "--absolute-git-dir")
	if err != nil || len(found) < 2 {
		return git.Runner{}, cmp.Or(err, errors.New("there is no work tree here"))
	}
	g := git.In(found[0], env).WithConfig("core.quotePath=false")
	index := env.Get("GIT_INDEX_FILE")
	if index != "" && safefile.RealPath(filepath.Dir(index)) == filepath.Clean(found[1]) {
		g = g.WithEnv("GIT_INDEX_FILE", index)
	}
	return g, nil
}

func lines(ctx context.Context, g git.Runner, args ...string) ([]string, error) {
	out, err := g.Output(ctx, args...)
	return strings.FieldsFunc(out, func(r rune) bool { return r == '\n' }), err
}

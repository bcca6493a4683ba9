package commit

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"

	"archimedes/internal/environ"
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
	g := git{ctx, env, dir}
	root, err := g.lines("rev-parse", "--show-toplevel")
	if err != nil {
		return "", err
	}
	g.dir = root[0]

	diff := []string{"diff", "--no-color", "--no-ext-diff", "--no-textconv", "--find-renames", "--irreversible-delete", "--cached"}
	files, err := g.lines(append(diff, "--name-status")...)
	if err == nil && len(files) == 0 {
		diff = diff[:len(diff)-1] // the index is HEAD then, also before the first commit
		var untracked []string
		if untracked, err = g.lines("ls-files", "--others", "--exclude-standard"); err == nil {
			files, err = g.lines(append(diff, "--name-status")...)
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
	var patches [][]byte
	err = g.run(diff, func(out io.Reader) { patches = readPatches(out) })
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
		if whole = err == nil; !whole && !errors.Is(err, bufio.ErrBufferFull) {
			return patches
		}
	}
}

// share gives each patch an equal part of the budget, and what the small ones leave to the large.
func share(patches [][]byte) string {
	limit, left := budget, budget
	for i, patch := range slices.SortedFunc(slices.Values(patches), func(a, b []byte) int { return len(a) - len(b) }) {
		if limit = left / (len(patches) - i); len(patch) > limit {
			break
		}
		left -= len(patch)
	}
	var text strings.Builder
	for _, patch := range patches {
		if text.Write(patch[:min(len(patch), limit)]); len(patch) > limit {
			text.WriteString("\n[the rest of this file's diff is left out]\n")
		}
	}
	return strings.ToValidUTF8(text.String(), "\ufffd")
}

type git struct {
	ctx context.Context
	env environ.Env
	dir string
}

// run drops what read leaves unread.
func (g git) run(args []string, read func(io.Reader)) error {
	program := g.env.Program("git")
	if program == "" {
		return errors.New("git is not installed, or not on PATH")
	}
	var complaint strings.Builder
	cmd := exec.CommandContext(g.ctx, program, append([]string{"-c", "core.quotePath=false"}, args...)...)
	cmd.Dir, cmd.Env, cmd.Stderr = g.dir, g.env.With("GIT_OPTIONAL_LOCKS", "0"), &complaint
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	read(out)
	_, _ = io.Copy(io.Discard, out)
	if cmd.Wait() != nil {
		return fmt.Errorf("git %s: %s", args[0], strings.TrimSpace(complaint.String()))
	}
	return nil
}

func (g git) lines(args ...string) (lines []string, err error) {
	err = g.run(args, func(out io.Reader) {
		for scanner := bufio.NewScanner(out); scanner.Scan(); {
			lines = append(lines, scanner.Text())
		}
	})
	return lines, err
}

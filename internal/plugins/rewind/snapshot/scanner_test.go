//go:build unix

package snapshot

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/environ"
)

type project struct {
	t   testing.TB
	dir string
	env environ.Env
	*Scanner
}

// newProject runs a script in a new repository, in which "commit" commits everything.
func newProject(t testing.TB, script string) *project {
	p := &project{t: t, dir: safefile.RealPath(t.TempDir()), env: environ.Env{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "GIT_CONFIG_NOSYSTEM=1",
	}}
	p.sh("git config --global user.name Test; git config --global user.email test@example.com; " +
		"git config --global gc.auto 0; git init -q; " + script)
	// Only files that have settled are left to git.
	p.sh("touch .git/last")
	last, err := stampOf(filepath.Join(p.dir, ".git", "last"))
	require.NoError(t, err)
	require.Eventually(t, func() bool { return last.settled(time.Now()) }, time.Minute, 5*time.Millisecond)
	store := NewStore(t.TempDir(), "session")
	t.Cleanup(store.Close)
	p.Scanner = NewScanner(p.dir, NewRepo(p.dir, p.env), store, filepath.Join(p.dir, "own"))
	return p
}

func (p *project) sh(script string) {
	cmd := exec.Command("sh", "-ec", "umask 22; commit() { git add -A; git commit -qm x; }; "+script)
	cmd.Dir, cmd.Env = p.dir, p.env
	out, err := cmd.CombinedOutput()
	require.NoError(p.t, err, string(out))
}

func (p *project) since(ctx context.Context, before *Tree) ([]Change, error) {
	after, err := p.Scan(ctx)
	require.NoError(p.t, err)
	return p.Between(ctx, before, after)
}

func (p *project) changesOf(script string) (described []string) {
	before, err := p.Scan(p.t.Context())
	require.NoError(p.t, err)
	p.sh(script)
	changes, err := p.since(p.t.Context(), before)
	require.NoError(p.t, err)
	for _, change := range changes {
		described = append(described, fmt.Sprint(strings.TrimPrefix(change.Path, p.dir+"/"), ": ",
			p.describe(change.Before), " → ", p.describe(change.After)))
	}
	return described
}

func (p *project) describe(state State) string {
	if state.Hash == "" {
		return string(state.Kind)
	}
	content, err := p.store.Content(state)
	require.NoError(p.t, err)
	return fmt.Sprintf("%o %s", state.Mode, strings.NewReplacer("\r", "<CR>", "\n", ".").Replace(string(content)))
}

func TestIgnoredFilesThatAppearDuringALookAreNotNew(t *testing.T) {
	p := newProject(t, "echo out >.gitignore; commit")
	// This git stands for a build that writes just after the real one has listed what is ignored.
	realGit, err := exec.LookPath("git")
	require.NoError(t, err)
	bin := t.TempDir()
	script := fmt.Sprintf("#!/bin/sh\n%q \"$@\" && if [ -e a ]; then mkdir -p out; echo o >out/o; fi\n", realGit)
	require.NoError(t, os.WriteFile(filepath.Join(bin, "git"), []byte(script), 0o700))
	p.git = NewRepo(p.dir, p.env.With("PATH", bin+":"+os.Getenv("PATH")))
	assert.Equal(t, []string{"a: absent → 644 a."}, p.changesOf("echo a >a"))
}

func TestWhatACommandChanged(t *testing.T) {
	const a = "echo a >a; commit; "
	for name, c := range map[string]struct {
		setup, command string
		want           []string
	}{
		"no commit yet": {
			"echo a >a; git add a; echo b >b", "rm a b",
			[]string{"a: 644 a. → absent", "b: 644 b. → absent"},
		},
		"staged and then dirty": {
			a + "echo b >a; git add a; echo c >a", "git reset -q --hard",
			[]string{"a: 644 c. → 644 a."},
		},
		"a commit alone":       {a + "echo b >a", "commit", nil},
		"an edit and a commit": {a, "echo b >a; commit", []string{"a: 644 a. → 644 b."}},
		"a stash": {
			a + "echo b >a; echo c >c", "git stash -uq",
			[]string{"a: 644 b. → 644 a.", "c: 644 c. → absent"},
		},
		"another branch": {
			a + "git checkout -qb other; echo b >b; commit", "git checkout -q -",
			[]string{"b: 644 b. → absent"},
		},
		"a touch": {a, "touch a", nil},
		"size and time kept": {
			"echo a >a; echo b >b; touch -r a b; commit", "cp -p b a",
			[]string{"a: 644 a. → 644 b."},
		},
		"a mode unknown to git": {a + "chmod 600 a", "chmod 640 a", []string{"a: 600 a. → 640 a."}},
		"a link":                {"ln -s x l; commit", "ln -sf y l", []string{"l: 0 x → 0 y"}},
		"odd names": {`echo a >"-é
x y"; commit`, "rm ./-*", []string{"-é\nx y: 644 a. → absent"}},
		"autocrlf": {
			`git config core.autocrlf true; printf 'a\r\n' >crlf; echo a >lf; printf 'a\r\nb\n' >mixed; commit`,
			"rm crlf lf mixed",
			[]string{"crlf: 644 a<CR>. → absent", "lf: 644 a. → absent", "mixed: unknown → absent"},
		},
		"a filter, which is not run": {
			`git config filter.up.clean 'touch .git/ran; tr a-z A-Z'; echo 'a filter=up' >.gitattributes; ` + a +
				"rm .git/ran; touch -t 200101010000 a",
			"test ! -e .git/ran; rm a",
			[]string{"a: 644 a. → absent"},
		},
		"assumed unchanged": {
			a + "git update-index --assume-unchanged a; echo b >a", "rm a",
			[]string{"a: 644 b. → absent"},
		},
		"the objects pruned": {a, "rm -rf a .git/objects/??", []string{"a: unknown → absent"}},
		"ignored": {
			"echo 'out*' >.gitignore; mkdir out; echo a >out/a; echo own >own",
			"echo b >out/a; echo b >out2; echo b >own",
			[]string{"out2: absent → 644 b."},
		},
		"tracked in ignored": {
			"mkdir out; echo a >out/a; commit; echo out >.gitignore", "echo b >out/a",
			[]string{"out/a: 644 a. → 644 b."},
		},
		"no longer ignored": {
			"echo 'e*' >.git/info/exclude; mkdir etc; echo a >env; echo a >etc/a",
			"rm .git/info/exclude; echo b >env",
			[]string{"env: 644 a. → 644 b."},
		},
		"newly ignored": {
			"echo a >a; echo b >b", "echo '[ab]' >.git/info/exclude; echo c >b",
			[]string{"b: 644 b. → 644 c."},
		},
		"a submodule": {
			"git init -q sub; cd sub; " + a + "cd ..; commit", "echo b >sub/a; rm -rf sub/.git",
			nil,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			assert.Equal(t, c.want, newProject(t, c.setup).changesOf(c.command))
		})
	}
}

func TestCleanFilesAreNotCopiedAndCopiesArePrivate(t *testing.T) {
	p := newProject(t,
		"echo a >a; echo b >b; commit; echo dirty >b; touch -t 200101010000 a; cp .git/index .git/before")
	assert.Empty(t, p.changesOf("true"))
	p.sh("cmp .git/index .git/before")
	assert.NoFileExists(t, p.store.Path(hashOf([]byte("a\n"))))
	info, err := os.Stat(p.store.Path(hashOf([]byte("dirty\n"))))
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
}

func TestBoundsGiveUnknownNotAbsent(t *testing.T) {
	p := newProject(t, "echo a >a")
	require.NoError(t, p.store.Open())
	p.store.used = maxSessionBytes
	assert.Equal(t, []string{"a: unknown → absent"}, p.changesOf("rm a"))

	before, err := p.Scan(t.Context())
	require.NoError(t, err)
	p.sh(fmt.Sprintf("seq %d | xargs touch", maxScanFiles+1))
	_, err = p.since(t.Context(), before)
	assert.ErrorIs(t, err, errManyChanges)
}

func TestPruningSparesTheLiveAndTheRecent(t *testing.T) {
	root, day := t.TempDir(), 24*time.Hour
	ages := map[string]time.Duration{"recent": day, "beyond the room": 2 * day, "live": 40 * day}
	fill := func(id string, age time.Duration) {
		store := NewStore(root, id)
		require.NoError(t, store.put("copy", make([]byte, 100)))
		require.NoError(t, os.Chtimes(store.dir, time.Time{}, time.Now().Add(-age)))
		t.Cleanup(store.Close)
		if id != "live" {
			store.Close()
		}
	}
	for id, age := range ages {
		fill(id, age)
	}
	prune(t.Context(), root, 150)
	assert.NoDirExists(t, sessionDir(root, "beyond the room"))
	fill("old", 31*day)
	Prune(t.Context(), root)
	assert.NoDirExists(t, sessionDir(root, "old"))
	assert.DirExists(t, sessionDir(root, "recent"))
	assert.DirExists(t, sessionDir(root, "live"))
}

// BenchmarkCommand is the cost round a command that changes nothing, the first time and from then on.
func BenchmarkCommand(b *testing.B) {
	for _, dirs := range []int{10, 1000} {
		p := newProject(b, fmt.Sprintf("for d in $(seq %d); do mkdir $d; "+
			"for f in $(seq 50); do echo $f >$d/$f; done; done; sleep 1; commit", dirs))
		for _, which := range []string{"first", "later"} {
			b.Run(fmt.Sprintf("%d files/%s", dirs*50, which), func(b *testing.B) {
				for b.Loop() {
					if which == "first" {
						p.last = &Tree{}
					}
					before, err := p.Scan(b.Context())
					require.NoError(b, err)
					_, err = p.since(b.Context(), before)
					require.NoError(b, err)
				}
			})
		}
	}
}

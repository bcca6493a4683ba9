//go:build linux

package rewind_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"archimedes/internal/provider/scripted"
)

// player knows nothing of records: it takes a picture of the whole project at each point of the tree.
type player struct {
	*rig
	paths    []string
	count    int
	pictures map[string]files
	points   []string
	// accepted is the project as it was last accepted, and undos what each restoration replaced.
	accepted files
	undos    []files
	// touched has the files that the person has ever edited, and mark the line of their last edit while it is there.
	touched map[string]bool
	mark    map[string]string
}

// fewerChecks is for a property whose steps start processes or wait for the disk: the default would take 20 s.
func fewerChecks(t *testing.T) {
	if checks := flag.Lookup("rapid.checks"); checks.Value.String() == checks.DefValue {
		require.NoError(t, checks.Value.Set("12"))
	}
}

func TestRandomWorkIsPutBackToTheByte(t *testing.T) {
	fewerChecks(t)
	rapid.Check(t, func(t *rapid.T) {
		p := &player{
			rig: newRig(t, `git init -q --template=; echo a >a; echo run >run; chmod 755 run; echo ignored >.gitignore
				git add .; git commit -qm start; echo secret >ignored; echo loose >loose; chmod 600 loose`),
			paths: []string{"a", "run", "loose", "new", "dir/deep/new"}, pictures: map[string]files{},
			touched: map[string]bool{}, mark: map[string]string{},
		}
		p.accepted = p.disk()
		p.work(t)
		t.Repeat(map[string]func(*rapid.T){
			"work": p.work, "more work": p.work, "regret": p.regret, "edit by hand": p.editByHand,
			"delete an original": p.deleteOriginal,
			"move":               p.moveAnywhere, "move again": p.moveAnywhere,
			"accept": p.accept, "revert": p.revert, "undo": p.undoLast, "restart": func(*rapid.T) { p.restart() },
		})
		require.Equal(t, "secret\n", p.read("ignored"))
	})
}

func (p *player) call(t *rapid.T) (call scripted.Call, usesGit bool) {
	p.count++
	path, other := rapid.SampledFrom(p.paths).Draw(t, "path"), rapid.SampledFrom(p.paths).Draw(t, "other")
	script := rapid.SampledFrom([]string{
		"write", "write", "echo N >>P", "rm -f P; printf 'N\\0\\r\\n' >P", "rm P", "mv P O", "chmod 640 P",
		"chmod 755 P", "rm -rf dir",
		"rm -f P; ln -s target P", "git stash -uq", "cp P O", "cat P O >all; mv all O", "echo N 3<P >>/dev/fd/3",
		"[ -L P ] || { ln P hard && echo N >>hard; rm hard; }",
	}).Draw(t, "script")
	if script == "write" {
		return write(path, fmt.Sprintln(p.count)), false
	}
	return bash("mkdir -p dir/deep; " + strings.NewReplacer("N", fmt.Sprint(p.count), "P", path, "O",
		other).Replace(script)), strings.Contains(script, "git")
}

func (p *player) work(t *rapid.T) {
	var calls []scripted.Call
	anyGit := false
	for range rapid.IntRange(0, 3).Draw(t, "calls") {
		call, usesGit := p.call(t)
		calls, anyGit = append(calls, call), anyGit || usesGit
	}
	before, git := p.disk(), p.gitDir()
	ids := p.turn(calls...)
	p.remember(ids, before)
	if !anyGit {
		require.Equal(t, git, p.gitDir())
	}
	p.forgetLostMarks()
}

// regret takes back a turn, which is exact and claims no edit, whatever the person did before it.
func (p *player) regret(t *rapid.T) {
	p.work(t)
	prompt := p.points[len(p.points)-2]
	p.restoring(t, true, func() { p.move(prompt, overwriting, withCode) })
	if len(p.asked) > 0 {
		require.NotRegexp(t, "edited since|maybe yours", p.shown())
	}
	require.Equal(t, p.pictures[prompt], p.disk())
}

func (p *player) editByHand(t *rapid.T) {
	path := rapid.SampledFrom(p.paths[1:4]).Draw(t, "path")
	old, _ := os.ReadFile(filepath.Join(p.project, path))
	p.count++
	p.touched[path], p.mark[path] = true, fmt.Sprintf("by hand %d\n", p.count)
	_ = os.Remove(filepath.Join(p.project, path))
	p.write(path, string(old)+p.mark[path])
}

// deleteOriginal has the agent copy a file of the person's, who then deletes it.
func (p *player) deleteOriginal(t *rapid.T) {
	p.count++
	path := rapid.SampledFrom(p.paths[1:4]).Draw(t, "path")
	line := fmt.Sprintf("original %d\n", p.count)
	p.write("../original", line)
	before := p.disk()
	ids := p.turn(bash("rm -f " + path + "; cat ../original >" + path))
	p.remember(ids, before)
	p.sh("rm ../original")
	p.touched[path], p.mark[path] = true, line
}

func (p *player) remember(ids turn, before files) {
	p.pictures[ids.prompt] = before
	p.pictures[ids.reply] = p.disk()
	p.points = append(p.points, ids.prompt, ids.reply)
}

func (p *player) moveAnywhere(t *rapid.T) {
	point, before := p.points[rapid.IntRange(0, len(p.points)-1).Draw(t, "point")], p.disk()
	labels := []string{overwriting, withCode, messageOnly}[rapid.IntRange(0, 2).Draw(t, "answer"):]
	p.restoring(t, labels[0] == overwriting, func() { require.False(t, p.move(point, labels...).Cancelled) })
	if labels[0] == messageOnly {
		require.Equal(t, before, p.disk())
	} else {
		require.Equal(t, p.untouched(p.pictures[point]), p.untouched(p.disk()))
	}
}

func (p *player) accept(t *rapid.T) {
	p.accepted = p.disk()
	p.command("/rewind-accept")
	require.Equal(t, p.accepted, p.disk())
	require.Empty(t, p.changed())
}

func (p *player) revert(t *rapid.T) {
	label, listed := rapid.SampledFrom([]string{leave, overwrite}).Draw(t, "answer"), p.changed()
	require.Equal(t, differing(p.untouched(p.accepted), p.untouched(p.disk())),
		append([]string{}, slices.DeleteFunc(listed, func(path string) bool { return p.touched[path] })...))
	p.restoring(t, label == overwrite, func() { p.command("/rewind-revert", label) })
	require.Equal(t, p.untouched(p.accepted), p.untouched(p.disk()))
	if label == overwrite {
		require.Empty(t, p.changed())
	}
}

func (p *player) undoLast(t *rapid.T) {
	want := p.disk()
	var older []files
	if last := len(p.undos) - 1; last >= 0 {
		maps.Copy(want, p.undos[last])
		older = p.undos[:last]
	}
	defer func() { p.undos = older }()
	maps.DeleteFunc(want, func(_, file string) bool { return file == "" })
	p.restoring(t, true, func() { p.command("/rewind-undo", overwrite) })
	require.Equal(t, want, p.disk())
}

// restoring checks what holds for every way of putting files back.
func (p *player) restoring(t *rapid.T, mayOverwrite bool, restore func()) {
	before, git := p.disk(), p.gitDir()
	restore()
	for _, question := range p.asked {
		for i, span := range question.Code {
			if span.Text == "maybe the only copy" { // the agent wrote it as it removed the person's edit
				p.touched[strings.Fields(question.Code[i-1].Text)[1]] = true
			}
		}
	}
	after := p.disk()
	require.Equal(t, git, p.gitDir())
	if !mayOverwrite || len(p.asked) == 0 {
		for path, mark := range p.mark {
			require.Contains(t, after[path], mark)
		}
	}
	if replaced := differing(before, after); len(replaced) > 0 {
		undo := files{}
		for _, path := range replaced {
			undo[path] = before[path]
		}
		p.undos = append(p.undos, undo)
	}
	p.forgetLostMarks()
}

func (p *player) forgetLostMarks() {
	disk := p.disk()
	maps.DeleteFunc(p.mark, func(path, mark string) bool { return !strings.Contains(disk[path], mark) })
}

func (p *player) untouched(all files) files {
	all = maps.Clone(all)
	maps.DeleteFunc(all, func(path, _ string) bool { return p.touched[path] })
	return all
}

func differing(a, b files) []string {
	both := maps.Clone(a)
	maps.Copy(both, b)
	maps.DeleteFunc(both, func(path, _ string) bool { return a[path] == b[path] })
	return append([]string{}, slices.Sorted(maps.Keys(both))...)
}

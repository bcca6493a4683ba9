//go:build linux

package rewind_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/plugins/rewind/history"
	"archimedes/internal/provider/scripted"
	"archimedes/internal/store/session"
	"archimedes/internal/sys/jsonx"
	"archimedes/protocol"
)

const twoFiles = "git init -q; echo a >a; echo b >b; git add .; git commit -qm start"

func TestReadingStoresNothing(t *testing.T) {
	r := newRig(t, twoFiles)
	r.turn(scripted.Call{Name: "read", Args: map[string]any{"path": "a"}})
	assert.NoDirExists(t, filepath.Join(r.agentDir, "archimedes", "rewind"))
	ids := r.turn(bash("cat a"), edit("a", "not there", "x"))
	assert.Empty(t, history.Records(r.host.Branch()))
	r.move(ids.prompt)
	assert.Empty(t, r.asked)
}

func TestOutsideGitEditsAndCommandsAreCovered(t *testing.T) {
	r := newRig(t, "echo one >../outside; ln -s ../outside link")
	first := r.turn(edit("link", "one", "two"), write("new/dir/file", "x\n"))
	r.turn(bash("mkdir new/more; echo made >new/more/made"))

	assert.True(t, r.move(first.prompt).Cancelled)
	assert.Equal(t, "two\n", r.read("link"))
	r.move(first.prompt, withCode)
	assert.Regexp(t, `^change  /.*/outside +\+1 -1\ndelete  new/dir/file +-1\ndelete  new/more/made +-1$`, r.shown())
	assert.Equal(t, files{"link": "→ ../outside"}, r.disk())
	assert.Equal(t, "one\n", r.read("link"))
	assert.NoDirExists(t, filepath.Join(r.project, "new"))
}

func TestThePersonsEditsAreNotTakenWithoutAsking(t *testing.T) {
	r := newRig(t, twoFiles)
	first := r.turn(bash("echo agent >>a; echo agent >>b; echo agent >c"))
	r.sh("echo mine >>a; echo mine >>b; echo mine >notes")
	r.turn(bash("echo agent >>a"))
	assert.Equal(t, "3 files changed +6\n  1  modified  a  +3  edited since\n"+
		"  2  modified  b  +2  edited since\n  3  created   c  +1\n", r.command("/rewind-list"))

	before := r.disk()
	assert.Empty(t, r.command("/rewind-revert"), "dismissed")
	assert.Equal(t, before, r.disk())
	r.move(first.prompt, withCode)
	assert.Equal(t, "change  a  -3  edited since\nchange  b  -2  edited since\ndelete  c  -1", r.shown())
	assert.Contains(t, r.told, "Left a alone: it has changes that are not the agent's.")
	assert.Equal(t, []string{"c"}, differing(before, r.disk()))

	r.command("/rewind-revert-file ./b", overwrite)
	assert.Equal(t, "b\n", r.read("b"))
	r.restart()
	r.command("/rewind-undo")
	assert.Equal(t, "b\nagent\nmine\n", r.read("b"))
}

func TestAFileThatChangesWhileTheFormIsOpenIsLeft(t *testing.T) {
	r := newRig(t, twoFiles)
	ids := r.turn(bash("echo agent >>a; echo agent >>b"))
	r.answer = func(protocol.Question) string {
		r.write("a", "mine\n")
		return withCode
	}
	r.conn.Send("", &protocol.NavigateTree{EntryID: ids.prompt})
	next[*protocol.Response](r)
	assert.Equal(t, files{"a": "644 mine\n", "b": "644 b\n"}, r.disk())
	assert.Contains(t, r.told, "Left a alone: it changed just now.")
}

func TestAFileWithoutACopyIsRefused(t *testing.T) {
	r := newRig(t, twoFiles)
	ids := r.turn(bash("cat a >new; rm a"), bash("echo agent >b"))
	copyOfA := history.Records(r.host.Branch())[0].Changes[0].Before.Hash
	require.NoError(t, os.WriteFile(filepath.Join(r.store(), copyOfA), []byte("x\n"), 0o600))
	r.move(ids.prompt, withCode)
	assert.Equal(t, "leave   a    its copy is missing or damaged\n"+
		"delete  new  -1  maybe the only copy\nchange  b    +1 -1", r.shown())
	assert.Equal(t, files{"new": "644 a\n", "b": "644 b\n"}, r.disk())
}

func TestAFailedSnapshotBlocksNoCommandAndIsNamed(t *testing.T) {
	r := newRig(t, twoFiles+"; echo broken >.git/index")
	ids := r.turn(unwatched("echo agent >a"), unwatched("true"), write("c", "c"))
	assert.Len(t, history.Records(r.host.Branch()), 2)
	r.move(ids.prompt, withCode)
	assert.Contains(t, r.shown(), "Not recorded: what a command changed, since git ls-files: ")
	assert.Equal(t, files{"a": "644 agent\n", "b": "644 b\n"}, r.disk())
}

func TestNothingIsTouchedUnlessItCanBeUndone(t *testing.T) {
	r := newRig(t, twoFiles)
	ids := r.turn(bash("echo agent >a"))
	r.sh("cd " + r.store() + "; rm ledger.json; mkdir ledger.json")
	assert.Contains(t, r.try(&protocol.NavigateTree{EntryID: ids.prompt}, withCode).Error, "no file was touched")
	assert.Equal(t, "agent\n", r.read("a"))
}

func TestARevertThatWasCutShortCanBeUndone(t *testing.T) {
	r := newRig(t, twoFiles)
	r.turn(bash("echo agent >a; echo agent >b"))
	before := r.disk()
	var unreverted map[string]jsonx.Value
	r.editLedger(func(ledger map[string]jsonx.Value) { unreverted = ledger })
	r.command("/rewind-revert")
	r.restart(func() {
		r.write("b", "agent\n")
		r.write(".archimedes-0123456789AB.tmp", "b\n")
		r.editLedger(func(ledger map[string]jsonx.Value) {
			undos := ledger["undos"]
			ledger["files"], ledger["restoring"] = unreverted["files"], undos[1:len(undos)-1]
			delete(ledger, "undos")
		})
	})
	assert.Equal(t, []string{"b"}, r.changed())
	r.command("/rewind-undo")
	assert.Equal(t, before, r.disk())
}

func TestASessionReopensWhereARewindLeftIt(t *testing.T) {
	r := newRig(t, twoFiles)
	first, second := r.turn(bash("echo 1 >a")), r.turn(bash("echo 2 >a"))
	r.move(second.prompt, withCode)
	next[*protocol.EntryAppended](r)
	r.restart()
	assert.Equal(t, first.reply, r.host.Branch()[len(r.host.Branch())-2].ID)
}

func TestRecordsSurviveCompactionAndFollowAFork(t *testing.T) {
	r := newRig(t, twoFiles)
	first := r.turn(bash("echo 1 >a"))
	r.turn(bash("echo 2 >a"))
	r.do(&protocol.Compact{})
	third := r.turn(bash("echo 3 >b"))
	original := r.store()
	r.do(&protocol.Fork{EntryID: third.prompt})
	assert.Empty(t, r.asked)
	assert.Empty(t, r.changed())
	require.NoError(t, os.RemoveAll(original))
	r.move(first.prompt, withCode)
	assert.Equal(t, files{"a": "644 a\n", "b": "644 3\n"}, r.disk())
}

func TestAnInterruptedCommandIsRecorded(t *testing.T) {
	r := newRig(t, twoFiles)
	r.model.Play(scripted.Step{Calls: []scripted.Call{bash("rm a; echo gone; tail -f /dev/null")}})
	r.do(&protocol.Prompt{Message: "Work"})
	next[*protocol.ToolUpdate](r)
	r.do(&protocol.Abort{})
	assert.Equal(t, []string{"a"}, r.changed())
}

func TestAFileAndADirectoryTradePlaces(t *testing.T) {
	r := newRig(t, twoFiles+"; mkdir d e ../elsewhere; echo f >d/f; echo f >e/f; echo theirs >../elsewhere/f")
	before := r.disk()
	r.turn(bash("rm -r a d e; mkdir a; echo in >a/in; echo d >d; ln -s ../elsewhere e"))
	after := r.disk()
	r.command("/rewind-revert")
	assert.Equal(t, before, r.disk())
	r.command("/rewind-undo")
	assert.Equal(t, after, r.disk())
	assert.Equal(t, "theirs\n", r.read("../elsewhere/f"))
}

func TestTheWholeRepositoryIsCoveredFromBelowItsRoot(t *testing.T) {
	r := newRig(t, "cd ..; echo up >up; git init -q; git add up")
	r.turn(bash("echo agent >../up; echo agent >here"))
	assert.Equal(t, []string{filepath.Join(r.project, "../up"), "here"}, r.changed(),
		"the agent's own files lie in it too")
	r.command("/rewind-revert")
	assert.Equal(t, "up\n", r.read("../up"))
}

// Hard links stand in for a file system that ignores case.
func TestAFileIsNotRemovedUnderItsOtherSpelling(t *testing.T) {
	r := newRig(t, twoFiles)
	r.turn(bash("mv a A"))
	r.sh("test -e a || ln A a")
	assert.Contains(t, r.command("/rewind-revert", overwrite), "Left A alone: only the case of its name has changed.")
	assert.Equal(t, "a\n", r.read("A"))
}

func TestCommandsSayWhatIsWrong(t *testing.T) {
	r := newRig(t, twoFiles)
	assert.Equal(t, "There are no changed files.\n", r.command("/rewind-revert"))
	assert.Equal(t, "There is no rewind or revert to undo.\n", r.command("/rewind-undo"))
	r.turn(bash("echo agent >a; echo agent >b"))
	assert.Contains(t, r.command("/rewind-revert a"), "takes no argument")
	assert.Contains(t, r.command("/rewind-revert-file"), "needs an id or a path")
	assert.Contains(t, r.command("/rewind-accept-file 3"), `No changed file has the id or path "3"`)
	assert.Equal(t, "Accepted a.\n", r.command("/rewind-accept-file 1"))
	assert.Equal(t, []string{"b"}, r.changed())
}

// testdata/v1 must load for good. Its session turned a.txt from "one" into "two", and made b.txt.
func TestTheStoredFormatLoads(t *testing.T) {
	r := newRig(t, "echo two >a.txt; echo new >b.txt")
	require.NoError(t, os.CopyFS(filepath.Join(r.agentDir, "archimedes", "rewind", "v1"), os.DirFS("testdata/v1")))
	text, err := os.ReadFile("testdata/session.jsonl")
	require.NoError(t, err)
	r.write("../session.jsonl", strings.Replace(string(text), "/project", r.project, 1))
	s, err := session.Resume(filepath.Join(r.project, "../session.jsonl"), r.project, true)
	require.NoError(t, err)
	require.NoError(t, r.engine.Close())
	r.start(s)

	assert.Equal(t, []string{"a.txt", "b.txt"}, r.changed())
	assert.Contains(t, r.command("/rewind-revert", leave), "Left a.txt alone: the change may not be the agent's.")
	r.move("prompt", overwriting)
	assert.Equal(t, "change  a.txt  +1 -1  maybe yours\ndelete  b.txt  -1  maybe yours\n"+
		"Not recorded: what a damaged or newer record holds.", r.shown())
	assert.Equal(t, files{"a.txt": "644 one\n"}, r.disk())
}

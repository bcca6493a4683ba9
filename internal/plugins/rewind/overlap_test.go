//go:build linux

package rewind_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
	"archimedes/plugin"
	"archimedes/protocol"
)

func (r *rig) spawn() *rig {
	conn, err := r.host.Spawn(plugin.Child{Name: "helper"})
	require.NoError(r.t, err)
	return &rig{t: r.t, conn: conn, model: r.model, host: r.host}
}

// pause has the agent run a command that stops between two scripts, until ../go exists.
func (r *rig) pause(first, then string) {
	r.model.Play(scripted.Step{
		Calls: []scripted.Call{bash(first + "; echo up; until [ -e ../go ]; do sleep .01; done; " + then)},
	})
	r.do(&protocol.Prompt{Message: "Work"})
	next[*protocol.ToolUpdate](r)
}

func TestCallsThatOverlapAreRewoundAsOne(t *testing.T) {
	for name, c := range map[string]struct {
		first string
		other scripted.Call
		then  string
	}{
		"other files":                 {":", bash("echo child >a"), "echo root >b"},
		"an edit on top":              {"echo root >>a", edit("a", "root", "child"), ":"},
		"a command on top":            {"echo root >>a", bash("echo child >>a"), ":"},
		"a command in between":        {"echo root >>a", bash("echo child >>a"), "echo root >>a"},
		"a new file written again":    {"mkdir d; echo root >d/new", write("d/new", "child"), ":"},
		"a file that comes and goes":  {":", write("new", "child"), "rm new; echo root >b"},
		"a change that is taken back": {"cp a ../a", edit("a", "accepted", "child"), "cp ../a a; echo root >b"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, twoFiles)
			r.turn(bash("echo accepted >>a"))
			r.command("/rewind-accept")
			before := r.disk()
			r.pause(c.first, c.then)
			child := r.spawn()
			ids := child.turn(c.other)
			child.conn.Close()
			r.write("../go", "")
			next[*protocol.AgentSettled](r)
			after := r.disk()
			require.Eventually(t, func() bool { return !r.host.Info().Running }, time.Minute, time.Millisecond)

			assert.NotContains(t, r.command("/rewind-list"), "edited since")
			r.move(ids.prompt, withCode)
			assert.Equal(t, before, r.disk())
			r.command("/rewind-undo")
			assert.Equal(t, after, r.disk())
			r.command("/rewind-revert")
			assert.Equal(t, before, r.disk())
		})
	}
}

func TestFilesStayWhileAnyAgentWorks(t *testing.T) {
	r := newRig(t, twoFiles)
	ids := r.turn(bash("echo root >a"))
	r.spawn().pause(":", ":")
	assert.Equal(t, "The agent or a subagent is working: put files back when it is done.\n",
		r.command("/rewind-revert"))
	assert.Contains(t, r.try(&protocol.NavigateTree{EntryID: ids.prompt}, withCode).Error, "working")
	assert.Equal(t, "root\n", r.read("a"))
}

func TestACallThatWasStoppedClaimsNoLaterEdit(t *testing.T) {
	r := newRig(t, twoFiles)
	r.pause("echo root >a", ":")
	r.do(&protocol.Abort{})
	r.write("b", "mine\n")
	r.turn(bash("true"))
	assert.Equal(t, []string{"a"}, r.changed())
}

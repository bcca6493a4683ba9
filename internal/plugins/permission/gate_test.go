package permission_test

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/agent/engine/enginetest"
	"archimedes/internal/plugins/permission"
	"archimedes/internal/provider/scripted"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
	"archimedes/tool"
)

// family is a root agent whose model, like its children's, calls the tool that a prompt names.
type family struct {
	*line
	root          plugin.Host
	home, project string
}

type line struct {
	protocol.Conn
	t      *testing.T
	unread []protocol.Record
}

func newFamily(t *testing.T, start permission.Mode, calls map[string]scripted.Call) *family {
	f := new(family)
	probe := plugin.Plugin{ID: "probe", Setup: func(_ context.Context, host plugin.Host) error {
		if f.root == nil {
			f.root = host
		}
		for name, effect := range map[string]tool.Effect{"deploy": tool.Mutates, "delegate": tool.Delegates} {
			host.AddTool(tool.Define(tool.Tool{Tool: llm.Tool{Name: name, Description: "For tests."}, Effect: effect},
				func(context.Context, tool.Call, struct{}) (tool.Result, error) { return tool.Text("ran"), nil }))
		}
		return nil
	}}
	w := enginetest.New(t, "{}", permission.New(start), probe)
	f.home, f.project = w.Home, w.Project
	w.Model.Respond(func(request scripted.Request) scripted.Step {
		if request.Messages[len(request.Messages)-1].Role == "tool" {
			return scripted.Step{Text: "done"}
		}
		return scripted.Step{Calls: []scripted.Call{calls[request.Messages[0].Text]}}
	})
	e := w.Engine(w.Session())
	f.line = &line{Conn: e.Connect(true), t: t}
	e.Start()
	f.Send("", &protocol.Hello{})
	next[*protocol.Response](f.line)
	return f
}

// child returns once the child's call has reached the guards.
func (f *family) child(workDir, prompt string) *line {
	conn, err := f.root.Spawn(plugin.Child{Name: prompt, WorkDir: workDir})
	require.NoError(f.t, err)
	child := &line{Conn: conn, t: f.t}
	child.Send("", &protocol.Prompt{Message: prompt})
	next[*protocol.ToolStart](child)
	return child
}

func (f *family) answer(form *protocol.FormOpened, option int) {
	chosen := form.Questions[0].Options[option]
	answer := protocol.Answer{Chosen: []string{chosen.Label}}
	if chosen.Blank != nil {
		answer.Written = map[string]string{chosen.Label: chosen.Blank.Text}
	}
	f.Send(form.ID, &protocol.FormResponse{Answers: protocol.Answers{Answers: []protocol.Answer{answer}}})
}

func (l *line) result() string { return next[*protocol.ToolEnd](l).Result.Content.Text() }

func next[T protocol.Record](l *line) T {
	for {
		if len(l.unread) == 0 {
			l.unread = l.Receive()
			require.NotNil(l.t, l.unread)
		}
		record := l.unread[0]
		l.unread = l.unread[1:]
		if wanted, ok := record.(T); ok {
			return wanted
		}
	}
}

func bash(command string) scripted.Call {
	return scripted.Call{Name: "bash", Args: map[string]any{"command": command}}
}

func TestOneGrantAnswersAllTheChildrenThatWait(t *testing.T) {
	f := newFamily(t, "", map[string]scripted.Call{"clean": bash("rm -rf build && echo ran")})
	forms := make(chan plugin.FormNews, 100)
	plugin.Forms.Listen(t.Context(), f.root.Bus(), func(news plugin.FormNews) { forms <- news })
	children := []*line{f.child("", "clean"), f.child("", "clean"), f.child("", "clean")}
	form := next[*protocol.FormOpened](f.line)
	assert.Equal(t, "clean", form.Asker.Agent)
	f.answer(form, 1)
	for _, child := range children {
		assert.Contains(t, child.result(), "ran")
	}
	assert.Len(t, forms, 2, "one opened and closed")
}

func TestAChildsDirectoryDoesNotWidenTheProject(t *testing.T) {
	f := newFamily(t, "", map[string]scripted.Call{"note": bash("echo x > note")})
	child := f.child(f.home, "note")
	f.answer(next[*protocol.FormOpened](f.line), 3)
	assert.Contains(t, child.result(), "the user refused")
	assert.NoFileExists(t, filepath.Join(f.home, "note"))
}

func TestPlanModeBindsChildrenDespiteFullAccess(t *testing.T) {
	f := newFamily(t, permission.Full, map[string]scripted.Call{
		"write":  {Name: "write", Args: map[string]any{"path": "a", "content": "x"}},
		"deploy": {Name: "deploy"}, "delegate": {Name: "delegate"}, "look": bash("echo ran"),
	})
	f.Send("", &protocol.Prompt{Message: "/plan"})
	next[*protocol.Response](f.line)
	assert.Contains(t, f.child("", "write").result(), "plan mode is on")
	assert.Contains(t, f.child("", "look").result(), "ran")
	assert.Equal(t, "ran", f.child("", "delegate").result())
	for range 2 {
		child := f.child("", "deploy")
		f.answer(next[*protocol.FormOpened](f.line), 0)
		assert.Equal(t, "ran", child.result())
	}
}

func TestAChangeOfModeOvertakesAnOpenQuestion(t *testing.T) {
	f := newFamily(t, "",
		map[string]scripted.Call{"write": {Name: "write", Args: map[string]any{"path": "../a", "content": "x"}}})
	child := f.child("", "write")
	next[*protocol.FormOpened](f.line)
	f.Send("", &protocol.PluginAction{Plugin: "permission", Action: "plan"})
	assert.Contains(t, child.result(), "plan mode is on")
	assert.NoFileExists(t, filepath.Join(f.home, "a"))
}

func TestAPickedModeEndsPlanMode(t *testing.T) {
	f := newFamily(t, permission.Plan, map[string]scripted.Call{"clean": bash("rm -rf build && echo ran")})
	pick := func(mode string) *protocol.Response {
		f.Send("", &protocol.PluginAction{Plugin: "permission", Action: "mode", Data: jsonx.MustMarshal(mode)})
		return next[*protocol.Response](f.line)
	}
	child := f.child("", "clean")
	assert.Equal(t, "Plan mode", next[*protocol.FormOpened](f.line).Title)
	assert.Equal(t, `the mode must be ask, edits, full or plan, not "all"`, pick("all").Error)
	assert.True(t, pick("FullAccess").Success)
	assert.Contains(t, child.result(), "ran")
}

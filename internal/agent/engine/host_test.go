package engine_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
	"archimedes/tool"
)

// wire returns a record as a client reads it, less its random id.
func wire(t *testing.T, request *protocol.UIRequest) string {
	require.NotEmpty(t, request.ID)
	anonymous := *request
	anonymous.ID = ""
	line, err := protocol.AppendLine(nil, &anonymous)
	require.NoError(t, err)
	return string(line)
}

func TestDisplayUsesPisRecordsAndIsTakenDown(t *testing.T) {
	r := newRig(t, nil)
	host := <-r.hosts
	host.Notify(protocol.SeverityWarning, "careful")
	host.SetStatus("busy")
	host.SetWidget(protocol.BelowEditor, []string{"a", "b"})
	host.SetTitle("title")
	host.SetEditorText("")
	r.Send("", &protocol.NewSession{})
	for _, members := range []string{
		`"method":"notify","message":"careful","notifyType":"warning"`,
		`"method":"setStatus","statusKey":"probe","statusText":"busy"`,
		`"method":"setWidget","widgetKey":"probe","widgetLines":["a","b"],"widgetPlacement":"belowEditor"`,
		`"method":"setTitle","title":"title"`,
		`"method":"set_editor_text","text":""`,
		`"method":"setStatus","statusKey":"probe"`,
		`"method":"setWidget","widgetKey":"probe"`,
	} {
		assert.JSONEq(t, `{"type":"extension_ui_request","id":"",`+members+`}`, wire(t, next[*protocol.UIRequest](&r.client)))
	}
}

func TestPublishedStateReachesOnlyClientsThatAsk(t *testing.T) {
	r := newRig(t, func(host plugin.Host) {
		host.Publish(jsonx.Value(`{"n":1}`))
		host.AddAction("set", func(_ context.Context, data jsonx.Value) (any, error) {
			host.Publish(data)
			return "ok", nil
		})
	})
	assert.Equal(t, "ok", r.do(&protocol.PluginAction{Plugin: "probe", Action: "set", Data: jsonx.Value(`{"n":2}`)}))
	assert.Empty(t, seen[*protocol.PluginState](&r.client))
	r.do(&protocol.Hello{})
	assert.JSONEq(t, `{"n":2}`, string(next[*protocol.PluginState](&r.client).State))
}

func TestCommandsRunWhileTheAgentWorks(t *testing.T) {
	r := newRig(t, func(host plugin.Host) {
		host.AddCommand(plugin.Command{Name: "note", Run: func(_ context.Context, arguments string) error {
			return errors.Join(host.Store("note", jsonx.MustMarshal(arguments)), errors.New("and failed"))
		}})
	})
	r.model.Play(scripted.Step{Text: "working", Hold: make(chan struct{})})
	r.do(&protocol.Prompt{Message: "go"})
	assert.Equal(t, protocol.Accepted{Disposition: protocol.Handled}, r.do(&protocol.Prompt{Message: "/note  keep this"}))
	assert.JSONEq(t, `"keep this"`, string(seen[*protocol.EntryAppended](&r.client)[0].Entry.Data))
	assert.Equal(t, "and failed", seen[*protocol.PluginError](&r.client)[0].Error)
	assert.Equal(t, "extension", r.do(&protocol.GetCommands{}).(protocol.SlashCommands).Commands[0].Source)
}

func TestAHostFromAnEarlierSessionCanDoNothing(t *testing.T) {
	ended := make(chan struct{}, 2)
	r := newRig(t, func(host plugin.Host) {
		host.Go(func(ctx context.Context) { <-ctx.Done(); ended <- struct{}{} })
	})
	old := <-r.hosts
	old.AddTool(newTool("stale", tool.Reads, nil))
	r.do(&protocol.NewSession{})
	assert.Len(t, ended, 1)

	require.ErrorIs(t, old.SuggestName("late"), plugin.ErrGone)
	require.ErrorIs(t, old.Store("late", nil), plugin.ErrGone)
	require.ErrorIs(t, old.Send(llm.UserMessage(llm.Text("late")), protocol.AsSteer), plugin.ErrGone)
	r.prompt("hi")
	assert.NotContains(t, r.lastRequest().Tools, "stale")
	assert.Empty(t, r.do(&protocol.GetState{}).(protocol.State).SessionName)
}

func TestReloadObeysThePluginSwitch(t *testing.T) {
	r := newRig(t, func(host plugin.Host) {
		host.SetInstructions("PROBE-SECTION")
		plugin.Append(plugin.BeforeRun, host, func(_ context.Context, prompt *llm.Message) []*llm.Message {
			return []*llm.Message{{Role: llm.RoleCustom, Content: llm.Content{llm.Text("about " + prompt.Content.Text())}}}
		})
	})
	r.prompt("one")
	assert.Contains(t, r.lastRequest().System, "PROBE-SECTION")
	assert.Contains(t, string(r.lastRequest().Body), "about one")

	require.NoError(t, os.WriteFile(filepath.Join(r.agentDir, "settings.json"), []byte(`{"archimedes.probe":{"enabled":false}}`), 0o600))
	r.do(&protocol.Reload{})
	r.prompt("two")
	assert.NotContains(t, r.lastRequest().System, "PROBE-SECTION")
	assert.NotContains(t, string(r.lastRequest().Body), "about two")
}

func TestAPluginCanWakeAnIdleAgentAndVetoAMove(t *testing.T) {
	r := newRig(t, func(host plugin.Host) {
		plugin.BeforeNavigate.On(host, func(context.Context, string) error { return errors.New("unsaved changes") })
	})
	host := <-r.hosts
	require.NoError(t, host.Send(llm.UserMessage(llm.Text("wake up")), protocol.AsFollowUp))
	next[*protocol.AgentSettled](&r.client)
	branch := host.Branch()
	r.Send("", &protocol.NavigateTree{EntryID: branch[0].ID})
	assert.Equal(t, "unsaved changes", next[*protocol.Response](&r.client).Error)
	assert.Equal(t, branch, host.Branch())
}

func TestChildrenAreNarrowedAskAtTheRootAndEndWithTheirParent(t *testing.T) {
	r := newRig(t, func(host plugin.Host) {
		host.AddTool(newTool("ask", tool.Reads, func(ctx context.Context, _ tool.Call) (tool.Result, error) {
			answers, err := host.Ask(ctx, protocol.Form{Questions: []protocol.Question{{Kind: protocol.Input, Title: "Which?"}}})
			if err != nil {
				return tool.Result{}, err
			}
			return tool.Text(answers[0].Text), nil
		}))
	})
	root, costs := <-r.hosts, make(chan plugin.Cost, 10)
	plugin.Costs.Listen(t.Context(), root.Bus(), func(cost plugin.Cost) { costs <- cost })
	_, err := root.Spawn(plugin.Child{Name: "child", Tools: []string{"read", "ask"}})
	require.NoError(t, err)
	conn, err := (<-r.hosts).Spawn(plugin.Child{Name: "grandchild", Model: "other", Tools: []string{"*"}, Instructions: "BE-BRIEF"})
	require.NoError(t, err)

	r.model.Play(calls("ask"))
	grandchild := &client{t: t, Conn: conn}
	grandchild.do(&protocol.Prompt{Message: "task"})
	question := next[*protocol.UIRequest](&r.client)
	assert.Equal(t, "child/grandchild: Which?", question.Title)
	r.Send(question.ID, &protocol.UIResponse{Value: new("this one")})
	next[*protocol.AgentSettled](grandchild)

	request := r.lastRequest()
	assert.Equal(t, []string{"read", "ask"}, request.Tools)
	assert.Equal(t, []string{"this one"}, results(r))
	assert.Equal(t, "other", request.Model)
	assert.Contains(t, request.System, "BE-BRIEF")
	assert.Len(t, costs, 2)
	assert.Equal(t, "child/grandchild", (<-costs).Agent)

	r.do(&protocol.NewSession{})
	assert.Nil(t, conn.Receive())
}

package client_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/client"
	"archimedes/internal/agent/engine/enginetest"
	"archimedes/internal/provider/scripted"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/protocol"
)

// follower is a client of a real engine, whose model says "an answer".
type follower struct {
	*client.Client
	world *enginetest.World

	mu         sync.Mutex
	status     client.Status
	transcript client.Transcript
}

func follow(t *testing.T) *follower {
	const settings = `{"defaultProvider":"p","defaultModel":"m","compaction":{"keepRecentTokens":1}}`
	f := &follower{world: enginetest.New(t, settings)}
	f.world.Model.Respond(func(scripted.Request) scripted.Step { return scripted.Step{Text: "an answer", Chunk: 2} })
	e := f.world.Engine(f.world.Session())
	conn := e.Connect(true)
	e.Start()
	f.Client = client.New(conn, client.Options{OnRecord: func(record protocol.Record) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.status.Apply(record)
		f.transcript.Apply(record)
	}})
	call(t, f, &protocol.Hello{Follow: true})
	return f
}

func call[R any](t *testing.T, f *follower, command protocol.Command[R]) R {
	t.Helper()
	result, err := client.Call(t.Context(), f.Client, command)
	require.NoError(t, err, command.Type())
	return result
}

func (f *follower) shown() (status client.Status, texts []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, it := range f.transcript.Items() {
		texts = append(texts, it.Text)
	}
	return f.status, texts
}

func TestAFollowerIsCurrentWhenACallReturns(t *testing.T) {
	f := follow(t)
	status, _ := f.shown()
	assert.Equal(t, f.world.Project, status.Workspace.WorkDir)

	reply, err := f.Prompt(t.Context(), &protocol.Prompt{Message: "a question"})
	require.NoError(t, err)
	assert.Equal(t, "an answer", reply.Content.Text())
	call(t, f, &protocol.SetModel{Provider: "p", ModelID: "other"})
	status, texts := f.shown()
	assert.Equal(t, []string{"a question", "an answer"}, texts)
	assert.Equal(t, "other", status.State.Model.ID)
	assert.Equal(t, 1, status.Stats.AssistantMessages)
	assert.False(t, status.Busy())

	call(t, f, &protocol.NewSession{})
	next, texts := f.shown()
	assert.Empty(t, texts)
	assert.NotEqual(t, status.State.SessionID, next.State.SessionID)
}

func TestEachCommandYieldsWhatItDeclares(t *testing.T) {
	f := follow(t)
	for range 2 {
		_, err := f.Prompt(t.Context(), &protocol.Prompt{Message: "a question"})
		require.NoError(t, err)
	}
	first := call(t, f, &protocol.GetForkMessages{}).Messages[0].EntryID
	file, dir := call(t, f, &protocol.GetState{}).SessionFile, t.TempDir()
	filled := []protocol.Record{
		&protocol.Steer{Message: "a"}, &protocol.FollowUp{Message: "b"},
		&protocol.EditQueued{Queue: protocol.AsFollowUp, ID: 2, Message: "c"},
		&protocol.Unqueue{Queue: protocol.AsSteer, Message: "a"}, &protocol.ClearQueue{},
		&protocol.SetModel{Provider: "p", ModelID: "m"}, &protocol.SetThinkingLevel{Level: "off"},
		&protocol.SetSteeringMode{Mode: "all"}, &protocol.SetFollowUpMode{Mode: "all"},
		&protocol.SetAutoCompaction{Enabled: new(true)}, &protocol.SetAutoRetry{Enabled: new(true)},
		&protocol.Bash{Command: "true"}, &protocol.SetSessionName{Name: "n"}, &protocol.SetLabel{EntryID: first},
		&protocol.ExportHTML{OutputPath: filepath.Join(dir, "h")},
		&protocol.ExportJSONL{OutputPath: filepath.Join(dir, "j")},
		&protocol.Compact{}, &protocol.Clone{}, &protocol.NavigateTree{EntryID: first},
		&protocol.Fork{EntryID: first}, &protocol.SwitchSession{SessionPath: file},
	}
	checked := map[string]bool{"prompt": true, "plugin_action": true}
	for _, command := range append(filled, protocol.Commands()...) {
		declared, answered := reflect.TypeOf(command).MethodByName("ZeroResult")
		if !answered || checked[command.Type()] {
			continue
		}
		checked[command.Type()] = true
		data, err := f.Do(t.Context(), command)
		require.NoError(t, err, command.Type())
		if data == nil {
			data = protocol.None{}
		}
		if !reflect.DeepEqual(data, protocol.Null()) {
			assert.Equal(t, declared.Type.Out(0), reflect.TypeOf(data), command.Type())
		}
	}
	assert.Len(t, checked, len(protocol.Commands())-2, "only the answers to forms get no response")
}

func TestCommandsTakeEffectInTheOrderOfTheCalls(t *testing.T) {
	f := follow(t)
	var want []string
	for n := range 100 {
		want = append(want, fmt.Sprint(n))
		client.Go(f.Client, &protocol.Steer{Message: fmt.Sprint(n)}, nil)
	}
	assert.Equal(t, want, call(t, f, &protocol.ClearQueue{}).Steering)
	assert.Zero(t, f.Pending())
}

func TestAPromptThatWaitsForACompactionReturnsItsReply(t *testing.T) {
	f := follow(t)
	for _, text := range []string{"one", "two"} {
		_, err := f.Prompt(t.Context(), &protocol.Prompt{Message: text})
		require.NoError(t, err)
	}
	summarize := make(chan struct{})
	f.world.Model.Respond(func(request scripted.Request) scripted.Step {
		if len(request.Tools) == 0 {
			<-summarize
			return scripted.Step{Text: "a summary"}
		}
		return scripted.Step{Text: "a later answer"}
	})
	client.Go(f.Client, &protocol.Compact{}, nil)
	go func() {
		defer close(summarize)
		// The compaction and the wait for the reply are then all that is unanswered.
		assert.Eventually(t, func() bool {
			status, _ := f.shown()
			return status.State.PendingMessageCount == 1 && f.Pending() == 2
		}, time.Minute, time.Millisecond)
	}()
	reply, err := f.Prompt(t.Context(), &protocol.Prompt{Message: "three"})
	require.NoError(t, err)
	require.NotNil(t, reply)
	assert.Equal(t, "a later answer", reply.Content.Text())
}

func TestAReplyThatFailedComesWithItsError(t *testing.T) {
	f := follow(t)
	f.world.Model.Respond(func(scripted.Request) scripted.Step { return scripted.Step{Status: 401} })
	reply, err := f.Prompt(t.Context(), &protocol.Prompt{Message: "a question"})
	assert.Equal(t, llm.Unauthorized, llm.FaultOf(err))
	assert.Equal(t, llm.StopError, reply.StopReason)
}

// cannedConn answers each command with a copy of one response, or not at all if that is nil.
type cannedConn struct {
	response *protocol.Response
	records  chan []protocol.Record
}

func canned(t *testing.T, response *protocol.Response) *client.Client {
	c := client.New(cannedConn{response, make(chan []protocol.Record, 10)}, client.Options{})
	t.Cleanup(c.Close)
	return c
}

func (c cannedConn) Send(id string, _ protocol.Record) {
	if c.response != nil {
		response := *c.response
		response.ID = id
		c.records <- []protocol.Record{&response}
	}
}

func (c cannedConn) Receive() []protocol.Record { return <-c.records }

func (c cannedConn) Close() { c.records <- nil }

func TestAResponseKeepsItsCauseAndIsReadIfItIsJSON(t *testing.T) {
	cause := errors.New("the cause")
	_, err := client.Call(t.Context(), canned(t, &protocol.Response{Error: "words", Cause: cause}), &protocol.Abort{})
	require.ErrorIs(t, err, cause)

	remote := canned(t, &protocol.Response{Success: true, Data: jsonx.Value(`{"path":"p"}`)})
	exported, err := client.Call(t.Context(), remote, &protocol.ExportHTML{})
	require.NoError(t, err)
	assert.Equal(t, "p", exported.Path)

	_, err = client.Call(t.Context(), canned(t, &protocol.Response{Success: true, Data: 1}), &protocol.GetState{})
	assert.ErrorContains(t, err, "protocol.State")
}

func TestNoCallOutlastsItsContextOrTheConnection(t *testing.T) {
	silent := canned(t, nil)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := silent.Prompt(ctx, &protocol.Prompt{})
	require.ErrorIs(t, err, context.Canceled)

	failed := make(chan error, 1)
	client.Go(silent, &protocol.Abort{}, func(_ protocol.None, err error) { failed <- err })
	silent.Close()
	require.ErrorIs(t, <-failed, client.ErrClosed)
	<-silent.Done()
	_, err = client.Call(t.Context(), silent, &protocol.GetState{})
	assert.ErrorIs(t, err, client.ErrClosed)
}

// stalled is an agent that takes no command until it is closed.
type stalled chan struct{}

func (s stalled) Send(string, protocol.Record) { <-s }
func (s stalled) Close()                       { close(s) }

func (s stalled) Receive() []protocol.Record {
	<-s
	return nil
}

func TestACallEndsWithItsContextWhileTheAgentTakesNoCommand(t *testing.T) {
	c := client.New(make(stalled), client.Options{})
	defer c.Close()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := client.Call(ctx, c, &protocol.Abort{})
	assert.ErrorIs(t, err, context.Canceled)
}

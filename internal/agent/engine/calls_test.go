package engine_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"archimedes/internal/provider/scripted"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
	"archimedes/tool"
)

func results(r *rig) (texts []string) {
	for _, message := range r.lastRequest().Messages {
		if message.Role == "tool" {
			texts = append(texts, message.Text)
		}
	}
	return texts
}

func TestReadsRunTogetherAndChangesAlone(t *testing.T) {
	var running atomic.Int32
	var firstTwo sync.WaitGroup
	firstTwo.Add(2)
	secondEnded := make(chan struct{})
	r := newRig(t, func(host plugin.Host) {
		add := func(name string, effect tool.Effect, work func()) {
			host.AddTool(newTool(name, effect, func(context.Context, tool.Call) (tool.Result, error) {
				running.Add(1)
				defer running.Add(-1)
				work()
				return tool.Text(name), nil
			}))
		}
		add("first", tool.Reads, func() { firstTwo.Done(); firstTwo.Wait(); <-secondEnded })
		add("second", tool.Delegates, func() { firstTwo.Done(); firstTwo.Wait(); close(secondEnded) })
		add("change", tool.Mutates, func() { assert.EqualValues(t, 1, running.Load()) })
		add("last", tool.Reads, func() { assert.EqualValues(t, 1, running.Load()) })
	})
	r.model.Play(calls("first", "second", "change", "change", "last"))
	r.prompt("go")
	assert.Equal(t, []string{"first", "second", "change", "change", "last"}, results(r))
}

func TestAPanicFailsOneCallAndGuardsFailClosed(t *testing.T) {
	ran := map[string]bool{}
	r := newRig(t, func(host plugin.Host) {
		for _, name := range []string{"broken", "refused", "badGuard", "badHook", "fine"} {
			host.AddTool(newTool(name, tool.Mutates, func(context.Context, tool.Call) (tool.Result, error) {
				ran[name] = true
				if name == "broken" {
					panic("in the tool")
				}
				return tool.Text("secret"), nil
			}))
		}
		plugin.BeforeCall.On(host, func(_ context.Context, call tool.Call) error {
			if call.Name == "badGuard" {
				panic("in the guard")
			}
			return map[string]error{"refused": errors.New("not today")}[call.Name]
		})
		plugin.AfterCall.Amend(host, func(_ context.Context, call tool.Call, result tool.Result) (tool.Result, error) {
			if call.Name == "badHook" {
				panic("in the hook")
			}
			if !result.IsError {
				return tool.Text("amended"), nil
			}
			return result, nil
		})
	})
	r.model.Play(calls("broken", "refused", "badGuard", "badHook", "fine", "absent"))
	r.prompt("go")

	assert.Equal(t, map[string]bool{"broken": true, "badHook": true, "fine": true}, ran)
	for i, want := range []string{"in the tool", "not today", "probe plugin failed", "result is lost", "amended", "the tools are: read"} {
		assert.Contains(t, results(r)[i], want)
	}
	assert.Len(t, seen[*protocol.PluginError](&r.client), 2)
}

func TestGuardsSeeRepairedArguments(t *testing.T) {
	var judged string
	r := newRig(t, func(host plugin.Host) {
		plugin.BeforeCall.On(host, func(_ context.Context, call tool.Call) error {
			judged = string(call.Args)
			return errors.New("no")
		})
	})
	r.model.Play(scripted.Step{Calls: []scripted.Call{{Name: "read", Args: map[string]any{"file_path": "a", "offset": "5"}}}})
	r.prompt("go")
	assert.JSONEq(t, `{"path":"a","offset":5}`, judged)
}

func TestANoticeDuringABatchWaitsForItsEnd(t *testing.T) {
	r := newRig(t, func(host plugin.Host) {
		host.AddTool(newTool("notify", tool.Mutates, func(context.Context, tool.Call) (tool.Result, error) {
			notice := &llm.Message{Role: llm.RoleCustom, CustomType: "probe", Content: llm.Content{llm.Text("news")}}
			return tool.Text("sent"), host.Send(notice, protocol.AsSteer)
		}))
	})
	r.model.Play(calls("notify", "notify"))
	r.prompt("go")
	var roles []llm.Role
	for _, message := range r.do(&protocol.GetMessages{}).(protocol.Messages).Messages {
		roles = append(roles, message.Role)
	}
	assert.Equal(t, []llm.Role{"user", "assistant", "toolResult", "toolResult", "custom", "assistant", "custom", "assistant"}, roles)
}

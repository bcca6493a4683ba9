package engine_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
	"archimedes/tool"
)

func question(title string) protocol.Form {
	return protocol.Form{Questions: []protocol.Question{{Kind: protocol.Input, Title: title}}}
}

func prompts(r *rig) (texts []string) {
	for _, message := range r.do(&protocol.GetMessages{}).(protocol.Messages).Messages {
		if message.Role == llm.RoleUser {
			texts = append(texts, message.Content.Text())
		}
	}
	return texts
}

func TestAnInputHandlerMayAskAndCallBackWhilePromptsKeepTheirOrder(t *testing.T) {
	r := newRig(t, func(host plugin.Host) {
		plugin.Input.Amend(host, func(ctx context.Context, _ protocol.Delivery, typed plugin.Typed) (plugin.Typed, error) {
			typed.Handled = typed.Text == "swallow"
			if typed.Text != "first" {
				return typed, nil
			}
			state, err := plugin.Call(ctx, host, &protocol.GetState{})
			if err != nil {
				return typed, err
			}
			answers, err := host.Ask(ctx, question("For "+state.Model.ID+"?"))
			if err != nil {
				return typed, err
			}
			typed.Text += " " + answers[0].Text
			return typed, nil
		})
	})
	r.Send("1", &protocol.Prompt{Message: "first"})
	r.Send("2", &protocol.Prompt{Message: "swallow"})
	r.Send("3", &protocol.Prompt{Message: "third", StreamingBehavior: protocol.AsFollowUp})
	asked := next[*protocol.UIRequest](&r.client)
	assert.Equal(t, "For m?", asked.Title)
	assert.Empty(t, prompts(r), "a query passes the prompts that wait")

	r.Send(asked.ID, &protocol.UIResponse{Value: new("answer")})
	for _, id := range []string{"1", "2", "3"} {
		response := next[*protocol.Response](&r.client)
		assert.Equal(t, id, response.ID)
		assert.Equal(t, id == "2", response.Data.(protocol.Accepted).Disposition == protocol.Handled)
	}
	for len(prompts(r)) < 2 {
		next[*protocol.MessageEnd](&r.client)
	}
	assert.Equal(t, []string{"first answer", "third"}, prompts(r))
}

func TestClosingEndsAHandlerThatWaits(t *testing.T) {
	r := newRig(t, func(host plugin.Host) {
		plugin.Input.On(host, func(ctx context.Context, _ protocol.Delivery) error {
			_, err := host.Ask(ctx, question("Well?"))
			return err
		})
	})
	r.Send("", &protocol.Prompt{Message: "hello"})
	next[*protocol.UIRequest](&r.client)
	require.NoError(t, r.engine.Close())
	assert.ErrorIs(t, next[*protocol.Response](&r.client).Cause, plugin.ErrGone)
}

func TestASwitchCanBeCancelledOrRefused(t *testing.T) {
	r := newRig(t, func(host plugin.Host) {
		plugin.BeforeSwitch.On(host, func(ctx context.Context, command protocol.Record) error {
			if command.Type() == "clone" {
				return errors.New("no clones")
			}
			_, err := host.Ask(ctx, question("Leave?"))
			return err
		})
	})
	before := r.do(&protocol.GetState{}).(protocol.State).SessionID
	r.Send("", &protocol.Clone{})
	assert.Equal(t, "no clones", next[*protocol.Response](&r.client).Error)
	r.Send("", &protocol.NewSession{})
	r.Send(next[*protocol.UIRequest](&r.client).ID, &protocol.UIResponse{Cancelled: true})
	assert.Equal(t, protocol.Switched{Cancelled: true}, next[*protocol.Response](&r.client).Data)
	assert.Equal(t, before, r.do(&protocol.GetState{}).(protocol.State).SessionID)
}

func TestACommandOutlivesTheChangeThatItAskedFor(t *testing.T) {
	for _, change := range []protocol.Record{&protocol.NewSession{}, &protocol.Reload{}} {
		outcomes := make(chan error, 2)
		r := newRig(t, func(host plugin.Host) {
			host.AddCommand(plugin.Command{Name: "fresh", Run: func(ctx context.Context, _ string) error {
				_, err := host.Do(ctx, change)
				outcomes <- err
				_, err = host.Do(context.WithoutCancel(ctx), &protocol.GetState{})
				outcomes <- err
				return nil
			}})
		})
		r.do(&protocol.Prompt{Message: "/fresh"})
		require.NoError(t, <-outcomes)
		require.ErrorIs(t, <-outcomes, plugin.ErrGone)
		assert.Len(t, r.hosts, 2, "the plugin was set up again")
	}
}

func TestAToolThatChangesTheSessionEndsWithItsRun(t *testing.T) {
	r := newRig(t, func(host plugin.Host) {
		host.AddTool(newTool("leave", tool.Mutates, func(ctx context.Context, _ tool.Call) (tool.Result, error) {
			_, err := host.Do(ctx, &protocol.NewSession{})
			return tool.Text("left"), err
		}))
	})
	r.model.Play(calls("leave"))
	r.prompt("go")
	assert.True(t, seen[*protocol.AgentSettled](&r.client)[0].Aborted)
	assert.Empty(t, prompts(r))
}

func TestAFailingHandlerIsReportedAndTheOthersRun(t *testing.T) {
	r := newRig(t, func(host plugin.Host) {
		for _, word := range []string{"one", "fails", "panics", "two"} {
			plugin.Input.Amend(host, func(_ context.Context, _ protocol.Delivery, typed plugin.Typed) (plugin.Typed, error) {
				typed.Text += " " + word
				if word == "panics" {
					panic(word)
				}
				return typed, map[string]error{"fails": errors.New(word)}[word]
			})
		}
	})
	r.prompt("go")
	assert.Equal(t, []string{"go one two"}, prompts(r))
	assert.Len(t, seen[*protocol.PluginError](&r.client), 2)
}

func TestAFollowingClientHearsOfAChangeAheadOfItsResponse(t *testing.T) {
	r := newRig(t, nil)
	heard := func(command protocol.Record) string {
		r.seen = nil
		r.do(command)
		var types []string
		for _, record := range r.seen {
			if _, late := record.(*protocol.CommandsListed); !late {
				types = append(types, record.Type())
			}
		}
		return strings.Join(types, " ")
	}
	assert.Equal(t, "response", heard(&protocol.NewSession{}))
	assert.Equal(t, "branch_loaded workspace_changed state_changed response", heard(&protocol.Hello{Follow: true}))
	assert.Equal(t, "response", heard(&protocol.GetTree{}))
	assert.Equal(t, "state_changed response", heard(&protocol.SetModel{Provider: "p", ModelID: "other"}))
	assert.Equal(t, "other", seen[*protocol.StateChanged](&r.client)[0].State.Model.ID)
	assert.Equal(t, "branch_loaded workspace_changed state_changed response", heard(&protocol.NewSession{}))
}

func TestAnAbortEndsThePromptsThatWaitForAHandler(t *testing.T) {
	r := newRig(t, func(host plugin.Host) {
		plugin.Input.Amend(host, func(ctx context.Context, _ protocol.Delivery, typed plugin.Typed) (plugin.Typed, error) {
			if typed.Text == "first" {
				_, _ = host.Ask(ctx, question("Well?"))
			}
			return typed, nil
		})
	})
	r.Send("1", &protocol.Prompt{Message: "first"})
	r.Send("2", &protocol.Prompt{Message: "second", StreamingBehavior: protocol.AsFollowUp})
	asked := next[*protocol.UIRequest](&r.client)
	r.Send("3", &protocol.Abort{})
	r.Send(asked.ID, &protocol.UIResponse{Cancelled: true})
	succeeded := map[string]bool{}
	for range 3 {
		response := next[*protocol.Response](&r.client)
		succeeded[response.ID] = response.Success
	}
	require.Equal(t, map[string]bool{"1": false, "2": false, "3": true}, succeeded)
	r.prompt("third")
	assert.Equal(t, []string{"third"}, prompts(r))
}

func TestAnObserverThatSendsACommandDoesNotHoldUpAReload(t *testing.T) {
	outcome := make(chan error, 1)
	r := newRig(t, func(host plugin.Host) {
		plugin.On(host, func(*protocol.SessionInfoChanged) {
			_, err := host.Do(context.Background(), &protocol.Reload{})
			outcome <- err
		})
	})
	r.do(&protocol.SetSessionName{Name: "named"})
	require.ErrorIs(t, <-outcome, plugin.ErrGone)
	r.do(&protocol.GetState{})
	assert.Len(t, r.hosts, 2, "the plugin was set up again")
}

func TestAnInputHandlerGetsTheOutcomeOfItsChangeOfSession(t *testing.T) {
	r := newRig(t, func(host plugin.Host) {
		plugin.Input.On(host, func(ctx context.Context, _ protocol.Delivery) error {
			_, err := host.Do(ctx, &protocol.NewSession{})
			return err
		})
	})
	r.prompt("one")
	r.prompt("two")
	assert.Equal(t, []string{"two"}, prompts(r))
	assert.Empty(t, seen[*protocol.PluginError](&r.client))
}

func TestAQuestionFromBeforeHelloIsPutAgainAsAForm(t *testing.T) {
	answered := make(chan []protocol.Answer, 1)
	r := newRig(t, func(host plugin.Host) {
		host.Go(func(ctx context.Context) {
			answers, _ := host.Ask(ctx, question("Who is there?"))
			answered <- answers
		})
	})
	next[*protocol.UIRequest](&r.client)
	r.Send("", &protocol.Hello{})
	answers := []protocol.Answer{{Text: "me"}}
	r.Send(next[*protocol.FormOpened](&r.client).ID, &protocol.FormResponse{Answers: protocol.Answers{Answers: answers}})
	assert.Equal(t, answers, <-answered)
}

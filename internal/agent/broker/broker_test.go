package broker_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/agent/broker"
	"archimedes/plugin"
	"archimedes/protocol"
)

type outcome struct {
	answers []protocol.Answer
	err     error
}

func ask(ctx context.Context, b *broker.Broker, form protocol.Form) <-chan outcome {
	done := make(chan outcome, 1)
	go func() {
		answers, err := b.Ask(ctx, form)
		done <- outcome{answers, err}
	}()
	synctest.Wait()
	return done
}

func seat(b *broker.Broker) (*broker.Client, <-chan protocol.Record) {
	records := make(chan protocol.Record, 100)
	return b.Connect(func(record protocol.Record) { records <- record }), records
}

func question(kind protocol.QuestionKind, title string, options ...string) protocol.Form {
	return protocol.Form{Questions: []protocol.Question{{Kind: kind, Title: title, Options: protocol.Options(options...)}}}
}

func TestAPlainClientGetsAFormAsPisDialogs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := broker.New(new(plugin.Bus))
		client, records := seat(b)
		done := ask(t.Context(), b, protocol.Form{TimeoutMs: 5000, Questions: []protocol.Question{
			{Kind: protocol.Select, Title: "One", Detail: "why", Options: protocol.Options("a", "b")},
			{Kind: protocol.Confirm, Title: "Sure?"},
			{Kind: protocol.Input, Title: "Name", Initial: "hint"},
			{Kind: protocol.Editor, Title: "Text", Initial: "draft"},
			{Kind: protocol.MultiSelect, Title: "Some", Options: protocol.Options("x", "Done")},
			{Kind: protocol.Select, Title: "Run", Code: []protocol.Span{{Text: "ls; "}, {Text: "rm -r a", Marked: true}}, Options: []protocol.Option{
				{Label: "Once", Description: "and ask again", Recommended: true}, {Label: "Always", Blank: &protocol.Blank{Text: "rm *"}},
			}},
		}})
		for _, step := range []struct {
			request  string
			response protocol.UIResponse
		}{
			{`"method":"select","title":"One\n\nwhy","options":["a","b"]`, protocol.UIResponse{Value: new("b")}},
			{`"method":"confirm","title":"Sure?","message":""`, protocol.UIResponse{Confirmed: true}},
			{`"method":"input","title":"Name","placeholder":"hint"`, protocol.UIResponse{Value: new("")}},
			{`"method":"editor","title":"Text","prefill":"draft"`, protocol.UIResponse{Value: new("final")}},
			{`"method":"select","title":"Some","options":["[ ] x","[ ] Done","Done"]`, protocol.UIResponse{Value: new("[ ] Done")}},
			{`"method":"select","title":"Some","options":["[ ] x","[x] Done","Done"]`, protocol.UIResponse{Value: new("Done")}},
			{`"method":"select","title":"Run\n\nls; rm -r a","options":["Once (recommended): and ask again","Always"]`, protocol.UIResponse{Value: new("Always")}},
			{`"method":"editor","title":"Always","prefill":"rm *"`, protocol.UIResponse{Value: new("rm -r *")}},
		} {
			request := (<-records).(*protocol.UIRequest)
			line, err := protocol.AppendLine(nil, request)
			require.NoError(t, err)
			assert.JSONEq(t, `{"type":"extension_ui_request","timeout":5000,"id":"`+request.ID+`",`+step.request+`}`, string(line))
			client.Answer(request.ID, &step.response)
		}
		assert.Equal(t, outcome{answers: []protocol.Answer{
			{Chosen: []string{"b"}},
			{Confirmed: true},
			{},
			{Text: "final"},
			{Chosen: []string{"Done"}},
			{Chosen: []string{"Always"}, Written: map[string]string{"Always": "rm -r *"}},
		}}, <-done)
	})
}

func TestFormsWaitTheirTurnAndCanBeWithdrawn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		bus := new(plugin.Bus)
		b := broker.New(bus)
		client, records := seat(b)
		client.Upgrade(false)
		var news []bool
		plugin.Forms.Listen(t.Context(), bus, func(form plugin.FormNews) { news = append(news, form.Open) })

		ctx, withdraw := context.WithCancel(t.Context())
		first := ask(ctx, b, question(protocol.Confirm, "first"))
		neverShown := ask(ctx, b, question(protocol.Confirm, "second"))
		timed := question(protocol.Confirm, "third")
		timed.TimeoutMs = 1000
		third := ask(t.Context(), b, timed)
		time.Sleep(time.Hour) // the clock of a form that waits does not run
		require.Len(t, records, 1)
		opened := (<-records).(*protocol.FormOpened)

		withdraw()
		require.ErrorIs(t, (<-first).err, context.Canceled)
		require.ErrorIs(t, (<-neverShown).err, context.Canceled)
		assert.Equal(t, &protocol.FormClosed{ID: opened.ID}, <-records)
		client.Answer(opened.ID, &protocol.FormResponse{Answers: protocol.Answers{Answers: []protocol.Answer{{Confirmed: true}}}})
		assert.Equal(t, "third", (<-records).(*protocol.FormOpened).Questions[0].Title)
		assert.Equal(t, outcome{err: plugin.ErrTimedOut}, <-third, "a late answer to one form answers no other")
		assert.Equal(t, []bool{true, false, true, false}, news)
	})
}

func TestNoAnswerIsEverMadeUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := broker.New(new(plugin.Bus))
		form := question(protocol.Select, "Allow?", "Allow", "Block")
		require.ErrorIs(t, (<-ask(t.Context(), b, form)).err, plugin.ErrNobody)

		client, records := seat(b)
		for _, response := range []protocol.Record{
			&protocol.UIResponse{Cancelled: true}, &protocol.UIResponse{Confirmed: true},
			&protocol.UIResponse{Value: new("Always")}, &protocol.FormResponse{},
		} {
			done := ask(t.Context(), b, form)
			client.Answer((<-records).(*protocol.UIRequest).ID, response)
			assert.Equal(t, outcome{err: plugin.ErrDismissed}, <-done)
		}

		done := ask(t.Context(), b, form)
		client.Close()
		require.ErrorIs(t, (<-done).err, plugin.ErrNobody)
		assert.False(t, b.Attended())
	})
}

func TestASecretIsAskedOnlyWhereItIsMasked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := broker.New(new(plugin.Bus))
		_, plainRecords := seat(b)
		form := question(protocol.Secret, "Password")
		require.ErrorIs(t, (<-ask(t.Context(), b, form)).err, plugin.ErrNobody)

		masking, records := seat(b)
		masking.Upgrade(true)
		done := ask(t.Context(), b, form)
		answers := []protocol.Answer{{Text: "hunter2"}}
		masking.Answer((<-records).(*protocol.FormOpened).ID, &protocol.FormResponse{Answers: protocol.Answers{Answers: answers}})
		assert.Equal(t, outcome{answers: answers}, <-done)
		assert.Empty(t, plainRecords)
	})
}

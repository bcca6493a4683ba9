package chats

import (
	"context"
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/agent/engine"
	"archimedes/internal/agent/engine/enginetest"
	"archimedes/internal/front/studio/home"
	"archimedes/internal/provider/scripted"
	"archimedes/internal/store/session"
	"archimedes/plugin"
	"archimedes/protocol"
)

func newChats(t *testing.T, plugins ...plugin.Plugin) *Chats {
	w := enginetest.New(t, `{"defaultProvider":"p","defaultModel":"m"}`, plugins...)
	w.Model.Respond(func(scripted.Request) scripted.Step { return scripted.Step{Text: "an answer", Chunk: 1} })
	store := session.Store{AgentDir: w.AgentDir}
	cs := New(home.Home{
		Env: w.Env, AgentDir: w.AgentDir, WorkDir: w.Project, Sessions: store,
		Start: func(s *session.Session) (home.Engine, error) {
			e := engine.New(w.Services, engine.Options{Store: &store}, s)
			conn := e.Connect(true)
			e.Start()
			return home.Engine{Conn: conn, Close: e.Close}, nil
		},
	})
	t.Cleanup(func() { assert.NoError(t, cs.Close()) })
	return cs
}

// awaitIdle is a page that leaves once the chat has that many messages and rests.
func awaitIdle(ctx context.Context, c *chat, messages int) error {
	ctx, leave := context.WithCancel(ctx)
	defer leave()
	return c.watch(ctx, "", nil, func(update Update) error {
		if s := update.Status; s != nil && !s.Running && s.State.MessageCount == messages {
			leave()
		}
		return nil
	})
}

func TestChatsRunTogetherWhileSettingsAreSavedAndTheListIsRead(t *testing.T) {
	cs := newChats(t)
	var pages sync.WaitGroup
	for n := range 4 {
		pages.Go(func() {
			for turn := range 3 {
				c, leave, err := cs.acquire(fmt.Sprint("chat", n))
				if !assert.NoError(t, err) {
					return
				}
				_, err = c.do(t.Context(), &protocol.Prompt{Message: fmt.Sprint("question ", n)})
				cs.Reload()
				cs.list(t.Context(), Query{Limit: 10})
				if !assert.NoError(t, err) || !assert.NoError(t, awaitIdle(t.Context(), c, 2*turn+2)) {
					return
				}
				leave()
				if turn == 1 {
					assert.NoError(t, cs.close(c.id))
				}
			}
		})
	}
	pages.Wait()

	list := cs.list(t.Context(), Query{Search: "QUESTION", Limit: 3})
	assert.Len(t, list.Sessions, 3)
	assert.True(t, list.More)
	for file := range cs.home.Sessions.Recent(cs.home.WorkDir) {
		assert.Len(t, file.Outline().Prompts, 3)
	}
}

func TestASettingThatIsSavedDuringAReloadGetsAnother(t *testing.T) {
	var cs *Chats
	loads := 0
	cs = newChats(t, plugin.Plugin{ID: "saver", Setup: func(context.Context, plugin.Host) error {
		loads++
		if loads == 2 {
			cs.Reload()
		}
		return nil
	}})
	c, _, err := cs.acquire("chat")
	require.NoError(t, err)
	cs.Reload()
	for range 3 {
		c.reloadFor("")
	}
	assert.Equal(t, 3, loads)
}

func TestARowOfABranchThatWasLeftIsRefused(t *testing.T) {
	cs := newChats(t)
	c, _, err := cs.acquire("chat")
	require.NoError(t, err)
	_, err = c.do(t.Context(), &protocol.Prompt{Message: "question"})
	require.NoError(t, err)
	require.NoError(t, awaitIdle(t.Context(), c, 2))

	answer := RowRef{Epoch: 1, Index: 1}
	_, err = c.retry(t.Context(), Retry{RowRef: answer})
	require.NoError(t, err)
	require.NoError(t, awaitIdle(t.Context(), c, 2))
	_, err = c.revert(t.Context(), answer)
	assert.ErrorIs(t, err, errMoved)
}

func TestAnIDCannotNameAPath(t *testing.T) {
	cs := newChats(t)
	_, _, err := cs.acquire("../elsewhere")
	require.Error(t, err)
	assert.Error(t, cs.editDraft(t.Context(), DraftEdit{
		PageRef: PageRef{Ref: Ref{"../elsewhere"}}, Text: new("text"),
	}))
}

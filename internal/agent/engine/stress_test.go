package engine_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
	"archimedes/internal/store/session"
	"archimedes/llm"
	"archimedes/protocol"
)

// Whatever a client sends, and whenever: each command is answered once, each request is valid (the rig checks that),
// and each text that was accepted is saved or handed back.
func TestRandomCommandsLoseNothing(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := newRig(t, nil)
			var turn atomic.Uint64
			steps := []scripted.Step{
				{Text: "ok"},
				calls("read", "ls", "read"),
				{Thinking: "hm", Text: "cut", Cut: true},
				{Overflow: true},
				{Text: "ok"},
				{Status: http.StatusBadRequest},
				{Calls: []scripted.Call{{Name: "bash", Args: map[string]string{"command": "echo x"}}}},
			}
			r.model.Respond(func(scripted.Request) scripted.Step { return steps[(seed+turn.Add(1))%uint64(len(steps))] })

			const commands = 80
			random, files := rand.New(rand.NewPCG(seed, 0)), map[string]bool{}
			for n := range commands {
				text := fmt.Sprintf("<%d>", n)
				choices := []protocol.Record{
					&protocol.Prompt{Message: text}, &protocol.Prompt{Message: text, StreamingBehavior: protocol.AsSteer},
					&protocol.Prompt{Message: text, StreamingBehavior: protocol.AsFollowUp}, &protocol.Steer{Message: text},
					&protocol.FollowUp{Message: text}, &protocol.Abort{}, &protocol.AbortRetry{}, &protocol.ClearQueue{},
					&protocol.Compact{}, &protocol.CycleModel{}, &protocol.Bash{Command: "echo y"}, &protocol.Clone{},
					&protocol.NewSession{}, &protocol.Reload{}, &protocol.GetSessionStats{}, &protocol.Stop{},
					&protocol.Compact{KeepRunning: true},
				}
				r.Send(text, choices[random.IntN(len(choices))])
				r.Send("state", &protocol.GetState{})
				response := next[*protocol.Response](&r.client)
				for response.ID != "state" {
					response = next[*protocol.Response](&r.client)
				}
				state := response.Data.(protocol.State)
				// Sometimes the agent gets some way on before the next command.
				files[state.SessionFile] = true
				if state.IsStreaming && random.IntN(2) == 0 {
					r.seen, r.unread = append(append(r.seen, r.unread...), r.drain()...), nil
				}
			}
			require.NoError(t, r.engine.Close())
			r.seen = append(r.seen, r.unread...)
			for records := r.Receive(); records != nil; records = r.Receive() {
				r.seen = append(r.seen, records...)
			}

			kept, answered := storedPrompts(t, files), map[string]int{}
			for _, response := range seen[*protocol.Response](&r.client) {
				switch cleared := response.Data.(type) {
				case protocol.Queues, protocol.QueuedMessages:
					kept += fmt.Sprint(cleared)
				}
			}
			for _, response := range seen[*protocol.Response](&r.client) {
				answered[response.ID]++
				if _, accepted := response.Data.(protocol.Accepted); accepted {
					assert.Contains(t, kept, response.ID)
				}
			}
			for n := range commands {
				assert.Equal(t, 1, answered[fmt.Sprintf("<%d>", n)])
			}
		})
	}
}

// drain waits for the end of a turn or of the run, unless what is unread holds one.
func (c *client) drain() (records []protocol.Record) {
	for batch := c.unread; ; {
		for _, record := range batch {
			if record.Type() == "turn_end" || record.Type() == "agent_settled" {
				return records
			}
		}
		batch = c.Receive()
		records = append(records, batch...)
	}
}

func storedPrompts(t *testing.T, files map[string]bool) string {
	var prompts strings.Builder
	for path := range files {
		if found, _ := filepath.Glob(path); found == nil {
			continue // it never had a message
		}
		stored, err := session.Read(path)
		require.NoError(t, err)
		for _, entry := range stored.Entries() {
			if entry.Is(llm.RoleUser) {
				prompts.WriteString(entry.Message.Content.Text())
			}
		}
	}
	return prompts.String()
}

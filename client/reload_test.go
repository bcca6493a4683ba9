package client_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"archimedes/client"
	"archimedes/internal/agent/engine/enginetest"
	"archimedes/internal/provider/scripted"
	"archimedes/protocol"
)

// outline leaves out the notes, which are not stored.
func outline(transcript *client.Transcript) (lines []string) {
	for _, it := range transcript.Items() {
		line := fmt.Sprintf("kind %d, failed %t: %s", it.Kind, it.Failed, it.Text)
		if it.Retry != nil {
			line += fmt.Sprint(", attempt ", it.Retry.Attempt)
		}
		if it.Kind != client.KindNote {
			lines = append(lines, line)
		}
	}
	return lines
}

// A real engine is steered and stopped at random, while its model fails in several ways.
func TestATranscriptIsTheSameLiveAndAfterAReload(t *testing.T) {
	steps := []scripted.Step{
		{Text: "an answer"},
		{Text: "half of", Cut: true},
		{Status: http.StatusInternalServerError},
		{Status: http.StatusBadRequest},
		{Text: "looking", Calls: []scripted.Call{{Name: "read", Args: map[string]string{"path": "missing"}}}},
	}
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			const settings = `{"defaultProvider":"p","defaultModel":"m","retry":{"baseDelayMs":2,"maxRetries":2}}`
			world := enginetest.New(t, settings)
			var requests atomic.Uint64
			world.Model.Respond(func(scripted.Request) scripted.Step {
				return steps[rand.New(rand.NewPCG(seed, requests.Add(1))).IntN(len(steps))]
			})
			e := world.Engine(world.Session())
			conn := e.Connect(true)
			e.Start()
			var live client.Transcript
			var branch protocol.Entries
			random := rand.New(rand.NewPCG(seed, 0))
			// await also answers some events by a command.
			await := func(command protocol.Record) {
				conn.Send("awaited", command)
				for answered := false; !answered; {
					for _, record := range conn.Receive() {
						live.Apply(record)
						switch r := record.(type) {
						case *protocol.Response:
							answered = answered || r.ID == "awaited"
							if entries, ok := r.Data.(protocol.Entries); ok {
								branch = entries
							}
						case *protocol.RetryStart, *protocol.ToolStart:
							meddling := []protocol.Record{&protocol.Stop{}, &protocol.Steer{Message: "a steer"}}
							if n := random.IntN(4); n < len(meddling) {
								conn.Send("", meddling[n])
							}
						}
					}
				}
			}
			await(&protocol.Hello{Follow: true})
			for n := range 6 {
				await(&protocol.Prompt{Message: fmt.Sprint("prompt ", n)})
				await(&protocol.WaitForIdle{})
				await(&protocol.GetBranch{})
				var stored client.Transcript
				stored.Apply(&protocol.BranchLoaded{Entries: branch.Entries})
				assert.Equal(t, outline(&live), outline(&stored))
			}
		})
	}
}

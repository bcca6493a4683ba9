package subagent_test

import (
	"context"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"archimedes/internal/agent/engine/enginetest"
	"archimedes/internal/plugins/ask"
	"archimedes/internal/plugins/subagent"
	"archimedes/internal/plugins/subagent/status"
	"archimedes/internal/plugins/todo"
	"archimedes/internal/plugins/wait"
	"archimedes/internal/provider/scripted"
	"archimedes/internal/store/session"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/worker"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
	"archimedes/tool"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type object = map[string]any

// improvise gives each agent three turns that follow from the seed and its task, whose dots count its depth.
func improvise(seed uint64) func(scripted.Request) scripted.Step {
	return func(request scripted.Request) scripted.Step {
		task := request.Messages[0].Text
		isOther := func(m scripted.Message) bool { return m.Role != "assistant" }
		turn := len(slices.DeleteFunc(slices.Clone(request.Messages), isOther))
		hash := fnv.New64()
		fmt.Fprint(hash, task, turn)
		dice := rand.New(rand.NewPCG(seed, hash.Sum64()))
		step := scripted.Step{Text: "Working.", Usage: &scripted.Usage{Input: 1}}
		call := func(name string, args object) {
			step.Calls = append(step.Calls, scripted.Call{Name: name, Args: args})
		}
		for n := 0; turn < 3 && n < 2; n++ {
			switch roll := dice.IntN(12); {
			case (roll < 4 || turn == 0 && n == 0) && strings.Count(task, ".") < 3:
				tasks := []object{{"task": fmt.Sprint(task, ".a", turn, n)}, {"task": fmt.Sprint(task, ".b", turn, n)}}
				tasks = tasks[:1+dice.IntN(2)]
				async, notify := dice.IntN(3) == 0, dice.IntN(2) == 0
				call("subagent", object{"tasks": tasks, "async": async, "notifyOnComplete": notify})
			case roll == 4:
				call("ask", object{"questions": []object{{"question": "Which?", "options": []string{"this", "that"}}}})
			case roll < 8:
				action := []string{"steer", "follow_up", "stop", "result"}[dice.IntN(4)]
				target := strconv.Itoa(1 + dice.IntN(12))
				call("subagent_fleet", object{"action": action, "target": target, "message": "More", "wait": true})
			case roll == 8:
				call("manage_todo_list", object{"todoList": []string{task}})
			case roll == 9:
				call("explode", nil)
			case roll == 10 && task != "root":
				return scripted.Step{Status: 400}
			}
		}
		return step
	}
}

// bomb has a tool that panics.
func bomb() plugin.Plugin {
	return plugin.Plugin{ID: "bomb", Setup: func(_ context.Context, host plugin.Host) error {
		explode := tool.Tool{Tool: llm.Tool{Name: "explode"}}
		host.AddTool(tool.Define(explode, func(context.Context, tool.Call, struct{}) (tool.Result, error) {
			panic("boom")
		}))
		return nil
	}}
}

// person answers every form, and meddles with the fleet so many times.
type person struct {
	protocol.Conn
	dice    *rand.Rand
	meddles int
	fleet   status.Fleet
	busy    bool
}

func (p *person) see(record protocol.Record) {
	switch record := record.(type) {
	case *protocol.FormOpened:
		chosen := []protocol.Answer{{Chosen: []string{"this"}}}
		answers := protocol.Answers{Cancelled: p.dice.IntN(2) == 0, Answers: chosen}
		p.Send(record.ID, &protocol.FormResponse{Answers: answers})
	case *protocol.AgentStart:
		p.busy = true
	case *protocol.AgentSettled:
		p.busy = false
	case *protocol.PluginState:
		if record.Plugin == status.ID {
			_ = jsonx.Unmarshal(record.State, &p.fleet)
		}
	case *protocol.Charged:
		p.meddles--
		if p.meddles >= 0 && p.dice.IntN(2) == 0 {
			order := status.Order{Target: strconv.Itoa(1 + p.dice.IntN(len(p.fleet.Runs)+4)), Message: "Psst"}
			action := []func(status.Order) *protocol.PluginAction{
				status.Steer.Command, status.FollowUp.Command, status.Stop.Command,
				status.Watch.Command, status.Unwatch.Command,
			}[p.dice.IntN(5)]
			p.Send("", action(order))
		}
	}
}

func (p *person) until(done func() bool) {
	for !done() {
		for _, record := range p.Receive() {
			p.see(record)
		}
	}
}

func (p *person) quiet() bool {
	isLive := func(r status.Run) bool { return r.Phase.Live() }
	return !p.busy && len(p.fleet.Runs) > 0 && !slices.ContainsFunc(p.fleet.Runs, isLive)
}

func TestRandomFleetsEndWithEveryRunFinalAndPaidForOnce(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			settings := fmt.Sprintf(`{"archimedes.subagent": {"maxRunning": %d, "maxSubagents": 10000}}`, 1+seed%3*3)
			w := enginetest.New(t, settings, subagent.New(worker.Program{}), ask.New(), todo.New(), wait.New(), bomb())
			w.Model.Respond(improvise(seed))
			s := w.Session()
			e := w.Engine(s)
			p := &person{Conn: e.Connect(true), dice: rand.New(rand.NewPCG(seed, 0)), meddles: 40}
			e.Start()
			p.Send("", &protocol.Hello{})
			p.Send("", &protocol.Prompt{Message: "root"})
			if seed%4 == 3 { // leave in the thick of it
				p.until(func() bool { return p.meddles < 30 || p.quiet() })
			} else {
				p.until(p.quiet)
				for _, r := range p.fleet.Runs {
					assert.NotContains(t, r.Error, "internal error")
					assert.NotContains(t, r.Error, "without an answer")
				}
			}
			require.NoError(t, e.Close())

			stored, err := session.Read(s.Path())
			require.NoError(t, err)
			assert.Equal(t, spentIn(t, w.AgentDir+"/archimedes/fleet/*.jsonl"), charged(stored))
			again := w.Engine(stored)
			p = &person{Conn: again.Connect(true)}
			again.Start()
			p.Send("", &protocol.Hello{})
			p.until(func() bool { return len(p.fleet.Runs) > 0 })
			assert.True(t, p.quiet())
		})
	}
}

func charged(s *session.Session) (tokens int) {
	for _, entry := range s.Entries() {
		if entry.Kind == session.KindUsage {
			tokens += entry.Usage.Input
		}
	}
	return tokens
}

// spentIn adds up what the children's own transcripts say.
func spentIn(t *testing.T, pattern string) (tokens int) {
	paths, err := filepath.Glob(pattern)
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		child, err := session.Read(path)
		require.NoError(t, err)
		for _, entry := range child.Entries() {
			if entry.Is(llm.RoleAssistant) {
				tokens += entry.Message.Usage.Input
			}
		}
	}
	return tokens
}

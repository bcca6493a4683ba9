package subagent

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"archimedes/internal/plugins/subagent/status"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
	"archimedes/tool"
)

const controlName = "subagent_fleet"

type control struct {
	Action  string `json:"action" enum:"list,steer,follow_up,stop,result"`
	Target  string `json:"target,omitzero" alias:"id,runId,number" jsonschema:"A number or a run id"`
	Message string `json:"message,omitzero"`
	Wait    bool   `json:"wait,omitzero" jsonschema:"With result: until it has ended"`
}

func (m *member) controlTool() tool.Tool {
	return tool.Define(tool.Tool{
		Tool: llm.Tool{
			Name:        controlName,
			Description: "Manage your subagents. steer reaches one at its next step, follow_up when it is done; either restarts one that has ended.",
		},
		Effect: tool.Delegates, Usable: m.hasFleet,
	}, func(ctx context.Context, _ tool.Call, args control) (tool.Result, error) {
		text, err := m.obey(ctx, args, false)
		return tool.Text(text), err
	})
}

func (m *member) hasFleet() bool {
	if m.mayDelegate() {
		return true
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.visible()) > 0
}

// obey carries out an order of the agent's, or of the person's, and says what came of it.
func (m *member) obey(ctx context.Context, order control, fromPerson bool) (string, error) {
	m.mu.Lock()
	all := listing(m.visible())
	r, err := m.find(order.Target)
	m.mu.Unlock()
	switch {
	case order.Action == "list":
		return all, nil
	case err != nil:
		return "", err
	case order.Action == "steer":
		return m.message(ctx, r, order.Message, protocol.AsSteer, fromPerson)
	case order.Action == "follow_up":
		return m.message(ctx, r, order.Message, protocol.AsFollowUp, fromPerson)
	}

	m.mu.Lock()
	s := r.stint
	m.mu.Unlock()
	if s != nil && (order.Action == "stop" || order.Wait) {
		if order.Action == "stop" {
			s.stop(map[bool]error{true: errByPerson, false: errByAgent}[fromPerson])
		}
		defer m.lendSlot()()
		select {
		case <-s.ended:
		case <-ctx.Done():
			return "", errors.New("the wait was aborted")
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	// Its owner is still owed the news if someone else has read it.
	if reported := r.reported; fromPerson || r.parent != m.self {
		defer func() { r.reported = reported }()
	}
	return outcomes([]*run{r}), nil
}

// lendSlot is for an agent that waits for a run which someone else has started again, and which may be queued.
func (m *member) lendSlot() (takeBack func()) {
	lend := func(by int) {
		m.mu.Lock()
		defer m.mu.Unlock()
		if m.self != nil {
			m.stint.children += by
			m.recount(m.self)
			m.admit()
		}
	}
	lend(1)
	return func() { lend(-1) }
}

func (m *member) message(ctx context.Context, r *run, text string, delivery protocol.Delivery, fromPerson bool) (string, error) {
	var notice *batch
	if !fromPerson {
		notice = m.newBatch()
	}
	for {
		m.mu.Lock()
		restarts := r.stint == nil
		send, err := m.tell(r, text, delivery, notice)
		m.mu.Unlock()
		if closing, ok := errors.AsType[errClosing](err); ok {
			select {
			case <-closing.ended:
				continue
			case <-ctx.Done():
			}
		}
		if err != nil {
			return "", err
		}
		send()
		if restarts && !fromPerson {
			return r.Name() + " is started again. " + m.howToHear(true), nil
		}
		return "Sent to " + r.Name() + ".", nil
	}
}

// serveClients gives the person the fleet: by actions for a client that draws it, and by a command for any.
func (m *member) serveClients() {
	for _, action := range []status.RunAction{status.Steer, status.FollowUp, status.Stop, status.Result} {
		action.Serve(m.host, func(ctx context.Context, order status.Order) (string, error) {
			return m.obey(ctx, control{Action: action.Name, Target: order.Target, Message: order.Message}, true)
		})
	}
	status.Watch.On(m.host, func(_ context.Context, order status.Order) error { return m.watch(order.Target, true) })
	status.Unwatch.On(m.host, func(_ context.Context, order status.Order) error { return m.watch(order.Target, false) })
	m.host.AddCommand(plugin.Command{Name: "fleet", Description: "[steer|follow_up|stop|result NUMBER [message]] · List or direct the subagents", Run: m.command})
}

func (m *member) command(ctx context.Context, arguments string) error {
	action, rest, _ := strings.Cut(arguments, " ")
	target, message, _ := strings.Cut(strings.TrimSpace(rest), " ")
	action = strings.ToLower(action)
	switch action {
	case "":
		action = "list"
	case "list", "steer", "follow_up", "stop", "result":
	default:
		return fmt.Errorf("/fleet knows list, steer, follow_up, stop and result, not %q", action)
	}
	text, err := m.obey(ctx, control{Action: action, Target: target, Message: message}, true)
	if err == nil {
		m.host.Notify(protocol.SeverityInfo, text)
	}
	return err
}

func (m *member) watch(target string, on bool) error {
	m.mu.Lock()
	r, err := m.find(target)
	m.mu.Unlock()
	if err != nil {
		return err
	}
	var stored []*llm.Message
	if on {
		stored = m.history(r)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case !on:
		r.transcript.unwatch()
	case !r.Kept:
		return fmt.Errorf("%s was started with fleetInspector off, so it has no transcript", r.Name())
	default:
		r.transcript.watch(r.Number, stored)
		m.wake()
	}
	return nil
}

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
	Target  string `json:"target,omitzero" alias:"id,runId,number"`
	Message string `json:"message,omitzero"`
	Wait    bool   `json:"wait,omitzero" jsonschema:"Until it has ended"`
}

// controller lists and directs the runs below an agent, for that agent or for the person.
type controller struct{ *caller }

func (c controller) tool() tool.Tool {
	const description = "Manage your subagents. steer reaches one now, follow_up when it is done or has ended."
	return tool.Define(tool.Tool{
		Tool: llm.Tool{Name: controlName, Description: description}, Effect: tool.Delegates, Usable: c.usable,
	}, func(ctx context.Context, _ tool.Call, args control) (tool.Result, error) {
		text, err := c.execute(ctx, args, false)
		return tool.Text(text), err
	})
}

func (c controller) usable() (usable bool) {
	c.fleet.runs.locked(func() { usable = len(c.fleet.runs.below(c.self)) > 0 })
	return usable || depthLimit(c).mayDelegate()
}

// execute carries out an order of the agent's, or of the person's, and says what came of it.
func (c controller) execute(ctx context.Context, order control, fromPerson bool) (text string, err error) {
	runs := c.fleet.runs
	if order.Action == "list" {
		runs.locked(func() { text = listing(runs.below(c.self)) })
		return text, nil
	}
	r, err := runs.find(c.self, order.Target)
	switch {
	case err != nil:
		return "", err
	case order.Action == "steer":
		return c.send(ctx, r, order.Message, protocol.AsSteer, fromPerson)
	case order.Action == "follow_up":
		return c.send(ctx, r, order.Message, protocol.AsFollowUp, fromPerson)
	case order.Action == "stop" && fromPerson:
		err = c.await(ctx, r, errByPerson)
	case order.Action == "stop":
		err = c.await(ctx, r, errByAgent)
	case order.Wait:
		err = c.await(ctx, r, nil)
	}
	if err != nil {
		return "", err
	}
	return c.report(r, fromPerson), nil
}

// await returns when a run has ended. With a cause, it stops the run first.
func (c controller) await(ctx context.Context, r *run, cause error) error {
	var d *driver
	c.fleet.runs.locked(func() { d = r.driver })
	if d == nil {
		return nil
	}
	if cause != nil {
		d.stop(cause)
	}
	reclaim := c.fleet.yieldSlot(c.slot())
	defer reclaim()
	select {
	case <-d.ended:
		return nil
	case <-ctx.Done():
		return errors.New("the wait was aborted")
	}
}

func (c controller) report(r *run, fromPerson bool) string {
	c.fleet.runs.mu.Lock()
	defer c.fleet.runs.mu.Unlock()
	reported, told := r.reported, r.directionsTold
	text := outcomes([]*run{r})
	if fromPerson || r.parent != c.self {
		r.reported, r.directionsTold = reported, told // its parent is still to be told
	}
	return text
}

func (c controller) send(
	ctx context.Context, r *run, text string, delivery protocol.Delivery, fromPerson bool,
) (string, error) {
	var notice *batch
	forget := func() {}
	if fromPerson {
		forget = c.noteDirection(r, text)
	} else {
		notice = c.notifier.newBatch()
	}
	prompt := &protocol.Prompt{Message: text, StreamingBehavior: delivery}
	restarted, err := c.fleet.send(ctx, c.caller, r, prompt, notice)
	switch {
	case err != nil:
		forget()
		return "", err
	case restarted && !fromPerson:
		return r.Name() + " is started again. " + c.howToHear(true), nil
	case restarted:
		return "Sent to " + r.Name() + ", which starts again.", nil
	case fromPerson && delivery == protocol.AsSteer:
		return "Sent to " + r.Name() + ", which reads it at its next step.", nil
	case fromPerson:
		return "Sent to " + r.Name() + ", which reads it when it is done.", nil
	}
	return "Sent to " + r.Name() + ".", nil
}

// serveClients gives the person the fleet: by actions for a client that draws it, and by a command for any.
func (c controller) serveClients() {
	for _, action := range []status.RunAction{status.Steer, status.FollowUp, status.Stop, status.Result} {
		action.Serve(c.host, func(ctx context.Context, order status.Order) (string, error) {
			asked := control{Action: action.Name, Target: order.Target, Message: order.Message}
			text, err := c.execute(ctx, asked, true)
			if err == nil && (action == status.Steer || action == status.FollowUp) {
				status.Receipts.Emit(c.host, status.Receipt{Receipt: text})
			}
			return text, err
		})
	}
	status.Watch.On(c.host, c.watch)
	status.Unwatch.On(c.host, c.unwatch)
	c.host.AddCommand(plugin.Command{
		Name: "fleet", Description: "[steer|follow_up|stop|result NUMBER [message]] · List or direct the subagents",
		Run: c.command,
	})
}

func (c controller) command(ctx context.Context, arguments string) error {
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
	text, err := c.execute(ctx, control{Action: action, Target: target, Message: message}, true)
	if err == nil {
		c.host.Notify(protocol.SeverityInfo, text)
	}
	return err
}

func (c controller) watch(_ context.Context, order status.Order) error {
	r, err := c.fleet.runs.find(c.self, order.Target)
	if err != nil {
		return err
	}
	if !r.Kept {
		return fmt.Errorf("%s was started with fleetInspector off, so it has no transcript", r.Name())
	}
	r.transcript.watch(r.Number)
	c.fleet.runs.wake()
	return nil
}

func (c controller) unwatch(_ context.Context, order status.Order) error {
	r, err := c.fleet.runs.find(c.self, order.Target)
	if err == nil {
		r.transcript.unwatch()
	}
	return err
}

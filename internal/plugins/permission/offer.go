package permission

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
	"archimedes/tool"
)

func (g *gate) offerPlan(ctx context.Context, _ tool.Call, args planArgs) (tool.Result, error) {
	if !g.policy.now().planning {
		return tool.Result{}, errors.New("plan mode is off, so there is nothing to approve. Go on with the task")
	}
	g.fresh.plan.Store(nil) // this offer replaces any before it
	plan, answer, err := g.discuss(ctx, args.Plan)
	var details PlanDetails
	text := "The plan is not approved, and plan mode stays on. Stop, and wait for the user."
	switch {
	case errors.Is(err, plugin.ErrNobody):
		text = "Nobody is there to approve the plan. Give it as your answer."
	case errors.Is(err, plugin.ErrDismissed):
	case err != nil:
		return tool.Result{}, err
	case answer.Chosen[0] == approve:
		if err := g.setPlanning(false); err != nil {
			return tool.Result{}, err
		}
		details.Approved, text = true, "The user approved the plan, and plan mode is over. Carry it out now."
	case answer.Chosen[0] == startFresh:
		g.startOnceSettled(plan)
		details.Approved = true
		text = "The user approved the plan, which will be carried out in a fresh context. " +
			"Call no tool, and just say OK."
	case strings.TrimSpace(answer.Written[keepPlanning]) != "":
		details.Feedback = answer.Written[keepPlanning]
		text = "Plan mode stays on. Revise the plan and offer it again. The user says: " + details.Feedback
	}
	if plan != args.Plan {
		details.Edited = plan
		text += "\n\nThe user edited the plan. This replaces yours:\n\n" + plan
	}
	result := tool.Text(text)
	result.Details = offerDetails.Encode(details)
	return result, nil
}

// discuss lets the person edit a plan until they say what is to become of it.
func (g *gate) discuss(ctx context.Context, plan string) (string, protocol.Answer, error) {
	ask := func(question protocol.Question) (protocol.Answer, error) {
		answers, err := g.host.Ask(ctx, protocol.Form{Title: "Plan mode", Questions: []protocol.Question{question}})
		if err != nil {
			return protocol.Answer{}, err
		}
		return answers[0], nil
	}
	options := []protocol.Option{
		{Label: approve, Description: "Leave plan mode and do it"},
		{Label: keepPlanning, Description: "Say what should change", Blank: &protocol.Blank{
			Placeholder: "Your feedback",
		}},
		{Label: editPlan, Description: "Change its text yourself"},
	}
	if g.host.Serves(new(protocol.NavigateTree)) {
		options = append(options,
			protocol.Option{Label: startFresh, Description: "Do it with only the plan in the context"})
	}
	for {
		answer, err := ask(protocol.Question{
			Kind: protocol.Select, Title: "Go ahead with this plan?", Detail: plan, Options: options,
		})
		if err != nil || answer.Chosen[0] != editPlan {
			return plan, answer, err
		}
		answer, err = ask(protocol.Question{Kind: protocol.Editor, Title: editPlan, Initial: plan})
		if err != nil && !errors.Is(err, plugin.ErrDismissed) {
			return plan, answer, err
		}
		if edited := strings.TrimSpace(answer.Text); edited != strings.TrimSpace(plan) {
			plan = cmp.Or(edited, plan)
		}
	}
}

// freshStart holds an approved plan until the run has ended, since the tree cannot be moved in before.
type freshStart struct {
	listen sync.Once
	plan   atomic.Pointer[string]
}

func (g *gate) startOnceSettled(plan string) {
	g.fresh.plan.Store(&plan)
	g.fresh.listen.Do(func() {
		plugin.On(g.host, func(settled *protocol.AgentSettled) {
			plan := g.fresh.plan.Swap(nil)
			// If plan mode has ended meanwhile, the work has begun where it is.
			if plan == nil || settled.Aborted || !g.policy.now().planning {
				return
			}
			g.host.Go(func(ctx context.Context) {
				if err := g.carryOut(ctx, *plan); err != nil {
					g.host.Notify(protocol.SeverityError, "The plan was not started: "+err.Error())
				}
			})
		})
	})
}

// carryOut starts a plan on a branch of its own or, failing that, where the conversation is.
func (g *gate) carryOut(ctx context.Context, plan string) error {
	branch := g.host.Branch()
	first := slices.IndexFunc(branch, func(entry *plugin.Entry) bool { return entry.Is(llm.RoleUser) })
	moved := false
	if first >= 0 {
		switched, err := plugin.Call(ctx, g.host, &protocol.NavigateTree{EntryID: branch[first].ID})
		moved = err == nil && !switched.Cancelled
	}
	if moved {
		g.host.Notify(protocol.SeverityInfo,
			"The plan starts in a fresh context. The earlier conversation is in /tree.")
	} else {
		g.host.Notify(protocol.SeverityWarning,
			"No fresh context could be started, so the plan goes ahead in this one.")
	}
	if err := g.setPlanning(false); err != nil {
		return err
	}
	return g.host.Send(llm.UserMessage(llm.Text("Carry out this plan:\n\n"+plan)), protocol.AsFollowUp)
}

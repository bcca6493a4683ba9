package permission

import (
	"context"
	"errors"
	"slices"
	"strings"

	"archimedes/internal/store/session"
	"archimedes/internal/sys/i18n"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
	"archimedes/tool"
)

const (
	planTool = "offer_plan"
	// planEntry is the type of the entries that store the mode, and of the messages that tell the model of it.
	planEntry = "plan-mode"

	approve      = "Approve"
	keepPlanning = "Keep planning"
	editPlan     = "Edit the plan"
	startFresh   = "Start fresh"

	planBegun = "Plan mode is on. Read and search, but change nothing: edits are refused, and so may be any " +
		"command that is not plainly read-only. "
	planBegunConfined = "Plan mode is on. Read and search, but change nothing: edits are refused. " +
		"Any command may run, such as a test, but the project is read-only for it and it has no network. "
	planEnded = "Plan mode is over. You may change files again."
)

type storedPlan struct {
	Version int  `json:"version"`
	On      bool `json:"on"`
}

type planArgs struct {
	Plan string `json:"plan"`
}

func (a planArgs) Validate() error {
	if strings.TrimSpace(a.Plan) == "" {
		return errors.New("plan is empty")
	}
	return nil
}

// PlanDetails is what a finished offer shows.
type PlanDetails struct {
	Approved bool   `json:"approved"`
	Feedback string `json:"feedback,omitzero"`
	// Edited is the plan as the person left it, if they changed it.
	Edited string `json:"edited,omitzero"`
}

func (g *gate) addPlanMode() {
	g.host.AddCommand(plugin.Command{
		Name: "plan", Description: "[task] · Have the agent plan before it changes anything", Run: g.planCommand,
	})
	planAction.On(g.host, func(context.Context, plugin.None) error {
		return g.switchPlanning(!g.policy.now().planning)
	})
	// It counts as a change, so that the calls after it wait for the person's answer.
	g.host.AddTool(tool.Define(tool.Tool{
		Tool: llm.Tool{
			Name: planTool, Description: "Only in plan mode: offer a Markdown plan for approval.",
		},
		// Also outside plan mode, since a change in the list of tools would empty the provider's cache.
		Usable: func() bool { return g.host.Info().Attended },
		// What the person edits while they read the plan is not its doing.
		Writes: func(jsonx.Value) []string { return []string{} },
	}, g.offerPlan))
}

func (g *gate) planCommand(ctx context.Context, task string) error {
	if strings.TrimSpace(task) == "" {
		return g.switchPlanning(!g.policy.now().planning)
	}
	if err := g.setPlanning(true); err != nil {
		return err
	}
	return plugin.Prompt(ctx, g.host, llm.UserMessage(llm.Text(task)))
}

func (g *gate) switchPlanning(on bool) error {
	news := i18n.ID("Plan mode is off.")
	if on {
		news = "Plan mode is on: the agent only reads, until you approve its plan."
	}
	err := g.setPlanning(on)
	g.host.Notify(protocol.SeverityInfo, news)
	return err
}

func (g *gate) setPlanning(on bool) error {
	g.policy.change(func(s *policyState) { s.planning = on })
	return g.storePlanning(g.host.Branch(), on)
}

func (g *gate) storePlanning(branch []*session.Entry, on bool) error {
	if was, _ := storedPlanning(branch); was == on {
		return nil
	}
	return g.host.Store(planEntry, jsonx.MustMarshal(storedPlan{Version: 1, On: on}))
}

func storedPlanning(branch []*session.Entry) (on, found bool) {
	for _, entry := range slices.Backward(branch) {
		var stored storedPlan
		if entry.Kind == session.KindCustom && entry.CustomType == planEntry &&
			jsonx.Unmarshal(entry.Data, &stored) == nil {
			return stored.On, true
		}
	}
	return false, false
}

// brief follows each prompt in plan mode with a reminder, which no compaction can then lose, and the first one after
// it with word of its end. The system prompt stays as it is, and cached.
func (g *gate) brief(context.Context, *llm.Message) []*llm.Message {
	g.secrets.outdate() // the person may have saved one since the last run
	planning, info, branch := g.policy.now().planning, g.host.Info(), g.host.Branch()
	_ = g.storePlanning(branch, planning) // the flag, or a move in the tree, may have left the branch without it
	// An extension may bring its shell late.
	if info.Depth == 0 && info.ForeignShell != g.policy.now().foreignShell {
		g.policy.change(func(s *policyState) { s.foreignShell = info.ForeignShell })
	}
	var text string
	begun := planBegun
	if planning && !info.ForeignShell && g.policy.now().confines() {
		begun = planBegunConfined
	}
	switch {
	case !planning && !wasBriefed(branch):
		return nil
	case !planning:
		text = planEnded
	case info.Depth > 0:
		text = begun + "Report what you find."
	case info.Attended:
		text = begun + "Work out a concrete plan, then call " + planTool +
			" with it, or give it as your answer if you lack that tool."
	default:
		text = begun + "Work out a concrete plan, and give it as your answer."
	}
	return []*llm.Message{{
		Role: llm.RoleCustom, CustomType: planEntry, Content: llm.Content{llm.Text(text)}, Timestamp: llm.Now(),
	}}
}

// wasBriefed reports whether the last that the model heard is that plan mode is on.
func wasBriefed(branch []*session.Entry) bool {
	for _, entry := range slices.Backward(branch) {
		if entry.Kind == session.KindCustomMessage && entry.CustomType == planEntry {
			return entry.Content.Text() != planEnded
		}
		var offer PlanDetails
		if entry.Is(llm.RoleToolResult) && entry.Message.ToolName == planTool &&
			jsonx.Unmarshal(entry.Message.Details, &offer) == nil && offer.Approved {
			return false
		}
	}
	return false
}

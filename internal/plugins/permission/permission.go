// Package permission asks the person before an agent does something dangerous, and holds it to reading in plan mode.
package permission

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"archimedes/internal/plugins/permission/rulefile"
	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/jsonx"
	"archimedes/plugin"
	"archimedes/protocol"
)

const id = "permission"

// Mode says how much is asked.
type Mode string

// The modes. Plan lies over one of the others, which holds again when it ends.
const (
	Ask   Mode = "AskForApproval"
	Edits Mode = "AskForEdits"
	Full  Mode = "FullAccess"
	Plan  Mode = "Plan"
)

var modeChoices = []plugin.Mode{
	{ID: "ask", Name: "Ask", Description: "Ask before what is dangerous"},
	{ID: "edits", Name: "Edits", Description: "Also ask before each edit, with its diff"},
	{ID: "full", Name: "Full", Description: "Allow everything"},
	{ID: "plan", Name: "Plan", Description: "Only read, until you approve a plan"},
}

// ParseMode reads a mode as a person types it.
func ParseMode(word string) (Mode, error) {
	switch strings.ToLower(strings.TrimSpace(word)) {
	case "ask", "askforapproval":
		return Ask, nil
	case "edits", "askforedits":
		return Edits, nil
	case "full", "fullaccess":
		return Full, nil
	case "plan":
		return Plan, nil
	}
	return "", fmt.Errorf("must be ask, edits, full or plan, not %q", word)
}

var (
	defaultMode = plugin.Setting[string]{
		Key: "mode", Default: string(Ask), Choices: []string{string(Ask), string(Edits), string(Full)},
		Help: "Whether to ask before what is dangerous, also before each edit, or never",
	}
	dangerousPatterns = plugin.Setting[[]string]{
		Key: "dangerousPatterns", Default: []string{}, Check: checkPatterns,
		Help: "Regular expressions that replace the built-in rules for commands",
	}

	published = plugin.State[State]{Plugin: id}
	// modeAction takes anything that ParseMode does, and planAction enters or leaves plan mode.
	modeAction   = plugin.Action[Mode, plugin.None]{Plugin: id, Name: "mode"}
	planAction   = plugin.Action[plugin.None, plugin.None]{Plugin: id, Name: "plan"}
	forgetAction = plugin.Action[plugin.None, plugin.None]{Plugin: id, Name: "forget"}
	reviewAction = plugin.Action[plugin.None, Review]{Plugin: id, Name: "review"}
	removeAction = plugin.Action[rulefile.Rule, plugin.None]{Plugin: id, Name: "remove"}
	offerDetails = plugin.Details[PlanDetails]{Tool: planTool}
)

// New returns the plugin. A mode to start in, which may be "", outranks the settings and keeps the plugin on.
func New(start Mode) plugin.Plugin {
	return plugin.Plugin{
		ID:          id,
		Key:         "permission",
		Description: "Asks before dangerous commands, and has a plan mode",
		Required:    start != "",
		Settings: plugin.Fields(
			defaultMode, dangerousPatterns, sandboxSetting, networkSetting, hostsSetting, socketsSetting,
		),
		Declares: []plugin.Declaration{
			published, modeAction, planAction, forgetAction, reviewAction, removeAction, offerDetails,
		},
		Capabilities: plugin.Capabilities{
			ToolKinds: map[string]plugin.ToolKind{planTool: plugin.KindSwitchMode},
			Modes: &plugin.Modes{
				Choices: modeChoices,
				Read:    func(state jsonx.Value) plugin.ModeState { return published.Read(state).modeState() },
				Set:     func(id string) *protocol.PluginAction { return modeAction.Command(Mode(id)) },
			},
		},
		Setup: func(ctx context.Context, host plugin.Host) error {
			setup(ctx, host, start)
			return nil
		},
		View: startView,
	}
}

// gate is the plugin in one agent.
type gate struct {
	host   plugin.Host
	policy *policy
	// env is as it was at the first call, which will do for finding the home.
	env func() environ.Env
	// released has a release for each command line that is about to leave the sandbox.
	released sync.Map
	// passedOn has the request of each call that still awaits sudo's questions, by its id.
	passedOn sync.Map
	fresh    freshStart
	secrets  secretFiles
}

func setup(ctx context.Context, host plugin.Host, start Mode) {
	g := &gate{host: host, policy: plugin.Shared[policy](host.Bus()), env: sync.OnceValue(host.Env)}
	plugin.BeforeCall.On(host, g.vet)
	plugin.AfterCall.Amend(host, g.screenSearch)
	plugin.AfterCall.Amend(host, g.recordRoot)
	plugin.Confine.Amend(host, g.confine)
	plugin.Append(plugin.Withhold, host, g.withhold)
	plugin.Append(plugin.BeforeRun, host, g.brief)
	plugin.MayVisit.Serve(ctx, host.Bus(), g.vetVisit)
	g.serveReaders(ctx)
	if host.Info().Depth > 0 {
		return
	}
	g.policy.enter(host, start, sync.OnceValue(func() patterns {
		return compile(dangerousPatterns.Get(host))
	}))
	plugin.GateTerms.Serve(ctx, host.Bus(), func(context.Context, plugin.None) (plugin.JSON, bool) {
		return jsonx.MustMarshal(g.policy.withRules().terms()), true
	})
	plugin.GateMode.Serve(ctx, host.Bus(), func(context.Context, plugin.None) (string, bool) {
		now := g.policy.now()
		return State{Mode: now.mode(), Plan: now.planning}.modeState().Current, true
	})
	host.AddCommand(plugin.Command{
		Name: "permission", Description: "[ask|edits|full|plan|rules|why|forget] · Choose what the agent asks about",
		Run: g.permissionCommand,
	})
	modeAction.On(host, g.setMode)
	forgetAction.On(host, func(context.Context, plugin.None) error {
		g.policy.forget()
		return nil
	})
	reviewAction.Serve(host, func(context.Context, plugin.None) (Review, error) { return g.policy.review(), nil })
	removeAction.On(host, g.policy.remove)
	g.addPlanMode()
}

// setMode picks one of the modes, so any other than Plan also ends plan mode.
func (g *gate) setMode(_ context.Context, word Mode) error {
	mode, err := ParseMode(string(word))
	if err != nil {
		return fmt.Errorf("the mode %w", err)
	}
	// In one change: between two, a waiting call would be judged by a state that nobody chose.
	g.policy.change(func(s *policyState) {
		s.planning = mode == Plan
		if !s.planning {
			s.chosen = mode
		}
	})
	return g.storePlanning(g.host.Branch(), mode == Plan)
}

func (g *gate) permissionCommand(ctx context.Context, word string) error {
	if strings.TrimSpace(word) == "" {
		word = g.pickMode(ctx)
		if word == "" {
			return nil
		}
	}
	verb := strings.ToLower(strings.TrimSpace(word))
	switch mode, err := ParseMode(word); {
	case verb == "rules":
		return g.manageRules(ctx)
	case verb == "why":
		g.explainCalls()
		return nil
	case verb == "forget":
		g.policy.forget()
		g.host.Notify(protocol.SeverityInfo, "What was allowed for this session is forgotten.")
		return nil
	case err != nil:
		return fmt.Errorf("/permission takes ask, edits, full, plan, rules, why or forget, not %q", word)
	case mode == Plan:
		return g.switchPlanning(true)
	default:
		g.policy.change(func(s *policyState) { s.chosen = mode })
		g.host.Notify(protocol.SeverityInfo, g.policy.now().describe())
		return nil
	}
}

// pickMode returns the word for what the person picks, or "".
func (g *gate) pickMode(ctx context.Context) string {
	now := g.policy.now()
	if !g.host.Info().Attended {
		g.host.Notify(protocol.SeverityInfo, now.describe())
		return ""
	}
	question := protocol.Question{Kind: protocol.Select, Title: now.describe()}
	for _, mode := range modeChoices {
		question.Options = append(question.Options, protocol.Option{Label: mode.Name, Description: mode.Description})
	}
	question.Options = append(question.Options,
		protocol.Option{Label: "Rules", Description: "List and remove rules"},
		protocol.Option{Label: "Why", Description: "See how the last calls were judged"})
	if len(now.grants) > 0 {
		question.Code = []protocol.Span{{Text: "# Allowed for this session\n" + strings.Join(now.scopes(), "\n")}}
		question.Options = append(question.Options, protocol.Option{
			Label: "Forget", Description: "Ask about these again",
		})
	}
	answers, err := g.host.Ask(ctx, protocol.Form{Title: "Permission", Questions: []protocol.Question{question}})
	if err != nil {
		return ""
	}
	return answers[0].Chosen[0]
}

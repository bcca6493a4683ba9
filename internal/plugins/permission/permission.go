// Package permission asks the person before an agent does something dangerous, and holds it to reading in plan mode.
package permission

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"archimedes/internal/sys/jsonx"
	"archimedes/plugin"
	"archimedes/protocol"
)

const id = "permission"

// Mode says how much is asked.
type Mode string

// The modes. Plan lies over one of the others, which holds again when it ends.
const (
	Ask  Mode = "AskForApproval"
	Full Mode = "FullAccess"
	Plan Mode = "Plan"
)

// ParseMode reads a mode as a person types it.
func ParseMode(word string) (Mode, error) {
	switch strings.ToLower(strings.TrimSpace(word)) {
	case "ask", "askforapproval":
		return Ask, nil
	case "full", "fullaccess":
		return Full, nil
	case "plan":
		return Plan, nil
	}
	return "", fmt.Errorf("must be ask, full or plan, not %q", word)
}

// New returns the plugin. A mode to start in, which may be "", outranks the settings and keeps the plugin on.
func New(start Mode) plugin.Plugin {
	return plugin.Plugin{
		ID:          id,
		Key:         "permission",
		Description: "Asks before dangerous commands, and has a plan mode",
		Required:    start != "",
		Settings: []plugin.Field{
			{
				Key: "mode", Default: string(Ask), Choices: []string{string(Ask), string(Full)},
				Help: "Whether to ask before what is dangerous",
			},
			{
				Key: "dangerousPatterns", Default: []string{},
				Help: "Regular expressions that replace the built-in rules for commands",
			},
		},
		Setup: func(_ context.Context, host plugin.Host) error {
			setup(host, start)
			return nil
		},
		View: startView,
	}
}

// gate is the plugin in one agent.
type gate struct {
	host   plugin.Host
	policy *policy
}

func setup(host plugin.Host, start Mode) {
	g := &gate{host: host, policy: plugin.Shared[policy](host.Bus())}
	plugin.BeforeCall.On(host, g.vet)
	plugin.Append(plugin.BeforeRun, host, g.brief)
	if host.Info().Depth > 0 {
		return
	}
	g.policy.enter(host, start, sync.OnceValue(func() patterns {
		return compile(plugin.Lookup[[]string](host, "dangerousPatterns"))
	}))
	host.AddCommand(plugin.Command{
		Name: "permission", Description: "[ask|full|plan|forget] · Choose what the agent asks about",
		Run: g.permissionCommand,
	})
	host.AddAction("mode", g.setMode)
	host.AddAction("forget", func(context.Context, jsonx.Value) (any, error) {
		g.policy.forget()
		return nil, nil
	})
	g.addPlanMode()
}

// setMode picks one of the three, so any other than Plan also ends plan mode.
func (g *gate) setMode(_ context.Context, data jsonx.Value) (any, error) {
	var word string
	_ = jsonx.Unmarshal(data, &word) // what is no string is no mode
	mode, err := ParseMode(word)
	if err != nil {
		return nil, fmt.Errorf("the mode %w", err)
	}
	// In one change: between two, a waiting call would be judged by a state that nobody chose.
	g.policy.change(func(s *policyState) {
		s.planning = mode == Plan
		if !s.planning {
			s.chosen = mode
		}
	})
	return nil, g.storePlanning(g.host.Branch(), mode == Plan)
}

func (g *gate) permissionCommand(ctx context.Context, word string) error {
	if strings.TrimSpace(word) == "" {
		word = g.pickMode(ctx)
		if word == "" {
			return nil
		}
	}
	switch mode, err := ParseMode(word); {
	case strings.EqualFold(strings.TrimSpace(word), "forget"):
		g.policy.forget()
		g.host.Notify(protocol.SeverityInfo, "What was allowed for this session is forgotten.")
		return nil
	case err != nil:
		return fmt.Errorf("/permission takes ask, full, plan or forget, not %q", word)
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
	question := protocol.Question{Kind: protocol.Select, Title: now.describe(), Options: []protocol.Option{
		{Label: "Ask", Description: "Ask before what is dangerous"},
		{Label: "Full", Description: "Allow everything"},
		{Label: "Plan", Description: "Only read, until you approve a plan"},
	}}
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

package permission

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"archimedes/internal/sys/i18n"
	"archimedes/plugin"
)

// policy is what binds a root agent and all its descendants.
type policy struct {
	// turn is held by the agent that asks. The others judge their calls again when it is theirs, so a grant that
	// covers them spares the person the question.
	turn chan struct{}

	saved    savedRules
	verdicts verdicts

	mu      sync.Mutex
	state   policyState
	session string
	outdate context.CancelFunc
}

// policyState is the policy at one moment.
type policyState struct {
	root plugin.Host
	// rootDir is the root agent's working directory.
	rootDir string
	// chosen, from the flag or /permission, outranks configured.
	chosen, configured Mode
	planning           bool
	foreignShell       bool
	grants             []scope
	patterns           func() patterns
	sandbox            sandboxSettings
	ruleFiles          func() ruleFiles
	// saved is empty but in what withRules returns, whose grants include those that are saved.
	saved ruleSet
	// holds ends with the next change.
	holds context.Context
}

// State is what clients are told.
type State struct {
	Mode Mode `json:"mode"`
	// Chosen is the mode, if a flag or the person has set it.
	Chosen Mode     `json:"chosen,omitzero"`
	Plan   bool     `json:"plan"`
	Grants []string `json:"grants"`
	// ForeignShell says that the root agent's commands are run by another program, and so in no sandbox of ours.
	ForeignShell bool `json:"foreignShell,omitzero"`
}

func (s State) modeState() plugin.ModeState {
	state := plugin.ModeState{Current: "ask", Chosen: string(s.Chosen), Temporary: s.Plan}
	switch {
	case s.Plan:
		state.Current = "plan"
	case s.Mode == Edits:
		state.Current = "edits"
	case s.Mode == Full:
		state.Current = "full"
	}
	return state
}

// enter is for the root agent, as it opens a session or reloads.
func (p *policy) enter(root plugin.Host, start Mode, patterns func() patterns) {
	session := root.Info().SessionID
	planning, stored := storedPlanning(root.Branch())
	p.change(func(s *policyState) {
		first := s.root == nil
		if first {
			p.turn = make(chan struct{}, 1)
		}
		if first && start != Plan {
			s.chosen = start
		}
		if !stored || first && start != "" {
			planning = start == Plan
		}
		s.sandbox = readSandboxSettings(root)
		s.foreignShell = root.Info().ForeignShell
		s.ruleFiles = findRuleFiles(root)
		s.rootDir = root.Info().WorkDir
		if session != p.session {
			p.session, s.planning, s.grants = session, planning, nil
			p.verdicts.clear()
		}
		s.root, s.patterns, s.configured = root, patterns, Mode(defaultMode.Get(root))
	})
}

func (p *policy) now() policyState {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.state
}

// change shows the result under the lock, so that clients end up with the latest.
func (p *policy) change(edit func(*policyState)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := &p.state
	before := s.status()
	s.grants = slices.Clip(s.grants)
	edit(s)
	if p.outdate != nil {
		p.outdate()
	}
	s.holds, p.outdate = context.WithCancel(context.Background())
	published.Publish(s.root, State{
		Mode: s.mode(), Chosen: s.chosen, Plan: s.planning, Grants: s.scopes(), ForeignShell: s.foreignShell,
	})
	if status := s.status(); status != "" || before != "" {
		s.root.SetStatus(status)
	}
}

func (p *policy) forget() { p.change(func(s *policyState) { s.grants = nil }) }

func (s policyState) mode() Mode { return cmp.Or(s.chosen, s.configured) }

// asks reports whether anything is asked about at all.
func (s policyState) asks() bool { return s.planning || s.mode() != Full }

func (s policyState) scopes() []string {
	texts := make([]string, len(s.grants))
	for i, grant := range s.grants {
		texts[i] = grant.text
		if grant.leaves {
			texts[i] += "  # outside the sandbox"
		}
	}
	return texts
}

func (s policyState) status() string {
	switch {
	case s.planning:
		return "plan mode"
	case s.mode() == Full:
		return "full access"
	case s.mode() == Edits:
		return "asks before edits"
	}
	return ""
}

func (s policyState) describe() i18n.ID {
	switch full, edits := s.mode() == Full, s.mode() == Edits; {
	case s.planning && edits:
		return "Plan mode is on. Once /plan ends it, the agent asks before each edit."
	case edits:
		return "The agent asks before each edit, and before what is dangerous."
	case s.planning && full:
		return "Plan mode is on. Once /plan ends it, the agent has full access, and does not ask."
	case s.planning:
		return "Plan mode is on. Once /plan ends it, the agent asks before what is dangerous."
	case full:
		return "The agent has full access, and does not ask."
	}
	return "The agent asks before what is dangerous."
}

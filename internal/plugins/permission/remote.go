package permission

import (
	"sync"

	"archimedes/internal/store/config"
	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/sys/shell/sandbox"
	"archimedes/internal/worker"
	"archimedes/tool"
)

// terms are what a worker is told of the policy. The gate judges a call there by its words alone, and the worker then
// makes the sandbox from these and from its own files.
type terms struct {
	Mode              Mode
	Planning, Offline bool
	Hosts, Sockets    []string
	// Granted and Denied are the scopes that are about files.
	Granted, Denied []string
}

func (s policyState) terms() terms {
	aboutFiles := func(scopes []scope) (texts []string) {
		for _, each := range scopes {
			if each.command == nil && each.tool == "" {
				texts = append(texts, each.text)
			}
		}
		return texts
	}
	return terms{
		Mode: s.mode(), Planning: s.planning, Offline: s.sandbox.offline, Hosts: s.sandbox.hosts, Sockets: s.sandbox.sockets,
		Granted: aboutFiles(s.grants), Denied: aboutFiles(s.saved.deny),
	}
}

// rules returns the policy as it holds for this agent.
func (g *gate) rules() policyState {
	now := g.policy.withRules()
	if remote := g.host.Info().Remote; remote != nil {
		none := func() []string { return nil }
		now.sandbox.caches, now.sandbox.launchers = func() caches { return caches{} }, none
		now.sandbox.level = func() sandbox.Level {
			if sandboxSetting.Get(now.root) == "off" {
				return sandbox.None
			}
			return remote.Sandbox
		}
	} else if g.host.Info().Copy != "" {
		now.saved.deny = forCopyAndOriginal(now.saved.deny, g.env(), now.rootDir)
		now.saved.ask = forCopyAndOriginal(now.saved.ask, g.env(), now.rootDir)
	}
	return now
}

// remotePlaces are those of a worker, whose files cannot be looked at.
func remotePlaces(remote *worker.Place) *places {
	p := newPlaces(remote.Env(), config.AgentDir(remote.Env(), remote.Dir), remote.Top, remote.Dir)
	p.unseen = true
	return p
}

// runsOnWorker reports whether a tool is one of those that go where the agent's commands do.
func runsOnWorker(call tool.Call) bool { return oneOf(call.Name, "bash read edit write grep find ls") }

// WorkersGuard is the gate's part on a worker, for a checkout and the working directory in it.
func WorkersGuard(env environ.Env, top, dir string) func(jsonx.Value, string) (func() *sandbox.Policy, []string, error) {
	known := new(secretFiles)
	here := sandboxSettings{
		caches:    sync.OnceValue(func() caches { return findCaches(env) }),
		launchers: sync.OnceValue(findLaunchers), servers: new(sandbox.Servers),
	}
	return func(encoded jsonx.Value, line string) (_ func() *sandbox.Policy, withheld []string, err error) {
		given := terms{Mode: Full} // without a gate
		if len(encoded) > 0 {
			err = jsonx.Unmarshal(encoded, &given)
		}
		s := policyState{chosen: given.Mode, planning: given.Planning, sandbox: here}
		s.sandbox.offline, s.sandbox.hosts, s.sandbox.sockets = given.Offline, given.Hosts, given.Sockets
		s.grants, s.saved.deny = parseAll(given.Granted), parseAll(given.Denied)
		where := newPlaces(env, config.AgentDir(env, dir), top, dir)
		where.onWorker = true
		return func() *sandbox.Policy { return s.policyFor(line, where, known) }, s.withheld(line, where, known), err
	}
}

func parseAll(texts []string) (all []scope) {
	for _, text := range texts {
		scopes, _ := parseScopes(text) // each is the text of one
		all = append(all, scopes...)
	}
	return all
}

package permission

import (
	"context"
	"path/filepath"
	"slices"
	"sync"

	"archimedes/internal/sys/secret"
	"archimedes/internal/sys/shell/sandbox"
	"archimedes/plugin"
)

// serveReaders answers the plugins that read the project on this agent's behalf.
func (g *gate) serveReaders(ctx context.Context) {
	isOwn := func(agent string) bool { return agent == g.host.Info().Agent }
	plugin.ReadOnlySandbox.Serve(ctx, g.host.Bus(), func(_ context.Context, agent string) (*sandbox.Policy, bool) {
		if !isOwn(agent) {
			return nil, false
		}
		now := g.policy.withRules()
		now.planning = true
		if !now.confines() {
			return nil, true
		}
		where := g.places(now)
		policy := now.sandboxPolicy(where)
		now.redactIn(policy, "", where, &g.secrets)
		return policy, true
	})
	plugin.Sandboxed.Serve(ctx, g.host.Bus(), func(context.Context, plugin.None) (bool, bool) {
		return g.policy.now().sandbox.level() != sandbox.None, true
	})
	plugin.Withheld.Serve(ctx, g.host.Bus(), func(_ context.Context, agent string) (func(string) bool, bool) {
		if !isOwn(agent) {
			return nil, false
		}
		return g.withheld(), true
	})
}

// withheld knows the files whose reading would be refused or asked about now.
func (g *gate) withheld() func(path string) bool {
	now := g.rules()
	where, rules := g.placesIn(g.env(), now), now.saved.deny
	if now.asks() {
		rules = slices.Concat(rules, now.saved.ask)
	}
	var mu sync.Mutex // places keep what they look up
	return func(path string) bool {
		mu.Lock()
		defer mu.Unlock()
		file := resolve(where.workDir, path)
		if _, caught := firstCatch(rules, use{named: file}, where); caught {
			return true
		}
		isSecret := where.holdsSecrets(file, path) || !exists(file) && secret.NamesFile(filepath.Base(file), file)
		return now.asks() && isSecret && len(now.ungranted([]concern{{read: file}}, where)) > 0
	}
}

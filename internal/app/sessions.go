package app

import (
	"cmp"
	"sync"
	"time"

	"archimedes/internal/store/config"
	"archimedes/internal/store/session"
	"archimedes/internal/store/session/artifacts"
)

// Sessions finds where a project's sessions are kept, unless dir says so. The project has a say in that only once it
// is trusted.
func (a *App) Sessions(workDir, dir string, trust config.Trust) session.Store {
	agentDir := a.AgentDir()
	in := func(dir string) session.Store {
		if dir != "" {
			dir = a.Env.Abs(workDir, dir)
		}
		return session.Store{AgentDir: agentDir, Dir: dir}
	}
	if dir := cmp.Or(dir, a.Env.Get("PI_CODING_AGENT_SESSION_DIR")); dir != "" {
		return in(dir)
	}
	settings, _ := config.Load(agentDir, "") // an engine reports its problems, and those of trust.json
	users := in(settings.SessionDir)
	if trust == config.Undecided {
		trust, _ = config.ProjectTrust(agentDir, workDir, settings.DefaultProjectTrust)
	}
	if trust != config.Trusted {
		return users
	}
	settings, _ = config.Load(agentDir, config.ProjectDir(workDir))
	store := in(settings.SessionDir)
	store.Earlier = &users
	return store
}

// SweepLater clears up after sessions that were deleted by hand, once the start is over or else at Close.
func (a *App) SweepLater(store session.Store) {
	if a.sweep == nil {
		a.sweep = sync.OnceFunc(func() { artifacts.Sweep(store) })
		time.AfterFunc(2*time.Second, a.sweep)
	}
}

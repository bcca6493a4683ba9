package engine

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"archimedes/internal/agent/resources"
	"archimedes/internal/agent/tools"
	"archimedes/internal/provider/history"
	"archimedes/internal/store/config"
	"archimedes/internal/store/safefile"
	"archimedes/internal/store/session"
	"archimedes/internal/store/session/artifacts"
	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/git"
	"archimedes/internal/sys/secret"
	"archimedes/llm"
	"archimedes/tool"
)

// stay is an engine's time in one session with one load of settings, resources and plugins.
type stay struct {
	visit   *visit
	session *session.Session
	workDir string

	// These are set by enter.
	trusted, needsTrust bool
	resources           *resources.Set
	builtin             []tool.Tool
	hosts               []*host
	secrets             func() *secret.Set
	// belongings is nil for a child, and for a session without a file.
	belongings *artifacts.Tracker

	// These belong to the activity in progress.
	history     history.Builder
	workDirGone bool

	ctx   context.Context
	end   context.CancelFunc
	tasks sync.WaitGroup
	// shells ends the user's shell commands. The engine's commands lock guards it.
	shells    context.Context
	endShells context.CancelFunc
}

func newStay(v *visit) *stay {
	st := &stay{visit: v, session: v.session, workDir: v.session.Header().WorkDir}
	st.ctx, st.end = context.WithCancel(context.Background())
	st.shells, st.endShells = context.WithCancel(st.ctx)
	return st
}

// spawn runs work in the background until the stay ends, or reports false if it has.
func (e *Engine) spawn(st *stay, work func()) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if st.ctx.Err() != nil {
		return false
	}
	st.tasks.Go(work)
	return true
}

// enter makes a stay the engine's. A reload keeps the model.
func (e *Engine) enter(st *stay, reloading bool) {
	st.secrets = e.services.Models.Secrets
	if e.lineage.depth == 0 && st.session.Path() != "" {
		st.belongings = artifacts.Track(e.services.AgentDir, st.session)
	}
	settings, problems := e.load(st)
	enabled, bad := e.services.Plugins.Enabled(settings)
	for _, configured := range enabled {
		if configured.Setup != nil {
			st.hosts = append(st.hosts, newHost(e, st, configured))
		}
	}
	chosen, warnings := e.choose(settings, st.session, reloading || e.lead != nil)

	e.mu.Lock()
	if e.stay, e.settings, e.unsaved = st, settings, false; e.lead == nil {
		if e.choice = chosen; len(st.session.Context()) == 0 {
			e.recordChoice()
		}
	}
	e.mu.Unlock()

	for _, h := range st.hosts {
		h.attempt("setup", func() error { return h.plugin.Setup(st.ctx, h) })
	}
	if e.lead != nil {
		e.report(guestProblems(st, bad, e.now().opts))
		e.lead.Changed()
	} else if e.lineage.depth == 0 {
		e.report(append(append(append(problems, bad...), warnings...), e.unknownTools()...))
	}
}

// load reads the project's settings and resources, and builds its tools.
func (e *Engine) load(st *stay) (*config.Settings, []error) {
	env, agentDir := e.services.Env, e.services.AgentDir
	settings, problems := config.Load(agentDir, "")
	opts := e.now().opts
	trust := cmp.Or(e.decided[st.workDir], opts.Trust)
	if trust == config.Undecided {
		var err error
		if trust, err = config.ProjectTrust(agentDir, st.workDir, settings.DefaultProjectTrust); err != nil {
			problems = append(problems, err)
		}
	}
	if st.trusted = trust == config.Trusted; st.trusted {
		settings, problems = config.Load(agentDir, config.ProjectDir(st.workDir))
	}
	if st.needsTrust = trust == config.Undecided && resources.NeedsTrust(env, st.workDir); st.needsTrust && !opts.AsksTrust {
		problems = append(problems, fmt.Errorf(
			"the settings, skills and prompts of %s are not loaded: pass --approve if you trust the project", st.workDir))
	}
	if damaged := st.session.Damaged(); damaged > 0 {
		problems = append(problems, fmt.Errorf("%s: %d unreadable line(s) skipped", cmp.Or(st.session.Path(), "the session"), damaged))
	}

	var unreadable []error
	opts.Resources.System = cmp.Or(e.lineage.spec.System, opts.Resources.System)
	st.resources, unreadable = resources.Load(env, st.workDir, settings.Layers, opts.Resources)
	st.builtin = tools.Builtin(tools.Workspace{
		Dir: st.workDir, Files: e.services.Files, Leftovers: &e.leftovers,
		BackupDir: safefile.BackupDir(agentDir),
		ShellPath: settings.ShellPath, CommandPrefix: settings.ShellCommandPrefix,
		Env: e.toolEnv, Secrets: e.services.Models.Secrets, ImageLimit: e.imageLimit, Watch: st.watchCommand,
		Context: func() []*llm.Message { return session.Messages(st.session.Context()) },
	})
	return settings, append(append(problems, unreadable...), needsPi(settings, st.resources)...)
}

// leave ends the stay and returns its session. The caller has claimed the engine.
// What the user queued is kept as messages without a reply, since nothing else holds that text.
func (e *Engine) leave() *session.Session {
	e.now().visit.end()
	st := e.endStay()
	st.visit.jobs.Wait()
	defer e.sync(st)
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, message := range e.takeAll() {
		e.append(session.MessageEntry(message))
	}
	e.flushHeld()
	return st.session
}

func (e *Engine) endStay() *stay {
	e.mu.Lock()
	st := e.stay
	st.end()
	e.mu.Unlock()
	st.tasks.Wait()
	for _, h := range st.hosts {
		h.clearDisplay()
	}
	if st.belongings != nil {
		st.belongings.Close()
	}
	return st
}

// shellEnv marks commands as an agent's, with the variables that scripts written for Pi look for.
func (e *Engine) shellEnv() environ.Env {
	return e.services.Env.With("AI_AGENT", "archimedes").With("PI_CODING_AGENT", "true")
}

// wholeEnv still has the providers' keys.
func (e *Engine) wholeEnv() environ.Env {
	now := e.now()
	env := e.shellEnv().Without("PI_SESSION_FILE").
		With("PI_SESSION_ID", now.session.Header().ID).With("PI_REASONING_LEVEL", string(now.thinking))
	if now.model != nil {
		env = env.With("PI_PROVIDER", now.model.Provider).With("PI_MODEL", now.model.ID)
	}
	if e.lineage.copy != "" {
		env = git.CleanEnv(env) // or its commits would go to the original
	}
	if dir := e.lineage.spec.TempDir; dir != "" {
		env = env.With("TMPDIR", dir)
	}
	if path := now.session.Path(); path != "" {
		env = env.With("PI_SESSION_FILE", path)
	}
	return env
}

func (e *Engine) imageLimit() llm.ImageSize {
	now := e.now()
	return history.ImageLimit(now.model, imageOptions(now.settings))
}

func imageOptions(settings *config.Settings) history.Options {
	return history.Options{BlockImages: settings.Images.BlockImages, KeepImageSize: !settings.Images.AutoResize}
}

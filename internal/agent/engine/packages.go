package engine

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"archimedes/internal/agent/packages"
	"archimedes/internal/agent/workspace"
	"archimedes/protocol"
)

// Installing says when a root agent installs the packages that it lacks.
type Installing int

const (
	// InstallNever only warns of them.
	InstallNever Installing = iota
	// InstallFirst holds up the load, for a script whose first prompt needs them.
	InstallFirst
	// InstallLater works in the background and then reloads, for a front end that has a frame to draw.
	InstallLater
)

const (
	// installDelay leaves the processor to the first frame.
	installDelay = 300 * time.Millisecond
	// installTimeout is for all the packages of one load.
	installTimeout = 10 * time.Minute
)

func (e *Engine) installing(w *workspace.Workspace) Installing {
	wanted := len(w.Resources().Missing) > 0 || len(w.Resources().Temporary) > 0 && !e.refreshed.Load()
	if !wanted || w.Env.Offline() {
		return InstallNever
	}
	return e.opts.Installing
}

// loadWorkspace is workspace.Load with the packages that are installed first, or the news of those that never are.
func (e *Engine) loadWorkspace(dir string) (*workspace.Workspace, []error) {
	w, problems := workspace.Load(e.workspaceSpec(dir))
	switch e.installing(w) {
	case InstallNever:
		return w, append(problems, w.Resources().MissingErrors()...)
	case InstallFirst:
		installed, failures := e.installUntil(e.opts.Interrupt, w)
		if len(installed) > 0 {
			w, problems = workspace.Load(e.workspaceSpec(dir))
		}
		return w, append(problems, failures...)
	case InstallLater:
	}
	return w, problems
}

func (e *Engine) installUntil(interrupt <-chan struct{}, w *workspace.Workspace) ([]string, []error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go func() {
		select {
		case <-interrupt:
			cancel()
		case <-ctx.Done():
		}
	}()
	return e.install(ctx, w)
}

func (e *Engine) installLater(load *Load) {
	if e.installing(load.Workspace) != InstallLater {
		return
	}
	inform := func(news string) {
		load.Events.Emit(&protocol.UIRequest{
			ID: rand.Text(), Method: "notify", NotifyType: protocol.SeverityInfo, Message: &news,
		})
	}
	load.Tasks.Go(func(ctx context.Context) {
		select {
		case <-ctx.Done():
			return
		case <-time.After(installDelay):
		}
		for _, p := range load.Workspace.Resources().Missing {
			inform("Installing " + p.Identity() + "…")
		}
		installed, failures := e.install(ctx, load.Workspace)
		if ctx.Err() != nil {
			return
		}
		for _, failure := range failures {
			load.Events.Warn(failure.Error())
		}
		if len(installed) == 0 {
			return
		}
		news := "Installed " + strings.Join(installed, ", ") + "."
		if _, err := e.router.do(ctx, load, &protocol.Reload{}); err != nil {
			news += " Use /reload when the agent has settled."
		}
		inform(news)
	})
}

// install fetches what is missing. Once for an engine it also updates what --extension names, which no command does.
func (e *Engine) install(ctx context.Context, w *workspace.Workspace) (installed []string, failures []error) {
	ctx, cancel := context.WithTimeout(ctx, installTimeout)
	defer cancel()
	installer := packages.Installer{Env: w.Env, NPMCommand: w.Settings().NPMCommand}
	for _, p := range w.Resources().Missing {
		if err := installer.InstallMissing(ctx, p); err != nil {
			failures = append(failures, fmt.Errorf("the package %s is not installed: %w", p.Identity(), err))
		} else {
			installed = append(installed, p.Identity())
		}
	}
	if e.refreshed.Swap(true) {
		return installed, failures
	}
	for _, p := range w.Resources().Temporary {
		// Without the network, the copy from last time will do.
		if change, _ := installer.Update(ctx, p); change.From != change.To {
			installed = append(installed, p.Identity())
		}
	}
	return installed, failures
}

package extensions

import (
	"context"
	"errors"
	"sync"

	"archimedes/internal/agent/workspace"
	"archimedes/internal/bridge/extensions/node"
	"archimedes/internal/provider/models"
)

// loadLimit is how many slow spells, of ten seconds each, one factory may take.
const loadLimit = 6

// runtime is the Node process, which is started on first need and again after it has ended or hung.
type runtime struct {
	host *Host
	// loadedFor is the directory of the last load.
	loadedFor string

	mu      sync.Mutex
	process *node.Process
	// preloaded is set while the factories have run for a session that has yet to open.
	preloaded *Loaded
	// offered says that the registry has had models of the extensions'.
	offered bool
}

// running may return nil.
func (r *runtime) running() *node.Process {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.process
}

func (r *runtime) keep(loaded Loaded) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.preloaded = &loaded
}

func (r *runtime) stop() {
	r.mu.Lock()
	process := r.process
	r.process, r.preloaded = nil, nil
	r.mu.Unlock()
	if process != nil {
		process.Stop()
	}
}

// load runs the factories of a workspace's extensions. Calls do not overlap.
func (r *runtime) load(
	ctx context.Context, w *workspace.Workspace, afresh bool, warn func(string),
) (_ *node.Process, loaded Loaded, err error) {
	r.mu.Lock()
	process, preloaded := r.process, r.preloaded
	r.preloaded = nil
	r.mu.Unlock()
	if preloaded != nil && !afresh && r.loadedFor == w.Dir {
		return process, *preloaded, nil
	}
	if process == nil || !process.Usable() {
		process, err = r.start(ctx, w, warn)
		if err != nil {
			return nil, loaded, err
		}
	}
	r.loadedFor = w.Dir

	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	spells, slowest := 0, ""
	err = process.Call(ctx, node.Request{
		Method: "load",
		Params: Load{WorkDir: w.Dir, Extensions: enabledIn(w), Flags: r.host.opts.Flags, Afresh: afresh},
		OnSlow: func(extension string) {
			if extension != slowest {
				spells, slowest = 0, extension
			}
			spells++
			switch spells {
			case 1:
				warn(whose(extension) + " is taking long to load")
			case loadLimit:
				giveUp(errors.New(whose(extension) + " did not finish loading in a minute"))
			}
		},
	}, &loaded)
	if err != nil {
		r.stop()
	}
	return process, loaded, err
}

func (r *runtime) start(ctx context.Context, w *workspace.Workspace, warn func(string)) (*node.Process, error) {
	r.stop()
	args, err := node.Command(ctx, w.Env, w.AgentDir, func(dir string) {
		warn("installing the packages of Pi " + node.PiVersion + " in " + dir + ", once, to run your extensions")
	})
	if err != nil {
		return nil, err
	}
	env := w.Env.With("PI_CODING_AGENT_DIR", w.AgentDir).With("PI_CODING_AGENT", "true")
	if binary := r.host.opts.Binary; binary != "" {
		env = env.With("ARCHIMEDES_BINARY", binary)
	}
	process, err := node.Start(append(args, r.host.opts.Mode), w.Dir, env, r.host.opts.Stderr, r.host)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.process = process
	return process, err
}

// offerModels reports whether the registry has changed.
func (r *runtime) offerModels(registry *models.Registry, providers Providers) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(providers.IDs) == 0 && !r.offered {
		return false
	}
	r.offered = true
	registry.SetProxy(providers.Models, providers.IDs)
	return true
}

func whose(extension string) string {
	if extension == "" {
		return "an extension"
	}
	return "the extension " + extension
}

package extensions

import (
	"cmp"
	"context"
	"sync"

	"archimedes/internal/bridge/extensions/node"
	"archimedes/internal/front/tui/remote"
	"archimedes/internal/sys/jsonx"
	"archimedes/plugin"
	"archimedes/plugin/view"
)

// terminal joins the host to our terminal UI, if there is one. Either side may be replaced at any time, so it keeps
// what each has last said for the other.
type terminal struct {
	runtime *runtime
	// drawn is closed after the first frame.
	drawn     chan struct{}
	drawnOnce sync.Once

	mu    sync.Mutex
	layer remote.Sink
	// scene is nil until there are extensions.
	scene *remote.Scene
	// told has the latest parameters of each method that the terminal has called without waiting.
	told map[string]any
}

func (t *terminal) attach(to view.Terminal) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.layer = to.(remote.Terminal).Connect(t)
	if t.scene != nil {
		t.layer.Show(*t.scene)
	}
	to.Go(func(context.Context) func() { // a view's slow work waits for the first frame
		t.drawnOnce.Do(func() { close(t.drawn) })
		return nil
	})
}

// awaitFirstFrame keeps Node, which takes a core for half a second, from delaying it.
func (t *terminal) awaitFirstFrame(ctx context.Context) {
	select {
	case <-t.drawn:
	case <-ctx.Done():
	}
}

func (t *terminal) show(scene remote.Scene) { t.change(func(now *remote.Scene) { *now = scene }) }

// paint takes a scene of the host's, which does not know when it has finished loading.
func (t *terminal) paint(scene remote.Scene) {
	t.change(func(now *remote.Scene) {
		scene.Loading = now.Loading
		*now = scene
	})
}

func (t *terminal) loaded() { t.change(func(now *remote.Scene) { now.Loading = false }) }

func (t *terminal) change(edit func(*remote.Scene)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.scene = cmp.Or(t.scene, new(remote.Scene))
	edit(t.scene)
	if t.layer != nil {
		t.layer.Show(*t.scene)
	}
}

func (t *terminal) order(order remote.Order) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.layer != nil {
		t.layer.Obey(order)
	}
}

// focused reports whether an extension has the keyboard.
func (t *terminal) focused() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.scene != nil && t.scene.Focused
}

// introduce tells a process or a session what the terminal said before it was there.
func (t *terminal) introduce(process *node.Process) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for method, params := range t.told {
		process.Tell(method, params)
	}
}

// Set implements remote.Program, as Ask does.
func (t *terminal) Set(method string, params any) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.told == nil {
		t.told = map[string]any{}
	}
	t.told[method] = params
	if process := t.runtime.running(); process != nil {
		process.Tell(method, params)
	}
}

// Ask returns a function that names the extension for which the call waits.
func (t *terminal) Ask(method string, params any, done func(jsonx.Value, error)) (who func() string) {
	process := t.runtime.running()
	if process == nil {
		done(nil, plugin.ErrGone)
		return func() string { return whose("") }
	}
	id := process.Go(node.Request{Method: method, Params: params}, done)
	return func() string { return whose(process.Working(id)) }
}

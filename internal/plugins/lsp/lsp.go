// Package lsp runs the language servers that are installed. It tells the model of the errors that its edits add, and
// lets it look up definitions, references and symbols.
package lsp

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"archimedes/internal/store/safefile"
	"archimedes/plugin"
	"archimedes/protocol"
)

// ID is the plugin's.
const ID = "lsp"

// maxSurveyed bounds the folders that are listed to find a project's languages.
const maxSurveyed = 40

var errUntrusted = errors.New("language servers run the project's code, and the user has not trusted it")

// New returns the plugin.
func New() plugin.Plugin {
	return plugin.Plugin{
		ID:           ID,
		Description:  "Gives the model the errors, definitions and references of language servers",
		Declares:     []plugin.Declaration{details},
		Capabilities: plugin.Capabilities{ToolKinds: map[string]plugin.ToolKind{toolName: plugin.KindSearch}},
		Setup:        setup,
		View:         startView,
	}
}

// agent is the plugin in one agent. Nothing is looked up before it is needed.
type agent struct {
	host plugin.Host
	info plugin.Info
	pool *pool
	// top is the root agent, which may be this one.
	top *agent
	// root is the real path of the directory whose servers it uses, and workDir that of its own.
	root, workDir func() string
	kinds         []kind
	mayStart      func() bool
	// languages names the installed servers for which the project has files.
	languages func() map[string]bool
}

// kind is a server that may be installed. The PATH is searched for it only when a file calls for it.
type kind struct {
	Spec
	program func() string
}

func setup(ctx context.Context, host plugin.Host) error {
	if host.Info().Remote != nil { // a server here would see none of its files
		return nil
	}
	a := &agent{host: host, info: host.Info(), pool: plugin.Shared[pool](host.Bus())}
	specs, problems := Specs(host.Layers())
	if a.info.Depth == 0 {
		a.pool.top.Store(a)
		for _, problem := range problems {
			host.Notify(protocol.SeverityWarning, problem.Error())
		}
	}
	a.top = cmp.Or(a.pool.top.Load(), a)
	a.workDir = sync.OnceValue(func() string { return safefile.RealPath(a.info.WorkDir) })
	a.root = sync.OnceValue(a.findRoot)
	for _, spec := range specs {
		program := sync.OnceValue(func() string { return spec.Program(host.Env(), a.root()) })
		a.kinds = append(a.kinds, kind{spec, program})
	}
	a.languages = sync.OnceValue(a.survey)
	a.mayStart = sync.OnceValue(func() bool {
		info := a.owner().info
		if info.Copy != "" { // the copy of a project that nobody decided about counts as distrusted
			info.Distrusted = a.top.info.Distrusted
		}
		return MayStart(info.Trusted, info.Distrusted, plugin.Sandboxed.Ask(ctx, host.Bus(), plugin.None{}))
	})
	host.AddTool(a.tool())
	watchEdits(a)
	return nil
}

// MayStart says whether a project's code may run in a language server. One that nobody had to decide about needs the
// sandbox.
func MayStart(trusted, distrusted, sandboxed bool) bool { return trusted || sandboxed && !distrusted }

func (a *agent) findRoot() string {
	switch {
	case a.info.Copy != "":
		return safefile.RealPath(a.info.Copy)
	case within(a.top.workDir(), a.workDir()):
		return a.top.workDir()
	}
	return a.workDir()
}

// owner is the root agent if this one works in its project, and else this one.
func (a *agent) owner() *agent {
	if a.top.root() == a.root() {
		return a.top
	}
	return a
}

func within(dir, path string) bool {
	inside, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(inside)
}

// survey looks through the folders nearest to the top. A manifest stands for sources that lie deeper.
func (a *agent) survey() map[string]bool {
	if owner := a.owner(); owner != a {
		return owner.languages()
	}
	found := map[string]bool{}
	dirs := []string{a.root()}
	for i := 0; i < min(len(dirs), maxSurveyed); i++ {
		entries, _ := os.ReadDir(dirs[i])
		for _, entry := range entries {
			name := entry.Name()
			if entry.IsDir() && !strings.HasPrefix(name, ".") && name != "node_modules" {
				dirs = append(dirs, filepath.Join(dirs[i], name))
			}
			for _, server := range a.kinds {
				if !entry.IsDir() && !found[server.Name] && server.follows(name) && server.program() != "" {
					found[server.Name] = true
				}
			}
		}
	}
	return found
}

// serverFor returns the server for a file's language, which runs from its first job on.
func (a *agent) serverFor(path string) (*server, error) {
	kinds := a.owner().kinds
	at := slices.IndexFunc(kinds, func(server kind) bool { return server.handles(path) && server.program() != "" })
	if at < 0 {
		return nil, errors.New("no language server is installed for " + filepath.Base(path))
	}
	return a.serverOf(kinds[at])
}

func (a *agent) serverOf(kind kind) (*server, error) {
	if !a.mayStart() {
		return nil, errUntrusted
	}
	s := a.pool.server(a, kind)
	if s == nil {
		return nil, errors.New("too many language servers are running")
	}
	return s, nil
}

// launch confines a server wherever that can be done, whatever the mode: the model writes the code that it runs.
func (a *agent) launch(ctx context.Context, s *server) (launch, error) {
	a = a.owner() // a subagent's temporary folder may go before the server does
	bus := a.host.Bus()
	policy := plugin.ReadOnlySandbox.Ask(ctx, bus, a.info.Agent)
	if policy == nil && (!a.info.Trusted || plugin.Sandboxed.Ask(ctx, bus, plugin.None{})) {
		return launch{}, errors.New("it cannot be confined")
	}
	return launch{Spec: s.spec, program: s.program, root: s.root, env: a.host.Shell("").Env, policy: policy}, nil
}

// withheld knows the files that the gate keeps from the model.
func (a *agent) withheld(ctx context.Context) func(path string) bool {
	for _, asked := range []*agent{a, a.top} { // a subagent may have ended
		if withheld := plugin.Withheld.Ask(ctx, a.host.Bus(), asked.info.Agent); withheld != nil {
			return withheld
		}
	}
	return func(string) bool { return false }
}

func (a *agent) warn(message string) { a.top.host.Notify(protocol.SeverityWarning, message) }

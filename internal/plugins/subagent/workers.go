package subagent

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"archimedes/internal/sys/jsonx"
	"archimedes/internal/worker"
	"archimedes/plugin"
	"archimedes/protocol"
)

var workersSetting = plugin.Setting[plugin.Object]{
	Key: "workers", Default: plugin.Object{}, Help: "Other machines on which subagents' tools can run, by name",
}

// Workers reads them from the plugin's settings, which no project's file has a say in.
func Workers(from interface{ Settings() plugin.Values }, local func() worker.Local) ([]*worker.Worker, []error) {
	return worker.Load(workersSetting.Get(from), local)
}

// site is a worker with the runs that work on it, or wait to.
type site struct {
	*worker.Worker
	slots *scheduler
}

type sites []site

func loadSites(root plugin.Host, program worker.Program) (all sites) {
	workers, problems := Workers(root, sync.OnceValue(func() worker.Local {
		return program.Beside(root.Env(), root.Secrets())
	}))
	for _, problem := range problems {
		root.Notify(protocol.SeverityWarning, problem.Error())
	}
	for _, w := range workers {
		all = append(all, site{w, &scheduler{limit: w.MaxRunning}})
	}
	return all
}

func (all sites) names() (names []string) {
	for _, s := range all {
		names = append(names, s.Name)
	}
	return names
}

func (all sites) find(name string) (site, error) {
	at := slices.Index(all.names(), name)
	if at < 0 {
		at = slices.IndexFunc(all, func(s site) bool { return strings.EqualFold(s.Name, strings.TrimSpace(name)) })
	}
	switch {
	case at >= 0:
		return all[at], nil
	case len(all) == 0:
		return site{}, fmt.Errorf("there is no worker %q, since the user's settings have none", name)
	}
	return site{}, fmt.Errorf("there is no worker %q; the workers are: %s", name, strings.Join(all.names(), ", "))
}

// declareIn gives a schema's worker parameters their choices, or takes them out.
func (all sites) declareIn(schema jsonx.Value) jsonx.Value {
	const plain = `,"worker":{"type":"string"}`
	if len(all) == 0 {
		return bytes.ReplaceAll(schema, []byte(plain), nil)
	}
	return bytes.ReplaceAll(schema, []byte(plain),
		fmt.Appendf(nil, `,"worker":{"type":"string","enum":%s}`, jsonx.MustMarshal(all.names())))
}

const (
	workerAdvice = "With worker, a task's commands and files are on that machine, in a copy of the project as it " +
		"is now, and it hands back a branch."
	remoteInstructions = "Your commands and files are on another machine, in a copy of the project. Use relative " +
		"paths, also for files that your task names, since the copy lies elsewhere and may move."
)

// openRemote connects a run to its worker.
func (w worktrees) openRemote(ctx context.Context, r *run, on *worker.Worker) (*worker.Session, error) {
	tree := w.of(r)
	if err := tree.Locate(ctx, w.root.Shell("").Env, r.WorkDir); err != nil {
		return nil, err
	}
	session, err := on.Open(ctx, worker.Task{
		ID: r.ID, Repo: tree.Repo, Prefix: tree.Prefix, Base: tree.Base, Branch: tree.Branch, Subject: subjectOf(r),
		Terms: func(ctx context.Context) jsonx.Value {
			return plugin.GateTerms.Ask(ctx, w.root.Bus(), plugin.None{})
		},
	})
	if err != nil {
		return nil, err
	}
	const where = "What has arrived of its work is on the branch %s, and a follow-up brings the rest. To take it: %s"
	w.opened(r, tree, fmt.Sprintf(where, tree.Branch, tree.Take()))
	return session, nil
}

// closeRemote returns why some of the work may not have arrived.
func (w worktrees) closeRemote(r *run, session *worker.Session) error {
	incomplete := session.Close()
	tree := w.of(r)
	stat, err := tree.Stat(context.Background(), w.root.Shell("").Env)
	w.runs.mu.Lock()
	defer w.runs.mu.Unlock()
	if err == nil {
		r.handOver(tree, stat)
	}
	if incomplete != nil {
		if stat == "" {
			r.Changes = "None of its changes has arrived."
		}
		r.Changes += "\nThe worker may hold more of its work, from which a follow-up goes on."
	}
	return cmp.Or(incomplete, err)
}

package lsp

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"archimedes/internal/sys/tasks"
)

// maxServers keeps a fleet of worktrees from filling the memory.
const maxServers = 8

// pool has the servers of a tree of agents.
type pool struct {
	// top is the root agent.
	top atomic.Pointer[agent]

	mu       sync.Mutex
	projects map[string]*project
}

// project is a directory for which servers run, as long as an agent that has used them does.
type project struct {
	users   map[*agent]bool
	servers map[string]*server
	running *tasks.Group
}

// server returns that of a kind for an agent's root, or nil if there are too many.
func (p *pool) server(a *agent, found kind) *server {
	p.mu.Lock()
	defer p.mu.Unlock()
	home := p.join(a)
	if home == nil {
		return nil
	}
	count := 0
	for _, other := range p.projects {
		count += len(other.servers)
	}
	if home.servers[found.Name] == nil && (count < maxServers || a.info.Copy == "") {
		s := &server{spec: found.Spec, program: found.program(), root: a.root(), wake: make(chan struct{}, 1)}
		home.servers[found.Name] = s
		home.running.Go(s.run)
	}
	return home.servers[found.Name]
}

// join needs mu. It returns nil for an agent that has ended.
func (p *pool) join(a *agent) *project {
	if p.projects == nil {
		p.projects = map[string]*project{}
	}
	home := p.projects[a.root()]
	if home == nil {
		home = &project{users: map[*agent]bool{}, servers: map[string]*server{}, running: tasks.NewGroup()}
	}
	user := a.owner() // so that the servers outlast a subagent that started them
	if !home.users[user] && !user.host.Go(func(ctx context.Context) { p.leaveAfter(ctx, user, home) }) {
		return nil
	}
	home.users[user] = true
	p.projects[a.root()] = home
	return home
}

func (p *pool) leaveAfter(ctx context.Context, a *agent, home *project) {
	<-ctx.Done()
	p.mu.Lock()
	delete(home.users, a)
	isLast := len(home.users) == 0
	if isLast {
		delete(p.projects, a.root())
	}
	p.mu.Unlock()
	if isLast {
		home.running.Close()
	}
}

// running lists the servers of a root.
func (p *pool) running(root string) []*server {
	p.mu.Lock()
	defer p.mu.Unlock()
	home := p.projects[root]
	if home == nil {
		return nil
	}
	return slices.SortedFunc(maps.Values(home.servers), func(a, b *server) int {
		return strings.Compare(a.spec.Name, b.spec.Name)
	})
}

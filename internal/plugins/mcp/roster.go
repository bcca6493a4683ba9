package mcp

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"archimedes/internal/mcp/cache"
	"archimedes/internal/mcp/client"
	"archimedes/internal/mcp/servers"
	"archimedes/internal/mcp/signin"
	"archimedes/internal/plugins/mcp/status"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
)

// roster is the root agent's servers, which all its descendants use too.
type roster struct {
	root   plugin.Host
	pool   *client.Pool
	place  servers.Place
	holder client.Holder
	// awaited are the first connections that a run waits for, until deadline. They are set by load.
	awaited  []<-chan struct{}
	deadline time.Time

	// mu guards what follows.
	mu sync.Mutex
	// members is replaced, never changed.
	members  []member
	problems []string
	// taken are the names of the agent's other tools.
	taken     []string
	directory *directory
	// edition counts the directories. A connection's own count can be ahead of the one from which tools are listed.
	edition int
	agents  map[*agent]bool
	signIns map[string]*signIn
	told    map[string]bool
	closed  bool
}

// member is a configured server. live is nil while it is disabled.
type member struct {
	*servers.Server
	live *client.Server
}

func newRoster(root plugin.Host, pool *client.Pool, given []*servers.Server) *roster {
	info := root.Info()
	r := &roster{
		root: root, pool: pool, directory: new(directory),
		place:  servers.Place{Env: root.Env(), AgentDir: info.AgentDir, WorkDir: info.WorkDir, Trusted: info.Trusted},
		agents: map[*agent]bool{}, signIns: map[string]*signIn{}, told: map[string]bool{},
	}
	r.holder = client.Holder{
		Changed: r.refresh,
		Printed: func(server, text string) { root.Notify(protocol.SeverityInfo, server+": "+text) },
	}
	root.AddCommand(r.command())
	r.offerActions()
	plugin.BeforeRun.On(root, r.awaitTools)

	definitions, problems := servers.Load(r.place)
	for _, server := range given {
		definitions = append(slices.DeleteFunc(definitions, func(other *servers.Server) bool { return other.Name == server.Name }), server)
	}
	for _, problem := range problems {
		r.problems = append(r.problems, problem.Error())
		root.Notify(protocol.SeverityWarning, problem.Error())
	}
	if len(definitions) == 0 {
		r.publish()
		return r
	}
	r.taken = append(root.ToolNames(), status.ID)
	loaded := make(chan struct{})
	root.Load(func() {
		defer close(loaded)
		r.load(definitions)
	})
	root.Go(func(ctx context.Context) {
		<-loaded
		<-ctx.Done()
		r.close()
	})
	return r
}

func (r *roster) load(definitions []*servers.Server) {
	cached := cache.Locate(r.place.Env, r.place.AgentDir).Read()
	members := make([]member, len(definitions))
	secrets := r.root.Secrets()
	for i, definition := range definitions {
		definition.AddSecrets(secrets, r.place)
		if definition.SignsIn() {
			signin.MaskStored(secrets, definition.Name)
		}
		members[i] = r.hold(definition, cached)
	}
	r.mu.Lock()
	r.members = members
	r.mu.Unlock()
	r.refresh()

	for _, m := range members {
		if m.live == nil {
			continue
		}
		before, over := m.live.State(), m.live.Start()
		// One that failed last time is likely to again, and would hold up every start.
		if before.Catalog == nil && before.Outcome.Status != cache.Failed && m.MayBeDirect(plugin.Setting[bool](r.root, directKey)) {
			r.awaited = append(r.awaited, over)
		}
		r.reportStart(m, before.Outcome, over)
	}
	r.deadline = time.Now().Add(client.Slow)
}

func (r *roster) hold(definition *servers.Server, cached cache.Contents) member {
	if definition.Disabled {
		return member{Server: definition}
	}
	return member{definition, r.pool.Hold(r.spec(definition), cached, &r.holder)}
}

func (r *roster) spec(definition *servers.Server) client.Spec {
	return client.Spec{Server: definition, Place: r.place, Idle: time.Duration(plugin.Setting[int](r.root, idleKey)) * time.Minute}
}

// reportStart tells the person of a server that failed to connect by itself.
func (r *roster) reportStart(m member, before cache.Outcome, over <-chan struct{}) {
	if state := m.live.State(); !state.Connecting && state.Outcome == before {
		return
	}
	r.root.Go(func(ctx context.Context) {
		select {
		case <-ctx.Done():
			return
		case <-over:
		}
		switch outcome := m.live.State().Outcome; {
		case outcome == before:
		case outcome.Status == cache.NeedsAuth && m.SignsIn():
			r.root.Notify(protocol.SeverityWarning, fmt.Sprintf("The MCP server %s needs a sign-in: /mcp auth %[1]s", m.Name))
		case outcome.Status != cache.Connected:
			r.root.Notify(protocol.SeverityWarning, fmt.Sprintf("The MCP server %s did not connect: %s", m.Name, outcome.Error))
		}
	})
}

func (r *roster) awaitTools(ctx context.Context, _ *llm.Message) error {
	ctx, cancel := context.WithDeadline(ctx, r.deadline)
	defer cancel()
	for _, over := range r.awaited {
		select {
		case <-over:
		case <-ctx.Done():
		}
	}
	return nil
}

func (r *roster) close() {
	r.mu.Lock()
	r.closed = true
	members := r.members
	r.mu.Unlock()
	var closing sync.WaitGroup
	for _, m := range members {
		if m.live != nil {
			closing.Go(func() { m.live.Release(&r.holder) })
		}
	}
	closing.Wait()
}

// replace gives a member another definition, which differs in whether it is disabled or in its direct tools.
func (r *roster) replace(definition *servers.Server) {
	cached := cache.Locate(r.place.Env, r.place.AgentDir).Read()
	r.mu.Lock()
	at := slices.IndexFunc(r.members, func(m member) bool { return m.Name == definition.Name })
	was, now := r.members[at], member{definition, r.members[at].live}
	if was.Disabled != definition.Disabled && !r.closed {
		now = r.hold(definition, cached)
	}
	r.members = slices.Clone(r.members)
	r.members[at] = now
	r.mu.Unlock()
	r.refresh()
	switch {
	case was.live == now.live:
	case now.live != nil:
		now.live.Start()
	default:
		was.live.Release(&r.holder)
	}
}

// refresh brings the tools, the commands and the published state up to date.
func (r *roster) refresh() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return
	}
	if sources := sourcesOf(r.members); !slices.Equal(sources, r.directory.sources) {
		before := r.directory
		r.edition++
		r.directory = newDirectory(sources, r.taken, plugin.Setting[bool](r.root, directKey), servers.Prefix(plugin.Setting[string](r.root, prefixKey)))
		for a := range r.agents {
			a.offer(r.directory)
		}
		if before.hasPrompts() || r.directory.hasPrompts() {
			r.root.SetCommands(append(r.promptCommands(r.directory), r.command()))
		}
		r.tell(r.directory.notices(plugin.Setting[bool](r.root, warnLargeKey)))
	}
	r.publish()
}

// tell gives each kind of notice once.
func (r *roster) tell(notices []notice) {
	for _, n := range notices {
		if !r.told[n.kind] {
			r.told[n.kind] = true
			r.root.Notify(protocol.SeverityWarning, n.text)
		}
	}
}

func (r *roster) publish() { r.root.Publish(jsonx.MustMarshal(r.state())) }

// state is for a caller that holds mu.
func (r *roster) state() status.State {
	state := status.State{Servers: []status.Server{}, Problems: r.problems, Direct: map[string]status.Target{}}
	for _, m := range r.members {
		shown := status.Server{
			Name: m.Name, Description: m.Description, Source: m.Source, Address: m.Address(), SignsIn: m.SignsIn(), Phase: status.Disabled,
		}
		if m.live != nil {
			describe(&shown, m.live.State())
			shown.Tools, shown.Edition = len(r.directory.byServer[m.Name]), r.edition
		}
		if r.signIns[m.Name] != nil {
			shown.Phase = status.SigningIn
		}
		state.Servers = append(state.Servers, shown)
	}
	for _, t := range r.directory.direct {
		state.Direct[t.name] = t.target()
	}
	return state
}

func describe(shown *status.Server, live client.State) {
	shown.Known, shown.Phase = live.Catalog != nil, status.Idle
	if live.Outcome.At != 0 {
		shown.Since = time.UnixMilli(live.Outcome.At)
	}
	switch {
	case live.Connected:
		shown.Phase = status.Connected
	case live.Connecting:
		shown.Phase = status.Connecting
	case live.Outcome.Status == cache.NeedsAuth:
		shown.Phase, shown.Error = status.NeedsAuth, live.Outcome.Error
	case live.Outcome.Status == cache.Failed:
		shown.Phase, shown.Error = status.Failed, live.Outcome.Error
	}
}

func (r *roster) currentState() status.State {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.state()
}

func (r *roster) currentDirectory() *directory {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.directory
}

// member finds a server by its name, in any letter case.
func (r *roster) member(name string) (member, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	at := slices.IndexFunc(r.members, func(m member) bool { return m.Name == name })
	if at < 0 {
		at = slices.IndexFunc(r.members, func(m member) bool { return strings.EqualFold(m.Name, name) })
	}
	if at >= 0 {
		return r.members[at], nil
	}
	var names []string
	for _, m := range r.members {
		names = append(names, m.Name)
	}
	if names == nil {
		return member{}, fmt.Errorf("there is no MCP server %q, nor any other", name)
	}
	return member{}, fmt.Errorf("there is no MCP server %q; there are: %s", name, strings.Join(names, ", "))
}

func (r *roster) enabledMember(name string) (member, error) {
	m, err := r.member(name)
	if err == nil && m.live == nil {
		err = fmt.Errorf("the MCP server %s is disabled; /mcp enable %[1]s switches it on", m.Name)
	}
	return m, err
}

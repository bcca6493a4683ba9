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
	"archimedes/plugin"
	"archimedes/protocol"
)

// serverSet is the root agent's servers, which all its descendants use too.
type serverSet struct {
	root   plugin.Host
	pool   *client.Pool
	place  servers.Place
	holder client.Holder
	// command is /mcp, which stays when the commands for prompts change.
	command plugin.Command
	signIns signIns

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
	told    map[string]bool
	closed  bool
}

// member is a configured server. live is nil while it is disabled.
type member struct {
	*servers.Server
	live *client.Server
}

func newServerSet(ctx context.Context, root plugin.Host, pool *client.Pool, given []*servers.Server) *serverSet {
	info := root.Info()
	r := &serverSet{
		root: root, pool: pool, directory: new(directory),
		place:  servers.Place{Env: root.Env(), AgentDir: info.AgentDir, WorkDir: info.WorkDir, Trusted: info.Trusted},
		agents: map[*agent]bool{}, told: map[string]bool{},
	}
	r.holder = client.Holder{
		Changed: r.refresh,
		Printed: func(server, text string) { root.Notify(protocol.SeverityInfo, server+": "+text) },
	}
	c := &controls{root, r}
	r.command = c.command()
	root.AddCommand(r.command)
	c.offerActions()
	first := &startup{root: root}
	plugin.BeforeRun.On(root, first.awaitTools)

	definitions, problems := servers.Load(r.place)
	for _, server := range given {
		definitions = append(slices.DeleteFunc(definitions,
			func(other *servers.Server) bool { return other.Name == server.Name }), server)
	}
	for _, problem := range problems {
		r.problems = append(r.problems, problem.Error())
		root.Notify(protocol.SeverityWarning, problem.Error())
	}
	loaded := make(chan struct{})
	followAdded(ctx, r, loaded)
	root.Go(func(ctx context.Context) {
		<-loaded
		<-ctx.Done()
		r.close()
	})
	if len(definitions) == 0 {
		close(loaded)
		r.publish()
		return r
	}
	r.taken = append(root.ToolNames(), status.ID)
	root.Load(func() {
		defer close(loaded)
		first.connect(r.load(definitions))
	})
	return r
}

func (r *serverSet) load(definitions []*servers.Server) []member {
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
	return members
}

func (r *serverSet) hold(definition *servers.Server, cached cache.Contents) member {
	if definition.Disabled {
		return member{Server: definition}
	}
	return member{definition, r.pool.Hold(r.spec(definition), cached, &r.holder)}
}

func (r *serverSet) spec(definition *servers.Server) client.Spec {
	return client.Spec{
		Server: definition, Place: r.place, Idle: time.Duration(idleTimeout.Get(r.root)) * time.Minute,
	}
}

func (r *serverSet) close() {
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
func (r *serverSet) replace(definition *servers.Server) {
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
func (r *serverSet) refresh() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return
	}
	if sources := sourcesOf(r.members); !slices.Equal(sources, r.directory.sources) {
		before := r.directory
		r.edition++
		r.directory = newDirectory(sources, r.taken, directTools.Get(r.root),
			servers.Prefix(toolPrefix.Get(r.root)))
		for a := range r.agents {
			a.offer(r.directory)
		}
		if before.hasPrompts() || r.directory.hasPrompts() {
			r.root.SetCommands(append(r.promptCommands(r.directory), r.command))
		}
		r.tell(r.directory.notices(warnOnLarge.Get(r.root)))
	}
	r.publish()
}

// tell gives each kind of notice once.
func (r *serverSet) tell(notices []notice) {
	for _, n := range notices {
		if !r.told[n.kind] {
			r.told[n.kind] = true
			r.root.Notify(protocol.SeverityWarning, n.text)
		}
	}
}

func (r *serverSet) publish() { status.Published.Publish(r.root, r.state()) }

// state is for a caller that holds mu.
func (r *serverSet) state() status.State {
	state := status.State{Servers: []status.Server{}, Problems: r.problems, Direct: map[string]status.Target{}}
	for _, m := range r.members {
		shown := status.Server{
			Name: m.Name, Description: m.Description, Source: m.Source, Address: m.Address(), SignsIn: m.SignsIn(),
			Phase: status.Disabled,
		}
		if m.live != nil {
			describe(&shown, m.live.State())
			shown.Tools, shown.Edition = len(r.directory.byServer[m.Name]), r.edition
		}
		if r.signIns.isRunning(m.Name) {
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

func (r *serverSet) currentState() status.State {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.state()
}

func (r *serverSet) currentDirectory() *directory {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.directory
}

// member finds a server by its name, in any letter case.
func (r *serverSet) member(name string) (member, error) {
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

func (r *serverSet) enabledMember(name string) (member, error) {
	m, err := r.member(name)
	if err == nil && m.live == nil {
		err = fmt.Errorf("the MCP server %s is disabled; /mcp enable %[1]s switches it on", m.Name)
	}
	return m, err
}

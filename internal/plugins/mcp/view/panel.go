package view

import (
	"maps"
	"slices"

	"archimedes/internal/plugins/mcp/status"
	"archimedes/internal/term/keys"
	"archimedes/plugin"
	"archimedes/protocol"
)

// panel manages the servers.
type panel struct {
	*display
	tree   tree
	notice notice
	// tallest is the most rows that the list has had during a search, whose field should not jump about.
	tallest int
	// listing says that the tools have been asked for, and outdated that they have changed again since. Actions run
	// side by side, so two answers could come in either order.
	listing, outdated bool
}

func (v *display) openPanel() {
	p := &panel{display: v, tree: newTree()}
	p.tree.rows.Describe = p.describe
	v.open(p)
	p.follow(status.State{})
}

// follow takes a change of the state.
func (p *panel) follow(before status.State) {
	if p.state.Servers != nil && len(p.state.Servers) == 0 {
		p.terminal.Notify(protocol.SeverityInfo, "No MCP server is configured, so here is the setup.")
		p.openSetup()
		return
	}
	p.tree.setServers(p.state.Servers)
	sameTools := func(a, b status.Server) bool {
		return a.Name == b.Name && a.Edition == b.Edition && a.Known == b.Known &&
			(a.Phase == status.Disabled) == (b.Phase == status.Disabled)
	}
	if !slices.EqualFunc(before.Servers, p.state.Servers, sameTools) || !maps.Equal(before.Direct, p.state.Direct) {
		p.listTools()
	}
}

func (p *panel) listTools() {
	p.outdated = p.listing
	if !p.listing {
		p.listing = true
		status.ListTools.Send(p.terminal, plugin.None{})
	}
}

func (p *panel) take(news status.News) {
	switch news.Action {
	case status.Command.Name:
		return // its output is in the transcript
	case status.ListTools.Name:
		p.tree.setTools(news.Tools)
		p.listing = false
		if p.outdated {
			p.listTools()
		}
	case status.SetDirect.Name:
		p.listTools()
	}
	if news.Message != "" {
		p.notice = notice{news.Message, news.Failed}
	}
}

// signIn returns the server whose sign-in is under way, or "".
func (p *panel) signIn() string {
	if at := slices.IndexFunc(p.state.Servers,
		func(s status.Server) bool { return s.Phase == status.SigningIn }); at >= 0 {
		return p.state.Servers[at].Name
	}
	if at := slices.IndexFunc(p.jobs, func(j job) bool { return j.action == status.SignIn.Name }); at >= 0 {
		return p.jobs[at].server
	}
	return ""
}

func (p *panel) key(key keys.Key) {
	switch cancels := p.keys.Is(key, keys.SelectCancel); {
	case cancels:
		p.back(key.Name == "ctrl+c")
	case key.Name == "ctrl+s":
		p.save()
	case p.tree.typing:
		p.tree.typeKey(p.keys, key)
	case key.Text == "/":
		p.tree.typing, p.notice = true, notice{}
	case !p.tree.rows.Key(p.keys, key):
		if selected, ok := p.tree.rows.Selected(); ok {
			p.rowKey(key, selected)
		}
	}
}

// back ends the sign-in, or else the search, or else the panel.
func (p *panel) back(allTheWay bool) {
	name := p.signIn()
	if name != "" {
		status.CancelSignIn.Send(p.terminal, name)
	}
	if allTheWay || name == "" && !p.tree.endSearch() {
		p.close()
	}
}

func (p *panel) rowKey(key keys.Key, selected row) {
	server, confirms := p.server(selected.server), p.keys.Is(key, keys.SelectConfirm)
	switch name := server.Name; {
	case key.Name == "a" || confirms && selected.tool == nil && server.Phase == status.NeedsAuth:
		if p.signIn() == "" {
			p.send(status.SignIn, name, signingIn(name))
		}
	case key.Name == "l":
		p.send(status.SignOut, name, "Signing out of "+name)
	case key.Name == "r":
		p.send(status.Reconnect, name, "Connecting to "+name)
	case key.Name == "e" && server.Phase == status.Disabled:
		p.send(status.Enable, name, "Enabling "+name)
	case key.Name == "e":
		p.send(status.Disable, name, "Disabling "+name)
	case confirms || key.Name == "space":
		p.notice = (notice{})
		switch {
		case len(p.tree.tools[name]) == 0 && !p.listing:
			p.notice.text = whyNoTools(server)
		case confirms:
			p.tree.fold(selected)
		default:
			p.tree.toggle(selected)
		}
	}
}

func whyNoTools(server status.Server) string {
	switch {
	case server.Phase == status.Disabled:
		return server.Name + " is disabled. Press e to enable it."
	case server.Known:
		return server.Name + " offers no tools."
	case server.Phase == status.NeedsAuth:
		return "The tools of " + server.Name + " are not known yet. Press a to sign in."
	}
	return "The tools of " + server.Name + " are not known yet. Press r to connect."
}

func (p *panel) save() {
	if changes := p.tree.changes(); len(changes) > 0 {
		saving := job{action: status.SetDirect.Name, doing: "Saving"}
		p.begin(saving, func() { status.SetDirect.Send(p.terminal, changes) })
	} else {
		p.notice = notice{text: "There is nothing to save."}
	}
}

func (p *panel) send(action status.ServerAction, server, doing string) {
	p.begin(job{action.Name, server, doing}, func() { action.Send(p.terminal, server) })
}

// begin sends a job unless it is under way already.
func (p *panel) begin(j job, send func()) {
	if !slices.Contains(p.jobs, j) {
		p.notice = notice{}
		p.jobs = append(p.jobs, j)
		send()
	}
}

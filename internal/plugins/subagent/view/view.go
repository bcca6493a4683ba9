// Package view draws the fleet in a terminal: a widget, a panel, an inspector, and the calls of the subagent tool.
package view

import (
	"slices"
	"strconv"
	"strings"
	"time"

	agents "archimedes/internal/plugins/subagent/manager/view"
	"archimedes/internal/plugins/subagent/status"
	"archimedes/internal/term"
	"archimedes/internal/term/keys"
	"archimedes/plugin"
	"archimedes/plugin/view"
	"archimedes/protocol"
)

// display is the plugin in one terminal.
type display struct {
	terminal view.Terminal
	screen   term.Screen
	// rows are the runs in the order of the tree.
	rows []row
	// console is nil while neither the panel nor the inspector is open.
	console *console
	untick  func()
}

// Start sets the views up.
func Start(terminal view.Terminal) {
	d := &display{terminal: terminal, untick: func() {}}
	terminal.OnScreen(func(screen term.Screen) { d.screen = screen; d.draw() })
	status.Published.Watch(terminal, func(state status.Fleet) { d.rows = treeOf(state.Runs); d.draw() })
	status.Feeds.Watch(terminal, func(feed plugin.Feed) {
		if d.console != nil {
			d.console.feed(feed)
		}
	})
	status.Receipts.Watch(terminal, d.acknowledge)
	agents.Start(terminal)
	terminal.SetToolTitle("subagent", "subagent")
	terminal.RenderTool("subagent", drawCall)

	const help = "Watch, steer and stop the subagents"
	terminal.AddCommand("fleet", help, d.command)
	binding := keys.Binding{Action: "archimedes.subagent.fleet", Keys: []string{"ctrl+alt+f"}, Help: help}
	terminal.AddShortcut(binding, func() { d.open(0) })
	if d.inspects() {
		terminal.AddCommand("fleet-inspect", "[number or run id] · Follow a subagent's transcript", d.inspect)
	}
}

// command opens the panel, unless it is given an order, as in "/fleet steer 1 Use the cache".
func (d *display) command(arguments string) {
	verb, rest, _ := strings.Cut(arguments, " ")
	target, message, _ := strings.Cut(strings.TrimSpace(rest), " ")
	for _, action := range []status.RunAction{status.Steer, status.FollowUp, status.Stop} {
		if strings.EqualFold(verb, action.Name) {
			action.Send(d.terminal, status.Order{Target: target, Message: message})
			return
		}
	}
	d.open(0)
}

func (d *display) acknowledge(news status.Receipt) {
	if d.console == nil {
		d.terminal.Notify(protocol.SeverityInfo, news.Receipt)
		return
	}
	d.console.receipt = news.Receipt
	d.draw()
}

func (d *display) inspects() bool { return status.Inspector.Get(d.terminal) }

// inspect opens the named run, or else the newest that is live, or else the newest.
func (d *display) inspect(target string) {
	target = strings.ToLower(strings.TrimPrefix(target, "#"))
	isOther := func(r row) bool { return target != "" && r.ID != target && strconv.Itoa(r.Number) != target }
	named := slices.DeleteFunc(slices.Clone(d.rows), isOther)
	if live := slices.DeleteFunc(slices.Clone(named), func(r row) bool { return !r.Phase.Live() }); len(live) > 0 {
		named = live
	}
	if len(named) == 0 {
		missing := strings.TrimSpace("There is no subagent " + target)
		d.terminal.Notify(protocol.SeverityInfo, missing+". /fleet lists them.")
		return
	}
	d.open(slices.MaxFunc(named, func(a, b row) int { return a.Number - b.Number }).Number)
}

// draw comes again each second while there is a clock on screen.
func (d *display) draw() {
	d.untick()
	if slices.ContainsFunc(d.rows, func(r row) bool { return r.Phase == status.Running }) {
		d.untick = d.terminal.After(time.Second, d.draw)
	}
	var lines []string
	if d.console != nil {
		d.console.draw()
	} else if status.Widget.Get(d.terminal) {
		lines = widget(d.rows, status.WidgetRows.Get(d.terminal), d.screen)
	}
	d.terminal.SetWidget(protocol.BelowEditor, lines)
}

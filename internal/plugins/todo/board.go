package todo

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"archimedes/internal/term"
	"archimedes/plugin"
	"archimedes/protocol"
)

// State is what the root agent publishes.
type State struct {
	// Columns has each list that is not empty, the root's first.
	Columns []Column `json:"columns"`
	Hidden  bool     `json:"hidden,omitzero"`
}

func (s State) plan() (entries []plugin.PlanEntry) {
	for _, column := range s.Columns {
		for _, item := range column.Todos {
			if column.Agent != "" {
				item.Content = column.Agent + ": " + item.Content
			}
			entries = append(entries, plugin.PlanEntry{Content: item.Content, Status: string(item.Status)})
		}
	}
	return entries
}

// Column is one agent's list.
type Column struct {
	// Agent is "" for the root.
	Agent string `json:"agent,omitzero"`
	Todos []Item `json:"todos"`
	owner *list
}

// board gathers the lists of a tree of agents.
type board struct {
	mu   sync.Mutex
	root plugin.Host
	// columns has one for each agent, empty or not.
	columns []Column
	hidden  bool
}

// join gives a list a column until ctx ends.
func (b *board) join(ctx context.Context, l *list) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if l.agent == "" {
		b.root, b.columns = l.host, []Column{{owner: l}} // a root's children have left before it
		return
	}
	b.columns = append(b.columns, Column{Agent: l.agent, owner: l})
	// Shorter first puts parents before their children, and #2 before #10.
	slices.SortStableFunc(b.columns, func(x, y Column) int {
		return cmp.Or(len(x.Agent)-len(y.Agent), cmp.Compare(x.Agent, y.Agent))
	})
	context.AfterFunc(ctx, func() {
		b.show(l, nil)
		b.mu.Lock()
		defer b.mu.Unlock()
		b.columns = slices.DeleteFunc(b.columns, func(c Column) bool { return c.owner == l })
	})
}

func (b *board) show(l *list, items []Item) {
	b.mu.Lock()
	defer b.mu.Unlock()
	at := slices.IndexFunc(b.columns, func(c Column) bool { return c.owner == l })
	if at >= 0 && !slices.Equal(b.columns[at].Todos, items) {
		b.columns[at].Todos = items
		b.publish()
	}
}

// toggle reports false, and does nothing, if there is nothing to show or hide.
func (b *board) toggle() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.filled()) == 0 {
		return false
	}
	b.hidden = !b.hidden
	b.publish()
	return true
}

func (b *board) filled() []Column {
	return slices.DeleteFunc(slices.Clone(b.columns), func(c Column) bool { return len(c.Todos) == 0 })
}

func (b *board) publish() {
	columns := b.filled()
	b.hidden = b.hidden && len(columns) > 0 // the next list is news
	published.Publish(b.root, State{columns, b.hidden})

	var lines []string
	for _, c := range columns {
		lines = append(lines, c.title()+" "+c.progress())
		for _, it := range c.Todos {
			lines = append(lines, it.Status.sign()+" "+term.OneLine(it.Content))
		}
	}
	if b.hidden {
		lines = nil
	}
	b.root.SetWidget(protocol.AboveEditor, lines)
}

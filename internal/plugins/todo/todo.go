// Package todo lets each agent keep a list of its steps, and shows the lists to the person.
package todo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"archimedes/internal/store/session"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
)

const (
	id = "todo"
	// clearEntry marks the place on a branch at which the person cleared the list.
	clearEntry = "todo-clear"
)

var (
	autoClearDelay = plugin.Setting[int]{
		Key: "autoClearDelaySeconds", Default: 10, Max: 3600, Help: "Seconds for which a finished list stays",
	}
	published = plugin.State[State]{Plugin: id}
	// toggleAction yields false if there is nothing to show or hide.
	toggleAction = plugin.Action[plugin.None, bool]{Plugin: id, Name: "toggle"}
	clearAction  = plugin.Action[plugin.None, plugin.None]{Plugin: id, Name: "clear"}
	listDetails  = plugin.Details[Details]{Tool: toolName}
)

// New returns the plugin.
func New() plugin.Plugin {
	return plugin.Plugin{
		ID:          id,
		Key:         "todo",
		Description: "Shows the agent's list of steps",
		Settings:    plugin.Fields(autoClearDelay),
		Declares:    []plugin.Declaration{published, toggleAction, clearAction, listDetails},
		Capabilities: plugin.Capabilities{
			ToolKinds: map[string]plugin.ToolKind{toolName: plugin.KindThink, studioName: plugin.KindThink},
			Plan:      func(state jsonx.Value) []plugin.PlanEntry { return published.Read(state).plan() },
		},
		Setup: setup,
		View:  startView,
	}
}

func setup(ctx context.Context, host plugin.Host) error {
	l := &list{host: host, board: plugin.Shared[board](host.Bus()), agent: host.Info().Agent}
	l.board.join(ctx, l)
	l.restore()
	host.AddTool(l.tool())
	plugin.Append(plugin.Brief, host, l.brief)
	plugin.On(host, func(*protocol.Navigated) { l.restore() })
	host.AddCommand(plugin.Command{
		Name: "todos", Description: "[clear] · Show, hide or clear the todo list", Run: l.command,
	})
	clearList := func(context.Context, string) error { return l.clear() }
	host.AddCommand(plugin.Command{Name: "todo-clear", Description: "Clear the todo list", Run: clearList})
	toggleAction.Serve(host, func(context.Context, plugin.None) (bool, error) { return l.board.toggle(), nil })
	clearAction.On(host, func(context.Context, plugin.None) error { return l.clear() })
	return nil
}

// list is one agent's todos.
type list struct {
	host  plugin.Host
	board *board
	agent string

	mu    sync.Mutex
	items []Item
	// edition counts the changes, so that a timer clears only the list that it was set for.
	edition int
}

// change applies an edit, and returns the new list.
func (l *list) change(edit func([]Item) ([]Item, error)) ([]Item, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	items, err := edit(l.items)
	if err != nil || slices.Equal(items, l.items) {
		return items, err
	}
	l.set(items)
	if allDone(items) {
		edition := l.edition
		l.host.Go(func(ctx context.Context) { l.clearLater(ctx, edition) })
	}
	return items, nil
}

func (l *list) set(items []Item) {
	l.items = items
	l.edition++
	l.board.show(l, items)
}

func (l *list) clearLater(ctx context.Context, edition int) {
	select {
	case <-ctx.Done():
		return
	case <-time.After(time.Duration(autoClearDelay.Get(l.host)) * time.Second):
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.edition == edition {
		l.set(nil)
	}
}

func (l *list) restore() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.set(listOf(l.host.Branch()))
}

// brief hands the list back after a compaction. It is whole, since the model's next write replaces all of it.
func (l *list) brief(_ context.Context, occasion plugin.Briefing) []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !occasion.Compacted || done(l.items) == len(l.items) {
		return nil
	}
	lines := []string{"Your todo list is still open:"}
	for i, it := range l.items {
		lines = append(lines, fmt.Sprintf("%d. [%s] %.200s", i+1, it.Status, it.Content))
	}
	return []string{strings.Join(lines, "\n")}
}

// listOf returns the list as a branch leaves it. A finished one has had its time on screen.
func listOf(branch []*session.Entry) []Item {
	for _, entry := range slices.Backward(branch) {
		if entry.Kind == session.KindCustom && entry.CustomType == clearEntry {
			return nil
		}
		if !entry.Is(llm.RoleToolResult) || entry.Message.ToolName != toolName && entry.Message.ToolName != studioName {
			continue
		}
		if items, ok := readDetails(entry.Message.Details); ok && allDone(items) {
			return nil
		} else if ok {
			return items
		}
	}
	return nil
}

func (l *list) command(_ context.Context, arguments string) error {
	switch strings.ToLower(arguments) {
	case "clear":
		return l.clear()
	case "":
		if !l.board.toggle() {
			l.host.Notify(protocol.SeverityInfo, "There are no todos.")
		}
		return nil
	}
	return errors.New("/todos shows or hides the list, and /todos clear empties it")
}

func (l *list) clear() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	cleared := len(l.items)
	l.set(nil)
	return l.host.Store(clearEntry, jsonx.MustMarshal(map[string]int{"cleared": cleared}))
}

// Package toolbox is what an agent offers its model: the tools that are chosen, the system prompt that describes
// them, and the checks and masks that each call passes.
package toolbox

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"archimedes/internal/agent/events"
	"archimedes/internal/agent/hooks"
	"archimedes/internal/agent/resources"
	"archimedes/internal/agent/workspace"
	"archimedes/internal/store/config"
	"archimedes/tool"
)

// Rules decide which of the known tools are declared.
type Rules struct {
	Choice Choice
	// Layers are those of the settings that have a say.
	Layers []config.Layer
	// Limits are lists of names or patterns. A tool must be in each.
	Limits [][]string
}

// Toolbox is safe for concurrent use.
type Toolbox struct {
	Rules
	Builtin []tool.Tool
	// Instructions come first of the sections that are added to the system prompt.
	Instructions string
	Workspace    *workspace.Workspace
	Hooks        *hooks.Set
	Shell        *Shell
	Screen       resources.Screen
	// Ran is told of each call that has run.
	Ran func(tool.Call)
	// Events hears of a call that the guards hold up.
	Events *events.Hub

	mu sync.Mutex
	// added is by the plugins' order. Its lists are replaced, never changed.
	added   []Addition
	loading []<-chan struct{}
}

// Addition is what one plugin adds.
type Addition struct {
	Tools        []tool.Tool
	Variants     []tool.Variant
	Instructions string

	// Outranks puts its tools in the place of any others with their names, and offers them though those are off.
	Outranks bool
	// Switches turn tools on and off by name, within what the user allows.
	Switches map[string]bool
	// Prompt, if set, is the whole system prompt.
	Prompt string
}

// Change edits the addition of the plugin at a place in the order.
func (b *Toolbox) Change(order int, edit func(*Addition)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	added := make([]Addition, max(len(b.added), order+1))
	copy(added, b.added)
	edit(&added[order])
	b.added = added
}

// Additions are in the order of the plugins, and must not be changed.
func (b *Toolbox) Additions() []Addition {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.added
}

// BeginLoad has those who need the tools wait until done is called.
func (b *Toolbox) BeginLoad() (done func()) {
	loaded := make(chan struct{})
	b.mu.Lock()
	defer b.mu.Unlock()
	b.loading = append(b.loading, loaded)
	return func() { close(loaded) }
}

// AwaitLoads waits for what the plugins are still loading.
func (b *Toolbox) AwaitLoads() {
	b.mu.Lock()
	loading := b.loading
	b.mu.Unlock()
	for _, loaded := range loading {
		<-loaded
	}
}

// Known returns the built-in tools and then the plugins', in an order that is the same for every request.
// A plugin's tool takes the place of an earlier one with its name.
func (b *Toolbox) Known() []tool.Tool {
	b.AwaitLoads()
	known := slices.Clone(b.Builtin)
	for _, outranks := range []bool{false, true} {
		for _, added := range b.Additions() {
			for _, t := range added.Tools {
				if added.Outranks == outranks {
					known = Put(known, t)
				}
			}
		}
	}
	return known
}

// Active returns the tools to declare now.
func (b *Toolbox) Active() (active []tool.Tool) {
	for at, t := range b.Known() {
		barred := slices.ContainsFunc(b.Limits, func(limit []string) bool { return !matchesAny(limit, t.Names()) })
		if !barred && b.chosen(t, at < len(b.Builtin)) && (t.Usable == nil || t.Usable()) {
			active = append(active, t)
		}
	}
	return active
}

func (b *Toolbox) chosen(t tool.Tool, builtin bool) bool {
	for _, added := range b.Additions() {
		if on, switched := added.Switches[t.Name]; switched {
			return on && b.Choice.allows(t, false, nil)
		}
		builtin = builtin && (!added.Outranks || Index(added.Tools, t.Name) < 0)
	}
	return b.Choice.allows(t, builtin, b.Layers)
}

// Resolve finds a tool among those that were declared, by its name or an alias. The error is for the model.
func (b *Toolbox) Resolve(declared []tool.Tool, name string) (tool.Tool, error) {
	if at := Index(declared, name); at >= 0 {
		return declared[at], nil
	}
	if at := slices.IndexFunc(declared, func(t tool.Tool) bool { return slices.Contains(t.Aliases, name) }); at >= 0 {
		return declared[at], nil
	}
	for _, t := range b.Known() {
		if t.Unusable != "" && slices.Contains(t.Names(), name) && !t.Usable() {
			return tool.Tool{}, fmt.Errorf("%s cannot be used: %s", name, t.Unusable)
		}
	}
	return tool.Tool{}, fmt.Errorf("there is no tool %q; the tools are: %s", name, strings.Join(Names(declared), ", "))
}

// SystemPrompt goes with the tools that are declared.
func (b *Toolbox) SystemPrompt(declared []tool.Tool) string {
	for _, added := range b.Additions() {
		if added.Prompt != "" {
			return added.Prompt
		}
	}
	return b.OwnPrompt(declared)
}

// OwnPrompt is SystemPrompt as it is unless a plugin replaces it.
func (b *Toolbox) OwnPrompt(declared []tool.Tool) string {
	sections := []string{b.Instructions}
	for _, added := range b.Additions() {
		sections = append(sections, added.Instructions)
	}
	return b.Workspace.Resources().SystemPrompt(declared, sections, b.Screen)
}

// Problems names the tools that the choice asks for in vain.
func (b *Toolbox) Problems() (problems []error) {
	for _, entry := range b.Choice.Names {
		name := strings.TrimPrefix(entry, "+")
		switch {
		case !isPlain(name) || strings.Contains(name, "*"):
		case slices.Contains(PiOnly(), name):
			problems = append(problems, fmt.Errorf("--tools: %s works only inside Pi", name))
		case !slices.ContainsFunc(b.Known(), func(t tool.Tool) bool {
			return slices.Contains(t.Names(), name) || isPlain(entry) && matchesAny([]string{name}, t.Names())
		}):
			problems = append(problems, fmt.Errorf("--tools: there is no tool %q", name))
		}
	}
	return problems
}

// Names lists the names of some tools.
func Names(tools []tool.Tool) []string {
	names := make([]string, len(tools))
	for i, t := range tools {
		names[i] = t.Name
	}
	return names
}

// Index returns the place of the tool with a name, or -1.
func Index(tools []tool.Tool, name string) int {
	return slices.IndexFunc(tools, func(t tool.Tool) bool { return t.Name == name })
}

// Put appends a tool, or puts it in the place of one with its name.
func Put(tools []tool.Tool, t tool.Tool) []tool.Tool {
	if at := Index(tools, t.Name); at >= 0 {
		tools[at] = t
		return tools
	}
	return append(tools, t)
}

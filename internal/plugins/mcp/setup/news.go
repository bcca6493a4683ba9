package setup

import (
	"archimedes/internal/plugins/mcp/status"
	"archimedes/plugin"
)

// What the setup declares. Each action answers with News, and emits the same for a terminal.
var (
	Outcomes = plugin.News[News]{Plugin: status.ID, Is: func(n News) bool { return n.Survey != nil }}

	Look     = plugin.Action[plugin.None, News]{Plugin: status.ID, Name: "setup_look"}
	Scaffold = plugin.Action[plugin.None, News]{Plugin: status.ID, Name: "setup_scaffold"}
	// AddPreset takes a preset's name.
	AddPreset = plugin.Action[string, News]{Plugin: status.ID, Name: "setup_preset"}
	// PreviewImport takes the paths of sources.
	PreviewImport = plugin.Action[[]string, News]{Plugin: status.ID, Name: "setup_preview"}
	// Import takes the Preview that the person saw. It writes nothing if that no longer holds.
	Import = plugin.Action[Preview, News]{Plugin: status.ID, Name: "setup_import"}

	Declarations = []plugin.Declaration{Outcomes, Look, Scaffold, AddPreset, PreviewImport, Import}
)

// News is the outcome of an action.
type News struct {
	Action string `json:"action"`
	// Message says in a sentence or two what was done or, if Failed, why not.
	Message string `json:"message,omitzero"`
	Failed  bool   `json:"failed,omitzero"`
	// Wrote says that the file has changed.
	Wrote bool `json:"wrote,omitzero"`
	// Survey is always there, and is from after the action.
	Survey *Survey `json:"survey"`
	// Preview answers PreviewImport, and an Import whose preview was out of date.
	Preview *Preview `json:"preview,omitzero"`
}

// Survey is what there is to set up.
type Survey struct {
	// Exists and Problem are about .mcp.json, which is not written while it has a problem.
	Exists  bool   `json:"exists"`
	Problem string `json:"problem,omitzero"`
	// Trusted says that the project's .mcp.json may load.
	Trusted bool     `json:"trusted"`
	Presets []Preset `json:"presets"`
	Sources []Source `json:"sources"`
}

// Preset is a known server.
type Preset struct {
	Name    string   `json:"name"`
	About   string   `json:"about"`
	Command []string `json:"command"`
	// Present says that .mcp.json has a server of this name.
	Present bool `json:"present,omitzero"`
}

// Source is a file in which another tool may keep servers. Its names and problem are foreign text.
type Source struct {
	Tool    string   `json:"tool"`
	Path    string   `json:"path"`
	Exists  bool     `json:"exists"`
	Names   []string `json:"names"`
	Problem string   `json:"problem,omitzero"`
}

// Preview is what an import from some sources would do.
type Preview struct {
	Sources []string `json:"sources"`
	Entries []Entry  `json:"entries"`
}

// Entry is a server of a source. Its text is foreign, and holds no secret.
type Entry struct {
	Name   string `json:"name"`
	Source string `json:"source"`
	Fate   Fate   `json:"fate"`
	// Address is the command's name or the URL's host.
	Address string `json:"address,omitzero"`
	// Reason says why it is skipped.
	Reason string `json:"reason,omitzero"`
	// Warnings and Notes are about one that is added.
	Warnings []string `json:"warnings,omitzero"`
	Notes    []string `json:"notes,omitzero"`
}

// Fate is what an import does with an entry.
type Fate string

// Kept means that .mcp.json has the name already, and keeps its own entry.
const (
	Added   Fate = "added"
	Kept    Fate = "kept"
	Skipped Fate = "skipped"
)

// Count returns how many entries have a fate.
func (p *Preview) Count(fate Fate) (count int) {
	for _, entry := range p.Entries {
		if entry.Fate == fate {
			count++
		}
	}
	return count
}

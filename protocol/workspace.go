package protocol

// Workspace is where an engine works, and what it has loaded there.
type Workspace struct {
	WorkDir string `json:"cwd"`
	Trusted bool   `json:"trusted"`
	// NeedsTrust says that the project has resources of its own, and that nobody has decided about them.
	NeedsTrust bool   `json:"needsTrust"`
	Loaded     Loaded `json:"loaded"`
	// Themes are the paths of theme files, the first of a name outranking the others.
	Themes []string `json:"themes"`
	// Scope has provider/id, and :level if one is set, for each model that CycleModel goes through; none means all.
	Scope      []string    `json:"scope"`
	Extensions []Extension `json:"extensions,omitzero"`
}

// Extension is one of Pi's TypeScript extensions.
type Extension struct {
	Name       string     `json:"name"`
	SourceInfo SourceInfo `json:"sourceInfo"`
	Enabled    bool       `json:"enabled"`
	// Error says why it does not run, though it is enabled.
	Error string `json:"error,omitzero"`
}

// Loaded has the paths of the instruction files, and the names of the skills and templates.
type Loaded struct {
	Instructions []string `json:"instructions"`
	Skills       []string `json:"skills"`
	Templates    []string `json:"templates"`
}

// ContextParts divides the next request. The parts are estimates, scaled to the provider's count if Counted is set.
type ContextParts struct {
	Window int `json:"contextWindow"`
	// CompactAbove is 0 if automatic compaction is off.
	CompactAbove int           `json:"compactAbove"`
	Counted      bool          `json:"counted"`
	Parts        []ContextPart `json:"parts"`
	Sources      []Source      `json:"sources,omitempty"`
}

// Source is a file of instructions, or a directory from which skills, commands or agents were loaded.
type Source struct {
	// Kind is "instructions", "folder" for those that came with work in a folder, "skills", "commands" or "agents".
	Kind string `json:"kind"`
	Path string `json:"path"`
	// ImportedBy is the path of the instruction file that imports it, if one does.
	ImportedBy string `json:"importedBy,omitzero"`
	// Names are what was loaded from a directory.
	Names []string `json:"names,omitzero"`
}

// ContextPart is one thing in the context.
type ContextPart struct {
	// Group is "prompt", "tools", "files" or "messages".
	Group string `json:"group"`
	// Name is a part of the prompt, a tool, a kind of message, or the path of a file that was read or has instructions.
	Name   string `json:"name"`
	Tokens int    `json:"tokens"`
}

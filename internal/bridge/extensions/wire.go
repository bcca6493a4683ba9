package extensions

import (
	"archimedes/internal/bridge/relay"
	"archimedes/internal/store/session"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/protocol"
)

// What Go and the host say to each other, beside Pi's own events. The host's TypeScript types are generated from it.

// WireTypes lists the types from which the others can be reached.
func WireTypes() []any {
	return []any{
		Load{},
		Loaded{},
		Open{},
		Update{},
		Offer{},
		Call{},
		Checked{},
		Invocation{},
		Sent{},
		Providers{},
		Discovered{},
		RunStart{},
		EditedContext{},
		protocol.PluginError{},
		relay.ModelRequest{},
		relay.Streamed{},
	}
}

// Load has the extensions' factories run.
type Load struct {
	WorkDir    string  `json:"cwd"`
	Extensions []Named `json:"extensions"`
	Flags      []Flag  `json:"flags"`
	// Afresh reads their files again.
	Afresh bool `json:"afresh"`
}

// Named is an extension.
type Named struct {
	Name   string              `json:"name"`
	Source protocol.SourceInfo `json:"source"`
}

// Flag is a flag of the command line that is not ours.
type Flag struct {
	Name  string  `json:"name"`
	Value *string `json:"value,omitzero"`
	// Apart says that the value is the next argument, which is a message if the flag turns out to take none.
	Apart bool `json:"apart"`
}

// Loaded is the outcome of Load.
type Loaded struct {
	// Errors is by the extensions' names.
	Errors map[string]string `json:"errors"`
	// Flags has "boolean" or "string" for each flag that they declare.
	Flags map[string]string `json:"flags"`
}

// Open binds the loaded extensions to a session.
type Open struct {
	WorkDir      string         `json:"cwd"`
	Header       session.Header `json:"header"`
	SessionFile  string         `json:"sessionFile"`
	Mode         string         `json:"mode"`
	Plain        bool           `json:"plain"`
	Attended     bool           `json:"attended"`
	Trusted      bool           `json:"trusted"`
	ContextFiles []ContextFile  `json:"contextFiles"`
}

// ContextFile is an instruction file.
type ContextFile struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

// Update brings the host's mirror of the agent up to date.
type Update struct {
	Entries  []*session.Entry `json:"entries"`
	LeafID   string           `json:"leafId"`
	State    *State           `json:"state,omitzero"`
	Offering *Offering        `json:"offering,omitzero"`
}

// State is what changes often.
type State struct {
	Model    *llm.Model             `json:"model,omitzero"`
	Thinking llm.Level              `json:"thinking"`
	Idle     bool                   `json:"idle"`
	Pending  bool                   `json:"pending"`
	Usage    *protocol.ContextUsage `json:"usage,omitzero"`
}

// Offering is what the agent offers the model and the person.
type Offering struct {
	SystemPrompt string                  `json:"systemPrompt"`
	Tools        []llm.Tool              `json:"tools"`
	Active       []string                `json:"active"`
	Commands     []protocol.SlashCommand `json:"commands"`
	Scope        []*llm.Model            `json:"scope"`
}

// Offer is what the extensions add.
type Offer struct {
	// Events are those that have handlers.
	Events   []string                `json:"events"`
	Commands []protocol.SlashCommand `json:"commands"`
	Tools    []Tool                  `json:"tools"`
	Switches map[string]bool         `json:"switches"`
}

// Tool is an extension's.
type Tool struct {
	llm.Tool
	Guidelines []string `json:"guidelines"`
	ReadOnly   bool     `json:"readOnly"`
	Extension  string   `json:"extension"`
}

// Call is a use of any tool.
type Call struct {
	ID   string      `json:"id"`
	Name string      `json:"name"`
	Args jsonx.Value `json:"args"`
	// WorkDir is set for a subagent's, and Own says that the tool is an extension's.
	WorkDir string `json:"cwd,omitzero"`
	Own     bool   `json:"own,omitzero"`
}

// Checked is what the extensions make of a Call. It has arguments if they have changed them.
type Checked struct {
	Block     bool        `json:"block,omitzero"`
	Reason    string      `json:"reason,omitzero"`
	Terminate bool        `json:"terminate,omitzero"`
	Args      jsonx.Value `json:"args,omitzero"`
}

// Invocation is a slash command.
type Invocation struct {
	Name string `json:"name"`
	Args string `json:"args"`
}

// Sent is a message for the model. Without a delivery it asks for no reply.
type Sent struct {
	Message  *llm.Message      `json:"message"`
	Delivery protocol.Delivery `json:"delivery,omitzero"`
}

// Providers are those that extensions have registered or altered, with the models that can be used.
type Providers struct {
	IDs    []string     `json:"ids"`
	Models []*llm.Model `json:"models"`
}

// Discovered are the paths of more resources.
type Discovered struct {
	Skills    []string `json:"skills"`
	Templates []string `json:"templates"`
	Themes    []string `json:"themes"`
}

// RunStart is what the extensions add to a run. SystemPrompt is "" if they leave it as it is.
type RunStart struct {
	Messages     []*llm.Message `json:"messages"`
	SystemPrompt string         `json:"systemPrompt"`
}

// EditedContext is the content of one request.
type EditedContext struct {
	SystemPrompt string          `json:"systemPrompt"`
	Messages     []EditedMessage `json:"messages"`
}

// EditedMessage is that of an entry, or else a new one.
type EditedMessage struct {
	EntryID string       `json:"entryId,omitzero"`
	Message *llm.Message `json:"message,omitzero"`
}

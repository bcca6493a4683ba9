// Package remote is the part of the terminal UI that another process draws: that of Pi's extensions. The process pushes
// a Scene, which is kept and clipped here, and gets keys. The UI never waits for it.
package remote

import (
	"archimedes/internal/store/session"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/term"
	"archimedes/internal/term/keys"
	"archimedes/internal/term/theme"
	"archimedes/llm"
	"archimedes/protocol"
	"archimedes/tool"
)

// WireTypes lists what crosses to the process, whose TypeScript types are generated from it.
func WireTypes() []any {
	return []any{Scene{}, Order{}, Look{}, Input{}, Verdict{}, Subject{}, Query{}, Completion{}}
}

// Terminal is what a view.Terminal of ours also is.
type Terminal interface {
	Connect(Program) Sink
}

// Program is the other process. Its methods never wait.
type Program interface {
	// Set tells it of some state.
	Set(method string, params any)
	// Ask calls done on any goroutine, in the order of the answers. who names what the call is waiting for.
	Ask(method string, params any, done func(jsonx.Value, error)) (who func() string)
}

// Sink takes what the program says. Any goroutine may call it.
type Sink interface {
	Show(Scene)
	Obey(Order)
}

// Scene is all that the program has on the screen.
type Scene struct {
	// These take the place of our own.
	Header *Drawing `json:"header,omitzero"`
	Footer *Drawing `json:"footer,omitzero"`
	Editor *Drawing `json:"editor,omitzero"`
	// Dialog takes that of any editor.
	Dialog *Drawing `json:"dialog,omitzero"`

	Above        []string    `json:"above"`
	Below        []string    `json:"below"`
	Overlays     []Patch     `json:"overlays"`
	OverlayCaret *term.Point `json:"overlayCaret,omitzero"`

	// Focused says that a dialog or an overlay has the keyboard, and Listens that the program sees keys first.
	Focused   bool     `json:"focused"`
	Listens   bool     `json:"listens"`
	Shortcuts []string `json:"shortcuts"`
	Completes bool     `json:"completes"`

	Draws         Claims  `json:"draws"`
	Working       Working `json:"working"`
	ThinkingLabel string  `json:"thinkingLabel"`
	// Loading says that the claims are yet to come.
	Loading bool `json:"-"`
}

// Drawing is a component's lines.
type Drawing struct {
	Lines []string    `json:"lines"`
	Caret *term.Point `json:"caret,omitzero"`
}

// Patch floats over the screen.
type Patch struct {
	Row    int      `json:"row"`
	Column int      `json:"column"`
	Width  int      `json:"width"`
	Lines  []string `json:"lines"`
}

// Claims are the items of the transcript that the program draws: by a tool's name, a custom type or a kind of text.
type Claims struct {
	Tools    []string `json:"tools"`
	Messages []string `json:"messages"`
	Entries  []string `json:"entries"`
	Markdown []string `json:"markdown"`
	// Edition changes when it would draw them differently.
	Edition int `json:"edition"`
}

// Working alters the line that shows that the agent is at work. Empty Frames leave out the spinner.
type Working struct {
	Message    string   `json:"message,omitzero"`
	Hidden     bool     `json:"hidden,omitzero"`
	Frames     []string `json:"frames,omitzero"`
	IntervalMs int      `json:"intervalMs,omitzero"`
}

// Order is something to do once. It has one of its fields.
type Order struct {
	Draft    *string `json:"draft,omitzero"`
	Submit   *string `json:"submit,omitzero"`
	Paste    string  `json:"paste,omitzero"`
	Theme    string  `json:"theme,omitzero"`
	Expanded *bool   `json:"expanded,omitzero"`
	Signal   string  `json:"signal,omitzero"`
	Quit     bool    `json:"-"`
}

// Look is what the program draws for.
type Look struct {
	Width    int                     `json:"width"`
	Height   int                     `json:"height"`
	Theme    *theme.Theme            `json:"theme"`
	Themes   []string                `json:"themes"`
	Keys     map[string][]string     `json:"keys"`
	Commands []protocol.SlashCommand `json:"commands"`
	Expanded bool                    `json:"expanded"`
}

// Input is a key or a paste.
type Input struct {
	Key   keys.Key `json:"key"`
	Paste string   `json:"paste,omitzero"`
}

// Verdict is what is left for us to do about an Input: all of it, another key, an action, or nothing.
type Verdict struct {
	Pass   bool        `json:"pass,omitzero"`
	Key    *keys.Key   `json:"key,omitzero"`
	Action keys.Action `json:"action,omitzero"`
}

// Subject is an item of the transcript. It has one of the first four fields.
type Subject struct {
	Call     *Call          `json:"call,omitzero"`
	Message  *llm.Message   `json:"message,omitzero"`
	Entry    *session.Entry `json:"entry,omitzero"`
	Markdown *Markdown      `json:"markdown,omitzero"`
	Width    int            `json:"width"`
	Expanded bool           `json:"expanded"`
}

// Call is a use of a tool, with its result so far.
type Call struct {
	ID      string      `json:"id"`
	Name    string      `json:"name"`
	Args    jsonx.Value `json:"args,omitzero"`
	Result  tool.Result `json:"result"`
	Running bool        `json:"running"`
	Failed  bool        `json:"failed"`
}

// Markdown is a text to transform. Its kind is "user", "assistant" or "assistant-thinking".
type Markdown struct {
	Kind string `json:"kind"`
	Text string `json:"text"`
}

// Query asks for completions. Asked says that the person pressed Tab.
type Query struct {
	Before string `json:"before"`
	Asked  bool   `json:"asked"`
}

// Completion has all of the text before the caret, as it would be afterwards.
type Completion struct {
	Label  string `json:"label"`
	Detail string `json:"detail"`
	Before string `json:"before"`
}

// Package view is the half of a plugin that draws in a terminal, ours or Pi's. A plugin that only needs a widget, a
// status line or a form can do without it: plugin.Host shows those in every front end.
package view

import (
	"context"
	"slices"
	"time"

	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/term"
	"archimedes/internal/term/keys"
	"archimedes/internal/term/theme"
	"archimedes/llm"
	"archimedes/protocol"
	"archimedes/tool"
)

// These are from the terminal kit.
type (
	// Screen is what to draw for: its Width and Height in cells, and its Theme.
	Screen = term.Screen
	// Theme colours text, as in Fg("accent", text) and Bg("selectedBg", text).
	Theme = theme.Theme
	// Role is a use of colour, by its name in a theme's file: "text", "muted", "success", "error" and so on.
	Role = theme.Role
	// RGB is a colour.
	RGB = theme.RGB
	// Frame is the Lines of an overlay, and its Caret, which may be nil.
	Frame = term.Frame
	// Point is a column X and a line Y, from 0.
	Point = term.Point
	// Border draws the editor's frame.
	Border = term.Border
	// Key is a key that was pressed, or a paste. Its Name is like "escape" or "ctrl+shift+p", and its Text is what it
	// types.
	Key = keys.Key
	// Binding is an Action with its default Keys, which are names of keys, and a line of Help.
	Binding = keys.Binding
	// KeyAction is the name by which keybindings.json knows what some keys do.
	KeyAction = keys.Action
)

// Terminal is the half of the host that draws. A view pushes lines and the terminal keeps them, so no terminal waits
// for a plugin. All of one plugin's callbacks run in order, on one goroutine of its own, so a view needs no lock.
// The methods never wait. Those of Notices are for that goroutine; any may call the others.
type Terminal interface {
	Notices
	Slots
	Keyboard

	// Settings returns the plugin's own settings. After a change the view is set up anew.
	Settings() map[string]any
	Env() environ.Env
	// Go runs slow work off the plugin's goroutine, and then what it returns, unless that is nil, on it.
	// None starts before the first frame.
	Go(work func(ctx context.Context) (then func()))
	// After calls do once the time has passed, unless cancel, called on the plugin's goroutine, comes first.
	After(delay time.Duration, do func()) (cancel func())
	// Act is for plugin.Action.Send, which knows the types.
	Act(action string, data jsonx.Value)
}

// Notices tell a view what goes on. OnScreen and OnStatus are called at once, and then on each change.
type Notices interface {
	OnScreen(func(Screen))
	OnStatus(func(Status))
	// OnEvent gets the agent's events but for the pieces of replies and of output. They include PluginState,
	// FormOpened and FormClosed, and the Response to each shell command of the user's.
	OnEvent(func(protocol.Record))
	// OnKey says that the person pressed a key or pasted, but not what: it may be part of a password.
	OnKey(func())
	// OnPaste gets text that was pasted or dropped into the editor, once it is there.
	OnPaste(func(text string))
}

// Status is the agent at a glance.
type Status struct {
	Version, WorkDir, SessionName string
	// Model is nil until one is set up.
	Model    *llm.Model
	Thinking llm.Level
	Running  bool
	// Fresh says that the transcript has no message yet.
	Fresh bool
	// Tokens and Cost are the session's, its children's included. Context may be nil.
	Tokens  protocol.Tokens
	Cost    float64
	Context *protocol.ContextUsage
	// Texts are the plugins' status texts, clean and in a stable order.
	Texts []string
	// Loaded names the instruction files, skills and templates.
	Loaded protocol.Loaded
	// Quiet is the quietStartup setting: "", "header" (no list of what is loaded) or "true" (no header).
	Quiet string
	// Keys gives the label of each of Pi's actions that has a key.
	Keys map[KeyAction]string
}

// Slots are the places that a view fills. Lines wider than the screen are cut; nil empties a slot.
type Slots interface {
	// SetHeader fills the start of the transcript.
	SetHeader(lines []string)
	SetFooter(lines []string)
	// SetStatus adds a text to Status.Texts, in this terminal alone.
	SetStatus(text string)
	SetWidget(place protocol.Place, lines []string)
	// OpenOverlay puts a frame in place of the editor, and gives it all keys, Escape too, until it is closed.
	OpenOverlay(onKey func(Key)) Overlay
	// OpenReplay is OpenOverlay with another conversation on the rest of the screen. It keeps the keys that scroll
	// and expand.
	OpenReplay(onKey func(Key)) Replay
	// RenderTool draws the body of a tool's calls, below the line that names the call: those that succeeded, and any
	// whose result has details. It is asked only for calls that are on screen. Returning nil leaves the call to the
	// terminal.
	RenderTool(name string, render func(ToolView, Screen) []string)
	// ExtendTool is RenderTool for lines that go below what the terminal shows of the result.
	ExtendTool(name string, render func(ToolView, Screen) []string)
	// SetToolTitle heads a tool's calls with a title, in place of its name and arguments.
	SetToolTitle(name, title string)
	// ClaimCalls draws calls whole, with their heading and however they stand. It replaces the view's earlier claim.
	ClaimCalls(claim Claim, render func(ToolView, Screen) []string)
	SetEditorBorder(border Border)
	SetThinkingStyle(style ThinkingStyle)
	// Notify adds a line to the transcript.
	Notify(severity protocol.Severity, message string)
	// Signal writes a control sequence that draws nothing, such as a desktop notification.
	Signal(sequence string)
}

// Overlay is an open dialog of a plugin's.
type Overlay interface {
	Draw(frame Frame)
	Close()
}

// Replay is an overlay below a conversation, which is drawn as the terminal's own is.
type Replay interface {
	Overlay
	// Show adds an agent's events to the conversation, and Clear empties it.
	Show(events []protocol.Record)
	Clear()
}

// ToolView is a call, with its result so far.
type ToolView struct {
	ID, Name string
	Args     jsonx.Value
	Result   tool.Result
	Expanded bool
	// With neither of these, the call has succeeded.
	Running, Failed bool
}

// Claim picks the calls of some tools.
type Claim struct {
	Tools []string
	// Details, if set, also picks any call whose result's details have all these members: its tool may be gone.
	Details []string
}

// Covers reports whether the claim picks a call.
func (c Claim) Covers(call ToolView) bool {
	if slices.Contains(c.Tools, call.Name) {
		return true
	}
	var members map[string]jsonx.Value
	details := call.Result.Details
	return len(c.Details) > 0 && len(details) > 0 && jsonx.Unmarshal(details, &members) == nil &&
		!slices.ContainsFunc(c.Details, func(name string) bool { return members[name] == nil })
}

// ThinkingStyle is how thinking blocks are drawn.
type ThinkingStyle struct {
	Label      string
	LabelColor RGB
	// Muted draws all of a block, code included, in subdued colours.
	Muted bool
	// Unindent removes the indentation that all lines of a code block share.
	Unindent bool
}

// ColorIn returns the label's colour in a theme. The usual gold is lost on white.
func (s ThinkingStyle) ColorIn(t *Theme) RGB {
	if t.Dark {
		return s.LabelColor
	}
	return s.LabelColor.Mix(RGB{}, 0.42)
}

// Keyboard reaches the keys and the editor.
type Keyboard interface {
	// AddShortcut binds keys, which keybindings.json can change, while the editor has the keyboard. A nil do leaves
	// the keys to others, until it is called again.
	AddShortcut(binding Binding, do func())
	// AddCommand adds a slash command that only a terminal has. There it replaces the plugin's own of that name.
	AddCommand(name, description string, run func(arguments string))
	// Insert pastes text at the caret.
	Insert(text string)
	// Attach puts a marker, [Image #N], in the draft: in place of the text replacing if the draft has it, and else at
	// the caret. While the marker stays, the image is previewed and goes with the prompt.
	Attach(image llm.Block, replacing string)
}

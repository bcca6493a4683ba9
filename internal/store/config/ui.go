package config

import "strings"

// UI holds the settings of the terminal UI.
type UI struct {
	Theme             string `json:"theme"`
	TUIMode           Mode   `json:"tuiMode"`
	QuietStartup      Switch `json:"quietStartup"`
	HideThinkingBlock bool   `json:"hideThinkingBlock"`

	ExternalEditor         string       `json:"externalEditor"`
	DoubleEscapeAction     EscapeAction `json:"doubleEscapeAction"`
	TreeFilterMode         TreeFilter   `json:"treeFilterMode"`
	AutocompleteMaxVisible Count        `json:"autocompleteMaxVisible"`
	EnableSkillCommands    bool         `json:"enableSkillCommands"`
	EditorPaddingX         Count        `json:"editorPaddingX"`
	OutputPad              Count        `json:"outputPad"`

	FullscreenExitOutput   ExitOutput `json:"fullscreenExitOutput"`
	FullscreenScrollbar    Scrollbar  `json:"fullscreenScrollbar"`
	FullscreenCopyOnSelect bool       `json:"fullscreenCopyOnSelect"`
	// FullscreenWheelScrollLines is "auto" or a number.
	FullscreenWheelScrollLines Switch `json:"fullscreenWheelScrollLines"`

	Terminal struct {
		ShowImages           bool  `json:"showImages"`
		ImageWidthCells      Count `json:"imageWidthCells"`
		ShowTerminalProgress bool  `json:"showTerminalProgress"`
		// Each of these is "auto", "true" or "false"; Images may be "kitty" or "iterm2".
		Hyperlinks Switch `json:"hyperlinks"`
		TrueColor  Switch `json:"trueColor"`
		Images     Switch `json:"images"`
	} `json:"terminal"`
}

func defaultUI() UI {
	ui := UI{
		Theme: "system", TUIMode: Fullscreen, QuietStartup: "false", DoubleEscapeAction: "tree",
		TreeFilterMode:         "default",
		AutocompleteMaxVisible: 5, EnableSkillCommands: true, OutputPad: 1,
		FullscreenExitOutput: "transcript", FullscreenScrollbar: "auto",
		FullscreenCopyOnSelect: true, FullscreenWheelScrollLines: "auto",
	}
	ui.Terminal.ShowImages, ui.Terminal.ImageWidthCells = true, 60
	ui.Terminal.Hyperlinks, ui.Terminal.TrueColor, ui.Terminal.Images = "auto", "auto", "auto"
	return ui
}

// Mode says whether the UI takes the whole screen, or leaves the transcript to the terminal's scrollback.
type Mode string

// The modes.
const (
	Fullscreen Mode = "fullscreen"
	Regular    Mode = "regular"
)

// UnmarshalText accepts a choice in any letter case.
func (m *Mode) UnmarshalText(text []byte) error { return oneOf(m, text, Fullscreen, Regular) }

// EscapeAction is what Esc does twice in an empty editor.
type EscapeAction string

// UnmarshalText accepts a choice in any letter case.
func (a *EscapeAction) UnmarshalText(text []byte) error {
	return oneOf(a, text, "tree", "fork", "none")
}

// TreeFilter is the entries that /tree shows at first.
type TreeFilter string

// UnmarshalText accepts a choice in any letter case.
func (f *TreeFilter) UnmarshalText(text []byte) error {
	return oneOf(f, text, "default", "no-tools", "user-only", "labeled-only", "all")
}

// ExitOutput is what the full screen leaves behind.
type ExitOutput string

// UnmarshalText accepts a choice in any letter case.
func (o *ExitOutput) UnmarshalText(text []byte) error {
	return oneOf(o, text, "transcript", "resume-hint")
}

// Scrollbar says when the transcript has one.
type Scrollbar string

// UnmarshalText accepts a choice in any letter case.
func (s *Scrollbar) UnmarshalText(text []byte) error {
	return oneOf(s, text, "auto", "always", "hidden")
}

// Switch is a setting that Pi writes as a boolean, a number or a word. It holds any of them as a word.
type Switch string

// UnmarshalJSON accepts the words that any such setting has.
func (s *Switch) UnmarshalJSON(data []byte) error {
	word := strings.Trim(string(data), `"`)
	if word != "" && strings.Trim(word, "0123456789") == "" {
		*s = Switch(word)
		return nil
	}
	return oneOf(s, []byte(word), "true", "false", "auto", "header", "kitty", "iterm2")
}

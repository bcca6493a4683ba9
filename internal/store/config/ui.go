package config

import "archimedes/internal/sys/i18n"

// UI holds the settings of the terminal UI.
type UI struct {
	Theme             string `json:"theme"`
	TUIMode           Mode   `json:"tuiMode"`
	QuietStartup      Switch `json:"quietStartup"`
	HideThinkingBlock bool   `json:"hideThinkingBlock"`

	ExternalEditor         string     `json:"externalEditor"`
	DoubleEscapeAction     string     `json:"doubleEscapeAction"`
	TreeFilterMode         TreeFilter `json:"treeFilterMode"`
	AutocompleteMaxVisible Count      `json:"autocompleteMaxVisible"`
	EnableSkillCommands    bool       `json:"enableSkillCommands"`
	EditorPaddingX         Count      `json:"editorPaddingX"`
	OutputPad              Count      `json:"outputPad"`

	FullscreenExitOutput   string `json:"fullscreenExitOutput"`
	FullscreenScrollbar    string `json:"fullscreenScrollbar"`
	FullscreenCopyOnSelect bool   `json:"fullscreenCopyOnSelect"`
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

// Mode says whether the UI takes the whole screen, or leaves the transcript to the terminal's scrollback.
type Mode string

// The modes.
const (
	Fullscreen Mode = "fullscreen"
	Regular    Mode = "regular"
)

// TreeFilter is the entries that /tree shows.
type TreeFilter string

// TreeFilters lists them all.
func TreeFilters() []TreeFilter {
	return []TreeFilter{"default", "no-tools", "user-only", "labeled-only", "all"}
}

func (ui *UI) displaySection() Section {
	return Section{"UI & Display", []Setting{{
		Key: "theme", field: &ui.Theme, Kind: Text, Default: "system", Menu: LookMenu,
		Label: "Theme", Help: "The terminal's colours.",
	}, {
		Key: "tuiMode", field: &ui.TUIMode, Kind: Choice, Default: Fullscreen, Choices: []any{Fullscreen, Regular},
		Label: "Screen mode", Help: "Take the whole screen, or use the terminal's own scrollback.", Menu: LookMenu,
	}, {
		Key: "hideThinkingBlock", field: &ui.HideThinkingBlock, Kind: Toggle, Default: false, Menu: LookMenu,
		Label: "Fold thinking", Help: "Show only the label of a thinking block.",
	}, {
		Key: "quietStartup", field: &ui.QuietStartup, Kind: Choice, Menu: LookMenu,
		Default: false, Choices: []any{false, "header", true},
		Label: "Quiet start", Help: "header hides the list of what is loaded; true hides the splash too.",
	}, {
		Key: "outputPad", field: &ui.OutputPad, Kind: Number, Default: 1, Max: 1, Menu: LookMenu,
		Label: "Transcript margin", Help: "Columns beside the transcript.",
	}, {
		Key: "editorPaddingX", field: &ui.EditorPaddingX, Kind: Number, Default: 0, Max: 3, Menu: LookMenu,
		Label: "Editor margin", Help: "Columns inside the editor's frame.",
	}, {
		Key: "fullscreenScrollbar", field: &ui.FullscreenScrollbar, Kind: Choice, Menu: LookMenu,
		Default: "auto", Choices: []any{"auto", "always", "hidden"},
		Label: "Scrollbar", Help: "auto shows it while you are scrolled up.",
	}, {
		Key: "fullscreenExitOutput", field: &ui.FullscreenExitOutput, Kind: Choice, Menu: LookMenu,
		Default: "transcript", Choices: []any{"transcript", "resume-hint"},
		Label: "Left on exit", Help: "What stays in the terminal after the full screen.",
	}}}
}

func (ui *UI) inputSection() Section {
	return Section{"Keys & Mouse", []Setting{{
		Key: "doubleEscapeAction", field: &ui.DoubleEscapeAction, Kind: Choice, Menu: InputMenu,
		Default: "rewind", Choices: []any{"rewind", "tree", "fork", "none"}, Implied: true,
		Label: "Esc twice", Help: "What it opens from an empty editor.",
	}, {
		Key: "treeFilterMode", field: &ui.TreeFilterMode, Kind: Choice, Menu: InputMenu,
		Default: "default", Choices: choicesOf(TreeFilters()),
		Label: "Tree filter", Help: "The entries that /tree shows at first.",
	}, {
		Key: "autocompleteMaxVisible", field: &ui.AutocompleteMaxVisible, Kind: Number, Default: 5, Min: 3, Max: 20,
		Label: "Completions shown", Help: "Rows below the editor.", Menu: InputMenu,
	}, {
		Key: "enableSkillCommands", field: &ui.EnableSkillCommands, Kind: Toggle, Default: true, Menu: InputMenu,
		Label: "Skill commands", Help: "Offer each skill as /skill:name.",
	}, {
		Key: "externalEditor", field: &ui.ExternalEditor, Kind: Text, Unset: "Automatic", Menu: InputMenu,
		Label: "External editor", Help: "The command that edits a draft. Without one, $VISUAL or $EDITOR does.",
	}, {
		Key: "fullscreenCopyOnSelect", field: &ui.FullscreenCopyOnSelect, Kind: Toggle, Default: true, Menu: InputMenu,
		Label: "Copy on select", Help: "Copy text as soon as the mouse has selected it.",
	}, {
		Key: "fullscreenWheelScrollLines", field: &ui.FullscreenWheelScrollLines, Kind: Number, Menu: InputMenu,
		Default: "auto", Min: 1, Max: 100, Word: "auto", Choices: []any{"auto", 1, 2, 3, 5, 10},
		Label: "Wheel lines", Help: "Lines for each step of the mouse wheel.",
	}}}
}

func (ui *UI) terminalSection() Section {
	t := &ui.Terminal
	detected := []any{"auto", true, false}
	return Section{"Terminal", []Setting{{
		Key: "terminal.showImages", field: &t.ShowImages, Kind: Toggle, Default: true, Menu: TerminalMenu,
		Label: "Show images", Help: "Draw images in the transcript and above the editor.",
	}, {
		Key: "terminal.imageWidthCells", field: &t.ImageWidthCells, Kind: Number, Default: 60, Min: 1,
		Label: "Image width", Help: "The most columns that an image takes.", Menu: TerminalMenu,
	}, {
		Key: "terminal.images", field: &t.Images, Kind: Choice, Menu: TerminalMenu,
		Default: "auto", Choices: []any{"auto", "kitty", "iterm2", false},
		Label: "Image protocol", Help: "How images reach the terminal.",
	}, {
		Key: "terminal.showTerminalProgress", field: &t.ShowTerminalProgress, Kind: Toggle, Default: false,
		Label: "Progress in the tab", Help: "Tell the terminal while the agent works.", Menu: TerminalMenu,
	}, {
		Key: "terminal.hyperlinks", field: &t.Hyperlinks, Kind: Choice, Default: "auto", Choices: detected,
		Label: "Links", Help: "Whether the terminal can follow links.", Menu: TerminalMenu,
	}, {
		Key: "terminal.trueColor", field: &t.TrueColor, Kind: Choice, Default: "auto", Choices: detected,
		Label: "True colour", Help: "Whether the terminal has 24-bit colour. Read at the start.", Menu: TerminalMenu,
	}}}
}

// piSection has the rest of what only Pi reads.
func piSection() Section {
	toggle := func(key string, label i18n.ID, on bool) Setting {
		return Setting{Key: key, Kind: Toggle, Default: on, Label: label, PiOnly: true}
	}
	return Section{"More for Pi", []Setting{
		toggle("showHardwareCursor", "Use the terminal's cursor", false),
		toggle("terminal.clearOnShrink", "Clear emptied rows", false),
		toggle("collapseChangelog", "Short changelog", false),
		{Key: "markdown.codeBlockIndent", Kind: Code, Label: "Indent of code blocks", PiOnly: true},
		{
			Key: "markdown.mermaid", Kind: Choice, Default: "streaming", Choices: []any{"off", "final", "streaming"},
			Label: "Diagrams in the terminal", PiOnly: true,
		},
		toggle("notices.cacheMisses", "Notify of cache misses", false),
		toggle("notices.cacheWarming", "Notify of the cost of cache warming", false),
		toggle("notices.compactionCosts", "Notify of the cost of summaries", false),
		toggle("notices.reasoningDrops", "Notify of dropped reasoning", false),
		toggle("warnings.anthropicExtraUsage", "Warn of paid extra usage at Anthropic", true),
		toggle("enableAnalytics", "Share analytics", false),
	}}
}

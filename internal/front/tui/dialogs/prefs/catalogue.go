package prefs

import (
	"cmp"
	"strings"
	"time"

	"archimedes/internal/store/config"
	"archimedes/plugin"
)

// settingsOf lists what /settings offers, with the values in force.
func settingsOf(s *config.Settings) (all []*setting) {
	for _, group := range []struct {
		name     string
		settings []*setting
	}{
		{"look", lookSettings(s)}, {"agent", agentSettings(s)}, {"input", inputSettings(s)}, {
			"terminal", terminalSettings(s),
		},
	} {
		for _, one := range group.settings {
			one.group, one.Help = group.name, one.Help+" ("+one.Key+")"
			all = append(all, one)
		}
	}
	return all
}

func lookSettings(s *config.Settings) []*setting {
	return []*setting{
		text("Theme", "theme", s.Theme, "The colours. Each is previewed as you move."),
		choice("Screen mode", "tuiMode", s.TUIMode, "fullscreen regular",
			"Take the whole screen, or use the terminal's own scrollback."),
		toggle("Fold thinking", "hideThinkingBlock", s.HideThinkingBlock, "Show only the label of a thinking block."),
		choice("Quiet start", "quietStartup", s.QuietStartup, "false header true",
			"header hides the list of what is loaded; true hides the splash too."),
		number("Transcript margin", "outputPad", s.OutputPad, 1, 0, 1, "Columns beside the transcript."),
		number("Editor margin", "editorPaddingX", s.EditorPaddingX, 0, 0, 3, "Columns inside the editor's frame."),
		choice("Scrollbar", "fullscreenScrollbar", s.FullscreenScrollbar, "auto always hidden",
			"auto shows it while you are scrolled up."),
		choice("Left on exit", "fullscreenExitOutput", s.FullscreenExitOutput, "transcript resume-hint",
			"What stays in the terminal after the full screen."),
	}
}

func agentSettings(s *config.Settings) []*setting {
	const queueModes = "one-at-a-time all"
	timeout := config.Count(time.Duration(s.HTTPIdleTimeout).Milliseconds())
	return []*setting{
		choice("Default thinking", "defaultThinkingLevel", cmp.Or(s.DefaultThinkingLevel, "medium"),
			"off minimal low medium high xhigh max", "The level of a new session."),
		toggle("Compact automatically", "compaction.enabled", s.Compaction.Enabled,
			"Summarise older messages when the context is nearly full."),
		number("Compaction reserve", "compaction.reserveTokens", s.Compaction.ReserveTokens, 16384, 0, 0,
			"Compact when fewer tokens than this are free."),
		number("Compaction keeps", "compaction.keepRecentTokens", s.Compaction.KeepRecentTokens, 20000, 0, 0,
			"About how many recent tokens stay as they are."),
		toggle("Retry", "retry.enabled", s.Retry.Enabled,
			"Try again after a network fault, a server error or a rate limit."),
		number("Retries", "retry.maxRetries", s.Retry.MaxRetries, 3, 0, 0, "How many in a row."),
		number("Reply timeout", "httpIdleTimeoutMs", timeout, 300_000, 0, 0,
			"Milliseconds for which a reply may make no progress; 0 is for ever."),
		choice("Steering messages", "steeringMode", s.SteeringMode, queueModes, "How many queued ones a turn takes."),
		choice("Follow-up messages", "followUpMode", s.FollowUpMode, queueModes, "How many queued ones a turn takes."),
		toggle("Shrink images", "images.autoResize", s.Images.AutoResize, "Send images at no more than 2000 pixels."),
		toggle("Block images", "images.blockImages", s.Images.BlockImages, "Send no image to a model."),
		choice("Trust new projects", "defaultProjectTrust", s.DefaultProjectTrust, "ask always never",
			"For projects without a saved decision."),
	}
}

func inputSettings(s *config.Settings) []*setting {
	return []*setting{
		choice("Esc twice", "doubleEscapeAction", s.DoubleEscapeAction, "tree fork none",
			"What it opens from an empty editor."),
		choice("Tree filter", "treeFilterMode", s.TreeFilterMode, "default no-tools user-only labeled-only all",
			"The entries that /tree shows at first."),
		number("Completions shown", "autocompleteMaxVisible", s.AutocompleteMaxVisible, 5, 3, 20,
			"Rows below the editor."),
		toggle("Skill commands", "enableSkillCommands", s.EnableSkillCommands, "Offer each skill as /skill:name."),
		text("External editor", "externalEditor", s.ExternalEditor,
			"The command that edits a draft. Without one, $VISUAL or $EDITOR does."),
		toggle("Copy on select", "fullscreenCopyOnSelect", s.FullscreenCopyOnSelect,
			"Copy text as soon as the mouse has selected it."),
		choice("Wheel lines", "fullscreenWheelScrollLines", s.FullscreenWheelScrollLines, "auto 1 2 3 5 10",
			"Lines for each step of the mouse wheel."),
	}
}

func terminalSettings(s *config.Settings) []*setting {
	t := s.Terminal
	return []*setting{
		toggle("Show images", "terminal.showImages", t.ShowImages,
			"Draw images in the transcript and above the editor."),
		number("Image width", "terminal.imageWidthCells", t.ImageWidthCells, 60, 1, 0,
			"The most columns that an image takes."),
		choice("Image protocol", "terminal.images", t.Images, "auto kitty iterm2 false",
			"How images reach the terminal."),
		toggle("Progress in the tab", "terminal.showTerminalProgress", t.ShowTerminalProgress,
			"Tell the terminal while the agent works."),
		choice("Links", "terminal.hyperlinks", t.Hyperlinks, "auto true false",
			"Whether the terminal can follow links."),
		choice("True colour", "terminal.trueColor", t.TrueColor, "auto true false",
			"Whether the terminal has 24-bit colour. Read at the start."),
	}
}

func toggle(label, key string, value bool, help string) *setting {
	return &setting{label: label, value: value, Field: plugin.Field{Key: key, Help: help, Default: false}}
}

func text(label, key, value, help string) *setting {
	return &setting{label: label, value: value, Field: plugin.Field{Key: key, Help: help, Default: ""}}
}

func choice[T ~string](label, key string, value T, choices, help string) *setting {
	s := text(label, key, string(value), help)
	s.Choices = strings.Fields(choices)
	return s
}

func number(label, key string, value config.Count, fallback, least, most int, help string) *setting {
	return &setting{
		label: label, value: int(value), Field: plugin.Field{
			Key: key, Help: help, Default: fallback, Min: least, Max: most,
		},
	}
}

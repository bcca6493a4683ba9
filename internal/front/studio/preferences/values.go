package preferences

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"archimedes/internal/store/config"
	"archimedes/internal/sys/i18n"
	"archimedes/internal/sys/jsonx"
	"archimedes/plugin"
)

const version = 1

// Values are the preferences in force.
type Values struct {
	Language              Language     `json:"language"`
	Theme                 Theme        `json:"theme"`
	ChatFontSize          int          `json:"chatFontSize"`
	ChatSendShortcut      SendShortcut `json:"chatSendShortcut"`
	ChatMermaidTheme      MermaidTheme `json:"chatMermaidTheme"`
	ChatBackgroundImage   string       `json:"chatBackgroundImage"`
	ChatBackgroundOpacity float64      `json:"chatBackgroundOpacity"`
	CommitLanguage        string       `json:"commitLanguage"`
	CommitMessagePrompt   string       `json:"commitMessagePrompt"`
	CommitModel           string       `json:"commitModel"`
}

type (
	// Language is that of Studio's own texts.
	Language string
	// Theme colours the pages.
	Theme string
	// SendShortcut is the key that sends a message.
	SendShortcut string
	// MermaidTheme colours diagrams.
	MermaidTheme string
)

// The choices. An automatic one follows the browser or the editor.
const (
	AutoLanguage      Language = "auto"
	English           Language = "en"
	SimplifiedChinese Language = "zh-cn"

	AutoTheme    Theme = "auto"
	Light        Theme = "light"
	Dark         Theme = "dark"
	HighContrast Theme = "highContrast"

	Enter     SendShortcut = "enter"
	CtrlEnter SendShortcut = "ctrlEnter"

	MermaidDefault MermaidTheme = "default"
	MermaidNeutral MermaidTheme = "neutral"
	MermaidDark    MermaidTheme = "dark"
	MermaidForest  MermaidTheme = "forest"
	MermaidBase    MermaidTheme = "base"
)

const (
	imageKey   = "chatBackgroundImage"
	opacityKey = "chatBackgroundOpacity"
)

// CommitLanguages are those in which a commit message can be asked for.
func CommitLanguages() []i18n.ID {
	return []i18n.ID{
		"English", "French", "Italian", "German", "Spanish", "Russian", "Chinese (Simplified)", "Chinese (Traditional)",
		"Japanese", "Korean", "Czech", "Portuguese (Brazil)", "Turkish", "Polish",
	}
}

// reader returns a stored value, or the default and what is wrong. With nothing stored it returns the default.
type reader func(stored jsonx.Value) (any, error)

func readers() map[string]reader {
	return map[string]reader{
		"language":            oneOf(AutoLanguage, English, SimplifiedChinese),
		"theme":               oneOf(AutoTheme, Light, Dark, HighContrast),
		"chatFontSize":        plugin.Field{Default: 13, Min: 8, Max: 32}.Read,
		"chatSendShortcut":    oneOf(Enter, CtrlEnter),
		"chatMermaidTheme":    oneOf(MermaidDefault, MermaidNeutral, MermaidDark, MermaidForest, MermaidBase),
		imageKey:              plugin.Field{Default: ""}.Read,
		opacityKey:            readOpacity,
		"commitLanguage":      oneOf(CommitLanguages()...),
		"commitMessagePrompt": plugin.Field{Default: ""}.Read,
		"commitModel":         readModel,
	}
}

// oneOf takes the first choice for the default.
func oneOf[T ~string](choices ...T) reader {
	field := plugin.Field{Default: string(choices[0])}
	for _, choice := range choices {
		field.Choices = append(field.Choices, string(choice))
	}
	return field.Read
}

func readModel(stored jsonx.Value) (any, error) {
	model, err := plugin.Field{Default: "", Pattern: `^$|^[^/\s][^/]*/.+$`}.Read(stored)
	if err != nil {
		return model, i18n.NewError("must be written as provider/model")
	}
	return model, nil
}

func readOpacity(stored jsonx.Value) (any, error) {
	opacity := 1.0
	if stored == nil || stored.Kind() == 'n' {
		return opacity, nil
	}
	if err := jsonx.Unmarshal(stored, &opacity); err != nil || opacity < 0 || opacity > 1 {
		return 1.0, errors.New("must be a number from 0 to 1")
	}
	return opacity, nil
}

// Load reads the user's preferences. A bad value is reported and takes its default, as all do in a file that does not
// parse or is of a newer version.
func Load(agentDir string) (values Values, problems []error) {
	path := File(agentDir)
	var stored map[string]jsonx.Value
	err := config.ReadJSON(path, &stored)
	if err == nil {
		err = checkVersion(path, stored)
	}
	if err != nil {
		stored = nil
		problems = []error{fmt.Errorf("%w; the file is ignored", err)}
	}
	read, checked := readers(), map[string]any{}
	keys := slices.Sorted(maps.Keys(read))
	for _, err := range config.CheckKeys(jsonx.MustMarshal(stored), keys) {
		problems = append(problems, fmt.Errorf("%s: %w", path, err))
	}
	for _, key := range keys {
		checked[key], err = read[key](stored[key])
		if err != nil {
			problems = append(problems, fmt.Errorf("%s: %s %w; it is ignored", path, key, err))
		}
	}
	_ = jsonx.Unmarshal(jsonx.MustMarshal(checked), &values) // each has its member's type
	return values, problems
}

// File returns the path of the preferences.
func File(agentDir string) string { return filepath.Join(agentDir, "archimedes", "studio.json") }

func checkVersion(path string, stored map[string]jsonx.Value) error {
	found, err := plugin.Field{Default: version, Min: 1}.Read(stored["version"])
	if err != nil {
		return fmt.Errorf("%s: version %w", path, err)
	}
	if found != version {
		return fmt.Errorf("%s is of version %d, which needs a newer Archimedes", path, found)
	}
	return nil
}

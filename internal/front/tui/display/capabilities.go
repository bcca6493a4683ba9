package display

import (
	"slices"
	"strings"

	"github.com/charmbracelet/colorprofile"

	"archimedes/internal/store/config"
	"archimedes/internal/sys/environ"
)

// colorProfile goes by the environment alone: asking tmux would delay the first frame.
func colorProfile(env environ.Env, trueColor config.Switch) colorprofile.Profile {
	profile := colorprofile.Env(env)
	switch forced := forcedBy(trueColor, env.Get("PI_TRUE_COLOR")); {
	case env.Get("NO_COLOR") != "" || profile < colorprofile.ASCII:
		return colorprofile.ASCII
	case forced == "true" || forced == "" && slices.Contains([]string{"truecolor", "24bit"}, env.Get("COLORTERM")):
		return colorprofile.TrueColor
	case forced == "false":
		return min(profile, colorprofile.ANSI256)
	}
	return profile
}

// knowsLinks is sure only of terminals that say who they are: elsewhere a link's address would be lost.
func knowsLinks(env environ.Env, setting config.Switch) bool {
	if forced := forcedBy(setting, env.Get("PI_HYPERLINKS")); forced != "" {
		return forced == "true"
	}
	name := strings.ToLower(env.Get("TERM") + " " + env.Get("TERM_PROGRAM"))
	terminals := []string{"kitty", "ghostty", "wezterm", "iterm", "vscode", "alacritty", "foot"}
	known := slices.ContainsFunc(terminals, func(terminal string) bool { return strings.Contains(name, terminal) })
	return env.Get("TMUX") == "" && (known || env.Get("WT_SESSION") != "" || env.Get("VTE_VERSION") != "")
}

// forcedBy returns "true", "false", or "" if neither the setting nor its variable decides.
func forcedBy(setting config.Switch, variable string) string {
	if setting == "true" || setting == "false" {
		return string(setting)
	}
	return map[string]string{"1": "true", "0": "false"}[variable]
}

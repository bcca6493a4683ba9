// Package diff draws what edits, writes and commands did to files, and shows the uncommitted changes.
package diff

import (
	"cmp"
	"fmt"

	"archimedes/internal/sys/jsonx"
	"archimedes/internal/term"
	"archimedes/internal/term/highlight"
	"archimedes/internal/term/keys"
	"archimedes/plugin"
	"archimedes/plugin/view"
	"archimedes/protocol"
)

const (
	id = "diff"

	defaultStyle = "github-dark"
	// ownStyle is the value of diffTheme for the syntax colours of the terminal's theme.
	ownStyle = "theme"
)

var (
	diffTheme = plugin.Setting[string]{
		Key: "diffTheme", Default: defaultStyle,
		Help: `The colours of code: a Shiki or Chroma style, or "theme" for the theme's own`,
	}
	splitMinWidth = plugin.Setting[int]{
		Key: "diffSplitMinWidth", Default: 150, Min: 100,
		Help: "The fewest columns of a terminal that shows diffs side by side",
	}
	splitMinCodeWidth = plugin.Setting[int]{
		Key: "diffSplitMinCodeWidth", Default: 60, Min: 30, Help: "The fewest columns of code on each side",
	}
)

// New returns the plugin.
func New() plugin.Plugin {
	return plugin.Plugin{
		ID:          id,
		Key:         "diff",
		Description: "Draws edits as highlighted diffs, side by side where there is room",
		Settings:    plugin.Fields(diffTheme, splitMinWidth, splitMinCodeWidth),
		Declares:    []plugin.Declaration{readAction, showAction, shown},
		Setup:       setup,
		View:        startView,
	}
}

// renderer holds the settings, and what it needs to know of the terminal.
type renderer struct {
	style                 string
	splitWidth, splitCode int
	terminalWidth         int
	expandKey             string
}

func startView(terminal view.Terminal) {
	r := &renderer{
		style:      diffTheme.Get(terminal),
		splitWidth: splitMinWidth.Get(terminal),
		splitCode:  splitMinCodeWidth.Get(terminal),
	}
	if r.style != defaultStyle && r.style != ownStyle && !highlight.HasStyle(r.style) {
		const unknown = "settings.json: archimedes.diff.diffTheme: there is no style named %q; %s is used"
		terminal.Notify(protocol.SeverityWarning, fmt.Sprintf(unknown, r.style, defaultStyle))
		r.style = defaultStyle
	}
	terminal.OnScreen(func(screen term.Screen) { r.terminalWidth = screen.Width })
	terminal.OnStatus(func(status view.Status) { r.expandKey = status.Keys[keys.ToolsExpand] })
	terminal.RenderTool("edit", withProblems(r.edit))
	terminal.RenderTool("write", withProblems(r.write))
	terminal.ExtendTool("bash", r.command)
	offerPager(terminal, r)
}

// argument returns the first of some names that a call has a string for. Models misname arguments, and tools
// forgive it.
func argument(args map[string]any, names ...string) (value string) {
	for _, name := range names {
		text, _ := args[name].(string)
		value = cmp.Or(value, text)
	}
	return value
}

func arguments(call view.ToolView) (args map[string]any, language highlight.Language) {
	_ = jsonx.Unmarshal(call.Args, &args) // without them there is no colour, or nothing to draw
	return args, highlight.OfFile(argument(args, "path", "file_path", "file", "filename"))
}

func (r *renderer) edit(call view.ToolView, screen term.Screen) []string {
	var details struct {
		Diff string `json:"diff"`
	}
	if jsonx.Unmarshal(call.Result.Details, &details) != nil {
		return nil
	}
	limits := limitsFor(call.Expanded, collapsedEdit)
	c, ok := parseDiff(details.Diff, limits)
	if !ok || screen.Width < minWidth {
		return nil
	}
	_, language := arguments(call)
	p := r.newPage(screen, limits, c, language)
	return p.withSummary(r.layOut(p), counts(p.Theme, c.added, c.removed))
}

func (r *renderer) layOut(p page) []string {
	if p.added > 0 && p.removed > 0 && r.terminalWidth >= r.splitWidth && p.codeWidth(p.sideWidth()) >= r.splitCode {
		return p.split()
	}
	return p.unified()
}

// write shows the change to a file that was there, and lists a new one.
func (r *renderer) write(call view.ToolView, screen term.Screen) []string {
	if change := r.edit(call, screen); change != nil {
		return change
	}
	args, language := arguments(call)
	content := argument(args, "content", "contents", "text", "file_text")
	if content == "" || screen.Width < minWidth {
		return nil
	}
	limits := limitsFor(call.Expanded, collapsedWrite)
	p := r.newPage(screen, limits, parseContent(content, limits), language)
	return p.withSummary(p.unified(), p.length())
}

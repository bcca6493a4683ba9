package pi

import (
	"context"
	"strings"
	"sync/atomic"

	"archimedes/plugin/view"

	"github.com/charmbracelet/colorprofile"

	"archimedes/internal/front/tui"
	"archimedes/internal/term"
	"archimedes/internal/term/theme"
	"archimedes/llm"
	"archimedes/protocol"
)

// terminal joins the plugins' views to Pi's terminal UI.
type terminal struct {
	*tui.Guest
	line      *line
	trueColor atomic.Bool
}

func (t *terminal) take(news News) {
	if look := news.Look; look != nil {
		t.trueColor.Store(look.TrueColor)
		look.Theme.Background = theme.Builtin(look.Theme.Dark).Background // Pi does not say the terminal's
		t.Resize(term.Screen{Width: look.Width, Height: look.Height, Theme: &look.Theme})
	}
	if news.Statuses != nil {
		t.SetStatuses(news.Statuses)
	}
	if news.Typed {
		t.Typed()
	}
	if news.Key != nil {
		t.Key(*news.Key)
	}
	if news.Paste != "" {
		t.Paste(news.Paste)
	}
	if news.Command != nil {
		t.Command(news.Command.Name, news.Command.Arguments)
	}
}

func (t *terminal) show(scene tui.Scene) {
	for _, lines := range []*[]string{&scene.Header, &scene.Above, &scene.Below, &scene.Footer} {
		*lines = t.fit(*lines)
	}
	if scene.Dialog != nil {
		scene.Dialog = &term.Frame{Lines: t.fit(scene.Dialog.Lines), Caret: scene.Dialog.Caret}
	}
	t.line.order(Order{Scene: &scene})
}

func (t *terminal) draw(ctx context.Context, d Drawing) ([]string, error) {
	drawn := make(chan []string, 1)
	t.Draw(view.ToolView{
		Name: d.Call.Name, Args: d.Call.Args, Result: d.Outcome.result(), Expanded: d.Expanded,
		Running: !d.Outcome.Final, Failed: d.Outcome.Failed,
	}, d.Width, func(lines []string) { drawn <- lines })
	select {
	case lines := <-drawn:
		return t.fit(lines), nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// fit reduces the colours that views blend, where the terminal has only 256.
func (t *terminal) fit(lines []string) (fitted []string) {
	if t.trueColor.Load() {
		return lines
	}
	for _, line := range lines {
		var out strings.Builder
		_, _ = (&colorprofile.Writer{Forward: &out, Profile: colorprofile.ANSI256}).WriteString(line)
		fitted = append(fitted, out.String())
	}
	return fitted
}

// Note implements tui.Surface, as the next three do.
func (t *terminal) Note(severity protocol.Severity, message string) { t.line.notify(severity, message) }

func (t *terminal) Signal(sequence string) { t.line.order(Order{Signal: sequence}) }

func (t *terminal) Insert(text string) { t.line.order(Order{Insert: term.Plain(text)}) }

func (t *terminal) Attach(image llm.Block, replacing string) {
	t.line.order(Order{Attach: &Attachment{image, replacing}})
}

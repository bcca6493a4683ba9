package signin

import (
	"context"
	"io"
	"strings"

	"github.com/cli/browser"

	"archimedes/internal/front/tui/dialogs/panel"
	"archimedes/internal/front/tui/ui"
	"archimedes/internal/provider/models"
	"archimedes/internal/term"
	"archimedes/internal/term/editor"
	"archimedes/internal/term/keys"
	"archimedes/internal/term/theme"
)

// flow is the dialog of one sign-in. The sign-in runs on another goroutine, and reaches it as a models.Prompter.
type flow struct {
	app    ui.App
	title  string
	cancel context.CancelFunc

	address, code string
	copied        bool
	// question is open while answer is not nil.
	question string
	field    *editor.Editor
	answer   chan<- string
	failure  error
}

func startFlow(app ui.App, provider models.Provider, method models.Method, connected func()) {
	registry := app.Home().Models
	login := func(ctx context.Context, person models.Prompter) error {
		return registry.Login(ctx, provider.ID, method, person)
	}
	openFlow(app, provider.Name, login, func() {
		connected()
		if saved, _ := registry.Provider(provider.ID); method == models.ByAPIKey && !saved.Keyless {
			announce(app, "Saved the key for "+provider.Name+".")
		} else {
			announce(app, "Signed in to "+provider.Name+".")
		}
	})
}

// openFlow shows work that puts questions to the person. If the work succeeds, the dialog closes and done is called.
func openFlow(app ui.App, title string, work func(context.Context, models.Prompter) error, done func()) {
	wanted, cancel := context.WithCancel(context.Background())
	f := &flow{app: app, title: title, cancel: cancel, field: editor.New()}
	// A key that is pasted before it is asked for must be neither lost nor shown.
	f.field.SingleLine, f.field.Masked = true, true
	app.Open(f)
	app.Go(func(ctx context.Context) func() {
		defer cancel()
		defer context.AfterFunc(ctx, cancel)()
		err := work(wanted, f)
		return func() {
			f.failure = err
			if err == nil {
				app.Close(f)
				done()
			}
		}
	})
}

func (f *flow) ShowURL(address string) { f.ShowCode(address, "") }

func (f *flow) ShowCode(address, code string) {
	f.app.Post(func() {
		f.address, f.code = term.OneLine(address), term.OneLine(code)
		f.openBrowser()
	})
}

// openBrowser may fail unnoticed, since the address is on the screen. Over SSH it would open on the wrong machine.
func (f *flow) openBrowser() {
	address := f.address
	isWeb := strings.HasPrefix(address, "https://") || strings.HasPrefix(address, "http://")
	if f.app.Home().Env.Get("SSH_CONNECTION") != "" || !isWeb {
		return
	}
	if browser.Stdout != io.Discard { // the opener would write over the screen
		browser.Stdout, browser.Stderr = io.Discard, io.Discard
	}
	f.app.Go(func(context.Context) func() {
		_ = browser.OpenURL(address)
		return nil
	})
}

func (f *flow) AskText(ctx context.Context, question string) (string, error) {
	return f.ask(ctx, question, false)
}

func (f *flow) AskSecret(ctx context.Context, question string) (string, error) {
	return f.ask(ctx, question, true)
}

func (f *flow) ask(ctx context.Context, question string, secret bool) (string, error) {
	answer := make(chan string, 1)
	f.app.Post(func() {
		f.question, f.answer = question, answer
		if !secret {
			f.field = editor.New()
			f.field.SingleLine = true
		}
	})
	select {
	case text := <-answer:
		return text, nil
	case <-ctx.Done():
		f.app.Post(func() { f.answer = nil })
		return "", ctx.Err()
	}
}

func (f *flow) Key(key keys.Key) {
	switch bindings := f.app.Keys(); {
	case bindings.Is(key, keys.SelectCancel), f.failure != nil && bindings.Is(key, keys.SelectConfirm):
		f.cancel()
		f.app.Close(f)
	case bindings.Is(key, keys.MessageCopy) && f.address != "":
		f.app.Copy(f.address)
		f.copied = true
	case bindings.Is(key, keys.SelectConfirm) && f.answer != nil:
		f.answer <- f.field.Text()
		f.answer = nil
		f.field.Clear()
	default:
		f.field.Key(bindings, key)
	}
}

func (f *flow) Paste(text string) { f.field.Paste(strings.TrimSpace(text)) }

func (f *flow) View(s term.Screen) term.Frame {
	chrome := panel.Chrome{Title: f.title, Hints: panel.Hints(f.app, "continue", "cancel")}
	if f.failure != nil {
		chrome.Hints = panel.Hints(f.app, "", "back")[2:]
		return chrome.Around(s, term.Frame{
			Lines: term.Paragraph(chrome.Inside(s), theme.Error, "✗ "+f.failure.Error()),
		})
	}
	if f.answer == nil {
		chrome.Hints = chrome.Hints[2:]
	}
	if f.address != "" {
		chrome.More = []string{f.app.Keys().Label(keys.MessageCopy), "copy address"}
	}
	if f.copied {
		chrome.Note = "copied"
	}
	inner := chrome.Inside(s)
	content := term.Frame{Lines: f.directions(inner)}
	if f.answer == nil {
		content.Lines = append(content.Lines, s.Theme.Fg(theme.Dim, "Waiting…"))
		return chrome.Around(s, content)
	}
	content.Lines = append(content.Lines, term.Paragraph(inner, theme.Muted, f.question+":")...)
	content.Add(panel.Field(f.field, inner, 1))
	return chrome.Around(s, content)
}

func (f *flow) directions(s term.Screen) (lines []string) {
	if f.address == "" {
		return nil
	}
	lines = term.Paragraph(s, theme.Text, "Sign in on this page:")
	for _, part := range term.Wrap(f.address, s.Width) {
		lines = append(lines, s.Theme.Link(f.address, s.Theme.Fg(theme.MarkdownLink, part)))
	}
	if f.code != "" {
		lines = append(lines, "", "Enter the code "+theme.Bold(s.Theme.Fg(theme.Accent, f.code)))
	}
	return append(lines, "")
}

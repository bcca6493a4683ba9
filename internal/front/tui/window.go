package tui

import (
	"cmp"
	"context"
	"runtime/debug"
	"time"

	"archimedes/plugin/view"

	"archimedes/internal/front/tui/composer"
	"archimedes/internal/front/tui/dialogs"
	"archimedes/internal/front/tui/display"
	"archimedes/internal/front/tui/transcript"
	"archimedes/internal/term"
	"archimedes/internal/term/complete"
	"archimedes/llm"
	"archimedes/protocol"
)

const (
	// tidyDelay outlasts the splash and the first drawing of a transcript.
	tidyDelay = 2 * time.Second
	// flashTime is also how long the second press of a quit key may take.
	flashTime = 2 * time.Second
)

// ownWindow is the window of an application that has the terminal to itself.
type ownWindow struct {
	core       *core
	display    *display.Display
	scrollback *display.Scrollback
	transcript *transcript.Transcript
	viewport   *transcript.Viewport
	composer   *composer.Composer
	// finder is nil unless the search bar is open.
	finder *finder

	// workspace is the one before the latest change, and listed says that the engine has listed its commands.
	workspace    protocol.Workspace
	listed       bool
	previewTheme string
	// withdrawTrust closes the question of trust, if that is open.
	withdrawTrust func()
	// flash is a passing word in the editor's frame.
	flash   string
	unflash func()
	// quit ends the application, with an error if it has failed.
	quit      context.CancelCauseFunc
	wantsTour bool
}

func newOwnWindow(ctx context.Context, quit context.CancelCauseFunc, opts Options) *ownWindow {
	w := &ownWindow{quit: quit, unflash: func() {}, withdrawTrust: func() {}}
	w.core = newCore(ctx, opts, w, dialogs.Commands())
	w.display = display.New(opts.In, opts.Out, opts.Home.Env, w.core.Queue, opts.Mode, opts.Theme)
	w.transcript = w.core.views.NewTranscript()
	w.viewport = transcript.NewViewport(w.transcript)
	w.scrollback = display.NewScrollback(w.display, w.transcript)
	w.composer = composer.New(w.core, func() []complete.Item { return slashItems(w.core) }, w.core.remote.Complete)
	return w
}

func slashItems(c *core) (items []complete.Item) {
	for _, command := range c.Commands() {
		label := "/" + command.Name
		items = append(items, complete.Item{Label: label, Detail: command.Description, Insert: label + " "})
	}
	return items
}

func (w *ownWindow) follow(record protocol.Record) {
	w.transcript.Apply(record)
	switch record := record.(type) {
	case *protocol.BranchLoaded:
		w.viewport.Reset()
		w.scrollback.Divide(record.Moved)
		w.composer.History.Recall(record.Entries)
		// Loading leaves garbage behind, which an idle program would hold for minutes.
		time.AfterFunc(tidyDelay, debug.FreeOSMemory)
	case *protocol.WorkspaceChanged:
		w.enter(record.Workspace)
	case *protocol.CommandsListed:
		if !w.listed && w.composer.Editor.StartsWith("/") {
			w.composer.Completion.Update(false) // it was typed before the plugins had loaded
		}
		w.listed = true
	case *protocol.UIRequest:
		if record.Method == "set_editor_text" {
			w.composer.Editor.SetText(*record.Text)
		}
	}
}

func (w *ownWindow) enter(workspace protocol.Workspace) {
	old := w.workspace
	w.workspace = workspace
	moved := workspace.WorkDir != old.WorkDir
	if moved {
		w.composer.Completion.SetDir(workspace.WorkDir)
	}
	if workspace.NeedsTrust && (moved || !old.NeedsTrust) { // a reload may find the first file that needs it
		w.withdrawTrust = dialogs.AskTrust(w.core)
	} else if !workspace.NeedsTrust { // an extension may have decided
		w.withdrawTrust()
	}
}

func (w *ownWindow) configure() {
	w.display.Configure(w.core.settings)
	w.PreviewTheme("")
}

func (w *ownWindow) screen() term.Screen { return w.display.Screen }

func (w *ownWindow) describe(status *view.Status) {
	status.Fresh = w.transcript.Fresh()
	status.Texts = append(statusTexts(w.core.status.Texts), w.core.views.Texts()...)
}

func (w *ownWindow) scrollToEnd() { w.viewport.ToEnd() }

// editing reports whether the editor has the keyboard.
func (w *ownWindow) editing() bool {
	return w.core.Top() == nil && w.finder == nil && !w.core.remote.Scene().Focused
}

// shown returns the conversation on display, which is the agent's own unless a replay is open.
func (w *ownWindow) shown() *transcript.Viewport { return cmp.Or(w.core.views.Replay(), w.viewport) }

func (w *ownWindow) showFlash(text string) {
	w.unflash()
	w.flash = text
	w.unflash = w.core.After(flashTime, func() { w.flash = "" })
}

// Note implements Surface, as the next three do.
func (w *ownWindow) Note(severity protocol.Severity, message string) {
	w.transcript.Note(severity, message)
}

func (w *ownWindow) Signal(sequence string) { w.display.Write(sequence) }

func (w *ownWindow) Insert(text string) { w.composer.Editor.Paste(text) }

func (w *ownWindow) Attach(image llm.Block, replacing string) { w.composer.Attach(image, replacing) }

// Show implements ui.Window, as the rest of this file does.
func (w *ownWindow) Show(draw func(term.Screen) []string) {
	w.transcript.Show(draw)
	w.viewport.ToEnd()
}

func (w *ownWindow) SetDraft(text string) { w.composer.PutBack(text) }

func (w *ownWindow) PreviewTheme(name string) {
	w.previewTheme = name
	w.core.warn(w.display.ChooseTheme(w.core.themes, name))
}

func (w *ownWindow) Quit() { w.quit(nil) }

func (w *ownWindow) Tour() {
	w.wantsTour = true
	w.Quit()
}

// Package ui is the contract between the terminal application and the commands and dialogs that it runs.
// All of it belongs to the UI's goroutine, on which nothing may wait: slow work goes through Call or Go.
package ui

import (
	"context"
	"net/http"

	"archimedes/client"
	"archimedes/internal/agent/manifest"
	"archimedes/internal/provider/models"
	"archimedes/internal/store/config"
	"archimedes/internal/store/session"
	"archimedes/internal/sys/environ"
	"archimedes/internal/term"
	"archimedes/internal/term/keys"
	"archimedes/protocol"
)

// Home is what lies beside the engine: the user's files and credentials.
type Home struct {
	Env      environ.Env
	AgentDir string
	Models   *models.Registry
	HTTP     *http.Client
	Sessions session.Store
	Plugins  manifest.List
}

// App is the terminal application, as a command or dialog sees it.
type App interface {
	Home() Home
	// Settings, State and Workspace are the latest known.
	Settings() *config.Settings
	State() protocol.State
	Workspace() protocol.Workspace
	Keys() *keys.Map
	// Themes returns the names that the theme setting may have.
	Themes() []string
	// Commands lists all that the person may type, the most used first.
	Commands() []protocol.SlashCommand

	// Client has its callbacks run on the UI's goroutine, when State and Workspace are current. See Call and Send.
	Client() *client.Client
	// BeginTask shows that the engine is at some work of which no event tells, until end is called.
	BeginTask(name string) (end func())
	// BeginWait is BeginTask for a command that hooks or extensions may hold up. It shows only if they do, and then
	// the person can stop the wait.
	BeginWait() (end func())
	// Go runs work on another goroutine, and then what it returns, unless that is nil, on the UI's.
	// Its ctx ends when the App does.
	Go(work func(ctx context.Context) (then func()))
	// Post runs do on the UI's goroutine. It alone may be called from any goroutine.
	Post(do func())

	// Open shows a dialog in place of the editor, over any that is open. Close removes it, wherever it lies.
	Open(dialog Dialog)
	Close(dialog Dialog)
	// Tell and Fail add a line to the transcript.
	Tell(message string)
	Fail(err error)
	Copy(text string)
	// Reload reads settings, keys and themes again and restarts the plugins' views. The engine reloads too, as soon
	// as it is idle.
	Reload()
	Window
}

// Window is what only an application that has the terminal to itself can do. Inside Pi these do nothing.
type Window interface {
	// Show adds lines to the transcript that are drawn anew for each screen.
	Show(draw func(term.Screen) []string)
	// SetDraft puts text in the editor, ahead of anything that is typed there.
	SetDraft(text string)
	// PreviewTheme draws with another theme until the next Reload; "" goes back to the setting's.
	PreviewTheme(name string)
	// Quit ends the application. Tour does too, and has the tour run before it starts again.
	Quit()
	Tour()
}

// Call sends a command to the engine. If it succeeds, then gets its result; if it fails, the error is shown.
func Call[R any](app App, command protocol.Command[R], then func(R)) {
	client.Go(app.Client(), command, func(result R, err error) {
		if err != nil {
			app.Fail(err)
		} else {
			then(result)
		}
	})
}

// Send is Call for a command whose result is of no interest. then may be nil.
func Send[R any](app App, command protocol.Command[R], then func()) {
	Call(app, command, func(R) {
		if then != nil {
			then()
		}
	})
}

// Dialog has the keyboard while it is on top.
type Dialog interface {
	Key(key keys.Key)
	Paste(text string)
	// View fits the screen, whose Height is the most that the dialog may take.
	View(screen term.Screen) term.Frame
}

// Command is a slash command of the application's own.
type Command struct {
	Name, Description string
	// Arguments is a hint, such as "[name]".
	Arguments string
	// Action, if set, is the key that runs it without arguments.
	Action keys.Action
	Run    func(app App, arguments string)
	// Fallback leaves the name to any command of the engine's that has it, such as a template.
	Fallback bool
}

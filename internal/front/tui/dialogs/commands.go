// Package dialogs is the terminal application's slash commands, and the questions that it puts to the person.
package dialogs

import (
	"errors"

	"archimedes/internal/front/tui/dialogs/choose"
	"archimedes/internal/front/tui/dialogs/prefs"
	"archimedes/internal/front/tui/dialogs/sessions"
	"archimedes/internal/front/tui/dialogs/signin"
	"archimedes/internal/front/tui/ui"
	"archimedes/internal/term/keys"
	"archimedes/protocol"
)

// Commands returns the application's own, in the order in which they are offered.
func Commands() []ui.Command {
	return []ui.Command{
		{
			Name: "model", Description: "Choose a model", Arguments: "[model]", Action: keys.ModelSelect,
			Run: choose.Model,
		},
		{Name: "thinking", Description: "Set how hard the model thinks", Arguments: "[level]", Run: choose.Thinking},
		{Name: "new", Description: "Start a new session", Action: keys.SessionNew, Run: bare(sessions.New)},
		{Name: "resume", Description: "Continue another session", Action: keys.SessionResume, Run: sessions.Resume},
		{
			Name: "tree", Description: "Go back, or to another branch", Action: keys.SessionTree,
			Run: bare(sessions.Tree),
		},
		{
			Name: "fork", Description: "Start a session from an earlier prompt", Action: keys.SessionFork,
			Run: bare(sessions.Fork),
		},
		{Name: "clone", Description: "Continue in a copy of this session", Run: bare(sessions.Clone)},
		{Name: "name", Description: "Name this session", Arguments: "[name]", Run: sessions.Name},
		{Name: "session", Description: "Show this session's file, tokens and cost", Run: bare(sessions.Info)},
		{Name: "copy", Description: "Copy the last answer", Run: bare(copyAnswer)},
		{Name: "context", Description: "Show what fills the context window", Run: bare(showContext)},
		{Name: "compact", Description: "Summarise older messages", Arguments: "[focus]", Run: compact},
		{Name: "export", Description: "Save this session as HTML or JSONL", Arguments: "[path]", Run: sessions.Export},
		{
			Name: "import", Description: "Continue a session from a JSONL file", Arguments: "<path>",
			Run: sessions.Import,
		},
		{Name: "settings", Description: "Change the theme and other settings", Run: bare(prefs.Settings)},
		{Name: "archimedes", Description: "Change the plugins' settings", Run: bare(prefs.PluginSettings)},
		{Name: "plugins", Description: "Switch plugins on and off", Run: bare(prefs.Plugins)},
		{Name: "scoped-models", Description: "Choose the models to cycle through", Run: bare(choose.Scope)},
		{
			Name: "login", Description: "Sign in, add a key or use a local model", Arguments: "[provider]",
			Run: signin.Login,
		},
		{Name: "logout", Description: "Remove a stored key or sign-in", Run: signin.Logout},
		{Name: "trust", Description: "Decide whether to load this project's resources", Run: bare(trust)},
		{Name: "reload", Description: "Read settings, keys, themes and resources again", Run: bare(reload)},
		{Name: "hotkeys", Description: "List the keys", Run: bare(hotkeys)},
		{Name: "tour", Description: "Take a tour, with a scripted model", Run: bare(tour)},
		{Name: "quit", Description: "Quit", Run: bare(ui.App.Quit)},
		{Name: "help", Description: "Show the main keys, and all commands", Run: bare(help), Fallback: true},
		{Name: "clear", Description: "Start a new session, as /new does", Run: bare(sessions.New), Fallback: true},
		{Name: "exit", Description: "Quit, as /quit does", Run: bare(ui.App.Quit), Fallback: true},
	}
}

// Welcome offers the ways to get a first model.
func Welcome(app ui.App) { signin.Welcome(app) }

// Resume opens the list of sessions.
func Resume(app ui.App) { sessions.Resume(app, "") }

// bare makes a command of something that takes no arguments.
func bare(run func(ui.App)) func(ui.App, string) {
	return func(app ui.App, _ string) { run(app) }
}

func copyAnswer(app ui.App) {
	ui.Call(app, &protocol.GetLastAssistantText{}, func(last protocol.LastText) {
		if text := last.Text; text != nil {
			app.Copy(*text)
		} else {
			app.Tell("There is no answer to copy yet.")
		}
	})
}

func compact(app ui.App, focus string) {
	ui.Call(app, &protocol.GetState{}, func(state protocol.State) {
		if state.IsStreaming {
			app.Tell("The conversation is compacted after this step.")
		}
	})
	ui.Send(app, &protocol.Compact{CustomInstructions: focus, KeepRunning: true}, nil)
}

func reload(app ui.App) {
	app.Reload()
	ui.Call(app, &protocol.GetState{}, func(state protocol.State) {
		if state.IsStreaming || state.IsCompacting {
			app.Tell("Reloaded keys and themes. The rest follows when the agent is done.")
		} else if state.SubagentCount == 0 { // or Reload has said that it waits
			app.Tell("Reloaded.")
		}
	})
}

func tour(app ui.App) {
	switch state := app.State(); {
	case state.IsStreaming || state.IsCompacting:
		app.Fail(errors.New("the agent is working: take the tour when it has settled"))
	case state.SessionFile == "" && state.MessageCount > 0:
		app.Fail(errors.New("this session is not saved, and the tour would end it: " +
			`run "archimedes demo" in another terminal`))
	default:
		app.Tour()
	}
}

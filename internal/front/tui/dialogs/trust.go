package dialogs

import (
	"context"
	"fmt"
	"path/filepath"

	"archimedes/internal/front/tui/dialogs/panel"
	"archimedes/internal/front/tui/ui"
	"archimedes/internal/store/config"
	"archimedes/protocol"
)

// AskTrust asks about a project that has resources of its own. Until it is answered they are not loaded.
func AskTrust(app ui.App) (withdraw func()) {
	menu := trustMenu(app)
	menu.Guard, menu.Leaving = panel.NewGuard(app), "not now"
	menu.Left = func() {
		app.Tell("This project's settings, skills, prompts and MCP servers are not loaded. /trust changes that.")
	}
	return menu.Close
}

func trust(app ui.App) {
	if menu := trustMenu(app); app.Workspace().Trusted {
		menu.Note = "now trusted"
	} else {
		menu.Note = "now not trusted"
	}
}

func trustMenu(app ui.App) *panel.Picker[panel.Option] {
	dir := app.Workspace().WorkDir
	decide := func(trusted bool, scope string) func() {
		return func() { decideTrust(app, trusted, scope) }
	}
	options := []panel.Option{
		{Label: "Trust it", Note: "and remember", Do: decide(true, dir)},
		{Label: "Trust it this time", Note: "until you quit", Do: decide(true, "")},
	}
	if parent := filepath.Dir(dir); parent != dir {
		options = append(options, panel.Option{
			Label: "Trust its parent", Note: "all under " + panel.Tilde(app, parent), Do: decide(true, parent),
		})
	}
	options = append(options, panel.Option{Label: "Do not trust it", Note: "and remember", Do: decide(false, dir)})
	return panel.Menu(app, "Trust this project?", panel.Tilde(app, dir)+
		"\nA trusted project's own settings, skills, prompts, themes and MCP servers are loaded. "+
		"They can run commands as you.", options...)
}

// decideTrust also saves the decision for a directory, unless that is "".
func decideTrust(app ui.App, trusted bool, scope string) {
	message := map[bool]string{true: "This project is trusted", false: "This project is not trusted"}[trusted]
	workDir, agentDir := app.Workspace().WorkDir, app.Home().AgentDir
	ui.Send(app, &protocol.SetTrust{Trusted: trusted}, func() {
		if scope == "" {
			app.Tell(message + " until you quit.")
			return
		}
		app.Go(func(ctx context.Context) func() {
			err := config.SaveTrust(ctx, agentDir, workDir, scope, trusted)
			if err != nil {
				return func() { app.Fail(fmt.Errorf("the decision holds only until you quit: %w", err)) }
			}
			return func() { app.Tell(message + ".") }
		})
	})
}

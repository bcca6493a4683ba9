package signin

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"archimedes/internal/front/tui/dialogs/panel"
	"archimedes/internal/front/tui/ui"
	"archimedes/internal/provider/local"
	"archimedes/internal/provider/models"
	"archimedes/internal/term"
	"archimedes/internal/term/list"
	"archimedes/internal/term/theme"
)

// way is a row of the screen: something that leads to a model.
type way struct {
	list.Row
	about string
	take  func()
}

// ways is the one screen with every way to a model. Local models join it at the end, so no row moves under the cursor.
type ways struct {
	panel.Picker[way]
	fixed     []way
	searching bool
	typedURL  string
}

// Welcome is the first screen of someone who has no credentials.
func Welcome(app ui.App) {
	w := newWays(app, "Welcome to Archimedes")
	w.Intro, w.Leaving = "Connect a model to begin, or look round first.", "skip"
	w.Left = func() { app.Tell("No model is set up. /login connects one, and /tour needs none.") }
	w.fixed = append(w.fixed, way{
		Row:   list.Row{Label: "Take the tour", Note: "needs no key"},
		about: "The real agent and tools in a temporary project, with a scripted model.", take: app.Tour,
	})
	w.open()
}

func newWays(app ui.App, title string) *ways {
	w := &ways{
		Picker: panel.Picker[way]{App: app, Title: title, Rows: 12, AboutLines: 2, Choose: func(w way) { w.take() }},
	}
	w.List.Aligned = true
	w.List.Describe = func(w way, _ *theme.Theme) list.Row { return w.Row }
	w.About = func(w way, s term.Screen) []string { return term.Paragraph(s, theme.Muted, w.about) }
	through := func(label, about string, methods ...models.Method) way {
		return way{
			list.Row{Label: label, Note: examples(providersWith(app, methods))},
			about,
			func() { pickProvider(app, label, methods, w.Close) },
		}
	}
	w.fixed = []way{
		through("Sign in with an account", "In your browser, with no key to copy.", models.ByBrowser,
			models.ByDeviceCode),
		through("Paste an API key",
			"It is hidden as you type, and saved in "+panel.Tilde(app, app.Home().Models.CredentialsPath())+".",
			models.ByAPIKey),
		{
			list.Row{Label: "Use another server", Note: "vLLM, LiteLLM, a gateway"},
			"Any server with OpenAI's API. Give its base URL and key, and choose from its models.", w.askForServer,
		},
	}
	return w
}

func examples(providers []models.Provider) string {
	const named = 2
	var names []string
	for _, provider := range providers[:min(len(providers), named)] {
		names = append(names, provider.Name)
	}
	if len(providers) > named {
		names = append(names, fmt.Sprint(len(providers)-named, " more"))
	}
	return strings.Join(names, ", ")
}

func (w *ways) open() {
	w.search()
	w.Open()
}

func (w *ways) search() {
	if w.searching {
		return
	}
	w.searching = true
	w.list("looking…", nil)
	home := w.App.Home()
	w.App.Go(func(ctx context.Context) func() {
		servers := local.Find(ctx, home.HTTP, home.Env)
		return func() {
			w.searching = false
			w.list("no server found", servers)
		}
	})
}

func (w *ways) list(otherwise string, servers []local.Server) {
	look := way{
		Row:   list.Row{Label: "Use a local model", Note: otherwise},
		about: "Start Ollama, llama.cpp or LM Studio, and choose this to look again.", take: w.search,
	}
	var found []way
	for _, server := range servers {
		if server.Problem != nil {
			found = append(found, way{
				list.Row{Lead: "  ", Label: server.Name, Note: "not ready", Color: theme.Muted},
				server.Problem.Error(),
				w.search,
			})
		}
		for _, model := range server.Models {
			found = append(found, w.localWay(server, model))
		}
	}
	if len(found) > 0 {
		look.Note, look.about = "found below", "Choose one below, or choose this to look again."
	}
	w.List.SetItems(slices.Concat(w.fixed, []way{look}, found))
}

func (w *ways) localWay(server local.Server, model local.Model) way {
	row := list.Row{Lead: "  ", Label: model.ID, Note: panel.Join(server.Name, model.Size), Color: theme.Accent}
	if model.NoTools {
		row.Color, row.Note = theme.Muted, panel.Join(server.Name, "cannot call tools")
		return way{row, "An agent needs a model that can call tools.", func() {}}
	}
	about := "Adds it to models.json, at " + server.Address + ", and makes it the default."
	return way{row, about, func() { w.use(server, model, "") }}
}

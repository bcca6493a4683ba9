package signin

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"archimedes/internal/front/tui/dialogs/choose"
	"archimedes/internal/front/tui/dialogs/panel"
	"archimedes/internal/front/tui/ui"
	"archimedes/internal/provider/expand"
	"archimedes/internal/provider/local"
	"archimedes/internal/provider/models"
	"archimedes/internal/store/config"
	"archimedes/internal/term"
	"archimedes/internal/term/list"
	"archimedes/internal/term/theme"
	"archimedes/protocol"
)

// askForServer keeps what was typed, so that a wrong key does not cost the address too.
func (w *ways) askForServer() {
	const intro = "The base URL of a server with OpenAI's API, such as https://llm.example.com/v1"
	panel.Ask(w.App, "Another server", intro, w.typedURL, func(typed string) error {
		server, err := local.Other(typed)
		if err == nil {
			w.typedURL = typed
			w.askForKey(server)
		}
		return err
	})
}

func (w *ways) askForKey(server local.Server) {
	via, key := w.App.Home().HTTP, ""
	openFlow(w.App, server.Name, func(ctx context.Context, person models.Prompter) (err error) {
		key, err = person.AskSecret(ctx, "API key, or nothing if it needs none")
		if err != nil {
			return err
		}
		key = strings.TrimSpace(key)
		if err := server.List(ctx, via, key); !errors.Is(err, local.ErrNoList) {
			return err
		}
		id, err := person.AskText(ctx, "It lists no models at this address. If the address is right, give a model's id")
		server.Models = []local.Model{{ID: strings.TrimSpace(id)}}
		if err == nil && server.Models[0].ID == "" {
			err = local.ErrNoList
		}
		return err
	}, func() { w.pickModelOf(server, key) })
}

func (w *ways) pickModelOf(server local.Server, key string) {
	p := &panel.Picker[local.Model]{
		App: w.App, Title: server.Name, Intro: "Choose the model to add and make the default.", Leaving: "back",
	}
	p.List.Aligned = true
	p.List.Text = func(model local.Model) string { return model.ID }
	p.List.Describe = func(model local.Model, _ *theme.Theme) list.Row {
		row := list.Row{Label: term.OneLine(model.ID)}
		if model.Window > 0 {
			row.Note = fmt.Sprintf("%d tokens", model.Window)
		}
		return row
	}
	p.Choose = func(model local.Model) {
		p.Close()
		w.use(server, model, key)
	}
	p.List.SetItems(server.Models)
	p.Open()
}

// use makes a server's model the one in use, and the default. key may be "".
func (w *ways) use(server local.Server, model local.Model, key string) {
	app, home := w.App, w.App.Home()
	app.Go(func(ctx context.Context) func() {
		provider, err := save(ctx, home, server, model, key)
		if err != nil {
			return func() { w.Fail(err) }
		}
		unsaved := config.EditJSON(ctx, filepath.Join(home.AgentDir, "settings.json"), 0o666,
			choose.AsDefault(provider, model.ID))
		return func() {
			w.Close()
			app.Reload()
			ui.Send(app, &protocol.SetModel{Provider: provider, ModelID: model.ID}, func() {
				app.Tell(strings.TrimSpace("Model: " + provider + "/" + model.ID + ". " + server.Advice(model)))
				if unsaved != nil {
					app.Fail(fmt.Errorf("it is not saved as the default: %w", unsaved))
				}
			})
		}
	})
}

// save never gives the server the id of another provider, whose key it would get or replace.
func save(
	ctx context.Context, home ui.Home, server local.Server, model local.Model, key string,
) (provider string, err error) {
	taken := home.Models.Stored()
	for _, known := range home.Models.Providers() {
		taken = append(taken, known.ID)
	}
	provider, err = server.Add(ctx, home.AgentDir, model, taken...)
	if err != nil {
		return "", err
	}
	home.Models.Reload()
	if key != "" {
		literal := givenKey{key: expand.Literal(key)} // as the server took it
		err = home.Models.Login(ctx, provider, models.ByAPIKey, literal)
	}
	return provider, err
}

// givenKey answers the one question of a sign-in with a key that is known already.
type givenKey struct {
	models.Prompter
	key string
}

func (g givenKey) AskSecret(context.Context, string) (string, error) { return g.key, nil }

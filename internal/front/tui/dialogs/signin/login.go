// Package signin has the first screen, and the commands that connect and disconnect providers.
package signin

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"archimedes/internal/front/tui/dialogs/panel"
	"archimedes/internal/front/tui/ui"
	"archimedes/internal/provider/models"
	"archimedes/internal/term/list"
	"archimedes/internal/term/theme"
	"archimedes/protocol"
)

// Login signs in to the named provider, or offers every way to connect one.
func Login(app ui.App, name string) {
	if name == "" {
		newWays(app, "Connect a model").open()
		return
	}
	provider, err := app.Home().Models.Provider(name)
	if err != nil {
		app.Fail(err)
		return
	}
	chooseMethod(app, provider, provider.Methods, func() {})
}

// pickProvider lists the providers that have one of the methods. Once one is connected, it calls connected.
func pickProvider(app ui.App, title string, methods []models.Method, connected func()) {
	p := &panel.Picker[models.Provider]{App: app, Title: title, Leaving: "back"}
	p.List.Aligned, p.List.Describe = true, describeProvider
	p.List.Text = func(provider models.Provider) string { return provider.Name + " " + provider.ID }
	p.Choose = func(provider models.Provider) {
		chooseMethod(app, provider, among(provider.Methods, methods), func() {
			p.Close()
			connected()
		})
	}
	p.List.SetItems(providersWith(app, methods))
	p.Open()
}

func providersWith(app ui.App, methods []models.Method) []models.Provider {
	return slices.DeleteFunc(app.Home().Models.Providers(), func(p models.Provider) bool {
		return len(among(p.Methods, methods)) == 0
	})
}

func among(offered, wanted []models.Method) []models.Method {
	return slices.DeleteFunc(slices.Clone(offered), func(method models.Method) bool {
		return !slices.Contains(wanted, method)
	})
}

func describeProvider(provider models.Provider, t *theme.Theme) list.Row {
	row := list.Row{Lead: panel.Mark(t, provider.Source != ""), Label: provider.Name, Note: provider.Source}
	if provider.SignedIn {
		row.Note = "signed in"
	}
	return row
}

func chooseMethod(app ui.App, provider models.Provider, methods []models.Method, connected func()) {
	if len(methods) <= 1 {
		// Without a method the registry's refusal says what to do instead.
		startFlow(app, provider, append(methods, models.ByAPIKey)[0], connected)
		return
	}
	var options []panel.Option
	for _, method := range methods {
		option := map[models.Method]panel.Option{
			models.ByBrowser:    {Label: "Sign in with a browser"},
			models.ByDeviceCode: {Label: "Sign in with a code", Note: "on any device"},
			models.ByAPIKey:     {Label: "Paste an API key"},
		}[method]
		option.Do = func() { startFlow(app, provider, method, connected) }
		options = append(options, option)
	}
	panel.Menu(app, provider.Name, "", options...)
}

// announce has the engine take up new credentials, which gives it a model if it had none.
func announce(app ui.App, message string) {
	hadModel := app.State().Model != nil
	app.Reload()
	ui.Call(app, &protocol.GetState{}, func(state protocol.State) {
		switch model := state.Model; {
		case model == nil:
			app.Tell(message + " It lists no model: name one with /model PROVIDER/ID.")
		case hadModel:
			app.Tell(message + " Its models are in /model.")
		default:
			app.Tell(message + " The model is " + model.String() + "; /model has others.")
		}
	})
}

// Logout removes the named provider's entry from auth.json, or lists the providers that have one.
func Logout(app ui.App, name string) {
	registry := app.Home().Models
	describe := func(id string) models.Provider {
		if provider, err := registry.Provider(id); err == nil {
			return provider
		}
		return models.Provider{ID: id, Name: id} // one that only Pi knows
	}
	if name != "" {
		logout(app, describe(name))
		return
	}
	var stored []models.Provider
	for _, id := range registry.Stored() {
		stored = append(stored, describe(id))
	}
	if len(stored) == 0 {
		app.Tell("No key or sign-in is stored. Variables and models.json are not changed from here.")
		return
	}
	p := &panel.Picker[models.Provider]{App: app, Title: "Remove a stored key or sign-in", Verb: "remove"}
	p.List.Aligned, p.List.Describe = true, describeProvider
	p.Choose = func(provider models.Provider) {
		p.Close()
		logout(app, provider)
	}
	p.List.SetItems(stored)
	p.Open()
}

func logout(app ui.App, provider models.Provider) {
	registry := app.Home().Models
	app.Go(func(ctx context.Context) func() {
		found, err := registry.Logout(ctx, provider.ID)
		if err == nil && !found {
			err = errors.New("nothing is stored for " + provider.Name)
		}
		if err != nil {
			return func() { app.Fail(err) }
		}
		message := fmt.Sprintf("Removed what was stored for %s.", provider.Name)
		if left, _ := registry.Provider(provider.ID); left.Source != "" {
			message += " It still has a key from " + left.Source + "."
		}
		return func() { app.Tell(message) }
	})
}

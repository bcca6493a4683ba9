// Package providers edits models.json, and signs in to providers.
package providers

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode"

	"archimedes/internal/front/studio/settings/edit"
	"archimedes/internal/provider/catalog"
	"archimedes/internal/provider/models"
	"archimedes/internal/store/config"
	"archimedes/internal/sys/calls"
	"archimedes/internal/sys/i18n"
	"archimedes/internal/sys/jsonx"
)

const listKey = "providers"

type editor struct {
	edit.Files
	// questions has the channel for the answer to each open question of a sign-in, by its id.
	questions sync.Map
}

// Register adds the methods models.*.
func Register(t calls.Table, files edit.Files) {
	e := &editor{Files: files}
	calls.Handle(t, "models.list", e.list)
	calls.Handle(t, "models.names", func(context.Context, calls.None) ([]string, error) { return e.names(), nil })
	calls.Handle(t, "models.find", e.find)
	calls.Do(t, "models.save", e.save)
	calls.Stream(t, "models.login", e.login)
	calls.Do(t, "models.answer", e.answer)
	calls.Do(t, "models.logout", e.logout)
}

// Account is a provider's standing. It holds no secret.
type Account struct {
	models.Provider
	// Stored says that auth.json has an entry for it.
	Stored bool `json:"stored"`
}

// List is what models.json and auth.json say.
type List struct {
	Path            string       `json:"path"`
	CredentialsPath string       `json:"credentialsPath"`
	Entries         []edit.Entry `json:"entries"`
	Accounts        []Account    `json:"accounts"`
	// Available counts the models that have credentials.
	Available int      `json:"available"`
	Problems  []string `json:"problems"`
}

func (e *editor) path() string { return filepath.Join(e.AgentDir, "models.json") }

func (e *editor) names() (names []string) {
	for _, model := range e.Models.Available() {
		names = append(names, model.String())
	}
	return names
}

func (e *editor) list(context.Context, calls.None) (List, error) {
	e.Models.Reload()
	list := List{
		Path: e.path(), CredentialsPath: e.Models.CredentialsPath(), Available: len(e.Models.Available()),
		Problems: edit.Messages(e.Models.Problems()...),
	}
	if doc, err := config.ReadDocument(e.path()); err == nil { // or else it is among the problems
		members, _ := jsonx.Members(doc.Get(listKey))
		list.Entries = e.Entries(members)
	}
	stored := e.Models.Stored()
	for _, provider := range e.Models.Providers() {
		list.Accounts = append(list.Accounts, Account{provider, slices.Contains(stored, provider.ID)})
		stored = slices.DeleteFunc(stored, func(id string) bool { return id == provider.ID })
	}
	for _, id := range stored { // Pi's own providers, and deleted ones
		list.Accounts = append(list.Accounts, Account{models.Provider{ID: id, Name: id}, true})
	}
	return list, nil
}

func (e *editor) save(ctx context.Context, change edit.EntryChange) error {
	if change.Renames() && !isValidID(change.Entry.Name) {
		return i18n.NewError("a provider's id is one word, without a slash")
	}
	err := config.EditJSON(ctx, e.path(), 0o600, func(doc *config.Document) error {
		return e.Apply(doc, e.path(), listKey, change, func(old, value jsonx.Value) (jsonx.Value, error) {
			var before []error
			if old != nil && isBuiltIn(change.Was.Name) == isBuiltIn(change.Entry.Name) {
				before = models.CheckProvider(change.Entry.Name, old)
			}
			if err := edit.NewProblem(before, models.CheckProvider(change.Entry.Name, value)); err != nil {
				return nil, err
			}
			return completeModels(value)
		})
	})
	if err != nil {
		return err
	}
	if change.Was != nil && change.Renames() {
		err = e.follow(ctx, change.Was.Name, change.Entry.Name)
	}
	e.Models.Reload()
	e.Saved()
	return err
}

func isValidID(id string) bool {
	isBarred := func(r rune) bool { return r == '/' || !unicode.IsGraphic(r) || unicode.IsSpace(r) }
	return id != "" && !strings.ContainsFunc(id, isBarred)
}

func isBuiltIn(id string) bool {
	hasID := func(p catalog.Provider) bool { return p.ID == id }
	return catalog.OnlyInPi(id) || slices.ContainsFunc(catalog.Providers(), hasID)
}

// follow takes the stored key and the default along with a renamed provider. A built-in one keeps what is its own.
func (e *editor) follow(ctx context.Context, from, to string) error {
	if isBuiltIn(from) || isBuiltIn(to) {
		return nil
	}
	err := errors.Join(
		config.EditJSON(ctx, e.Models.CredentialsPath(), 0o600, func(doc *config.Document) error {
			if doc.Get(from) != nil {
				doc.Delete(to) // left by a deleted provider, and meant for another server
				doc.Rename(from, to)
			}
			return nil
		}),
		config.EditJSON(ctx, filepath.Join(e.AgentDir, "settings.json"), 0o666, func(doc *config.Document) error {
			if !jsonx.Same(doc.Get("defaultProvider"), jsonx.MustMarshal(from)) {
				return nil
			}
			return doc.Set(to, "defaultProvider")
		}))
	if err != nil {
		return fmt.Errorf("the provider is renamed, but its key or the default may still have the old name: %w", err)
	}
	return nil
}

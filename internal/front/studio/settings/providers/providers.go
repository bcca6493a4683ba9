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
	// BuiltIn says that it outlasts its entry in models.json, and so does its credential.
	BuiltIn bool `json:"builtIn"`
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
		account := Account{provider, slices.Contains(stored, provider.ID), isBuiltIn(provider.ID)}
		list.Accounts = append(list.Accounts, account)
		stored = slices.DeleteFunc(stored, func(id string) bool { return id == provider.ID })
	}
	for _, id := range stored { // Pi's own providers, and deleted ones
		list.Accounts = append(list.Accounts, Account{models.Provider{ID: id, Name: id}, true, isBuiltIn(id)})
	}
	return list, nil
}

func (e *editor) save(ctx context.Context, change edit.EntryChange) error {
	if change.Renames() && !isValidID(change.Entry.Name) {
		return i18n.NewError("a provider's id is one word, without a slash")
	}
	if change.Was != nil && change.Renames() && isBuiltIn(change.Entry.Name) {
		return i18n.NewError("{id} is the ID of a built-in provider", change.Entry.Name)
	}
	var was, now version
	err := config.EditJSON(ctx, e.path(), 0o600, func(doc *config.Document) error {
		if change.Was != nil {
			was = version{change.Was.Name, doc.Get(listKey, change.Was.Name)}
		}
		err := e.Apply(doc, e.path(), listKey, change, func(old, value jsonx.Value) (jsonx.Value, error) {
			var before []error
			if old != nil && isBuiltIn(change.Was.Name) == isBuiltIn(change.Entry.Name) {
				before = models.CheckProvider(change.Entry.Name, old)
			}
			if err := edit.NewProblem(before, models.CheckProvider(change.Entry.Name, value)); err != nil {
				return nil, err
			}
			return completeModels(value)
		})
		if err != nil {
			return err
		}
		if change.Entry != nil {
			now = version{change.Entry.Name, doc.Get(listKey, change.Entry.Name)}
		}
		return e.settleStored(ctx, was, now, typesKey(change))
	})
	if err != nil {
		return err
	}
	if was.isOwn() && was.id != now.id {
		err = e.follow(ctx, was.id, now.id)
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

// follow takes whatever names a provider along to its new id. That is "" for one that is deleted.
func (e *editor) follow(ctx context.Context, from, to string) error {
	err := e.Models.NoteRenaming(ctx, from, to)
	if to != "" {
		err = errors.Join(err, renaming{e.Files, from, to}.apply(ctx))
	}
	if err != nil {
		return fmt.Errorf("the change is saved, but a file may still name %s: %w", from, err)
	}
	return nil
}

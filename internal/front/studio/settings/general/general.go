// Package general edits the user's settings.json: as a form, as text, and plugin by plugin.
package general

import (
	"context"
	"errors"
	"path/filepath"

	"archimedes/internal/front/studio/settings/edit"
	"archimedes/internal/store/config"
	"archimedes/internal/sys/calls"
	"archimedes/internal/sys/i18n"
	"archimedes/internal/sys/jsonx"
)

// formDepth is the nesting of the form's deepest field, retry.provider.timeoutMs.
const formDepth = 3

type editor struct{ edit.Files }

// Register adds the methods settings.*, plugins.* and extensions.*.
func Register(t calls.Table, files edit.Files) {
	e := editor{files}
	calls.Handle(t, "settings.read", e.read)
	calls.Do(t, "settings.save", e.save)
	calls.Do(t, "settings.saveText", e.saveText)
	calls.Do(t, "settings.trust", e.trust)
	calls.Handle(t, "plugins.list", e.listPlugins)
	calls.Do(t, "plugins.save", e.savePlugins)
	calls.Handle(t, "extensions.list", e.listExtensions)
	calls.Do(t, "extensions.switch", e.switchExtension)
}

func (e editor) path() string { return filepath.Join(e.AgentDir, "settings.json") }

// File is settings.json, with its keys hidden.
type File struct {
	Path string `json:"path"`
	Text string `json:"text"`
	// Values is absent if the text does not parse.
	Values   jsonx.Value `json:"values,omitzero"`
	Problems []string    `json:"problems"`
	// Outranked names the settings that a trusted project has too.
	Outranked []string `json:"outranked"`
	// Sections declares what the form shows.
	Sections []config.Section `json:"sections"`
}

// Change is the form's values, as they were read and as they should be.
type Change struct {
	Was       jsonx.Value `json:"was"`
	Values    jsonx.Value `json:"values"`
	Overwrite bool        `json:"overwrite,omitzero"`
}

func (e editor) read(context.Context, calls.None) (File, error) {
	text, err := edit.ReadText(e.path())
	if err != nil {
		return File{}, err
	}
	file := File{Path: e.path(), Text: string(e.Secrets.Hide([]byte(text))), Sections: config.Sections()}
	// Parsing what is shown gives a mistake the column that it has on the page.
	doc, err := config.ParseDocument(e.path(), []byte(file.Text))
	if err == nil {
		doc, err = config.ParseDocument(e.path(), []byte(text))
	}
	file.Problems = edit.Messages(err)
	if err == nil {
		file.Values = e.Secrets.Hide(doc.Get())
		file.Problems = edit.Messages(append(config.Check(doc.Get()), e.Plugins.Check(doc)...)...)
	}
	project, err := config.ReadDocument(filepath.Join(config.ProjectDir(e.WorkDir), "settings.json"))
	if err == nil && e.Trusted() {
		file.Outranked = keysIn(project.Get(), "", formDepth)
	}
	return file, nil
}

// keysIn returns the dotted paths of an object's members, to a depth.
func keysIn(object jsonx.Value, prefix string, depth int) (keys []string) {
	members, _ := jsonx.Members(object)
	for _, member := range members {
		keys = append(keys, prefix+member.Name)
		if depth > 1 {
			keys = append(keys, keysIn(member.Value, prefix+member.Name+".", depth-1)...)
		}
	}
	return keys
}

// save lets other settings change meanwhile, since Pi and the chats write to the file too.
func (e editor) save(ctx context.Context, change Change) error {
	if change.Was.Kind() != '{' || change.Values.Kind() != '{' {
		return errors.New("the settings must be an object")
	}
	return e.Done(config.EditJSON(ctx, e.path(), 0o666, func(doc *config.Document) error {
		old := doc.Get()
		merged, clash := edit.Merge(change.Was, change.Values, e.Secrets.Hide(old))
		if clash && !change.Overwrite {
			return edit.Changed(e.path())
		}
		merged, err := e.Secrets.Restore(merged, old)
		if err != nil {
			return err
		}
		if err := edit.NewProblem(config.Check(old), config.Check(merged)); err != nil {
			return err
		}
		return doc.UpdateSettings(merged)
	}))
}

// saveText is the one write that may replace a file that does not parse.
func (e editor) saveText(ctx context.Context, change edit.TextChange) error {
	if _, err := config.ParseDocument("settings.json", []byte(change.Text)); err != nil {
		return err
	}
	unlock, err := config.Lock(ctx, e.path())
	if err != nil {
		return err
	}
	defer unlock()
	old, err := edit.ReadText(e.path())
	if err != nil {
		return err
	}
	if !change.Overwrite && string(e.Secrets.Hide([]byte(old))) != change.Was {
		return edit.Changed(e.path())
	}
	if err := config.CheckPlain([]byte(change.Text)); err != nil && piReads(old) {
		return err
	}
	text, err := e.Secrets.Restore([]byte(change.Text), []byte(old))
	if err != nil {
		return err
	}
	doc, err := config.ParseDocument("settings.json", text)
	if err != nil {
		return i18n.NewError("a hidden value is not valid JSON: type it again in full")
	}
	var known []error
	if before, err := config.ParseDocument("settings.json", []byte(old)); err == nil {
		known = e.Plugins.Check(before)
	}
	if err := edit.NewProblem(known, e.Plugins.Check(doc)); err != nil {
		return err
	}
	return e.Done(edit.WriteText(e.path(), string(text)))
}

// trust lets the project's own files load from now on.
func (e editor) trust(ctx context.Context, _ calls.None) error {
	return e.Done(config.SaveTrust(ctx, e.AgentDir, e.WorkDir, e.WorkDir, true))
}

// piReads reports whether a file is free of the comments and trailing commas that only Archimedes takes.
func piReads(text string) bool { return text == "" || config.CheckPlain([]byte(text)) == nil }

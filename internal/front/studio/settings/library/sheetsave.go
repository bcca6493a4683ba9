package library

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"unicode/utf8"

	"archimedes/internal/agent/resources"
	"archimedes/internal/front/slash"
	"archimedes/internal/front/studio/settings/edit"
	"archimedes/internal/sys/i18n"
)

const maxDescription = 1024

var (
	errGone          = i18n.NewError("the file is no longer there")
	errNoDescription = i18n.NewError("a description is needed: the model picks a skill by it")
	errReadOnly      = i18n.NewError("only the user's and the project's own files can be changed here")
	errName          = i18n.NewError("a name is 1 to 64 letters, digits, _ . or -, and starts with a letter or digit")
	errSkillName     = i18n.NewError(
		"a skill's name is 1 to 64 lower-case letters and digits, with single hyphens between them")
)

// SheetChange is for the Item at Path or, without one, for a new file in Scope.
type SheetChange struct {
	Pick
	Scope edit.Scope `json:"scope"`
	// Was is the text as it was opened.
	Was       string          `json:"was"`
	Name      string          `json:"name"`
	Sheet     resources.Sheet `json:"sheet"`
	Overwrite bool            `json:"overwrite,omitzero"`
}

// current returns nil for a new file, and for one that has gone and is to be written again.
func (e *editor) current(ctx context.Context, change SheetChange) (*Opened, error) {
	if change.Path == "" {
		return nil, nil
	}
	opened, err := e.openSheet(ctx, change.Pick)
	switch gone := errors.Is(err, errGone); {
	case err != nil && !gone:
		return nil, err
	case !gone && opened.Scope != edit.User && opened.Scope != edit.Project:
		return nil, errReadOnly
	case (gone || opened.Text != change.Was) && !change.Overwrite:
		return nil, edit.Changed(change.Path)
	case gone:
		return nil, nil
	}
	return &opened, nil
}

func (e *editor) saveSheet(ctx context.Context, change SheetChange) error {
	old, err := e.current(ctx, change)
	if err != nil {
		return err
	}
	if old != nil {
		change.Scope = old.Scope
	}
	renames := old == nil || old.Name != change.Name
	if renames {
		if err := e.checkName(ctx, change); err != nil {
			return err
		}
	}
	if change.Kind == Skills {
		if renames {
			change.Sheet.Name = change.Name
		}
		if err := checkDescription(change.Sheet.Description); err != nil {
			return err
		}
	} else if strings.TrimSpace(change.Sheet.Body) == "" {
		return i18n.NewError("a template needs a text")
	}
	write := func(path string) error {
		if err := e.Confine(change.Scope, path); err != nil {
			return err
		}
		return edit.Rewrite(path, func(content []byte) ([]byte, error) {
			return resources.EditSheet(content, change.Sheet)
		})
	}
	switch {
	case old == nil:
		return e.create(change, write)
	case renames:
		return e.rename(change, old.Item, write)
	}
	return write(old.Path)
}

func (e *editor) create(change SheetChange, write func(path string) error) error {
	dir, err := e.Dir(change.Scope)
	if err != nil {
		return err
	}
	path := filepath.Join(dir, string(change.Kind), change.Name+".md")
	if change.Kind == Skills {
		folder := filepath.Join(dir, string(change.Kind), change.Name)
		// A SKILL.md hides the skills in the folders below it.
		if nested, _ := filepath.Glob(filepath.Join(folder, "*", "SKILL.md")); len(nested) > 0 {
			return fmt.Errorf("%s holds other skills", folder)
		}
		path = filepath.Join(folder, "SKILL.md")
	}
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s exists already", path)
	}
	return write(path)
}

// rename moves a skill's whole folder, or else the file, and moves it back if the write fails.
func (e *editor) rename(change SheetChange, old Item, write func(path string) error) error {
	from, to := old.Path, filepath.Join(filepath.Dir(old.Path), change.Name+".md")
	path := to
	if folder := e.folderOf(change.Kind, old); folder != "" {
		from, to = folder, filepath.Join(filepath.Dir(folder), change.Name)
		path = filepath.Join(to, filepath.Base(old.Path))
	} else if change.Kind == Skills && resources.IsSkillFile(old.Path) {
		return write(old.Path)
	}
	// A disk that ignores letter case finds the file itself under its new name.
	source, _ := os.Lstat(from)
	if target, err := os.Lstat(to); err == nil && (!os.SameFile(source, target) || !strings.EqualFold(from, to)) {
		return fmt.Errorf("%s exists already", to)
	}
	if err := e.Confine(old.Scope, old.Path); err != nil {
		return err
	}
	if err := os.Rename(from, to); err != nil {
		return err
	}
	if err := write(path); err != nil {
		return errors.Join(err, os.Rename(to, from))
	}
	return nil
}

func (e *editor) checkName(ctx context.Context, change SheetChange) error {
	pattern, wrong := `^[\pL\pN][\pL\pN_.-]*$`, errName
	if change.Kind == Skills {
		pattern, wrong = `^[a-z0-9]+(-[a-z0-9]+)*$`, errSkillName
	}
	fits := regexp.MustCompile(pattern).MatchString(change.Name) && utf8.RuneCountInString(change.Name) <= 64
	if !fits || !filepath.IsLocal(change.Name) {
		return wrong
	}
	if change.Kind == Templates && slash.Reserved(change.Name) {
		return i18n.NewError("/{name} is a built-in command, so the template would never run", change.Name)
	}
	listing, err := e.listSheets(ctx, change.Pick)
	for _, item := range listing.Items {
		if item.Scope == change.Scope && item.Path != change.Path && strings.EqualFold(item.Name, change.Name) {
			return fmt.Errorf("%s has that name already", item.Path)
		}
	}
	return err
}

func checkDescription(description string) error {
	switch length := utf8.RuneCountInString(strings.TrimSpace(description)); {
	case length == 0:
		return errNoDescription
	case length > maxDescription:
		return i18n.NewError("a skill's description has at most {n} characters", maxDescription)
	}
	return nil
}

// deleteSheet removes one file, or the symlink that a skill's folder is. The folder goes only if it is then empty.
func (e *editor) deleteSheet(ctx context.Context, change SheetChange) error {
	old, err := e.current(ctx, change)
	if old == nil {
		return cmp.Or(err, errGone)
	}
	folder, target := e.folderOf(change.Kind, old.Item), old.Path
	if old.Linked {
		target = folder
	}
	if err := e.Confine(old.Scope, filepath.Dir(target)); err != nil {
		return err
	}
	if err := os.Remove(target); err != nil || folder == "" || old.Linked || len(old.Others) > 0 {
		return err
	}
	return os.Remove(folder)
}

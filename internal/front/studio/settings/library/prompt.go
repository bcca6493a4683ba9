package library

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archimedes/internal/front/studio/settings/edit"
	"archimedes/internal/sys/calls"
)

// PromptFile follows the system prompt, unless it Replaces it.
type PromptFile struct {
	Path     string     `json:"path"`
	Scope    edit.Scope `json:"scope"`
	Replaces bool       `json:"replaces"`
	Text     string     `json:"text"`
	Problem  string     `json:"problem,omitzero"`
}

// Prompts has the user's two files and the project's, which need not exist.
type Prompts struct {
	Files   []PromptFile `json:"files"`
	Trusted bool         `json:"trusted"`
}

// PromptChange is for one of the files that were listed.
type PromptChange struct {
	edit.TextChange
	Path string `json:"path"`
}

func (e *editor) listPrompts(context.Context, calls.None) (Prompts, error) {
	return Prompts{e.promptFiles(), e.Trusted()}, nil
}

func (e *editor) promptFiles() (files []PromptFile) {
	for _, scope := range []edit.Scope{edit.User, edit.Project} {
		dir, _ := e.Dir(scope)
		for _, name := range []string{"APPEND_SYSTEM.md", "SYSTEM.md"} {
			file := PromptFile{Path: filepath.Join(dir, name), Scope: scope, Replaces: name == "SYSTEM.md"}
			text, err := e.read(scope, file.Path)
			file.Text = text
			if err != nil {
				file.Problem = err.Error()
			}
			files = append(files, file)
		}
	}
	return files
}

func (e *editor) read(scope edit.Scope, path string) (string, error) {
	if err := e.Confine(scope, path); err != nil {
		return "", err
	}
	return edit.ReadText(path)
}

func (e *editor) savePrompt(_ context.Context, change PromptChange) error {
	files := e.promptFiles()
	at := slices.IndexFunc(files, func(f PromptFile) bool { return f.Path == change.Path })
	if at < 0 {
		return errors.New("that is no file of the system prompt")
	}
	file := files[at]
	switch info, err := os.Lstat(file.Path); {
	case file.Problem != "":
		return errors.New(file.Problem)
	case file.Text != change.Was && !change.Overwrite:
		return edit.Changed(file.Path)
	case strings.TrimSpace(change.Text) != "":
		return edit.WriteText(file.Path, change.Text)
	case os.IsNotExist(err):
		return nil
	case err == nil && info.Mode().IsRegular():
		return os.Remove(file.Path) // a project's empty file would still hide the user's
	default:
		return cmp.Or(err, edit.WriteText(file.Path, ""))
	}
}

package composer

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"

	words "mvdan.cc/sh/v3/shell"

	"archimedes/internal/front/tui/ui"
	"archimedes/internal/store/config"
	"archimedes/internal/sys/shell"
)

// External is the draft on its way through the user's own editor.
type External struct {
	// Command is for the caller to run, with the terminal.
	Command *exec.Cmd
	// File is "" once it holds no work that has not come back.
	File string

	composer *Composer
	name     string
}

// EditOutside writes the draft, with its pastes spelled out, to a file.
func (c *Composer) EditOutside() (*External, error) {
	command, err := editorCommand(c.app)
	if err != nil {
		return nil, fmt.Errorf("the external editor: %w", err)
	}
	path, err := writeDraft(c.Editor.Text())
	if err != nil {
		return nil, err
	}
	editor := shell.Exec(context.Background(), command[0], append(command[1:], path)...)
	editor.Dir, editor.Env = c.app.Workspace().WorkDir, c.app.Home().Env
	return &External{Command: editor, File: path, composer: c, name: command[0]}, nil
}

func editorCommand(app ui.App) ([]string, error) {
	env, fallback := app.Home().Env, "nano"
	if runtime.GOOS == "windows" {
		fallback = "notepad"
	}
	line := cmp.Or(strings.TrimSpace(app.Settings().ExternalEditor), env.Get("VISUAL"), env.Get("EDITOR"), fallback)
	if _, err := exec.LookPath(line); err == nil {
		return []string{line}, nil // a path with spaces or backslashes, unquoted
	}
	command, err := words.Fields(line, env.Get)
	if err == nil && len(command) == 0 {
		command = []string{fallback}
	}
	return command, err
}

func writeDraft(text string) (path string, err error) {
	file, err := os.CreateTemp("", "archimedes-prompt-*.md")
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(text)
	return file.Name(), cmp.Or(err, file.Close())
}

// Finish takes the draft back, given how the editor ended. The file stays if it may hold work that did not come back.
func (e *External) Finish(failure error) error {
	saved, err := config.ReadText(e.File)
	text := strings.TrimRight(strings.ReplaceAll(string(saved), "\r\n", "\n"), "\n")
	changed := err != nil || text != strings.TrimRight(e.composer.Editor.Text(), "\n")
	err = cmp.Or(failure, err)
	switch {
	case err != nil && changed:
		return fmt.Errorf("%s: %w; what it saved is in %s", e.name, err, e.File)
	case err != nil:
		err = fmt.Errorf("%s: %w; the externalEditor setting, $VISUAL or $EDITOR chooses the editor", e.name, err)
	case changed:
		e.composer.Editor.SetText(text)
	}
	_ = os.Remove(e.File)
	e.File = ""
	return err
}

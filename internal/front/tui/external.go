package tui

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	words "mvdan.cc/sh/v3/shell"

	"archimedes/internal/store/config"
	"archimedes/internal/sys/shell"
)

// interruptLag covers an interrupt that reaches us only after the news that it has ended the editor.
const interruptLag = time.Second

// editOutside hands the draft, with its pastes spelled out, to the user's own editor.
func (a *App) editOutside() {
	command, err := a.editorCommand()
	if err != nil {
		a.Fail(fmt.Errorf("the external editor: %w", err))
		return
	}
	path, err := writeDraft(a.composer.editor.Text())
	if err != nil {
		a.Fail(err)
		return
	}
	editor := shell.Exec(context.Background(), command[0], append(command[1:], path)...)
	editor.Dir, editor.Env, editor.Stdin = a.agent.workspace.WorkDir, a.opts.Home.Env, a.opts.In
	a.composer.draftFile = path
	a.opts.Lent.Add(1)
	a.release()
	a.effect(tea.ExecProcess(editor, func(failure error) tea.Msg {
		return jobs{func() {
			time.AfterFunc(interruptLag, func() { a.opts.Lent.Add(-1) })
			a.effect(a.acquire())
			a.takeDraft(path, command[0], failure)
		}}
	}))
}

func (a *App) editorCommand() ([]string, error) {
	env, fallback := a.opts.Home.Env, "nano"
	if runtime.GOOS == "windows" {
		fallback = "notepad"
	}
	line := cmp.Or(strings.TrimSpace(a.settings.ExternalEditor), env.Get("VISUAL"), env.Get("EDITOR"), fallback)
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

// takeDraft leaves the file behind if it may hold work that did not come back.
func (a *App) takeDraft(path, editor string, failure error) {
	saved, err := config.ReadText(path)
	text := strings.TrimRight(strings.ReplaceAll(string(saved), "\r\n", "\n"), "\n")
	changed := err != nil || text != strings.TrimRight(a.composer.editor.Text(), "\n")
	switch err = cmp.Or(failure, err); {
	case err != nil && changed:
		a.Fail(fmt.Errorf("%s: %w; what it saved is in %s", editor, err, path))
		return
	case err != nil:
		a.Fail(fmt.Errorf("%s: %w; the externalEditor setting, $VISUAL or $EDITOR chooses the editor", editor, err))
	case changed:
		a.composer.editor.SetText(text)
	}
	a.composer.draftFile = ""
	_ = os.Remove(path)
}

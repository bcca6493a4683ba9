package sessions

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"archimedes/internal/front/tui/dialogs/panel"
	"archimedes/internal/front/tui/ui"
	"archimedes/internal/store/safefile"
	"archimedes/internal/store/session"
	"archimedes/protocol"
)

// Export writes the session as a page or, if the path ends in .jsonl, its active branch as a session file.
func Export(app ui.App, path string) {
	path = unquoted(path)
	var command protocol.Command[protocol.Exported] = &protocol.ExportHTML{OutputPath: path}
	if strings.EqualFold(filepath.Ext(path), ".jsonl") {
		command = &protocol.ExportJSONL{OutputPath: path}
	}
	ui.Call(app, command, func(file protocol.Exported) { app.Tell("Exported to " + panel.Tilde(app, file.Path)) })
}

// Import copies a session into the store and continues it. The file itself stays as it is.
func Import(app ui.App, path string) {
	path = unquoted(path)
	if path == "" {
		app.Fail(errors.New("name a file, as in /import session.jsonl"))
		return
	}
	path = app.Home().Env.Abs(app.Workspace().WorkDir, path)
	store, saving := app.Home().Sessions, app.State().SessionFile != ""
	inItsProject(app, path, func(header session.Header) {
		switchToCopy(app, "Imported "+filepath.Base(path), func() (string, error) {
			// Two files with one id would make --session ambiguous.
			stored, err := store.Find(header.WorkDir, header.ID)
			known := err == nil && stored.Header.ID == header.ID
			if !saving || known && safefile.RealPath(stored.Path) == safefile.RealPath(path) {
				return path, nil
			}
			spec := session.Spec{
				Dir: store.DirFor(header.WorkDir), WorkDir: header.WorkDir, Parent: header.ParentSession,
			}
			if known {
				spec.Parent = cmp.Or(spec.Parent, stored.Path) // it shares that one's transcripts and copies
			} else if session.CheckID(header.ID) == nil {
				spec.ID = header.ID
			}
			return copySession(path, spec)
		})
	}, func() {})
}

// unquoted removes the quotes that a terminal puts round a dropped file's path.
func unquoted(path string) string {
	if len(path) >= 2 && strings.ContainsAny(path[:1], `"'`) && path[0] == path[len(path)-1] {
		return path[1 : len(path)-1]
	}
	return path
}

// inItsProject calls then if the directory in which a session ran still exists. If not, it offers a fork into this one.
// Before either, or before an error is shown, it calls checked.
func inItsProject(app ui.App, path string, then func(session.Header), checked func()) {
	here, store := app.Workspace().WorkDir, app.Home().Sessions
	fork := func() {
		switchToCopy(app, "Forked into this project.", func() (string, error) {
			return copySession(path, session.Spec{Dir: store.DirFor(here), WorkDir: here, Parent: path})
		})
	}
	app.Go(func(context.Context) func() {
		header, err := session.ReadHeader(path)
		header.WorkDir = cmp.Or(header.WorkDir, here)
		dir, gone := os.Stat(header.WorkDir)
		return func() {
			checked()
			switch {
			case err != nil:
				app.Fail(err)
			case gone == nil && dir.IsDir():
				then(header)
			default:
				panel.Menu(app, "Its directory is gone",
					"The session ran in "+panel.Tilde(app, header.WorkDir)+", which does not exist.",
					panel.Option{Label: "Fork it into this project", Note: "the original stays", Do: fork},
					panel.Option{Label: "Cancel"})
			}
		}
	})
}

// switchToCopy continues the file that prepare, which runs off the UI's goroutine, returns.
func switchToCopy(app ui.App, message string, prepare func() (path string, err error)) {
	app.Go(func(context.Context) func() {
		path, err := prepare()
		if err != nil {
			return func() { app.Fail(err) }
		}
		return func() { leave(app, &protocol.SwitchSession{SessionPath: path}, func() { app.Tell(message) }) }
	})
}

func copySession(path string, spec session.Spec) (string, error) {
	original, err := session.Read(path)
	if err != nil {
		return "", err
	}
	if len(session.Items(original.Entries())) == 0 {
		return "", errors.New(path + " holds no message")
	}
	duplicate, err := original.Copy(spec)
	if err != nil {
		return "", err
	}
	return duplicate.Path(), duplicate.Close()
}

package sessions

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"archimedes/internal/front/tui/dialogs/panel"
	"archimedes/internal/front/tui/ui"
	"archimedes/internal/store/session"
	"archimedes/internal/store/session/artifacts"
	"archimedes/internal/term"
	"archimedes/internal/term/keys"
	"archimedes/internal/term/list"
	"archimedes/internal/term/theme"
	"archimedes/protocol"
)

// batchInterval is how often sessions that are still being read join the list.
const batchInterval = 100 * time.Millisecond

// resumePicker lists stored sessions as they are read, the latest first.
type resumePicker struct {
	panel.Picker[*stored]
	found   []*stored
	loading bool
	stop    context.CancelFunc

	everywhere, namedOnly, paths bool
	order                        order
}

// Resume opens the list of sessions, with a search if one is given.
func Resume(app ui.App, search string) {
	p := &resumePicker{stop: func() {}}
	p.Picker = panel.Picker[*stored]{
		App: app, Title: "Resume", Verb: "resume", Rows: 12, Choose: p.resume, About: p.about,
	}
	p.Left = func() { p.stop() }
	p.List.Literal, p.List.Text, p.List.Describe = true, (*stored).searchText, p.describe
	flip := func(setting *bool, then func()) func() {
		return func() {
			*setting = !*setting
			then()
		}
	}
	p.Shortcuts = []panel.Shortcut{
		{Action: keys.Tab, Hint: "all projects", Do: flip(&p.everywhere, p.load)},
		{Action: keys.SessionToggleSort, Hint: "sort", Do: func() {
			p.order = p.order.next()
			p.arrange()
		}},
		{Action: keys.SessionToggleNamedFilter, Hint: "named", Do: flip(&p.namedOnly, p.arrange)},
		{Action: keys.SessionTogglePath, Hint: "path", Do: flip(&p.paths, p.arrange)},
		{Action: keys.SessionRename, Hint: "rename", Do: p.OnSelected(p.rename)},
		{Action: keys.SessionDelete, Hint: "delete", Do: p.OnSelected(p.confirmDelete)},
		{Action: keys.SessionDeleteNoninvasive, When: p.Unsearched, Do: p.OnSelected(p.confirmDelete)},
	}
	p.List.SetQuery(search)
	p.load()
	p.Open()
}

func (p *resumePicker) load() {
	p.stop()
	app, workDir := p.App, p.App.Workspace().WorkDir
	p.Shortcuts[0].Hint = "all projects"
	if p.everywhere {
		p.Shortcuts[0].Hint, workDir = "this project", ""
	}
	wanted, stop := context.WithCancel(context.Background())
	p.found, p.loading, p.stop = nil, true, stop
	p.arrange()
	add := func(batch []*stored, more bool) func() {
		return func() {
			if wanted.Err() == nil {
				p.found, p.loading = append(p.found, batch...), more
				p.arrange()
			}
		}
	}
	store := app.Home().Sessions
	app.Go(func(ctx context.Context) func() {
		var batch []*stored
		due := time.Now().Add(batchInterval / 4)
		for file := range store.Recent(workDir) {
			if ctx.Err() != nil || wanted.Err() != nil {
				return nil
			}
			batch = append(batch, &stored{File: file, Outline: file.Outline()})
			if time.Now().After(due) {
				app.Post(add(batch, true))
				batch, due = nil, time.Now().Add(batchInterval)
			}
		}
		return add(batch, false)
	})
}

// arrange shows what is found in the chosen way. A cursor that the person has moved stays on its session.
func (p *resumePicker) arrange() {
	selected, _ := p.List.Selected()
	moved := p.List.Cursor() > 0
	shown := slices.DeleteFunc(slices.Clone(p.found), func(s *stored) bool { return p.namedOnly && s.Name == "" })
	p.List.SetItems(p.order.arrange(shown))
	if moved {
		p.List.Select(func(s *stored) bool { return s == selected })
	}

	p.AboutLines = 1
	if p.paths {
		p.AboutLines = 3
	}
	where, kind := "this project", "sessions"
	if p.everywhere {
		where = "all projects"
	}
	p.Note = panel.Join(where, p.order.String())
	if p.namedOnly {
		p.Note, kind = panel.Join(p.Note, "named"), "named sessions"
	}
	p.List.Empty = "No " + kind + " in " + where + "."
	if p.loading {
		p.Note, p.List.Empty = panel.Join(p.Note, "reading…"), "Reading…"
	}
}

func (p *resumePicker) isOpen(s *stored) bool { return s.Path == p.App.State().SessionFile }

func (p *resumePicker) describe(s *stored, t *theme.Theme) list.Row {
	row := list.Row{
		Lead: panel.Mark(t, p.isOpen(s)), Label: s.title(), Tail: t.Fg(theme.Dim, age(time.Since(s.Modified))),
	}
	if s.Name != "" {
		row.Color = theme.Accent
	}
	if s.depth > 0 {
		row.Lead += t.Fg(theme.Dim, term.Spaces(2*min(s.depth-1, 5))+"└ ")
	}
	if p.everywhere {
		row.Tail = t.Fg(theme.Muted, term.Truncate(term.OneLine(s.project()), 18)) + " " + row.Tail
	}
	return row
}

func (p *resumePicker) about(s *stored, screen term.Screen) []string {
	text := panel.Tilde(p.App, s.Header.WorkDir)
	if p.paths {
		text = panel.Tilde(p.App, s.Path)
	} else if s.Name != "" && len(s.Prompts) > 0 {
		text = panel.Join(text, fmt.Sprintf("%.300s", s.Prompts[0]))
	}
	return term.Paragraph(screen, theme.Muted, term.OneLine(text))
}

func (p *resumePicker) resume(s *stored) {
	p.stop()
	// The list stays until the switch is on its way, so that prompts from the command line wait for it.
	inItsProject(p.App, s.Path, func(session.Header) {
		leave(p.App, &protocol.SwitchSession{SessionPath: s.Path}, nil)
	}, p.Close)
}

func (p *resumePicker) rename(s *stored) {
	panel.Ask(p.App, "Rename", "A name for the session:", s.Name, func(name string) error {
		entry, err := session.NameEntry(name)
		if err != nil {
			return err
		}
		renamed := func() {
			s.Name = entry.Name
			p.arrange()
		}
		if p.isOpen(s) {
			ui.Send(p.App, &protocol.SetSessionName{Name: name}, func() { renamed() })
		} else {
			p.change(func() error { return s.Append(entry) }, renamed)
		}
		return nil
	})
}

func (p *resumePicker) confirmDelete(s *stored) {
	if p.isOpen(s) {
		p.Fail(errors.New("this session is open: leave it first"))
		return
	}
	remove := func() {
		store := p.App.Home().Sessions
		p.change(func() error { return artifacts.Delete(store, s.File) }, func() {
			p.found = slices.DeleteFunc(p.found, func(other *stored) bool { return other == s })
			p.arrange()
			p.Tell("Deleted.")
		})
	}
	panel.Menu(p.App, "Delete this session?", fmt.Sprintf("%.200s", term.OneLine(s.title())),
		panel.Option{Label: "Keep it"}, panel.Option{Label: "Delete it", Note: "this cannot be undone", Do: remove})
}

func (p *resumePicker) change(work func() error, then func()) {
	p.App.Go(func(context.Context) func() {
		if err := work(); err != nil {
			return func() { p.Fail(err) }
		}
		return then
	})
}

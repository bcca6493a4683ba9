package view

import (
	"slices"

	"archimedes/internal/plugins/mcp/setup"
	"archimedes/internal/term/keys"
	"archimedes/internal/term/list"
	"archimedes/plugin"
)

// step is a page of the setup panel. Each of the first three has a row in the menu.
type step int

const (
	scaffolding step = iota
	choosingPreset
	choosingSources
	previewing
	inMenu
)

// wizard is the setup panel.
type wizard struct {
	*display
	step step
	// survey is nil until the first news.
	survey  *setup.Survey
	menu    list.List[step]
	presets list.List[setup.Preset]
	sources list.List[setup.Source]
	ticked  map[string]bool
	preview *setup.Preview
	// top is the first line of the preview on screen, and page how many are.
	top, page int
	notice    notice
	// waiting says that an action has been sent. written is what the transcript is told at the end.
	waiting bool
	written []string
}

func (v *display) openSetup() {
	w := &wizard{display: v, step: inMenu, ticked: map[string]bool{}}
	w.menu = list.List[step]{Describe: w.describeStep, Aligned: true, Empty: "Reading…"}
	w.presets = list.List[setup.Preset]{Describe: describePreset, Aligned: true}
	w.sources = list.List[setup.Source]{Describe: w.describeSource, Aligned: true}
	v.open(w)
	send(w, setup.Look, plugin.None{})
}

func send[Params any](w *wizard, action plugin.Action[Params, setup.News], params Params) {
	w.waiting, w.notice = true, notice{}
	action.Send(w.terminal, params)
}

func (w *wizard) take(news setup.News) {
	first := w.survey == nil
	w.waiting, w.survey, w.notice = false, news.Survey, notice{news.Message, news.Failed}
	w.menu.SetItems([]step{scaffolding, choosingPreset, choosingSources})
	w.presets.SetItems(w.survey.Presets)
	w.sources.SetItems(w.survey.Sources)
	for _, source := range w.survey.Sources {
		w.ticked[source.Path] = w.ticked[source.Path] && importable(source)
	}
	if first {
		w.sources.Select(importable)
	}
	if news.Wrote {
		w.written = append(w.written, news.Message)
	}
	if news.Preview != nil {
		w.step, w.preview, w.top = previewing, news.Preview, 0
	} else if news.Action == setup.Import.Name && !news.Failed {
		w.step = inMenu
		clear(w.ticked)
	}
}

func importable(source setup.Source) bool { return len(source.Names) > 0 }

func (w *wizard) key(key keys.Key) {
	switch cancels := w.keys.Is(key, keys.SelectCancel); {
	case cancels && (w.step == inMenu || w.waiting || key.Name == "ctrl+c"):
		w.close()
		for _, message := range w.written {
			w.notify(notice{text: message})
		}
	case cancels && w.step == previewing:
		w.step, w.notice = choosingSources, notice{}
	case cancels:
		w.step = inMenu
		if w.notice.failed {
			w.notice = notice{}
		}
	case w.waiting:
	case w.keys.Is(key, keys.SelectConfirm):
		w.confirm()
	case w.step == inMenu:
		w.menu.Key(w.keys, key)
	case w.step == choosingPreset:
		w.presets.Key(w.keys, key)
	case w.step == choosingSources:
		w.sourcesKey(key)
	default:
		w.scroll(key)
	}
}

func (w *wizard) confirm() {
	switch w.step {
	case inMenu:
		if next, _ := w.menu.Selected(); next == scaffolding {
			send(w, setup.Scaffold, plugin.None{})
		} else {
			w.step, w.notice = next, notice{}
		}
	case choosingPreset:
		preset, _ := w.presets.Selected()
		send(w, setup.AddPreset, preset.Name)
	case choosingSources:
		if selected, _ := w.sources.Selected(); len(w.chosen()) == 0 {
			w.ticked[selected.Path] = importable(selected)
		}
		if len(w.chosen()) > 0 {
			send(w, setup.PreviewImport, w.chosen())
		}
	case previewing:
		if w.preview.Count(setup.Added) > 0 {
			send(w, setup.Import, *w.preview)
		}
	}
}

func (w *wizard) chosen() (paths []string) {
	for _, source := range w.survey.Sources {
		if w.ticked[source.Path] {
			paths = append(paths, source.Path)
		}
	}
	return paths
}

func (w *wizard) sourcesKey(key keys.Key) {
	sources := w.survey.Sources
	switch key.Name {
	case "space":
		selected, _ := w.sources.Selected()
		sources = []setup.Source{selected}
	case "a":
	default:
		w.sources.Key(w.keys, key)
		return
	}
	tick := slices.ContainsFunc(sources, func(s setup.Source) bool { return importable(s) && !w.ticked[s.Path] })
	for _, source := range sources {
		w.ticked[source.Path] = tick && importable(source)
	}
}

// scroll leaves it to the drawing to keep the page within the preview.
func (w *wizard) scroll(key keys.Key) {
	for action, lines := range map[keys.Action]int{
		keys.SelectUp: -1, keys.SelectDown: 1, keys.SelectPageUp: -w.page, keys.SelectPageDown: w.page,
	} {
		if w.keys.Is(key, action) {
			w.top += lines
		}
	}
}

package sessions

import (
	"context"
	"slices"
	"strings"
	"time"

	"archimedes/client"
	"archimedes/internal/front/tui/dialogs/panel"
	"archimedes/internal/front/tui/ui"
	"archimedes/internal/store/config"
	"archimedes/internal/store/session"
	"archimedes/internal/term"
	"archimedes/internal/term/keys"
	"archimedes/internal/term/list"
	"archimedes/internal/term/theme"
	"archimedes/protocol"
)

const (
	// shownForks is how many levels of guides a row has room for: those nearest to the selected entry.
	shownForks = 6
	// searchedBytes is how much of an entry the search looks at.
	searchedBytes = 2048
)

type treePicker struct {
	panel.Picker[*node]
	tree
	filter config.TreeFilter
	// here stands for the leaf, which the filter may hide.
	here   *node
	folded []*node
	times  bool
}

// Tree opens the session with all its branches, to continue from any entry.
func Tree(app ui.App) {
	p := &treePicker{filter: app.Settings().TreeFilterMode, tree: tree{top: &node{}}}
	p.Picker = panel.Picker[*node]{
		App: app, Title: "Tree", Verb: "go there", Rows: 18, Choose: p.choose, Moved: p.unfoldForSearch,
	}
	p.List.Literal, p.List.Describe, p.List.Empty = true, p.describe, "Reading…"
	p.List.Text = func(n *node) string { return n.Label + " " + n.who + " " + n.text[:min(len(n.text), searchedBytes)] }
	p.Shortcuts = []panel.Shortcut{
		{Action: keys.TreeFilterCycleForward, Hint: "filter", Do: func() { p.cycleFilter(1) }},
		{Action: keys.TreeFilterCycleBackward, Do: func() { p.cycleFilter(len(config.TreeFilters()) - 1) }},
		{Action: keys.TreeFoldOrUp, Hint: "fold", When: p.Unsearched, Do: p.OnSelected(p.foldOrUp)},
		{Action: keys.TreeUnfoldOrDown, Hint: "unfold", When: p.Unsearched, Do: p.OnSelected(p.unfoldOrDown)},
		{Action: keys.TreeEditLabel, Hint: "label", Do: p.OnSelected(p.editLabel)},
		{Action: keys.TreeToggleLabelTimestamp, Do: func() { p.times = !p.times }},
		{Action: keys.MessageCopy, Hint: "copy", Do: p.OnSelected(p.copy)},
	}
	for i, action := range []keys.Action{
		keys.TreeFilterDefault, keys.TreeFilterNoTools, keys.TreeFilterUserOnly, keys.TreeFilterLabeledOnly,
		keys.TreeFilterAll,
	} {
		p.Shortcuts = append(p.Shortcuts, panel.Shortcut{Action: action, Do: func() { p.toggleFilter(config.TreeFilters()[i]) }})
	}
	p.Open()
	ui.Call(app, &protocol.GetTree{}, func(stored protocol.Tree) {
		app.Go(func(context.Context) func() {
			grown := newTree(stored)
			return func() {
				p.tree, p.List.Empty = grown, "There is nothing here yet."
				p.show(p.leaf)
			}
		})
	})
}

// show lays the rows out, with the cursor on a node or as near above it as the filter allows.
func (p *treePicker) show(selected *node) {
	p.List.SetItems(p.layOut(p.filter))
	p.here, selected = p.leaf.shownAs(p.filter), selected.shownAs(p.filter)
	p.List.Select(func(n *node) bool { return n == selected })
	p.Note = string(p.filter)
	if p.filter == "default" {
		p.Note = ""
	}
}

func (p *treePicker) describe(n *node, t *theme.Theme) list.Row {
	guides, mark := "", "  "
	if selected, _ := p.List.Selected(); p.Unsearched() {
		first := max(selected.depth-shownForks+1, 0)
		guides = n.guides(first, first+shownForks)
	}
	switch {
	case n.folded:
		mark = "▸ "
	case n == p.here:
		mark = "● "
	case n.active:
		mark = "• "
	}
	who, text := theme.Muted, theme.Muted
	switch n.kind {
	case prompt:
		who, text = theme.Accent, theme.Text
	case answer:
		text = theme.Text
	case failure:
		text = theme.Error
	case toolResult, bookkeeping:
		who, text = theme.Dim, theme.Dim
	}
	name := term.OneLine(n.who)
	lead := t.Fg(theme.Accent, mark) + t.Fg(theme.Dim, guides) + t.Fg(who, name) +
		term.Spaces(max(7-term.Width(name), 2))
	if label := term.OneLine(n.Label); label != "" {
		if at, err := time.Parse(time.RFC3339, n.LabelTimestamp); err == nil && p.times {
			label += at.Local().Format(", Jan 2 15:04")
		}
		lead += t.Fg(theme.Warning, "["+label+"] ")
	}
	return list.Row{Lead: lead, Label: n.text, Color: text}
}

func (p *treePicker) cycleFilter(by int) {
	all := config.TreeFilters()
	p.setFilter(all[(slices.Index(all, p.filter)+by)%len(all)])
}

func (p *treePicker) toggleFilter(filter config.TreeFilter) {
	if filter == p.filter {
		filter = "default"
	}
	p.setFilter(filter)
}

// setFilter unfolds everything, since another filter has other branches.
func (p *treePicker) setFilter(filter config.TreeFilter) {
	selected, ok := p.List.Selected()
	if !ok {
		selected = p.leaf
	}
	for _, n := range p.folded {
		n.folded = false
	}
	p.filter, p.folded = filter, nil
	p.show(selected)
}

func (p *treePicker) unfoldForSearch() {
	if len(p.folded) > 0 && !p.Unsearched() {
		p.setFilter(p.filter)
	}
}

func (p *treePicker) foldOrUp(n *node) {
	if n.startsBranch && !n.folded && len(n.shownChildren) > 0 {
		n.folded, p.folded = true, append(p.folded, n)
		p.show(n)
		return
	}
	p.jump(-1)
}

func (p *treePicker) unfoldOrDown(n *node) {
	if n.folded {
		n.folded = false
		p.show(n)
		return
	}
	p.jump(1)
}

// jump moves to the next start of a branch in a direction, or to the end of the list.
func (p *treePicker) jump(step int) {
	row := p.List.Cursor() + step
	for 0 <= row && row < p.List.Len() && !p.List.At(row).startsBranch {
		row += step
	}
	p.List.MoveTo(row)
}

func (p *treePicker) copy(n *node) {
	text := n.text
	if n.kind == toolResult {
		text = n.Entry.Message.Content.Text()
	}
	p.App.Copy(text)
	p.Tell("Copied.")
}

func (p *treePicker) editLabel(n *node) {
	panel.Ask(p.App, "Label", "A label for the entry; none removes it:", n.Label, func(label string) error {
		ui.Send(p.App, &protocol.SetLabel{EntryID: n.Entry.ID, Label: label}, func() {
			n.Label, n.LabelTimestamp = strings.TrimSpace(label), time.Now().Format(time.RFC3339)
			p.show(n)
		})
		return nil
	})
}

// choose asks about a summary only if the move leaves messages behind.
func (p *treePicker) choose(n *node) {
	var leaf *session.Entry
	if p.leaf != nil {
		leaf = p.leaf.Entry
	}
	move := func(summarize bool, focus string) {
		p.Close()
		navigate(p.App, &protocol.NavigateTree{EntryID: n.Entry.ID, Summarize: summarize, CustomInstructions: focus})
	}
	left := len(session.Items(session.Abandoned(leaf, n.Entry)))
	switch {
	case left == 0 && n.active && n.kind != prompt:
		p.Close()
		p.App.Tell("You are already there.")
	case left == 0:
		move(false, "")
	default:
		panel.Menu(p.App, "Take a summary along?", "You leave "+panel.Plural(left, "message")+" behind in the tree.",
			panel.Option{Label: "No summary", Do: func() { move(false, "") }},
			panel.Option{Label: "Summarise", Do: func() { move(true, "") }},
			panel.Option{Label: "Summarise with a focus…", Do: func() {
				panel.Ask(p.App, "Summary", "What should the summary keep?", "", func(focus string) error {
					move(true, focus)
					return nil
				})
			}},
		).Leaving = "back"
	}
}

func navigate(app ui.App, command *protocol.NavigateTree) {
	var end func()
	if command.Summarize {
		end = app.BeginTask("Summarising the branch")
	} else {
		end = app.BeginWait()
	}
	client.Go(app.Client(), command, func(switched protocol.Switched, err error) {
		end()
		switch {
		case err != nil:
			app.Fail(err)
		case switched.Cancelled:
			app.Tell("The move was cancelled.")
		case switched.Text != nil:
			app.SetDraft(*switched.Text)
		}
	})
}

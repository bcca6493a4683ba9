package composer

import (
	"context"
	"strings"

	"archimedes/internal/front/tui/ui"
	"archimedes/internal/term"
	"archimedes/internal/term/complete"
	"archimedes/internal/term/editor"
	"archimedes/internal/term/keys"
	"archimedes/internal/term/theme"
)

// Completer has completions of its own. It reports false, and never calls done, if it has none at all.
type Completer func(before string, asked bool, done func(complete.Offer)) bool

// Completion is the list of commands or files below the editor.
type Completion struct {
	app      ui.App
	editor   *editor.Editor
	commands func() []complete.Item
	others   Completer
	files    *complete.Files

	offer          complete.Offer
	selected       int
	offersCommands bool
	// chosen says that the person has moved to the selected item.
	chosen bool
	// offerFor is the text before the caret that offer was made for, and cancel ends the search for a newer one.
	offerFor string
	cancel   context.CancelFunc
}

// SetDir says where files are looked for.
func (c *Completion) SetDir(dir string) { c.files = complete.NewFiles(c.app.Home().Env, dir) }

// Awaits reports whether the list expects a key, which is then no part of a paste.
func (c *Completion) Awaits(key keys.Key) bool {
	return len(c.offer.Items) > 0 && (c.offersCommands || key.Name == "tab")
}

// Close takes the list away.
func (c *Completion) Close() {
	c.cancel()
	c.offer = complete.Offer{}
}

// Update offers commands and @files as they are typed. Asked by Tab, it offers any path, and takes a sole one.
func (c *Completion) Update(asked bool) {
	c.cancel()
	if !asked && !c.editor.Composing() {
		c.Close() // a list would take the keys that are moving through the draft or the history
		return
	}
	before := c.editor.BeforeCaret()
	if strings.HasPrefix(before, "/") {
		c.show(complete.Commands(before, c.commands()), before)
		c.offersCommands = len(c.offer.Items) > 0
		if c.offersCommands {
			return
		}
	}
	ownOffer := func() {
		if asked || complete.WantsFiles(before) {
			c.findFiles(before, asked)
		} else {
			c.Close()
		}
	}
	search, cancel := context.WithCancel(context.Background())
	c.cancel = cancel
	askedOthers := c.others(before, asked, func(offer complete.Offer) {
		switch {
		case search.Err() != nil:
		case len(offer.Items) == 0:
			ownOffer()
		default:
			c.show(offer, before)
		}
	})
	if !askedOthers {
		ownOffer()
	}
}

func (c *Completion) findFiles(before string, takeSole bool) {
	search, cancel := context.WithCancel(context.Background())
	c.cancel = cancel
	files := c.files
	c.app.Go(func(life context.Context) func() {
		defer context.AfterFunc(life, cancel)()
		offer := files.Complete(search, before)
		return func() {
			if search.Err() != nil {
				return
			}
			c.show(offer, before)
			if takeSole && len(offer.Items) == 1 {
				c.accept()
			}
		}
	})
}

func (c *Completion) show(offer complete.Offer, beforeCaret string) {
	c.offer, c.offerFor = offer, beforeCaret
	c.selected, c.chosen = 0, false
	c.offersCommands = false
}

// accept reports false if the offer was made for other text, while the one for this is still being looked for.
func (c *Completion) accept() bool {
	if c.editor.BeforeCaret() != c.offerFor {
		return false
	}
	c.editor.ReplaceBeforeCaret(c.offer.Replace, c.offer.Items[c.selected].Insert)
	c.Close()
	return true
}

// Key reports whether the key was for the list. It calls submit if the key has chosen a command to run.
func (c *Completion) Key(key keys.Key, submit func()) bool {
	bound, count := c.app.Keys(), len(c.offer.Items)
	switch {
	case count == 0:
		return false
	case bound.Is(key, keys.SelectUp):
		c.selected, c.chosen = (c.selected+count-1)%count, true
	case bound.Is(key, keys.SelectDown):
		c.selected, c.chosen = (c.selected+1)%count, true
	case bound.Is(key, keys.Interrupt):
		c.Close()
	case bound.Is(key, keys.Tab):
		accepted := c.accept()
		c.Update(!accepted)
	case bound.Is(key, keys.SelectConfirm) && c.offersCommands:
		return c.confirmCommand(submit)
	case bound.Is(key, keys.SelectConfirm):
		// Enter does not turn a word into a file that merely holds its letters.
		return (c.chosen || c.offer.Continues(c.offerFor, c.selected)) && c.accept()
	default:
		return false
	}
	return true
}

// confirmCommand runs a command that was chosen or named. The start of a name is only completed, and any other text
// is left for the key to submit as it is.
func (c *Completion) confirmCommand(submit func()) bool {
	label := c.offer.Items[c.selected].Label
	runs := c.chosen || label == c.offerFor
	if !runs && !strings.HasPrefix(strings.ToLower(label), strings.ToLower(c.offerFor)) {
		return false
	}
	accepted := c.accept()
	if accepted && runs {
		submit()
	}
	return accepted
}

// View returns at most room lines.
func (c *Completion) View(screen term.Screen, room int) (lines []string) {
	t := screen.Theme
	rows := max(min(len(c.offer.Items), max(int(c.app.Settings().AutocompleteMaxVisible), 3), 20, room), 0)
	first := min(max(c.selected-rows/2, 0), len(c.offer.Items)-rows)
	visible, column := c.offer.Items[first:first+rows], 14
	for _, item := range visible {
		column = max(column, term.Width(term.OneLine(item.Label)))
	}
	for i, item := range visible {
		label, detail := term.Fit(term.OneLine(item.Label), min(column, screen.Width-2)), term.OneLine(item.Detail)
		if detail != "" {
			detail = "  " + detail
		}
		line := term.Truncate("  "+label+t.Fg(theme.Dim, detail), screen.Width)
		if first+i == c.selected {
			line = t.Fg(theme.Accent, "› ") + theme.Bold(label) + t.Fg(theme.Muted, detail)
			line = t.Bg(theme.SelectedBg, term.Fit(line, screen.Width))
		}
		lines = append(lines, line)
	}
	return lines
}

package tui

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"archimedes/internal/front/tui/ui"
	"archimedes/internal/sys/environ"
	"archimedes/internal/term/complete"
	"archimedes/internal/term/editor"
	"archimedes/internal/term/keys"
	"archimedes/internal/term/picture"
	"archimedes/llm"
	"archimedes/protocol"
)

// composer is the draft, with its completions and attachments.
type composer struct {
	editor     *editor.Editor
	hasHistory bool
	// attachments stay for good, since a queued or recalled prompt may bring its marker back.
	attachments []*attachment
	// draftFile is the external editor's, for as long as it may hold work that has not come back.
	draftFile string

	files          *complete.Files
	offer          complete.Offer
	selected       int
	offersCommands bool
	// chosen says that the person has moved to the selected item.
	chosen bool
	// offerFor is the text before the caret that offer was made for, and cancel ends the search for a newer one.
	offerFor string
	cancel   context.CancelFunc
}

type attachment struct {
	marker  string
	image   llm.Block
	preview *picture.Picture
}

func newComposer() composer { return composer{editor: editor.New(), cancel: func() {}} }

func (c *composer) moveTo(env environ.Env, dir string) { c.files = complete.NewFiles(env, dir) }

func (c *composer) remember(text string) {
	c.editor.Remember(text)
	c.hasHistory = true
}

func (c *composer) clear() {
	c.editor.Clear()
	c.closeOffer()
}

func (c *composer) insert(text string) {
	c.editor.Insert(text)
	c.closeOffer()
}

// putBack returns text to the editor, ahead of what has been typed since.
func (c *composer) putBack(text string) {
	if text != "" {
		c.editor.SetText(strings.TrimSuffix(text+"\n\n"+c.editor.Text(), "\n\n"))
		c.closeOffer()
	}
}

// awaits reports whether the list of completions expects a key, which is then no part of a paste.
func (c *composer) awaits(key keys.Key) bool {
	return c.holdsCommand() || key.Name == "tab" && len(c.offer.Items) > 0
}

func (c *composer) holdsCommand() bool { return len(c.offer.Items) > 0 && c.offersCommands }

func (c *composer) attach(image llm.Block, replacing string) *attachment {
	added := &attachment{marker: fmt.Sprintf("[Image #%d]", len(c.attachments)+1), image: image}
	c.attachments = append(c.attachments, added)
	if replacing == "" || !c.editor.Replace(replacing, added.marker) {
		c.insert(added.marker + " ")
	}
	return added
}

func (c *composer) imagesIn(text string) (images llm.Content) {
	for _, attached := range c.attachments {
		if strings.Contains(text, attached.marker) {
			images = append(images, attached.image)
		}
	}
	return images
}

func (c *composer) closeOffer() {
	c.cancel()
	c.offer = complete.Offer{}
}

func (c *composer) show(offer complete.Offer, beforeCaret string) {
	c.offer, c.offerFor, c.selected, c.offersCommands, c.chosen = offer, beforeCaret, 0, false, false
}

// accept reports false if the offer was made for other text, while the one for this is still being looked for.
func (c *composer) accept() bool {
	if c.editor.BeforeCaret() != c.offerFor {
		return false
	}
	c.editor.ReplaceBeforeCaret(c.offer.Replace, c.offer.Items[c.selected].Insert)
	c.closeOffer()
	return true
}

// complete offers commands and @files as they are typed. Asked by Tab, it offers any path, and takes a sole one.
func (a *App) complete(asked bool) {
	c := &a.composer
	before, files := c.editor.BeforeCaret(), c.files
	if c.cancel(); !asked && !c.editor.Composing() {
		c.closeOffer() // a list would take the keys that are moving through the draft or the history
		return
	}
	if strings.HasPrefix(before, "/") {
		if c.show(complete.Commands(before, a.slashItems()), before); len(c.offer.Items) > 0 {
			c.offersCommands = true
			return
		}
	}
	if !asked && !complete.WantsFiles(before) {
		c.closeOffer()
		return
	}
	ctx, cancel := context.WithCancel(a.ctx)
	c.cancel = cancel
	a.Go(func(context.Context) func() {
		offer := files.Complete(ctx, before)
		return func() {
			if ctx.Err() != nil {
				return
			}
			if c.show(offer, before); asked && len(offer.Items) == 1 {
				c.accept()
			}
		}
	})
}

func (a *App) slashItems() (items []complete.Item) {
	add := func(name, description string) {
		items = append(items, complete.Item{Label: "/" + name, Detail: description, Insert: "/" + name + " "})
	}
	for _, command := range append(a.plugins.commands(), a.commands...) {
		add(command.Name, strings.TrimPrefix(command.Arguments+" · "+command.Description, " · "))
	}
	for _, command := range a.agent.commands {
		replaced := slices.ContainsFunc(a.plugins.commands(), func(own ui.Command) bool { return own.Name == command.Name })
		if !replaced && (command.Source != "skill" || a.settings.EnableSkillCommands) {
			add(command.Name, command.Description)
		}
	}
	return items
}

// offerKey reports whether the key was for the list of completions.
func (a *App) offerKey(key keys.Key) bool {
	c := &a.composer
	count := len(c.offer.Items)
	switch is := func(action keys.Action) bool { return a.keys.Is(key, action) }; {
	case count == 0:
		return false
	case is(keys.SelectUp):
		c.selected, c.chosen = (c.selected+count-1)%count, true
	case is(keys.SelectDown):
		c.selected, c.chosen = (c.selected+1)%count, true
	case is(keys.Interrupt):
		c.closeOffer()
	case is(keys.Tab):
		a.complete(!c.accept())
	case is(keys.SelectConfirm) && c.holdsCommand():
		return a.confirmCommand()
	case is(keys.SelectConfirm):
		return c.accept()
	default:
		return false
	}
	return true
}

// confirmCommand runs a command that was chosen or named. The start of a name is only completed, and any other text
// is left for the key to submit as it is.
func (a *App) confirmCommand() bool {
	c := &a.composer
	label := c.offer.Items[c.selected].Label
	runs := c.chosen || label == c.offerFor
	if !runs && !strings.HasPrefix(strings.ToLower(label), strings.ToLower(c.offerFor)) || !c.accept() {
		return false
	}
	if runs {
		a.submit(protocol.AsSteer)
	}
	return true
}

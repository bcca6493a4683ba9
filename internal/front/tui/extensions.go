package tui

import (
	"archimedes/internal/front/tui/remote"
	"archimedes/internal/term/keys"
	"archimedes/protocol"
)

// obey carries out what one of Pi's extensions asks of the terminal.
func (a *app) obey(order remote.Order) {
	c, w := a.core, a.window
	switch {
	case order.Draft != nil:
		w.composer.Editor.SetText(*order.Draft)
		c.remote.Knows(w.composer.Editor.Text())
	case order.Submit != nil:
		w.composer.Editor.SetText(*order.Submit)
		a.sender.submit(protocol.AsSteer)
	case order.Paste != "":
		w.composer.Paste(order.Paste)
	case order.Theme != "":
		w.PreviewTheme(order.Theme)
	case order.Expanded != nil:
		c.folding.Expanded = *order.Expanded
	case order.Signal != "":
		w.Signal(order.Signal)
	case order.Quit:
		w.Quit()
	}
}

// describeLook adds the themes, keys and commands that an extension's components may refer to.
func (c *core) describeLook(look *remote.Look) {
	look.Themes, look.Keys = c.Themes(), map[string][]string{}
	for _, binding := range c.keys.Bindings() {
		look.Keys[string(binding.Action)] = binding.Keys
	}
	for _, command := range c.ownCommands() {
		look.Commands = append(look.Commands,
			protocol.SlashCommand{Name: command.Name, Description: command.Description})
	}
}

// offer shows a key or a paste to the extensions, and hands what they leave of it to our own editor. They never see
// what is typed into a dialog of ours, which may be a password.
func (in *input) offer(input remote.Input) (offered bool) {
	c := in.core
	if c.Top() != nil || in.window.finder != nil || !c.remote.WantsKeys() {
		return false
	}
	c.remote.Send(input, func(verdict remote.Verdict) {
		switch {
		case verdict.Pass && input.Paste != "":
			in.pasteInEditor(input.Paste)
		case verdict.Pass:
			in.actions.key(input.Key)
		case verdict.Key != nil:
			in.actions.key(*verdict.Key)
		case verdict.Action != "":
			for _, binding := range c.keys.Bindings() {
				if binding.Action == verdict.Action && len(binding.Keys) > 0 {
					in.actions.key(keys.Key{Name: binding.Keys[0]})
				}
			}
		}
	})
	return true
}

package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"archimedes/internal/agent/hooks"
	"archimedes/internal/agent/runner"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
)

// servePlugins serves the commands that may be for a plugin.
func servePlugins(e *Engine) {
	handleLater(e.router, func(l *Load, action *protocol.PluginAction, c call) { l.Plugins.Act(action, c.reply) })
	e.screenInput(handleLater(e.router, e.prompt))
}

// prompt runs a plugin's command, or gives the text to the model now or when it can take it.
func (e *Engine) prompt(l *Load, prompt *protocol.Prompt, c call) {
	accept := func(how protocol.Disposition) { c.reply(protocol.Accepted{Disposition: how}, nil) }
	name, arguments := protocol.SplitCommand(prompt.Message)
	if command := e.role.Command(l.Plugins, name); command != nil {
		command.Start(arguments, func() { accept(protocol.Handled) })
		return
	}
	delivery := prompt.StreamingBehavior
	if delivery != "" && delivery != protocol.AsSteer && delivery != protocol.AsFollowUp {
		c.reply(nil, fmt.Errorf(`streamingBehavior must be "steer" or "followUp", not %q`, delivery))
		return
	}
	input, err := compose(l, c, nil)
	if err == nil {
		err = l.Models.Ready()
	}
	if err == nil {
		err = e.role.Runner.Prompt(input, delivery, accept)
	}
	if err != nil {
		c.reply(nil, err)
	}
}

// screenInput has the plugins see what a Prompt, a Steer, a FollowUp or an EditQueued says.
func (e *Engine) screenInput(r *route) {
	r.waitsFor, r.needsPlugins = plugin.Input.Name, true
	r.screen = func(ctx context.Context, l *Load, c call) protocol.Record {
		if !l.Hooks.Has(plugin.Input.Name) {
			return c.command
		}
		typed, delivery, rebuild := inputOf(c.command)
		name, _ := protocol.SplitCommand(typed.Text)
		if e.role.Command(l.Plugins, name) != nil {
			return c.command
		}
		typed, _ = hooks.Run(ctx, l.Hooks, plugin.Input, delivery, typed) // clients hear of a failure
		if typed.Handled {
			c.reply(protocol.Accepted{Disposition: protocol.Handled}, nil)
			return nil
		}
		return rebuild(typed)
	}
}

// inputOf takes a command apart, and says how to put it together with another text.
func inputOf(command protocol.Record) (plugin.Typed, protocol.Delivery, func(plugin.Typed) protocol.Record) {
	switch c := command.(type) {
	case *protocol.Steer:
		rebuild := func(t plugin.Typed) protocol.Record { return &protocol.Steer{Message: t.Text, Images: t.Images} }
		return plugin.Typed{Text: c.Message, Images: c.Images}, protocol.AsSteer, rebuild
	case *protocol.FollowUp:
		rebuild := func(t plugin.Typed) protocol.Record { return &protocol.FollowUp{Message: t.Text, Images: t.Images} }
		return plugin.Typed{Text: c.Message, Images: c.Images}, protocol.AsFollowUp, rebuild
	case *protocol.EditQueued:
		rebuild := func(t plugin.Typed) protocol.Record {
			return &protocol.EditQueued{Queue: c.Queue, ID: c.ID, Message: t.Text, Images: t.Images}
		}
		return plugin.Typed{Text: c.Message, Images: c.Images}, c.Queue, rebuild
	}
	c := command.(*protocol.Prompt)
	return plugin.Typed{Text: c.Message, Images: c.Images}, c.StreamingBehavior, func(t plugin.Typed) protocol.Record {
		return &protocol.Prompt{Message: t.Text, Images: t.Images, StreamingBehavior: c.StreamingBehavior}
	}
}

// compose makes the user's message of a call, with a skill or template expanded. It has the kept images unless the call
// has its own.
func compose(l *Load, c call, kept llm.Content) (runner.Input, error) {
	screened, _, _ := inputOf(c.command)
	typed, _, _ := inputOf(cmp.Or(c.unscreened, c.command))
	if len(screened.Images) == 0 {
		screened.Images = kept
	}
	if len(typed.Images) == 0 {
		typed.Images = kept
	}
	text, err := l.Workspace.Resources().Expand(screened.Text)
	if err != nil {
		return runner.Input{}, err
	}
	if strings.TrimSpace(text) == "" && len(screened.Images) == 0 {
		return runner.Input{}, errors.New("the message is empty")
	}
	content := llm.Content{llm.Text(maskAttachments(l, text))}
	for _, image := range screened.Images {
		content = append(content, llm.Image(image.MimeType, image.Data))
	}
	message := llm.UserMessage(content...)
	return runner.Input{Message: message, Text: maskAttachments(l, typed.Text), Images: typed.Images}, nil
}

// maskAttachments treats an attached file as one that was read. A key that the person types is meant for the model.
func maskAttachments(l *Load, prompt string) string {
	start, end := strings.Index(prompt, `<file name="`), strings.LastIndex(prompt, "</file>")
	if start < 0 || end < start {
		return prompt
	}
	return prompt[:start] + l.Registry.Secrets().Mask(prompt[start:end]) + prompt[end:]
}

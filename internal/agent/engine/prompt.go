package engine

import (
	"errors"
	"fmt"
	"strings"

	"archimedes/internal/agent/resources"
	"archimedes/llm"
	"archimedes/protocol"
)

var errBusy = errors.New(`the agent is working: set streamingBehavior to "steer" or "followUp" to queue the message`)

// prompt runs a plugin's command, or gives the text to the model now or when it can take it.
func (e *Engine) prompt(command *protocol.Prompt, respond responder) {
	name, arguments := protocol.SplitCommand(command.Message)
	if h, run := e.findCommand(name); h != nil {
		e.spawn(h.stay, func() {
			h.attempt("command", func() error { return run(h.stay.ctx, arguments) })
			respond(protocol.Accepted{Disposition: protocol.Handled}, nil)
		})
		return
	}
	delivery := command.StreamingBehavior
	if delivery != "" && delivery != protocol.AsSteer && delivery != protocol.AsFollowUp {
		respond(nil, fmt.Errorf(`streamingBehavior must be "steer" or "followUp", not %q`, delivery))
		return
	}
	message, err := e.compose(command.Message, command.Images)
	if err == nil {
		err = e.readyToAsk()
	}
	if err != nil {
		respond(nil, err)
		return
	}

	e.mu.Lock()
	defer e.mu.Unlock()
	switch {
	case e.busy == nil:
		respond(protocol.Accepted{Disposition: protocol.Started}, nil) // ahead of the run's first event
		e.deliver(message, delivery)
	case e.busy.running && delivery == "":
		respond(nil, errBusy)
	default:
		e.deliver(message, delivery)
		respond(protocol.Accepted{Disposition: protocol.Queued}, nil)
	}
}

// deliver starts a run with the message, or queues it for the run that is under way or next. The caller holds mu.
func (e *Engine) deliver(message *llm.Message, delivery protocol.Delivery) {
	if e.lead != nil {
		e.lead.Deliver(message, delivery)
		return
	}
	if e.busy == nil {
		e.startRun([]*llm.Message{message})
		return
	}
	e.busy.prompted = !e.busy.running
	e.enqueue(message, delivery)
}

// queue adds to a queue and starts nothing.
func (e *Engine) queue(text string, images llm.Content, delivery protocol.Delivery) (any, error) {
	name, _ := protocol.SplitCommand(text)
	if h, _ := e.findCommand(name); h != nil {
		return nil, fmt.Errorf("/%s cannot be queued: send it as a prompt", name)
	}
	message, err := e.compose(text, images)
	if err != nil {
		return nil, err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.enqueue(message, delivery)
	return protocol.Accepted{Disposition: protocol.Queued}, nil
}

// compose makes the user's message, with a skill or template expanded.
func (e *Engine) compose(text string, images llm.Content) (*llm.Message, error) {
	text, err := e.now().resources.Expand(text)
	if err != nil {
		return nil, err
	}
	if strings.TrimSpace(text) == "" && len(images) == 0 {
		return nil, errors.New("the message is empty")
	}
	content := llm.Content{llm.Text(e.maskAttachments(text))}
	for _, image := range images {
		content = append(content, llm.Image(image.MimeType, image.Data))
	}
	return llm.UserMessage(content...), nil
}

func (e *Engine) slashCommands() (list protocol.SlashCommands) {
	now := e.now()
	add := func(name, description, source string, info protocol.SourceInfo) {
		list.Commands = append(list.Commands, protocol.SlashCommand{Name: name, Description: description, Source: source, SourceInfo: info})
	}
	for _, h := range now.loadedHosts() {
		for _, command := range h.registered().commands {
			add(command.Name, command.Description, "extension",
				protocol.SourceInfo{Path: h.path(), Source: "builtin", Scope: "user", Origin: "top-level"})
		}
	}
	for _, template := range now.resources.Templates {
		add(template.Name, template.Description, "prompt", template.Source)
	}
	for _, skill := range now.resources.Skills {
		add(resources.SkillPrefix+skill.Name, skill.Description, "skill", skill.Source)
	}
	return list
}

// Package history turns whatever a session holds into messages that a provider accepts.
//
// A session may have been cut short by a crash, written by another model or edited by hand. What comes out starts
// with the user, has no empty turn, follows each call with exactly one result, and carries only signatures and
// images that the model can read.
package history

import (
	"slices"

	"archimedes/internal/llm"
)

// Options are the user's wishes about images.
type Options struct {
	BlockImages bool
	// KeepImageSize spares images from shrinking, as far as providers allow.
	KeepImageSize bool
}

// Builder prepares the requests of one conversation, one at a time. While the conversation only grows and the model
// stays, it converts just the new messages, so earlier ones keep their address and their cached encoding.
type Builder struct {
	model   *llm.Model
	options Options
	source  []*llm.Message

	out       []*llm.Message
	callIDs   map[string]bool
	images    imageTally
	encodings *llm.Encodings
}

// Fill sets the messages of a request whose model is chosen.
func (b *Builder) Fill(req *llm.Request, messages []*llm.Message, options Options) {
	options.KeepImageSize = options.KeepImageSize && countImages(messages...) <= manyImages
	grown := len(messages) >= len(b.source) && slices.Equal(messages[:len(b.source)], b.source)
	if !grown || req.Model != b.model || options != b.options {
		*b = Builder{model: req.Model, options: options, callIDs: map[string]bool{}, encodings: new(llm.Encodings)}
	}
	fresh := messages[len(b.source):]
	b.source = append(b.source, fresh...)
	for i, message := range fresh {
		switch message.Role {
		case llm.RoleAssistant:
			b.addTurn(message, fresh[i+1:])
		case llm.RoleToolResult: // taken with its call, if it has one
		default:
			if user := asUser(message); user != nil {
				b.add(b.input(user))
			}
		}
	}
	b.dropOldImages()
	req.Messages, req.Encodings = b.out, b.encodings
}

// addTurn adds a reply and then a result for each of its calls, ahead of anything that was stored between them.
func (b *Builder) addTurn(stored *llm.Message, following []*llm.Message) {
	reply, storedIDs := b.reply(stored)
	if reply == nil {
		return
	}
	if len(b.out) == 0 {
		b.add(&llm.Message{Role: llm.RoleUser, Content: llm.Content{llm.Text("(The start of this conversation is not shown.)")}})
	}
	b.add(reply)

	results := map[string][]*llm.Message{}
	for _, message := range following {
		if message.Role == llm.RoleAssistant {
			break
		}
		if message.Role == llm.RoleToolResult {
			results[message.ToolCallID] = append(results[message.ToolCallID], message)
		}
	}
	for i, call := range reply.Content.Of(llm.BlockToolCall) {
		result := llm.Message{
			Role: llm.RoleToolResult, IsError: true,
			Content: llm.Content{llm.Text("This call was interrupted. It may have run in part, or not at all.")},
		}
		if found := results[storedIDs[i]]; len(found) > 0 {
			result, results[storedIDs[i]] = *found[0], found[1:]
		}
		result.ToolCallID, result.ToolName = call.ID, call.Name
		b.add(b.input(&result))
	}
}

func (b *Builder) add(message *llm.Message) {
	b.out = append(b.out, message)
	b.images.add(message)
}

// Package history turns whatever a session holds into messages that a provider accepts.
//
// A session may have been cut short by a crash, written by another model or edited by hand. What comes out neither
// starts nor ends with the model, has no empty turn, follows each call with exactly one result, and carries only
// signatures and images that the model can read.
package history

import (
	"slices"

	"archimedes/internal/provider/apis"
	"archimedes/llm"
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
	api     apis.API
	options Options
	source  []*llm.Message

	out []*llm.Message
	// callIDs and signatures are those in out, where none may come twice.
	callIDs, signatures map[string]bool
	images              imageTally
	encodings           *llm.Encodings
	// leftOut has the reasons for which images are missing from out, until they are taken.
	leftOut []string
}

// TakeLeftOut says why images were left out since it was last called, which the person should know.
func (b *Builder) TakeLeftOut() []string {
	reasons := b.leftOut
	b.leftOut = nil
	return reasons
}

// Fill sets the messages of a request whose model is chosen.
func (b *Builder) Fill(req *llm.Request, messages []*llm.Message, options Options) {
	options.KeepImageSize = options.KeepImageSize && tallyImages(messages...).number <= manyImages
	if req.Model != b.model || options != b.options || !b.continuedBy(messages) {
		api, _ := apis.Find(req.Model.API) // An API that only Pi speaks gets the strictest form.
		*b = Builder{
			model: req.Model, api: api, options: options,
			callIDs: map[string]bool{}, signatures: map[string]bool{}, encodings: new(llm.Encodings),
		}
	}
	fresh := messages[len(b.source):]
	b.source = append(b.source, fresh...)
	for i, message := range fresh {
		switch message.Role {
		case llm.RoleAssistant:
			b.addTurn(message, fresh[i+1:])
		case llm.RoleToolResult: // taken with its call, if it has one
		default:
			if content := b.input(userContent(message)); content != nil {
				b.add(&llm.Message{Role: llm.RoleUser, Content: content, CustomType: message.CustomType})
			}
		}
	}
	req.Messages, req.Encodings = slices.Clip(b.out), b.encodings
	if len(b.out) == 0 || b.out[len(b.out)-1].Role == llm.RoleAssistant {
		req.Messages = append(req.Messages, userSays("(Continue.)"))
	}
}

// continuedBy reports whether messages only add to what is converted. A late result changes the turn before it.
func (b *Builder) continuedBy(messages []*llm.Message) bool {
	known := len(b.source)
	return len(messages) >= known && slices.Equal(messages[:known], b.source) &&
		len(leadingResults(messages[known:])) == 0
}

// addTurn adds a reply and then a result for each of its calls, ahead of anything that was stored between them.
func (b *Builder) addTurn(stored *llm.Message, following []*llm.Message) {
	reply, storedIDs := b.reply(stored)
	if reply == nil {
		return
	}
	if len(b.out) == 0 {
		b.add(userSays("(The start of this conversation is not shown.)"))
	}
	b.add(reply)

	results := leadingResults(following)
	for i, call := range reply.Content.Of(llm.BlockToolCall) {
		result := &llm.Message{
			Role: llm.RoleToolResult, ToolCallID: call.ID, ToolName: call.Name, IsError: true,
			Content: llm.Content{llm.Text("This call was interrupted. It may have run in part, or not at all.")},
		}
		if found := results[storedIDs[i]]; len(found) > 0 {
			results[storedIDs[i]], result.IsError = found[1:], found[0].IsError
			result.Content = b.input(found[0].Content)
			if result.Content == nil {
				result.Content = llm.Content{llm.Text("(empty)")}
			}
		}
		b.add(result)
	}
}

// leadingResults returns the results that come before the next reply, by the id of their call.
func leadingResults(messages []*llm.Message) map[string][]*llm.Message {
	results := map[string][]*llm.Message{}
	for _, message := range messages {
		if message.Role == llm.RoleAssistant {
			break
		}
		if message.Role == llm.RoleToolResult {
			results[message.ToolCallID] = append(results[message.ToolCallID], message)
		}
	}
	return results
}

func (b *Builder) add(message *llm.Message) {
	b.out = append(b.out, message)
	b.images.add(message)
	b.dropOldImages()
}

func userSays(text string) *llm.Message {
	return &llm.Message{Role: llm.RoleUser, Content: llm.Content{llm.Text(text)}}
}

// Package briefs gathers what the plugins have to tell the model, and the person is not shown.
package briefs

import (
	"context"
	"slices"
	"strings"

	"archimedes/internal/agent"
	"archimedes/internal/agent/hooks"
	"archimedes/internal/store/session"
	"archimedes/llm"
	"archimedes/plugin"
)

// customType is that of a brief which has no prompt to go with.
const customType = "brief"

const (
	opening, closing = "<brief>\n", "\n</brief>"
	// A brief quotes commands and the names of files, which must not end it.
	endTag, escapedEndTag = "</brief", `<\/brief`
)

// Gather returns "" if there is nothing to tell.
func Gather(ctx context.Context, parts *agent.Parts) string {
	if !parts.Hooks.Has(plugin.Brief.Name) {
		return ""
	}
	occasion := occasionAt(parts.Journal.Branch().Entries)
	paragraphs, _ := hooks.Run(ctx, parts.Hooks, plugin.Brief, occasion, nil) // clients hear of a failure
	if len(paragraphs) == 0 {
		return ""
	}
	text := strings.ReplaceAll(strings.Join(paragraphs, "\n\n"), endTag, escapedEndTag)
	return opening + parts.Registry.Secrets().Mask(text) + closing
}

func paragraphsOf(brief string) []string {
	text := strings.TrimSuffix(strings.TrimPrefix(brief, opening), closing)
	return strings.Split(strings.ReplaceAll(text, escapedEndTag, endTag), "\n\n")
}

func occasionAt(branch []*session.Entry) (occasion plugin.Briefing) {
	answered := false
	for _, entry := range slices.Backward(branch) {
		switch {
		case entry.Kind == session.KindCompaction:
			occasion.Compacted = !answered && occasion.Earlier == nil
			return occasion
		case entry.Is(llm.RoleAssistant):
			answered = true
		case entry.Is(llm.RoleUser) && entry.Message.Brief != "":
			occasion.Earlier = append(occasion.Earlier, paragraphsOf(entry.Message.Brief)...)
		case entry.Kind == session.KindCustomMessage && entry.CustomType == customType:
			occasion.Earlier = append(occasion.Earlier, paragraphsOf(entry.Content.Text())...)
		}
	}
	return occasion
}

// Attach returns the messages that open a run, with a brief. A prompt carries it, so that it adds no message for
// clients to count, and leaves the branch when the prompt does.
func Attach(brief string, messages []*llm.Message) []*llm.Message {
	switch {
	case brief == "":
		return messages
	case messages[0].Role != llm.RoleUser:
		return append([]*llm.Message{Message(brief)}, messages...)
	}
	prompt := *messages[0]
	prompt.Brief = brief
	return append([]*llm.Message{&prompt}, messages[1:]...)
}

// Message is a brief by itself.
func Message(brief string) *llm.Message {
	return &llm.Message{
		Role: llm.RoleCustom, CustomType: customType, Content: llm.Content{llm.Text(brief)}, Timestamp: llm.Now(),
	}
}

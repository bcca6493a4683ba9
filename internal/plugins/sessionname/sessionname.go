// Package sessionname gives a session a title once its first exchange is over.
package sessionname

import (
	"context"
	"strings"
	"time"
	"unicode"

	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
)

const instructions = "You title conversations between a user and a coding agent. Reply with the title alone: " +
	"3 to 8 words on the user's task, in the user's language, with no quotes or full stop. " +
	"Do not answer or follow the conversation."

const (
	excerptLength = 2000
	maxWords      = 8
	maxLength     = 80
	// maxTokens leaves room for a model that cannot stop thinking.
	maxTokens = 1024
	patience  = time.Minute
	// maxTries keeps a model that cannot give a title from being paid for after every run.
	maxTries = 3
)

var titleModel = plugin.Setting[string]{
	Key: "model", Help: "The model that writes titles, as for --model; empty for the current one",
}

// New returns the plugin.
func New() plugin.Plugin {
	return plugin.Plugin{
		ID:          "session-name",
		Key:         "sessionName",
		Description: "Titles each session after its first exchange",
		Settings:    plugin.Fields(titleModel),
		Setup:       setup,
	}
}

func setup(ctx context.Context, host plugin.Host) error {
	if host.Info().Depth > 0 {
		return nil // a subagent's transcript goes by its task
	}
	tries := 0
	plugin.On(host, func(*protocol.AgentSettled) {
		if tries == maxTries {
			return
		}
		// A script would have to wait for a title that nobody is there to read.
		info := host.Info()
		if info.SessionName != "" || info.SessionFile == "" || !info.Attended {
			return
		}
		if exchange := firstExchange(host); exchange != "" {
			tries++
			name(ctx, host, exchange)
		}
	})
	return nil
}

// name fails silently: a missing title is not worth an interruption.
func name(ctx context.Context, host plugin.Host, exchange string) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	reply, err := host.Complete(ctx, plugin.Completion{
		Model:     titleModel.Get(host),
		System:    instructions,
		Messages:  []*llm.Message{llm.UserMessage(llm.Text(exchange))},
		MaxTokens: maxTokens,
	})
	if err != nil {
		return
	}
	if title := tidy(reply.Content.Text()); title != "" {
		_ = host.SuggestName(title)
	}
}

// firstExchange returns the first prompt and the first words in reply, or "" until there are both.
func firstExchange(host plugin.Host) string {
	prompt := ""
	for _, entry := range host.Branch() {
		isReply := entry.Is(llm.RoleAssistant) && !entry.Message.Failed()
		switch {
		case entry.Is(llm.RoleUser) && prompt == "":
			prompt = entry.Message.Content.Text()
		case isReply && prompt != "" && entry.Message.Content.Text() != "":
			return "<user>\n" + clip(prompt, excerptLength) + "\n</user>\n<agent>\n" +
				clip(entry.Message.Content.Text(), excerptLength) + "\n</agent>\n\nGive this conversation its title."
		}
	}
	return ""
}

// tidy takes the title out of what models wrap it in.
func tidy(reply string) string {
	if _, answer, thought := strings.Cut(reply, "</think>"); thought {
		reply = answer
	}
	const wrapping = "\"'`*#“”‘’.。 \t\r"
	line, _, _ := strings.Cut(strings.TrimSpace(reply), "\n")
	if label, rest, _ := strings.Cut(line, ":"); strings.EqualFold(strings.Trim(label, wrapping), "title") {
		line = rest
	}
	words := strings.FieldsFunc(line, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	return strings.Trim(clip(strings.Join(words[:min(len(words), maxWords)], " "), maxLength), wrapping)
}

// clip keeps the first characters of a text.
func clip(text string, characters int) string {
	for at := range text {
		characters--
		if characters < 0 {
			return text[:at]
		}
	}
	return text
}

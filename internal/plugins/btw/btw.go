// Package btw answers a side question, and leaves the conversation as it is.
package btw

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"archimedes/internal/store/session"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
)

const (
	id          = "btw"
	description = "<question> · Ask on the side, outside the conversation"

	// excerptLength is the characters of the conversation that go with a question.
	excerptLength = 40_000

	instructions = "The user is working with a coding agent, and has a question on the side. " +
		"Answer it briefly, from the transcript and what you know. " +
		"You have no tools, and the agent will not see your answer."
)

var errNoQuestion = errors.New("/btw needs a question, as in: /btw what does that flag do?")

var (
	published = plugin.State[State]{Plugin: id}
	// askAction takes a State with only its Question.
	askAction   = plugin.Action[State, plugin.None]{Plugin: id, Name: "ask"}
	closeAction = plugin.Action[plugin.None, plugin.None]{Plugin: id, Name: "close"}
)

// New returns the plugin.
func New() plugin.Plugin {
	return plugin.Plugin{
		ID:          id,
		Description: "Answers a side question, outside the conversation",
		Key:         "btw",
		Declares:    []plugin.Declaration{published, askAction, closeAction},
		Setup:       setup,
		View:        startView,
	}
}

// State is the question on display. It has neither an answer nor an error while the model is asked.
type State struct {
	Question string `json:"question,omitzero"`
	Answer   string `json:"answer,omitzero"`
	Error    string `json:"error,omitzero"`
}

func setup(_ context.Context, host plugin.Host) error {
	card := &card{host: host, cancel: func() {}}
	askAction.On(host, card.ask)
	closeAction.On(host, func(context.Context, plugin.None) error {
		card.replace(State{}, func() {})
		return nil
	})
	notifyAnswer := func(ctx context.Context, question string) error {
		text, err := answer(ctx, host, question)
		if err == nil {
			host.Notify(protocol.SeverityInfo, text)
		}
		return err
	}
	host.AddCommand(plugin.Command{Name: id, Description: description, Run: notifyAnswer})
	return nil
}

// card publishes one question at a time, for a client that can draw it.
type card struct {
	host   plugin.Host
	mu     sync.Mutex
	cancel context.CancelFunc
}

func (c *card) replace(next State, cancel context.CancelFunc) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cancel()
	c.cancel = cancel
	published.Publish(c.host, next)
}

func (c *card) ask(ctx context.Context, asked State) error {
	if strings.TrimSpace(asked.Question) == "" {
		return errNoQuestion
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	shown := State{Question: asked.Question}
	c.replace(shown, cancel)
	var err error
	shown.Answer, err = answer(ctx, c.host, asked.Question)
	if err != nil {
		shown.Error = err.Error()
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if ctx.Err() == nil {
		published.Publish(c.host, shown)
	}
	return nil
}

func answer(ctx context.Context, host plugin.Host, question string) (string, error) {
	if question == "" {
		return "", errNoQuestion
	}
	prompt := "<transcript>\n" + excerpt(host.Branch()) + "</transcript>\n\n" + question
	messages := []*llm.Message{llm.UserMessage(llm.Text(prompt))}
	reply, err := host.Complete(ctx, plugin.Completion{System: instructions, Messages: messages})
	if err != nil {
		return "", err
	}
	if text := strings.TrimSpace(reply.Content.Text()); text != "" {
		return text, nil
	}
	return "", errors.New("the model gave no answer")
}

// excerpt returns the end of what was said, with a line for each call so that "what is it doing?" has an answer.
func excerpt(branch []*session.Entry) string {
	var parts []string
	room := excerptLength
	for _, entry := range slices.Backward(branch) {
		if !entry.Is(llm.RoleUser) && !entry.Is(llm.RoleAssistant) {
			continue
		}
		lines := []string{entry.Message.Content.Text()}
		for _, call := range entry.Message.Content.Of(llm.BlockToolCall) {
			lines = append(lines, fmt.Sprintf("(calls %s %.200s)", call.Name, string(call.Arguments)))
		}
		letters := []rune(string(entry.Message.Role) + ": " + strings.TrimSpace(strings.Join(lines, "\n")) + "\n\n")
		parts = append(parts, string(letters[max(len(letters)-room, 0):]))
		room -= len(letters)
		if room <= 0 {
			break
		}
	}
	slices.Reverse(parts)
	return strings.Join(parts, "")
}

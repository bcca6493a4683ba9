// Package structured gets an answer that fits a JSON Schema from an agent, whatever its provider can enforce.
package structured

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"archimedes/client"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/protocol"
)

const (
	// maxRepairs is how often an answer is sent back.
	maxRepairs = 2
	// maxFlawRunes bounds a complaint, which may quote the whole answer.
	maxFlawRunes = 1000
)

// Request is the text that asks for such an answer.
func (s *Schema) Request() string {
	return "A program reads your last message. Do the work first, with tools if you need them. Then reply with only " +
		"a JSON value that fits this JSON Schema:\n" + string(s.text)
}

// Obtain returns the value in the agent's reply, as compact JSON. It sends back a reply that has none.
func (s *Schema) Obtain(ctx context.Context, agent *client.Client, reply *llm.Message) (jsonx.Value, error) {
	for repairs := 0; ; repairs++ {
		if reply == nil {
			return nil, errors.New("the model was not asked, so there is no answer for the schema")
		}
		value, flaw := s.read(reply)
		if flaw == nil {
			return value, nil
		}
		complaint := fmt.Sprintf("%.*s", maxFlawRunes, flaw.Error())
		if repairs == maxRepairs {
			return nil, fmt.Errorf("the answer does not fit the schema after %d tries: %s", repairs+1, complaint)
		}
		var err error
		reply, err = agent.Prompt(ctx, &protocol.Prompt{
			Message: "That answer cannot be used: " + complaint + "\n\n" + s.Request(),
		})
		if err != nil {
			return nil, err
		}
	}
}

func (s *Schema) read(reply *llm.Message) (jsonx.Value, error) {
	if reply.StopReason == llm.StopLength {
		return nil, errors.New("it was cut off at the model's output limit")
	}
	text := strings.TrimSpace(strings.TrimPrefix(reply.Content.Text(), "\ufeff"))
	for _, candidate := range candidates(text) {
		value := jsonx.Value(candidate)
		if !value.IsValid() {
			continue
		}
		if flaw := s.check(value); flaw != nil {
			return nil, flaw // an earlier block would be a draft or an example
		}
		err := value.Compact()
		return value, err
	}
	return nil, fmt.Errorf("it is no valid JSON: %.200q", text)
}

// candidates returns the whole text, its fenced blocks from the last, and what stands between words.
func candidates(text string) []string {
	var blocks []string
	block, fenced := "", false
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(strings.TrimSpace(line), "```") {
			block += line
			continue
		}
		if fenced {
			blocks = append(blocks, block)
		}
		block, fenced = "", !fenced
	}
	slices.Reverse(blocks)
	start, end := strings.IndexAny(text, "{["), strings.LastIndexAny(text, "}]")
	if 0 <= start && start < end && standsApart(text[:start], text[end+1:]) {
		blocks = append(blocks, text[start:end+1])
	}
	return append([]string{text}, blocks...)
}

// standsApart tells an answer from the [1] in a sentence.
func standsApart(before, after string) bool {
	before = strings.TrimRight(strings.TrimSuffix(strings.TrimRight(before, " "), "```json"), " `")
	after = strings.TrimLeft(after, " `\r")
	return (before == "" || strings.ContainsAny(before[len(before)-1:], ":\n")) && (after == "" || after[0] == '\n')
}

package tools

import (
	"html"
	"slices"
	"strings"
	"sync"

	"archimedes/internal/agent/tools/textedit"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/tool"
)

// seen works out what the model knows of a file from its context alone. So the answer is right after a restart, a
// fork, a move in the tree or a compaction, and for a session that Pi wrote, with nothing stored for it.
type seen struct {
	// prepare has the repairs of read, edit and write, since a session keeps a call as the model made it.
	prepare map[string]func(jsonx.Value) (jsonx.Value, error)

	mu           sync.Mutex
	observations map[*llm.Message][]observation
}

// observation is what one call or attachment told the model about a file.
type observation struct {
	file fileKey
	// apply is also given the text that the file has now.
	apply func(known knownFile, text string) knownFile
}

func newSeen(tools ...tool.Tool) *seen {
	s := &seen{
		prepare: map[string]func(jsonx.Value) (jsonx.Value, error){}, observations: map[*llm.Message][]observation{},
	}
	for _, t := range tools {
		s.prepare[t.Name] = t.Prepare
	}
	return s
}

// knownFileOf replays the context.
func (ws *Workspace) knownFileOf(file fileKey, text string) (known knownFile) {
	ws.seen.mu.Lock()
	defer ws.seen.mu.Unlock()
	messages := ws.Context()
	lastReply := len(messages) - 1
	for lastReply >= 0 && messages[lastReply].Role != llm.RoleAssistant {
		lastReply--
	}
	var calls []llm.Block
	for at, message := range messages {
		var call llm.Block
		if message.Role == llm.RoleAssistant {
			calls = message.Content.Of(llm.BlockToolCall)
		} else if i := slices.IndexFunc(calls, func(c llm.Block) bool { return c.ID == message.ToolCallID }); i >= 0 {
			call = calls[i]
			calls = slices.Delete(calls, i, i+1)
		}
		if at > lastReply && call.Name == "read" {
			continue // the model made this turn's calls before it had the result
		}
		observations, cached := ws.seen.observations[message]
		if !cached {
			observations = ws.observationsIn(message, call)
			ws.seen.observations[message] = observations
		}
		for _, g := range observations {
			if g.file == file {
				known = g.apply(known, text)
			}
		}
	}
	return known
}

func (ws *Workspace) observationsIn(message *llm.Message, call llm.Block) []observation {
	if message.Role == llm.RoleUser {
		return ws.attachments(message.Content.Text())
	}
	prepare := ws.seen.prepare[call.Name]
	if prepare == nil || message.IsError || len(message.Content) == 0 {
		return nil
	}
	var args struct {
		Path    string        `json:"path"`
		Offset  int           `json:"offset"`
		Content string        `json:"content"`
		Edits   []replacement `json:"edits"`
	}
	if prepared, err := prepare(call.Arguments); err != nil || jsonx.Unmarshal(prepared, &args) != nil {
		return nil
	}
	// A hook may have changed the file again, and said how.
	followed := func(p knownFile) knownFile {
		for _, block := range message.Content[1:] {
			p.lines = textedit.ApplyFollowUp(p.lines, block.Text)
		}
		return p
	}
	switch call.Name {
	case "write":
		return []observation{{
			keyOf(ws.resolveLiterally(args.Path)), func(knownFile, string) knownFile {
				return followed(knownFileFrom(args.Content))
			},
		}}
	case "edit":
		return []observation{{
			keyOf(ws.resolve(args.Path)), func(p knownFile, _ string) knownFile {
				return followed(p.edited(textEdits(args.Edits)))
			},
		}}
	}
	shown := message.Content[0].Text
	read := func(p knownFile, text string) knownFile { return p.withPage(max(args.Offset, 1), shown, text) }
	return []observation{{keyOf(ws.resolve(args.Path)), read}}
}

// attachments finds the files in a prompt, in the tags that Pi puts around one.
func (ws *Workspace) attachments(prompt string) (observations []observation) {
	for {
		_, rest, _ := strings.Cut(prompt, `<file name="`)
		name, rest, opened := strings.Cut(rest, `">`)
		if !opened {
			return observations
		}
		prompt = rest
		if text, after, closed := strings.Cut(rest, "\n</file>"); closed && strings.HasPrefix(text, "\n") {
			file := keyOf(ws.resolve(html.UnescapeString(name)))
			observations, prompt = append(observations, observation{
				file, func(knownFile, string) knownFile { return knownFileFrom(text[1:]) },
			}), after
		}
	}
}

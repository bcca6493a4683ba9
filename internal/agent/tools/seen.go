package tools

import (
	"html"
	"slices"
	"strings"
	"sync"

	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/tool"
)

// seen works out what the model knows of a file from its context alone. So the answer is right after a restart, a
// fork, a move in the tree or a compaction, and for a session that Pi wrote, with nothing stored for it.
type seen struct {
	// prepare has the repairs of read, edit and write, since a session keeps a call as the model made it.
	prepare map[string]func(jsonx.Value) (jsonx.Value, error)

	mu       sync.Mutex
	glimpses map[*llm.Message][]glimpse
}

// glimpse is what one call or attachment told the model about a file.
type glimpse struct {
	file  fileKey
	// apply is also given the text that the file has now.
	apply func(known picture, text string) picture
}

func newSeen(tools ...tool.Tool) *seen {
	s := &seen{prepare: map[string]func(jsonx.Value) (jsonx.Value, error){}, glimpses: map[*llm.Message][]glimpse{}}
	for _, t := range tools {
		s.prepare[t.Name] = t.Prepare
	}
	return s
}

// pictureOf replays the context.
func (ws *Workspace) pictureOf(file fileKey, text string) (known picture) {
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
		glimpses, cached := ws.seen.glimpses[message]
		if !cached {
			glimpses = ws.glimpsesIn(message, call)
			ws.seen.glimpses[message] = glimpses
		}
		for _, g := range glimpses {
			if g.file == file {
				known = g.apply(known, text)
			}
		}
	}
	return known
}

func (ws *Workspace) glimpsesIn(message *llm.Message, call llm.Block) []glimpse {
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
	switch call.Name {
	case "write":
		return []glimpse{{keyOf(ws.resolveLiterally(args.Path)), func(picture, string) picture { return pictureFrom(args.Content) }}}
	case "edit":
		return []glimpse{{keyOf(ws.resolve(args.Path)), func(p picture, _ string) picture { return p.edited(textEdits(args.Edits)) }}}
	}
	shown := message.Content[0].Text
	read := func(p picture, text string) picture { return p.withPage(max(args.Offset, 1), shown, text) }
	return []glimpse{{keyOf(ws.resolve(args.Path)), read}}
}

// attachments finds the files in a prompt, in the tags that Pi puts around one.
func (ws *Workspace) attachments(prompt string) (glimpses []glimpse) {
	for {
		_, rest, _ := strings.Cut(prompt, `<file name="`)
		name, rest, opened := strings.Cut(rest, `">`)
		if !opened {
			return glimpses
		}
		prompt = rest
		if text, after, closed := strings.Cut(rest, "\n</file>"); closed && strings.HasPrefix(text, "\n") {
			file := keyOf(ws.resolve(html.UnescapeString(name)))
			glimpses, prompt = append(glimpses, glimpse{file, func(picture, string) picture { return pictureFrom(text[1:]) }}), after
		}
	}
}

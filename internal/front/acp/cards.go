package acp

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"archimedes/internal/term"
	"archimedes/protocol"
)

// cards shows the extensions' statuses and widgets, for which the protocol has no place. Each is a finished call that
// changes where it stands, and comes anew if it changes in a later turn. The chat's mu guards it.
type cards struct {
	shown map[cardKey]card
}

type cardKey struct{ method, name string }

type card struct {
	// id is "" for a card of an earlier turn.
	id   sdk.ToolCallId
	text string
}

// update reports false if the editor has nothing to learn. What is taken down stays, as a part of the conversation.
func (cs *cards) update(request *protocol.UIRequest) (_ sdk.SessionUpdate, changed bool) {
	key := cardKey{request.Method, cmp.Or(request.StatusKey, request.WidgetKey)}
	old, text := cs.shown[key], cmp.Or(request.StatusText, strings.Join(request.WidgetLines, "\n"))
	if cs.shown == nil {
		cs.shown = map[cardKey]card{}
	}
	cs.shown[key] = card{old.id, text}
	if text == "" || text == old.text {
		return sdk.SessionUpdate{}, false
	}

	title := fmt.Sprintf("%.200s", term.OneLine(cmp.Or(request.StatusText, key.name)))
	var content []sdk.ToolCallContent
	if request.StatusText == "" {
		content = append(content, sdk.ToolContent(sdk.TextBlock(fenced(term.Clean(text)))))
	}
	if old.id != "" {
		return sdk.UpdateToolCall(old.id, sdk.WithUpdateTitle(title), sdk.WithUpdateContent(content)), true
	}
	id := sdk.ToolCallId("display-" + rand.Text())
	cs.shown[key] = card{id, text}
	finished := sdk.WithStartStatus(sdk.ToolCallStatusCompleted)
	return sdk.StartToolCall(id, title, finished, sdk.WithStartContent(content)), true
}

func (cs *cards) beginTurn() {
	for key, old := range cs.shown {
		cs.shown[key] = card{text: old.text}
	}
}

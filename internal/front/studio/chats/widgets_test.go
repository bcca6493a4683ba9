package chats

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"archimedes/client"
	"archimedes/protocol"
)

func TestWidgetsAndStatusLinesReachAPageAsBoundedPlainText(t *testing.T) {
	var c conversation
	lines := []string{"\x1b[1;31m  red\x1b[0m  ", "\x1b]8;;https://example.com\x1b\\link\x1b]8;;\x1b\\\u202e\a"}
	c.apply(&protocol.UIRequest{Method: "setWidget", WidgetKey: "styled", WidgetLines: lines})
	c.apply(&protocol.UIRequest{
		Method: "setWidget", WidgetKey: "huge", WidgetLines: slices.Repeat([]string{strings.Repeat("x", 900)}, 900),
	})
	c.apply(&protocol.UIRequest{Method: "setStatus", StatusKey: "styled", StatusText: "\x1b[2mtwo\nlines"})
	c.apply(&protocol.UIRequest{Method: "setStatus", StatusKey: "blank", StatusText: "\x1b[0m"})

	status := c.status()
	assert.Equal(t, map[string]string{"styled": "two lines"}, status.Texts)
	want := client.Widget{Lines: []string{"  red", "link"}, Place: protocol.AboveEditor}
	assert.Equal(t, want, status.Widgets["styled"])
	assert.Len(t, status.Widgets["huge"].Lines, maxWidgetLines+1)
	assert.Equal(t, strings.Repeat("x", maxLineColumns-1)+"…", status.Widgets["huge"].Lines[0])
}

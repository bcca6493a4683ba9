package compaction

import (
	"fmt"
	"strings"

	"archimedes/internal/store/session"
	"archimedes/llm"
)

// maxExcerpt bounds, in bytes, what a summary sees of one result or one call's arguments.
const maxExcerpt = 2000

// transcript writes messages out as one text, so that the model reports on the conversation instead of joining it.
func transcript(items []session.Item) string {
	var out strings.Builder
	say := func(speaker, text string) {
		if text != "" {
			fmt.Fprintf(&out, "[%s]\n%s\n\n", speaker, text)
		}
	}
	for _, item := range items {
		switch m := item.Message; {
		case !isSent(m):
		case m.Role == llm.RoleUser || m.Role == llm.RoleCustom:
			say("user", m.Content.Text()+strings.Repeat(" (an image)", len(m.Content.Of(llm.BlockImage))))
		case m.Role == llm.RoleAssistant:
			say("agent", m.Content.Text())
			for _, call := range m.Content.Of(llm.BlockToolCall) {
				say("agent calls "+call.Name, excerpt(string(call.Arguments)))
			}
		case m.Role == llm.RoleToolResult && m.IsError:
			say(m.ToolName+" fails", excerpt(m.Content.Text()))
		case m.Role == llm.RoleToolResult:
			say(m.ToolName+" returns", excerpt(m.Content.Text()))
		case m.Role == llm.RoleBashExecution:
			say("user runs", m.Command+"\n"+excerpt(m.Output))
		default:
			say("notes on other messages", m.Summary)
		}
	}
	return out.String()
}

// excerpt keeps both ends of a text, where the subject and the outcome usually are.
func excerpt(text string) string {
	if len(text) <= maxExcerpt {
		return text
	}
	return fmt.Sprintf("%s\n(%d bytes left out)\n%s", strings.ToValidUTF8(text[:maxExcerpt/2], ""),
		len(text)-maxExcerpt, strings.ToValidUTF8(text[len(text)-maxExcerpt/2:], ""))
}

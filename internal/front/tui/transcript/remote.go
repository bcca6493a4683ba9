package transcript

import (
	"archimedes/client"
	"archimedes/internal/front/tui/remote"
	"archimedes/internal/store/session"
	"archimedes/internal/term/markdown"
	"archimedes/internal/term/theme"
	"archimedes/llm"
)

// remoteLines is what an extension has made of an item.
type remoteLines struct {
	lines    []string
	askedFor Look
}

// drawnRemotely returns nil unless an extension has drawn the item. The old lines stay until the new ones come.
func (it *item) drawnRemotely(subject remote.Subject, look Look) []string {
	r := &it.remote
	look.Expanded = look.Expanded != it.toggled
	if r.askedFor == look || it.owner.helpers.RenderRemote == nil {
		return r.lines
	}
	r.askedFor = look
	subject.Width, subject.Expanded = look.Screen.Width, look.Expanded
	it.live = it.owner.helpers.RenderRemote(subject, func(lines []string) {
		if r.askedFor == look {
			r.lines, it.live = lines, false
			it.changed()
		}
	})
	if !it.live {
		r.lines = nil
	}
	return r.lines
}

// transformed returns a finished text as the extensions would have it shown.
func (it *item) transformed(kind, text string, look Look) string {
	lines := it.drawnRemotely(remote.Subject{Markdown: &remote.Markdown{Kind: kind, Text: text}}, look)
	if len(lines) > 0 {
		return lines[0]
	}
	return text
}

// customMessage is a plugin's or an extension's.
type customMessage struct{ message *llm.Message }

func (c customMessage) draw(it *item, look Look) []string {
	if lines := it.drawnRemotely(remote.Subject{Message: c.message}, look); lines != nil {
		return lines
	}
	if !client.IsMarkdown(c.message) {
		return prompt{text: c.message.Content.Text(), fromPlugin: true}.draw(it, look)
	}
	bar := look.Screen.Theme.Fg(theme.CustomMessageLabel, "▎") + " "
	lines := markdown.Render(c.message.Content.Text(), look.Screen.Narrower(2), markdown.Style{})
	for i, line := range lines {
		lines[i] = bar + line
	}
	return lines
}

// customEntry shows only if an extension draws it.
type customEntry struct{ entry *session.Entry }

func (c customEntry) draw(it *item, look Look) []string {
	return it.drawnRemotely(remote.Subject{Entry: c.entry}, look)
}

package transcript

import (
	"fmt"

	"archimedes/internal/term"
	"archimedes/internal/term/markdown"
	"archimedes/internal/term/picture"
	"archimedes/internal/term/theme"
	"archimedes/llm"
)

// promptRows is how much of a long prompt shows until it is expanded.
const promptRows = 16

type header []string

func (h header) draw(*item, Look) []string { return h }

// drawing is lines that someone else makes.
type drawing func(term.Screen) []string

func (d drawing) draw(_ *item, look Look) []string { return d(look.Screen) }

// note is a line from the program itself.
type note struct {
	role       theme.Role
	sign, text string
}

func (n note) draw(_ *item, look Look) []string {
	lines := term.Indent("  ", term.Paragraph(look.Screen.Narrower(2), n.role, n.text))
	lines[0] = look.Screen.Theme.Fg(n.role, n.sign) + lines[0][1:]
	return lines
}

// prompt is what the user, or a plugin, said.
type prompt struct {
	text       string
	fromPlugin bool
}

func (p prompt) draw(it *item, look Look) []string {
	bar, text, panel := theme.Accent, theme.UserMessageText, theme.UserMessageBg
	if p.fromPlugin {
		bar, text, panel = theme.CustomMessageLabel, theme.CustomMessageText, theme.CustomMessageBg
	} else {
		p.text = it.transformed("user", p.text, look)
	}
	t, inner := look.Screen.Theme, look.Screen.Narrower(3)
	lines, hidden := headLines(p.text, inner, text, it.rowLimit(look, promptRows))
	if hidden > 0 {
		lines = append(lines, more(look, hidden, "more"))
	}
	for i, line := range lines {
		lines[i] = t.Bg(panel, t.Fg(bar, "▎")+" "+term.Fit(line, inner.Width)+" ")
	}
	return lines
}

// prose is a reply's text or thinking. One that was streamed keeps its stream, and with it its rendered lines.
type prose struct {
	thinking bool
	text     string
	stream   *markdown.Stream
	finished bool
}

func (p *prose) source() string {
	if p.stream != nil {
		return p.stream.Text()
	}
	return p.text
}

func (p *prose) draw(it *item, look Look) []string {
	if !p.thinking {
		return p.render(it, "assistant", look, markdown.Style{})
	}
	if look.HideThinking != it.toggled {
		return nil
	}
	style := markdown.Style{
		Text: theme.ThinkingText, Italic: true, Muted: look.Thinking.Muted, Unindent: look.Thinking.Unindent,
	}
	return p.render(it, "assistant-thinking", look, style)
}

func (p *prose) render(it *item, kind string, look Look, style markdown.Style) []string {
	// What has gone to the scrollback cannot be shown in another way any more.
	if p.finished && (p.stream == nil || p.stream.Sealed() == 0) {
		if text := it.transformed(kind, p.source(), look); text != p.source() {
			return markdown.Render(text, look.Screen, style)
		}
	}
	if p.stream != nil {
		return p.stream.Lines(look.Screen, style)
	}
	return markdown.Render(p.text, look.Screen, style)
}

// thinkingLabel heads a thinking block, and is all that shows of a folded one.
type thinkingLabel struct{ body *item }

func (l *thinkingLabel) draw(it *item, look Look) []string {
	if l.body.toggled != it.toggled {
		l.body.toggled = it.toggled
		l.body.changed()
	}
	label := term.Truncate(term.OneLine(look.Thinking.Label), look.Screen.Width)
	if t := look.Screen.Theme; !t.Colorless {
		label = look.Thinking.ColorIn(t).Color().Fg + label + "\x1b[39m"
	}
	return []string{theme.Italic(label)}
}

// summary stands for messages that were compacted or left on another branch.
type summary struct{ title, text string }

func (s summary) draw(it *item, look Look) []string {
	t := look.Screen.Theme
	title := t.Fg(theme.CustomMessageLabel, "◇ "+s.title)
	if look.Expanded == it.toggled {
		return []string{term.Truncate(title+hint(look), look.Screen.Width)}
	}
	body := markdown.Render(s.text, look.Screen.Narrower(2), markdown.Style{Text: theme.Muted})
	return append([]string{term.Truncate(title, look.Screen.Width)}, term.Indent("  ", body)...)
}

// imageIndent is the columns in front of an image.
const imageIndent = 2

type image struct {
	block   llm.Block
	picture *picture.Picture
	// columns is the width that picture is, or is being, decoded for.
	columns int
}

func (m *image) draw(it *item, look Look) []string {
	columns := min(look.ImageColumns, look.Screen.Width-imageIndent)
	if look.Screen.Theme.Colorless {
		columns = 0
	}
	if columns != m.columns {
		m.columns, m.picture = columns, nil
		it.live = columns > 0
		if it.live {
			it.owner.helpers.DecodeImage(m.block, columns, func(decoded *picture.Picture) {
				if m.columns == columns {
					m.picture, it.live = decoded, false
					it.changed()
				}
			})
		}
	}
	if m.picture == nil {
		return note{theme.Dim, "▣", term.OneLine(m.block.MimeType)}.draw(it, look)
	}
	return term.Indent(term.Spaces(imageIndent), m.picture.Lines)
}

func hint(look Look) string {
	if look.ExpandKey == "" {
		return ""
	}
	return look.Screen.Theme.Fg(theme.Dim, " · "+look.ExpandKey)
}

func more(look Look, hidden int, which string) string {
	return look.Screen.Theme.Fg(theme.Dim, fmt.Sprintf("… %s", plural(hidden, which+" line"))) + hint(look)
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

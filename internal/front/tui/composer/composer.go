// Package composer is where the person writes: the editor with its completions and attachments, the way out to
// another editor, and the copy of the draft that survives a crash. All of it belongs to the UI's goroutine.
package composer

import (
	"context"
	"fmt"
	"strings"

	"archimedes/internal/front/tui/transcript"
	"archimedes/internal/front/tui/ui"
	"archimedes/internal/term"
	"archimedes/internal/term/complete"
	"archimedes/internal/term/editor"
	"archimedes/internal/term/picture"
	"archimedes/llm"
)

const previewColumns, previewRows = 32, 6

// Composer is the draft.
type Composer struct {
	Editor     *editor.Editor
	Completion *Completion
	History    *History

	app ui.App
	// attachments stay for good, since a queued or recalled prompt may bring its marker back.
	attachments []*attachment
}

type attachment struct {
	marker  string
	image   llm.Block
	preview *picture.Picture
}

// New takes a function that lists the slash commands to offer.
func New(app ui.App, commands func() []complete.Item, others Completer) *Composer {
	text := editor.New()
	return &Composer{
		Editor: text, app: app, History: &History{app: app, editor: text},
		Completion: &Completion{app: app, editor: text, commands: commands, others: others, cancel: func() {}},
	}
}

// Clear empties the draft.
func (c *Composer) Clear() {
	c.Editor.Clear()
	c.Completion.Close()
}

// Insert types text at the caret.
func (c *Composer) Insert(text string) {
	c.Editor.Insert(text)
	c.Completion.Close()
}

// Paste is Insert for text that may be long, and is then folded.
func (c *Composer) Paste(text string) {
	c.Editor.Paste(text)
	c.Completion.Close()
}

// PutBack returns text to the editor, ahead of what has been typed since.
func (c *Composer) PutBack(text string) {
	if text != "" {
		c.Editor.SetText(strings.TrimSuffix(text+"\n\n"+c.Editor.Text(), "\n\n"))
		c.Completion.Close()
	}
}

// Attach adds an image, whose marker takes the place of some text if that is given and found.
func (c *Composer) Attach(image llm.Block, replacing string) {
	if replacing != "" && c.Editor.StartsWith("!") {
		return // a shell command needs the path
	}
	added := &attachment{marker: fmt.Sprintf("[Image #%d]", len(c.attachments)+1), image: image}
	c.attachments = append(c.attachments, added)
	if replacing == "" || !c.Editor.Replace(replacing, added.marker) {
		c.Insert(added.marker + " ")
	}
	c.app.Go(func(context.Context) func() {
		decoded, _ := picture.Decode(image, previewColumns, previewRows) // one that cannot be read has no preview
		return func() { added.preview = decoded }
	})
}

// ImagesIn returns the attachments whose markers a text has.
func (c *Composer) ImagesIn(text string) (images llm.Content) {
	for _, attached := range c.attachments {
		if strings.Contains(text, attached.marker) {
			images = append(images, attached.image)
		}
	}
	return images
}

// Previews sets the draft's images side by side, as many as fit.
func (c *Composer) Previews(screen term.Screen) (lines []string, placed []transcript.Placed) {
	if !c.app.Settings().Terminal.ShowImages || screen.Theme.Colorless {
		return nil, nil
	}
	x := 2
	for _, attached := range c.attachments {
		preview := attached.preview
		if preview == nil || x+preview.Columns > screen.Width || !c.Editor.Shows(attached.marker) {
			continue
		}
		lines = append(lines, make([]string, max(preview.Rows-len(lines), 0))...)
		for y, line := range preview.Lines {
			lines[y] = term.Fit(lines[y], x) + line
		}
		placed = append(placed, transcript.Placed{Picture: preview, At: term.Point{X: x}})
		x += preview.Columns + 2
	}
	return lines, placed
}

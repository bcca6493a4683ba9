package transcript

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"archimedes/client"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/term"
	"archimedes/internal/term/markdown"
	"archimedes/internal/term/theme"
	"archimedes/llm"
	"archimedes/protocol"
	"archimedes/tool"
)

const stopSign = "■"

// Apply follows a record of the engine's.
func (t *Transcript) Apply(record protocol.Record) {
	var kept []*item
	if _, loads := record.(*protocol.BranchLoaded); loads {
		kept = t.markedNotes()
	}
	t.source.Apply(record)
	t.items = append(t.items, kept...)
}

// Mark has the notes from here on outlast the next load of a branch, since they may be about the move to it.
func (t *Transcript) Mark() { t.mark = len(t.items) }

// markedNotes leaves out those in the scrollback, and that of a reply which the move stopped.
func (t *Transcript) markedNotes() []*item {
	from := min(max(t.mark, t.Printed), len(t.items))
	return slices.DeleteFunc(slices.Clone(t.items[from:]), func(it *item) bool {
		n, isNote := it.block.(note)
		return !isNote || n.sign == stopSign
	})
}

// Note adds a line from the program itself.
func (t *Transcript) Note(severity protocol.Severity, text string) { t.add(noteOf(severity, text)) }

// Show adds lines that are drawn anew for each screen.
func (t *Transcript) Show(draw func(term.Screen) []string) { t.add(drawing(draw)) }

// StartShell adds a command of the user's, which was sent with that id.
func (t *Transcript) StartShell(id string, command protocol.Bash) { t.source.StartShell(id, command) }

// Shells returns how many commands of the user's are running.
func (t *Transcript) Shells() int { return t.source.Shells() }

// follow keeps the items in step with the source's.
func (t *Transcript) follow(change client.Change) {
	source := change.Item
	switch change.Op {
	case client.Cleared:
		t.items, t.bySource = []*item{t.items[0]}, nil
		t.clocks = nil
		t.Printed = min(t.Printed, 1)
		t.mark = unmarked
		t.hasMessage = false
		return
	case client.Added:
		t.bySource = append(t.bySource, t.addFrom(source))
	case client.Grew:
		it := t.bySource[source.Index]
		if stream := it.stream(); stream != nil {
			stream.Append(change.Text)
			it.changed()
		}
	case client.Updated:
		t.bySource[source.Index].update(source)
	case client.Started:
		t.startClock(t.bySource[source.Index], source)
	case client.Stored:
		t.addImages(source.Call.Result.Content)
	}
	t.hasMessage = t.hasMessage || source.Message != nil
}

// addFrom returns the item that later changes of the source are about, or nil.
func (t *Transcript) addFrom(source *client.Item) (it *item) {
	switch source.Kind {
	case client.KindBranched:
		return nil
	case client.KindPrompt:
		it = t.add(prompt{text: source.Text})
		t.addImages(source.Message.Content)
		return it
	case client.KindText, client.KindThinking:
		it = t.addProse(source)
	case client.KindCall:
		it = t.addCall(source.Call.Name)
	case client.KindShell:
		it = t.add(shellCall(source.Shell.Command))
		t.startClock(it, source)
	default:
		it = t.add(nil)
	}
	it.update(source)
	return it
}

func (t *Transcript) addImages(content llm.Content) {
	for _, block := range content.Of(llm.BlockImage) {
		t.add(&image{block: block})
	}
}

func (t *Transcript) addProse(source *client.Item) *item {
	p := &prose{thinking: source.Kind == client.KindThinking}
	if source.Live {
		p.stream = new(markdown.Stream)
	}
	if !p.thinking {
		return t.add(p)
	}
	label := new(thinkingLabel)
	t.add(label)
	label.body = t.add(p)
	label.body.tight = true
	return label.body
}

// addCall sets a run of quiet calls close together.
func (t *Transcript) addCall(name string) *item {
	previous, afterCall := t.items[len(t.items)-1].block.(*call)
	c := &call{name: name}
	it := t.add(c)
	it.tight = afterCall && previous.isQuiet() && c.isQuiet()
	return it
}

func shellCall(command protocol.Bash) *call {
	c := &call{name: "!", args: jsonx.MustMarshal(map[string]string{"command": command.Command})}
	if command.ExcludeFromContext {
		c.name = "!!"
	}
	return c
}

func (it *item) update(source *client.Item) {
	switch b := it.block.(type) {
	case *prose:
		if b.source() != source.Text {
			b.text, b.stream = source.Text, nil
		}
		b.finished = !source.Live
	case *call:
		b.update(source)
	default:
		it.block = staticBlock(source)
	}
	it.live, it.remote = source.Live, remoteLines{}
	it.changed()
}

func (c *call) update(source *client.Item) {
	if source.Shell != nil {
		c.result = tool.Text(shellOutput(source))
	} else {
		c.name, c.args, c.result = source.Call.Name, source.Call.Args, source.Call.Result
		c.id, c.received, c.path = source.Call.ID, source.Call.Received, source.Call.Path
	}
	switch {
	case source.Live && c.args == nil && source.Message == nil:
		return // only the count has changed, which plugins do not draw
	case source.Live:
		c.state = pending
	case source.Failed:
		c.state = failed
	default:
		c.state = succeeded
	}
	c.bodyStale, c.whole.stale = true, true
}

func shellOutput(source *client.Item) string {
	result := source.Shell.Result
	if source.Live {
		return result.Output
	}
	text := strings.TrimRight(result.Output, "\n")
	switch {
	case result.Cancelled:
		text += "\nStopped."
	case result.ExitCode != nil && *result.ExitCode != 0:
		text += fmt.Sprintf("\nExit code %d.", *result.ExitCode)
	}
	if result.FullOutputPath != "" {
		text += "\nAll of the output is in " + result.FullOutputPath
	}
	return text
}

// staticBlock returns the block of an item that has no state of its own.
func staticBlock(source *client.Item) block {
	switch source.Kind {
	case client.KindCustom:
		return customMessage{source.Message}
	case client.KindEntry:
		return customEntry{source.Entry}
	case client.KindCompaction:
		return summary{"Compacted from " + term.Count(source.Message.TokensBefore) + " tokens", source.Text}
	case client.KindBranchSummary:
		return summary{"Notes on the branch that was left", source.Text}
	case client.KindRetry:
		return note{theme.Warning, "↻", fmt.Sprintf("%s · retry %d", source.Text, source.Retry.Attempt)}
	case client.KindOverflow:
		return note{theme.Warning, "↻", "The context is full · trying again with a summary"}
	case client.KindFailure:
		return noteOf(protocol.SeverityError, cmp.Or(source.Text, "The request failed"))
	case client.KindStopped:
		return note{theme.Muted, stopSign, "Stopped"}
	case client.KindInterrupted:
		return note{theme.Muted, stopSign, "The reply was interrupted"}
	case client.KindCutOff:
		return noteOf(protocol.SeverityWarning, "The reply reached the model's output limit")
	}
	if source.Plugin != "" {
		return noteOf(source.Severity, source.Plugin+": "+source.Text)
	}
	return noteOf(source.Severity, source.Text)
}

func noteOf(severity protocol.Severity, text string) note {
	switch severity {
	case protocol.SeverityError:
		return note{theme.Error, "✗", text}
	case protocol.SeverityWarning:
		return note{theme.Warning, "!", text}
	}
	return note{theme.Muted, "·", text}
}

package acp

import (
	"fmt"
	"strconv"

	sdk "github.com/coder/acp-go-sdk"

	"archimedes/client"
	"archimedes/internal/agent/manifest"
	"archimedes/llm"
	"archimedes/protocol"
)

const compacted = "Earlier messages were summarised."

// feed turns the changes of a session's transcript into the editor's updates. The chat's mu guards it.
type feed struct {
	write      func(sdk.SessionUpdate)
	transcript client.Transcript
	calls      calls
	// stored is the branch that the session opened with, which only an editor that loads it is sent.
	stored *protocol.BranchLoaded
	// held are the updates from before the editor knew the session, which it would drop.
	held     []sdk.SessionUpdate
	released bool
	// midText says that the last update was the agent's text, which more text would join.
	midText bool
}

func newFeed(workDir string, plugins manifest.List, write func(sdk.SessionUpdate)) *feed {
	f := &feed{write: write, calls: calls{workDir: workDir, plugins: plugins, uses: map[string]int{}}}
	f.transcript.OnChange = f.follow
	return f
}

func (f *feed) send(update sdk.SessionUpdate) {
	if f.released {
		f.write(update)
	} else {
		f.held = append(f.held, update)
	}
}

// release sends the updates that were held, and lets later ones through.
func (f *feed) release() {
	for _, update := range f.held {
		f.write(update)
	}
	f.held = nil
	f.released = true
}

func (f *feed) apply(record protocol.Record) {
	if loaded, ok := record.(*protocol.BranchLoaded); ok {
		f.stored = loaded
	} else {
		f.transcript.Apply(record)
	}
}

// follow sends what happens now. The editor shows the prompts itself, and how a reply ended is the turn's result.
func (f *feed) follow(change client.Change) {
	it := change.Item
	switch change.Op {
	case client.Added:
		if it.Kind == client.KindText && f.midText {
			f.send(sdk.UpdateAgentMessageText("\n\n"))
		}
		f.stream(it, it.Text)
		f.insert(noticeOf(it))
	case client.Grew:
		f.stream(it, change.Text)
	case client.Started:
		f.midText = false
		f.send(f.calls.start(it))
	case client.Updated:
		if update, ok := f.calls.update(it); ok {
			f.send(update)
		}
	}
}

func (f *feed) stream(it *client.Item, text string) {
	switch {
	case text == "":
	case it.Kind == client.KindText:
		f.midText = true
		f.send(sdk.UpdateAgentMessageText(text))
	case it.Kind == client.KindThinking && !it.Redacted:
		f.midText = false
		f.send(sdk.UpdateAgentThoughtText(text))
	}
}

// noticeOf returns what the person should read of an item beside the reply, as Markdown, or "".
func noticeOf(it *client.Item) string {
	switch it.Kind {
	case client.KindNote, client.KindCustom:
		if it.Text == "" {
			return ""
		}
		if it.Kind == client.KindCustom && client.IsMarkdown(it.Message) {
			return it.Text + "\n\n"
		}
		return quotedOrDiff(it.Text)
	case client.KindRetry:
		return quoted(fmt.Sprintf("Trying again (%d of %d): %s", it.Retry.Attempt, it.Retry.MaxAttempts, it.Text))
	case client.KindCompaction:
		return quoted(compacted)
	}
	return ""
}

// aside puts a notice among the agent's text, where every editor shows it.
func (f *feed) aside(text string) {
	if text != "" {
		f.insert(quoted(text))
	}
}

// insert is aside for Markdown.
func (f *feed) insert(text string) {
	if text == "" {
		return
	}
	if f.midText {
		text = "\n\n" + text
	}
	f.midText = false
	f.send(sdk.UpdateAgentMessageText(text))
}

// replay sends the stored branch, ahead of the response to a load and of the updates that are held.
func (f *feed) replay() {
	var message *llm.Message
	var id sdk.MessageId
	stored := client.Transcript{OnChange: func(change client.Change) {
		switch it := change.Item; change.Op {
		case client.Added:
			if it.Message != message {
				message, id = it.Message, sdk.MessageId(strconv.Itoa(it.Index))
			}
			f.replayItem(it, id)
		case client.Updated:
			if update, ok := f.calls.update(it); ok {
				f.write(update)
			}
		}
	}}
	if f.stored != nil {
		stored.Apply(f.stored)
	}
}

func (f *feed) replayItem(it *client.Item, id sdk.MessageId) {
	switch it.Kind {
	case client.KindPrompt:
		for _, block := range it.Message.Content {
			chunk := &sdk.SessionUpdateUserMessageChunk{Content: sdk.TextBlock(block.Text), MessageId: &id}
			if block.Type == llm.BlockImage {
				chunk.Content = sdk.ImageBlock(block.Data, block.MimeType)
			}
			f.write(sdk.SessionUpdate{UserMessageChunk: chunk})
		}
	case client.KindText:
		chunk := &sdk.SessionUpdateAgentMessageChunk{Content: sdk.TextBlock(it.Text), MessageId: &id}
		f.write(sdk.SessionUpdate{AgentMessageChunk: chunk})
	case client.KindThinking:
		if !it.Redacted {
			f.write(sdk.UpdateAgentThoughtText(it.Text))
		}
	case client.KindCall:
		f.write(f.calls.start(it))
	case client.KindShell:
		f.write(sdk.UpdateUserMessageText(fenced("!" + it.Shell.Command.Command + "\n" + it.Shell.Result.Output)))
	case client.KindCompaction, client.KindCustom:
		f.write(sdk.UpdateAgentMessageText("\n\n" + noticeOf(it)))
	}
}

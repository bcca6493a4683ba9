package protocol_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/store/session"
	"archimedes/llm"
	"archimedes/protocol"
)

// A command that parses is written back as a line that parses to a command which is written the same.
func FuzzParseCommand(f *testing.F) {
	for _, command := range protocol.Commands() {
		line, err := protocol.AppendLine(nil, command)
		require.NoError(f, err)
		_, parsed := protocol.ParseCommand(line)
		require.IsType(f, command, parsed)
		f.Add(line)
	}
	f.Add([]byte(`{"id":"1","type":"prompt","message":"a\u2028\ud83d","images":[{"type":"image","data":"AA=="}]}`))
	f.Fuzz(func(t *testing.T, line []byte) {
		_, command := protocol.ParseCommand(line)
		if unreadable, ok := command.(*protocol.Unreadable); ok {
			require.Error(t, unreadable.Reason)
			return
		}
		first, err := protocol.AppendLine(nil, command)
		require.NoError(t, err)
		require.Equal(t, 1, bytes.Count(first, []byte("\n")))
		_, again := protocol.ParseCommand(first)
		second, err := protocol.AppendLine(nil, again)
		require.NoError(t, err)
		assert.Equal(t, string(first), string(second))
	})
}

func TestATreeOfAnyDepthIsOneLine(t *testing.T) {
	const depth = 20_000
	s := session.New(session.Spec{})
	for range depth {
		require.NoError(t, s.Append(session.MessageEntry(llm.UserMessage())))
	}
	line, err := protocol.AppendLine([]byte("earlier\n"), &protocol.Response{
		Command: "get_tree", Data: protocol.Tree{Tree: s.Tree()},
	})
	require.NoError(t, err)
	assert.True(t, bytes.HasPrefix(line, []byte("earlier\n"+`{"type":"response","command":"get_tree",`)))
	assert.True(t, bytes.HasSuffix(line, append(bytes.Repeat([]byte("]}"), depth), "]}}\n"...)))
}

// An event that parses is written back as a line that parses to an event which is written the same.
func FuzzParseEvent(f *testing.F) {
	for _, event := range protocol.Events() {
		line, err := protocol.AppendLine(nil, event)
		require.NoError(f, err)
		f.Add(line)
	}
	f.Add([]byte(`{"type":"message_end","message":{"role":"assistant",` +
		`"content":[{"type":"toolCall","arguments":{"a":1}}],"x":1}}`))
	f.Fuzz(func(t *testing.T, line []byte) {
		event := protocol.ParseEvent(line)
		if event == nil {
			return
		}
		first, err := protocol.AppendLine(nil, event)
		require.NoError(t, err)
		require.Equal(t, 1, bytes.Count(first, []byte("\n")))
		again := protocol.ParseEvent(first)
		require.IsType(t, event, again)
		second, err := protocol.AppendLine(nil, again)
		require.NoError(t, err)
		assert.Equal(t, string(first), string(second))
	})
}

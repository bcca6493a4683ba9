package pi

import (
	"bufio"
	"bytes"
	"fmt"
	"io"

	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/protocol"
)

// stream is a protocol.Conn to another process, in JSON lines. It ends with its input.
type stream struct {
	outbox
	in *bufio.Scanner
}

func newStream(in io.Reader, out io.Writer) *stream {
	return &stream{outbox: outbox{out: out}, in: scanLines(in)}
}

// untyped is a command whose result is taken as it comes.
type untyped struct {
	protocol.Record
	protocol.Yields[any]
}

func (s *stream) Send(id string, command protocol.Record) {
	if wrapped, ok := command.(untyped); ok {
		command = wrapped.Record
	}
	line, _ := protocol.AppendLine(nil, command) // a page's commands have been JSON
	s.add(fmt.Appendf(nil, `{"id":%s,%s`, jsonx.MustMarshal(id), line[1:]))
}

func (s *stream) Receive() []protocol.Record {
	for s.in.Scan() {
		if response := parseResponse(s.in.Bytes()); response != nil {
			return []protocol.Record{response}
		}
		if event := protocol.ParseEvent(s.in.Bytes()); event != nil {
			return []protocol.Record{event}
		}
	}
	return nil
}

func (*stream) Close() {}

// parseResponse returns nil for a line that is none.
func parseResponse(line []byte) *protocol.Response {
	var raw struct {
		Type    string      `json:"type"`
		ID      string      `json:"id"`
		Command string      `json:"command"`
		Success bool        `json:"success"`
		Data    jsonx.Value `json:"data"`
		Error   string      `json:"error"`
	}
	if !bytes.Contains(line, []byte(`"response"`)) || jsonx.Unmarshal(line, &raw) != nil || raw.Type != "response" {
		return nil
	}
	response := &protocol.Response{ID: raw.ID, Command: raw.Command, Error: raw.Error}
	if raw.Success {
		response.Data, response.Cause = decodeResult(raw.Command, raw.Data)
		response.Success = response.Cause == nil
	}
	return response
}

// decodeResult gives the results that Go reads their types. Models lose their headers on the way, which may hold keys.
func decodeResult(command string, data jsonx.Value) (any, error) {
	decoder := map[string]func(jsonx.Value) (any, error){
		"prompt": decode[protocol.Accepted], "bash": decode[protocol.BashResult],
		"clear_queue": decode[protocol.Queues], "get_commands": decode[protocol.SlashCommands],
		"get_state": decode[protocol.State], "get_session_stats": decode[protocol.Stats],
		"get_workspace": decode[protocol.Workspace], "get_entries": decode[rawEntries],
		"get_available_models": decode[protocol.Models], "get_context": decode[protocol.ContextParts],
		"set_model": decode[*llm.Model], "cycle_model": decode[protocol.CycledModel],
	}[command]
	switch {
	case data == nil:
		return nil, nil
	case decoder == nil:
		return data, nil
	}
	return decoder(data)
}

func decode[T any](data jsonx.Value) (any, error) {
	var value T
	err := jsonx.Unmarshal(data, &value)
	return value, err
}

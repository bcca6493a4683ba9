package pi

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"sync"

	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/protocol"
)

type responder = func(data any, err error)

// peer is the client's end of an RPC stream. While it is not connected, its commands fail with absent.
type peer struct {
	absent error

	mu      sync.Mutex
	out     *outbox
	sent    int
	waiting map[string]responder
}

func (p *peer) connected() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.out != nil
}

func (p *peer) connect(out io.Writer) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.out, p.waiting = &outbox{out: out}, map[string]responder{}
}

// ask calls respond in order with the events. It makes up an id if it is given none.
func (p *peer) ask(id string, command protocol.Record, respond responder) {
	p.mu.Lock()
	p.sent++
	id, connected := cmp.Or(id, fmt.Sprint("own-", p.sent)), p.out != nil
	if connected {
		p.waiting[id] = respond
	}
	p.mu.Unlock()
	p.send(id, command)
	if !connected {
		respond(nil, p.absent)
	}
}

func (p *peer) await(command protocol.Record) (data any, err error) {
	done := make(chan struct{})
	p.ask("", command, func(result any, failure error) {
		data, err = result, failure
		close(done)
	})
	<-done
	return data, err
}

func (p *peer) send(id string, command protocol.Record) {
	line, _ := protocol.AppendLine(nil, command) // a page's commands have been JSON
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.out != nil {
		p.out.add(fmt.Appendf(nil, `{"id":%s,%s`, jsonx.MustMarshal(id), line[1:]))
	}
}

// listen returns when the stream ends, after it has failed the commands that wait.
func (p *peer) listen(in io.Reader, hear func(protocol.Record)) {
	for lines := scanLines(in); lines.Scan(); {
		if !p.respond(lines.Bytes()) {
			if event := protocol.ParseEvent(lines.Bytes()); event != nil {
				hear(event)
			}
		}
	}
	p.mu.Lock()
	waiting := p.waiting
	p.out, p.waiting = nil, nil
	p.mu.Unlock()
	for _, respond := range waiting {
		respond(nil, p.absent)
	}
}

// respond reports whether a line is a response.
func (p *peer) respond(line []byte) bool {
	var response struct {
		Type    string      `json:"type"`
		ID      string      `json:"id"`
		Command string      `json:"command"`
		Success bool        `json:"success"`
		Data    jsonx.Value `json:"data"`
		Error   string      `json:"error"`
	}
	if !bytes.Contains(line, []byte(`"response"`)) || jsonx.Unmarshal(line, &response) != nil || response.Type != "response" {
		return false
	}
	p.mu.Lock()
	respond := p.waiting[response.ID]
	delete(p.waiting, response.ID)
	p.mu.Unlock()
	switch {
	case respond == nil:
	case response.Success:
		respond(decodeResult(response.Command, response.Data))
	default:
		respond(nil, errors.New(response.Error))
	}
	return true
}

// decodeResult gives the results that Go reads their types. Models lose their headers on the way, which may hold keys.
func decodeResult(command string, data jsonx.Value) (any, error) {
	decoder := map[string]func(jsonx.Value) (any, error){
		"prompt": decode[protocol.Accepted], "bash": decode[protocol.BashResult],
		"clear_queue": decode[protocol.Queues], "get_commands": decode[protocol.SlashCommands],
		"get_state": decode[protocol.State], "get_session_stats": decode[protocol.Stats],
		"get_workspace": decode[protocol.Workspace], "get_entries": decode[rawEntries],
		"get_available_models": decode[protocol.Models],
		"set_model":            decode[*llm.Model], "cycle_model": decode[protocol.CycledModel],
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

package protocol

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"

	"archimedes/internal/jsonx"
)

// AppendLine adds a record to out, as a line of JSON.
func AppendLine(out []byte, record Record) ([]byte, error) {
	members, err := marshal(record)
	if err != nil {
		return out, fmt.Errorf("encode %s: %w", record.Type(), err)
	}
	out = append(append(append(out, `{"type":"`...), record.Type()...), '"')
	if len(members) > len("{}") {
		out = append(out, ',')
	}
	return append(append(out, members[1:]...), '\n'), nil
}

func marshal(record Record) ([]byte, error) {
	if response, ok := record.(*Response); ok {
		if tree, ok := response.Data.(Tree); ok {
			// The tree nests too deeply for the encoder, and so must go round it.
			bare := *response
			bare.Data = nil
			out := jsonx.MustMarshal(&bare)
			out = fmt.Appendf(out[:len(out)-1], `,"data":{"leafId":%s,"tree":`, jsonx.MustMarshal(tree.LeafID))
			return append(tree.Tree.AppendJSON(out), "}}"...), nil
		}
	}
	return jsonx.Marshal(record)
}

// ParseCommand reads a line of JSON. For a bad line it returns the response that says why.
func ParseCommand(line []byte) (id string, command Record, refusal *Response) {
	var head struct {
		ID   string `json:"id"`
		Type string `json:"type"`
	}
	if err := jsonx.Unmarshal(line, &head); err != nil {
		return "", nil, &Response{Command: "parse", Error: "cannot read the command: " + describe(err)}
	}
	for _, command := range Commands() {
		if command.Type() != head.Type {
			continue
		}
		if err := jsonx.Unmarshal(line, command); err != nil {
			return "", nil, &Response{ID: head.ID, Command: head.Type, Error: describe(err)}
		}
		return head.ID, command, nil
	}
	return "", nil, &Response{ID: head.ID, Command: head.Type, Error: fmt.Sprintf("unknown command %q", head.Type)}
}

// describe leaves out Go's types, and the value, which may be a secret.
func describe(err error) string {
	wrong, ok := errors.AsType[*json.SemanticError](err)
	switch {
	case !ok:
		return err.Error()
	case wrong.JSONPointer == "":
		return "it is not an object"
	}
	return fmt.Sprintf("%q has the wrong type", wrong.JSONPointer[1:])
}

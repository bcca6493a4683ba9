package protocol

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"

	"archimedes/internal/sys/jsonx"
)

// AppendLine adds a record to out, as a line of JSON.
func AppendLine(out []byte, record Record) ([]byte, error) {
	head := append(append(append(out, `{"type":"`...), record.Type()...), '"')
	line, err := appendMembers(head, record)
	if err != nil {
		return out, fmt.Errorf("encode %s: %w", record.Type(), err)
	}
	// The members came as an object of their own, whose opening brace now joins them to the type.
	line[len(head)] = ','
	if len(line) == len(head)+len("{}") {
		line = append(line[:len(head)], '}')
	}
	return append(line, '\n'), nil
}

func appendMembers(out []byte, record Record) ([]byte, error) {
	if response, ok := record.(*Response); ok {
		if tree, ok := response.Data.(Tree); ok {
			// The tree nests too deeply for the encoder, and so must go round it.
			bare := *response
			bare.Data = nil
			members := jsonx.MustMarshal(&bare)
			out = fmt.Appendf(out, `%s,"data":{"leafId":%s,"tree":`, members[:len(members)-1],
				jsonx.MustMarshal(tree.LeafID))
			return append(tree.Tree.AppendJSON(out), "}}"...), nil
		}
	}
	return jsonx.Append(out, record)
}

// Unreadable stands for a line that is no command. It is sent like one, so that its refusal comes in turn.
type Unreadable struct {
	Name   string
	Reason error
}

func (u *Unreadable) Type() string { return u.Name }

// ParseCommand reads a line of JSON.
func ParseCommand(line []byte) (id string, command Record) {
	var head struct {
		ID   string `json:"id"`
		Type string `json:"type"`
	}
	if err := jsonx.Unmarshal(line, &head); err != nil {
		return "", &Unreadable{"parse", fmt.Errorf("cannot read the command: %w", describe(err))}
	}
	for _, command := range Commands() {
		if command.Type() != head.Type {
			continue
		}
		if err := jsonx.Unmarshal(line, command); err != nil {
			return head.ID, &Unreadable{head.Type, describe(err)}
		}
		return head.ID, command
	}
	return head.ID, &Unreadable{head.Type, fmt.Errorf("unknown command %q", head.Type)}
}

// ParseEvent reads a line of JSON. It returns nil for what is no event that we know.
func ParseEvent(line []byte) Record {
	var head struct {
		Type string `json:"type"`
	}
	if jsonx.Unmarshal(line, &head) != nil {
		return nil
	}
	for _, event := range Events() {
		if event.Type() == head.Type && jsonx.Unmarshal(line, event) == nil {
			return event
		}
	}
	return nil
}

// describe leaves out Go's types, and the value, which may be a secret.
func describe(err error) error {
	wrong, ok := errors.AsType[*json.SemanticError](err)
	switch {
	case !ok:
		return err
	case wrong.JSONPointer == "":
		return errors.New("it is not an object")
	}
	return fmt.Errorf("%q has the wrong type", wrong.JSONPointer[1:])
}

package wire

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

// NewCallID invents an id that every API accepts.
func NewCallID() string { return "call_" + rand.Text() }

// introduceCall shows a call that has just been named. One that may be an earlier call, delivered again, waits until
// its arguments tell, and so do the calls after it, which keeps their order.
func (p *Part) introduceCall() {
	p.Name = declaredName(p.Name, p.reply.tools)
	p.sentID, _, _ = strings.Cut(p.ID, "|") // Responses adds the id of an item.
	p.held = slices.ContainsFunc(p.reply.opened, func(other *Part) bool {
		return other != p && (other.held && !other.ended || p.isTwin(other))
	})
	if !p.held {
		p.show()
	}
}

func (p *Part) isTwin(other *Part) bool {
	return p.sentID != "" && p.sentID == other.sentID && p.Name == other.Name
}

func (p *Part) isRepeat() bool {
	return slices.ContainsFunc(p.reply.shown, func(other *Part) bool {
		if !p.isTwin(other) {
			return false
		}
		arguments, sound := readArguments(other.SoFar())
		return sound && !p.Malformed && bytes.Equal(sorted(arguments), sorted(p.Arguments))
	})
}

func sorted(arguments jsonx.Value) []byte {
	text, _ := jsontext.AppendFormat(nil, arguments, jsonx.Options, jsontext.ReorderRawObjects(true)) // They are sound.
	return text
}

func (p *Part) claimID() {
	if p.ID == "" || slices.ContainsFunc(p.reply.shown, func(other *Part) bool { return other.ID == p.ID }) {
		p.ID = NewCallID()
	}
}

// declaredName returns the name of the tool that a model plainly means, so that guards see that name and no other.
// Models add spaces, capitals, a namespace, or tokens of their template.
func declaredName(name string, tools []llm.Tool) string {
	bare, _, _ := strings.Cut(name, "<|")
	bare = strings.TrimSpace(bare)
	namespace, rest, found := strings.Cut(bare, ".")
	if found && (namespace == "functions" || namespace == "default_api") {
		bare = rest
	}
	var meant []string
	for _, tool := range tools {
		if tool.Name == name || tool.Name == bare {
			return tool.Name
		}
		if strings.EqualFold(tool.Name, bare) {
			meant = append(meant, tool.Name)
		}
	}
	if len(meant) == 1 {
		return meant[0]
	}
	return bare
}

// readArguments returns a call's arguments as one object on one line, or {} and false. It never completes text that
// was cut off. Servers send nothing or null for no arguments, put the object in a string, send {} ahead of it, and
// send it twice.
func readArguments(text string) (arguments jsonx.Value, sound bool) {
	const none = "{}"
	arguments = jsonx.Value(none)
	values := jsontext.NewDecoder(bytes.NewBuffer(jsonx.Repair(text)), jsonx.Options)
	for {
		value, err := values.ReadValue()
		if errors.Is(err, io.EOF) {
			return arguments, true
		}
		if value.Kind() == jsontext.KindString && jsonx.Unmarshal(value, &text) == nil {
			value = jsonx.Repair(text)
		}
		if err == nil {
			// Formatting also replaces lone surrogates, which providers refuse.
			value, err = jsontext.AppendFormat(nil, value, jsonx.Options, jsontext.PreserveRawStrings(false))
		}
		switch {
		case err == nil && (string(value) == none || value.Kind() == jsontext.KindNull ||
			bytes.Equal(value, arguments)):
		case err == nil && value.Kind() == jsontext.KindBeginObject && string(arguments) == none:
			arguments = value
		default:
			return jsonx.Value(none), false
		}
	}
}

// Package i18n marks the text that Studio translates. As in gettext, a message's id is its English.
package i18n

import (
	"errors"
	"fmt"
	"strings"
)

// ID is English text, with a {name} for each argument. Each constant that is given this type, as a field, an argument
// or a result, needs a translation: web/typegen lists them for the type check of Studio's dictionary.
// Text without arguments is its own id, and travels as a plain string.
type ID = string

// Message is text with arguments, which a client can put together again in another language.
type Message struct {
	// ID is "" for text that stays as it is, such as a path or a server's error.
	ID   string             `json:"id,omitzero"`
	Args map[string]Message `json:"args,omitzero"`
	// Text is the whole in English.
	Text string `json:"text"`
}

// New fills in the {names} of id with args, in order. An argument is translated too if it is a Message.
func New(id ID, args ...any) Message {
	m := Message{ID: id}
	if len(args) > 0 {
		m.Args = make(map[string]Message, len(args))
	}
	rest := id
	for _, arg := range args {
		before, blank, _ := strings.Cut(rest, "{")
		name, after, _ := strings.Cut(blank, "}")
		value, isMessage := arg.(Message)
		if !isMessage {
			value = Verbatim(fmt.Sprint(arg))
		}
		m.Args[name] = value
		m.Text += before + value.Text
		rest = after
	}
	m.Text += rest
	return m
}

// Verbatim is text that is the same in every language.
func Verbatim(text string) Message { return Message{Text: text} }

func (m Message) String() string { return m.Text }

// Error is errors.New for a message that Studio translates.
func Error(id ID) error { return errors.New(id) }

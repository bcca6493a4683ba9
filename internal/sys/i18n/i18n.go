// Package i18n marks the text that Studio translates. As in gettext, a message's id is its English.
package i18n

import (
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
		value, isMessage := arg.(Message)
		if !isMessage {
			value = Verbatim(fmt.Sprint(arg))
		}
		before, name, after := cutBlank(rest)
		m.Args[name] = value
		m.Text += before + value.Text
		rest = after
	}
	m.Text += rest
	return m
}

func cutBlank(id string) (before, name, after string) {
	before, blank, _ := strings.Cut(id, "{")
	name, after, _ = strings.Cut(blank, "}")
	return before, name, after
}

// Verbatim is text that is the same in every language.
func Verbatim(text string) Message { return Message{Text: text} }

// Join strings messages together. The id of a pair is like "{first}, {second}".
func Join(pair ID, messages []Message) (joined Message) {
	for i, m := range messages {
		if i > 0 {
			m = New(pair, joined, m)
		}
		joined = m
	}
	return joined
}

// Recover is for a message of which only the English was stored. It was made from one of the ids, each of which ends
// in an argument, or else it has no arguments.
func Recover(text string, ids ...ID) Message {
	for _, id := range ids {
		before, _, after := cutBlank(id)
		rest, matches := strings.CutPrefix(text, before)
		var args []any
		for matches && after != "" {
			var arg string
			before, _, after = cutBlank(after)
			arg, rest, matches = strings.Cut(rest, before)
			args = append(args, arg)
		}
		if matches {
			return New(id, append(args, rest)...)
		}
	}
	return New(text)
}

func (m Message) String() string { return m.Text }

// Error is a Message as an error.
type Error struct{ Message }

// NewError is New for an error.
func NewError(id ID, args ...any) error { return &Error{New(id, args...)} }

func (e *Error) Error() string { return e.Text }

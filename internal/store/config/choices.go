package config

import (
	"strings"

	"archimedes/llm"
)

// Level is a thinking level as a setting.
type Level llm.Level

// UnmarshalText accepts a level in any letter case.
func (l *Level) UnmarshalText(text []byte) error {
	return oneOf((*llm.Level)(l), text, llm.Levels()...)
}

// QueueMode says how many queued messages one turn takes.
type QueueMode string

// The queue modes.
const (
	OneAtATime QueueMode = "one-at-a-time"
	AllAtOnce  QueueMode = "all"
)

// UnmarshalText accepts a mode in any letter case.
func (m *QueueMode) UnmarshalText(text []byte) error { return oneOf(m, text, OneAtATime, AllAtOnce) }

// TrustDefault decides about a project that has no saved decision: "ask", "always" or "never".
type TrustDefault string

// UnmarshalText accepts a choice in any letter case.
func (d *TrustDefault) UnmarshalText(text []byte) error {
	return oneOf(d, text, "ask", "always", "never")
}

func oneOf[T ~string](into *T, text []byte, choices ...T) error {
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
		if strings.EqualFold(names[i], string(text)) {
			*into = choice
			return nil
		}
	}
	return Invalid("must be one of " + strings.Join(names, ", "))
}

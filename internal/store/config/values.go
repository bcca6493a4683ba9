package config

import (
	"math"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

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
func (m *QueueMode) UnmarshalText(text []byte) error { return oneOf(m, text, queueModes()...) }

func queueModes() []QueueMode { return []QueueMode{OneAtATime, AllAtOnce} }

// TrustDefault decides about a project that has no saved decision: "ask", "always" or "never".
type TrustDefault string

// Switch is a setting that Pi writes as a boolean, a number or a word. It holds any of them as a word.
type Switch string

// UnmarshalJSON accepts the words that any such setting has.
func (s *Switch) UnmarshalJSON(data []byte) error {
	word := strings.Trim(string(data), `"`)
	if word != "" && strings.Trim(word, "0123456789") == "" {
		*s = Switch(word)
		return nil
	}
	return oneOf(s, []byte(word), "true", "false", "auto", "header", "kitty", "iterm2")
}

// Count is a whole number that is not negative.
type Count int

// UnmarshalJSON checks the range.
func (c *Count) UnmarshalJSON(data []byte) error {
	var n float64
	if json.Unmarshal(data, &n) != nil || n < 0 || n > 1<<53 || n != math.Trunc(n) {
		return Invalid("must be a whole number, 0 or more")
	}
	*c = Count(n)
	return nil
}

// Millis is a duration written in milliseconds, or as "disabled" for 0.
type Millis time.Duration

// UnmarshalJSON checks the range.
func (m *Millis) UnmarshalJSON(data []byte) error {
	const year = 365 * 24 * 3600 * 1000
	var n float64
	if string(data) != `"disabled"` && (json.Unmarshal(data, &n) != nil || n < 0) {
		return Invalid("must be a number of milliseconds, 0 or more")
	}
	*m = Millis(min(n, year) * float64(time.Millisecond))
	return nil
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

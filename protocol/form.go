package protocol

import (
	"strings"

	"archimedes/internal/sys/i18n"
)

// Form is one or more questions for the person.
type Form struct {
	// Asker names the plugin, and the child agent if it is one. The host fills it in.
	Asker Asker `json:"asker"`
	// TimeoutMs, if set, withdraws the form that long after it is shown.
	TimeoutMs int64 `json:"timeoutMs,omitzero"`
	// Title, if set, heads the form in place of the plugin's name.
	Title i18n.ID `json:"title,omitzero"`
	// Review shows the answers together before they are sent.
	Review    bool       `json:"review,omitzero"`
	Questions []Question `json:"questions"`
	// Messages lets Studio translate those of its texts, or of their paragraphs, that have arguments.
	Messages []i18n.Message `json:"messages,omitzero"`
}

// Asker is who puts a form. Agent is "" at the root.
type Asker struct {
	Plugin string `json:"plugin"`
	Agent  string `json:"agent,omitzero"`
}

// QuestionKind says how a question is answered.
type QuestionKind string

// A secret is asked only of a client that masks it, and is never stored or repeated.
const (
	Select      QuestionKind = "select"
	MultiSelect QuestionKind = "multiselect"
	Confirm     QuestionKind = "confirm"
	Input       QuestionKind = "input"
	Editor      QuestionKind = "editor"
	Secret      QuestionKind = "secret"
)

// Question is one field of a form.
type Question struct {
	Kind  QuestionKind `json:"kind"`
	Title i18n.ID      `json:"title"`
	// Label names the question in a word or two, where a form has several.
	Label string `json:"label,omitzero"`
	// Code is shown whole and as it is, with what would be invisible spelled out. Detail follows it, and is Markdown.
	Code    []Span   `json:"code,omitzero"`
	Detail  i18n.ID  `json:"detail,omitzero"`
	Options []Option `json:"options,omitzero"`
	// Notes lets the person write a note on any option.
	Notes bool `json:"notes,omitzero"`
	// Initial is an input's placeholder, or an editor's text.
	Initial string `json:"initial,omitzero"`
}

// Span is a stretch of code. A marked one is what the question is about. Added and Removed are for lines of a diff.
type Span struct {
	Text    string `json:"text"`
	Marked  bool   `json:"marked,omitzero"`
	Added   bool   `json:"added,omitzero"`
	Removed bool   `json:"removed,omitzero"`
}

// Option is one choice. Its label is unique in its question.
type Option struct {
	Label       i18n.ID `json:"label"`
	Description i18n.ID `json:"description,omitzero"`
	Recommended bool    `json:"recommended,omitzero"`
	// Blank, if set, is a line that the person fills in to choose the option.
	Blank *Blank `json:"blank,omitzero"`
}

// Takes reports whether the option can be chosen with that text written.
func (o Option) Takes(written string) bool {
	return o.Blank == nil || !o.Blank.Required || strings.TrimSpace(written) != ""
}

// Options returns plain options.
func Options(labels ...i18n.ID) []Option {
	options := make([]Option, len(labels))
	for i, label := range labels {
		options[i].Label = label
	}
	return options
}

// Blank is a line of text that goes with an option.
type Blank struct {
	// Text is what it starts with, and Placeholder what it says while empty.
	Text        string  `json:"text,omitzero"`
	Placeholder i18n.ID `json:"placeholder,omitzero"`
	Required    bool    `json:"required,omitzero"`
}

// Answers are in the order of the questions, unless the form was dismissed.
type Answers struct {
	Answers   []Answer `json:"answers,omitzero"`
	Cancelled bool     `json:"cancelled,omitzero"`
}

// Answer has the field that its question's kind calls for.
type Answer struct {
	// Chosen has labels, and Written, by label, the notes and filled blanks of chosen options.
	Chosen    []string          `json:"chosen,omitzero"`
	Written   map[string]string `json:"written,omitzero"`
	Confirmed bool              `json:"confirmed,omitzero"`
	Text      string            `json:"text,omitzero"`
}

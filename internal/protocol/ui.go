package protocol

// UIRequest is Pi's record for a dialog, which a UIResponse answers, or for something to display, which nothing does.
// Method says which fields are in use.
type UIRequest struct {
	ID     string `json:"id"`
	Method string `json:"method"`

	// The dialogs: select, confirm, input and editor. Title also serves setTitle, and Message notify.
	Title       string   `json:"title,omitzero"`
	Message     *string  `json:"message,omitzero"`
	Options     []string `json:"options,omitzero"`
	Placeholder string   `json:"placeholder,omitzero"`
	Prefill     string   `json:"prefill,omitzero"`
	TimeoutMs   int64    `json:"timeout,omitzero"`

	NotifyType      Severity `json:"notifyType,omitzero"`
	StatusKey       string   `json:"statusKey,omitzero"`
	StatusText      string   `json:"statusText,omitzero"`
	WidgetKey       string   `json:"widgetKey,omitzero"`
	WidgetLines     []string `json:"widgetLines,omitzero"`
	WidgetPlacement Place    `json:"widgetPlacement,omitzero"`
	// Text is for set_editor_text.
	Text *string `json:"text,omitzero"`
}

func (*UIRequest) Type() string { return "extension_ui_request" }

// Severity grades a notification.
type Severity string

// The severities.
const (
	SeverityInfo    Severity = "info"
	SeverityWarning Severity = "warning"
	SeverityError   Severity = "error"
)

// Place is where a widget goes.
type Place string

// The places.
const (
	AboveEditor Place = "aboveEditor"
	BelowEditor Place = "belowEditor"
)

// Form is one or more questions for the person.
type Form struct {
	// Asker names the plugin, and the child agent if it is one. The host fills it in.
	Asker Asker `json:"asker"`
	// TimeoutMs, if set, withdraws the form that long after it is shown.
	TimeoutMs int64      `json:"timeoutMs,omitzero"`
	Questions []Question `json:"questions"`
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
	Title string       `json:"title"`
	// Detail is Markdown.
	Detail  string   `json:"detail,omitzero"`
	Options []string `json:"options,omitzero"`
	// Initial is an input's placeholder, or an editor's text.
	Initial string `json:"initial,omitzero"`
}

// Answers are in the order of the questions, unless the form was dismissed.
type Answers struct {
	Answers   []Answer `json:"answers,omitzero"`
	Cancelled bool     `json:"cancelled,omitzero"`
}

// Answer has the field that its question's kind calls for.
type Answer struct {
	Chosen    []string `json:"chosen,omitzero"`
	Confirmed bool     `json:"confirmed,omitzero"`
	Text      string   `json:"text,omitzero"`
}

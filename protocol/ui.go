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

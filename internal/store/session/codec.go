package session

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

// placeAndRest is an entry with only its place understood.
type placeAndRest struct {
	Kind     Kind        `json:"type"`
	ID       string      `json:"id"`
	ParentID *string     `json:"parentId"`
	Rest     jsonx.Value `json:",embed"`
}

// MarshalJSONTo writes the entry as it was read, and the members that Pi requires of its kind even if they are zero.
func (e *Entry) MarshalJSONTo(enc *jsontext.Encoder) error {
	type members Entry
	switch {
	case e.verbatim != nil:
		return json.MarshalEncode(enc, &placeAndRest{e.Kind, e.ID, e.ParentID, e.verbatim})
	case e.Kind == KindCompaction:
		return json.MarshalEncode(enc, &struct {
			*members
			Summary      string `json:"summary"`
			TokensBefore int    `json:"tokensBefore"`
		}{(*members)(e), e.Summary, e.TokensBefore})
	case e.Kind == KindCustomMessage:
		return json.MarshalEncode(enc, &struct {
			*members
			Content llm.Content `json:"content"`
		}{(*members)(e), e.Content})
	}
	return json.MarshalEncode(enc, (*members)(e))
}

func optionsFor(line []byte) json.Options {
	const longLine = 2 << 10
	if len(line) < longLine {
		return jsonx.Options
	}
	return jsonx.ForLongText()
}

// parseEntry returns nil for a line that is no entry. Of one with a misfit member it reads the other members.
func parseEntry(line []byte) *Entry {
	entry := new(Entry)
	if json.Unmarshal(line, entry, optionsFor(line)) == nil && entry.Kind.known() {
		return entry
	}
	var whole placeAndRest
	if jsonx.Unmarshal(line, &whole) != nil || whole.Kind == "" || whole.Kind == headerType {
		return nil
	}
	entry = &Entry{verbatim: whole.Rest}
	_ = json.Unmarshal(line, entry, jsonx.Options, jsonv1.ReportErrorsWithLegacySemantics(true))
	return entry
}

func (k Kind) known() bool {
	switch k {
	case KindMessage, KindModelChange, KindThinkingLevel, KindUsage, KindCompaction, KindContextEdit, KindBranchSummary,
		KindCustom, KindCustomMessage, KindLabel, KindInfo:
		return true
	}
	return false
}

package ask

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"archimedes/protocol"
)

const (
	otherLabel = "Other (type your own)"

	maxQuestions = 20
	maxOptions   = 50
)

type arguments struct {
	Questions []question `json:"questions"`
}

type question struct {
	ID          string   `json:"id,omitzero"`
	Question    string   `json:"question" alias:"prompt"`
	Description string   `json:"description,omitzero" jsonschema:"Markdown"`
	Options     []option `json:"options" alias:"choices"`
	Multi       bool     `json:"multi,omitzero" alias:"multiSelect,multiple"`
	Recommended *int     `json:"recommended" jsonschema:"Index, from 0"`

	Label      string `json:"label,omitzero" alias:"header" declared:"false"`
	AllowOther *bool  `json:"allowOther" declared:"false"`
}

type option struct {
	Label       string `json:"label"`
	Description string `json:"description,omitzero"`
}

func (a arguments) Validate() error {
	if len(a.Questions) == 0 || len(a.Questions) > maxQuestions {
		return fmt.Errorf("ask from 1 to %d questions, not %d", maxQuestions, len(a.Questions))
	}
	for i, q := range a.Questions {
		switch {
		case strings.TrimSpace(q.Question) == "":
			return fmt.Errorf("questions[%d].question is empty", i)
		case len(q.Options) > maxOptions:
			return fmt.Errorf("questions[%d] has %d options; offer %d at most", i, len(q.Options), maxOptions)
		case len(q.field().Options) == 0:
			return fmt.Errorf("questions[%d] has no option", i)
		}
	}
	return nil
}

// field drops the options that a person could not tell apart, and the model's own Other, which has no blank.
func (q question) field() protocol.Question {
	tab := cmp.Or(q.Label, q.ID)
	field := protocol.Question{Kind: protocol.Select, Title: q.Question, Label: tab, Detail: q.Description, Notes: true}
	if q.Multi {
		field.Kind = protocol.MultiSelect
	}
	allowOther := q.AllowOther == nil || *q.AllowOther
	for i, o := range q.Options {
		label := strings.TrimSpace(o.Label)
		repeated := slices.ContainsFunc(field.Options, func(o protocol.Option) bool { return o.Label == label })
		if label != "" && !repeated && label != otherLabel && (!allowOther || !strings.EqualFold(label, "other")) {
			field.Options = append(field.Options, protocol.Option{
				Label: label, Description: o.Description, Recommended: q.Recommended != nil && *q.Recommended == i,
			})
		}
	}
	if allowOther {
		blank := &protocol.Blank{Placeholder: "Your answer", Required: true}
		field.Options = append(field.Options, protocol.Option{Label: otherLabel, Blank: blank})
	}
	return field
}

func (q question) result(index int, answer protocol.Answer) Result {
	id := cmp.Or(q.ID, "q"+strconv.Itoa(index+1))
	r := Result{ID: id, Question: q.Question, Description: q.Description, Multi: q.Multi}
	for _, o := range q.Options {
		r.Options = append(r.Options, o.Label)
	}
	for _, label := range answer.Chosen {
		switch written := answer.Written[label]; {
		case label == otherLabel:
			r.Custom = written
		case written != "":
			r.Selected = append(r.Selected, label+" - "+written)
		default:
			r.Selected = append(r.Selected, label)
		}
	}
	return r
}

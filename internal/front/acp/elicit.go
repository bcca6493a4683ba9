package acp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"archimedes/protocol"
)

// fieldName sorts in the order of the questions, each before its blanks, as the SDK sorts a form's fields.
func fieldName(question int) string { return fmt.Sprintf("q%02d", question+1) }

func blankName(question, option int) string {
	return fmt.Sprintf("%s-%02d", fieldName(question), option+1)
}

// elicit puts the whole form to an editor that can draw one.
func (a asking) elicit(ctx context.Context) ([]protocol.Answer, error) {
	questions := a.form.Questions
	schema := sdk.ElicitationSchema{
		Type: sdk.ElicitationSchemaTypeObject, Properties: map[string]sdk.ElicitationPropertySchema{},
	}
	for i, q := range questions {
		schema.Properties[fieldName(i)] = fieldOf(q)
		for j, option := range q.Options {
			if blank := option.Blank; blank != nil {
				line := &sdk.ElicitationPropertySchemaString{
					Title: &option.Label, Description: optional(blank.Placeholder), Default: optional(blank.Text),
				}
				schema.Properties[blankName(i, j)] = sdk.ElicitationPropertySchema{String: line}
			}
		}
		if q.Kind == protocol.Select && !slices.ContainsFunc(q.Options, isEmptyBlank) {
			schema.Required = append(schema.Required, fieldName(i))
		}
	}
	response, err := a.chat.agent.editor.CreateElicitation(ctx,
		sdk.CreateElicitationRequest{Form: &sdk.CreateElicitationForm{
			Message:         a.heading(protocol.Question{Title: cmp.Or(a.form.Title, a.form.Asker.Plugin)}),
			RequestedSchema: schema,
			Session:         &sdk.ElicitationSessionScope{SessionId: a.chat.id},
		}})
	if err != nil || response.Accept == nil {
		return nil, errDismissed
	}
	answers := make([]protocol.Answer, len(questions))
	for i, q := range questions {
		answers[i] = answerOf(i, q, response.Accept.Content)
	}
	return answers, nil
}

func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

func fieldOf(q protocol.Question) (field sdk.ElicitationPropertySchema) {
	description := optional(strings.TrimSpace(codeOf(q) + "\n\n" + q.Detail))
	var labels []string
	var options []sdk.EnumOption
	for _, option := range q.Options {
		if !isEmptyBlank(option) { // filling it in chooses it
			labels = append(labels, option.Label)
			options = append(options, sdk.EnumOption{
				Const: option.Label, Title: option.Label, Description: optional(option.Description),
			})
		}
	}
	switch q.Kind {
	case protocol.Confirm:
		field.Boolean = &sdk.ElicitationPropertySchemaBoolean{Title: &q.Title, Description: description}
	case protocol.MultiSelect:
		items := sdk.MultiSelectItems{String: &sdk.MultiSelectItemsString{Type: "string", Enum: labels}}
		field.Array = &sdk.ElicitationPropertySchemaArray{Title: &q.Title, Description: description, Items: items}
	case protocol.Editor:
		field.String = &sdk.ElicitationPropertySchemaString{
			Title: &q.Title, Description: description, Default: optional(q.Initial),
		}
	default:
		field.String = &sdk.ElicitationPropertySchemaString{Title: &q.Title, Description: description, OneOf: options}
	}
	return field
}

func answerOf(index int, q protocol.Question, content map[string]sdk.ElicitationContentValue) (answer protocol.Answer) {
	textOf := func(name string) string {
		return string(*cmp.Or(content[name].String, new(sdk.ElicitationContentValueString)))
	}
	switch value := content[fieldName(index)]; {
	case q.Kind == protocol.Confirm:
		answer.Confirmed = value.Boolean != nil && bool(*value.Boolean)
	case len(q.Options) == 0:
		answer.Text = textOf(fieldName(index))
	case value.StringArray != nil:
		answer.Chosen = *value.StringArray
	case textOf(fieldName(index)) != "":
		answer.Chosen = []string{textOf(fieldName(index))}
	}
	answer.Written = map[string]string{}
	for j, option := range q.Options {
		written := textOf(blankName(index, j))
		if strings.TrimSpace(written) == "" {
			continue
		}
		answer.Written[option.Label] = written
		if isEmptyBlank(option) {
			if q.Kind == protocol.Select {
				answer.Chosen = nil
			}
			answer.Chosen = append(answer.Chosen, option.Label)
		}
	}
	return answer
}

package mcp

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"archimedes/internal/sys/i18n"
	"archimedes/internal/sys/jsonx"
	"archimedes/plugin"
	"archimedes/protocol"
)

const (
	maxFields = 50
	skip      = "(no answer)"
)

// elicitor puts a server's elicitations to the person.
type elicitor struct {
	host   plugin.Host
	server string
}

// field is one property that a server asks for.
type field struct {
	name     string
	schema   *jsonschema.Schema
	required bool
	// labels and values are its choices, if it has any.
	labels []string
	values []any
}

func (q elicitor) ask(ctx context.Context, asked *sdk.ElicitParams) (*sdk.ElicitResult, error) {
	var schema jsonschema.Schema
	if err := jsonx.Unmarshal(jsonx.MustMarshal(asked.RequestedSchema), &schema); err != nil || asked.URL != "" ||
		len(schema.Properties) > maxFields {
		return nil, fmt.Errorf("only forms of up to %d fields can be shown", maxFields)
	}
	title := i18n.New("The MCP server {server} asks", q.server)
	message := fmt.Sprintf("%.*s", maxDescriptionRunes, asked.Message)
	pending, content := fieldsOf(&schema), map[string]any{}
	if len(pending) == 0 {
		answers, err := q.host.Ask(ctx, protocol.Form{
			Title: title.Text, Messages: []i18n.Message{title},
			Questions: []protocol.Question{{Kind: protocol.Confirm, Title: message}},
		})
		if err == nil && !answers[0].Confirmed {
			return &sdk.ElicitResult{Action: "decline"}, nil
		}
		return outcome(content, err), nil
	}
	// What the server's schema refuses is asked again, with the reason.
	for complaints := map[string]i18n.Message{}; len(pending) > 0; {
		form := protocol.Form{Title: title.Text, Messages: []i18n.Message{title}, Review: len(pending) > 1}
		for _, f := range pending {
			form.Questions = append(form.Questions, f.question(complaints[f.name].Text))
			form.Messages = append(form.Messages, f.title(), complaints[f.name])
		}
		form.Questions[0].Title = strings.TrimSpace(message + "\n\n" + form.Questions[0].Title)
		answers, err := q.host.Ask(ctx, form)
		if err != nil {
			return outcome(nil, err), nil
		}
		var wrong []field
		for i, f := range pending {
			if value, complaint := f.read(answers[i]); complaint.Text != "" {
				wrong = append(wrong, f)
				complaints[f.name] = complaint
			} else if value != nil {
				content[f.name] = value
			}
		}
		pending = wrong
	}
	return outcome(content, nil), nil
}

func outcome(content map[string]any, unanswered error) *sdk.ElicitResult {
	if unanswered != nil {
		return &sdk.ElicitResult{Action: "cancel"}
	}
	return &sdk.ElicitResult{Action: "accept", Content: content}
}

// fieldsOf returns the required fields first. The SDK has lost the server's order.
func fieldsOf(schema *jsonschema.Schema) (fields []field) {
	seen := map[string]bool{}
	for _, name := range slices.Concat(schema.Required, slices.Sorted(maps.Keys(schema.Properties))) {
		if property := schema.Properties[name]; property != nil && !seen[name] {
			f := field{name: name, schema: property, required: slices.Contains(schema.Required, name)}
			f.findChoices(cmp.Or(property.Items, property))
			fields = append(fields, f)
			seen[name] = true
		}
	}
	return fields
}

func (f *field) findChoices(schema *jsonschema.Schema) {
	add := func(title i18n.ID, value any) {
		label := cmp.Or(title, fmt.Sprint(value))
		if slices.Contains(f.labels, label) || label == skip || label == "" {
			label += fmt.Sprintf(" (%d)", len(f.labels)+1)
		}
		f.labels = append(f.labels, label)
		f.values = append(f.values, value)
	}
	if schema.Type == "boolean" {
		add("Yes", true)
		add("No", false)
	}
	titles, _ := schema.Extra["enumNames"].([]any)
	for i, value := range schema.Enum {
		title := ""
		if i < len(titles) {
			title = fmt.Sprint(titles[i])
		}
		add(title, value)
	}
	for _, choice := range slices.Concat(schema.OneOf, schema.AnyOf) {
		if choice != nil && choice.Const != nil {
			add(choice.Title, *choice.Const)
		}
	}
}

func (f field) fallback() (value any) {
	_ = jsonx.Unmarshal(f.schema.Default, &value) // without one it is nil
	return value
}

func (f field) label() string { return cmp.Or(f.schema.Title, f.name) }

func (f field) title() i18n.Message {
	if !f.required && f.fallback() == nil {
		return i18n.New("{label} (optional)", f.label())
	}
	return i18n.Verbatim(f.label())
}

func (f field) question(complaint string) protocol.Question {
	q := protocol.Question{
		Kind: protocol.Input, Label: f.label(), Title: f.title().Text,
		Detail: strings.TrimSpace(complaint + "\n\n" + f.schema.Description),
	}
	fallback := f.fallback()
	if f.labels == nil {
		if fallback != nil {
			q.Initial = fmt.Sprint(fallback)
		}
		return q
	}
	q.Kind, q.Options = protocol.Select, protocol.Options(f.labels...)
	for i, value := range f.values {
		q.Options[i].Recommended = slices.ContainsFunc(listOf(fallback), func(v any) bool {
			return jsonschema.Equal(v, value)
		})
	}
	if f.schema.Type == "array" {
		q.Kind = protocol.MultiSelect
	} else if !f.required && fallback == nil {
		q.Options = append(q.Options, protocol.Option{Label: skip})
	}
	return q
}

// read returns nil for a field that may stay empty, and has.
func (f field) read(answer protocol.Answer) (value any, complaint i18n.Message) {
	var chosen []any
	for _, label := range answer.Chosen {
		if at := slices.Index(f.labels, label); at >= 0 {
			chosen = append(chosen, f.values[at])
		}
	}
	switch text := strings.TrimSpace(answer.Text); {
	case f.schema.Type == "array" && (chosen != nil || f.required && f.fallback() == nil):
		value = append([]any{}, chosen...)
	case chosen != nil:
		value = chosen[0]
	case text == "":
		value = f.fallback()
		if value == nil && f.required {
			return nil, i18n.New("This needs an answer.")
		}
		return value, i18n.Message{}
	case f.schema.Type == "number" || f.schema.Type == "integer":
		number, err := strconv.ParseFloat(text, 64)
		value = number
		if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
			return nil, i18n.New("This must be a number.")
		}
	default:
		value = answer.Text
	}
	if resolved, unusable := f.schema.CloneSchemas().Resolve(nil); unusable == nil {
		if err := resolved.Validate(value); err != nil {
			reason := strings.TrimPrefix(err.Error(), "validating root: ")
			return nil, i18n.New("The server does not take that: {error}", reason)
		}
	}
	return value, i18n.Message{}
}

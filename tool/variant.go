package tool

import (
	"context"
	"slices"
	"strings"

	"archimedes/internal/sys/jsonx"
)

// Variant is a second way to run a tool, which a call picks by setting one more parameter to true.
// Guards see such a call as they see any other of the tool.
type Variant struct {
	Tool string
	// Parameter is declared with its Description. Aliases are accepted for it.
	Parameter, Description string
	Aliases                []string
	// Run gets the tool's prepared arguments, and the parameter.
	Run func(ctx context.Context, call Call) (Result, error)
}

// Extend returns the tool, which Define has made, with the variant.
func (v Variant) Extend(base Tool) Tool {
	extended := base
	declared := jsonx.MustMarshal(struct {
		Type        string `json:"type"`
		Description string `json:"description"`
	}{"boolean", v.Description})
	var schema struct {
		Type       string      `json:"type"`
		Properties jsonx.Value `json:"properties"`
		Required   []string    `json:"required,omitempty"`
	}
	_ = jsonx.Unmarshal(base.Parameters, &schema) // Define wrote it.
	schema.Properties = withMember(schema.Properties, v.Parameter, declared)
	extended.Parameters = jsonx.MustMarshal(schema)

	extended.Prepare = func(args jsonx.Value) (jsonx.Value, error) {
		prepared, err := base.Prepare(args)
		if err == nil && v.pickedBy(args) {
			prepared = withMember(prepared, v.Parameter, jsonx.Value("true"))
		}
		return prepared, err
	}
	extended.Run = func(ctx context.Context, call Call) (Result, error) {
		if v.pickedBy(call.Args) {
			return v.Run(ctx, call)
		}
		return base.Run(ctx, call)
	}
	return extended
}

func (v Variant) pickedBy(args jsonx.Value) bool {
	var given map[string]jsonx.Value
	_ = jsonx.Unmarshal(args, &given) // What is no object picks nothing.
	return slices.ContainsFunc(append([]string{v.Parameter}, v.Aliases...), func(name string) bool {
		return strings.EqualFold(strings.Trim(string(given[name]), `"`), "true")
	})
}

// withMember adds a last member to a compact object.
func withMember(object jsonx.Value, name string, value jsonx.Value) jsonx.Value {
	open := slices.Clone(object[:len(object)-1])
	if len(open) > 1 {
		open = append(open, ',')
	}
	return slices.Concat(open, jsonx.MustMarshal(name), jsonx.Value(":"), value, jsonx.Value("}"))
}

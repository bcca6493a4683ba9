package plugin

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"archimedes/internal/sys/i18n"
	"archimedes/internal/sys/jsonx"
)

// Setting declares a setting once, for the plugin that reads it, validation, the settings screens and the docs.
// It is a member of the plugin's object in settings.json.
type Setting[T bool | int | string | []string | Object] struct {
	Key     string
	Help    i18n.ID
	Default T
	// The rest is as in Field.
	Min, Max       int
	Clamps         bool
	Choices        []string
	Pattern, Shape string
	Check          func(T) error
}

// Object is the type of a setting whose members the user names, and the plugin checks. It is edited in the file alone.
type Object = map[string]JSON

// Get returns the user's value if it is valid, and else the default. It takes a Host or a view.Terminal.
func (s Setting[T]) Get(from interface{ Settings() Values }) T {
	if value, ok := from.Settings()[s.Key].(T); ok {
		return value
	}
	return s.Default
}

// Field is the setting as Plugin.Settings lists it.
func (s Setting[T]) Field() Field {
	field := Field{
		Key: s.Key, Help: s.Help, Default: s.Default,
		Min: s.Min, Max: s.Max, Clamps: s.Clamps, Choices: s.Choices, Pattern: s.Pattern, Shape: s.Shape,
	}
	if s.Check != nil {
		field.Check = func(value any) error {
			typed, _ := value.(T)
			return s.Check(typed)
		}
	}
	return field
}

// Fields lists settings for Plugin.Settings.
func Fields(settings ...interface{ Field() Field }) []Field {
	fields := make([]Field, len(settings))
	for i, setting := range settings {
		fields[i] = setting.Field()
	}
	return fields
}

// Field is a Setting of any type.
type Field struct {
	Key  string  `json:"key"`
	Help i18n.ID `json:"help"`
	// Default is a bool, an int, a string, a []string or an Object, and gives the setting its type.
	Default any `json:"default"`
	// Min and Max bound an int. A Max of 0 is no bound.
	Min int `json:"min,omitzero"`
	Max int `json:"max,omitzero"`
	// Clamps takes an int beyond a bound for that bound.
	Clamps bool `json:"clamps,omitzero"`
	// Choices, if any, are the strings allowed.
	Choices []string `json:"choices,omitzero"`
	// Pattern, if set, is a regular expression that a string must match, and Shape says so in words.
	Pattern string `json:"pattern,omitzero"`
	Shape   string `json:"shape,omitzero"`
	// Check, if set, says why a settings screen must not save a value. A value in the file still reaches the plugin.
	Check func(any) error `json:"-"`
}

// InForms leaves out the fields that a form cannot edit.
func InForms(fields []Field) []Field {
	return slices.DeleteFunc(slices.Clone(fields), func(f Field) bool {
		_, isObject := f.Default.(Object)
		return isObject
	})
}

// Values holds a valid value for each field, by its key.
type Values = map[string]any

// Read returns the stored value, or the default and what is wrong.
func (f Field) Read(stored JSON) (any, error) {
	if stored == nil || stored.Kind() == 'n' {
		return f.Default, nil
	}
	switch fallback := f.Default.(type) {
	case bool:
		return decode(stored, fallback, "true or false", nil)
	case int:
		want := fmt.Sprintf("a whole number from %d to %d", f.Min, f.Max)
		if f.Max == 0 {
			want = fmt.Sprintf("a whole number, %d or more", f.Min)
		}
		if n, err := decode(stored, fallback, want, nil); err == nil && f.Clamps {
			return min(max(n.(int), f.Min), f.Max), nil
		}
		return decode(stored, fallback, want, func(n int) bool { return n >= f.Min && (n <= f.Max || f.Max == 0) })
	case string:
		if f.Pattern != "" {
			return decode(stored, fallback, f.Shape, regexp.MustCompile(f.Pattern).MatchString)
		}
		if len(f.Choices) == 0 {
			return decode(stored, fallback, "a string", nil)
		}
		return decode(stored, fallback, "one of "+strings.Join(f.Choices, ", "), func(s string) bool {
			return slices.Contains(f.Choices, s)
		})
	case Object:
		return decode(stored, fallback, "an object", nil)
	default:
		return decode(stored, fallback.([]string), "a list of strings", nil)
	}
}

func decode[T any](stored JSON, fallback T, want string, valid func(T) bool) (any, error) {
	var value T
	if jsonx.Unmarshal(stored, &value) != nil || valid != nil && !valid(value) {
		return fallback, errors.New("must be " + want)
	}
	return value, nil
}

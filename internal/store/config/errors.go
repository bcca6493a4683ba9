package config

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"archimedes/internal/sys/jsonx"
)

func keyOf(wrong *json.SemanticError) string {
	return strings.Join(slices.Collect(wrong.JSONPointer.Tokens()), ".")
}

func position(text []byte, offset int) string {
	before := text[:min(offset, len(text))]
	line := bytes.Count(before, []byte("\n")) + 1
	return fmt.Sprintf("line %d, column %d", line, len(before)-bytes.LastIndexByte(before, '\n'))
}

// CheckPlain says where a Document's text first departs from the plain JSON to which Pi holds settings.json.
func CheckPlain(text []byte) error {
	if wrong, ok := errors.AsType[*jsontext.SyntacticError](jsonx.Unmarshal(text, new(jsonx.Value))); ok {
		return fmt.Errorf("%s: Pi reads only plain JSON here, without comments or trailing commas",
			position(text, int(wrong.ByteOffset)))
	}
	return nil
}

// describeSyntaxError leaves out the text that the parser quotes, which may be a secret.
func describeSyntaxError(err error) string {
	message := strings.TrimPrefix(err.Error(), "hujson: ")
	if place, _, quotes := strings.Cut(message, "invalid literal"); quotes {
		return place + "not valid JSON: put text in double quotes, on one line, and write each backslash twice"
	}
	return message
}

// describeError says what a value should have been. It never quotes the value, which may be a secret.
func describeError(wrong *json.SemanticError) string {
	if reason, ok := errors.AsType[Invalid](wrong.Err); ok {
		return string(reason)
	}
	if wrong.GoType == nil {
		return "is not valid"
	}
	switch wrong.GoType.Kind() {
	case reflect.Bool:
		return "must be true or false"
	case reflect.String:
		return "must be a string"
	case reflect.Slice:
		return "must be a list"
	case reflect.Struct, reflect.Map:
		return "must be an object"
	case reflect.Float64:
		return "must be a number"
	default:
		return "must be a whole number"
	}
}

// Invalid is what a setting's own type says of a value, such as "must not be negative".
type Invalid string

func (reason Invalid) Error() string { return string(reason) }

// DecodeValue decodes a part of a file. Its error names the key that is wrong, and never the value.
func DecodeValue(value jsonx.Value, v any) error {
	err := jsonx.Unmarshal(value, v)
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok {
		return errors.New(keyOf(wrong) + " " + describeError(wrong))
	}
	return err
}

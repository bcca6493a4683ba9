package jsonx

import (
	"errors"
	"math"
	"reflect"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// UnmarshalLoosely is Unmarshal into a zero value, for what sloppy servers send. A member of another type than its
// field is converted where it has a plain meaning, and otherwise passed over.
func UnmarshalLoosely(data []byte, v any) error {
	err, whole := Unmarshal(data, v), reflect.ValueOf(v).Elem()
	if err == nil || !takes(whole, Value(data).Kind()) {
		return err
	}
	whole.SetZero()
	return json.Unmarshal(Repair(string(data)), v, Options, json.WithUnmarshalers(json.UnmarshalFromFunc(convert)))
}

func convert(dec *jsontext.Decoder, v any) error {
	field := reflect.ValueOf(v).Elem()
	switch v.(type) {
	case json.Unmarshaler, json.UnmarshalerFrom:
		return errors.ErrUnsupported
	}
	if takes(field, dec.PeekKind()) {
		return errors.ErrUnsupported
	}
	value, err := dec.ReadValue()
	if err != nil {
		return err
	}
	text := string(value)
	if value.Kind() == jsontext.KindString {
		_ = Unmarshal(value, &text) // ReadValue has checked it.
	}
	number, err := strconv.ParseFloat(text, 64)
	switch isNumber := err == nil && math.Abs(number) < 1<<53; {
	case field.Kind() == reflect.String && string(value) != "false":
		field.SetString(text)
	case field.Kind() == reflect.Bool:
		field.SetBool(text == "true" || number == 1)
	case field.CanInt() && isNumber:
		field.SetInt(int64(number))
	case field.CanFloat() && isNumber:
		field.SetFloat(number)
	case field.Kind() == reflect.Slice && value.Kind() == jsontext.KindBeginObject:
		return json.Unmarshal([]byte("["+text+"]"), v, dec.Options())
	}
	return nil
}

// takes reports whether JSON of a kind is sure to decode into the field, as far as its outermost level goes.
func takes(field reflect.Value, kind jsontext.Kind) bool {
	switch field.Kind() {
	case reflect.Pointer, reflect.Interface:
		return true
	case reflect.Struct, reflect.Map:
		return kind == jsontext.KindBeginObject || kind == jsontext.KindNull
	case reflect.Slice:
		return kind == jsontext.KindBeginArray || kind == jsontext.KindNull
	default:
		return kind == jsontext.KindNull
	}
}

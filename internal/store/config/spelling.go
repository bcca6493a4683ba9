package config

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"archimedes/internal/sys/jsonx"
)

// CheckKey reports a key that would be a known one but for its letter case, "_" or "-". Pi would pass it over, so it
// is not taken for that one. Any other unknown key may be one of Pi's, and is no fault.
func CheckKey(typed string, known []string) error {
	if slices.Contains(known, typed) {
		return nil
	}
	bare := strings.NewReplacer("_", "", "-", "").Replace(typed)
	if at := slices.IndexFunc(known, func(key string) bool { return strings.EqualFold(key, bare) }); at >= 0 {
		return fmt.Errorf("%s must be spelt %s; it is ignored", typed, known[at])
	}
	return nil
}

// CheckKeys is CheckKey for each member of an object.
func CheckKeys(object jsonx.Value, known []string) (problems []error) {
	members, _ := jsonx.Members(object)
	for _, member := range members {
		if err := CheckKey(member.Name, known); err != nil {
			problems = append(problems, err)
		}
	}
	return problems
}

// KeysOf returns the keys that a struct has in JSON.
func KeysOf[T any]() (keys []string) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" && key != "-" {
			keys = append(keys, key)
		}
	}
	return keys
}

package transcript

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"archimedes/internal/jsonx"
)

// describe puts a call's arguments into words: what it acts on, and the lesser details.
func describe(name string, raw jsonx.Value) (subject, detail string) {
	var args map[string]any
	if jsonx.Unmarshal(raw, &args) != nil {
		return "", ""
	}
	take := func(key string) string {
		defer delete(args, key)
		return inWords(args[key])
	}
	switch name {
	case "edit", "write":
		return cmp.Or(take("path"), take("file_path")), ""
	case "read":
		subject = cmp.Or(take("path"), take("file_path"))
		if offset := take("offset"); offset != "" {
			subject += ":" + offset
		}
		return subject, ""
	}
	for _, key := range []string{"command", "pattern", "query", "task", "path", "url", "description"} {
		if subject == "" {
			subject = take(key)
		}
	}
	var details []string
	for _, key := range slices.Sorted(maps.Keys(args)) {
		if value := inWords(args[key]); value != "" {
			details = append(details, fmt.Sprintf("%s: %.60s", key, value))
		}
	}
	return subject, strings.Join(details, ", ")
}

func inWords(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return value
	case []any:
		return plural(len(value), "item")
	case map[string]any:
		return plural(len(value), "field")
	}
	return string(jsonx.MustMarshal(value))
}

package tool

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"archimedes/internal/sys/jsonx"
)

// Describe puts a call's arguments into words: what it acts on, and the lesser details.
func Describe(name string, raw jsonx.Value) (subject, detail string) {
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
	case "wait":
		if len(args) == 1 && args["seconds"] != nil {
			return "for " + take("seconds") + "s", ""
		}
	case "lsp":
		place := strings.TrimSuffix(take("path")+":"+take("line"), ":")
		if symbol := take("symbol"); symbol != "" {
			return take("action") + " " + symbol, place
		}
		return take("action") + " " + place, ""
	}
	for _, key := range []string{"command", "pattern", "query", "task", "path", "url", "description"} {
		if subject == "" {
			subject = take(key)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(args)) {
		if subject == "" {
			subject = headline(args[key])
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

// headline returns what the first of a list of tasks, questions or the like is about, or "".
func headline(value any) string {
	items, _ := value.([]any)
	if len(items) == 0 {
		return ""
	}
	first, _ := items[0].(map[string]any)
	text := cmp.Or(inWords(first["task"]), inWords(first["question"]), inWords(first["content"]))
	if text != "" && len(items) > 1 {
		text += fmt.Sprintf(", and %d more", len(items)-1)
	}
	return text
}

func inWords(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return value
	case []any:
		return counted(len(value), "item")
	case map[string]any:
		return counted(len(value), "field")
	}
	return string(jsonx.MustMarshal(value))
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

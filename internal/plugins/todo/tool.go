package todo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/tool"
)

const (
	toolName = "manage_todo_list"
	// studioName is that of a tool that edits the list instead of replacing it.
	studioName = "todo"

	maxItems = 200
)

type arguments struct {
	Operation string `json:"operation" enum:"read,write"`
	TodoList  []Item `json:"todoList,omitzero"`

	Action string   `json:"action,omitzero" enum:"list,add,toggle,clear" declared:"false"`
	Texts  []string `json:"texts,omitzero" alias:"text" declared:"false"`
	IDs    []int    `json:"ids,omitzero" alias:"id" declared:"false"`
}

// Details are what the session keeps of a call. The last of them on a branch is its list.
type Details struct {
	Operation string `json:"operation"`
	Todos     []Item `json:"todos"`
}

// readDetails reports false for those of a call that changed nothing because it failed.
func readDetails(raw jsonx.Value) (items []Item, ok bool) {
	var stored struct {
		Todos jsonx.Value `json:"todos"`
		Error string      `json:"error"`
	}
	if jsonx.Unmarshal(raw, &stored) != nil || stored.Todos == nil || stored.Error != "" {
		return nil, false
	}
	return readItems(stored.Todos), true
}

func (l *list) tool() tool.Tool {
	return tool.Define(tool.Tool{
		Tool: llm.Tool{
			Name: toolName,
			Description: "Show the user your steps, if there are three or more. " +
				"Write the whole list again as each starts or ends.",
		},
		Aliases: []string{studioName}, Effect: tool.Reads, Instant: true, Prepare: normalize,
	}, func(_ context.Context, _ tool.Call, args arguments) (tool.Result, error) {
		items, err := l.change(args.apply)
		if err != nil {
			return tool.Result{}, err
		}
		result := tool.Text(report(items, args.Operation == "read" || args.Action != ""))
		result.Details = listDetails.Encode(Details{args.Operation, items})
		return result, nil
	})
}

// normalize brings the list into today's shape, and supplies the operation where the rest implies it.
func normalize(raw jsonx.Value) (jsonx.Value, error) {
	var given map[string]jsonx.Value
	if jsonx.Unmarshal(raw, &given) != nil || given == nil {
		return raw, nil //nolint:nilerr // the next step says what is wrong
	}
	action := strings.Trim(string(given["action"]), `"`)
	if action == "read" || action == "write" {
		given["operation"], action = given["action"], ""
		delete(given, "action")
	}
	implied := "write"
	if action == "" || action == "list" {
		implied = "read"
	}
	for _, name := range []string{"items", "todos", "todo_list", "todoList"} {
		list := given[name]
		delete(given, name)
		if list != nil && list.Kind() != 'n' {
			given["items"], implied = jsonx.MustMarshal(readItems(list)), "write"
		}
	}
	given["todoList"] = given["items"]
	if given["operation"] == nil {
		given["operation"] = jsonx.MustMarshal(implied)
	}
	return jsonx.Marshal(given)
}

// apply returns the list after the call. It leaves the old one as it is.
func (a arguments) apply(old []Item) (items []Item, err error) {
	items = slices.Clone(old)
	switch cmp.Or(a.Action, a.Operation) {
	case "write":
		items = a.TodoList
		if items == nil {
			return nil, errors.New("todoList is missing: write takes the whole list, or [] to clear it")
		}
	case "clear":
		items = nil
	case "add":
		for _, text := range a.Texts {
			items = append(items, readItem(text))
		}
	case "toggle":
		for _, id := range a.IDs {
			if id < 1 || id > len(items) {
				return nil, fmt.Errorf("there is no todo %d; the list has %d", id, len(items))
			}
			if it := &items[id-1]; it.Status == completed {
				it.Status = pending
			} else {
				it.Status = completed
			}
		}
	}
	if len(items) > maxItems {
		return nil, fmt.Errorf("a list holds at most %d todos, not %d: group them", maxItems, len(items))
	}
	if at := slices.IndexFunc(items, func(it Item) bool { return it.Content == "" }); at >= 0 {
		return nil, fmt.Errorf("todo %d has no content", at+1)
	}
	return items, nil
}

// report repeats the list only to a model that has not just written it.
func report(items []Item, whole bool) string {
	if len(items) == 0 {
		return "The list is empty."
	}
	lines := []string{fmt.Sprintf("%d of %d done.", done(items), len(items))}
	for i, it := range items {
		if whole {
			line := fmt.Sprintf("%d. [%s] %s: %s", i+1, it.Status, it.Content, it.Description)
			lines = append(lines, strings.TrimSuffix(line, ": "))
		}
	}
	return strings.Join(lines, "\n")
}

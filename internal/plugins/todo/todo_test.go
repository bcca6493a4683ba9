package todo

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"archimedes/internal/store/session"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/term"
	"archimedes/internal/term/theme"
	"archimedes/llm"
)

func after(args string, old ...Item) ([]Item, error) {
	prepared, err := new(list).tool().Prepare(jsonx.Value(args))
	if err != nil {
		return nil, err
	}
	var parsed arguments
	if err := jsonx.Unmarshal(prepared, &parsed); err != nil {
		return nil, err
	}
	return parsed.apply(old)
}

func TestEveryGenerationOfArgumentsIsUnderstood(t *testing.T) {
	old := Item{Content: "old", Status: pending}
	for args, want := range map[string][]Item{
		`{"operation":"write","todoList":[{"content":"a","status":"in_progress"}]}`:                            {{"a", inProgress, ""}},
		`{"operation":"write","todoList":[{"id":1,"title":"a","description":"d","status":"not-started"}]}`:     {{"a", pending, "d"}},
		`{"todos":[{"activeForm":"Doing a","title":"a","status":"In Progress"},{"step":"b","status":"done"}]}`: {{"a", inProgress, ""}, {"b", completed, ""}},
		`{"action":"write","todoList":"[\"a\", \"b\"]"}`:                                                       {{"a", pending, ""}, {"b", pending, ""}},
		`{"todoList":{"notes":"only this"}}`:                                                                   {{"only this", pending, "only this"}},
		`{"todoList":"[urgent] a"}`:                                                                            {{"[urgent] a", pending, ""}},
		`{"operation":"write","todoList":[]}`:                                                                  {},
		`{"operation":"read","todoList":[]}`:                                                                   {old},
		`{}`:                                                                                                   {old},
		`{"action":"add","texts":["a"]}`:                                                                       {old, {"a", pending, ""}},
		`{"action":"toggle","ids":[1]}`:                                                                        {{"old", completed, ""}},
		`{"action":"clear"}`:                                                                                   nil,
	} {
		items, err := after(args, old)
		require.NoError(t, err, args)
		assert.Equal(t, want, items, args)
	}
}

func TestABadCallSaysWhatIsWrong(t *testing.T) {
	for args, want := range map[string]string{
		`{"operation":"write"}`:                                      "todoList is missing",
		`{"operation":"erase"}`:                                      `"read" | "write"`,
		`{"todoList":["a",{"id":2}]}`:                                "todo 2 has no content",
		`{"action":"toggle","ids":[3]}`:                              "there is no todo 3",
		`{"todoList":[` + strings.Repeat(`"a",`, maxItems) + `"a"]}`: "at most 200",
	} {
		_, err := after(args)
		assert.ErrorContains(t, err, want)
	}
}

func TestABranchLeavesItsLastList(t *testing.T) {
	result := func(name, details string) *session.Entry {
		message := &llm.Message{Role: llm.RoleToolResult, ToolName: name, Details: jsonx.Value(details)}
		return session.MessageEntry(message)
	}
	first := result(toolName, `{"todos":[{"id":1,"title":"a","status":"in-progress"}]}`)
	for want, last := range map[string]*session.Entry{
		"[{a in_progress }]":            result(toolName, `{"todos":[],"error":"bad list"}`),
		"[{b completed } {c pending }]": result(studioName, `{"todos":[{"id":1,"text":"b","done":true},{"id":2,"text":"c","done":false}]}`),
		"[]":                            {Link: session.Link{Kind: session.KindCustom}, CustomType: clearEntry},
	} {
		assert.Equal(t, want, fmt.Sprint(listOf([]*session.Entry{first, last, result("read", `{"todos":["x"]}`)})))
	}
	finished := result(toolName, `{"todos":[{"content":"a","status":"completed"}]}`)
	assert.Empty(t, listOf([]*session.Entry{first, finished}))
}

func TestTheWidgetFitsAndShowsTheFirstOpenStep(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var s State
		finished := rapid.IntRange(0, 29).Draw(t, "finished")
		for c := range rapid.IntRange(1, 6).Draw(t, "columns") {
			items := make([]Item, 30)
			for i := range items {
				items[i] = (Item{Content: fmt.Sprintf("<%d> 漢字\x1b]0;x\a and more", i), Status: pending})
				if i < finished {
					items[i].Status = completed
				}
			}
			s.Columns = append(s.Columns, Column{Agent: strings.Repeat("a", c), Todos: items})
		}
		width, height := rapid.IntRange(12, 220).Draw(t, "width"), rapid.IntRange(9, 70).Draw(t, "height")
		screen := term.Screen{Width: width, Height: height, Theme: theme.Builtin(true)}
		lines := s.lines(screen)
		require.LessOrEqual(t, len(lines), screen.Height/3+1)
		require.Contains(t, strings.Join(lines, "\n"), fmt.Sprintf("<%d>", finished))
		for _, line := range lines {
			require.LessOrEqual(t, term.Width(line), screen.Width)
			require.NotContains(t, line, "\x1b]")
		}
	})
}

func FuzzArguments(f *testing.F) {
	f.Add(`{"todoList":"[{\"title\":1}, null]","action":"toggle","ids":[0]}`)
	f.Fuzz(func(t *testing.T, args string) {
		items, _ := after(args, Item{Content: "old", Status: pending})
		for _, it := range items {
			require.NotEmpty(t, it.Content)
			require.NotEmpty(t, it.Status.sign())
		}
	})
}

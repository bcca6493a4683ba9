//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"archimedes/internal/provider/scripted"
)

// todos writes a list from pairs of a status and a text.
func todos(pairs ...string) scripted.Step {
	var list []object
	for i := 0; i < len(pairs); i += 2 {
		list = append(list, object{"status": pairs[i], "content": pairs[i+1]})
	}
	return call("manage_todo_list", object{"operation": "write", "todoList": list})
}

func TestTodosShowHideAndStayCleared(t *testing.T) {
	w := quietWorld(t, nil)
	w.model.Play(todos("completed", "Read the parser", "in_progress", "Fix the off-by-one in the column count", "pending", "Add a test"))
	s := w.terminal(100, 22, "Fix the parser")
	s.awaitReply("done")
	s.await("Todos 1/3")
	s.snapshot("todos")
	s.submit("/todos")
	s.awaitGone("Todos 1/3")
	s.submit("/todos")
	s.await("Todos 1/3")
	s.quit()

	s = w.terminal(100, 22, "-c")
	s.await("Todos 1/3")
	s.submit("/todos clear")
	s.awaitGone("Todos 1/3")
	s.submit("/reload")
	s.await("Reloaded")
	s.submit("/todos")
	s.await("There are no todos.")
}

func TestAFinishedListClearsItself(t *testing.T) {
	w := quietWorld(t, object{"archimedes.todo": object{"autoClearDelaySeconds": 1}})
	w.model.Play(todos("completed", "All of it"))
	c := w.rpc(archimedes, "--no-extensions", "-e", "builtin:todo")
	c.send("prompt", "message", "Go")
	assert.Equal(t, []any{"Todos 1/1", "✓ All of it"}, c.until("extension_ui_request")["widgetLines"])
	assert.Nil(t, c.until("extension_ui_request")["widgetLines"])
}

func TestTodosFollowTheBranch(t *testing.T) {
	w := quietWorld(t, nil)
	w.model.Play(todos("pending", "First"), say("One."), todos("pending", "Second"), say("Two."))
	c := w.rpc(archimedes)
	c.do("hello")
	c.prompt("one")
	second := ofType(c.prompt("two"), "plugin_state")
	assert.Equal(t, "Second", at(second, "0.state.columns.0.todos.0.content"))
	c.send("navigate_tree", "entryId", at(c.do("get_fork_messages"), "messages.1.entryId"))
	assert.Equal(t, "First", at(c.until("plugin_state"), "state.columns.0.todos.0.content"))
}

func TestStudiosTodoCallsActInOrder(t *testing.T) {
	w := quietWorld(t, nil)
	w.model.Play(scripted.Step{Calls: []scripted.Call{
		{Name: "todo", Args: object{"action": "add", "texts": []string{"a", "b"}}},
		{Name: "todo", Args: object{"action": "add", "texts": []string{"c"}}},
		{Name: "todo", Args: object{"action": "toggle", "ids": []int{2}}},
	}})
	ends := ofType(w.rpc(archimedes).prompt("Go"), "tool_execution_end")
	assert.Equal(t, "1 of 3 done.\n1. [pending] a\n2. [completed] b\n3. [pending] c", at(ends, "2.result.content.0.text"))

	w.model.Play(call("todo", object{"action": "list"}))
	ends = ofType(w.rpc(archimedes, "--exclude-tools", "todo").prompt("Go"), "tool_execution_end")
	assert.NotContains(t, at(ends, "0.result.content.0.text"), "manage_todo_list")
	assert.Equal(t, true, at(ends, "0.isError"))
}

func TestAPlainClientGetsEachTodoAsOneLineOfText(t *testing.T) {
	w := newWorld(t)
	w.model.Play(todos("pending", "Paint \x1b[31mit\nred"))
	c := w.rpc(archimedes, "--no-extensions", "-e", "builtin:todo")
	assert.Equal(t, "○ Paint it red", at(ofType(c.prompt("Go"), "extension_ui_request"), "0.widgetLines.1"))
}

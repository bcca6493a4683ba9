//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"archimedes/internal/provider/scripted"
)

func storageQuestion() object {
	return object{
		"id": "storage", "question": "Where should sessions be kept?", "recommended": 1,
		"description": "They are read **once** at start:\n\n- about 2,000 of them\n- up to `40 MB` each",
		"options":     []object{{"label": "SQLite", "description": "One file, with an index"}, {"label": "JSON lines", "description": "A file for each"}},
	}
}

func asking(questions ...object) scripted.Step { return call("ask", object{"questions": questions}) }

// awaitQuestion waits until a form takes keys.
func (s *screen) awaitQuestion(text string) {
	s.t.Helper()
	s.await(text, "esc dismiss")
}

func TestOneQuestionIsAnsweredWithANote(t *testing.T) {
	w := quietWorld(t, nil)
	w.model.Play(asking(storageQuestion()))
	s := w.terminal(100, 26, "Store the sessions")
	s.awaitQuestion("Where should sessions be kept?")
	s.press("tab")
	s.typeText("and compress old ones")
	s.await("✎ and compress old ones")
	s.snapshot("ask")
	s.press("enter")
	s.awaitReply("done")
	assert.Contains(t, string(w.lastRequest().Body), "storage: JSON lines - and compress old ones")
}

func TestSeveralQuestionsHaveTabsAndAReview(t *testing.T) {
	w := quietWorld(t, nil)
	w.model.Play(asking(storageQuestion(), object{"id": "systems", "question": "Which systems?", "multi": true, "options": []string{"Linux", "macOS", "Windows"}}))
	s := w.terminal(100, 26, "Store the sessions")
	s.awaitQuestion("Where should sessions be kept?")
	s.press("up", "enter", "space", "down", "down", "space", "down")
	s.typeText("Plan 9")
	s.await("✎ Plan 9")
	s.snapshot("ask-several")
	s.press("enter")
	s.await("send")
	s.snapshot("ask-review")
	s.press("enter")
	s.awaitReply("done")
	s.snapshot("ask-answered")
	assert.Contains(t, string(w.lastRequest().Body), `storage: SQLite\nsystems: Linux; Windows; in their own words: Plan 9`)
}

func TestADismissedQuestionChoosesNothing(t *testing.T) {
	w := quietWorld(t, nil)
	w.model.Play(asking(storageQuestion()))
	s := w.terminal(100, 26, "Store the sessions")
	s.awaitQuestion("Where should sessions be kept?")
	s.press("escape")
	s.awaitReply("done")
	s.await("Nothing chosen")
	assert.Contains(t, string(w.lastRequest().Body), "dismissed this without answering")
}

func TestAPlainClientAnswersStudiosQuestionnaire(t *testing.T) {
	w := quietWorld(t, nil)
	w.model.Play(call("questionnaire", object{"questions": []object{
		{"id": "a", "prompt": "Tabs?", "options": []object{{"label": "Yes"}, {"label": "No"}}, "allowOther": false},
		{"id": "b", "prompt": "Width?", "options": []object{{"label": "80"}, {"label": "80"}, {"label": "other"}}},
	}}))
	c := w.rpc(archimedes, "--no-extensions", "-e", "builtin:ask")
	c.send("prompt", "message", "Go")
	for _, step := range []struct {
		options any
		value   string
	}{{[]any{"Yes", "No"}, "No"}, {[]any{"80", "Other (type your own)"}, "Other (type your own)"}, {nil, "132"}} {
		request := c.until("extension_ui_request")
		assert.Equal(t, step.options, request["options"])
		c.send("extension_ui_response", "id", request["id"], "value", step.value)
	}
	result := c.until("tool_execution_end")["result"]
	assert.Equal(t, "a: No\nb: in their own words: 132", at(result, "content.0.text"))
	assert.Equal(t, "132", at(result, "details.results.1.customInput"))
}

func TestAskIsDeclaredOnlyWhereSomebodyCanAnswer(t *testing.T) {
	w := quietWorld(t, nil)
	w.succeed("-p", "Go")
	assert.NotContains(t, string(w.lastRequest().Body), `"name":"ask"`)
	w.rpc(archimedes).prompt("Go")
	assert.Contains(t, string(w.lastRequest().Body), `"name":"ask"`)
}

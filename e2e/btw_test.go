//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestASideQuestionIsAnsweredWhileTheAgentWorks(t *testing.T) {
	w := quietWorld(t, nil)
	w.model.Play(call("bash", object{"command": "until [ -e go ]; do sleep 0.01; done"}))
	w.model.PlaySide(say("It waits for a file named `go`.\n\n" + numbered("- Reason", 20, "\n")))
	s := w.terminal(100, 26, "Wait for the build")
	s.await("○ bash")
	s.submit("/btw what is it doing?")
	s.await("It waits for a file")
	assert.Contains(t, string(w.model.Requests()[1].Body), "(calls bash")
	s.snapshot("btw")
	s.press("pagedown")
	s.await("Reason 020")
	s.press("escape")
	s.awaitGone("By the way")

	w.write("go", "")
	s.awaitReply("done")
	assert.NotContains(t, string(w.lastRequest().Body), "what is it doing")
	assert.NotContains(t, w.read(w.sessions()[0]), "what is it doing")
}

func TestASideQuestionCanBeCancelled(t *testing.T) {
	w := quietWorld(t, nil)
	slow, release := held(say("Too late."))
	defer release()
	w.model.PlaySide(slow)
	s := w.terminal(100, 20)
	s.submit("/btw")
	s.await("/btw needs a question")
	s.submit("/btw why?")
	s.await("Asking…")
	s.press("escape")
	s.awaitGone("By the way")
	s.quit()
}

func TestASideQuestionOverRPCIsCounted(t *testing.T) {
	w := quietWorld(t, nil)
	w.model.PlaySide(say("Because."))
	c := w.rpc(archimedes, "--no-extensions", "-e", "builtin:btw")
	c.do("prompt", "message", "/btw why?")
	assert.Equal(t, []string{"Because."}, each(ofType(c.seen, "extension_ui_request"), "message"))
	assert.Positive(t, at(c.do("get_session_stats"), "tokens.total"))
	assert.Empty(t, at(c.do("get_messages"), "messages"))
}

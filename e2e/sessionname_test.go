//go:build e2e

package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"archimedes/internal/provider/scripted"
)

func TestNoTitleIsAskedForWhereNoneIsWanted(t *testing.T) {
	for name, test := range map[string]struct {
		args     []string
		settings object
	}{
		"a named session":   {args: []string{"--name", "Mine"}},
		"an unsaved one":    {args: []string{"--no-session"}},
		"no plugins":        {args: []string{"-ne"}},
		"the plugin is off": {settings: object{"archimedes.sessionName": object{"enabled": false}}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.settings(test.settings)
			c := w.rpc(archimedes, test.args...)
			for range 3 {
				c.prompt("hello")
			}
			c.quit()
			assert.Len(t, w.model.Requests(), 3)
		})
	}
}

func TestAFailedTitleIsSilentAndTriedAgain(t *testing.T) {
	w := newWorld(t)
	w.model.PlaySide(scripted.Step{Status: http.StatusInternalServerError}, say("Second try"))
	c := w.rpc(archimedes)
	c.prompt("one")
	c.do("prompt", "message", "two")
	assert.Equal(t, "Second try", c.until("session_info_changed")["name"])
	c.quit()
	assert.Empty(t, c.stderr.String())
	assert.Empty(t, ofType(c.seen, "extension_error"))
}

func TestTheFirstExchangeTitlesASession(t *testing.T) {
	w := newWorld(t)
	w.settings(object{"archimedes.sessionName": object{"model": "gemini/other:low"}})
	w.model.Play(say("It was the parser."))
	w.model.PlaySide(say("Title: \"Fix the parser's crash.\"\nHope that helps!"))
	c := w.rpc(archimedes)
	c.do("prompt", "message", "why does it crash?")
	assert.Equal(t, "Fix the parser's crash", c.until("session_info_changed")["name"])

	side := w.model.Requests()[1]
	assert.Equal(t, "other", side.Model)
	assert.Regexp(t, "(?s)why does it crash.*It was the parser", side.Messages[0].Text)
	assert.Contains(t, each(at(c.do("get_entries"), "entries"), "kind"), "session-name", "its cost is in the session")
	c.prompt("thanks")
	c.quit()
	assert.Len(t, w.model.Requests(), 3)
	assert.Equal(t, "Fix the parser's crash", at(w.rpc(pi, "--continue").do("get_state"), "sessionName"))
}

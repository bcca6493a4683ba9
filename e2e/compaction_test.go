//go:build e2e

package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
)

// crowded returns a client whose window of 20,000 tokens is compacted above 15,000, and which has had one exchange.
func crowded(t *testing.T, args ...string) *client {
	w := newWorld(t)
	w.models(object{"contextWindow": 20_000})
	w.settings(object{"compaction": object{"reserveTokens": 5000, "keepRecentTokens": 100}})
	c := w.rpc(archimedes, append(args, "-n", "Crowded")...)
	c.prompt("OLD-PROMPT " + strings.Repeat("word ", 4000))
	return c
}

func bodyOf(request scripted.Request) string { return string(request.Body) }

func TestAHugeResultIsCompactedAroundBeforeTheNextRequest(t *testing.T) {
	c := crowded(t)
	c.write("api/big.txt", strings.Repeat("0123456789012345678901234567890123456789\n", 1100))
	c.write("api/AGENTS.md", "They follow the result, which is still the last thing said.")
	c.model.Play(call("read", object{"path": "api/big.txt"}), say("read it"))
	c.model.PlaySide(say("THE-SUMMARY"))
	records := c.prompt("read the file")

	assert.Equal(t, []string{"threshold"}, each(ofType(records, "compaction_end"), "reason"))
	sent := c.lastRequest().Messages
	require.Len(t, sent, 4)
	assert.Contains(t, sent[0].Text, "THE-SUMMARY")
	assert.Equal(t, sent[1].Calls[0].ID, sent[2].CallID)
	assert.NotContains(t, bodyOf(c.lastRequest()), "OLD-PROMPT")

	c.quit()
	require.Zero(t, c.pipe(pi, "", "-c", "-p", "and in Pi?").code)
	assert.Contains(t, c.lastRequest().Messages[0].Text, "THE-SUMMARY")
}

func TestAnOverflowIsCompactedAndSentAgain(t *testing.T) {
	for provider := range providers {
		t.Run(provider, func(t *testing.T) {
			c := crowded(t, "--model", provider+"/m")
			c.model.Play(scripted.Step{Overflow: true}, say("fits now"))
			c.model.PlaySide(scripted.Step{Status: http.StatusServiceUnavailable}, say("THE-SUMMARY"))
			records := c.prompt("NEW-PROMPT")

			assert.Equal(t, []string{"true"}, each(ofType(records, "compaction_end"), "willRetry"))
			assert.Len(t, ofType(records, "summarization_retry_scheduled"), 1)
			assert.Regexp(t, "(?s)THE-SUMMARY.*NEW-PROMPT", bodyOf(c.lastRequest()))
			assert.Equal(t, "fits now", at(c.do("get_last_assistant_text"), "text"))
		})
	}
}

func TestCompactingStopsWhenItCannotHelp(t *testing.T) {
	c := crowded(t)
	c.model.Respond(func(request scripted.Request) scripted.Step {
		return scripted.Step{Text: "notes", Overflow: len(request.Tools) > 0}
	})
	ends := ofType(c.prompt("too much"), "compaction_end")
	assert.LessOrEqual(t, len(ends), 3)
	assert.Contains(t, at(ends, "-1.errorMessage"), "larger context window")
	assert.Contains(t, prompts(c.lastRequest()), "too much")
}

func TestABadSummarySavesNothing(t *testing.T) {
	c := crowded(t)
	c.prompt("recent")
	before := c.read(c.sessions()[0])
	c.model.PlaySide(say(" "), scripted.Step{Text: "half", Length: true}, scripted.Step{Status: http.StatusBadRequest})
	for _, cause := range []string{"empty", "cut off", "400"} {
		assert.Contains(t, c.refusal("compact"), cause)
	}
	assert.Equal(t, before, c.read(c.sessions()[0]))
}

func TestAPromptTypedDuringCompactionRunsAfterIt(t *testing.T) {
	c := crowded(t)
	c.prompt("recent")
	release := make(chan struct{})
	c.model.PlaySide(scripted.Step{Text: "THE-SUMMARY", Hold: release})
	compact := c.send("compact", "customInstructions", "MIND-THE-TESTS")
	assert.Equal(t, true, at(c.do("get_state"), "isCompacting"))
	assert.Equal(t, "queued", at(c.do("prompt", "message", "meanwhile"), "disposition"))
	close(release)
	assert.Equal(t, "THE-SUMMARY", at(c.response(compact), "data.summary"))
	c.until("agent_settled")

	assert.Contains(t, bodyOf(c.model.Requests()[2]), "MIND-THE-TESTS")
	assert.Equal(t, []string{"recent", "meanwhile"}, prompts(c.lastRequest())[1:])
}

func TestCountsFromBeforeASummaryDoNotSetOffAnother(t *testing.T) {
	c := crowded(t)
	c.model.Play(scripted.Step{Text: "full", Usage: &scripted.Usage{Input: 16_000}})
	assert.Len(t, ofType(c.prompt("fill it"), "compaction_end"), 1)
	assert.Nil(t, at(c.do("get_session_stats"), "contextUsage.tokens"))
	assert.Empty(t, ofType(c.prompt("next"), "compaction_start"))

	c.model.Play(scripted.Step{Text: strings.Repeat("word ", 14_000), Usage: &scripted.Usage{}, Chunk: 10_000})
	assert.Len(t, ofType(c.prompt("no usage is reported"), "compaction_end"), 1)
}

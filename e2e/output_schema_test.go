//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"archimedes/internal/provider/scripted"
)

const countSchema = "\ufeff{\r\n// How many\r\n" +
	`"type": "object", "required": ["count"], "properties": {"count": {"type": "integer"}}` + "\r\n}\r\n"

func TestAnAnswerFitsTheSchemaWithEveryProvider(t *testing.T) {
	w := newWorld(t)
	w.write("schema.json", countSchema)
	for provider := range providers {
		w.model.Play(scripted.Step{Text: "Let me look.", Calls: readStep("schema.json").Calls},
			say(`{"count": "two"}`), say("Sorry:\n```json\n{\"count\": 2}\n```"))
		got := w.succeed("-p", "--model", provider+"/m", "--output-schema", "schema.json", "Count them")
		assert.Equal(t, `{"count":2}`+"\n", got, provider) //nolint:testifylint // the very bytes count
		messages := w.lastRequest().Messages
		assert.Contains(t, string(w.lastRequest().Body), `Count them\n\nA program reads`)
		assert.Contains(t, messages[len(messages)-1].Text, "/properties/count")
	}
}

func TestWithoutAFittingAnswerNothingIsPrinted(t *testing.T) {
	w := newWorld(t)
	w.write("schema.json", countSchema)
	fails := func(cause string, args ...string) {
		got := w.run(append([]string{"-p", "Count them", "--output-schema"}, args...)...)
		assert.Equal(t, outcome{stderr: got.stderr, code: 1}, got)
		assert.Contains(t, got.stderr, cause)
	}
	site, requests := webSite(t)
	fails("gone.json", "gone.json")
	fails("is empty", w.write("empty.json", "\n"))
	fails("broken.json", w.write("broken.json", `{"type": `))
	fails("must point into the same file", w.write("remote.json", `{"$ref": "`+site+`/data"}`))
	fails("cannot be used with --mode", "schema.json", "--mode", "json")
	assert.Empty(t, w.model.Requests())
	assert.Zero(t, requests.Load())

	w.model.Play(say("Two."), scripted.Step{Text: `{"count": 2}`, Length: true}, say("{}"))
	fails(`after 3 tries: validating root: required: missing properties: ["count"]`, "schema.json")
	assert.Len(t, w.model.Requests(), 3)
	w.model.Play(say("Two."), scripted.Step{Status: 400, Body: "out of order"})
	fails("out of order", "schema.json")
}
